"""Sixteen float32 values as one number for numba, and words of packed calls.

Plain loops over sixteen floats do not vectorise in the table kernels. An LLVM vector does, on
whatever instructions the processor has.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

# Its own annotations count the typing context as an argument that callers pass.
intrinsic: Any = extending.intrinsic

WIDTH = 16
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class VectorType(types.Type):
    """numba finds the layout of a value by the class of its type."""


VECTOR = VectorType("Float32x16")


@register_model(VectorType)
class _VectorDataModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, _LLVM_VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _LLVM_VECTOR.as_pointer()), [row])


@intrinsic
def load(_typing: Any, array: Any, row: Any) -> Any:
    """Return a row of a C-contiguous float32 array that is WIDTH wide. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return VECTOR(array, row), build


@intrinsic
def store(_typing: Any, array: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, row, value), build


def _repeated(builder: Any, single: Any) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(ir.VectorType(single.type, WIDTH)(None), single, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, WIDTH)(None))


@intrinsic
def fill(_typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = context.cast(builder, arguments[0], signature.args[0], types.float32)
        return _repeated(builder, single)

    return VECTOR(value), build


@intrinsic
def fill_from(_typing: Any, array: Any, place: Any) -> Any:
    """Repeat one value of a contiguous float32 array, taken as flat. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return _repeated(builder, builder.load(builder.gep(data, [arguments[1]])))

    return VECTOR(array, types.intp), build


@intrinsic
def by_code(_typing: Any, word: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Take each value from `a`, `b`, `c` or `d`, as its two bits of `word` are 0, 1, 2 or 3."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def is_set(bit: int) -> Any:
            masks = codes.type([1 << 2 * place + bit for place in range(WIDTH)])
            return builder.icmp_unsigned("!=", builder.and_(codes, masks), codes.type(None))

        word, a, b, c, d = arguments
        codes = _repeated(builder, context.cast(builder, word, signature.args[0], types.uint32))
        low, high = is_set(0), is_set(1)
        return builder.select(high, builder.select(low, d, c), builder.select(low, b, a))

    return VECTOR(word, a, b, c, d), build


@intrinsic
def word_at(_typing: Any, row: Any, first: Any) -> Any:
    """Return eight bytes of a contiguous row as one number. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return types.uint64(row, types.intp), build


@intrinsic
def count_bits(_typing: Any, word: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), build


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            # The flag lets a product and a sum become one instruction.
            return getattr(builder, instruction)(*arguments, flags=("contract",))

        return VECTOR(left, right), build

    @overload(symbol)
    def _operator(left, right):  # type: ignore[no-untyped-def]  # numba compares signatures
        return (lambda left, right: apply(left, right)) if left == right == VECTOR else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
