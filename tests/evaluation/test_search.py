"""`tune` over ranges."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from pydantic import Field, ValidationError

from cfmeta.algorithms.averages import GlobalAverage
from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.ranges import Choices, Range, ranges_of
from cfmeta.algorithms.search import Search
from cfmeta.algorithms.variants import AlgorithmEntry, contenders_from
from cfmeta.errors import Diverged
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.sampling import explore
from cfmeta.evaluation.trial import evaluate, evaluate_with, judge_for, tune
from cfmeta.settings import first_problem
from tests.commands import cfmeta, write_ratings
from tests.synthetic import dataset_of, random_ratings

ROWS = random_ratings()
DATASET = dataset_of(ROWS)
RATING = Protocol(task="rating")


class Shifted(Algorithm):
    """The mean rating plus a shift, so that the best shift is near 0."""

    task = "rating"
    shift: Annotated[float, Range(-4, 4)] = Field(3.0, ge=-4)
    steps: int = Field(2, ge=1)

    def fit(self, train, seed):
        if self.shift > 3.5:
            raise Diverged("too far")
        return GlobalAverage().fit(replace(train, values=train.values + self.shift), seed)


def search_of(**entry):
    """As a worker gets it."""
    [variant] = AlgorithmEntry.model_validate(entry).variants(seed=0)
    search = contenders_from(json.loads(json.dumps(variant.definition)))
    assert search == variant.search
    return search


def trials(search, merit=lambda algorithm: 0.0, seed=0):
    tried = []
    explore(search, lambda algorithm: tried.append(algorithm) or merit(algorithm), seed)
    return tried


def test_without_a_grid_the_first_trial_is_the_entry_even_outside_the_ranges(capfd):
    search = search_of(name="UserKNN-200", parameters={"similarity": "jaccard"}, tune=6).untimed()
    first, *others = tried = trials(search)
    assert (first.neighbours, first.shrinkage, first.asymmetry) == (200, 0, 0.8)
    assert len(set(tried)) == 6
    assert all(each.similarity == "jaccard" and each.shrinkage >= 0.1 for each in others)
    assert tried == trials(search) != trials(search, seed=1)
    assert capfd.readouterr() == ("", "")


def test_no_trial_leaves_a_stated_grid():
    grid = {"factors": {"low": 2, "high": 9}, "alpha": {"low": 1, "high": 50}, "steps": [3, 4]}
    tried = trials(search_of(name="ALS-64", grid=grid, tune=15))
    assert (tried[0].factors, tried[0].alpha, tried[0].steps) == (9, 5, 3)
    assert all(2 <= each.factors <= 9 and 1 <= each.alpha <= 50 for each in tried)
    assert {(each.steps, each.regularisation) for each in tried} == {(3, 30), (4, 30)}


def test_a_small_space_is_tried_once():
    tried = trials(search_of(name="PureSVD", grid={"factors": {"low": 1, "high": 3}}, tune=9))
    assert sorted(each.factors for each in tried) == [1, 2, 3]


@pytest.mark.parametrize("seed", range(3))
def test_later_trials_gather_near_the_best(seed):
    search = Search(Shifted(), ranges_of(Shifted), 30)
    tried = trials(search, lambda algorithm: -abs(algorithm.shift + 2), seed)
    # Of uniform draws, half would be further than 2.
    assert np.median([abs(each.shift + 2) for each in tried[10:]]) < 1


def test_the_best_is_refitted_and_failures_are_kept_without_a_value():
    search = Search(Shifted(shift=4), ranges_of(Shifted), 20)
    tuning = tune(judge_for(DATASET, RATING), search)
    first, *others = tuning.attempts
    assert (first.value, first.reason) == (None, "too far")
    best = min(others, key=lambda attempt: attempt.value or math.inf).algorithm
    assert tuning.best == best
    assert abs(best.shift) < 1
    assert evaluate(DATASET, search, RATING).values == evaluate(DATASET, best, RATING).values
    assert not tuning.edges


def test_test_rows_change_the_score_but_no_trial():
    fold = judge_for(DATASET, RATING).fold
    other = replace(fold, test=replace(fold.test, values=fold.test.values + 2))
    search = Search(Shifted(), ranges_of(Shifted), 12)
    judges = [Judge(rows, RATING, 0) for rows in (fold, other)]
    one, two = ([(a.algorithm, a.value) for a in tune(j, search).attempts] for j in judges)
    assert one == two
    assert len({evaluate_with(judge, search).values["", "RMSE"] for judge in judges}) == 2


@pytest.mark.parametrize(
    ("name", "span", "best", "other", "end"),
    [
        ("shift", Range(0, 1), 0.95, 0.5, "high"),
        ("shift", Range(0, 1), 0.95, 1, None),  # Further out was tried, and lost.
        ("shift", Range(0, 1), 0.8, 0.5, None),
        ("shift", Range(0, 1), -2, 0.5, "low"),
        ("shift", Range(-4, 1), -4, 0.5, None),  # The parameter's own limit.
        ("steps", Range(2, 9, whole=True), 2, 5, "low"),
        ("steps", Range(1, 9, whole=True), 1, 5, None),
        ("steps", Choices((2, 5)), 2, 5, None),
    ],
)
def test_edges(name, span, best, other, end):
    tried = [Shifted(**{name: value}) for value in (best, other)]
    assert Search(Shifted(), {name: span}, 2).edges(tried[0], tried).get(name) == end


@pytest.mark.parametrize(("method", "searched"), [("temporal", ["half_life"]), ("holdout", [])])
def test_time_is_searched_only_under_a_split_by_time(method, searched):
    timed = dataset_of(replace(ROWS, times=np.arange(len(ROWS)) * 7.0 % 11))
    judge = judge_for(timed, Protocol(split={"method": method}))
    result = tune(judge, search_of(name="Trending", tune=3))
    assert list(result.searched) == searched
    assert any("nothing to tune" in note for note in result.notes) == (not searched)


@pytest.mark.parametrize(
    ("grid", "size", "message"),
    [
        ({"alpha": {"low": 1, "high": 2}}, None, "a range needs `tune`"),
        ({"alpha": {"low": 2, "high": 2}}, 3, "alpha: a range needs low below high"),
        ({"alpha": {"low": 0, "high": 2, "log": True}}, 3, "alpha: .* low above 0"),
        ({"alpha": {"low": -1, "high": 2}}, 3, "alpha: .* greater than or equal to 0"),
        ({"alpha": {"low": 1}}, 3, "'high' is required"),
        ({"alpha": {"low": 1, "hihg": 2}}, 3, "nearest is 'high'"),
        ({"alhpa": {"low": 1, "high": 2}}, 3, "nearest is 'alpha'"),
        ({"alpha": 3}, 3, "alpha: .* list"),
        ({"factors": {"low": 1.5, "high": 4}}, 3, "factors: .* integer"),
        ({"confidence": {"low": 1, "high": 4}}, 3, "confidence: .*'binary'"),
        ({"alpha": {"low": 1, "high": 2}, "steps": [1, 0]}, 3, "steps: .* greater"),
        ({"alpha": {"low": 1, "high": 2}, "steps": []}, 3, "steps: choices need"),
        ({}, 10**9, "at most 10,000 trials"),
    ],
)
def test_a_bad_grid_is_named(grid, size, message):
    with pytest.raises(ValidationError) as raised:
        AlgorithmEntry.model_validate({"name": "ALS", "grid": grid, "tune": size})
    with pytest.raises(ValueError, match=message):
        raise ValueError(first_problem(raised.value)[1])


def test_the_listing_shows_ranges():
    listed = cfmeta("list", "algorithms").stdout
    assert "factors = 50  [tune: 1 to 512 (log)]" in listed


CONFIG = """
datasets: [d.csv]
baselevel:
  split: {method: kfold, folds: 2}
  rating:
    algorithms:
      - {name: free, base: UIB, tune: 5}
      - {name: held, base: UIB, tune: 4, grid: {user_regularisation: {low: 1e5, high: 1e6}}}
      - {name: listed, base: UIB, tune: true, grid: {epochs: [1, 2]}}
