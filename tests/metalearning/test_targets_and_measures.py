import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import ndcg_score

from cfmeta.metalearning import measures
from cfmeta.metalearning.ranks import average_ranks, order_by, pairwise_tau, rank_merit
from cfmeta.metalearning.targets import Performance, Target, pareto_fronts

NAN = np.nan


def rows(*values):
    return np.array(values, float)


def tied_rankings(seed, count=40, algorithms=6, missing=0.15):
    random = np.random.default_rng(seed)
    ranks = random.integers(1, 5, (count, algorithms)).astype(float)
    ranks[:, 2:][random.random((count, algorithms - 2)) < missing] = NAN
    ranks[:, :2] = [1, 3]
    return ranks


def test_average_ranks_match_scipy():
    ranks = tied_rankings(0)
    expected = stats.rankdata(ranks, axis=1, nan_policy="omit")
    np.testing.assert_array_equal(average_ranks(ranks), expected)


def test_rounding_errors_do_not_break_ties_but_a_second_order_does():
    merit = rows([0.1 + 0.2, 0.3, 0.4])
    assert order_by(merit).tolist() == [[2.5, 2.5, 1]]
    assert order_by(merit, np.array([0.5, 0.9, 0.0])).tolist() == [[3, 2, 1]]


def test_ties_stay_ties_failures_come_last_and_missing_stays_missing():
    failed = np.array([[False, False, False, True, False]])
    target = Target.of({"RMSE": Performance(rows([0.9, 0.9, 1.2, NAN, NAN]), False, failed)})
    np.testing.assert_array_equal(target.ranks, rows([1, 1, 3, 4, NAN]))
    np.testing.assert_array_equal(target.scores, rows([-0.9, -0.9, -1.2, -1.2, NAN]))
    assert measures.regret(target.scores, rows([2, 3, 4, 1, 5])) == 1


def test_pareto_fronts_follow_each_direction():
    gain = Performance(rows([3, 2, 1, 1, NAN, 3]), failed=np.arange(6)[None] == 4)
    loss = Performance(rows([2, 1, 1, 3, NAN, NAN]), higher_is_better=False, failed=gain.failed)
    target = Target.of({"gain": gain, "loss": loss})
    np.testing.assert_array_equal(target.ranks, rows([1, 1, 2, 3, 4, NAN]))
    np.testing.assert_allclose(target.scores, rows([0.75, 0.75, 0.5, 0, 0, NAN]))


def test_a_front_is_one_past_the_last_that_dominates_it():
    scores = np.random.default_rng(0).integers(0, 4, (3, 10, 8)).astype(float)
    for points, fronts in zip(scores.transpose(1, 2, 0), pareto_fronts(scores), strict=True):
        for point, front in zip(points, fronts, strict=True):
            dominating = (points >= point).all(axis=1) & (points > point).any(axis=1)
            assert front == 1 + fronts[dominating].max(initial=0)


@pytest.mark.parametrize(
    ("measure", "peer"), [(measures.tau, stats.kendalltau), (measures.spearman, stats.spearmanr)]
)
def test_correlations_match_scipy_on_the_algorithms_with_results(measure, peer):
    truth, predicted = tied_rankings(1), tied_rankings(2, missing=0)
    expected = [peer(t[t > 0], p[t > 0]).statistic for t, p in zip(truth, predicted, strict=True)]
    np.testing.assert_allclose(measure(truth, predicted), expected, atol=1e-12)
    assert measure(rows([1, 2, 3]), rows([1, 1, 1])) == 0
    assert np.isnan(measure(rows([1, 1, 1]), rows([1, 2, 3])))


def test_pairwise_tau_matches_scipy():
    ranks = tied_rankings(3, count=8)
    expected = [[stats.kendalltau(a, b, nan_policy="omit").statistic for b in ranks] for a in ranks]
    np.testing.assert_allclose(pairwise_tau(ranks), expected, atol=1e-12)


def test_the_top_pick_by_hand():
    scores, ranks = rows([NAN, 0.5, 0.4, 0.1]), rows([NAN, 1, 2, 3])
    predicted = rows([1, 4, 2, 3])
    assert measures.hit(ranks, predicted) == 0
    assert measures.regret(scores, predicted) == pytest.approx(0.25)
    assert measures.relative_regret(scores, predicted) == pytest.approx(0.2)
    assert measures.relative_regret(-rows([0.8, 1.0]), rows([2, 1])) == pytest.approx(0.25)
    assert np.isnan(measures.relative_regret(-rows([0, 1.0]), rows([2, 1])))
    assert measures.hit(ranks, rows([1, 2, 2, 4])) == 0.5
    assert measures.hit(ranks, rows([NAN, NAN, 7, NAN])) == 0
    assert measures.regret(rows([0.3, 0.3]), rows([1, 2])) == 0


def test_ndcg_matches_scikit_learn():
    truth, predicted = tied_rankings(4, missing=0), tied_rankings(5, missing=0)
    found = measures.ndcg(truth, predicted).mean(axis=0)
    expected = [ndcg_score(rank_merit(truth), -predicted, k=k) for k in range(1, 7)]
    np.testing.assert_allclose(found, expected)


def test_impact_is_the_mean_over_every_way_to_break_ties():
    scores, predicted = -tied_rankings(6, 10, 5), tied_rankings(7, 10, 5, missing=0)
    for row, order, found in zip(
        scores, predicted, measures.impact(scores, predicted), strict=True
    ):
        known = np.flatnonzero(np.isfinite(row))
        orders = [
            list(p) for p in itertools.permutations(known) if all(np.diff(order[list(p)]) >= 0)
        ]
        expected = np.mean([np.maximum.accumulate(row[p]) for p in orders], axis=0)
        np.testing.assert_allclose(found, np.pad(expected, (0, 5 - len(known)), "edge"))


def test_lift_counts_losses_where_the_baseline_was_right():
    target = Target.of({"RMSE": Performance(rows([1.0, 1.1], [1.4, 1.0]), higher_is_better=False)})
    values = measures.measure_all(target, rows([2, 1], [2, 1]), baseline=rows([1, 2], [1, 2]))
    np.testing.assert_allclose(values["impact"], [[1.1, 1.0], [1.0, 1.0]])
    assert values["lift"][:, 0].mean() == pytest.approx(100 * (0.4 - 0.1) / 0.4)
    assert np.isnan(values["lift"][:, 1]).all()
