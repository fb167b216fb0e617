"""The thesis's rankers beside MyMediaLite 3.11, with every tenth row of a file as a test row."""

import functools

import numpy as np
import pandas as pd
import pytest

from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.algorithms.training import train_model
from cfmeta.datasets.reading import read_dataset
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.splits import make_fold
from cfmeta.evaluation.trial import evaluate

RANKERS = ["MP", "BPRMF", "WBPRMF", "SMRMF", "WRMF"]
MEASURES = ["AUC", "NDCG"]
SEEDS = range(5)


@functools.cache
def fixed_split(shared, name):
    rows = pd.read_parquet(shared / "corpus" / f"{name}.parquet")
    is_test = np.arange(len(rows)) % 10 == 0
    return read_dataset(rows[~is_test], test=rows[is_test])


def protocol(seed=0):
    ranking = {"positives": "all"}
    return Protocol(split={"method": "given"}, measures=MEASURES, ranking=ranking, seed=seed)


def reference_runs(shared, dataset, name):
    table = pd.read_csv(shared / "reference" / "mymedialite.csv")
    return table[(table.dataset == dataset) & (table.algorithm == name)][MEASURES].to_numpy()


def measured_as_mymedialite(trained, fold):
    """Mean AUC and NDCG when cold items, and all items of a cold user, are left off the list."""
    users = np.unique(fold.test.users)
    scores = trained.score_users(users)
    scores[:, fold.train.item_counts == 0] = np.nan
    scores[fold.train.matrix(np.ones(len(fold.train)))[users].nonzero()] = np.nan
    rows = np.searchsorted(users, fold.test.users)
    own = scores[rows, fold.test.items]
    listed = ~np.isnan(own) & (fold.train.user_counts[fold.test.users] > 0)
    positions = 1 + (scores[rows] > own[:, None]).sum(axis=1)

    relevant = fold.test.user_counts[users]
    candidates = fold.train.n_items - fold.train.user_counts[users]
    hits = np.bincount(rows, listed)
    misordered = np.bincount(rows, listed * positions) - hits * (hits + 1) / 2
    ordered = hits * (candidates - relevant) - misordered
    auc = np.where(hits > 0, ordered / np.maximum(hits * (candidates - hits), 1), 0.5)
    ideal = np.cumsum(1 / np.log2(np.arange(relevant.max()) + 2))[relevant - 1]
    return auc.mean(), np.mean(np.bincount(rows, listed / np.log2(positions + 1)) / ideal)


@pytest.mark.parametrize("name", RANKERS)
def test_movielens_matches(shared, name):
    dataset = fixed_split(shared, "movielens-100k")
    runs = [evaluate(dataset, BUILTIN[name](), protocol(seed)).values for seed in SEEDS]
    auc, ndcg = (np.mean([run["AR", measure] for run in runs]) for measure in MEASURES)
    expected_auc, expected_ndcg = reference_runs(shared, "movielens-100k", name).mean(axis=0)
    assert auc == pytest.approx(expected_auc, abs=0.004)
    assert ndcg == pytest.approx(expected_ndcg, abs=0.01)


@pytest.mark.parametrize("dataset", ["filmtrust", "amazon-clothing"])
@pytest.mark.parametrize("name", [name for name in RANKERS if name != "MP"])
def test_data_with_cold_rows_matches_under_the_original_rules(shared, dataset, name):
    fold = make_fold(fixed_split(shared, dataset), protocol().split, 0, 0)
    models = (train_model(BUILTIN[name](), fold.train, seed) for seed in SEEDS)
    ours = np.array([measured_as_mymedialite(trained, fold) for trained in models])
    theirs = reference_runs(shared, dataset, name)
    # Seeds differ far more on these small sets, so allow three standard errors of the gap.
    error = np.sqrt(sum(runs.var(axis=0, ddof=1) / len(runs) for runs in (ours, theirs)))
    gap = np.abs(ours.mean(axis=0) - theirs.mean(axis=0))
    assert (gap <= np.maximum([0.004, 0.01], 3 * error)).all(), (gap, error)


def test_popularity_matches_the_run_that_scores_cold_items(shared):
    table = pd.read_csv(shared / "reference" / "mymedialite-variants.csv")
    (expected,) = table[(table.algorithm == "MP") & (table.variant == "all_ids")].itertuples()
    values = evaluate(fixed_split(shared, expected.dataset), BUILTIN["MP"](), protocol()).values
    assert values["AR", "AUC"] == pytest.approx(expected.AUC, abs=0.004)
    assert values["AR", "NDCG"] == pytest.approx(expected.NDCG, abs=0.001)
