"""Chance, cold users and items, activity, and the variants of designs."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

from cfmeta.algorithms.averages import GlobalAverage, UserItemBaseline
from cfmeta.algorithms.knn import ItemKNN
from cfmeta.algorithms.unpersonalised import MostPopular
from cfmeta.datasets.interactions import Interactions
from cfmeta.evaluation import breakdown
from cfmeta.evaluation.chance import chance
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures import MEASURES
from cfmeta.evaluation.protocol import Protocol, RankingOptions
from cfmeta.evaluation.splits import Fold
from cfmeta.evaluation.trial import evaluate_with


def rows(pairs, shape, values=None):
    users, items = np.transpose(pairs)
    return Interactions.from_codes(users, items, values, shape=shape)


@pytest.fixture(scope="module")
def fold():
    """Users 0 to 4 and items 0 to 2 have test rows only."""
    random = np.random.default_rng(0)
    draws = random.random((40, 50)) / np.linspace(0.5, 1.5, 50)
    tested, trained = draws < 0.1, (draws > 0.1) & (draws < np.linspace(0.15, 0.6, 40)[:, None])
    trained[:5] = trained[:, :3] = False
    sides = (np.argwhere(side) for side in (trained, tested))
    return Fold(*(rows(pairs, (40, 50), random.integers(1, 6, len(pairs))) for pairs in sides))


def test_chance_is_the_mean_over_every_order():
    stems = ("Precision", "Recall", "F1", "NDCG", "MAP", "MRR", "HitRate", "ARHR")
    names = (*(f"{stem}@3" for stem in stems), "Precision@9", "NDCG", "MAP", "MRR", "AUC", "ARP")
    train, test = [(0, 0), (1, 0), (1, 1)], [(0, 1), (0, 4), (1, 2), (1, 3), (1, 4)]
    judge = Judge(
        Fold(rows(train, (2, 6)), rows([*test, (0, 5)], (2, 6))), Protocol(measures=names)
    )
    results = [
        judge.measure(lambda users, order=order: np.float32([[0, *order]] * len(users)))
        for order in itertools.permutations(range(5))
    ]
    expected = {key: np.mean([each[key].value for each in results]) for key in chance(judge)}
    assert len(expected) == len(names)
    assert chance(judge) == pytest.approx(expected)


def test_chance_for_ratings_is_the_training_mean(fold):
    judge = Judge(fold, Protocol(task="rating", measures=("RMSE", "Pearson")))
    error = evaluate_with(judge, GlobalAverage()).values["", "RMSE"]
    assert chance(judge) == {("", "RMSE"): error, ("", "Pearson"): 0}


@pytest.mark.parametrize("task", ["ranking", "rating"])
def test_without_cold_rows_is_a_judge_of_the_other_rows(fold, task):
    # Measures of whole rankings also count the cold items, which stay candidates.
    names = [
        name + "@5" * (each.cutoff != "never")
        for name in MEASURES
        if (each := MEASURES[name]).task == task and not each.needs_lists
        if task == "rating" or each.cutoff != "never"
    ]
    protocol = Protocol(task=task, measures=names, ranking=RankingOptions(positives="all"))
    algorithm = MostPopular() if task == "ranking" else UserItemBaseline()
    judge, test = Judge(fold, protocol), fold.test
    warm = test.take((test.users >= 5) & (test.items >= 3))
    expected = evaluate_with(Judge(replace(fold, test=warm), protocol), algorithm).values
    whole = evaluate_with(judge, algorithm)
    found = breakdown.without_cold(judge, whole.outcomes)
    for key in ((design, name) for design, name in expected if name != "coverage"):
        assert found[key] == pytest.approx(expected[key])
    assert found != whole.values
    facts = breakdown.describe_fold(judge)
    assert facts["cold_users"] == len(set(test.users[test.users < 5]))
    assert facts["cold_items"] == len(set(test.items[test.items < 3]))
    assert facts["cold_rows"] == len(test) - len(warm)


def test_bands_and_standard_errors(fold):
    measured = evaluate_with(Judge(fold, Protocol()), ItemKNN()).per_user["AR", "NDCG@10"]
    users, means = breakdown.by_activity(measured, fold.train)
    sizes = fold.train.user_counts[measured.users]
    middle = measured.values[(sizes >= 3) & (sizes <= 9)]
    assert (users[0], users[2], users.sum()) == ((sizes == 0).sum(), len(middle), len(sizes))
    assert means[2] == pytest.approx(middle.mean())
    assert breakdown.standard_error(measured) == pytest.approx(stats.sem(measured.values))


def test_variants_drop_the_head_or_a_share_of_the_test_rows(fold):
    options = RankingOptions(designs=("AR", "AR-tail", "AR-60%", "AR-30%"), positives="all")
    designs = Judge(fold, Protocol(ranking=options)).designs
    head = np.argsort(-fold.train.item_counts, kind="stable")[:5]  # A tenth of 47.
    whole, tail, more, fewer = (
        set(zip(each.relevant.users, each.relevant.items, strict=True)) for each in designs.values()
    )
    assert tail == {(user, item) for user, item in whole if item not in head}
    assert set(np.flatnonzero(~designs["AR-tail"].candidates)) == set(head)
    assert fewer < more < whole
    assert len(more) / len(whole) == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize("name", ["AR-", "AR-0%", "AR-100%", "AR-head", "RA-tail"])
def test_unknown_variants_are_refused(name):
    with pytest.raises(ValidationError, match="unknown design"):
        RankingOptions(designs=(name,))
