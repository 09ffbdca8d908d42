"""The Numba settings of every kernel, in one place.

Kernels never allocate: their callers own the buffers. That lets reference counting be switched
off, which otherwise costs two atomic operations for each array in each call.
"""

import contextlib
import hashlib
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
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_STAMP = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).digest(), numba.config.BOUNDSCHECK


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba looks only at a kernel's own file, so an upgrade could leave stale helpers in it.
        self._cache_file._source_stamp = self._cache_file._source_stamp, _STAMP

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
