from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata, wilcoxon

from cfmeta.algorithms.knn import ItemKNN
from cfmeta.algorithms.pure_svd import PureSVD
from cfmeta.algorithms.unpersonalised import MostPopular
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol, RankingOptions
from cfmeta.evaluation.trial import evaluate_with, fit, judge_for
from cfmeta.users import score_cache
from cfmeta.users.dynamic import Rule, choose_rule
from cfmeta.users.ensembles import compare_ensembles
from cfmeta.users.learnt import learn_weights
from cfmeta.users.mixing import MixedModel, normalise_scores
from cfmeta.users.regression import features
from cfmeta.users.settings import EnsembleOptions
from cfmeta.users.utilities import Utilities, weight_grid
from tests.users.data import dense, timed_dataset

DATASET = timed_dataset("explicit", users=200, items=60, density=0.25)
PROTOCOL = Protocol(
    measures=("NDCG@10", "Precision@10"),
    ranking=RankingOptions(designs=("AR", "1R"), negatives=20),
)
MEMBERS = {"ItemKNN": ItemKNN(), "MP": MostPopular(), "PureSVD": PureSVD(factors=4)}
OPTIONS = EnsembleOptions(predictors=("count", "mean", "degree", "training_performance"))


def first(count):
    return dict(list(MEMBERS.items())[:count])


def test_scores_are_normalised_by_hand():
    scores = np.array([[-2, np.nan, 6, 0, 0], [3, 3, 3, 3, np.nan], [np.nan] * 5], np.float32)
    rest = [[1, 1, 1, 1, 0], [0] * 5]
    minmax, ranks = scores.copy(), scores.copy()
    normalise_scores(minmax, "minmax")
    assert_allclose(minmax, [[0, 0, 1, 0.25, 0.25], *rest], atol=1e-5)
    assert minmax[0, 0] > 0
    normalise_scores(ranks, "rank")
    assert_allclose(ranks, [[0.25, 0, 1, 0.625, 0.625], [0.625] * 4 + [0], rest[1]])


@pytest.mark.parametrize("cache_bytes", [10**9, 0])
def test_a_mix_is_the_weighted_sum_of_ranks_among_unseen_items(cache_bytes, monkeypatch):
    monkeypatch.setattr(score_cache, "CACHE_BYTES", cache_bytes)
    judge = judge_for(DATASET, PROTOCOL)
    trained = [fit(judge, member) for member in MEMBERS.values()]
    weights, users = np.random.default_rng(0).random((200, 3)), np.array([9, 3, 50], np.int32)
    expected, unseen = np.zeros((3, 60)), np.isnan(dense(judge.fold.train))[users]
    for model, own in zip(trained, weights[users].T, strict=True):
        scores = np.where(unseen, model.score_users(users), np.nan)
        ranks = rankdata(scores, axis=1, nan_policy="omit")
        expected += own[:, None] * np.nan_to_num(ranks / np.isfinite(ranks).sum(1, keepdims=True))
    mix = MixedModel.of(trained, judge.fold.train, "rank", repeats=False)
    found = replace(mix, weights=weights).score_users(users)
    assert_allclose(found, np.where(unseen, expected, np.nan), rtol=1e-5)


def test_the_chosen_predictor_is_one_of_each():
    options = OPTIONS.model_copy(update={"each_predictor": True})
    found = compare_ensembles(DATASET, judge_for(DATASET, PROTOCOL), first(2), options)[0]["AR"]
    each = {name: found.methods[f"dynamic:{name}"] for name in found.predictors}
    assert all(method.rule.predictors == (name,) for name, method in each.items())
    chosen = found.methods["dynamic"]
    assert each[chosen.rule.predictors[0]].rule == chosen.rule
    rivals = {test.baseline for test in found.tests() if test.method == "dynamic:count"}
    assert rivals == {"equal", "best_static"}


def test_weightings_by_hand():
    values = {"a": np.array([0.0, 1, 4]), "b": np.array([0.0, 2, 1])}
    assert_allclose(Rule(("a",), (1,), "minmax", "one_minus").weights(values)[:, 0], [0, 0.25, 1])
    fixed = Rule(("a",), (-1,), "rank", "fixed_weight").weights(values)
    assert_allclose(fixed, [[2 / 3, 1 / 3], [0.5, 0.5], [0, 1]])
    each = Rule(("a", "b", "b"), (1, 1, -1), "rank").weights(values)
    assert_allclose(each, [[0, 0, 1], [1 / 3, 2 / 3, 0], [0.5, 0.25, 0.25]])


