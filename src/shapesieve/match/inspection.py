"""What the matcher sees: decoded pixels, a model's edges, an image's edges, and the survivors."""

from typing import NamedTuple

import numpy as np

from shapesieve.core.threads import Workers
from shapesieve.edges.maps import find_edges
from shapesieve.edges.pyramid import noise_of
from shapesieve.io.images import ImageSource, load_grey, load_picture
from shapesieve.match.finding import Query
from shapesieve.match.model import Model
from shapesieve.match.region import RegionSource, parse_region
from shapesieve.match.search.bins import FINEST
from shapesieve.match.search.describe import LEVEL_NAMES
from shapesieve.match.search.walk import search


class TemplateEdges(NamedTuple):
    label: str
    picture: np.ndarray
    """The template as 8-bit grey and opacity, (height, width, 2). Ignored pixels are clear."""
    points: np.ndarray
    """Rows of (x, y) in template pixels. A match's `matrix` lays them on its image."""
    origin: tuple[float, float]


class EdgeMap(NamedTuple):
    step: int
    """How many image pixels one of its pixels covers along each side."""
    types: np.ndarray
    """A byte for each pixel. Bit `t` is an edge that gets brighter `t * 45°` from x towards y."""


def load_image(image: ImageSource, *, colour: bool = False) -> np.ndarray:
    """Decode an image once, to search it often.

    Parameters
    ----------
    image
        A path, bytes, an array or a PIL image.
    colour
        Keep colour and transparency as channels, so that the array serves as a template, for
        `max_colour_difference`, or for a model that `needs_colour`.

    Returns
    -------
    ndarray
        The upright 8-bit picture; grey unless `colour` is set.
    """
    if not colour:
        return load_grey(image)
    picture = load_picture(image, colour=True)
    pixels = picture.grey if picture.colour is None else picture.colour
    return pixels if picture.alpha is None else np.dstack([pixels, picture.alpha])


def model_edges(model: Model) -> list[TemplateEdges]:
    """Give the outline that a model keeps of each template.

    Parameters
    ----------
    model
        Any model.

    Returns
    -------
    list of TemplateEdges
        One for each template; a cut-out may have two.
    """
    kept = []
    for prototype in model.engine.prototypes:
        template, points = prototype.template, prototype.reference.points
        opacity = np.full_like(template.grey, 255) if template.alpha is None else template.alpha
        if template.mask is not None:
            opacity = opacity * template.mask
        picture, places = np.dstack([template.grey, opacity]), [points["x"], points["y"]]
        kept.append(TemplateEdges(template.label, picture, np.transpose(places), template.origin))
    return kept


def edge_maps(model: Model, image: ImageSource) -> list[EdgeMap]:
    """Give an image's edges as a model finds them.

    Parameters
    ----------
    model
        It sets the operator and the thresholds.
    image
        As for `Model.find`.

    Returns
    -------
    list of EdgeMap
        From full size to the coarsest that the model uses.
    """
    engine = model.engine
    pyramid = engine.pyramid(engine.grey(image))
    return [
        EdgeMap(1 << index, find_edges(pyramid, index, engine.operator, engine.kept_gradient))
        for index in range(engine.depth)
    ]


def survivors(
    model: Model,
    image: ImageSource,
    *,
    min_score: float | None = None,
    region: RegionSource | None = None,
) -> dict[str, np.ndarray]:
    """Say where a model's bin tests pass.

    Merged bins are tested only where that saves time, so `Matches.levels` just counts theirs.

    Parameters
    ----------
    model
        Any model.
    image, min_score, region
        As for `Model.find`.

    Returns
    -------
    dict
        For `"coarse"` and `"finest"`, rows of (x, y). A place is that of the outline's centroid,
        and is listed once for each bin that passes there.
    """
    engine, grey = model.engine, model.engine.grey(image)
    part = np.s_[0:, 0:]
    if region is not None:
        part = parse_region(region, *grey.shape).surroundings(engine.reach, 1 << engine.depth)
    pyramid, workers = engine.pyramid(grey[part]), Workers()
    floor = engine.searched_share(Query(min_score).floor, noise_of(pyramid), grey[part].size)
    # With finest tests that pass everything, the walk reports what the coarse ones let through.
    lenient = engine.hierarchy.bins.copy()
    lenient["whole_count"][lenient["level"] == FINEST] = 0
    trees = engine.hierarchy._replace(bins=lenient), engine.hierarchy
    places: dict[str, list[np.ndarray]] = {name: [] for name in LEVEL_NAMES[-2:]}
    for window in engine.windows(*grey[part].shape):
        spread = engine.spread(pyramid, workers, window)
        for own, tree in zip(places.values(), trees, strict=True):
            found = search(tree, spread, floor, False, workers).detections
            own.append(np.column_stack([found["x"] + part[1].start, found["y"] + part[0].start]))
    return {name: np.concatenate(own) for name, own in places.items()}
