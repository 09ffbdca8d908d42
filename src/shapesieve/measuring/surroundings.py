"""The part of an image around a match, ready for probing."""

from typing import NamedTuple

import numpy as np

from shapesieve.edges.pyramid import Pyramid, build_pyramid
from shapesieve.match.matches import Match

_MARGIN_PX, _MARGIN_SHARE = 12, 0.08
_FAINTEST_GRADIENT = 2.0


class Surroundings(NamedTuple):
    pyramid: Pyramid
    corner: np.ndarray
    """The (x, y) in the image of its first pixel."""


def surroundings_of(grey: np.ndarray, match: Match, depth: int) -> Surroundings:
    """Only these are copied, so that the work does not grow with the image."""
    xs, ys = match.corners.T.tolist()
    margin = _MARGIN_PX + _MARGIN_SHARE * max(max(xs) - min(xs), max(ys) - min(ys))
    left = min(max(0, int(min(xs) - margin)), grey.shape[1] - 1)
    top = min(max(0, int(min(ys) - margin)), grey.shape[0] - 1)
    window = grey[
        top : max(top, int(max(ys) + margin)) + 1, left : max(left, int(max(xs) + margin)) + 1
    ]
    return Surroundings(
        build_pyramid(window, depth, _FAINTEST_GRADIENT), np.array([left, top], float)
    )
