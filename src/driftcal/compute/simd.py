"""Vectors of 16 floats for Numba kernels.

LLVM's vectoriser stops at 256 bits and adds alias checks and remainder loops, which cost more than
the work itself on rows of 64 numbers. These explicit vectors are lowered to whatever the CPU has:
one AVX-512 register, two AVX2 ones or four NEON ones. Arrays are C-contiguous, and a position
counts elements from the array's start, whatever its shape. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
HAS_WIDE_VECTORS = bool(get_host_cpu_features().get("avx512f"))
_INT = ir.IntType(32)


def padded(count: int, multiple: int = LANES) -> int:
    return -(-count // multiple) * multiple


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, array_type: Any, array: Any, position: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(
        empty, context.cast(builder, value, given, vector.dtype), _INT(0)
    )
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, LANES), None))


@intrinsic
def load(_: Any, array: Any, position: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return Vector(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, vector), build


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Ask for a cache line ahead of its use. Any position is safe."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.intp), build


@intrinsic
def filled(_: Any, array: Any, value: Any) -> Any:
    """A vector of `array`'s element type with `value` in every lane."""
    vector = Vector(array.dtype)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[1], value, vector)

    return vector(array, value), build


def _lanewise(emit: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    """An operation on two vectors, either of which may be a scalar."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, Vector) else right

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            first = _as_vector(context, builder, values[0], left, vector)
            return emit(builder, first, _as_vector(context, builder, values[1], right, vector))

        return (result or vector)(left, right), build

    return operation


def _operator(symbol: Any, instruction: str, flags: list[str]) -> None:
    operation = _lanewise(lambda b, x, y: getattr(b, instruction)(x, y, flags=flags))

    @overload(symbol, jit_options={"forceinline": True})
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba compares the two signatures.
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: operation(left, right)


_operator(operator.add, "fadd", ["contract"])
_operator(operator.sub, "fsub", ["contract"])
_operator(operator.mul, "fmul", ["contract"])
# "fast" allows a reciprocal estimate with one Newton step, good to float32 rounding. It beats the
# divider only on wide vectors.
_operator(operator.truediv, "fdiv", ["fast"] if HAS_WIDE_VECTORS else [])


def _call(builder: Any, name: str, value: Any, returns: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, [value])


def _unary(builder: Any, name: str, value: Any) -> Any:
    bits = 32 if isinstance(value.type.element, ir.FloatType) else 64
    return _call(builder, f"{name}.v{LANES}f{bits}", value, value.type)


def _at_least(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">=", left, right), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


def _flushed(builder: Any, value: Any, floor: Any) -> Any:
    small = builder.fcmp_ordered("<", _unary(builder, "fabs", value), floor)
    return builder.select(small, ir.Constant(value.type, None), value)


maximum = _lanewise(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
at_least = _lanewise(_at_least, types.int64)  # One bit per lane where left >= right.
flushed = _lanewise(_flushed)  # Zero in the lanes whose magnitude is below right.


@intrinsic
def root(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _unary(builder, "sqrt", values[0])

    return vector(vector), build


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, in a fixed order."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, half = values[0], LANES // 2
        while half:
            low, high = (
                builder.shuffle_vector(
                    value, value, ir.Constant(ir.VectorType(_INT, half), list(range(at, at + half)))
                )
                for at in (0, half)
            )
            value, half = builder.fadd(low, high), half // 2
        return builder.extract_element(value, _INT(0))

    return vector.dtype(vector), build


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), build


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), build
