from collections import Counter

import numpy as np
import pytest

from cfmeta.rowwise import count_codes, gather, in_parts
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


@pytest.mark.parametrize("length", [0, 600_001])
def test_codes_are_counted_across_parts(length):
    codes = np.random.default_rng(0).integers(0, 7, length, np.int32)
    expected = Counter(codes.tolist())
    with use_threads(3):
        assert count_codes(codes, 9).tolist() == [expected[code] for code in range(9)]