predictors: {}
"""


@pytest.mark.slow
def test_a_study_stores_its_trials_and_reports_edges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = write_ratings("d.csv")
    # Users differ widely, so their biases want as little shrinking as there is.
    rows.assign(rating=rows["rating"] + pd.factorize(rows["user"])[0] % 5).to_csv(
        "d.csv", index=False
    )
    Path("cfmeta.yaml").write_text(CONFIG)
    cfmeta("run", "--jobs", 1)
    tuning, runs = (pd.read_parquet(f"results/{name}.parquet") for name in ("tuning", "runs"))
    fits = tuning.groupby(["algorithm", "fold"])
    assert fits.size().tolist() == [5, 5, 4, 4, 2, 2]
    chosen = tuning[tuning["chosen"]]
    assert chosen["value"].tolist() == fits["value"].min().tolist()
    assert chosen["parameters"].tolist() == runs["parameters"].tolist()
    assert fits["seconds"].sum().tolist() == pytest.approx(runs["tune_seconds"].tolist())
    edge = "the best user_regularisation lies at the low edge of its range, 100000 to 1e+06"
    assert runs.query("algorithm == 'held'")["notes"].tolist() == [edge, edge]
    assert f"d: held: {edge}, in 2 folds" in Path("results/cfmeta.log").read_text()
    page = Path("results/report/index.html").read_text()
    assert f"{edge}, in 2 of 2 fits" in page
    assert "free tries 5 configurations" in page
    assert set(pd.read_parquet("results/predictor_runs.parquet")["status"]) <= {"ok", "skipped"}
