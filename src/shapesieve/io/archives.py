"""Write files atomically, and keep named arrays with a header in a checksummed archive."""

import contextlib
import json
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from shapesieve.core.errors import ModelFileError, OptionError, OutputError

FilePath = str | os.PathLike[str]

MAX_UNPACKED_BYTES = 1 << 30

_DRAFT = ".shapesieve-"
_DAMAGE = (ValueError, LookupError, TypeError, OverflowError, EOFError, RuntimeError, MemoryError)


@contextlib.contextmanager
def writing(path: FilePath) -> Iterator[None]:
    """Report the system's refusal, such as a full disk, as an OutputError."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: cannot be written ({error.strerror or error})") from error


@contextlib.contextmanager
def replacing(path: FilePath, durable: bool = True) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole.

    A `durable` one also survives a power cut, which costs a wait for the disk.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f"{_DRAFT}{os.urandom(6).hex()}"
    try:
        with writing(path), contextlib.ExitStack() as stack:
            if target.exists() and not target.is_file():
                raise OSError("it is a folder, pipe or device")
            with draft.open("xb") as file:
                _claim(file, stack)
                yield file
                file.flush()
                if durable:
                    os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def clear_drafts(folder: Path, deep: bool) -> None:
    """Remove what `replacing` left in a process that was killed."""
    for draft in folder.glob(f"{'**/' * deep}{_DRAFT}{'[0-9a-f]' * 12}"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            with draft.open("r+b") as file:
                abandoned = _claim(file, stack)
            if abandoned:
                draft.unlink()


def _claim(draft: IO[bytes], stack: contextlib.ExitStack) -> bool:
    """Mark a draft as in use while the stack lasts, or say that another process has.

    Windows needs no mark, since it deletes no open file.
    """
    if sys.platform != "win32":
        import fcntl

        stack.callback(os.close, held := os.dup(draft.fileno()))
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # some network file systems have no locks
            return not isinstance(error, BlockingIOError)
    return True


def identity_of(path: FilePath) -> tuple[int, int] | None:
    """What is the same for every name of a file, links included; None if there is no file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def check_outputs(outputs: Iterable[FilePath], inputs: Iterable[FilePath]) -> None:
    """Refuse an output that is one of the inputs."""
    existing = {identity: path for path in outputs if (identity := identity_of(path))}
    for identity in map(identity_of, inputs if existing else []):
        if identity in existing:
            raise OptionError(
                f"{existing[identity]} is one of the inputs; choose another name for the output"
            )


def write_archive(
    path: FilePath, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    text = json.dumps({"kind": f"shapesieve {kind}", "version": version, **header})
    with replacing(path) as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextlib.contextmanager
def reading_archive(
    path: FilePath, kind: str, newest: int
) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The header and the arrays. A fault that the block finds in them counts as damage too."""
    try:
        with Path(path).open("rb") as file:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise ModelFileError(f"{path}: unpacks to over {MAX_UNPACKED_BYTES:,} bytes")
                if archive.testzip() is not None:
                    raise ModelFileError(f"{path}: the file is damaged (its checksum is wrong)")
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
        header = json.loads(arrays.pop("header").tobytes())
        if header["kind"] != f"shapesieve {kind}":
            raise ModelFileError(f"{path}: not a shapesieve {kind} file")
        if header["version"] > newest:
            raise ModelFileError(
                f"{path}: saved by a newer shapesieve (format {header['version']}); "
                "upgrade to open it"
            )
        yield header, arrays
    except OSError as error:
        raise ModelFileError(f"{path}: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, AttributeError, *_DAMAGE) as error:
        raise ModelFileError(
            f"{path}: damaged, or not a shapesieve {kind} file ({error})"
        ) from error
