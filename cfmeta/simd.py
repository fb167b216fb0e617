"""Sixteen floats as one value inside kernels.

LLVM will not vectorise a ten-factor loop well, so factor rows are padded with zeros to a
multiple of `WIDTH` and handled as portable `<16 x float>` vectors. `load` gives such a
vector; `+`, `-`, `*` and `/` work between vectors and with scalars; `total` sums one.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from cfmeta.arrays import Floats32

WIDTH = 16
_BYTES = 4 * WIDTH
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)
_MASK = ir.VectorType(_INT, WIDTH)


def padded_zeros(rows: int, columns: int) -> Floats32:
    """Zeros with `columns` rounded up to whole vectors, each vector on one cache line."""
    return _padded(np.zeros, rows, columns)


def padded_empty(rows: int, columns: int) -> Floats32:
    return _padded(np.empty, rows, columns)


def _padded(allocate: Callable[[int, type], Floats32], rows: int, columns: int) -> Floats32:
    width = -(-columns // WIDTH) * WIDTH
    buffer = allocate(rows * width + WIDTH, np.float32)
    start = -buffer.ctypes.data % _BYTES // 4
    return buffer[start : start + rows * width].reshape(rows, width)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()
extending.register_model(_Lanes)(
    lambda manager, lanes: extending.models.PrimitiveModel(manager, lanes, _VECTOR)
)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """numba's `intrinsic`, typed."""
    compiled: Callable[..., Any] = extending.intrinsic(definition)
    return compiled


def _is_float_matrix(matrix: Any) -> bool:
    return bool(matrix.dtype == types.float32 and matrix.ndim == 2 and matrix.layout == "C")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to `matrix[row, column]`, the first three arguments."""
    matrix_type = signature.args[0]
    matrix = context.make_array(matrix_type)(context, builder, arguments[0])
    row, column = (
        context.cast(builder, arguments[k], signature.args[k], types.intp) for k in (1, 2)
    )
    return cgutils.get_item_pointer(
        context, builder, matrix_type, matrix, [row, column], boundscheck=context.enable_boundscheck
    )


def _as_vector(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    if value_type == _LANES:
        return value
    scalar = context.cast(builder, value, value_type, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), scalar, _INT(0))
    return builder.shuffle_vector(first, first, _MASK([0] * WIDTH))


def _loader(*, fixed: bool) -> Callable[..., Any]:
    def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = _address(context, builder, signature, arguments)
            lanes = builder.load(builder.bitcast(pointer, _VECTOR.as_pointer()), align=4)
            if fixed:
                lanes.set_metadata("invariant.load", builder.module.add_metadata([]))
            return lanes

        return (_LANES(matrix, row, column), generate) if _is_float_matrix(matrix) else None

    return intrinsic(load)


load = _loader(fixed=False)
"""`matrix[row, column : column + WIDTH]` of a C-ordered float32 matrix."""
load_fixed = _loader(fixed=True)
"""The same of a matrix that the kernel never writes, so that it can stay in registers."""


def known_width(matrix: Floats32, usual: tuple[int, ...]) -> tuple[int, ...]:
    """A tuple as long as a row has vectors, if that number is `usual`, and else empty.

    The compiler knows a tuple's length, and a known width removes a kernel's inner loops.
    """
    vectors = matrix.shape[1] // WIDTH
    return (0,) * vectors if vectors in usual else ()


@intrinsic
def load_bytes(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """As `load`, of a C-ordered uint8 matrix."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _address(context, builder, signature, arguments)
        pointer = builder.bitcast(pointer, ir.VectorType(ir.IntType(8), WIDTH).as_pointer())
        return builder.uitofp(builder.load(pointer, align=1), _VECTOR)

    return _LANES(matrix, row, column), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """`matrix[row, column : column + WIDTH] = lanes`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _address(context, builder, signature, arguments)
        builder.store(arguments[3], builder.bitcast(pointer, _VECTOR.as_pointer()), align=4)

    return (types.void(matrix, row, column, _LANES), generate) if _is_float_matrix(matrix) else None


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start loading the cache line of `matrix[row, column]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.bitcast(
            _address(context, builder, signature, arguments), cgutils.voidptr_t
        )
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        read, keep_in_all_caches, data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [pointer, read, keep_in_all_caches, data])

    return types.void(matrix, row, column), generate


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """A vector with `scalar` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[0], signature.args[0])

    return _LANES(scalar), generate


