from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cfmeta.algorithms.averages import LearntBaseline, UserItemBaseline
from cfmeta.algorithms.base import Size
from cfmeta.algorithms.kernels import co_ratings
from cfmeta.algorithms.rating_knn import RatingItemKNN, RatingUserKNN
from cfmeta.algorithms.slope_one import SlopeOne
from cfmeta.datasets.interactions import COLD, Interactions
from tests.synthetic import random_ratings

KINDS = [RatingItemKNN, RatingUserKNN]


def make(density=0.2):
    """Half stars from −2 to 2.5, so that some ratings are 0 and some negative."""
    train = random_ratings(1, 45, 35, density).compact.rows
    return replace(train, values=train.values - 2.5)


def dense(train):
    ratings = np.full((train.n_users, train.n_items), np.nan)
    ratings[train.users, train.items] = train.values
    return ratings


def scores_of(algorithm, train):
    """Every score, checked to be the same by pairs as by users."""
    model = algorithm.fit(train, 0)
    scores = model.score_users(np.arange(train.n_users, dtype=np.int32))
    users, items = np.divmod(np.random.default_rng(0).permutation(scores.size), train.n_items)
    by_pairs = model.score_pairs(users.astype(np.int32), items.astype(np.int32))
    np.testing.assert_allclose(by_pairs, scores[users, items], rtol=1e-5, atol=1e-4)
    return scores


def naive_similarity(x, y, knn):
    both = ~np.isnan(x + y)
    x, y, n = x[both], y[both], both.sum()
    if n < (1 if knn.similarity == "cosine" else 2):
        return 0
    if knn.similarity == "pearson":
        x, y = x - x.mean(), y - y.mean()
    shrunk = (n - 1) / (n - 1 + knn.shrinkage) if knn.shrinkage else 1
    return shrunk * x @ y / np.sqrt((x @ x) * (y @ y)) if x @ y > 1e-12 else 0


def naive_knn(train, knn):
    average = LearntBaseline() if knn.centre == "learnt" else UserItemBaseline()
    user_biases, item_biases = average.biases(train)
    ratings, baseline = dense(train), train.values.mean() + np.add.outer(user_biases, item_biases)
    if isinstance(knn, RatingItemKNN):
        ratings, baseline = ratings.T, baseline.T
    means = np.nanmean(ratings, axis=1, keepdims=True) + np.zeros_like(ratings)
    centres = means if knn.centre == "mean" else baseline
    compared = ratings - baseline if knn.similarity == "baseline" else ratings
    scores = centres.copy()
    for a, own in enumerate(compared):
        similar = np.float32([naive_similarity(own, other, knn) for other in compared])
        similar[a] = 0
        order = np.argsort(-similar, kind="stable")[: np.count_nonzero(similar)]
        for column, offers in enumerate((ratings - centres).T):
            chosen = order[~np.isnan(offers[order])][: knn.neighbours]
            if len(chosen):
                weights = similar[chosen]
                scores[a, column] += weights @ offers[chosen] / (weights.sum() + knn.damping)
    return scores.T if isinstance(knn, RatingItemKNN) else scores


def surprise_scores(name, train, tmp_path, monkeypatch, **options):
    monkeypatch.setenv("SURPRISE_DATA_FOLDER", str(tmp_path))
    import surprise

    frame = pd.DataFrame({"user": train.users, "item": train.items, "rating": train.values})
    data = surprise.Dataset.load_from_df(frame, surprise.Reader(rating_scale=(0, 10)))
    peer = getattr(surprise, name)(**options).fit(data.build_full_trainset())
    pairs = np.argwhere(np.isnan(dense(train))).tolist()
    return [peer.predict(user, item, clip=False).est for user, item in pairs]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("density", [0.06, 0.3])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"neighbours": 3, "centre": "mean"},
        {"neighbours": 2, "similarity": "pearson", "shrinkage": 0, "damping": 0},
        {"neighbours": 4, "similarity": "cosine", "shrinkage": 0, "centre": "mean"},
    ],
)
def test_knn_matches_the_naive_loops(kind, density, settings):
    train, knn = make(density), kind(**settings)
    np.testing.assert_allclose(scores_of(knn, train), naive_knn(train, knn), atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("peer", "measure", "settings"),
    [
        ("KNNBaseline", "pearson_baseline", {"neighbours": 5, "shrinkage": 100}),
        # Surprise breaks ties in another order, so these keep every neighbour.
        ("KNNBaseline", "cosine", {"neighbours": 99, "similarity": "cosine"}),
        ("KNNWithMeans", "pearson", {"neighbours": 99, "similarity": "pearson", "centre": "mean"}),
    ],
)
def test_knn_matches_surprise(kind, peer, measure, settings, tmp_path, monkeypatch):
    train = random_ratings(2, 40, 30, 0.4).compact.rows
    knn = kind(**{"damping": 0, "shrinkage": 0, "centre": "baseline", **settings})
    similarity = {"name": measure, "user_based": kind is RatingUserKNN}
    expected = surprise_scores(
        peer, train, tmp_path, monkeypatch, k=knn.neighbours, sim_options=similarity, verbose=False
    )
    np.testing.assert_allclose(scores_of(knn, train)[np.isnan(dense(train))], expected, atol=1e-4)


