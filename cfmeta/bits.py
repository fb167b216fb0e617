"""The processor's own bit count, inside kernels."""

from typing import Any

from numba import types

from cfmeta.simd import intrinsic


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(word), generate