def _folded(builder: Any, vector: Any, lanes: int) -> Any:
    """With its halves added until so many lanes are left."""
    while (width := vector.type.count // 2) >= lanes:
        masks = (list(range(start, start + width)) for start in (0, width))
        halves = (
            builder.shuffle_vector(vector, vector, ir.VectorType(_INT, width)(mask))
            for mask in masks
        )
        vector = builder.fadd(*halves)
    return vector


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, as float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(_folded(builder, arguments[0], 1), _INT(0))

    return types.float32(_LANES), generate


def _merged(builder: Any, rows: list[Any]) -> Any:
    """One vector whose lane k, and every `len(rows)`-th after it, sum to the total of row k."""
    # Each round merges two vectors into one that holds half as many partial sums a row.
    while len(rows) > 1:
        half = len(rows) // 2
        lower = [WIDTH + lane - half if lane & half else lane for lane in range(WIDTH)]
        masks = [_MASK(lower), _MASK([lane + half for lane in lower])]
        rows = [
            builder.fadd(*(builder.shuffle_vector(left, right, mask) for mask in masks))
            for left, right in zip(rows[:half], rows[half:], strict=True)
        ]
    return rows[0]


@intrinsic
def four_totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The `total` of each, at half the cost."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _folded(builder, _merged(builder, list(arguments)), 4)
        sums = [builder.extract_element(vector, _INT(lane)) for lane in range(4)]
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float32, 4)(_LANES, _LANES, _LANES, _LANES), generate


@intrinsic
def row_totals(_: Any, square: Any) -> Any:
    """The sum of each row of a `WIDTH` × `WIDTH` matrix, at a third of the cost of `total`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
        first = builder.bitcast(matrix.data, _VECTOR.as_pointer())
        rows = [builder.load(builder.gep(first, [_INT(row)]), align=4) for row in range(WIDTH)]
        return _merged(builder, rows)

    return (_LANES(square), generate) if _is_float_matrix(square) else None


@intrinsic
def transpose(_: Any, square: Any) -> Any:
    """Of a `WIDTH` × `WIDTH` matrix, in place."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
        first = builder.bitcast(matrix.data, _VECTOR.as_pointer())
        places = [builder.gep(first, [_INT(row)]) for row in range(WIDTH)]
        rows, half = [builder.load(place, align=4) for place in places], WIDTH // 2
        zipped = [lane // 2 + WIDTH * (lane % 2) for lane in range(WIDTH)]
        masks = _MASK(zipped), _MASK([lane + half for lane in zipped])
        # Each round moves one bit of a cell's row number into its column number, and one back.
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
        for row, place in zip(rows, places, strict=True):
            builder.store(row, place, align=4)

    return (types.void(square), generate) if _is_float_matrix(square) else None


@intrinsic
def clamp(_: Any, value: Any, limit: Any) -> Any:
    """A vector or a float32 held within ±`limit`. NaN becomes the limit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        held, high = arguments
        if value == _LANES:
            high = _as_vector(context, builder, high, types.float32)
        for comparison, bound in (("<", high), (">", builder.fneg(high))):
            held = builder.select(builder.fcmp_ordered(comparison, held, bound), held, bound)
        return held

    return (value(value, types.float32), generate) if value in (_LANES, types.float32) else None


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """The larger of two vectors in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _LANES(_LANES, _LANES), generate


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(word), generate


@intrinsic
def reinterpret(_: Any, value: Any) -> Any:
    """A float32's bits as an int32, or the reverse. An array's `view` is slow to compile."""
    other = {types.float32: types.int32, types.int32: types.float32}[value]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(other))

    return other(value), generate


def _define_arithmetic(instruction: str, *operators: Callable[[Any, Any], Any]) -> None:
    """One instruction in the caller; an `overload` would compile a function for each."""

    def result_type(left: Any, right: Any) -> Any:
        return _LANES if _LANES in (left, right) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = (
            _as_vector(context, builder, value, value_type)
            for value, value_type in zip(arguments, signature.args, strict=True)
        )
        return getattr(builder, instruction)(*operands, flags=["contract"])

    for symbol in operators:
        extending.type_callable(symbol)(lambda _: result_type)
        for pair in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
            extending.lower_builtin(symbol, *pair)(generate)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul, operator.imul)
_define_arithmetic("fdiv", operator.truediv)
