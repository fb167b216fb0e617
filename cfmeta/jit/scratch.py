"""`empty` and `zeros` for kernels, which take a shape that is not negative, and a dtype.

For NumPy's, numba compiles up to three functions for each dtype and each kind of kernel: a
tenth of a first run. These are a few instructions in the caller.
"""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from numba import extending, types
from numba.core import cgutils

from cfmeta.arrays import Array

_ALIGNMENT = 64


def _allocator(*, cleared: bool) -> Callable[[Any, type], Array]:
    def allocate(_: Any, shape: Any, dtype: Any) -> Any:
        is_tuple = isinstance(shape, types.BaseTuple)
        result = types.Array(dtype.instance_type, len(shape) if is_tuple else 1, "C")

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            lengths = cgutils.unpack_tuple(builder, arguments[0]) if is_tuple else [arguments[0]]
            cell = context.get_data_type(result.dtype)
            step = cgutils.intp_t(context.get_abi_sizeof(cell))
            *strides, size = accumulate(lengths[::-1], builder.mul, initial=step)
            memory = context.nrt.meminfo_alloc_aligned(builder, size, _ALIGNMENT)
            start = context.nrt.meminfo_data(builder, memory)
            if cleared:
                cgutils.memset(builder, start, size, 0)
            array = cgutils.alloca_once(builder, context.get_value_type(result))
            context.populate_array(
                context.make_array(result)(context, builder, ref=array),
                data=builder.bitcast(start, cell.as_pointer()),
                shape=lengths,
                strides=strides[::-1],
                itemsize=step,
                meminfo=memory,
            )
            return builder.load(array)

        whole_shape = types.UniTuple(types.intp, result.ndim) if is_tuple else types.intp
        return result(whole_shape, dtype), generate

    compiled: Callable[[Any, type], Array] = extending.intrinsic(allocate)
    return compiled


empty, zeros = _allocator(cleared=False), _allocator(cleared=True)
