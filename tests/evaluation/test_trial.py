import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from cfmeta.algorithms.averages import GlobalAverage, ItemAverage, UserItemBaseline
from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.unpersonalised import MostPopular, Random
from cfmeta.errors import Diverged, InputError, Skipped
from cfmeta.evaluation import trial
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.positives import positive_rows, training_rows
from cfmeta.evaluation.protocol import EVALUATION_VERSION, Protocol
from cfmeta.evaluation.trial import evaluate, evaluate_with, judge_for, validation_judge
from tests.evaluation.tables import rows
from tests.synthetic import dataset_of, random_ratings

ROWS = random_ratings(0, 150, 80, 0.2)
DATASET = dataset_of(ROWS)
RANKING, RATING = Protocol(), Protocol(task="rating")
fits = []


class Spy(Algorithm):
    diverges: bool = False

    def fit(self, train, seed):
        fits.append((train, seed))
        if self.diverges:
            raise Diverged("too fast")
        return MostPopular().fit(train, seed)


@pytest.fixture(autouse=True)
def _forget_fits():
    fits.clear()


def test_algorithms_share_the_training_object_and_seeds_follow_the_fold():
    for fold in (0, 0, 1):
        evaluate(DATASET, Spy(), RANKING, fold)
    (first, seed), (second, same_seed), (third, other_seed) = fits
    assert first is second is not third
    assert seed == same_seed != other_seed


def test_the_cached_fold_goes_with_its_dataset():
    algorithms = [Random(), MostPopular()]  # First, since pydantic may copy the caller's locals.
    dataset = dataset_of(ROWS)
    evaluate(dataset, algorithms, RANKING, 0)
    train = weakref.ref(judge_for(dataset, RANKING, 0).training_rows(Random()))
    del dataset
    gc.collect()
    assert train() is None


def test_test_ratings_change_neither_the_threshold_nor_the_search():
    fold = judge_for(DATASET, RANKING, 0).fold
    other = replace(fold, test=replace(fold.test, values=fold.test.values * 20))
    for each in (fold, other):
        result = evaluate_with(Judge(each, RANKING), [Spy(), Spy()])
        assert result.notes == ["ratings above 2.75 count as positive"]
    for (left, _), (right, _) in zip(fits[:3], fits[3:], strict=True):
        assert (left.matrix() != right.matrix()).nnz == 0


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (0.1, 0), (0.7, 0.1), (20, -60)])
def test_liked_means_above_the_middle_of_any_scale(scale, shift):
    ratings = rows((1, 5), *[(0, item, (item + 1) * scale + shift) for item in range(5)])
    assert training_rows(MostPopular(), ratings).items.tolist() == [3, 4]
    assert training_rows(ItemAverage(), ratings) is ratings


def test_counts_and_a_lone_rating_value_are_always_positive():
    counts = replace(ROWS, feedback="counts")
    assert positive_rows(counts, "liked") is positive_rows(counts, 4) is counts
    assert len(positive_rows(rows((1, 2), (0, 0, 1), (0, 1, 1)), "liked")) == 2
    with pytest.raises(Skipped, match="no training rating reaches 6"):
        positive_rows(ROWS, 6)


def test_tuning_picks_by_direction_and_refits_on_all_training_rows():
    for protocol, candidates in (
        (RANKING, [Random(), Spy(diverges=True), MostPopular()]),
        (RATING, [GlobalAverage(), MostPopular(), UserItemBaseline()]),
    ):
        result = evaluate(DATASET, candidates, protocol, 0)
        assert result.chosen == 2
        assert result.values == evaluate(DATASET, candidates[2], protocol, 0).values


def test_tuning_sees_only_training_rows_and_is_charged(monkeypatch):
    monkeypatch.setattr(trial, "charged_clock", lambda: 100.0 * len(fits))
    result = evaluate(DATASET, [Spy(), Spy()], RANKING, 0)
    judge = judge_for(DATASET, RANKING, 0)
    inner = validation_judge(judge).fold
    assert (inner.train.matrix() + inner.test.matrix() != judge.fold.train.matrix()).nnz == 0
    assert len(fits[0][0]) < len(fits[2][0]) == len(judge.training_rows(Spy()))
    assert result.fit_seconds >= 200


def test_failures_are_raised_and_never_scored():
    implicit = dataset_of(random_ratings(explicit=False))
    with pytest.raises(Diverged, match="too fast"):
        evaluate(DATASET, [Spy(diverges=True)] * 2, RANKING, 0)
    with pytest.raises(Skipped, match="needs ratings"):
        evaluate(implicit, GlobalAverage(), RATING, 0)
    with pytest.raises(Skipped, match="predicts no ratings"):
        evaluate(DATASET, MostPopular(), RATING, 0)
    with pytest.raises(InputError, match="by_split"):
        evaluate(DATASET, MostPopular(), Protocol(ranking={"designs": ["UAR"]}), 0)


def test_tuning_by_a_list_measure_uses_a_design_that_has_lists():
    ranking = {"designs": ["TR", "AR"]}
    protocol = Protocol(measures=["CatalogueCoverage@5"], ranking=ranking)
    result = evaluate(DATASET, [MostPopular(), Random()], protocol, 0)
    assert result.chosen == 1
    assert ("TR", "CatalogueCoverage@5") not in result.values


def test_results_are_pinned_to_the_version():
    """If this fails on purpose, raise EVALUATION_VERSION."""
    ranking = {
        "designs": ["AR", "TR", "1R", "P1R", "U1R", "UAR"],
        "negatives": 9,
        "popularity_groups": 2,
    }
    timed = replace(ROWS, times=np.arange(len(ROWS)) * 7.0 % 11)
    runs = [(DATASET, MostPopular(), part) for part in Protocol(ranking=ranking).by_split()]
    runs += [
        (dataset_of(timed), ItemAverage(), Protocol(task="rating", split=split))
        for split in ({"method": "temporal"}, {"method": "leave-last-out"})
    ]
    values = [
        value
        for run in runs
        for key, value in evaluate(*run).values.items()
        if "coverage" not in key
    ]
    pinned = [0.241704, 0.954886, 0.578202, 0.527652, 0.474206, 0.108749, 0.835777, 0.856407]
    assert (EVALUATION_VERSION, values) == (1, pytest.approx(pinned, abs=1e-5))
