"""The map between a flat surface and its image: a homography, then a lens in OpenCV's model."""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike

from shapesieve.core.compiler import inline, kernel
from shapesieve.core.errors import OptionError, ShapesieveError

FX, FY, CX, CY, K1, K2, P1, P2, K3, K4, K5, K6, S1, S2, S3, S4 = range(16)
LENS_SIZE = 16
"""A lens is its focal lengths, its centre, and its distortion coefficients in OpenCV's order."""

_NEWTON_STEPS, _SOLVED = 30, 1e-8  # in focal lengths
_NUDGE_PX = 0.25


class CalibrationError(ShapesieveError):
    """A grid is not found, points do not fix a plane, or a plane does not suit an image."""


class Projection:
    """`homography` leads from the surface to the lens, with a positive divisor before it."""

    def __init__(self, homography: np.ndarray, lens: np.ndarray) -> None:
        self.homography, self.lens = np.array(homography, float), np.array(lens, float)
        self._inverse = np.linalg.inv(self.homography)

    def to_world(self, points: ArrayLike) -> np.ndarray:
        """Where image pixels lie on the plane.

        Parameters
        ----------
        points
            One (x, y) in pixels, or an array of them.

        Returns
        -------
        numpy.ndarray
            Millimetres, in the same shape. A pixel beyond the plane's horizon gives NaN.
        """
        mapped = as_points(points, "points")
        _unproject(self._inverse, self.lens, mapped.reshape(-1, 2))
        return mapped

    def to_image(self, points: ArrayLike) -> np.ndarray:
        """Where points of the plane appear in the image.

        Parameters
        ----------
        points
            One (x, y) in millimetres, or an array of them.

        Returns
        -------
        numpy.ndarray
            Pixels, in the same shape. A point behind the camera gives NaN.
        """
        mapped = as_points(points, "points")
        project(self.homography, self.lens, mapped.reshape(-1, 2))
        return mapped


def steps_on(projection: Projection, pixels: np.ndarray) -> np.ndarray:
    """The Jacobians of `to_world` at (n, 2) pixels, as (n, 2, 2)."""
    nudges = _NUDGE_PX * np.eye(2)
    ahead, behind = (projection.to_world(pixels[:, None] + way * nudges) for way in (1, -1))
    return (ahead - behind).transpose(0, 2, 1) / (2 * _NUDGE_PX)


def checked_length(value: object, name: str) -> float:
    if not (isinstance(value, numbers.Real) and 0 < float(value) < math.inf):
        raise OptionError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def as_points(points: ArrayLike, name: str) -> np.ndarray:
    """A copy that a kernel may overwrite."""
    try:
        array = np.array(points, float, order="C")
    except (TypeError, ValueError):
        array = np.empty(1)
    if array.shape == (0,):
        return array.reshape(0, 2)
    if array.shape[-1:] != (2,):
        raise OptionError(f"{name} must be (x, y) or rows of (x, y)")
    return array


@inline
def _through(matrix: np.ndarray, x: float, y: float) -> tuple[float, float]:
    divisor = matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2]
    factor = 1 / divisor if divisor > 0 else np.nan
    return (
        (matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2]) * factor,
        (matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2]) * factor,
    )


@inline
def _distort(lens: np.ndarray, x: float, y: float) -> tuple[float, float, float, float]:
    """The distorted point, the radial factor, and its derivative by the squared radius."""
    square = x * x + y * y
    above = 1 + square * (lens[K1] + square * (lens[K2] + square * lens[K3]))
    below = 1 / (1 + square * (lens[K4] + square * (lens[K5] + square * lens[K6])))
    factor = above * below
    slope = lens[K1] + square * (2 * lens[K2] + square * 3 * lens[K3])
    slope -= factor * (lens[K4] + square * (2 * lens[K5] + square * 3 * lens[K6]))
    shared = factor + 2 * (lens[P1] * y + lens[P2] * x)
    return (
        x * shared + square * (lens[P2] + lens[S1] + square * lens[S2]),
        y * shared + square * (lens[P1] + lens[S3] + square * lens[S4]),
        factor,
        slope * below,
    )


@kernel
def project(homography: np.ndarray, lens: np.ndarray, points: np.ndarray) -> None:
    """Replace `points`, rows of (x, y) on the surface, by their pixels."""
    for point in points:
        x, y = _through(homography, point[0], point[1])
        x, y, _, _ = _distort(lens, x, y)
        point[0], point[1] = x * lens[FX] + lens[CX], y * lens[FY] + lens[CY]


@kernel
def _unproject(inverse: np.ndarray, lens: np.ndarray, points: np.ndarray) -> None:
    """Replace `points`, rows of (x, y) in pixels, by their places on the surface.

    Newton's method needs only the radial part of the Jacobian, since the rest is slight.
    """
    for point in points:
        u, v = (point[0] - lens[CX]) / lens[FX], (point[1] - lens[CY]) / lens[FY]
        x, y = u, v
        for _ in range(_NEWTON_STEPS):
            seen_x, seen_y, factor, slope = _distort(lens, x, y)
            dx, dy = u - seen_x, v - seen_y
            outwards = factor + 2 * slope * (x * x + y * y)
            if outwards <= 0 or dx * dx + dy * dy < _SOLVED**2:
                break
            radial = 2 * slope * (x * dx + y * dy) / outwards
            x, y = x + (dx - radial * x) / factor, y + (dy - radial * y) / factor
        if not dx * dx + dy * dy < _SOLVED**2:  # past where the model of the lens folds over
            x = np.nan
        point[0], point[1] = _through(inverse, x, y)
