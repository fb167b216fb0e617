"""SplitMix64 (Steele, Lea and Flood, 2014): hashes, and random numbers inside kernels."""

from typing import Any

import numpy as np

from cfmeta.jit import kernel

STEP = np.uint64(0x9E3779B97F4A7C15)
"""What each draw adds to the state."""


def mix_array(bits: Any) -> Any:
    """The output function, a bijection of 64-bit words."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


mix = kernel(inline=True)(mix_array)
"""The same for one word, inside kernels."""


@kernel(inline=True)
def random_bits(count: np.uint64) -> np.uint64:
    """Output number `count`, so that no draw waits for the one before."""
    bits: np.uint64 = mix(count * STEP)
    return bits
