"""The part of an image in which matches are wanted."""

import math
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from shapesieve.core.errors import OptionError
from shapesieve.io.images import ImageSource
from shapesieve.match.shapes.template import load_mask

RegionSource = Sequence[float] | ImageSource


class Region(NamedTuple):
    """A box of pixels, with right and bottom excluded, and perhaps a mask of the whole image."""

    left: int
    top: int
    right: int
    bottom: int
    mask: np.ndarray | None = None

    @property
    def area(self) -> int:
        if self.mask is not None:
            return int(np.count_nonzero(self.mask))
        return max(0, self.right - self.left) * max(0, self.bottom - self.top)

    def surroundings(self, reach: float, grid: int) -> tuple[slice, slice]:
        """The rows and columns that a match may cover. They start on a multiple of `grid`."""
        top, left = (max(0, int(start - reach) // grid * grid) for start in (self.top, self.left))
        bottom, right = math.ceil(self.bottom + reach), math.ceil(self.right + reach)
        return slice(top, bottom), slice(left, right)

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        columns, rows = np.rint(x).astype(int), np.rint(y).astype(int)
        inside = (columns >= self.left) & (columns < self.right)
        inside &= (rows >= self.top) & (rows < self.bottom)
        if self.mask is not None:
            inside[inside] = self.mask[rows[inside], columns[inside]]
        return inside


def prepare_region(source: RegionSource) -> np.ndarray | tuple[int, int, int, int]:
    """The mask or the box, checked as far as it can be without an image."""
    if isinstance(source, np.ndarray) and source.dtype == bool and source.ndim == 2:
        return source
    if (
        isinstance(source, str | os.PathLike | bytes | Image.Image)
        or getattr(source, "ndim", 1) > 1
    ):
        return load_mask(source)  # type: ignore[arg-type]
    try:
        x, y, w, h = (round(float(number)) for number in source)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise OptionError(f"region must be (x, y, w, h) or a mask, not {source!r}") from None
    if w <= 0 or h <= 0 or x + w <= 0 or y + h <= 0:
        raise OptionError(f"region {(x, y, w, h)} covers no pixel of any image")
    return x, y, w, h


def parse_region(source: RegionSource, height: int, width: int) -> Region:
    region = prepare_region(source)
    if isinstance(mask := region, np.ndarray):
        if mask.shape != (height, width):
            raise OptionError(
                f"the region's mask is {mask.shape[1]}x{mask.shape[0]} "
                f"but the image is {width}x{height}"
            )
        rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (1, 0))
        if not rows:
            return Region(0, 0, 0, 0)
        return Region(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1, mask)
    x, y, w, h = region
    if x >= width or y >= height:
        raise OptionError(f"region {(x, y, w, h)} covers no pixel of the {width}x{height} image")
    return Region(max(0, x), max(0, y), min(width, x + w), min(height, y + h))
