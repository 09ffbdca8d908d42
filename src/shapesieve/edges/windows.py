"""Cut a large image into windows, so that its edges never exist all at once."""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

LAYOUTS_KEPT = 64
"""A camera's images all have one size, so what follows from the size alone is cached."""


class Window(NamedTuple):
    """A box of pixels, with right and bottom excluded."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def on_octave(self, octave: int) -> "Window":
        """Its sides must be multiples of the octave's pixel, or on the image's frame."""
        return Window(*(-(-side >> octave) for side in self))


@lru_cache(LAYOUTS_KEPT)
def cut_into_windows(width: int, height: int, side: int, multiple: int) -> list[Window]:
    """Windows of about equal size and at most about `side`, which start on multiples."""
    return [
        Window(left, top, right, bottom)
        for top, bottom in _spans(height, side, multiple)
        for left, right in _spans(width, side, multiple)
    ]


def _spans(length: int, side: int, multiple: int) -> list[tuple[int, int]]:
    step = math.ceil(length / math.ceil(length / side) / multiple) * multiple
    return list(itertools.pairwise([*range(0, length, step), length]))