def planted(members):
    """The first member suits users with a low `signal`, and the second the others."""
    random = np.random.default_rng(0)
    predictors = {"noise": random.random(3000), "signal": random.random(3000)}
    grid, ideal = weight_grid(members), np.zeros((3000, members))
    ideal[:, 0], ideal[:, 1] = 1 - predictors["signal"], predictors["signal"]
    values = -((grid - ideal[:, None]) ** 2).sum(axis=2) + random.normal(size=(3000, len(grid))) / 9
    return Utilities(grid, np.arange(3000), values, np.full(3000, 1 / 3000)), predictors, ideal


def test_validation_finds_a_planted_predictor_its_sign_and_the_static_weight():
    utilities, predictors, _ = planted(2)
    rule = choose_rule(utilities, predictors, ("fixed_weight", "one_minus"))
    assert (rule.predictors, rule.signs, rule.weighting) == (("signal",), (-1,), "one_minus")
    assert_allclose(utilities.best_static(), 0.5, atol=0.051)
    utilities, predictors, _ = planted(3)
    rule = choose_rule(utilities, predictors, ())
    assert (rule.predictors[:2], rule.signs[:2]) == (("signal", "signal"), (-1, 1))


def test_learnt_weights_follow_a_planted_predictor():
    utilities, predictors, ideal = planted(3)
    inputs = features(predictors.values(), 3000)
    weights = learn_weights(utilities, inputs, inputs, seed=0)
    assert_allclose(weights.sum(axis=1), 1)
    assert np.abs(weights - ideal).mean() < np.abs(utilities.best_static() - ideal).mean() / 2


@pytest.mark.parametrize(("count", "max_users"), [(2, None), (3, None), (2, 120)])
def test_only_the_oracle_looks_at_test_rows(count, max_users):
    options = OPTIONS.model_copy(update={"max_users": max_users})
    judge = judge_for(DATASET, PROTOCOL)
    test = judge.fold.test
    moved = type(test).from_codes(test.users, 59 - test.items, test.values, shape=(200, 60))
    moved = moved.take(np.isnan(dense(judge.fold.train))[moved.users, moved.items])
    other = Judge(replace(judge.fold, test=moved), PROTOCOL)
    ours, theirs = (
        compare_ensembles(DATASET, each, first(count), options)[0] for each in (judge, other)
    )
    for design in ("AR", "1R"):
        for name, method in ours[design].methods.items():
            twin = theirs[design].methods[name]
            assert method.rule == twin.rule
            assert np.array_equal(method.weights, twin.weights) == (name != "oracle")
            assert method.measured["NDCG@10"].value != twin.measured["NDCG@10"].value


@pytest.mark.parametrize("max_users", [None, 150])
def test_members_alone_tests_and_conditions_agree_with_plain_evaluation(max_users):
    options = OPTIONS.model_copy(update={"max_users": max_users})
    judge = judge_for(DATASET, PROTOCOL)
    comparison = compare_ensembles(DATASET, judge, first(2), options)[0]["AR"]
    plain = evaluate_with(comparison.sample.judge(judge), MostPopular()).per_user["AR", "NDCG@10"]
    ours = {name: method.measured["NDCG@10"] for name, method in comparison.methods.items()}
    assert ours["alone:MP"].value == plain.value
    assert ours["oracle"].value > ours["equal"].value
    [test] = [t for t in comparison.tests() if t[:3] == ("equal", "alone:MP", "NDCG@10")]
    assert test.difference == pytest.approx(ours["equal"].value - plain.value)
    assert test.p_value == pytest.approx(wilcoxon(ours["equal"].values, plain.values).pvalue, 0.02)
    [condition] = [c for c in comparison.conditions() if c[:2] == ("MP", "count")]
    counts = judge.fold.train.user_counts[plain.users]
    assert condition.correlation == pytest.approx(np.corrcoef(counts, plain.values)[0, 1])
