"""Names for the arrays and integers that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int32]
Indices = NDArray[np.int64]
Unsigned = NDArray[np.uint32]
"""Indices that spare numba its test for negative ones."""
Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Mask = NDArray[np.bool_]
Array = NDArray[Any]
Whole = int | np.int64
"""Kernels cast to `np.int64` where a literal or an unsigned value would compile a callee again."""
