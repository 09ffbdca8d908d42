"""Two hints to the compiler for the lattice's inner loop. Neither changes a result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_I32 = ir.IntType(32)
_PARITY, _MAJORITY = 0x96, 0xE8  # truth tables of three inputs


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


@intrinsic
def full_add(_typing: Any, first: Any, second: Any, third: Any) -> Any:
    """The sum and the carry in every bit of three 64-byte vectors. `third` may arrive last.

    AVX-512 has one instruction for each, but LLVM does not find the carry's.
    """

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if "+avx512f" in context.codegen().magic_tuple()[2].split(","):
            words = ir.VectorType(_I32, 16)
            inputs = [builder.bitcast(arg, words) for arg in args]
            name = "llvm.x86.avx512.pternlog.d.512"
            results = [
                builder.bitcast(_call(builder, name, words, *inputs, _I32(table)), args[0].type)
                for table in (_PARITY, _MAJORITY)
            ]
        else:
            a, b, c = args
            odd = builder.xor(a, b)
            results = [builder.xor(odd, c), builder.or_(builder.and_(a, b), builder.and_(odd, c))]
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(first, 2)(first, second, third), lower


@intrinsic
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start bringing an element into the cache. The index may be out of range."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        element = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), element, _I32(0), _I32(3), _I32(1))

    return types.void(array, types.int64), lower
