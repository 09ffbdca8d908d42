"""An outline in the forms that the overlap kernels read, as a model and as a scene."""

import math
from functools import cache

import numpy as np

from shapesieve.bounds.bands import OutlineBand, even_sequence, turn
from shapesieve.bounds.overlap import DIRECTION_UNITS, DIRECTIONS, Raster, Samples

TILT = turn(0.5536)
"""Outlines are held turned, so that rounding to a raster averages out along upright sides."""

_SAMPLES = 8192
_CELLS_PER_ERROR = 12
_LARGEST_HALF_SIDE = 1024


class PreparedOutline:
    """Points as x + iy about their centroid, with the direction of each one's normal.

    Two directions are alike within `tolerance` radians, or if not `signed` also when opposite.
    """

    def __init__(
        self, points: np.ndarray, normals: np.ndarray, tolerance: float, signed: bool
    ) -> None:
        self.centre = complex(points.mean())
        self.points = (points - self.centre) * TILT
        self.radius = float(np.abs(self.points).max())
        self._directions = np.angle(normals)
        bins = np.arange(DIRECTIONS)
        agreement = np.cos(self._directions[:, None] - bins * math.tau / DIRECTIONS)
        alike = (agreement if signed else np.abs(agreement)) >= math.cos(tolerance)
        self._accepted = (alike @ (1 << bins)).astype(np.uint32)
        # Every pair that this outline is part of asks for the same few.
        self.samples = cache(self._samples)
        self.raster = cache(self._raster)
        self.targets = cache(self._targets)

    def _samples(self, error: float, count: int = _SAMPLES) -> Samples:
        """`count` even places in the band, or about `_SAMPLES` if that is fewer."""
        if count != _SAMPLES:
            return Samples(*(column[:count] for column in self.samples(error)))
        band = OutlineBand(self.points, error)
        trials = even_sequence(round(_SAMPLES / band.kept_share(_SAMPLES // 4)), 3)
        owners, offsets = band.sample(trials)
        points = self.points[owners]
        parts = points.real, points.imag, offsets.real, offsets.imag
        x, y, offset_x, offset_y = (part.astype(np.float32) for part in parts)
        directions = np.rint(self._directions[owners] / math.tau * DIRECTION_UNITS)
        return Samples(x, y, offset_x, offset_y, directions.astype(np.int32))

    def _raster(self, error: float) -> Raster:
        pitch = max(error / _CELLS_PER_ERROR, (self.radius + error) / _LARGEST_HALF_SIDE)
        return Raster(self._paint(error, pitch), pitch)

    def _targets(self, pitch: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The x and y of a band's coarse cells, sorted by direction, and where each one starts."""
        cells = self._paint(pitch, pitch)
        bins, rows, columns = np.nonzero(cells >> np.arange(DIRECTIONS)[:, None, None] & 1)
        half = len(cells) // 2
        return columns - half, rows - half, np.searchsorted(bins, np.arange(DIRECTIONS + 1))

    def _paint(self, error: float, pitch: float) -> np.ndarray:
        half, reach = math.ceil((self.radius + error) / pitch) + 2, math.ceil(error / pitch)
        cells = np.zeros((2 * half + 1, 2 * half + 1), np.uint32)
        axis, centres = np.arange(-reach, reach + 1), self.points[:, None] / pitch
        near = np.round(centres) + (axis + 1j * axis[:, None]).ravel()
        owners, which = np.nonzero(np.abs(near - centres) < error / pitch)
        inside = near[owners, which]
        where = inside.imag.astype(int) + half, inside.real.astype(int) + half
        np.bitwise_or.at(cells, where, self._accepted[owners])
        return cells
