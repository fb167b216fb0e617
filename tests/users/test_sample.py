import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cfmeta.algorithms.als import ALS
from cfmeta.algorithms.averages import UserAverage
from cfmeta.algorithms.knn import ItemKNN, UserKNN
from cfmeta.algorithms.training import train_model
from cfmeta.errors import Skipped
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol, RankingOptions
from cfmeta.evaluation.splits import make_fold
from cfmeta.evaluation.trial import evaluate_with, judge_for
from cfmeta.users import sample
from cfmeta.users.evidence import evidence_of
from cfmeta.users.registry import PREDICTORS
from cfmeta.users.sample import UserSample
from tests.users.data import timed_dataset

DATASET = timed_dataset("explicit", users=150, items=200, density=0.1)
SAMPLE = UserSample.of(150, 20, seed=3)


def test_samples_nest_and_hold_what_they_may():
    rows = DATASET.interactions
    pool = UserSample.holding(rows, 1000, seed=3)
    assert len(SAMPLE.users) == 20
    assert set(SAMPLE.users) < set(pool.users) != set(replace(pool, seed=4).users)
    assert len(pool.rows(rows)) <= 1000 < len(replace(pool, size=pool.size + 1).rows(rows))
    assert UserSample.holding(rows, 1, seed=3).size == 1
    assert UserSample.holding(rows, None, seed=3).is_whole


@pytest.mark.parametrize("feedback", ["explicit", "log"])
@pytest.mark.parametrize("candidates", ["all", "test"])
def test_a_sampled_user_is_ranked_as_among_all_users(feedback, candidates):
    dataset = timed_dataset(feedback, users=150, items=200, density=0.1)
    designs = ("AR", "1R", "TR") if feedback == "explicit" else ("AR", "1R")
    ranking = RankingOptions(designs=designs, negatives=20, candidates=candidates)
    judge = judge_for(dataset, Protocol(measures=("NDCG@10", "AUC"), ranking=ranking), 1)
    assert_same_for_the_sample(judge, ItemKNN())


def test_a_sampled_user_has_the_same_rating_errors():
    assert_same_for_the_sample(judge_for(DATASET, Protocol(task="rating"), 1), UserAverage())


def assert_same_for_the_sample(judge, algorithm):
    everyone, sampled = (
        evaluate_with(each, algorithm, 1).per_user for each in (judge, SAMPLE.judge(judge, 1))
    )
    assert everyone.keys() == sampled.keys()
    for key, measured in everyone.items():
        expected = UserSample.of(150).column(measured)[SAMPLE.users]
        assert np.isfinite(expected).sum() > 5
        assert_array_equal(sampled[key].users, SAMPLE.users[np.isfinite(expected)])
        assert_allclose(SAMPLE.column(sampled[key]), expected, err_msg=str(key))


@pytest.mark.parametrize("task", ["rating", "ranking"])
@pytest.mark.parametrize(("among", "limit"), [(None, "max_users"), (SAMPLE, "max_ratings")])
def test_a_sample_without_test_rows_names_the_limit_to_raise(task, among, limit):
    fold = judge_for(DATASET, Protocol()).fold
    others = replace(fold, test=fold.test.take(~SAMPLE.mask[fold.test.users]))
    with pytest.raises(Skipped, match=f"no sampled user .* raise `{limit}`"):
        SAMPLE.judge(Judge(others, Protocol(task=task)), among=among)


def test_a_sampled_user_has_the_same_predictor_values():
    fold = judge_for(DATASET, Protocol()).fold
    cold = replace(fold, train=fold.train.take(fold.train.users != SAMPLE.users[2]))
    everyone, _ = evidence_of(DATASET, cold).predict(PREDICTORS)
    sampled, _ = evidence_of(DATASET, cold, sample=SAMPLE).predict(PREDICTORS)
    assert sampled.keys() == everyone.keys()
    assert np.isnan(sampled["IRUser"][2])
    for name, values in sampled.items():
        assert_allclose(values, everyone[name][SAMPLE.users], 1e-3, 1e-7, err_msg=name)


@pytest.mark.parametrize(("most", "kept"), [(10**6, True), (0, False)])
def test_only_small_validation_folds_are_kept(most, kept, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_ROWS_KEPT", most)
    judge = SAMPLE.judge(judge_for(DATASET, Protocol(seed=most)))
    rows = weakref.ref(SAMPLE.validation(judge).fold.train)
    assert (rows() is not None) == kept


def test_what_is_kept_for_a_fold_goes_with_it():
    fold = make_fold(DATASET, Protocol().split, 0, seed=0)
    alone = weakref.ref(SAMPLE.alone(fold))
    assert SAMPLE.alone(fold) is alone()
    assert set(alone().train.users) | set(alone().test.users) == set(SAMPLE.users)
    del fold
    gc.collect()
    assert alone() is None


@pytest.mark.parametrize(
    "algorithm", [ItemKNN(), UserKNN(exact_limit=0, proposals=5), ALS(factors=4)]
)
def test_a_narrowed_model_scores_the_sample_alike_and_nobody_else(algorithm):
    rows = DATASET.interactions
    trained = train_model(algorithm, rows.take(rows.users != SAMPLE.users[3]))
    narrowed, others = SAMPLE.narrowed(trained), np.flatnonzero(~SAMPLE.mask)
    assert_array_equal(narrowed.score_users(SAMPLE.users), trained.score_users(SAMPLE.users))
    assert np.isnan(narrowed.score_users(others)).all()
    with pytest.raises(IndexError):
        narrowed.model.score_users(np.array([SAMPLE.size], np.int32))
