"""The Numba settings of every kernel, in one place.

Kernels never allocate: their callers own the buffers. That lets reference counting be switched
off, which otherwise costs two atomic operations for each array in each call.
"""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any
"""One element of a structured array, whose fields a kernel reads as attributes."""

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled.enable_caching()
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
