"""The inverse of a dense positive definite matrix, by the sweep operator on blocks.

That takes as many steps as LAPACK's Cholesky inverse, whose threads would change the last bits.
Here each strip of rows is a product of its own.
"""

import ctypes
from functools import cache, partial
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import lapack

from cfmeta.arrays import Floats32
from cfmeta.threads import map_blocks

_STRIP, _MOST_AT_ONCE = 384, 1024


def invert_in_place(matrix: Floats32) -> bool:
    """Turn the upper triangle into that of minus the inverse; false unless positive definite."""
    n = len(matrix)
    size = n if n <= _MOST_AT_ONCE else _STRIP
    for first in range(0, n, size):
        pivot = slice(first, min(first + size, n))
        factor, failed = lapack.spotrf(matrix[pivot, pivot].T, lower=True)
        if failed:
            return False
        root = lapack.strtri(factor, lower=True, overwrite_c=True)[0].T
        scaled = np.empty((n, len(root)), np.float32)
        map_blocks(partial(_scale, matrix, scaled, pivot, root), n, size)
        map_blocks(partial(_update, matrix, scaled, pivot), n, size)
        matrix[pivot, pivot] = -lapack.slauum(root.T, lower=True, overwrite_c=True)[0].T
    return True


def _scale(matrix: Floats32, scaled: Floats32, pivot: slice, root: Floats32, strip: slice) -> None:
    """With RRᵀ the pivot block's inverse, its cells C give `scaled` = CR, and become CRRᵀ."""
    if strip != pivot:
        cells = matrix[strip, pivot] if strip.start < pivot.start else matrix[pivot, strip].T
        own = cells.copy()
        _blas("strmm", "L", "L", "N", "N", len(root), len(own), 1.0, root, own)
        scaled[strip] = own
        _blas("strmm", "L", "L", "T", "N", len(root), len(own), 1.0, root, own)
        cells[:] = own


def _update(matrix: Floats32, scaled: Floats32, pivot: slice, strip: slice) -> None:
    """Subtract `scaled @ scaled.T` from the strip, outside the pivot's rows and columns."""
    if strip == pivot:
        return
    own, depth = scaled[strip], scaled.shape[1]
    _blas("ssyrk", "L", "T", len(own), depth, -1.0, own, 1.0, matrix[strip, strip])
    for others in (slice(strip.stop, pivot.start), slice(max(strip.stop, pivot.stop), None)):
        if count := len(scaled[others]):
            sizes, cells = (count, len(own), depth), matrix[strip, others]
            _blas("sgemm", "T", "N", *sizes, -1.0, scaled[others], own, 1.0, cells)


def _blas(name: str, *arguments: Any) -> None:
    """Unlike SciPy's wrappers, this works on views in place and frees the GIL.

    BLAS sees each matrix transposed. Its leading dimension is filled in here.
    """
    pointers: list[Any] = []
    for value in arguments:
        if isinstance(value, np.ndarray):
            pointers.append(ctypes.c_void_p(value.ctypes.data))
            value = value.strides[0] // value.itemsize
        kind = ctypes.c_float if isinstance(value, float) else ctypes.c_int
        pointers.append(value.encode() if isinstance(value, str) else ctypes.byref(kind(value)))
    _routine(name)(*pointers)


@cache
def _routine(name: str) -> Any:
    return ctypes.CFUNCTYPE(None)(get_cython_function_address("scipy.linalg.cython_blas", name))