def test_slope_one_by_hand_with_half_stars():
    train = Interactions.from_codes(
        [0, 0, 0, 1, 1, 2, 2], [0, 1, 2, 0, 1, 1, 2], [4.5, 4, 2, 3, 3.5, 0, 1.5]
    )
    # Item 0 lies 0 above item 1 (two users) and 2.5 above item 2 (one user).
    assert scores_of(SlopeOne(damping=0), train)[2, 0] == pytest.approx((2 * 0 + 4) / 3)
    assert scores_of(SlopeOne(damping=0, weighted=False), train)[2, 0] == pytest.approx(0.75 + 1.25)
    assert scores_of(SlopeOne(damping=2), train)[2, 0] == pytest.approx((4 + 2 * 0.75) / 5)


@pytest.mark.parametrize("density", [0.06, 0.3])
def test_weighted_slope_one_matches_dense_matrices(density):
    train = make(density)
    ratings = dense(train)
    rated, filled = 1.0 * ~np.isnan(ratings), np.nan_to_num(ratings)
    counts = rated.T @ rated * (1 - np.eye(train.n_items))
    totals = rated @ (rated.T @ filled - filled.T @ rated) + filled @ counts
    expected = (totals + 3 * np.nanmean(ratings, axis=1, keepdims=True)) / (rated @ counts + 3)
    np.testing.assert_allclose(scores_of(SlopeOne(damping=3), train), expected, atol=1e-5)


def test_plain_slope_one_matches_surprise(tmp_path, monkeypatch):
    train = random_ratings(2, 40, 30, 0.2).compact.rows
    # Surprise truncates ratings, so it gets half stars doubled.
    doubled = replace(train, values=2 * train.values)
    expected = surprise_scores("SlopeOne", doubled, tmp_path, monkeypatch)
    scores = scores_of(SlopeOne(weighted=False, damping=0), train)
    np.testing.assert_allclose(2 * scores[np.isnan(dense(train))], expected, atol=1e-4)


@pytest.mark.parametrize(("scale", "shift"), [(20, -7), (0.1, 0.3), (1, 100)])
@pytest.mark.parametrize(
    "algorithm",
    [
        SlopeOne(),
        RatingItemKNN(neighbours=3),
        RatingUserKNN(neighbours=3),
        RatingItemKNN(neighbours=3, similarity="pearson", centre="mean", shrinkage=0, damping=0),
        RatingUserKNN(neighbours=3, similarity="pearson", shrinkage=0, damping=0),
    ],
    ids=repr,
)
def test_scores_follow_a_change_of_scale(algorithm, scale, shift):
    train = make()
    moved = scores_of(algorithm, replace(train, values=scale * train.values + shift))
    np.testing.assert_allclose((moved - shift) / scale, scores_of(algorithm, train), atol=1e-4)


@pytest.mark.parametrize("kind", [*KINDS, SlopeOne])
def test_cold_pairs_get_the_baseline(kind):
    train = make()
    user_biases, item_biases = LearntBaseline().biases(train)
    scores = kind().fit(train, 0).score_cold(np.int32([3, COLD, COLD]), np.int32([COLD, 4, COLD]))
    expected = train.values.mean() + np.array([user_biases[3], item_biases[4], 0])
    np.testing.assert_allclose(scores, expected, atol=1e-6)


@pytest.mark.parametrize("kind", [RatingItemKNN, RatingUserKNN, SlopeOne])
def test_ranking_is_guessed_to_be_slow_on_dense_data_only(kind):
    dense, sparse = Size(6000, 4000, 10**6), Size(20_000, 12_000, 170_000)
    assert kind().cost(dense).seconds_per_score > 100 * kind().cost(sparse).seconds_per_score


def test_a_full_cache_changes_no_score(monkeypatch):
    expected = scores_of(RatingItemKNN(), make())
    monkeypatch.setattr(co_ratings, "_CACHE_BYTES", 200)
    np.testing.assert_array_equal(scores_of(RatingItemKNN(), make()), expected)


@pytest.mark.parametrize("has_popular_items", [False, True])
def test_similarities_span_several_tiles(has_popular_items):
    random = np.random.default_rng(0)
    shares = np.where(np.arange(30) < 5 * has_popular_items, 0.5, 0.1)
    rated = random.random((co_ratings._TILE + 900, 30)) < shares
    rated[0] = True
    users, items = np.nonzero(rated)
    train = Interactions.from_codes(users, items, random.integers(1, 6, len(users))).compact.rows
    ratings, knn = dense(train), RatingUserKNN(similarity="pearson", shrinkage=5)
    codes, values = co_ratings.Comparer(co_ratings.CoRatings.of(train, train.values)).similarities(
        0, "pearson", 5, 2
    )
    expected = np.array([0] + [naive_similarity(ratings[0], other, knn) for other in ratings[1:]])
    assert expected[co_ratings._TILE :].any()
    np.testing.assert_allclose(np.bincount(codes, values, train.n_users), expected, atol=1e-6)
