"""Vectors of 16 floats for Numba kernels.

LLVM's vectoriser stops at 256 bits and adds alias checks and remainder loops, which cost more than
the work itself on rows of 64 numbers. These explicit vectors are lowered to whatever the CPU has:
one AVX-512 register, two AVX2 ones or four NEON ones. Arrays are C-contiguous, and a position
counts elements from the array's start, whatever its shape. Nothing checks bounds.

A kernel uses them as in `store(out, 0, load(left, 0) * 2 + load(right, 0))`. Each `intrinsic` here
is called with Numba's types, and returns its signature and a function that emits its LLVM code.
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
from numpy.typing import DTypeLike

#: The numbers in a vector. Sixteen float32 fill one AVX-512 register.
LANES = 16
HAS_WIDE_VECTORS = bool(get_host_cpu_features().get("avx512f"))
_CACHE_LINE_BYTES = 64
_INT32 = ir.IntType(32)


def padded(count: int, multiple: int = LANES) -> int:
    """Return `count` rounded up to a multiple."""
    return -(-count // multiple) * multiple


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE_BYTES
    return raw[start : start + size].view(dtype).reshape(shape)


class Vector(types.Type):
    """Numba's type for a vector of floats."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    """Tells Numba which LLVM type holds a `Vector`."""

    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, array_type: Any, array: Any, position: Any) -> Any:
    """Emit a pointer to the vector that starts at a position of an array."""
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, value_type: Any, vector: Vector) -> Any:
    """Emit a vector as it is, or a scalar copied to every lane."""
    if isinstance(value_type, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, value_type, vector.dtype)
    in_first_lane = builder.insert_element(empty, scalar, _INT32(0))
    all_from_first_lane = ir.Constant(ir.VectorType(_INT32, LANES), None)
    return builder.shuffle_vector(in_first_lane, empty, all_from_first_lane)


@intrinsic
def load(_: Any, array: Any, position: Any) -> Any:
    """Return the vector that starts at a position of the array."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return Vector(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    """Write the vector to the array, from a position on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        array_value, position_value, vector_value = values
        address = _address(context, builder, array, array_value, position_value)
        builder.store(vector_value, address, align=4)

    return types.void(array, types.intp, vector), build


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Ask for a cache line ahead of its use. Any position is safe."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_all_caches, as_data = _INT32(0), _INT32(3), _INT32(1)
        builder.call(function, [address, for_reading, into_all_caches, as_data])

    return types.void(array, types.intp), build


@intrinsic
def filled(_: Any, array: Any, value: Any) -> Any:
    """Return a vector of `array`'s element type with `value` in every lane."""
    vector = Vector(array.dtype)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[1], value, vector)

    return vector(array, value), build


def _lanewise(emit: Callable[[Any, Any, Any], Any], result_type: Any = None) -> Any:
    """Return an intrinsic of two vectors, either of which may be a scalar."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, Vector) else right

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            left_value = _as_vector(context, builder, values[0], left, vector)
            right_value = _as_vector(context, builder, values[1], right, vector)
            return emit(builder, left_value, right_value)

        return (result_type or vector)(left, right), build

    return operation


def _overload_operator(symbol: Any, instruction: str, flags: list[str]) -> None:
    """Make one of Python's operators work on vectors, through an LLVM instruction."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=flags)

    operation = _lanewise(emit)

    @overload(symbol, jit_options={"forceinline": True})
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba compares the two signatures.
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: operation(left, right)


# "contract" allows a product and a sum to fuse into one instruction.
_overload_operator(operator.add, "fadd", ["contract"])
_overload_operator(operator.sub, "fsub", ["contract"])
_overload_operator(operator.mul, "fmul", ["contract"])
# "fast" allows a reciprocal estimate with one Newton step, good to float32 rounding. It beats the
# divider only on wide vectors.
_overload_operator(operator.truediv, "fdiv", ["fast"] if HAS_WIDE_VECTORS else [])


def _unary(builder: Any, name: str, value: Any) -> Any:
    """Emit a call of one of LLVM's functions of a vector, such as sqrt."""
    bits = 32 if isinstance(value.type.element, ir.FloatType) else 64
    kind = ir.FunctionType(value.type, [value.type])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f{bits}")
    return builder.call(function, [value])


def _sum(builder: Any, left: Any, right: Any) -> Any:
    return builder.fadd(left, right)


def _maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _at_least(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">=", left, right), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


def _flushed(builder: Any, value: Any, floor: Any) -> Any:
    small = builder.fcmp_ordered("<", _unary(builder, "fabs", value), floor)
    return builder.select(small, ir.Constant(value.type, None), value)


#: `unfused_sum(left, right)` is left + right, where a product is rounded first, as in scalar code.
unfused_sum = _lanewise(_sum)
#: `maximum(left, right)` is the larger in each lane, and `right` where either is NaN.
maximum = _lanewise(_maximum)
#: `at_least(left, right)` is an integer with a bit set for each lane in which left >= right.
at_least = _lanewise(_at_least, types.int64)
#: `flushed(vector, floor)` has zero in each lane whose magnitude is below the floor.
flushed = _lanewise(_flushed)


@intrinsic
def root(_: Any, vector: Any) -> Any:
    """Return the square root of each lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _unary(builder, "sqrt", values[0])

    return vector(vector), build


def _lanes(builder: Any, value: Any, first: int, count: int) -> Any:
    """Emit a shorter vector of `count` lanes."""
    lanes = ir.Constant(ir.VectorType(_INT32, count), list(range(first, first + count)))
    return builder.shuffle_vector(value, value, lanes)


def _reduction(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """Return an intrinsic that combines a vector's lanes into one number, half against half."""

    @intrinsic
    def operation(_: Any, vector: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value, half = values[0], LANES // 2
            while half:
                low, high = _lanes(builder, value, 0, half), _lanes(builder, value, half, half)
                value = emit(builder, low, high)
                half //= 2
            return builder.extract_element(value, _INT32(0))

        return vector.dtype(vector), build

    return operation


#: `total(vector)` is the sum of the lanes, taken in a fixed order.
total = _reduction(_sum)
#: `largest(vector)` is the largest of the lanes.
largest = _reduction(_maximum)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """Return the position of the lowest bit that is set, or 64 if none is."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), build


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    """Return the number of bits that are set."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.int64), build
