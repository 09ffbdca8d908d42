"""Shapes from SVG and DXF files."""

import io
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageOps

from shapesieve.core.errors import OptionError, ShapeError
from shapesieve.core.extras import optional_module
from shapesieve.io.archives import FilePath
from shapesieve.match.shapes.polygons import (
    MARGIN,
    check_scale,
    fineness,
    from_lines,
    symbol_and_part,
)
from shapesieve.match.shapes.template import Shape

DRAWING_SUFFIXES = {".svg", ".dxf"}

_NOTES = {
    "TEXT",
    "MTEXT",
    "ATTRIB",
    "ATTDEF",
    "DIMENSION",
    "LEADER",
    "MULTILEADER",
    "HATCH",
    "POINT",
}
_FLATNESS_PX = 0.02
_THICKEST_LINE_PX = 4


def from_drawing(
    path: FilePath,
    pixels_per_unit: float = 1.0,
    *,
    line_width: float = 2.0,
    filled: bool | None = None,
) -> list[Shape]:
    """The prototypes of one class from an SVG or DXF file, light on dark or dark on light.

    Parameters
    ----------
    pixels_per_unit
        How large one unit is in the image: a drawing unit of a DXF, or a unit of an SVG's viewBox.
    line_width
        The width in pixels at which a DXF's lines are printed.
    filled
        For a drawing of lines: True if the image shows the part that they bound, False if it shows
        the lines. The default looks for both, which takes longer.
    """
    check_scale(pixels_per_unit)
    if not 0.5 <= line_width <= MARGIN:
        raise OptionError(f"line_width must be 0.5 to {MARGIN} pixels, not {line_width!r}")
    if not Path(path).is_file():
        raise ShapeError(f"{path}: No such file")
    if Path(path).suffix.lower() == ".dxf":
        return from_lines(
            _dxf_paths(path, pixels_per_unit), pixels_per_unit, line_width, filled, str(path)
        )
    return _svg_shapes(Path(path), pixels_per_unit, filled)


def _dxf_paths(path: FilePath, pixels_per_unit: float) -> list[np.ndarray]:
    """The visible geometry of the model space, with y turned down. Notes are no part of a shape."""
    ezdxf = optional_module("ezdxf", "ezdxf", f"{path}: reading DXF")
    from ezdxf import disassemble

    try:
        document = ezdxf.readfile(path)
        hidden = {
            layer.dxf.name for layer in document.layers if layer.is_off() or layer.is_frozen()
        }

        def shown(entity: object) -> bool:
            return entity.dxftype() not in _NOTES and entity.dxf.layer not in hidden  # type: ignore[attr-defined]

        entities = filter(
            shown, disassemble.recursive_decompose(filter(shown, document.modelspace()))
        )
        curves = disassemble.to_paths(disassemble.to_primitives(entities))
        parts = [part for curve in curves for part in curve.sub_paths()]
        if parts:  # before flattening, whose cost grows with the size
            fineness(max(ezdxf.path.bbox(parts).size) * pixels_per_unit, str(path))
        flat = [
            [(p.x, -p.y) for p in part.flattening(_FLATNESS_PX / pixels_per_unit)] for part in parts
        ]
    except (OSError, ValueError, StopIteration, ezdxf.DXFError) as error:
        raise ShapeError(f"{path}: cannot read the DXF ({error or 'it is cut short'})") from error
    paths = [np.array(points) for points in flat if len(points) > 1]
    if not paths:
        raise ShapeError(f"{path}: the drawing has no visible lines")
    return paths


def _svg_shapes(path: Path, pixels_per_unit: float, filled: bool | None) -> list[Shape]:
    large, fine = _render_svg(path, pixels_per_unit, None)
    if np.asarray(large.getchannel("A")).max() < 128:  # hairlines, as for a laser cutter
        style = f"* {{ stroke-width: {1 / pixels_per_unit} !important }}"
        large, fine = _render_svg(path, pixels_per_unit, style)
    large = ImageOps.expand(large, MARGIN * fine, (0, 0, 0, 0))
    picture, alpha = large.reduce(fine), np.asarray(large.getchannel("A"))
    ink = alpha > alpha.max() // 2
    if not ink.any():
        raise ShapeError(f"{path}: the drawing is empty")
    if np.ptp(np.asarray(large.convert("L"))[ink]) > 32:
        return [Shape(picture, polarity="either")]
    symbol = ImageOps.invert(picture.getchannel("A"))
    rim = np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    if 2 * np.count_nonzero(ink) / rim > _THICKEST_LINE_PX * fine and not filled:
        return [Shape(symbol, polarity="any")]
    return symbol_and_part(symbol, ink, fine, filled, str(path))


def _render_svg(path: Path, pixels_per_unit: float, style: str | None) -> tuple[Image.Image, int]:
    resvg = optional_module("resvg_py", "resvg-py", f"{path}: reading SVG")
    try:
        root = ElementTree.parse(path).getroot()
        box = root.get("viewBox") or f"0 0 {root.get('width')} {root.get('height')}"
        left, top, width, height = map(float, re.split(r"[\s,]+", box.replace("px", "").strip()))
        fine = fineness(max(width, height) * pixels_per_unit, str(path))
        # Whole pixels about the same centre, so that the scale is exact.
        columns, rows = (int(np.ceil(side * pixels_per_unit - 1e-6)) for side in (width, height))
        wide, tall = columns / pixels_per_unit, rows / pixels_per_unit
        root.set(
            "viewBox", f"{left + (width - wide) / 2} {top + (height - tall) / 2} {wide} {tall}"
        )
        root.set("width", str(columns * fine))
        root.set("height", str(rows * fine))
        for element in root.iter():  # a linked picture would copy another file into the model
            links = [key for key, value in element.items() if key.endswith("href")]
            for key in links:
                if not element.attrib[key].startswith(("#", "data:")):
                    del element.attrib[key]
        rendered = resvg.svg_to_bytes(
            svg_string=ElementTree.tostring(root, "unicode"), style_sheet=style
        )
    except (OSError, ValueError, ElementTree.ParseError) as error:
        raise ShapeError(
            f"{path}: not an SVG with a viewBox or a size in pixels ({error})"
        ) from error
    return Image.open(io.BytesIO(rendered)).convert("RGBA"), fine
