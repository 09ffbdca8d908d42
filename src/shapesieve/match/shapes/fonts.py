"""Shapes from the glyphs of a font."""

import io
import math
from collections.abc import Container
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from shapesieve.core.errors import OptionError, ShapeError
from shapesieve.io.archives import FilePath
from shapesieve.match.shapes.polygons import MARGIN
from shapesieve.match.shapes.template import Shape

_FINE = 4  # drawn larger, so that hinting does not bend the outline


def from_font(
    path: FilePath, characters: str, size: float, *, light: bool = False
) -> dict[str, Shape]:
    """One class for each character of a TTF or OTF font, centred on its ink.

    Parameters
    ----------
    size
        The font size in pixels, as Pillow and CSS mean it. Capitals are about 0.7 of it tall.
    light
        Whether the text is light on dark.
    """
    if not 6 <= size <= 1000:
        raise OptionError(f"size must be 6 to 1000 pixels, not {size!r}")
    font, known = open_font(path, size * _FINE)
    wanted = "".join(
        character for character in dict.fromkeys(characters) if not character.isspace()
    )
    require_glyphs(path, known, wanted)
    return {character: Shape(_glyph(font, character, light)) for character in wanted}


def open_font(path: FilePath, size: float) -> tuple[ImageFont.FreeTypeFont, Container[int]]:
    """A font at a size in pixels, and the code points that it has."""
    from fontTools.ttLib import TTFont, TTLibError

    try:
        data = Path(path).read_bytes()
        font = ImageFont.truetype(io.BytesIO(data), size)
        return font, TTFont(io.BytesIO(data), fontNumber=0).getBestCmap() or {}
    except (OSError, TTLibError) as error:
        raise ShapeError(f"{path}: cannot read the font ({error})") from error


def require_glyphs(path: FilePath, known: Container[int], characters: str) -> None:
    if missing := [character for character in characters if ord(character) not in known]:
        raise ShapeError(f"{path}: the font has no glyph for {', '.join(map(repr, missing))}")


def _glyph(font: ImageFont.FreeTypeFont, character: str, light: bool) -> Image.Image:
    left, top, right, bottom = font.getbbox(character)
    ink = Image.new("L", (int(right - left) + 1, int(bottom - top) + 1))
    ImageDraw.Draw(ink).text((-left, -top), character, 255, font)
    ink = ink.crop(ink.getbbox())
    width, height = ((math.ceil(side / _FINE) + 2 * MARGIN) * _FINE for side in ink.size)
    picture = Image.new("L", (width, height), 0 if light else 255)
    picture.paste(255 if light else 0, ((width - ink.width) // 2, (height - ink.height) // 2), ink)
    return picture.reduce(_FINE)
