"""The record of a run, from which it can be resumed.

Records are appended in order, one line each, after the files that go with them. So whatever
stops a run, its whole lines say exactly what is done.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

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


class Journal(Stream):
    def __init__(self, path: Path, settings_path: Path) -> None:
        self._settings_path = settings_path
        self._open(path)

    def _open(self, path: Path) -> None:
        super().__init__(path)
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.file.close()
                raise OutputError(f"{path}: another run is writing it") from None
            except OSError:  # some network file systems have no locks
                pass

    def begin(self, settings: dict[str, Any]) -> None:
        self.cut(0)
        with replacing(self._settings_path) as file:
            file.write(json.dumps(settings, indent=1).encode())

    def resume(self, settings: dict[str, Any]) -> None:
        try:
            saved = dict(json.loads(self._settings_path.read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise OptionError(f"cannot resume: {self._settings_path} is damaged") from error
        if changed := [key for key in saved | settings if saved.get(key) != settings.get(key)]:
            raise OptionError(
                f"cannot resume: these differ from the first run: {', '.join(changed)}; "
                "restore them, or start again with --overwrite"
            )
        self.cut(sum(length for _, length in self._lines()))

    def append(self, record: Record) -> None:
        self.write(_line(record))

    def rewrite(self, records: Iterable[Record]) -> None:
        """The earlier records stay until the last of these is written."""
        with replacing(self.path) as draft:
            draft.writelines(map(_line, records))
            self.close()  # Windows replaces no open file
        self._open(self.path)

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
