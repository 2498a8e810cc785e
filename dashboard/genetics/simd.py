"""Sixteen float32 values as one number for numba.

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


@intrinsic
def fill(_typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = context.cast(builder, arguments[0], signature.args[0], types.float32)
        first = builder.insert_element(_LLVM_VECTOR(None), single, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return VECTOR(value), build


@intrinsic
def total(_typing: Any, value: Any) -> Any:
    """Return the sum of the sixteen values, by adding halves."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (sums,), index = arguments, ir.IntType(32)
        for size in (8, 4, 2, 1):
            halves = (ir.VectorType(index, size)([*range(at, at + size)]) for at in (0, size))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.extract_element(sums, index(0))

    return types.float32(value), build


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments)

        return VECTOR(left, right), build

    @overload(symbol)
    def _operator(left, right):  # type: ignore[no-untyped-def]  # numba compares signatures
        return (lambda left, right: apply(left, right)) if left == right == VECTOR else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
