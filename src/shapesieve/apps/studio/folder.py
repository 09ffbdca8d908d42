"""The one folder in which the studio reads and writes."""

import contextlib
import filecmp
import itertools
import os
import re
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import shapesieve as ss
from shapesieve.io.images import IMAGE_SUFFIXES
from shapesieve.match.shapes.fonts import FONT_SUFFIXES

KEPT = ".shapesieve-studio"
"""The subfolder for the work, the taught crops and the learned readers."""

MAX_LISTED = 1000
_MAX_VISITED = 50_000
# Control codes are unsafe in a copied command, and surrogates stand for bytes that are not text.
_HIDDEN = re.compile(r"^\.|[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_KINDS = {
    **dict.fromkeys(IMAGE_SUFFIXES, "image"),
    **dict.fromkeys([".svg", ".dxf"], "drawing"),
    **dict.fromkeys(FONT_SUFFIXES, "font"),
    ".sieve": "saved",
}


class File(NamedTuple):
    """One version of a file: a key under which what was made from it can be cached."""

    path: Path
    stamp: str


def kind_of(name: str) -> str | None:
    return _KINDS.get(Path(name).suffix.lower())


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise ss.OptionError(f"{root}: no such folder")
        if not os.access(self.root, os.W_OK):
            raise ss.OutputError(f"{root}: cannot be written, and the studio keeps its work there")
        self._naming = threading.Lock()

    def path(self, name: str) -> Path:
        """Where a name leads once links are followed, if that is inside the folder."""
        if "\0" not in name:
            path = Path(os.path.realpath(self.root / name))
            if self.root in path.parents:
                return path
        raise ss.OptionError(f"{name}: not inside the studio's folder")

    def file(self, name: str) -> File:
        path = self.path(name)
        if not path.is_file():
            raise ss.ShapesieveError(f"{name}: no longer in the folder")
        status = path.stat()
        return File(path, f"{status.st_mtime_ns}-{status.st_size}")

    def kept(self, name: str) -> Path:
        """The place for one of the studio's own files."""
        self.path(KEPT).mkdir(exist_ok=True)
        return self.path(f"{KEPT}/{name}")

    def new_name(self, name: str) -> Path:
        """The place for a file that the user names."""
        if _HIDDEN.search(name) or re.search(r"[/\\]", name):
            raise ss.OptionError(f"{name}: give a plain file name, with no folder or leading dot")
        return self.path(name)

    def adopt(self, draft: Path, name: str) -> str:
        """Move an upload in, beside any different file of that name. Returns the name it got."""
        wanted = Path(name)
        others = (f"{wanted.stem}-{copy}{wanted.suffix}" for copy in itertools.count(2))
        with self._naming:
            while os.path.lexists(target := self.root / name):
                if not target.is_symlink() and filecmp.cmp(draft, target, shallow=False):
                    return name
                name = next(others)
            draft.replace(target)
        return name

    def describe(self, error: Exception) -> str:
        """An error's message, with files named as the page names them."""
        return str(error).replace(f"{self.root}{os.sep}", "")

    def listing(self) -> dict[str, object]:
        """The files that the studio can use, from subfolders too."""
        names = list(itertools.islice(self._names(), _MAX_VISITED))
        files, counts = [], Counter[str]()
        for name in names:
            if (kind := kind_of(name)) is None:
                continue
            counts[kind] += 1
            with contextlib.suppress(ss.ShapesieveError, OSError):  # such as a link that leads out
                if counts[kind] <= MAX_LISTED:
                    files.append({"name": name, "kind": kind, "stamp": self.file(name).stamp})
        cut_short = max(counts.values(), default=0) > MAX_LISTED or len(names) == _MAX_VISITED
        return {"name": self.root.name, "files": files, "cut_short": cut_short}

    def _names(self) -> Iterator[str]:
        for parent, folders, files in os.walk(self.root):
            folders[:] = sorted(_shown(folders), key=_natural)
            for name in sorted(_shown(files), key=_natural):
                yield Path(parent, name).relative_to(self.root).as_posix()


def _shown(names: list[str]) -> list[str]:
    return [name for name in names if not _HIDDEN.search(name)]


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
