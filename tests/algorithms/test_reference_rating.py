"""The rating predictors on real data, with every tenth row of a file as the test set."""

import csv
import functools

import numpy as np
import pytest

from benchmarks.rows import split_by_tenths
from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.algorithms.training import train_model

DATASETS = ["movielens-100k", "filmtrust", "amazon-clothing"]


cached_split = functools.cache(split_by_tenths)


def rmse(shared, dataset, name, seed=0):
    train, test = cached_split(shared / "corpus" / f"{dataset}.parquet")
    trained = train_model(BUILTIN[name](), train, seed)
    scores = trained.score_pairs(test.users, test.items)
    if trained.model.clipped:
        scores = scores.clip(train.values.min(), train.values.max())
    return np.sqrt(np.mean((scores - test.values) ** 2))


def mymedialite_rmse(shared, dataset, name):
    with (shared / "reference" / "mymedialite.csv").open() as file:
        runs = [run for run in csv.DictReader(file) if run["dataset"] == dataset]
    return np.mean([float(run["RMSE"]) for run in runs if run["algorithm"] == name])


@pytest.mark.parametrize("dataset", DATASETS)
@pytest.mark.parametrize("name", ["GA", "IA", "UA", "UIB"])
def test_baselines_match_mymedialite_to_four_decimals(shared, dataset, name):
    expected = mymedialite_rmse(shared, dataset, name)
    assert rmse(shared, dataset, name) == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("dataset", DATASETS)
@pytest.mark.parametrize("name", ["MF", "BMF", "LFLLM", "SVD++", "SIAFM", "SUAFM", "SCAFM"])
def test_factor_models_match_mymedialite_over_seeds(shared, dataset, name):
    mean = np.mean([rmse(shared, dataset, name, seed) for seed in range(5)])
    assert mean == pytest.approx(mymedialite_rmse(shared, dataset, name), abs=0.007)


@pytest.mark.parametrize("dataset", [*DATASETS, "insteval", "polis-brexit", "tripadvisor"])
def test_biased_mf_is_no_worse_than_the_baseline(shared, dataset):
    assert rmse(shared, dataset, "BiasedMF") < 1.002 * rmse(shared, dataset, "UIB")
