import numpy as np
import pytest

from cfmeta.algorithms.kernels.top_k import keep_largest, shortlist


@pytest.mark.parametrize("shortlisted", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_keeps_the_largest_positive_values_and_the_lower_code_of_a_tie(seed, shortlisted):
    random = np.random.default_rng(seed)
    size, k = int(random.integers(0, 800)), int(random.integers(1, 60))
    values = (random.integers(-5, 4 + seed**2, size) / 4).astype(np.float32)
    values = np.sort(values) if seed % 4 == 0 else values
    codes = random.permutation(size).astype(np.uint32)
    ranked = sorted(zip(-values, codes, strict=True))
    expected = [pair for pair in ranked if pair[0] < 0][:k]

    keys = np.empty(size, np.int64)
    size = shortlist(values, codes, size, k, keys) if shortlisted else size
    kept = keep_largest(values, codes, size, k, keys)

    assert sorted(zip(-values[:kept], codes[:kept], strict=True)) == expected
