import math

import numpy as np
import pytest

from cfmeta.metafeatures.post_functions import Distribution


def test_by_hand():
    found = Distribution([4, 1, 1, math.nan, 2, 2, math.inf])
    assert (found.min, found.max, found.median, found.mode) == (1, 4, 2, 1)
    assert (found.mean, found.variance) == pytest.approx((2, 1.5))
    assert found.skewness == pytest.approx(6 / 5 / 1.5**1.5)
    assert found.kurtosis == pytest.approx(18 / 5 / 1.5**2 - 3)
    assert found.gini == pytest.approx(28 / 25 / 4)
    assert found.entropy == pytest.approx(-0.8 * math.log(0.4) - 0.2 * math.log(0.2))


@pytest.mark.parametrize("values", [[], [math.nan], [-math.inf, math.inf]])
def test_nothing_is_defined_without_values(values):
    names = [
        "min",
        "max",
        "mean",
        "median",
        "mode",
        "sd",
        "skewness",
        "kurtosis",
        "gini",
        "entropy",
    ]
    assert all(math.isnan(getattr(Distribution(values), name)) for name in names)


def test_rounding_noise_gives_a_constant_no_shape():
    found = Distribution([0.1 + 0.2, 0.3, 0.3])
    assert (found.sd, found.entropy, found.gini) == (0, 0, 0)
    assert math.isnan(found.skewness)


def test_a_value_on_a_bin_edge_goes_above_it_despite_rounding():
    assert Distribution(np.arange(21) * 0.1 + 0.7).entropy == Distribution(np.arange(21)).entropy


@pytest.mark.parametrize("values", [[-1, 5], [0, 0]])
def test_gini_needs_shares_of_a_total(values):
    assert math.isnan(Distribution(values).gini)
