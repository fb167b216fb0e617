"""Random numbers inside kernels, from a count, so that no draw waits for the one before."""

import numpy as np

from cfmeta.jit import kernel


@kernel(inline=True)
def random_bits(count: np.uint64) -> np.uint64:
    """Output number `count` of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = count * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
