"""The integer types that keep kernels fast, and quick to compile."""

import numpy as np
from numpy.typing import NDArray

Unsigned = NDArray[np.uint32]
"""Indices that spare numba its test for negative ones."""
Whole = int | np.int64
"""Kernels cast to `np.int64` where a literal or an unsigned value would compile a callee again."""
