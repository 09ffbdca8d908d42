"""Where a batch's results go, and the checks that keep other files safe."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

from shapesieve.core.errors import OptionError
from shapesieve.io.archives import FilePath, check_outputs
from shapesieve.io.exports.pictures import FORMATS, is_marked
from shapesieve.io.listing import STANDARD_INPUT, Input

_STEM_BYTES = 140  # leaves room for a page and a label within a file system's 255
_DRAWN = "-matches.png", "-readings.png"
_LIKE_A_FRAME = re.compile(r"\.(page|frame)-\d+$")  # as the pages of another file are named


@dataclass(frozen=True)
class Outputs:
    jsonl: Path | None = None
    csv: Path | None = None
    coco: Path | None = None
    yolo: Path | None = None
    crops: Path | None = None
    draw: Path | None = None

    @property
    def one_picture(self) -> Path | None:
        """`draw`, if it names a file and not a folder."""
        return self.draw if self.draw and self.draw.suffix and not self.draw.is_dir() else None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.jsonl, self.csv, self.coco) if path]

    @property
    def data_folders(self) -> list[Path]:
        return [path for path in (self.yolo, self.crops) if path]

    @property
    def frames(self) -> Path | None:
        """The folder for the pictures of pages and frames that the COCO file names."""
        return self.coco and self.coco.parent / f"{self.coco.stem}-frames"

    @property
    def folders(self) -> list[Path]:
        drawn = None if self.one_picture else self.draw
        return self.data_folders + [path for path in (drawn, self.frames) if path]

    @property
    def locks(self) -> dict[Path, Path]:
        """Each output that only one run may write, the journal's first, and its lock file."""
        real = {path: Path(os.path.realpath(path)) for path in self.files}
        locks = {path: file.parent / f".{file.name}.lock" for path, file in real.items()}
        return locks | {folder: folder / ".shapesieve.lock" for folder in self.data_folders}

    def is_output(self, name: str) -> bool:
        """Whether a run wrote this file. The user's own may lie in an output folder too."""
        if not self._real_folders:
            return False
        if (folder := os.path.dirname(name)) not in self._kinds_in:
            real = Path(os.path.realpath(folder))
            inside = (kind for kind, own in self._real_folders.items() if real.is_relative_to(own))
            self._kinds_in[folder] = set(inside)
        kinds = self._kinds_in[folder]
        if "yolo" in kinds and name.endswith((".txt", ".yaml")):
            return True
        return bool(kinds - (set() if name.endswith(_DRAWN) else {"draw"})) and is_marked(
            Path(name)
        )

    @cached_property
    def _real_folders(self) -> dict[str, str]:
        paths = {kind: getattr(self, kind) for kind in ("yolo", "crops", "draw", "frames")}
        return {kind: os.path.realpath(p) for kind, p in paths.items() if p and p.is_dir()}

    @cached_property
    def _kinds_in(self) -> dict[str, set[str]]:
        return {}

    @property
    def journal(self) -> tuple[Path, Path] | None:
        """The files for the records and for the settings, both kept with the first output."""
        if self.files:
            base = self.files[0].parent / f".{self.files[0].name}"
        elif self.data_folders:
            base = self.data_folders[0] / ".shapesieve"
        else:
            return None
        return self.jsonl or Path(f"{base}.jsonl"), Path(f"{base}.run")

    def settings(self) -> dict[str, str]:
        """The outputs as seen from the journal, so that a whole folder may be moved."""
        home = self.journal[1].parent if self.journal else Path()
        paths = {field.name: getattr(self, field.name) for field in fields(self)}
        return {kind: _seen_from(home, path) for kind, path in paths.items() if path}

    def check(self, inputs: Iterable[FilePath]) -> None:
        """Refuse what is wrong whatever the user allows."""
        if self.one_picture and self.one_picture.suffix.lower() not in FORMATS:
            raise OptionError(f"--draw takes a folder or a file ending in {', '.join(FORMATS)}")
        if self.jsonl and self.jsonl.suffix.lower() == ".csv":
            raise OptionError(f"--output writes JSON Lines; for a table use --csv {self.jsonl}")
        files = self.files + ([self.one_picture] if self.one_picture else [])
        for path in files:
            if str(path) == STANDARD_INPUT or (os.path.exists(path) and not path.is_file()):
                raise OptionError(f"{path}: an output must be a file; --json prints the records")
        for path in self.folders:
            if os.path.exists(path) and not path.is_dir():
                raise OptionError(f"{path}: this output must be a folder")
        distinct = [*map(os.path.realpath, files), *set(map(os.path.realpath, self.folders))]
        if len(set(distinct)) < len(distinct):
            raise OptionError("two outputs have the same name")
        check_outputs(files, inputs)

    def taken(self) -> Path | None:
        """An output that already holds something."""
        filled = (f for f in self.data_folders if f.is_dir() and any(f.glob("[!.]*")))
        return next((path for path in self.files if os.path.exists(path)), next(filled, None))


def _seen_from(home: Path, path: Path) -> str:
    try:
        return os.path.relpath(path, home)
    except ValueError:  # on another drive
        return os.path.abspath(path)


def stems_for(inputs: Sequence[Input]) -> list[str]:
    """For each input, a relative path without suffix that no other has, in any letter case."""
    stems, copies = [], dict[str, int]()
    for entry in inputs:
        *folders, _ = [part for part in entry.relative.parts if part not in ("..", os.sep)] or [""]
        own = "stdin" if entry.name == STANDARD_INPUT else entry.relative.stem
        own += "_" if _LIKE_A_FRAME.search(own) else ""
        short = os.fsencode(own)[:_STEM_BYTES].decode(errors="ignore") or "input"
        stem = wanted = os.path.join(*folders, short)
        while stem.casefold() in copies:  # images of one name from several folders
            copies[wanted.casefold()] += 1
            stem = f"{wanted}-{copies[wanted.casefold()]}"
        copies[stem.casefold()] = 1
        stems.append(stem)
    return stems
