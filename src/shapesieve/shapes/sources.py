"""Collect labelled templates from a file, a folder, a list or a mapping."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from shapesieve.errors import ShapeError
from shapesieve.images import IMAGE_SUFFIXES, ImageSource
from shapesieve.shapes.template import Shape, Template, decode

MAX_TEMPLATES = 20_000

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
    shape = source if isinstance(source, Shape) else Shape(source)  # type: ignore[arg-type]
    path = Path(shape.image) if isinstance(shape.image, str | os.PathLike) else None
    if path is not None and path.is_dir():
        yield from _folder(path, label)
    elif label is not None:
        yield label, shape
    else:
        yield path.stem if path else f"shape{number}", shape


def _folder(folder: Path, label: str | None) -> Iterator[tuple[str, Shape]]:
    """Each picture is a class, and so is each subfolder, with its pictures as prototypes."""
    found = False
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        hidden = any(part.startswith(".") for part in parts)
        if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file() and not hidden:
            found = True
            yield label or (parts[0] if len(parts) > 1 else path.stem), Shape(path)
    if not found:
        raise ShapeError(f"{folder}: the folder holds no pictures")
