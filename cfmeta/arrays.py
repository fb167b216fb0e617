"""Names for the arrays that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int32]
Indices = NDArray[np.int64]
Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Mask = NDArray[np.bool_]
Array = NDArray[Any]
