"""`defects`: what a part lacks or has in excess, against its template or against good examples."""

import itertools
import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from shapesieve.core.errors import OptionError, ShapeError
from shapesieve.io.images import ImageSource, load_picture, name_of
from shapesieve.match.matches import Match
from shapesieve.match.model import Model
from shapesieve.match.planes.mesh import resampled
from shapesieve.match.shapes.sources import expand_images
from shapesieve.measuring import tolerances
from shapesieve.measuring.blemishes import blemishes_in
from shapesieve.measuring.golden import GROUND, RIM, ZONE, Golden, golden_of
from shapesieve.measuring.lighting import Lighting, lighting_of
from shapesieve.measuring.masters import Master, master_of
from shapesieve.measuring.registration import DEPTH, SPACING, aligned_nodes, through_mesh
from shapesieve.measuring.surroundings import surroundings_of

_NOISE_PER_MEDIAN = 4.5  # three standard deviations
_CLUTTER_QUANTILE, _CLUTTER_MARGIN = 0.9, 2.5
_LOOSEST = 0.75  # of the contrast, so that what looks like the other tone always counts
_MOST_JITTER = 16


@dataclass(frozen=True)
class Defect:
    """One patch in which a part differs from a good one, in image pixels."""

    x: float
    y: float
    """Its centroid."""
    box: tuple[float, float, float, float]
    """Left, top, right and bottom."""
    area: float
    kind: Literal["missing", "extra"]
    """`"missing"` where the part looks more like the template's backdrop than it should."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain Python values, ready for JSON.

        Returns
        -------
        dict
        """
        return vars(self) | {"box": list(self.box)}


class _Aligned(NamedTuple):
    grey: np.ndarray
    inside: np.ndarray
    lighting: Lighting


def _aligned(
    grey: np.ndarray, match: Match, master: Master, golden: Golden
) -> tuple[_Aligned, np.ndarray]:
    """The image in the master's frame, and the mesh's nodes in the image."""
    around = surroundings_of(grey, match, DEPTH)
    nodes = aligned_nodes(around, match, master)
    picture, inside = resampled(around.pyramid, nodes, SPACING)
    return _Aligned(
        picture, inside, lighting_of(golden, picture, inside, nodes.shape)
    ), nodes + around.corner


def defects(
    model: Model,
    image: ImageSource,
    match: Match,
    good: "Variation | None" = None,
    *,
    jitter: float = tolerances.JITTER,
    min_contrast: float = tolerances.MIN_CONTRAST,
    min_area: float = tolerances.MIN_AREA,
) -> list[Defect]:
    """What is missing or extra on a part, the largest first.

    The whole template is compared but for its mask, after allowing for smooth changes of light and
    for slight, smooth bending. What lies outside the image is not judged.

    Parameters
    ----------
    model
        The model that found the match.
    image
        The image that was searched.
    match
        One of its matches. Search with `max_clutter=inf`, or a marked part may be refused.
    good
        A `Variation`: whatever its examples show is allowed too.
    jitter
        How many pixels an edge may stray. Lower it to see smaller nicks on crisp parts.
    min_contrast
        The faintest defect, as a share of the contrast of the template's edges. Noise raises it.
    min_area
        The smallest defect, in pixels.

    Returns
    -------
    list of Defect

    Examples
    --------
    >>> import shapesieve as ss
    >>> model = ss.Model.build("examples/shapes/bracket.png")
    >>> image = np.pad(ss.load_image("examples/shapes/bracket.png"), 20, "edge")
    >>> image[50:56, 80:86] = 50
    >>> (hole,) = ss.defects(model, image, model.find(image, max_clutter=np.inf)[0])
    >>> hole.kind, round(hole.x, 1), round(hole.area)
    ('missing', 82.5, 36)
    """
    master = master_of(match)
    check_tolerances(good, jitter, min_contrast, min_area)
    if not isinstance(model, Model) or match.label not in model.labels:
        raise OptionError(f"the first argument must be the model that found {match.label!r}")
    (a, b, _), (c, d, _) = match.matrix.tolist()
    pixel = math.sqrt(abs(a * d - b * c)) / master.zoom  # of the master, in the image
    reach = min(round(jitter * max(1, 1 / pixel)), _MOST_JITTER) + 1
    golden = master.remembered(
        (reach, good),
        lambda: golden_of(master, reach, good.spans.get(master.digest) if good else None),
    )
    aligned, nodes = _aligned(master.grey_of(image), match, master, golden)
    limits = _limits(golden, aligned.lighting, min_contrast)
    found = blemishes_in(*aligned[:2], golden, aligned.lighting, limits, reach, min_area / pixel**2)
    return _described(found, nodes, master, golden, pixel) if len(found) else []


