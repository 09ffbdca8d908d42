"""The work on disk, and the steps that can be undone."""

import hashlib
import threading
from collections import deque
from typing import Literal

from pydantic import ValidationError

import shapesieve as ss
from shapesieve.apps.studio.folder import KEPT, Folder
from shapesieve.apps.studio.work import Record, Work
from shapesieve.io.archives import replacing

UNDO_STEPS = 200
_NAME = "work.json"


class StaleError(ss.ShapesieveError):
    """A page tried to change work that it had not seen."""


class Snapshot(Record):
    work: Work
    revision: str
    can_undo: bool
    can_redo: bool


class _Stored(Record):
    format: Literal[1] = 1
    work: Work


class WorkHistory:
    """The file is read for each step, so a second tab or studio cannot overwrite the first."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._lock = folder, threading.RLock()
        self._past: deque[Work] = deque(maxlen=UNDO_STEPS)
        self._future: deque[Work] = deque()
        self.snapshot()

    def snapshot(self) -> Snapshot:
        with self._lock:
            path = self._folder.path(f"{KEPT}/{_NAME}")
            try:
                data = path.read_bytes() if path.exists() else b""
                work = _Stored.model_validate_json(data).work if data else Work()
            except (OSError, ValidationError) as error:
                raise ss.ShapesieveError(
                    f"{path}: unreadable, damaged or from a newer shapesieve; "
                    "move it away to start afresh"
                ) from error
            return Snapshot(
                work=work,
                revision=hashlib.sha256(data).hexdigest(),
                can_undo=bool(self._past),
                can_redo=bool(self._future),
            )

    def commit(self, work: Work, revision: str) -> Snapshot:
        with self._lock:
            current = self._current(revision)
            if work != current:
                self._write(work)
                self._past.append(current)
                self._future.clear()
            return self.snapshot()

    def undo(self, revision: str) -> Snapshot:
        return self._step(self._past, self._future, revision)

    def redo(self, revision: str) -> Snapshot:
        return self._step(self._future, self._past, revision)

    def _step(self, source: deque[Work], other: deque[Work], revision: str) -> Snapshot:
        with self._lock:
            current = self._current(revision)
            if source:
                self._write(source[-1])
                source.pop()
                other.append(current)
            return self.snapshot()

    def _current(self, revision: str) -> Work:
        snapshot = self.snapshot()
        if snapshot.revision != revision:
            raise StaleError("The work was changed in another tab, so this one now shows that.")
        return snapshot.work

    def _write(self, work: Work) -> None:
        with replacing(self._folder.kept(_NAME)) as file:
            file.write(_Stored(work=work).model_dump_json().encode())
