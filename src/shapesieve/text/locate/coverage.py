"""What has been read of an image, so that no place is read again from another candidate."""

import numpy as np

from shapesieve.core.compiler import inline, kernel
from shapesieve.text.locate.row_boxes import RowBox

_ROW = np.dtype(
    [("centre", "c16"), ("along", "c16"), ("length", "f8"), ("height", "f8")]
    + [("solid", "?"), ("upright", "?")],
    align=True,
)


class Coverage:
    def __init__(self) -> None:
        self._rows = np.empty(0, _ROW)

    def add(self, box: RowBox, solid: bool, upright: bool) -> None:
        """A `solid` row is surely text, and an `upright` one is surely not upside down."""
        self._rows = np.append(self._rows, np.array((*box, solid, upright), _ROW))

    def holds(self, box: RowBox, solidly: bool = False) -> bool:
        """Whether the rows, or the solid ones alone, account for a box's middle and its ends."""
        return _holds(self._rows, *box, solidly)


@kernel
def _holds(
    rows: np.ndarray, centre: complex, along: complex, length: float, height: float, solidly: bool
) -> bool:
    """Whether the middle and both ends of a box are accounted for.

    `rows` holds a _ROW record for each row that has been read.
    """
    for share in -0.35, 0.0, 0.35:
        if not _holds_point(rows, centre + along * (share * length), along, height, solidly):
            return False
    return True


@inline
def _holds_point(
    rows: np.ndarray, point: complex, along: complex, height: float, solidly: bool
) -> bool:
    for row in rows:
        local = (point - row.centre) * row.along.conjugate()
        if abs(local.imag) > row.height or abs(local.real) > (row.length + row.height) / 2:
            continue
        off, cosine = abs(local.imag) / row.height, (along * row.along.conjugate()).real
        alike = row.height > 0.55 * height and (cosine > 0.7 or row.upright)
        if alike and off < 0.5 and (row.solid or not solidly):
            return True
        if row.solid and abs(cosine) < 0.95:  # across a row
            return True
        if alike and row.upright and off < 0.85 and row.height < height:  # between close rows
            return True
    return False
