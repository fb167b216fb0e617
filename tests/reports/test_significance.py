import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cfmeta.reports.significance import Units, holm, pair_differences, sign_flip_test, t_test


def test_one_comparison_is_the_exact_permutation_test():
    values = np.random.default_rng(0).normal(0.5, 1, 10)
    exact = stats.permutation_test([values], np.mean, permutation_type="samples")
    assert sign_flip_test(values[:, None]) == pytest.approx([exact.pvalue])


def test_copies_of_a_comparison_cost_nothing():
    values = np.random.default_rng(1).normal(0.7, 1, (30, 1))
    assert sign_flip_test(np.tile(values, 50)) == pytest.approx(sign_flip_test(values).item())


def test_the_luckiest_of_many_useless_methods_is_rarely_significant():
    random = np.random.default_rng(2)
    studies = [random.normal(size=(10, 30)) for _ in range(200)]
    assert np.mean([stats.ttest_1samp(each, 0).pvalue.min() < 0.05 for each in studies]) > 0.6
    assert np.mean([sign_flip_test(each).min() < 0.05 for each in studies]) < 0.09


def test_no_difference_and_no_data():
    p = sign_flip_test(np.array([[0, np.nan, 1]] * 6))
    assert p == pytest.approx([1, np.nan, 2 / 64], nan_ok=True)


def test_folds_have_nadeau_and_bengios_variance():
    [row] = pd.DataFrame(t_test(np.c_[[1.0, 2, 3, 4, 5]], 0.2)).itertuples()
    error = np.sqrt(2.5 * (1 / 5 + 1 / 4))
    assert (row.low, row.high) == pytest.approx(stats.t.interval(0.95, 4, 3, error))
    assert row.p == pytest.approx(2 * stats.t.sf(3 / error, 4))


@pytest.mark.parametrize(("values", "share"), [([1.0, 2, 3], None), ([2.0], 0.2)])
def test_one_set_of_test_rows_gives_only_a_mean(values, share):
    found = pd.DataFrame(t_test(np.c_[values], share))
    assert found.iloc[0].dropna().to_dict() == {"mean": 2}


def test_holm():
    corrected = holm(np.array([0.04, np.nan, 0.01, 0.03]))
    assert corrected == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


def test_a_family_counts_once():
    units = Units.of(pd.Series(list("aaaabc"), list("uvwxyz")))
    assert str(units) == "3 families"
    assert units.estimates(pd.DataFrame({"x": [6, 6, 6, 6, 0, 0]})).loc["x", "mean"] == 2
    assert str(Units.of(pd.Series(list("aab"), list("xyz")))) == "2 families"


def test_pair_differences():
    pairs = pair_differences(pd.DataFrame({"a": [5], "b": [3], "c": [0]}))
    assert pairs.iloc[0].to_dict() == {("a", "b"): 2, ("a", "c"): 5, ("b", "c"): 3}
