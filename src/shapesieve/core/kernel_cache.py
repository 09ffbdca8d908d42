"""Compiled kernels on disk: never stale, and never a reason to fail.

Numba watches only a kernel's own file, so an upgrade could leave old helpers and constants in it.
Here the name of a kernel's files holds a digest of all the source that it can reach.
"""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba

_PACKAGE = Path(__file__).parents[1]
_DIGITS = 16

# Parsing every module would add a fifth of a second to each command.
_NAMED_IMPORT = re.compile(r"^[ \t]*from shapesieve\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_OTHER_IMPORT = re.compile(r"^[ \t]*(import .*\bshapesieve\b|from (shapesieve |\.))", re.MULTILINE)


def cached(jit: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """`jit(function)`, with a cache wherever one is possible."""
    path = Path(function.__code__.co_filename)
    try:
        name, stamp = function.__qualname__, _stamp(path)
        function.__qualname__ = f"{name}_{stamp}"  # Numba names the files after it
        compiled = jit(function, cache=True)
    except (OSError, RuntimeError):  # there is no source, or no folder that can be written
        return jit(function)
    if hasattr(compiled, "_cache"):
        compiled._cache = _ForgivingCache(compiled._cache, f"{path.stem}.{name}_", stamp)
    return compiled


@functools.cache
def _stamp(path: Path) -> str:
    digests = [_read(module)[0] for module in reached_from(path)]
    settings = repr(numba.config.BOUNDSCHECK).encode()
    return hashlib.sha256(b"".join(digests) + settings).hexdigest()[:_DIGITS]


def reached_from(path: Path) -> list[Path]:
    """A module, and all of the package that it imports, however indirectly."""
    reached = [path]
    for module in reached:
        reached += [other for other in _read(module)[1] if other not in reached]
    return reached


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A module's digest, and the package's modules that it imports."""
    source = path.read_bytes()
    return hashlib.sha256(source).digest(), sorted(set(_imported_by(source.decode())))


def _imported_by(source: str) -> Iterator[Path]:
    if _OTHER_IMPORT.search(source):  # its attributes may lead anywhere
        yield from _modules_at(_PACKAGE)
    for module, names in _NAMED_IMPORT.findall(source):
        place = _PACKAGE.joinpath(*module.split("."))
        for name in ["__init__", *re.findall(r"\w+", names)] if place.is_dir() else [""]:
            yield from _modules_at(place / name)


def _modules_at(place: Path) -> list[Path]:
    files = place.rglob("*.py") if place.is_dir() else [place.with_suffix(".py")]
    return [file for file in files if file.is_file()]


class _ForgivingCache:
    """Wraps Numba's cache of one kernel. What cannot be loaded is compiled again.

    A damaged pickle can raise any exception, and so can a private part that Numba has changed.
    """

    def __init__(self, cache: Any, prefix: str, stamp: str) -> None:
        self._cache, self._prefix, self._stamp = cache, prefix, stamp

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)

    def load_overload(self, *args: Any, **keywords: Any) -> Any:
        with contextlib.suppress(Exception):
            return self._load_lightly(*args, **keywords)
        with contextlib.suppress(Exception):
            return self._cache.load_overload(*args, **keywords)
        self._remove_files()
        return None

    def save_overload(self, *args: Any, **keywords: Any) -> None:
        self._remove_files(keep_current=True)
        try:
            self._cache.save_overload(*args, **keywords)
        except Exception:
            self._remove_files()  # the index may name a file that was not written

    def _load_lightly(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs to compile, a third of a command's time."""
        from numba.core.runtime import rtsys

        rtsys.initialize(context)
        return self._cache._load_overload(signature, context)

    def _remove_files(self, keep_current: bool = False) -> None:
        pattern = f"{self._prefix}{'[0-9a-f]' * _DIGITS}-*.nb[ci]"
        with contextlib.suppress(OSError, AttributeError):
            for file in Path(self._cache.cache_path).glob(pattern):
                if not (keep_current and self._stamp in file.name):
                    file.unlink(missing_ok=True)
