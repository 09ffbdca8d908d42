"""The rectangles that rows cover. Points and directions are x + iy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapesieve.text.recognise.rows import Row


class RowBox(NamedTuple):
    centre: complex
    along: complex
    length: float
    height: float

    @classmethod
    def of(cls, row: Row) -> "RowBox":
        centres, tops, rights = (
            part[row.weights > 0.3 * row.weights.max()] for part in row.frames()
        )
        start, end = centres[0] - rights[0], centres[-1] + rights[-1]
        length = max(abs(end - start), 1e-6)
        return cls(
            (start + end) / 2, (end - start) / length, length, 2 * float(np.abs(tops).mean())
        )


Placed = tuple[Row, RowBox]


class SearchArea(NamedTuple):
    """The part of an image that is searched."""

    left: float
    top: float
    width: float
    height: float

    def is_filled_by(self, box: RowBox) -> bool:
        """Whether it is a crop of this one row."""
        return box.height > 0.35 * self.height and box.length + 3 * box.height > 0.6 * self.width

    def is_near(self, box: RowBox) -> bool:
        offset = box.centre - complex(self.left + self.width / 2, self.top + self.height / 2)
        half = box.along * box.length / 2
        return (
            abs(offset.real) < self.width / 2 + abs(half.real) + box.height
            and abs(offset.imag) < self.height / 2 + abs(half.imag) + box.height
        )


class RowBoxes:
    """Each test gives an answer for every box."""

    def __init__(self, boxes: Sequence[RowBox] = ()) -> None:
        self._all = np.array(boxes, complex).reshape(-1, 4)

    def add(self, box: RowBox) -> None:
        self._all = np.vstack([self._all, box])

    @property
    def heights(self) -> np.ndarray:
        return self._all[:, 3].real

    def hold(self, points: np.ndarray, reach: tuple[float, float] = (0.5, 0.5)) -> np.ndarray:
        """A row for each point. `reach` is beyond the ends and from the middle line, in heights."""
        centres, directions, lengths, _ = self._all.T
        local = (points[:, None] - centres) / directions
        beyond = np.abs(local.real) - lengths.real / 2
        return (beyond < reach[0] * self.heights) & (np.abs(local.imag) < reach[1] * self.heights)

    def adorned_by(self, box: RowBox) -> np.ndarray:
        """Whether the box is smaller text on the plate, or on the frame, of each serial."""
        return self.hold(np.array([box.centre]), (1.5, 1.7))[0] & (box.height < 0.8 * self.heights)
