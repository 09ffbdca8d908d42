"""Expand folders and globs into the files that they stand for."""

import glob
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from shapesieve.core.errors import ImageError, OptionError
from shapesieve.io.archives import identity_of
from shapesieve.io.images import IMAGE_SUFFIXES, ImageSource, Picture
from shapesieve.io.video import VIDEO_SUFFIXES

STANDARD_INPUT = "-"

Sources = ImageSource | Iterable[ImageSource]

_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES | {".pdf"}


class Input(NamedTuple):
    """One file, or one image in memory."""

    name: str
    source: ImageSource | ImageError
    """A file's source is its name."""
    root: int = -1
    """How much of the name is the folder or glob that was given; -1 for all of its folders."""

    @property
    def relative(self) -> Path:
        return Path(self.name[self.root :] if self.root >= 0 else Path(self.name).name or "input")


def list_inputs(
    sources: Sources,
    output_folders: Iterable[Path] = (),
    is_output: Callable[[str], bool] = lambda _: False,
) -> Iterator[Input]:
    """The inputs in order. A folder's are sorted by name, less each file that `is_output`."""
    single = str | os.PathLike | bytes | np.ndarray | Image.Image | Picture
    several = isinstance(sources, Iterable) and not isinstance(sources, single)
    outputs = {Path(os.path.realpath(folder)) for folder in output_folders}
    each: Any = sources if several else [sources]
    for number, source in enumerate(each):
        if not isinstance(source, str | os.PathLike):
            # A camera's generator may fill the same picture again before this one is searched.
            reused = isinstance(each, Iterator) and isinstance(source, np.ndarray | Image.Image)
            yield Input(f"image-{number}", source.copy() if reused else source)
        elif os.path.isdir(name := os.fsdecode(source)):
            if Path(os.path.realpath(name)) in outputs:
                raise OptionError(f"{name} is one of the inputs; choose another output folder")
            yield from _gathered(name, [name], len(os.path.join(name, "")), is_output)
        elif not os.path.lexists(name) and _is_glob(name):
            fixed = name[: min(name.index(mark) for mark in "*?[" if mark in name)]
            root = len(fixed) - len(os.path.basename(fixed))
            matching = sorted(set(glob.glob(name, recursive=True)))
            yield from _gathered(name, matching, root, is_output)
        else:
            yield Input(name, name)


def _is_glob(name: str) -> bool:
    return glob.escape(name) != name


def _gathered(
    given: str, names: list[str], root: int, is_output: Callable[[str], bool]
) -> Iterator[Input]:
    """The usable files among and under `names`, each once."""
    folders = set()
    asked = Path(given).suffix if not os.path.isdir(given) else ""  # as in *.dat
    waiting, found, skipped = names[::-1], set(), []
    while waiting:
        if (name := waiting.pop()) in found:
            continue
        suffix = Path(name).suffix
        if os.path.isdir(name):
            if (identity := identity_of(name)) not in folders:  # links may form a ring
                folders.add(identity)
                try:
                    entries = sorted(os.listdir(name), reverse=True)
                    waiting += [os.path.join(name, e) for e in entries if not e.startswith(".")]
                except OSError as error:
                    found.add(name)
                    yield Input(name, ImageError(f"{name}: {error.strerror}"), root)
        elif is_output(name):
            continue
        elif suffix.lower() in _SUFFIXES or (asked and suffix == asked):
            found.add(name)
            yield Input(name, name, root)
        else:
            skipped.append(name)
    if not found:
        cause = "the folder holds no" if os.path.isdir(given) else "no such file, and it matches no"
        yield Input(given, ImageError(f"{given}: {cause} images, PDFs or videos"))
    elif skipped:
        warnings.warn(
            f"{given}: left out {len(skipped)} not named as an image, PDF or video, "
            f"such as {skipped[0]}",
            stacklevel=1,
        )
