import numpy as np
import pytest
from scipy import stats

from cfmeta.users.correlation import correlations
from cfmeta.users.regression import combined, features, normalised


def by_name(*columns):
    return {found.coefficient: found for found in correlations(*columns)}


def test_coefficients_match_scipy_and_the_partial_formula():
    random = np.random.default_rng(0)
    size = random.poisson(5, 300) * 1.0
    x, y = np.round(size + random.normal(size=(2, 300)) * 2)
    found = by_name(np.append(x, np.nan), np.append(y, 1), np.append(size, 1))
    tests = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
    for name, test in tests.items():
        xy, xz, yz = (test(*pair).statistic for pair in ((x, y), (x, size), (y, size)))
        assert found[name].value == pytest.approx(xy)
        partial = (xy - xz * yz) / np.sqrt((1 - xz**2) * (1 - yz**2))
        assert found[f"partial_{name}"].value == pytest.approx(partial)
        assert found[name].low < xy < found[name].high
        assert found[name].users == 300
    assert found["partial_pearson"].low < 0 < found["partial_pearson"].high


def test_intervals_cover_the_truth_under_heavy_tails():
    random = np.random.default_rng(1)

    def sample(size):
        x = random.gamma(1.0, size=size)
        return x, x * random.gamma(1.0, size=size)

    truth = {name: found.value for name, found in by_name(*sample(200_000)).items()}
    trials = [by_name(*sample(600)) for _ in range(150)]
    for name, value in truth.items():
        assert np.mean([each[name].low < value < each[name].high for each in trials]) > 0.88


def test_undefined_coefficients_are_left_out():
    size = np.arange(1.0, 21)
    assert not by_name(np.ones(20), size, size)
    assert set(by_name(np.log(size), np.sin(size), size)) == {
        *("pearson", "spearman", "kendall", "partial_pearson")
    }


def test_normalisation_by_hand():
    values = np.array([1, 2, np.nan, 2, 11])
    assert normalised(values, "minmax").tolist() == [0, 0.1, 0.5, 0.1, 1]
    assert normalised(values, "rank").tolist() == [0, 0.5, 0.5, 0.5, 1]


def test_the_combined_predictor_learns_from_other_users_only():
    random = np.random.default_rng(2)
    columns = random.normal(size=(3, 400))
    inputs, truth = features(columns, 400), columns[0] - columns[1]
    performance = truth + random.normal(size=400)
    predicted = combined(inputs, performance, inputs, seed=0)
    assert np.corrcoef(predicted, truth)[0, 1] > 0.97
    performance[7] += 100
    changed = combined(inputs, performance, inputs, seed=0)
    assert changed[7] == predicted[7]
    assert np.mean(changed != predicted) == pytest.approx(0.8)
