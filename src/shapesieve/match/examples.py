"""Learn a shape from a few crops of it (Amit §VII): keep the edges that most of them show."""

import math
from collections.abc import Sequence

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
from shapesieve.match.shapes.appearance import all_around
from shapesieve.match.shapes.template import Shape

_LIKELY = 0.65  # the share of the examples that must show an edge
_ROUNDS = 3
_FAINT_SHARE = 0.05  # of a crop's range of grey, for each pixel


def from_examples(
    crops: Sequence[ImageSource], *, angle: Range = (-180, 180), scale: Range = (0.9, 1.1)
) -> Shape:
    """A shape from three or more crops, each showing it near its centre.

    Glare and background that only some crops show drop out. The first crop sets the size, the
    centre and the angle 0. `angle` and `scale` say how the others may differ from it.
    """
    if not isinstance(crops, list | tuple) or len(crops) < 3:
        raise ShapeError("learning a shape takes a list of three or more example crops")
    greys = [load_grey(crop) for crop in crops]
    height, width = greys[0].shape
    # A corner holds more background than shape.
    rows, columns = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]  # type: ignore[misc]
    shape = Shape(greys[0], mask=rows**4 + columns**4 < 1)
    for _ in range(_ROUNDS):
        model = Model.build({"examples": shape}, angle=angle, scale=scale)
        matches = [_best_match(model, grey) for grey in greys]
        maps = [np.eye(2, 3), *(match.matrix if match else None for match in matches[1:])]
        found = [
            (grey, matrix) for grey, matrix in zip(greys, maps, strict=True) if matrix is not None
        ]
        shape = _consensus([_align(*pair, (height, width)) for pair in found])
    for number, (crop, match) in enumerate(zip(crops, matches, strict=True), 1):
        if match is None:
            raise ShapeError(
                f"{name_of(crop, f'example {number}')}: it does not show the first crop's shape"
            )
    lowest = min(match.score for match in matches if match)
    return Shape(shape.image, shape.mask, usual_score=min(1.0, max(0.8, lowest + 0.1)))


def _best_match(model: Model, grey: np.ndarray) -> Match | None:
    height, width = grey.shape
    middle = width / 4, height / 4, width / 2, height / 2
    loose = {"min_score": FLOORS[-1], "false_alarms": math.inf, "max_clutter": math.inf}
    return min(model.find(grey, region=middle, **loose), key=lambda m: m.false_alarms, default=None)  # type: ignore[arg-type]


def _align(grey: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    from scipy.ndimage import affine_transform

    linear, offset = matrix[::-1, 1::-1], matrix[::-1, 2]
    return affine_transform(grey.astype(np.float32), linear, offset, size, mode="nearest")


def _consensus(aligned: list[np.ndarray]) -> Shape:
    """The median picture, masked where it has an edge that too few of the examples share."""
    median = np.median(aligned, axis=0)
    votes = np.mean([_edges(picture, 4) for picture in aligned], axis=0)
    likely = ((votes >= _LIKELY) & _edges(median, 3)).any(axis=0)
    unlikely = _edges(median, 2, 0.4).any(axis=0) & all_around(~likely)
    return Shape(np.rint(median).clip(0, 255).astype(np.uint8), mask=~unlikely)


def _edges(picture: np.ndarray, spread: int, faintness: float = 1.0) -> np.ndarray:
    """Spread edges as eight planes of booleans."""
    pyramid = build_pyramid(np.rint(picture).clip(0, 255), 1, 0.0)
    pyramid.octaves["min_gradient"] = max(1.0, faintness * _FAINT_SHARE * float(np.ptp(picture)))
    planes = spread_edges(pyramid, [LayerPlan(0, spread, 0)], "gradient", Workers(1)).planes(0)
    return planes[:8] | planes[8:16]