def _described(
    blemishes: np.ndarray, nodes: np.ndarray, master: Master, golden: Golden, pixel: float
) -> list[Defect]:
    height, width = master.grey.shape
    landmarks, traits = [], list[tuple[float, Any]]()
    for (
        area,
        x,
        y,
        left,
        top,
        right,
        bottom,
        lighter,
        on_material,
        by_material,
    ) in blemishes.tolist():
        at_frame = min(left, top, width - 1 - right, height - 1 - bottom) <= RIM
        if at_frame and not on_material + by_material:  # a neighbour that reaches into the template
            continue
        corners = itertools.product((left - 0.5, right + 0.5), (top - 0.5, bottom + 0.5))
        landmarks += [(x / area, y / area), *corners]
        backdrop_is_lighter = golden.ground > (golden.dark + golden.light) / 2
        missing = 2 * on_material > area and bool(lighter) == backdrop_is_lighter
        traits.append((area * pixel**2, "missing" if missing else "extra"))
    placed = through_mesh(nodes, np.reshape(landmarks, (-1, 2))).reshape(-1, 5, 2)
    rows = np.hstack([placed[:, 0], placed.min(axis=1), placed.max(axis=1)]).tolist()
    results = [
        Defect(x, y, tuple(box), *own) for (x, y, *box), own in zip(rows, traits, strict=True)
    ]  # type: ignore[arg-type]
    return sorted(results, key=lambda defect: -defect.area)


def check_tolerances(good: object, jitter: object, min_contrast: object, min_area: object) -> None:
    if good is not None and not isinstance(good, Variation):
        raise OptionError("good must be a Variation; make it once, as Variation(model, images)")
    ranges = (
        ("jitter", jitter, 0, _MOST_JITTER),
        ("min_contrast", min_contrast, 0, 1),
        ("min_area", min_area, 0, math.inf),
    )
    for name, value, least, most in ranges:
        if not (isinstance(value, numbers.Real) and least <= float(value) <= most):
            raise OptionError(f"{name} must be a number from {least} to {most}, not {value!r}")


def _limits(golden: Golden, lighting: Lighting, least: float) -> np.ndarray:
    """By what share of the contrast each zone may differ. What lies behind a part may be busy."""
    errors, zones = (
        np.abs(lighting.errors),
        golden.layers[ZONE][golden.samples[:, 1], golden.samples[:, 0]],
    )

    def quantile(chosen: np.ndarray, share: float) -> float:
        own = np.sort(errors[chosen & (errors >= 0)])
        return own[int(share * len(own))] if len(own) else 0.0

    noise = _NOISE_PER_MEDIAN * quantile(zones != GROUND, 0.5)
    clutter = _CLUTTER_MARGIN * quantile(zones == GROUND, _CLUTTER_QUANTILE)
    return np.array([max(least, min(own, _LOOSEST)) for own in (0.0, clutter, noise)])


class Variation:
    """How good parts differ from their template and from each other, for `defects` to allow.

    Parameters
    ----------
    model
        The model that finds the parts.
    images
        Images of good parts, or their folder. Each may hold several. Ten or twenty parts that
        span what is acceptable are enough.

    Examples
    --------
    >>> import shapesieve as ss
    >>> model = ss.Model.build("examples/shapes/bracket.png")
    >>> plain = np.pad(ss.load_image("examples/shapes/bracket.png"), 20, "edge")
    >>> stamped = plain.copy()
    >>> stamped[50:56, 80:86] = 50
    >>> match = model.find(stamped, max_clutter=np.inf)[0]
    >>> ss.defects(model, stamped, match, ss.Variation(model, [plain, stamped]))
    []
    """

    def __init__(self, model: Model, images: ImageSource | Sequence[ImageSource]) -> None:
        self.spans: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}
        """For the digest of each template, the darkest and the lightest that its pixels were."""
        for number, image in enumerate(expand_images(images), 1):
            matches = model.find(
                picture := load_picture(image, model.needs_colour), max_clutter=math.inf
            )
            if not len(matches):
                raise ShapeError(f"{name_of(image, f'good example {number}')}: it shows no part")
            for match in matches:
                master = master_of(match)
                self._add(master.grey_of(picture), match, master)
        if not self.spans:
            raise OptionError("no good examples were given")

    def _add(self, grey: np.ndarray, match: Match, master: Master) -> None:
        from scipy import ndimage

        golden = master.remembered((1, None), lambda: golden_of(master, 1))
        (picture, inside, lighting), _ = _aligned(grey, match, master, golden)
        places, own = (
            np.indices(master.grey.shape) / SPACING,
            np.s_[: len(master.grey), : master.grey.shape[1]],
        )
        bias, gain = (
            ndimage.map_coordinates(lighting.fields[..., k], places, order=1) for k in (0, 1)
        )
        tones = (picture[own] - bias) / gain
        tones -= lighting.curve * tones.clip(0, 1) * (1 - tones.clip(0, 1))
        # The median keeps the examples' noise from adding up to a blind spot.
        levels = ndimage.median_filter(golden.dark + (golden.light - golden.dark) * tones, 3)
        levels = np.where(inside[own], levels, master.grey).astype(np.float32)
        least, most = self.spans.get(master.digest, (master.grey, master.grey))
        self.spans[master.digest] = np.minimum(least, levels), np.maximum(most, levels)
