"""The Numba settings of every kernel, in one place.

Kernels never allocate: their callers own the buffers. That lets reference counting be switched
off, which otherwise costs two atomic operations for each array in each call.

What is used here of Numba's private parts only saves time, and is left out if it is missing.
"""

import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numba

from shapesieve.core.errors import ShapesieveError
from shapesieve.core.kernel_cache import cached

Function = TypeVar("Function", bound=Callable[..., Any])

Record = Any
"""One element of a structured array, whose fields a kernel reads as attributes."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    return _refused(function) if numba.config.DISABLE_JIT else cached(_jit(), function)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It has no entry for Python, which would crash."""
    return _internal(function, forceinline=False)


def inline(function: Function) -> Function:
    """Compile a small helper into its callers, so that its vectors stay in registers."""
    return _internal(function, forceinline=True)


def _internal(function: Function, forceinline: bool) -> Function:
    compiled = _jit(no_cpython_wrapper=True, forceinline=forceinline)(function)
    # Numba would compile it again for each constant that a caller passes.
    if resolve := getattr(compiled, "get_call_template", None):
        compiled.get_call_template = lambda args, keywords: resolve(
            tuple(map(numba.types.unliteral, args)), keywords
        )
    return compiled


def _jit(**savings: bool) -> Callable[..., Any]:
    savings |= {"_nrt": False, "no_cfunc_wrapper": True}
    known = {name: value for name, value in savings.items() if _has_option(name)}
    return functools.partial(numba.njit, nogil=True, error_model="numpy", **known)


def _has_option(name: str) -> bool:
    try:
        return hasattr(numba.core.cpu.CPUTargetOptions, name)
    except AttributeError:
        return False


def _refused(function: Function) -> Any:
    @functools.wraps(function)
    def refuse(*args: Any, **keywords: Any) -> NoReturn:
        raise ShapesieveError(
            "shapesieve cannot run with NUMBA_DISABLE_JIT set, since its kernels use vector "
            "instructions that exist only in compiled code; unset it"
        )

    return refuse
