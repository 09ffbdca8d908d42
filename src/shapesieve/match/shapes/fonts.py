"""Shapes from the glyphs of a font."""

import io
import math
from collections.abc import Container
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from shapesieve.core.errors import OptionError, ShapeError
from shapesieve.io.archives import FilePath
from shapesieve.match.shapes.polygons import MARGIN
from shapesieve.match.shapes.template import Shape

FONT_SUFFIXES = {".otc", ".otf", ".ttc", ".ttf", ".woff", ".woff2"}

_SYMBOL_CODES = range(0xF000, 0xF100)  # where a symbol font keeps the glyphs of its keys
_FINE = 4  # drawn larger, so that hinting does not bend the outline


def from_font(
    path: FilePath, characters: str, size: float, *, light: bool = False
) -> dict[str, Shape]:
    """One class for each character of a font, centred on its ink.

    Parameters
    ----------
    path
        A TTF, OTF, WOFF or WOFF2 file, or a collection, whose first font is used.
    characters
        Those to find. Spaces and repeats are ignored.
    size
        The font size in pixels, as Pillow and CSS mean it. Capitals are about 0.7 of it tall.
    light
        Whether the text is light on dark.

    Returns
    -------
    dict of str to Shape
        Each character's shape, as `Model.build` takes them.

    Examples
    --------
    >>> import tempfile, pathlib
    >>> from PIL import ImageFont
    >>> import shapesieve as ss
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "font.ttf")
    ...     _ = path.write_bytes(ImageFont.load_default(10).font_bytes)
    ...     digits = ss.from_font(path, "123", size=32)
    >>> ss.Model.build(digits, angle=0).labels
    ['1', '2', '3']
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
    from fontTools.ttLib import TTFont

    try:
        data = Path(path).read_bytes()
        tables = TTFont(io.BytesIO(data), fontNumber=0, recalcBBoxes=False)
        glyphs = _glyph_names(tables)
        if tables.flavor or glyphs != tables.getBestCmap():
            data = _as_unicode_font(tables, glyphs)
        return ImageFont.truetype(io.BytesIO(data), size), glyphs
    except ImportError as error:
        raise ShapeError(f"{path}: reading WOFF2 needs Brotli: pip install brotli") from error
    except Exception as error:  # fontTools and its decompressors share no base of errors
        raise ShapeError(f"{path}: cannot read the font ({error})") from error


def _glyph_names(tables: Any) -> dict[int, str]:
    """By Unicode code point, also where the font maps only symbol or Mac Roman codes."""
    symbol, mac_roman = tables["cmap"].getcmap(3, 0), tables["cmap"].getcmap(1, 0)
    glyphs = tables.getBestCmap() or (symbol.cmap if symbol else {})
    if not glyphs and mac_roman:
        codes = [code for code in mac_roman.cmap if code < 256]
        return {ord(bytes([code]).decode("mac_roman")): mac_roman.cmap[code] for code in codes}
    if all(code in _SYMBOL_CODES or code <= ord(" ") for code in glyphs):
        return {code & 0xFF: name for code, name in glyphs.items()} | glyphs
    return glyphs


def _as_unicode_font(tables: Any, glyphs: dict[int, str]) -> bytes:
    """A plain font file, which every build of Pillow draws."""
    from fontTools.fontBuilder import FontBuilder

    FontBuilder(font=tables).setupCharacterMap(glyphs, allowFallback=True)
    tables.flavor = None
    tables.save(file := io.BytesIO())
    return file.getvalue()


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
