"""Collect labelled templates from a file, a folder, a list or a mapping."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from shapesieve.core.errors import ShapeError
from shapesieve.io.images import IMAGE_SUFFIXES, ImageSource
from shapesieve.match.shapes.cad import DRAWING_SUFFIXES, from_drawing
from shapesieve.match.shapes.fonts import FONT_SUFFIXES
from shapesieve.match.shapes.template import Shape, Template, decode

MAX_TEMPLATES = 20_000
_SUFFIXES = IMAGE_SUFFIXES | DRAWING_SUFFIXES

OneShape = ImageSource | Shape
Shapes = OneShape | Sequence[OneShape] | Mapping[str, OneShape | Sequence[OneShape]]


def collect(shapes: Shapes) -> list[Template]:
    if isinstance(shapes, Mapping):
        pairs = [pair for label, own in shapes.items() for pair in _expand(own, str(label))]
    else:
        pairs = list(_expand(shapes, None))
    if not pairs:
        raise ShapeError("no shapes were given")
    if len(pairs) > MAX_TEMPLATES:
        raise ShapeError(f"{len(pairs):,} templates are more than the limit of {MAX_TEMPLATES:,}")
    return [decode(label, shape) for label, shape in pairs]


def _expand(source: object, label: str | None, number: str = "") -> Iterator[tuple[str, Shape]]:
    if isinstance(source, list | tuple):
        for index, item in enumerate(source, 1):
            yield from _expand(item, label, f"{number}{index}" if len(source) > 1 else number)
        return
    if isinstance(source, str | os.PathLike):
        for own, path in labelled_files(Path(source), label):
            if path.suffix.lower() in FONT_SUFFIXES:
                raise ShapeError(f"{path}: a font needs its characters and size; use from_font")
            drawn = path.suffix.lower() in DRAWING_SUFFIXES
            yield from ((own, shape) for shape in (from_drawing(path) if drawn else [Shape(path)]))
        return
    shape = source if isinstance(source, Shape) else Shape(source)  # type: ignore[arg-type]
    if label is None:
        named = isinstance(shape.image, str | os.PathLike)
        label = Path(str(shape.image)).stem if named else f"shape{number}"
    yield label, shape


def labelled_files(source: Path, label: str | None) -> list[tuple[str, Path]]:
    """A file, or a folder's files. Each is a class, and so is each subfolder as a whole."""
    if not source.is_dir():
        return [(label or source.stem, source)]
    files = []
    for folder, subfolders, names in os.walk(source):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        home, below = Path(folder), Path(folder).relative_to(source).parts
        for path in (home / name for name in names if not name.startswith(".")):
            if path.suffix.lower() in _SUFFIXES and path.is_file():
                files.append((label or (below[0] if below else path.stem), path))
    files.sort(key=lambda file: file[1].parts)
    if not files:
        raise ShapeError(f"{source}: the folder holds no pictures or drawings")
    return files


def expand_images(images: ImageSource | Sequence[ImageSource]) -> list[ImageSource]:
    """One image or several, with each folder replaced by its pictures."""
    expanded: list[ImageSource] = []
    for image in images if isinstance(images, list | tuple) else [images]:
        if isinstance(image, str | os.PathLike):
            expanded += [path for _, path in labelled_files(Path(image), None)]
        else:
            expanded.append(image)  # type: ignore[arg-type]
    return expanded
