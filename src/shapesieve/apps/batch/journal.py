"""The record of a run, from which it can be resumed.

Records are appended in order, one line each, after the files that go with them. So whatever
stops a run, its whole lines say exactly what is done.
"""

import contextlib
import errno
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from shapesieve.apps.batch.backlog import Versions
from shapesieve.core.errors import OptionError, OutputError
from shapesieve.io.archives import replacing, writing
from shapesieve.io.exports.records import Record


class Stream:
    """A file that grows as results arrive, with nothing held back in a buffer."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self.file: IO[bytes] = path.open("ab", buffering=0)

    def write(self, data: bytes) -> None:
        """On a full disk, the part that did fit is taken back."""
        with writing(self.path):
            end = self.file.tell()
            try:
                while data:
                    data = data[self.file.write(data) :]
            except OSError:
                self.cut(end)
                raise

    def cut(self, size: int) -> None:
        with writing(self.path):
            self.file.truncate(size)
            self.file.seek(size)

    def close(self) -> None:
        if not self.file.closed:
            with writing(self.path), self.file:
                os.fsync(self.file.fileno())


def _line(record: Record) -> bytes:
    return f"{json.dumps(record)}\n".encode()


@contextlib.contextmanager
def locked(output: Path, lock_path: Path) -> Iterator[None]:
    """Keep other runs from an output. The system releases the lock of a process that dies."""
    import filelock

    lock = filelock.FileLock(lock_path)
    with writing(output):
        lock_path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise OutputError(f"{output}: another run is writing it") from None
        except (NotImplementedError, OSError) as error:  # some network file systems have no locks
            if isinstance(error, OSError) and error.errno != errno.ENOLCK:
                raise
    try:
        yield
    finally:
        lock.release()


class Journal(Stream):
    def __init__(self, path: Path, settings_path: Path) -> None:
        super().__init__(path)
        self._settings_path = settings_path

    def save_settings(self, settings: dict[str, Any], versions: Versions) -> None:
        with replacing(self._settings_path) as file:
            file.write(json.dumps(settings | {"inputs": versions}).encode())

    def resume(self, settings: dict[str, Any]) -> Versions:
        """Gives the versions of the inputs that the records are about."""
        try:
            saved = dict(json.loads(self._settings_path.read_bytes()))
            versions = dict(saved.pop("inputs", {}))
        except (OSError, ValueError, TypeError) as error:
            raise OptionError(f"cannot resume: {self._settings_path} is damaged") from error
        if changed := [key for key in saved | settings if saved.get(key) != settings.get(key)]:
            raise OptionError(
                f"cannot resume: these differ from the first run: {', '.join(changed)}; "
                "restore them, or start again with --overwrite"
            )
        self.cut(sum(length for _, length in self._lines()))
        return versions

    def append(self, record: Record) -> None:
        self.write(_line(record))

    def rewrite(self, records: Iterable[Record]) -> None:
        """The earlier records stay until the last of these is written."""
        with replacing(self.path) as draft:
            draft.writelines(map(_line, records))
            self.close()  # Windows replaces no open file
        super().__init__(self.path)

    def records(self) -> Iterator[Record]:
        return (record for record, _ in self._lines())

    def _lines(self) -> Iterator[tuple[Record, int]]:
        """Up to a last line that was cut short."""
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    return
                try:
                    record = json.loads(line)
                    record["image"]
                except (ValueError, LookupError, TypeError):
                    raise OptionError(
                        f"cannot resume: line {number} of {self.path} is no record; remove the "
                        "lines from there on"
                    ) from None
                yield record, len(line)
