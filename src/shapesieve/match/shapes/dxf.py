"""What a CAD viewer shows of the part in a DXF file. Importing this needs ezdxf."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import ezdxf
import numpy as np
from ezdxf.addons.drawing import Frontend, Properties, RenderContext, config
from ezdxf.addons.drawing.recorder import Recorder
from ezdxf.math import Vec2, is_point_in_polygon_2d
from ezdxf.path import Path, from_vertices, make_path

from shapesieve.core.errors import ShapeError
from shapesieve.io.archives import FilePath
from shapesieve.match.shapes.polygons import Linework, fineness

_CURVES = {"LINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "HELIX", "MLINE", "3DFACE", "MESH"}
_POLYLINES = {"LWPOLYLINE", "POLYLINE"}
_HATCHES = {"HATCH", "MPOLYGON"}
_SOLID_MODELS = {"REGION", "3DSOLID", "BODY"}
# All else is a note: text, dimensions, leaders, tables, pictures, points and endless lines.
_DRAWN = _CURVES | _POLYLINES | _HATCHES | _SOLID_MODELS
_DRAWN |= {"SOLID", "TRACE", "WIPEOUT", "INSERT", "ACAD_PROXY_ENTITY"}
_NOTE_BLOCKS = "*D", "*T"  # the pictures of dimensions and tables
_CHAIN_LINETYPE = re.compile(r"CENT(ER|RE)|PHANTOM|DASHDOT")
_NOTE_LAYER = re.compile(r"defpoints|cent(er|re)[ _-]?(lines?|marks?)?", re.IGNORECASE)
_FLATNESS_PX = 0.02


class _Mark(NamedTuple):
    role: str
    """One of `line`, `dashed`, `fill`, `hatch` and `wipeout`."""
    path: Path


def read_dxf(path: FilePath, pixels_per_unit: float, line_width: float) -> Linework:
    """The part in the model space, with y turned down."""
    flatness = _FLATNESS_PX / pixels_per_unit
    try:
        viewer = _Viewer(ezdxf.readfile(path), flatness, line_width / pixels_per_unit)
        marks = viewer.marks()
    except (OSError, ValueError, StopIteration, RecursionError, ezdxf.DXFError) as error:
        cause = str(error) or "it is cut short"
        raise ShapeError(f"{path}: cannot read the DXF ({cause})") from error
    lines, dashed, fills, hatches = (
        [mark.path for mark in marks if mark.role == role]
        for role in ("line", "dashed", "fill", "hatch")
    )
    if hatches and _within(lines + dashed, hatches, flatness):  # the hatch is the part
        lines += hatches
    if not _within(dashed, lines, flatness):  # or they are edges that the part hides
        lines, dashed = lines + dashed, []
    if not lines:
        raise ShapeError(f"{path}: the drawing has no visible lines, apart from notes")
    # Checked before flattening, whose cost grows with the size.
    fineness(max(ezdxf.path.bbox(lines + fills).size.vec2) * pixels_per_unit, str(path))
    return Linework(
        *(
            [np.array([(p.x, -p.y) for p in part.flattening(flatness)]) for part in parts]
            for parts in (lines, dashed, fills)
        )
    )


def _within(inner: list[Path], outer: list[Path], slack: float) -> bool:
    if not inner or not outer:
        return not inner
    box = ezdxf.path.bbox(outer)
    box.grow(slack)
    return box.contains(ezdxf.path.bbox(inner))


class _Plotter(Recorder):
    """Keeps what the front end draws as paths, each with the role that is current."""

    def __init__(self) -> None:
        super().__init__()
        self.role = "line"
        self.marks: list[_Mark] = []

    def _keep(self, path: Path) -> None:
        self.marks += [_Mark(self.role, part) for part in path.sub_paths() if len(part)]

    def draw_line(self, start: Vec2, end: Vec2, properties: Any) -> None:
        self._keep(from_vertices([start, end]))

    def draw_solid_lines(self, lines: Iterable[tuple[Vec2, Vec2]], properties: Any) -> None:
        for start, end in lines:
            self.draw_line(start, end, properties)

    def draw_path(self, path: Any, properties: Any) -> None:
        self._keep(path.to_path())

    def draw_filled_polygon(self, points: Any, properties: Any) -> None:
        corners = points.vertices()
        if self.role == "wipeout":
            self.marks = [mark for mark in self.marks if not _covers(corners, mark.path)]
        else:
            self._keep(from_vertices(corners, close=True))


def _covers(corners: list[Vec2], path: Path) -> bool:
    """Only what a wipeout hides whole is dropped: a gap behind a label is no gap in the part."""
    return all(is_point_in_polygon_2d(p.vec2, corners) > 0 for p in path.approximate(4))


class _Viewer(Frontend):
    """ezdxf resolves blocks, clipping and visibility. This leaves out what is not the part."""

    def __init__(self, document: Any, flatness: float, line_width: float) -> None:
        self._document, self._line_width, self._plotter = document, line_width, _Plotter()
        self._frozen = {layer.dxf.name.lower() for layer in document.layers if layer.is_frozen()}
        document.header["$XCLIPFRAME"] = 0
        settings = config.Configuration(
            line_policy=config.LinePolicy.SOLID,
            hatch_policy=config.HatchPolicy.SHOW_OUTLINE,
            max_flattening_distance=flatness,
        )
        super().__init__(RenderContext(document), self._plotter, settings)

    def marks(self) -> list[_Mark]:
        self.draw_layout(self._document.modelspace())
        return self._plotter.marks

    def override_properties(self, entity: Any, properties: Properties) -> None:
        kind = entity.dxftype()
        if kind not in _DRAWN:
            properties.is_visible = False
        elif kind == "INSERT":  # a frozen layer hides all of a block, and ezdxf only its layer 0
            note = entity.dxf.name.upper().startswith(_NOTE_BLOCKS)
            properties.is_visible &= not note and properties.layer.lower() not in self._frozen
        else:
            layer = self.ctx.layers.get(properties.layer.lower())  # ezdxf ignores a 3DFACE's
            properties.is_visible &= not (
                entity.dxf.invisible
                or (layer is not None and not layer.is_visible)
                or _is_guide(properties)
                or (kind in _HATCHES and not entity.dxf.solid_fill)
            )

    def draw_entity(self, entity: Any, properties: Properties) -> None:
        kind, plotter = entity.dxftype(), self._plotter
        if kind in _SOLID_MODELS:
            raise ValueError(f"a {kind} has no lines to read; explode it, or turn its layer off")
        plotter.role = "dashed" if len(properties.linetype_pattern) > 1 else "line"
        if kind in _HATCHES or kind == "WIPEOUT":
            plotter.role = "wipeout" if kind == "WIPEOUT" else "hatch"
        elif kind == "HELIX" or (kind in _POLYLINES and entity.has_width):
            self.pipeline.draw_path(make_path(entity), properties)
            if kind == "HELIX" or _widest(entity) <= self._line_width:
                return
            plotter.role = "fill"
        elif kind in ("SOLID", "TRACE"):
            super().draw_entity(entity, properties)
            plotter.role = "fill"
        super().draw_entity(entity, properties)


def _is_guide(properties: Properties) -> bool:
    """Centre and phantom lines are chains of long and short dashes, whatever they are called."""
    dashes = properties.linetype_pattern
    lengths = {round(dash, 6) for dash in dashes[: len(dashes) // 2 * 2 : 2]}
    return bool(
        len(lengths) > 1
        or _CHAIN_LINETYPE.search(properties.linetype_name)
        or _NOTE_LAYER.fullmatch(properties.layer)
    )


def _widest(polyline: Any) -> float:
    if polyline.dxftype() == "LWPOLYLINE":
        return max(polyline.dxf.const_width, np.max(polyline.get_points("se"), initial=0))
    own = [max(v.dxf.start_width, v.dxf.end_width) for v in polyline.vertices]
    return max(polyline.dxf.default_start_width, polyline.dxf.default_end_width, *own)
