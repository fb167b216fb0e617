import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import logsumexp

from cfmeta.algorithms.mix import experience
from cfmeta.algorithms.mix.algorithm import Mix
from cfmeta.algorithms.mix.signals import FORMS, Shortlists, _leaders
from cfmeta.algorithms.mix.softmax import Lesson, learn
from cfmeta.algorithms.variants import AlgorithmEntry, variant_named
from cfmeta.datasets.reading import read_dataset
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.trial import evaluate
from tests.synthetic import shop_log


def test_newton_finds_the_optimum_that_scipy_finds():
    random = np.random.default_rng(0)
    items = np.where(random.random((300, 9)) < 0.2, -1, 1).astype(np.int32)
    items[:, 0] = 1
    signals = random.normal(size=(300, 3, 9)).astype(np.float32)
    predictors = np.column_stack((np.ones(300), random.normal(size=300))).astype(np.float32)
    taken = ((signals[:, 0] + random.normal(size=(300, 9)) > 1.5) & (items > 0)).astype(np.float32)
    start = random.normal(size=(2, 3))

    def loss(flat):
        logits = np.einsum("up,ps,usc->uc", predictors, flat.reshape(2, 3), signals)
        totals = logsumexp(logits, axis=1, b=items > 0, keepdims=True)
        return (taken * (totals - logits)).sum() + 2 * ((flat - start.ravel()) ** 2).sum()

    lesson = Lesson([], Shortlists(items, signals, predictors), taken)
    assert_allclose(learn([lesson], start, 4).ravel(), minimize(loss, np.zeros(6)).x, atol=0.01)


def test_leaders_are_the_best_positive_items_that_a_user_has_not_had():
    random = np.random.default_rng(0)
    scores = random.normal(np.array([[0], [-2.5], [-9]]), size=(3, 1000)).astype(np.float32)
    scores[:, ::7], had = np.nan, random.random((3, 1000)) < 0.3
    for row, own, found in zip(scores, had, _leaders(scores, had), strict=True):
        expected = [item for item in np.argsort(-row) if row[item] > 0 and not own[item]][:25]
        assert found[found >= 0].tolist() == expected


@pytest.mark.parametrize("repeat", [0, 0.4])
def test_a_mix_beats_each_of_its_parts_where_taste_and_fashion_both_matter(repeat):
    dataset = read_dataset(shop_log(users=1500, items=360, visits=8, repeat=repeat, taste=0.5))
    split = Split(method="rolling", periods=1, seen_again="allow" if repeat else "drop")
    ours, *others = (
        evaluate(dataset, variant_named(name).candidates, Protocol(split=split)).values[
            "AR", "NDCG@10"
        ]
        for name in ("Mix(members=[RP3beta-recent])", "RP3beta-recent", "Trending", "BuyAgain")
    )
    assert ours > 1.05 * max(others)


@pytest.mark.parametrize(("taste", "leader"), [(0, "Trending"), (1, "RP3beta-recent")])
def test_the_shares_name_what_drives_the_data(taste, leader):
    train = read_dataset(shop_log(users=1000, items=240, visits=6, taste=taste)).interactions
    shares = Mix(members="RP3beta-recent").fit(train, 0).shares
    assert shares[leader] > 0.7
    assert sum(shares.values()) == pytest.approx(1)


def test_the_starting_weights_ignore_a_family_that_is_left_out():
    table = pd.read_parquet(experience.PATH)
    rows = table.query("kind == 'timed' and detail == 'log' and family != 'amazon'")
    rows = rows.assign(weight=rows.groupby(["family", "source"])["base"].transform("size") ** -0.5)
    ease, members = (
        np.average(part["base"], weights=part["weight"])
        for part in (rows.query("source == 'EASE'"), rows)
    )
    signals = [f"{member}: {form}" for form in FORMS for member in ("EASE-100", "SLIM")]
    found = experience.Experience("timed", ["amazon"]).starting_weights(signals)
    assert found[0, :2] == pytest.approx([2 * ease, 2 * members])


def test_a_name_can_hold_its_parameters():
    [mix] = variant_named("Mix(horizon=2w, members=[EASE-30, NextItem], repeats=True)").candidates
    assert mix == Mix(horizon=14 * 86_400, members=("EASE-30", "NextItem"), repeats=True)
    for variant in AlgorithmEntry(name="SLIM-15", grid={"neighbours": [None, 5]}).variants(0):
        assert variant_named(variant.name).candidates == variant.candidates


def test_a_mix_goes_stale_with_its_members():
    [part] = variant_named("Mix(members=[EASE-30])").definition["parts"]
    assert part == variant_named("EASE-30").definition


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Mix(members=[UIB])", "must be rankers"),
        ("Mix(members=[EAS])", "nearest"),
        ("Mix(a=[)", "such as"),
    ],
)
def test_a_mix_that_cannot_be_is_refused(name, message):
    with pytest.raises(ValueError, match=message):
        variant_named(name)
