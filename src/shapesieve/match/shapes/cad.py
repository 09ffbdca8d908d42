"""Shapes from SVG and DXF files."""

from pathlib import Path

from shapesieve.core.errors import OptionError, ShapeError
from shapesieve.core.extras import optional_module
from shapesieve.io.archives import FilePath
from shapesieve.match.shapes.polygons import MARGIN, check_scale, from_lines
from shapesieve.match.shapes.svg import svg_shapes
from shapesieve.match.shapes.template import DrawnShape, Shape, SourceDrawing

DRAWING_SUFFIXES = {".svg", ".dxf"}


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
    path
        The file. A DXF's notes, centre lines and hidden layers are left out.
    pixels_per_unit
        How large one unit is in the image: a drawing unit of a DXF, or a unit of an SVG's viewBox.
        A search with a plane takes a DXF's size from the plane instead.
    line_width
        The width in pixels at which a DXF's lines are printed.
    filled
        For a drawing of lines: True if the image shows the part that they bound, False if it shows
        the lines. The default looks for both, which takes longer.

    Returns
    -------
    list of Shape
        To be given to `Model.build` under one label.

    Examples
    --------
    >>> import tempfile, pathlib
    >>> import shapesieve as ss
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "wedge.svg")
    ...     _ = path.write_text('<svg viewBox="0 0 40 30"><path d="M2 2H38L2 28Z"/></svg>')
    ...     wedge = ss.from_drawing(path, pixels_per_unit=2)
    >>> ss.Model.build({"wedge": wedge}, angle=0).labels
    ['wedge']
    """
    check_scale(pixels_per_unit)
    if not 0.5 <= line_width <= MARGIN:
        raise OptionError(f"line_width must be 0.5 to {MARGIN} pixels, not {line_width!r}")
    if not Path(path).is_file():
        raise ShapeError(f"{path}: No such file")
    if Path(path).suffix.lower() != ".dxf":
        return svg_shapes(Path(path), pixels_per_unit, filled)
    optional_module("ezdxf", "ezdxf", f"{path}: reading DXF")
    from shapesieve.match.shapes.dxf import read_dxf

    linework = read_dxf(path, pixels_per_unit, line_width)
    return [
        DrawnShape(
            shape.image,
            polarity=shape.polarity,
            drawing=SourceDrawing(
                linework, float(pixels_per_unit), float(line_width), filled=shape.polarity == "any"
            ),
        )
        for shape in from_lines(linework, pixels_per_unit, line_width, filled, str(path))
    ]
