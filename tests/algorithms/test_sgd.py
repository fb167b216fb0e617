from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from cfmeta.algorithms.kernels.sgd import dot, initial_factors, permutation


@pytest.mark.parametrize("factors", [1, 16, 37])
def test_padded_factors_have_the_deviation_and_dot_product_asked_for(factors):
    matrix = initial_factors(np.random.default_rng(0), 2000, factors, deviation=0.3)
    assert matrix[:, :factors].std() == pytest.approx(0.3, rel=0.05)
    assert not matrix[:, factors:].any()
    assert dot(matrix, 1, matrix, 2) == pytest.approx(matrix[1] @ matrix[2], abs=1e-6)


def test_all_permutations_are_equally_likely():
    random = np.random.default_rng(0)
    counts = Counter(tuple(permutation(random, 4)) for _ in range(5000))
    assert len(counts) == 24
    assert all(sorted(order) == [0, 1, 2, 3] for order in counts)
    assert chisquare(list(counts.values())).pvalue > 1e-3
