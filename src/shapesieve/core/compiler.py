"""The Numba settings of every kernel, in one place.

Kernels never allocate: their callers own the buffers. That lets reference counting be switched
off, which otherwise costs two atomic operations for each array in each call.
"""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any
"""One element of a structured array, whose fields a kernel reads as attributes."""

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from shapesieve\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A module's digest, and the package's modules that it imports."""
    source, imported = path.read_bytes(), []
    for module, names in _IMPORT.findall(source):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        members = re.findall(r"\w+", names.decode()) + ["__init__"]
        imported += [place / name for name in members] if place.is_dir() else [place]
    files = [place.with_suffix(".py") for place in imported]
    return hashlib.sha256(source).digest(), [file for file in files if file.is_file()]


@functools.cache
def _stamp(path: Path) -> bytes:
    """A digest of all the source that the kernels of a module can reach."""
    reached = [path]
    for module in reached:
        reached += [other for other in _read(module)[1] if other not in reached]
    digests = [_read(module)[0] for module in reached]
    return hashlib.sha256(b"".join(digests) + repr(numba.config.BOUNDSCHECK).encode()).digest()


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba looks only at a kernel's own file, so an upgrade could leave stale helpers in it.
        self._cache_file._source_stamp = _stamp(Path(function.__code__.co_filename))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs to compile, a third of a command's time."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _KernelCache(function)
    return compiled


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It has no entry for Python, which would crash."""
    return _internal(function, forceinline=False)


def inline(function: Function) -> Function:
    """Compile a small helper into its callers, so that its vectors stay in registers."""
    return _internal(function, forceinline=True)


def _internal(function: Function, forceinline: bool) -> Function:
    compiled = numba.njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=forceinline)(function)
    # Numba would compile it again for each constant that a caller passes.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda args, keywords: resolve(
        tuple(map(numba.types.unliteral, args)), keywords
    )
    return compiled
