"""A grid of dots to print for `Plane.from_grid`."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shapesieve.core.errors import OptionError
from shapesieve.core.projection import checked_length
from shapesieve.io.archives import FilePath, replacing

_DPI = 600
_PIXELS_PER_MM = _DPI / 25.4
_MARGIN_MM, _CAPTION_MM = 10, 3
_DOT = 0.25  # the radius over the pitch
_FINEST_PITCH, _LARGEST_SHEET = 1, 1200


def write_grid(path: FilePath, pitch: float = 10, sheet: tuple[float, float] = (210, 279)) -> None:
    """Write a PDF of dots. Print it at its actual size, and check the pitch with a rule.

    Parameters
    ----------
    path
        The PDF to write.
    pitch
        Millimetres between the dots' centres. About ten should span the image.
    sheet
        The page's width and height in millimetres. The default fits both A4 and Letter.

    Examples
    --------
    >>> write_grid("grid.pdf", pitch=8, sheet=(105, 148))
    """
    pitch = checked_length(pitch, "pitch")
    if np.shape(sheet) != (2,):
        raise OptionError(f"sheet must be (width, height), not {sheet!r}")
    sides = np.array([checked_length(side, "a side of the sheet") for side in sheet])
    counts = ((sides - 2 * _MARGIN_MM) // pitch).astype(int)
    if pitch < _FINEST_PITCH or counts.min() < 3 or sides.max() > _LARGEST_SHEET:
        raise OptionError(
            f"the pitch must be {_FINEST_PITCH} mm or more, and fit three times on a sheet of up "
            f"to {_LARGEST_SHEET} mm, within margins of {_MARGIN_MM} mm"
        )
    page = Image.new("1", tuple(np.rint(sides * _PIXELS_PER_MM).astype(int)), 1)
    pen, first = ImageDraw.Draw(page), (sides - (counts - 1) * pitch) / 2
    for place in np.ndindex(*counts):
        x, y = np.rint((first + pitch * np.array(place)) * _PIXELS_PER_MM)
        pen.circle((x, y), round(_DOT * pitch * _PIXELS_PER_MM), 0)
    caption = f"Pitch {pitch:g} mm; a row's end dots are {(counts[0] - 1) * pitch:g} mm apart"
    corner = (_MARGIN_MM * _PIXELS_PER_MM, (sides[1] - _MARGIN_MM) * _PIXELS_PER_MM)
    pen.text(corner, caption, 0, ImageFont.load_default(_CAPTION_MM * _PIXELS_PER_MM))
    with replacing(path) as file:
        page.save(file, "PDF", resolution=_DPI)
