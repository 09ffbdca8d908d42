"""Learn a shape from a few crops of it (Amit §VII): keep the edges that most of them show."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from shapesieve.core.errors import ShapeError
from shapesieve.core.threads import Workers
from shapesieve.edges.layers import LayerPlan
from shapesieve.edges.pyramid import build_pyramid
from shapesieve.edges.spreading import spread_edges
from shapesieve.io.images import ImageSource, load_grey, name_of
from shapesieve.match.finding import FLOORS
from shapesieve.match.matches import Match
from shapesieve.match.model import Model
from shapesieve.match.search.poses import Range
from shapesieve.match.shapes.masks import all_around
from shapesieve.match.shapes.template import Shape

_LIKELY = 0.65  # the share of the examples that must show an edge
_CHANGING = 0.06  # the share of the pixels around with an edge that only some examples have
_FEWEST = _ROUNDS = 3
_FAINT_SHARE = 0.05  # of a crop's range of grey, for each pixel


def from_examples(
    crops: Sequence[ImageSource], *, angle: Range = (-180, 180), scale: Range = (0.9, 1.1)
) -> Shape:
    """Learn a shape from three or more crops, each showing it near its centre.

    Glare, background and tags that differ between the crops drop out.

    Parameters
    ----------
    crops
        The pictures. The first sets the size, the centre and the angle 0. One that does not show
        the others' shape is left out with a warning, as long as three remain.
    angle, scale
        How the crops may differ from one another.

    Returns
    -------
    Shape
        Their median, masked where they disagree.
    """
    if not isinstance(crops, list | tuple) or len(crops) < _FEWEST:
        raise ShapeError("learning a shape takes a list of three or more example crops")
    greys = [load_grey(crop) for crop in crops]

    def matches_of(shape: Shape) -> list[Match | None]:
        model = Model.build({"examples": shape}, angle=angle, scale=scale)
        return [_best_match(model, grey) for grey in greys]

    # An odd crop would mislead the alignment, so it starts from the one that is most like the rest.
    matches = max(_starts(greys, matches_of), key=lambda found: sum(m.score for m in found if m))
    for _ in range(_ROUNDS):
        matches = matches_of(shape := _consensus(_aligned(greys, matches)))
    for number, (crop, match) in enumerate(zip(crops, matches, strict=True), 1):
        if match is None:
            fault = f"{name_of(crop, f'example {number}')}: it does not show the other crops' shape"
            if len(matches) - matches.count(None) < _FEWEST:
                raise ShapeError(fault)
            warnings.warn(f"{fault}, and is left out", stacklevel=2)
    lowest = min(match.score for match in matches if match)
    return Shape(shape.image, shape.mask, usual_score=min(1.0, max(0.8, lowest + 0.1)))


def _starts(
    greys: list[np.ndarray], matches_of: Callable[[Shape], list[Match | None]]
) -> Iterator[list[Match | None]]:
    """The matches of each of the first few crops in all of them."""
    for grey in greys[:_FEWEST]:
        height, width = grey.shape
        # A corner holds more background than shape.
        rows, columns = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]  # type: ignore[misc]
        try:
            yield matches_of(Shape(grey, mask=rows**4 + columns**4 < 1))
        except ShapeError:  # it is blank
            yield [None] * len(greys)


def _aligned(greys: list[np.ndarray], matches: list[Match | None]) -> list[np.ndarray]:
    """The crops that have a match, as the first of them shows the shape."""
    from scipy.ndimage import affine_transform

    pairs = [
        (g, np.vstack([m.matrix, [0, 0, 1]])) for g, m in zip(greys, matches, strict=True) if m
    ]
    if not pairs:
        raise ShapeError("the example crops show no shape")
    size, back = pairs[0][0].shape, np.linalg.inv(pairs[0][1])
    swap = np.ix_([1, 0, 2], [1, 0, 2])  # SciPy counts rows first
    return [
        affine_transform(grey.astype(np.float32), (matrix @ back)[swap], 0, size, mode="nearest")
        for grey, matrix in pairs
    ]


def _best_match(model: Model, grey: np.ndarray) -> Match | None:
    height, width = grey.shape
    middle = width / 4, height / 4, width / 2, height / 2
    loose = {"min_score": FLOORS[-1], "false_alarms": math.inf, "max_clutter": math.inf}
    matches = model.find(grey, region=middle, **loose)  # type: ignore[arg-type]
    return min(matches, key=lambda match: match.false_alarms, default=None)


def _consensus(aligned: list[np.ndarray]) -> Shape:
    """The median picture, masked where too few of the examples share their edges."""
    from scipy import ndimage

    median = np.median(aligned, axis=0)
    votes = np.mean([_edges(picture, 4) for picture in aligned], axis=0)
    likely = ((votes >= _LIKELY) & _edges(median, 3)).any(axis=0)
    unlikely = _edges(median, 2, 0.4).any(axis=0) & all_around(~likely)
    # A tag's place is masked as a whole, with the strokes that its texts happen to share.
    stray = np.mean([(_edges(p, 2) & (votes < _LIKELY)).any(axis=0) for p in aligned], axis=0) > 0
    stray &= all_around(all_around(~likely))
    side = min(median.shape) // 5 | 1
    changing = ndimage.uniform_filter(stray.astype(np.float32), side) > _CHANGING
    pieces, count = ndimage.label(likely)
    sizes = np.bincount(pieces[likely], minlength=count + 1)
    lasting = (np.bincount(pieces[~changing], minlength=count + 1) > sizes / 3) | (
        sizes > sizes.max() / 6
    )
    spared = ndimage.binary_dilation(likely & lasting[pieces], iterations=3)
    return Shape(
        np.rint(median).clip(0, 255).astype(np.uint8), mask=~(unlikely | (changing & ~spared))
    )


def _edges(picture: np.ndarray, spread: int, faintness: float = 1.0) -> np.ndarray:
    """Spread edges as eight planes of booleans."""
    pyramid = build_pyramid(np.rint(picture).clip(0, 255), 1, 0.0)
    pyramid.octaves["min_gradient"] = max(1.0, faintness * _FAINT_SHARE * float(np.ptp(picture)))
    planes = spread_edges(pyramid, [LayerPlan(0, spread, 0)], "gradient", Workers(1)).planes(0)
    return planes[:8] | planes[8:16]
