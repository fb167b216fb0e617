import itertools
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import entropy, rankdata

from cfmeta.algorithms.rating_knn import RatingUserKNN
from cfmeta.errors import Skipped
from cfmeta.evaluation.protocol import Protocol, RankingOptions
from cfmeta.evaluation.trial import judge_for
from cfmeta.users import neighbours, score_cache
from cfmeta.users.evidence import Evidence
from cfmeta.users.gammas import find_gamma
from cfmeta.users.neighbourhood import Neighbourhood
from cfmeta.users.neighbours import Sweep, goodness
from cfmeta.users.settings import Aggregation, NeighbourOptions, Selection
from tests.synthetic import dataset_of
from tests.users.data import dense, ratings

ROWS = ratings(users=24, items=16, density=0.6)
MATRIX = dense(ROWS)
RATED = ~np.isnan(MATRIX)
MEANS = np.nanmean(MATRIX, axis=1)
DEVIATIONS = MATRIX - MEANS[:, None]
USERS, ITEMS = (np.arange(size, dtype=np.int32) for size in MATRIX.shape)
SIZES, NEAREST = (1, 3, 7), 4
AGGREGATE = {
    "similarity": lambda gamma, similarity: similarity,
    "gamma": lambda gamma, similarity: gamma,
    "product": lambda gamma, similarity: gamma * similarity,
    "mean": lambda gamma, similarity: (gamma + similarity) / 2,
    "harmonic": lambda gamma, sim: 2 * gamma * sim / np.maximum(gamma + sim, np.float32(1e-30)),
}


def neighbourhood(among="raters", rows=ROWS):
    options = NeighbourOptions(k=SIZES, among=among, trust_neighbours=NEAREST)
    return Neighbourhood(Evidence(rows), options)


NEAR = neighbourhood()
# Checked against the definition below; the very same numbers keep ties the same.
SIMILARITIES = np.array([NEAR.dense(*NEAR.similar(user)) for user in USERS])


def nearest(user):
    positive = np.flatnonzero(SIMILARITIES[user])
    return sorted(positive, key=lambda other: -SIMILARITIES[user, other])[:NEAREST]


def cube(gamma):
    """Users × neighbours × items."""
    values = np.zeros((len(USERS), *MATRIX.shape), np.float32)
    for user in USERS:
        if gamma.by_item:
            values[user].T[RATED.T] = gamma.of_neighbours(user)
        else:
            values[user] = gamma.of_neighbours(user)[:, None]
    return values


def naive(user, item, k, among, gammas, selection, aggregation, mean=0, by_item=False, without=-1):
    similarities = SIMILARITIES[user]
    weights = AGGREGATE[aggregation](gammas, similarities)
    keys = {"similarity": similarities, "weight": weights}.get(selection, gammas)
    pool = [v for v in USERS if v not in (user, without) and keys[v] > np.float64(mean)]
    if not (by_item and among == "users" and selection == "similarity"):
        pool = [v for v in pool if weights[v] > 0 and (RATED[v, item] or among == "users")]
        pool = [v for v in pool if RATED[v, item] or not by_item]
    pool.sort(key=lambda v: (-keys[v], 0 if by_item else -similarities[v]))
    chosen = [v for v in pool[: k or None] if RATED[v, item] and weights[v] > 0]
    if not chosen:
        return np.nan
    return MEANS[user] + weights[chosen] @ DEVIATIONS[chosen, item] / weights[chosen].sum()


def test_similarity_is_positive_pearson_over_shared_items():
    for user, other in itertools.permutations(USERS, 2):
        pair = MATRIX[[user, other]][:, RATED[user] & RATED[other]]
        expected = np.corrcoef(pair)[0, 1] if pair.size and np.ptp(pair, axis=1).all() else 0
        assert SIMILARITIES[user, other] == pytest.approx(max(expected, 0), abs=1e-6)


@pytest.mark.parametrize("among", ["raters", "users"])
@pytest.mark.parametrize(
    ("name", "gathered"), [("expertise", 0), ("overlap", 0), ("item_trust", 0), ("item_trust", 1)]
)
def test_every_selection_and_aggregation_matches_the_formula(among, name, gathered, monkeypatch):
    monkeypatch.setattr(neighbours, "_GATHERED_SHARE", gathered)
    near, users = neighbourhood(among), USERS[:4]
    gamma = find_gamma(name, near)
    gammas = cube(gamma)
    for selection, aggregation in itertools.product(get_args(Selection), get_args(Aggregation)):
        sweep = Sweep(near, gamma, selection, aggregation)
        how = selection, aggregation, gamma.summary()[1] * (selection == "above_mean")
        expected = [
            naive(user, item, k, among, gammas[user, :, item], *how, name == "item_trust")
            for user, k, item in itertools.product(users, sweep.k, ITEMS)
        ]
        expected = np.reshape(expected, (len(users), len(sweep.k), len(ITEMS)))
        assert_allclose(sweep.score_users(users), expected, atol=1e-4, err_msg=str(how))
        pairs = sweep.score_pairs(np.repeat(users, len(ITEMS)), np.tile(ITEMS, len(users)))
        expected = np.where(np.isnan(expected), MEANS[users, None, None], expected)
        assert_allclose(pairs, np.hstack(expected), atol=1e-4, err_msg=str(how))


