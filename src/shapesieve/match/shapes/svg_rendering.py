"""Render an SVG file at an exact scale, with its strokes as they are, thin or left out."""

import copy
import io
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from PIL import Image

from shapesieve.core.errors import ShapeError
from shapesieve.core.extras import optional_module
from shapesieve.match.shapes.polygons import fineness

_DPI = 96  # CSS fixes it
_PIXELS = {"": 1, "px": 1, "pt": _DPI / 72, "pc": _DPI / 6, "in": _DPI, "em": 16}
_PIXELS |= {"mm": _DPI / 25.4, "cm": _DPI / 2.54}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_FIXED_WIDTH = "non-scaling-stroke"  # resvg would scale it


class SvgPage:
    """`fine` is how many times larger than in the image it is rendered."""

    def __init__(self, path: Path, pixels_per_unit: float) -> None:
        self._resvg = optional_module("resvg_py", "resvg-py", f"{path}: reading SVG")
        self._path, self._pixel = path, 1 / pixels_per_unit
        try:
            self._root = root = ElementTree.parse(path).getroot()
            sides = [root.get(side, "") for side in ("width", "height")]
            left, top, width, height = _numbers(root.get("viewBox")) or [0, 0, *map(_length, sides)]
        except (OSError, ValueError, ElementTree.ParseError) as error:
            raise ShapeError(f"{path}: not an SVG with a viewBox or a size ({error})") from error
        self.is_paper = not root.get("viewBox") and _length(sides[0]) != _numbers(sides[0])[0]
        """Whether only the size of a sheet is given, which says nothing of the part's place."""
        self.fine = fineness(max(width, height) * pixels_per_unit, str(path))
        # Whole pixels about the same centre, so that the scale is exact.
        columns, rows = (math.ceil(side * pixels_per_unit - 1e-6) for side in (width, height))
        wide, tall = columns / pixels_per_unit, rows / pixels_per_unit
        root.set(
            "viewBox", f"{left + (width - wide) / 2} {top + (height - tall) / 2} {wide} {tall}"
        )
        self._size = {"width": columns, "height": rows}
        for element in root.iter():  # a linked picture would copy another file into the model
            for key in [key for key in element.attrib if key.endswith("href")]:
                if not element.attrib[key].startswith(("#", "data:")):
                    del element.attrib[key]

    def render(
        self, strokes: Literal["own", "thin", "none"], smooth: bool = True, fine: int | None = None
    ) -> Image.Image:
        """In RGBA. Thin strokes are one pixel of the image wide, whatever scales them."""
        root = copy.deepcopy(self._root)
        for side, pixels in self._size.items():
            root.set(side, str(pixels * (fine or self.fine)))
        all_fixed = any(_FIXED_WIDTH in (e.text or "") for e in root.iter() if _tag(e) == "style")
        for element, scale in _scales(root).items():
            rules = [element.get("style", "").strip(" ;\n\t")]
            fixed = all_fixed or any(_FIXED_WIDTH in value for value in element.attrib.values())
            if strokes == "none":
                rules.append("stroke:none!important")
            elif strokes == "thin" or fixed:
                rules.append(f"stroke-width:{self._pixel / (scale or 1)}!important")
            if not smooth:
                rules.append("shape-rendering:crispEdges;text-rendering:optimizeSpeed")
            element.set("style", ";".join(filter(None, rules)))
        try:
            data = self._resvg.svg_to_bytes(
                ElementTree.tostring(root, "unicode"),
                dpi=_DPI,
                skip_system_fonts=not any(_tag(element) == "text" for element in root.iter()),
            )
        except (ValueError, RecursionError) as error:
            raise ShapeError(f"{self._path}: cannot render the SVG ({error})") from error
        return Image.open(io.BytesIO(data)).convert("RGBA")


def _scales(root: ElementTree.Element) -> dict[ElementTree.Element, float]:
    """How much each element is enlarged. One that is used takes the scale of its first use."""
    named = {f"#{element.get('id')}": element for element in root.iter()}
    scales = {root: 1.0}

    def children(element: ElementTree.Element) -> Iterator[tuple[ElementTree.Element, float]]:
        used = [named.get(link) for key, link in element.items() if key.endswith("href")]
        for child in [*element, *(used if _tag(element) == "use" else [])]:
            if child is not None:
                yield child, scales[element] * _own_scale(child, element)

    shown, defined = list(children(root))[::-1], list[tuple[ElementTree.Element, float]]()
    while shown or defined:
        element, scale = (shown or defined).pop()
        if element not in scales:
            scales[element] = scale
            inner = list(children(element))[::-1]
            shown += [pair for pair in inner if _tag(element) != "defs"]
            defined += [pair for pair in inner if _tag(element) == "defs"]
    return scales


def _own_scale(element: ElementTree.Element, parent: ElementTree.Element) -> float:
    area = 1.0
    for kind, text in re.findall(r"(matrix|scale)\s*\(([^)]*)\)", element.get("transform", "")):
        values = _numbers(text) or [1]
        if kind == "scale":
            area *= values[0] * values[-1]
        elif len(values) == 6:
            area *= values[0] * values[3] - values[1] * values[2]
    box = _numbers(element.get("viewBox"))
    width = (parent if _tag(element) == "symbol" else element).get("width", "%")
    if len(box) == 4 and box[2] and re.fullmatch(rf"{_NUMBER}(px|pt|mm|cm|in)?", width):
        area *= (_length(width) / box[2]) ** 2
    return math.sqrt(abs(area))


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _numbers(text: str | None) -> list[float]:
    return [float(number) for number in re.findall(_NUMBER, text or "")]


def _length(text: str) -> float:
    found = re.fullmatch(rf"\s*({_NUMBER})\s*([a-z]*)\s*", text.lower())
    if not found or found[2] not in _PIXELS:
        raise ValueError(f"{text!r} is not a length")
    return float(found[1]) * _PIXELS[found[2]]
