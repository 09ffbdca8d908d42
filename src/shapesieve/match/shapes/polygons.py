"""Shapes from polygons and from the lines of a drawing. Neither has a polarity."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageChops, ImageDraw

from shapesieve.core.errors import OptionError, ShapeError
from shapesieve.match.shapes.template import Shape

MAX_SIDE = 4096
MARGIN = 6

_FINE_SIDE = 4096  # pictures are drawn up to this large, then reduced
_GREYS = 255, 0, 128, 64, 192
_CLOSED_SHARE = 0.85


def from_polygon(
    rings: ArrayLike | Sequence[ArrayLike],
    pixels_per_unit: float = 1.0,
    origin: tuple[float, float] | None = None,
) -> Shape:
    """A flat part, lighter or darker than its background.

    Parameters
    ----------
    rings
        The corners as (x, y) with y down, or a list of such rings. A ring inside another is a hole.
    pixels_per_unit
        How large one unit is in the image.
    origin
        The point whose position a match reports, in the polygon's units. The default is the
        centre of its bounding box.

    Returns
    -------
    Shape
        The part's silhouette, with no polarity.

    Examples
    --------
    >>> import shapesieve as ss
    >>> wedge = ss.from_polygon([(0, 0), (40, 0), (0, 30)], pixels_per_unit=2)
    >>> ss.Model.build({"wedge": wedge}, angle=0).labels
    ['wedge']
    """
    try:
        nested = np.ndim(rings[0]) > 1  # type: ignore[index, arg-type]
        paths = [np.asarray(ring, float) for ring in (rings if nested else [rings])]  # type: ignore[union-attr]
    except (TypeError, ValueError, IndexError):
        paths = []
    if not paths or any(path.ndim != 2 or path.shape[1] != 2 or len(path) < 3 for path in paths):
        raise ShapeError("a polygon needs rings of three or more (x, y) corners")
    sheet = Sheet(paths, pixels_per_unit, "the polygon")
    filled = Image.new("1", sheet.size, 1)
    for path in paths:
        ring = Image.new("1", sheet.size)
        ImageDraw.Draw(ring).polygon(sheet.fine_points(path), fill=1)
        filled = ImageChops.logical_xor(filled, ring)
    picture = filled.convert("L").reduce(sheet.fine)
    return Shape(picture, origin=None if origin is None else sheet.pixel(origin), polarity="any")


class Linework(NamedTuple):
    """A drawing's paths, each of shape (n, 2)."""

    lines: list[np.ndarray]
    dashed: list[np.ndarray]
    """Printed, but no edges of the part."""
    fills: list[np.ndarray]
    """Printed solid."""


def from_lines(
    linework: Linework, pixels_per_unit: float, line_width: float, filled: bool | None, name: str
) -> list[Shape]:
    lines, dashed, fills = linework
    sheet = Sheet(lines + fills, pixels_per_unit, name)

    def stroked(paths: list[np.ndarray], width: float) -> Image.Image:
        picture = Image.new("L", sheet.size, 255)
        for path in paths:
            ImageDraw.Draw(picture).line(sheet.fine_points(path), 0, round(width), joint="curve")
        return picture

    printed = stroked(lines + dashed, line_width * sheet.fine)
    for path in fills:
        ImageDraw.Draw(printed).polygon(sheet.fine_points(path), 0)
    ink = np.asarray(stroked(lines, 2)) < 128
    return symbol_and_part(printed.reduce(sheet.fine), ink, sheet.fine, filled, name)


def symbol_and_part(
    symbol: Image.Image, ink: np.ndarray, fine: int, filled: bool | None, name: str
) -> list[Shape]:
    """A drawing as printed lines, and as the part whose faces those lines bound.

    `ink` marks the lines at `fine` times the size.
    """
    shapes = [] if filled else [Shape(symbol, polarity="either")]
    if filled is not False and (part := bounded_part(ink, fine)):
        shapes.append(part)
    if not shapes:
        raise ShapeError(f"{name}: the lines do not close, so they bound no part")
    return shapes


def bounded_part(ink: np.ndarray, fine: int) -> Shape | None:
    """The part whose faces the lines bound, if they close."""
    faces = _faces(ink)
    return None if faces is None else Shape(Image.fromarray(faces).reduce(fine), polarity="any")


def _faces(ink: np.ndarray) -> np.ndarray | None:
    """Each face in a grey unlike its neighbours', unless many lines bound no face."""
    from scipy import ndimage

    faces, count = ndimage.label(~ink)
    faces = faces[
        tuple(ndimage.distance_transform_edt(ink, return_distances=False, return_indices=True))
    ]
    sides = [(faces[:, :-1], faces[:, 1:]), (faces[:-1], faces[1:])]
    borders = np.concatenate([np.column_stack([a[a != b], b[a != b]]) for a, b in sides])
    steps = np.count_nonzero(ink[:, :-1] != ink[:, 1:]) + np.count_nonzero(ink[:-1] != ink[1:])
    if 2 * len(borders) < _CLOSED_SHARE * steps:  # a line has two sides
        return None
    neighbours: list[set[int]] = [set() for _ in range(count + 1)]
    for a, b in np.unique(np.sort(borders), axis=0).tolist():
        neighbours[b].add(a)
    greys = np.zeros(count + 1, np.uint8)
    for face in range(1, count + 1):
        taken = {int(greys[other]) for other in neighbours[face]}
        greys[face] = next((grey for grey in _GREYS if grey not in taken), _GREYS[-1])
    return greys[faces]


def check_scale(pixels_per_unit: float) -> None:
    if not (
        isinstance(pixels_per_unit, int | float | np.number) and 0 < pixels_per_unit < math.inf
    ):
        raise OptionError(f"pixels_per_unit must be a positive number, not {pixels_per_unit!r}")


def fineness(side: float, name: str) -> int:
    """How many times larger to draw a picture of that many pixels."""
    if not 4 <= side <= MAX_SIDE:
        raise ShapeError(
            f"{name}: it would be {side:.3g} pixels across, and must be 4 to {MAX_SIDE}; "
            "set the pixels per unit to suit the image"
        )
    return int(min(8, max(2, _FINE_SIDE // side)))


class Sheet:
    """A picture whose centre is that of the paths' bounding box."""

    def __init__(self, paths: Sequence[np.ndarray], pixels_per_unit: float, name: str) -> None:
        check_scale(pixels_per_unit)
        points = np.concatenate(paths)
        self._scale, self._centre = pixels_per_unit, (points.min(axis=0) + points.max(axis=0)) / 2
        extent = np.ptp(points, axis=0) * pixels_per_unit
        self.fine = fineness(float(extent.max()), name)
        self._pixels = np.ceil(extent).astype(int) + 2 * MARGIN
        self.size = int(self._pixels[0]) * self.fine, int(self._pixels[1]) * self.fine

    def pixel(self, point: ArrayLike) -> tuple[float, float]:
        x, y = self._place(np.asarray(point, float))
        return float(x), float(y)

    def fine_points(self, path: np.ndarray) -> list[int]:
        return np.floor((self._place(path) + 0.5) * self.fine).astype(int).ravel().tolist()

    def _place(self, points: np.ndarray) -> np.ndarray:
        return (points - self._centre) * self._scale + (self._pixels - 1) / 2
