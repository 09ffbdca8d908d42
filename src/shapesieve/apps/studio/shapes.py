"""Turn what was taught or added on the page into the library's shapes."""

import numpy as np
from PIL import Image, ImageDraw

import shapesieve as ss
from shapesieve.apps.studio.folder import File
from shapesieve.apps.studio.work import Drawing, Source, Taught

Classes = dict[str, list[ss.Shape]]


def file_name_of(source: Source) -> str:
    return source.crop if isinstance(source, Taught) else source.file


def classes_of(source: Source, file: File) -> Classes:
    if isinstance(source, Taught):
        return {source.label: [_taught(source, file)]}
    if isinstance(source, Drawing):
        shapes = ss.from_drawing(file.path, source.pixels_per_unit, filled=source.filled)
        return {source.label: shapes}
    glyphs = ss.from_font(file.path, source.characters, source.size, light=source.light)
    if not glyphs:
        raise ss.ShapeError(f"{source.file}: type the characters to look for")
    return {character: [glyph] for character, glyph in glyphs.items()}


def _taught(source: Taught, file: File) -> ss.Shape:
    pixels, (left, top, _, _) = ss.load_image(file.path, colour=True), source.box
    origin = source.origin and (source.origin[0] - left, source.origin[1] - top)
    return ss.Shape(pixels, _mask(source, pixels.shape[1::-1]), origin)


def _mask(source: Taught, size: tuple[int, ...]) -> np.ndarray | None:
    """The polygon, less what was painted out."""
    mask = Image.new("L", (size[0], size[1]), int(not source.polygon))
    pen, corner = ImageDraw.Draw(mask), source.box[:2]
    if source.polygon:
        pen.polygon(np.rint(np.subtract(source.polygon, corner)).ravel().tolist(), 1)
    for stroke in source.strokes:
        points, ink = np.rint(np.subtract(stroke.points, corner)), int(not stroke.ignore)
        pen.line(points.ravel().tolist(), ink, round(2 * stroke.radius))
        for point in points.tolist():
            pen.circle(point, stroke.radius, ink)
    kept = np.asarray(mask) > 0
    if not kept.any():
        raise ss.ShapeError(f"{source.label}: all of it is painted out; restore some, or undo")
    return None if kept.all() else kept
