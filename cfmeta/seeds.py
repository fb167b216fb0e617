"""Seeds that derive from names, so that no result depends on the order of work."""

import hashlib
import json


def derive_seed(seed: int, *names: str | int) -> int:
    """A 31-bit seed, which every library accepts, for the named use of `seed`."""
    digest = hashlib.sha256(json.dumps([seed, *names], default=int).encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1
