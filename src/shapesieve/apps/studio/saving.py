"""Save a model or a reader under the user's name for it."""

from pathlib import Path
from typing import Protocol

import shapesieve as ss
from shapesieve.apps.studio.folder import File, Folder


class NameTakenError(ss.ShapesieveError):
    """Saving would replace a file that the user has not agreed to lose."""


class Savable(Protocol):
    def save(self, path: Path) -> None: ...


class Saver:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._written: set[tuple[type, File]] = set()

    def save(self, made: Savable, name: str, replace: bool) -> Path:
        """Only what this run saved of the same kind is replaced without asking."""
        name = name.strip()
        name = name if name.lower().endswith(".sieve") else f"{name}.sieve"
        path = self._folder.new_name(name)
        foreign = path.exists() and (type(made), self._folder.file(name)) not in self._written
        if foreign and not replace:
            raise NameTakenError(f"{name} is already in the folder.")
        made.save(path)
        self._written.add((type(made), self._folder.file(name)))
        return path
