"""The band of an outline: the union of the discs of radius `error` about its points (eq 1)."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from shapesieve.bounds import checks

_AREA_TRIALS = 1 << 16


def as_complex(points: np.ndarray) -> np.ndarray:
    return points[:, 0] + 1j * points[:, 1]


def as_pairs(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def turn(angle: float) -> complex:
    """What multiplies x + iy to turn it by radians, counter-clockwise on a screen with y down."""
    return complex(math.cos(angle), -math.sin(angle))


def wrapped_degrees(angle: float) -> float:
    """Radians as degrees in (-180, 180]."""
    return 180 - (180 - math.degrees(angle)) % 360


def even_sequence(count: int, dimensions: int) -> np.ndarray:
    """Halton's points in up to four dimensions: any first few fill the open unit cube evenly."""
    columns = []
    for base in (2, 3, 5, 7)[:dimensions]:
        column = np.zeros(1)
        while len(column) <= count:
            column = (np.arange(base)[:, None] / (base * len(column)) + column).ravel()
        columns.append(column[1 : count + 1])
    return np.column_stack(columns)


class OutlineBand:
    """Places are complex numbers, x + iy."""

    def __init__(self, points: np.ndarray, error: float) -> None:
        self.points, self.error = points, error
        self._tree = KDTree(as_pairs(points))

    def contains(self, places: np.ndarray) -> np.ndarray:
        distances, _ = self._tree.query(as_pairs(places), distance_upper_bound=self.error)
        return distances < self.error

    def sample(self, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn uniform (n, 3) trials into fewer uniform places: each a point's index and an offset.

        A trial picks a disc and a place in it. It is kept if that disc's centre is the nearest, so
        that places under many discs are not favoured.
        """
        # The tree's order keeps neighbours together, so that even trials give even places.
        owners = self._tree.indices[(trials[:, 0] * len(self.points)).astype(int)]
        offsets = self.error * np.sqrt(trials[:, 1]) * np.exp(1j * math.tau * trials[:, 2])
        _, nearest = self._tree.query(as_pairs(self.points[owners] + offsets))
        kept = nearest == owners
        return owners[kept], offsets[kept]

    def kept_share(self, trials: int = _AREA_TRIALS) -> float:
        """The share of trials that `sample` keeps."""
        return max(1, len(self.sample(even_sequence(trials, 3))[0])) / trials

    def area(self) -> float:
        return self.kept_share() * len(self.points) * math.pi * self.error**2


def band_area(outline: ArrayLike, error: float) -> float:
    """The area within `error` of an outline.

    Parameters
    ----------
    outline
        An (n, 2) array of points about 1 px apart, in any order.
    error
        The band's half width, in pixels.

    Returns
    -------
    float
        Square pixels, to about 1%.

    Examples
    --------
    >>> from shapesieve import bounds
    >>> round(bounds.band_area([(0, 0)], error=10))
    314
    """
    points = as_complex(checks.point_array("outline", outline))
    return OutlineBand(points, checks.number("error", error)).area()