def test_scores_of_pairs_match_their_definitions():
    shared = RATED * 1.0 @ RATED.T * ~np.eye(len(USERS), dtype=bool)
    errors = np.nansum(np.abs(DEVIATIONS[:, None] - DEVIATIONS), axis=2) / np.maximum(shared, 1)
    expected = {
        "overlap": shared,
        "Herlocker": np.minimum(shared, 50) / 50,
        "McLaughlin": np.maximum(shared, 50) / 50,
        "trust_deviation": 1 - errors / np.ptp(ROWS.values),
    }
    for name, values in expected.items():
        gamma = find_gamma(name, neighbourhood())
        assert_allclose(cube(gamma)[:, :, 0], values * (shared > 0), atol=1e-6, err_msg=name)
        assert gamma.summary()[1] == pytest.approx(values[shared > 0].mean())
    found = find_gamma("global_trust_deviation", neighbourhood()).summary()[0]
    trust = expected["trust_deviation"]
    assert_allclose(found, [trust[u, nearest(u)].mean() if nearest(u) else 0 for u in USERS], 1e-5)


def test_scores_of_neighbours_match_their_definitions():
    agree = np.abs(MATRIX[:, None] - MATRIX) <= np.ptp(ROWS.values) / 4
    both = RATED[:, None] & RATED & ~np.eye(len(USERS), dtype=bool)[:, :, None]
    serves = np.array([np.isin(USERS, nearest(user)) for user in USERS])[:, :, None]
    agreed, asked = (agree & both & serves).sum(axis=0), (both & serves).sum(axis=0)
    with np.errstate(invalid="ignore"):
        profile = np.nan_to_num(agreed.sum(1) / asked.sum(1), nan=agreed.sum() / asked.sum())
        by_item = np.where(asked, agreed / asked, profile[:, None])
    credit = np.minimum(RATED.sum(axis=0) / 10, 1)
    own, common = np.nan_to_num(DEVIATIONS), (np.nanmean(MATRIX, 0) - np.nanmean(MATRIX)) * RATED
    lengths = np.linalg.norm(own, axis=1) * np.linalg.norm(common, axis=1)
    reach = RATED / RATED.sum(axis=1, keepdims=True) @ (RATED / RATED.sum(axis=0)).T
    n = len(USERS)
    expected = {
        "profile_trust": profile,
        "expertise": ((agree & both) * credit).sum(axis=(0, 2)) / both.sum(axis=(0, 2)),
        "trustworthiness": RATED.sum(axis=1) / 50 * np.abs((own * common).sum(axis=1)) / lengths,
        "mutual_information": np.log2(n * n) - entropy(0.6 * reach + 0.4 / n, base=2, axis=1),
    }
    for name, values in expected.items():
        assert_allclose(find_gamma(name, neighbourhood()).summary()[0], values, err_msg=name)
    assert_allclose(cube(find_gamma("item_trust", neighbourhood()))[0], by_item * RATED, rtol=1e-6)
    counts = find_gamma("count", neighbourhood()).of_neighbours(0)
    assert_allclose(counts, rankdata(RATED.sum(axis=1)) / n, rtol=1e-6)


def test_training_performance_prefers_a_predictable_neighbour():
    rows = ratings(users=80, items=60, density=0.6)
    erratic = rows.users < 10
    noise = np.random.default_rng(0).choice([0.5, 5], len(rows))
    near = neighbourhood(rows=replace(rows, values=np.where(erratic, noise, rows.values)))
    assert find_gamma("training_performance", near).of_neighbours(0)[:10].mean() < 0.15


@pytest.mark.parametrize("among", ["raters", "users"])
def test_goodness_is_the_rise_in_error_when_the_neighbour_is_removed(among):
    users, items = np.nonzero(~RATED)
    values = np.random.default_rng(0).integers(1, 6, len(users))
    test = type(ROWS).from_codes(users, items, values, shape=MATRIX.shape)

    def error(rows, without):
        resnick = NEAREST, among, SIMILARITIES[0], "similarity", "similarity"
        guesses = [naive(users[row], items[row], *resnick, without=without) for row in rows]
        guesses = np.where(np.isnan(guesses), MEANS[users[rows]], guesses)
        return np.abs(guesses.clip(ROWS.values.min(), ROWS.values.max()) - values[rows]).mean()

    others = [np.flatnonzero(users != user) for user in USERS]
    expected = [error(rows, user) - error(rows, -1) for user, rows in enumerate(others)]
    assert_allclose(goodness(neighbourhood(among), test), expected, atol=1e-6)


def test_resnick_is_the_plain_user_knn():
    plain = RatingUserKNN(neighbours=3, similarity="pearson", shrinkage=0, damping=0, centre="mean")
    users, items = (codes.astype(np.int32) for codes in np.nonzero(~RATED))
    expected = plain.fit(ROWS, 0).score_pairs(users, items)
    assert_allclose(Sweep(neighbourhood()).score_pairs(users, items)[1], expected, atol=1e-5)


@pytest.mark.parametrize("task", ["rating", "ranking"])
def test_a_sweep_equals_its_sizes_alone_whatever_fits_in_memory(task, monkeypatch):
    dataset = dataset_of(ratings(users=150, items=60))
    ranking = RankingOptions(designs=("AR", "1R"), negatives=10)
    judge = judge_for(dataset, Protocol(task=task, ranking=ranking))
    near = neighbourhood(rows=judge.fold.train)
    swept = Sweep(near).measure(judge)
    monkeypatch.setattr(score_cache, "CACHE_BYTES", 10_000)
    for k in SIZES:
        for key, alone in Sweep(near, k=(k,)).measure(judge)[k].items():
            assert swept[k][key].value == pytest.approx(alone.value)


def test_data_without_ratings_is_skipped():
    with pytest.raises(Skipped, match="needs ratings"):
        neighbourhood(rows=replace(ROWS, feedback="counts"))
