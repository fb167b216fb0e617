"""The time-aware algorithms, against formulas over plain tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cfmeta.algorithms import timeline
from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.algorithms.histories import Fading, Weighting
from cfmeta.algorithms.training import train_model
from cfmeta.datasets.interactions import Events
from tests.synthetic import random_ratings, shop_log

LOG = shop_log(users=60, items=36, repeat=0.3)
DAY = 86_400


def events_of(frame, feedback="log"):
    frame = frame.sort_values(["user", "item", "timestamp"])
    users, items = (frame[column].to_numpy(np.int32) for column in ("user", "item"))
    values, times = np.ones(len(frame)), frame["timestamp"].to_numpy(float)
    return Events(users, items, values, users.max() + 1, items.max() + 1, feedback, times)


def events_at(*rows):
    return events_of(pd.DataFrame(rows, columns=["user", "item", "timestamp"]))


def scores(name, train, **parameters):
    model = BUILTIN[name](**parameters).fit(train, 0)
    return model.score_users(np.arange(train.n_users, dtype=np.int32))


TRAIN = events_of(LOG).merged()
TENTH = timeline.tenth(TRAIN)


def fade(times, half_life):
    return 0.5 ** ((LOG["timestamp"].max() - times) / TENTH / half_life)


def matrix(series):
    return series.unstack(fill_value=0).to_numpy()


LATEST = LOG.groupby(["user", "item"])["timestamp"].max()


@pytest.mark.parametrize(
    ("counts", "span"),
    [
        ([10] * 10, 1),
        ([1] * 100, 10),
        ([50, 41, 8, 1], 2),
        ([50, 30, 19, 1], 1),
        ([1, 99], 1),
        ([9], 1),
    ],
)
def test_a_tenth_is_the_nearest_share_that_keeps_each_time_whole(counts, span):
    times = np.repeat(np.arange(len(counts)), counts)
    assert timeline.tenth(events_at(*((row, 0, t) for row, t in enumerate(times)))) == span


def test_periods_end_with_the_last_event_and_leave_some_before():
    events = events_at(*((0, day, day) for day in range(7)))
    found = [timeline.around(events, *period) for period in timeline.periods(events, 2)]
    assert [later.times.tolist() for _, later in found] == [[5, 6], [3, 4], [1, 2]]
    assert [earlier.times.max() for earlier, _ in found] == [4, 2, 0]


@pytest.mark.parametrize(("again", "expected"), [(0, False), (1, False), (2, True)])
def test_repeats_count_from_a_twentieth_of_returning_users_pairs(again, expected):
    earlier = [(user, item, item) for user in range(30) for item in range(18)]
    later = [(user, 0 if user < again else 50, 100) for user in range(30)]
    newcomers = [(user, 0, time) for user in range(30, 45) for time in (100, 100)]
    assert timeline.has_repeats(events_at(*earlier, *later, *newcomers)) is expected


def test_recency_follows_the_mean_rank_from_the_end():
    later = LATEST.groupby("user").rank(ascending=False) - 1
    assert_allclose(Weighting(0.7).weights(TRAIN), (1 + later) ** -0.7, rtol=1e-6)


def test_trending_counts_each_user_once_at_their_latest_event():
    expected = fade(LATEST, 0.4).groupby("item").sum()
    assert_allclose(scores("Trending", TRAIN, half_life=0.4)[3], expected, rtol=1e-5)


def test_buy_again_counts_occasions_and_then_follows_the_trend():
    occasions = LOG.drop_duplicates()
    assert len(occasions) < len(LOG)
    own = matrix(
        fade(occasions.set_index(["user", "item"])["timestamp"], 2).groupby(level=[0, 1]).sum()
    )
    trend = fade(LATEST, 2).groupby("item").sum().to_numpy()
    expected = np.where(own > 0, own, -1 / (1 + trend))
    assert_allclose(scores("BuyAgain", TRAIN, half_life=2), expected, rtol=1e-5)


def test_next_item_votes_by_distance_and_direction():
    votes, totals = np.zeros((36, 36)), np.full(36, 1e-3)
    for _, own in LOG.sort_values(["timestamp", "item"]).groupby("user"):
        items, times = own["item"].to_numpy(), own["timestamp"].to_numpy()
        for here, weight in enumerate(fade(times, 3) / len(own) ** 0.3):
            totals[items[here]] += weight
            for there in np.flatnonzero(
                (abs(np.arange(len(own)) - here) <= 2) & (items != items[here])
            ):
                direction = 0.6 + 0.4 * np.sign(times[there] - times[here])
                votes[items[here], items[there]] += weight * direction / abs(there - here) ** 0.5
    expected = (matrix(LATEST) > 0) @ (votes / np.outer(totals**0.6, totals**0.2))
    found = scores("NextItem", TRAIN, window=2, backwards=0.2, half_life=3, recency=0)
    assert_allclose(np.nan_to_num(found), expected, rtol=1e-4)


def test_ease_fades_its_gram_matrix():
    roots = np.sqrt(matrix(fade(LATEST, 2)))
    inverse = np.linalg.inv(roots.T @ roots + 5 * np.eye(36))
    expected = (roots > 0) @ (np.eye(36) - inverse / inverse.diagonal())
    assert_allclose(scores("EASE", TRAIN, regularisation=5, half_life=2), expected, atol=1e-5)


def test_item_knn_fades_its_overlaps():
    roots = np.sqrt(matrix(fade(LATEST, 2)))
    counts = (roots > 0).sum(axis=0)
    cosines = roots.T @ roots / np.sqrt(np.outer(counts, counts)) * (1 - np.eye(36))
    found = scores("ItemKNN", TRAIN, shrinkage=0, asymmetry=0.5, half_life=2)
    assert_allclose(np.nan_to_num(found), (roots > 0) @ cosines, rtol=1e-4)


def test_thinning_keeps_rows_by_their_weight_and_leaves_nobody_without():
    rows = random_ratings(users=500, items=200)
    rows = replace(
        rows, times=np.random.default_rng(0).integers(0, 3, len(rows)) * 1.0
    ).compact.rows
    kept = Fading(2.0, 1.0).thinned(rows, 0)
    shares = np.bincount(kept.times.astype(int)) / np.bincount(rows.times.astype(int))
    assert_allclose(shares, [0.25, 0.5, 1], atol=0.04)
    assert min(kept.user_counts.min(), kept.item_counts.min()) > 0


@pytest.mark.parametrize(
    "name", ["RP3beta", "UserKNN", "SLIM", "WRMF", "ALS", "PureSVD", "pLSA", "BPRMF"]
)
def test_a_half_life_favours_what_sold_lately(name):
    train = events_of(shop_log(taste=0, days=100, items=120)).merged().compact.rows
    plain, recent = (np.nan_to_num(scores(name, train, half_life=h)).mean(0) for h in (None, 1))
    gain = (recent - recent.mean()) / recent.std() - (plain - plain.mean()) / plain.std()
    assert gain[90:105].mean() > gain[10:60].mean() + 0.5


def test_without_times_the_rules_count_plainly():
    train = replace(TRAIN, times=None)
    assert_array_equal(scores("Trending", train)[0], train.item_counts)
    assert_array_equal(scores("BuyAgain", train)[train.users, train.items], train.values)


def test_drifting_biases_follow_an_item_that_got_worse():
    rows = random_ratings(users=400, items=40, density=0.5).compact.rows
    times = np.random.default_rng(0).random(len(rows))
    values = rows.values - 2 * ((rows.items == 0) & (times > 0.7))
    train, users = replace(rows, times=times, values=values), np.arange(400, dtype=np.int32)
    plain, drifting = (
        train_model(BUILTIN[name](), train).score_users(users).mean(axis=0)
        for name in ("LearntBaseline", "Drifting")
    )
    assert drifting[0] < plain[0] - 0.7
    assert_allclose(drifting[1:], plain[1:], atol=0.4)


def test_histories_are_in_order_of_time_and_ties_in_order_of_rows():
    rows = random_ratings(seed=2, users=300, items=70, density=0.3)
    random = np.random.default_rng(2)
    rows = rows.take(random.random(len(rows)) < rows.users / 300)
    rows = replace(rows, times=random.integers(12, size=len(rows)).astype(float))
    assert_array_equal(timeline.chronological(rows), np.lexsort((rows.times, rows.users)))
