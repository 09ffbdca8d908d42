"""Fixed-width vectors for kernels, in portable LLVM.

Arithmetic, bitwise and comparison operators work lane by lane; a scalar operand takes the
vector's type. LLVM splits a vector that is wider than the processor's registers. Memory
operations take flat, contiguous arrays and obey `NUMBA_BOUNDSCHECK`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any
"""A vector inside a kernel."""

AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")
"""Whether kernels are compiled for 32 registers of 64 bytes."""

_I32 = ir.IntType(32)
_PARITY, _MAJORITY = 0x96, 0xE8  # truth tables of three inputs


class _Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")

    @property
    def llvm(self) -> Any:
        if self.dtype == types.float32:
            return ir.VectorType(ir.FloatType(), self.lanes)
        return ir.VectorType(ir.IntType(getattr(self.dtype, "bitwidth", 1)), self.lanes)

    @property
    def kind(self) -> int:
        """0 for floats, 1 for signed integers, 2 for unsigned ones and masks."""
        return 0 if self.dtype == types.float32 else 1 if getattr(self.dtype, "signed", 0) else 2


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _broadcast(builder: Any, scalar: Any, lanes: int) -> Any:
    empty = ir.VectorType(scalar.type, lanes)(ir.Undefined)
    first = builder.insert_element(empty, scalar, _I32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_I32, lanes)(None))


def _as_vectors(context: Any, builder: Any, kinds: Any, values: Any, vector: _Vector) -> list[Any]:
    return [
        value
        if isinstance(kind, _Vector)
        else _broadcast(builder, context.cast(builder, value, kind, vector.dtype), vector.lanes)
        for kind, value in zip(kinds, values, strict=True)
    ]


def _common(*kinds: Any) -> Any:
    vectors = {kind for kind in kinds if isinstance(kind, _Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _suffix(vector: _Vector) -> str:
    return f"v{vector.lanes}{'f32' if vector.kind == 0 else vector.llvm.element}"


def _define(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    """Make a two-argument operator work on vectors. `emit(builder, vector, a, b)` lowers it."""

    @type_callable(function)
    def _type(_context: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            vector = _common(a, b)
            return _Vector(types.boolean, vector.lanes) if vector and gives_mask else vector

        return typer

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _common(*signature.args)
        return emit(builder, vector, *_as_vectors(context, builder, signature.args, args, vector))

    for pair in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
        lower_builtin(function, *pair)(lower)


def _instruction(*by_kind: str) -> Callable[..., Any]:
    return lambda builder, vector, a, b: getattr(builder, by_kind[vector.kind])(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    by_kind = "fcmp_ordered", "icmp_signed", "icmp_unsigned"
    return lambda builder, vector, a, b: getattr(builder, by_kind[vector.kind])(symbol, a, b)


def _extreme(symbol: str) -> Callable[..., Any]:
    compare = _comparison(symbol)
    return lambda builder, vector, a, b: builder.select(compare(builder, vector, a, b), a, b)


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The smaller of each pair of lanes; `b` where `a` is NaN."""
    raise NotImplementedError("only kernels have vectors")


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The larger of each pair of lanes; `b` where `a` is NaN."""
    raise NotImplementedError("only kernels have vectors")


for _name, _by_kind in {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "truediv": ("fdiv", "sdiv", "udiv"),
    "and_": ("", "and_", "and_"),
    "or_": ("", "or_", "or_"),
    "xor": ("", "xor", "xor"),
    "lshift": ("", "shl", "shl"),
    "rshift": ("", "ashr", "lshr"),
}.items():
    _define(getattr(operator, _name), _instruction(*_by_kind))
    _define(getattr(operator, "i" + _name.rstrip("_")), _instruction(*_by_kind))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), gives_mask=True)
_define(minimum, _extreme("<"))
_define(maximum, _extreme(">"))


@intrinsic
def where(_typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes of the mask, else `other`. Two scalars give float lanes."""
    vector = _common(chosen, other) or _Vector(types.float32, mask.lanes)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        options = _as_vectors(context, builder, signature.args[1:], args[1:], vector)
        return builder.select(args[0], *options)

    return vector(mask, chosen, other), lower


@intrinsic
def invert(_typing: Any, vector: Any) -> Any:
    """Flip every bit, or every lane of a mask."""
    return vector(vector), lambda _c, builder, _s, args: builder.xor(
        args[0], _broadcast(builder, vector.llvm.element(-1), vector.lanes)
    )


def _float_function(name: str) -> Any:
    @intrinsic
    def function(_typing: Any, vector: Any) -> Any:
        return vector(vector), lambda _c, builder, _s, args: _call(
            builder, f"llvm.{name}.{_suffix(vector)}", vector.llvm, args[0]
        )

    return function


floor, sqrt, fabs = map(_float_function, ("floor", "sqrt", "fabs"))


@intrinsic(prefer_literal=True)
def splat(_typing: Any, value: Any, dtype: Any, lanes: Any) -> Any:
    """A vector with `value` in every lane."""
    vector = _Vector(dtype.instance_type, lanes.literal_value)
    return vector(value, dtype, lanes), lambda context, builder, _s, args: _as_vectors(
        context, builder, [value], args[:1], vector
    )[0]


