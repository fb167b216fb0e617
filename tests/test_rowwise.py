import numpy as np
import pytest

from cfmeta.rowwise import gather, in_parts
from cfmeta.threads import use_threads


@pytest.mark.parametrize("length", [0, 5, 200_001])
def test_parts_make_up_what_numpy_gives_at_once(length):
    random = np.random.default_rng(0)
    values, positions = random.random(99), random.integers(-1, 99, length, np.int32)
    with use_threads(3):
        gathered = gather(values, positions)
        roots = in_parts(lambda rows: np.sqrt(gathered[rows]), length, np.float32)
    assert np.array_equal(gathered, values[positions])
    assert np.array_equal(roots, np.sqrt(values[positions]).astype(np.float32))