@intrinsic
def convert(_typing: Any, vector: Any, dtype: Any) -> Any:
    """Change each lane's type, as a C cast does."""
    result = _Vector(dtype.instance_type, vector.lanes)
    if result.kind == 0:
        cast = "sitofp" if vector.kind == 1 else "uitofp"
    elif vector.kind == 0:
        cast = "fptosi"
    elif result.llvm.element.width < vector.llvm.element.width:
        cast = "trunc"
    else:
        cast = "sext" if vector.kind == 1 else "zext"
    return result(vector, dtype), lambda _c, builder, _s, args: getattr(builder, cast)(
        args[0], result.llvm
    )


@intrinsic
def reinterpret(_typing: Any, vector: Any, dtype: Any) -> Any:
    """The same bytes as lanes of another type."""
    lanes = vector.lanes * vector.dtype.bitwidth // dtype.instance_type.bitwidth
    result = _Vector(dtype.instance_type, lanes)
    return result(vector, dtype), lambda _c, builder, _s, args: builder.bitcast(
        args[0], result.llvm
    )


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    """The sum of the lanes, added in halves so that every processor gets the same result."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        value, width = args[0], vector.lanes
        add = builder.add if vector.kind else builder.fadd
        while width > 1:
            width //= 2
            halves = (list(range(start, start + width)) for start in (0, width))
            picks = (ir.VectorType(_I32, width)(half) for half in halves)
            value = add(*[builder.shuffle_vector(value, value, pick) for pick in picks])
        return builder.extract_element(value, _I32(0))

    return vector.dtype(vector), lower


@intrinsic
def bits(_typing: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in the lowest bit."""
    return types.int64(mask), lambda _c, builder, _s, args: builder.zext(
        builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64)
    )


@intrinsic
def count_ones(_typing: Any, word: Any) -> Any:
    """The number of set bits in an integer."""
    return word(word), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def lowest_one(_typing: Any, word: Any) -> Any:
    """The position of the lowest set bit in an integer."""
    return word(word), lambda _c, builder, _s, args: builder.cttz(args[0], cgutils.false_bit)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, length: int) -> Any:
    """A pointer to `length` elements from `index` on."""
    fields = context.make_array(kind)(context, builder, array)
    if config.BOUNDSCHECK:
        for end in index, builder.add(index, index.type(length - 1)):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    return builder.gep(fields.data, [index])


@intrinsic(prefer_literal=True)
def load(_typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array[index:index + lanes]`."""
    vector = _Vector(array.dtype, lanes.literal_value)

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        start = _address(context, builder, array, args[0], args[1], vector.lanes)
        return builder.load(builder.bitcast(start, vector.llvm.as_pointer()), align=1)

    return vector(array, types.int64, lanes), lower


@intrinsic
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector to the array from `index` on."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        start = _address(context, builder, array, args[0], args[1], vector.lanes)
        builder.store(args[2], builder.bitcast(start, vector.llvm.as_pointer()), align=1)

    return (types.void(array, types.int64, vector), lower) if array.dtype == vector.dtype else None


def _gather(context: Any, builder: Any, kind: Any, array: Any, start: Any, offsets: Any) -> Any:
    words = ir.VectorType(_I32, len(offsets))(ir.Undefined)
    for lane, offset in enumerate(offsets):
        index = builder.add(start, builder.sext(offset, start.type))
        first = _address(context, builder, kind, array, index, 32 // kind.dtype.bitwidth)
        word = builder.load(builder.bitcast(first, _I32.as_pointer()), align=1)
        words = builder.insert_element(words, word, _I32(lane))
    return words


@intrinsic
def gather_words(_typing: Any, array: Any, start: Any, offsets: Any) -> Any:
    """For each lane, the four bytes from `start + offset` on, as an int32."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        own = [builder.extract_element(args[2], _I32(lane)) for lane in range(offsets.lanes)]
        return _gather(context, builder, array, args[0], args[1], own)

    return offsets(array, types.int64, offsets), lower


@intrinsic(prefer_literal=True)
def gather_listed(
    _typing: Any, array: Any, start: Any, offsets: Any, first: Any, lanes: Any
) -> Any:
    """`gather_words` with the offsets from `first` on in an array, which saves unpacking them."""
    vector = _Vector(types.int32, lanes.literal_value)

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        listed = _address(context, builder, offsets, args[2], args[3], vector.lanes)
        own = (builder.load(builder.gep(listed, [_I32(lane)])) for lane in range(vector.lanes))
        return _gather(context, builder, array, args[0], args[1], list(own))

    return vector(array, types.int64, offsets, types.int64, lanes), lower


@intrinsic
def multiply_add(_typing: Any, a: Any, b: Any, addend: Any) -> Any:
    """`a * b + addend` on float lanes, in one instruction where the processor has it."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = _as_vectors(context, builder, signature.args, args, addend)
        return _call(builder, f"llvm.fmuladd.{_suffix(addend)}", addend.llvm, *operands)

    return addend(a, b, addend), lower


@intrinsic
def full_add(_typing: Any, first: Any, second: Any, third: Any) -> Any:
    """The sum and the carry in every bit of three 64-byte vectors. `third` may arrive last.

    AVX-512 has one instruction for each, but LLVM does not find the carry's.
    """

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if AVX512:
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
def prefetch(_typing: Any, array: Any, index: Any, beyond: Any) -> Any:
    """Start caching what lies `beyond` bytes after an element. That may be out of range."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        element = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        byte = builder.gep(builder.bitcast(element, cgutils.voidptr_t), [args[2]])
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), byte, _I32(0), _I32(3), _I32(1))

    return types.void(array, types.int64, types.int64), lower
