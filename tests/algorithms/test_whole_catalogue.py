"""EASE and SLIM past the dense limit, and EASE's normalisation."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls

from cfmeta.algorithms import ease
from cfmeta.algorithms.contract import AlgorithmContract
from cfmeta.algorithms.ease import EASE
from cfmeta.algorithms.kernels import neighbourhoods
from cfmeta.algorithms.slim import SLIM
from cfmeta.datasets.interactions import Interactions
from cfmeta.threads import use_threads
from tests.synthetic import random_ratings

NORMALISED = {"dropout": 0.6, "user_damping": 0.3, "item_damping": 0.15}


class TestEveryForm(AlgorithmContract):
    @pytest.fixture(
        autouse=True,
        params=[EASE(dense_limit=0), EASE(**NORMALISED), SLIM(dense_limit=0, regularisation=0)],
    )
    def _choose(self, request):
        self.algorithm = request.param


def all_scores(algorithm, train):
    scores = algorithm.fit(train, 0).score_users(np.arange(train.n_users, dtype=np.int32))
    return np.nan_to_num(scores)


def regressions(train, ridge, solve, k=None, dropout=0, user_damping=0, item_damping=0):
    """Scores from one regression an item, on all others or on the `k` that would gain most.

    Also marks the items whose `k` neighbours no tie decided.
    """
    x = train.matrix(np.ones(len(train))).toarray()
    gram = x.T * x.sum(axis=1) ** -float(user_damping) @ x
    gram += np.diag(ridge + dropout / (1 - dropout) * gram.diagonal())
    weights, is_clear = np.zeros_like(gram), np.ones(len(gram), bool)
    for item in range(len(gram)):
        others = np.delete(np.arange(len(gram)), item)
        if k:
            gains = gram[item] / np.sqrt(gram.diagonal())
            others = others[np.argsort(-gains[others])]
            is_clear[item] = not 0 < gains[others[k - 1]] < 1.0001 * gains[others[k]]
            others = others[:k][gains[others[:k]] > 0]
        if len(others):
            weights[others, item] = solve(gram[np.ix_(others, others)], gram[others, item])
    strengths = x.sum(axis=0) ** item_damping
    return x * strengths @ weights / strengths, is_clear


@pytest.fixture(params=[(200, 60, 0.25), (50, 90, 0.2), (300, 200, 0.015)], ids=str)
def train(request):
    return random_ratings(0, *request.param).compact.rows


@pytest.mark.parametrize("settings", [NORMALISED, *({key: 0.5} for key in NORMALISED)], ids=str)
def test_normalised_ease_is_a_weighted_ridge_regression(settings):
    train = random_ratings(0, 50, 70, 0.2).compact.rows
    expected = regressions(train, 5, np.linalg.solve, **settings)[0]
    model = EASE(regularisation=5, **settings)
    assert_allclose(all_scores(model, train), expected, atol=2e-5)
    assert_allclose(np.nan_to_num(model.fit(train, 0).score_histories(train)), expected, atol=2e-5)


@pytest.mark.parametrize("settings", [{}, NORMALISED], ids=str)
def test_sparse_ease_regresses_on_each_items_neighbours(train, settings, monkeypatch):
    monkeypatch.setattr(ease, "_TOLERANCE", 1e-6)
    expected, is_clear = regressions(train, 5, np.linalg.solve, 25, **settings)
    scores = all_scores(EASE(regularisation=5, dense_limit=20, neighbours=25, **settings), train)
    assert is_clear.sum() > 20
    assert_allclose(scores[:, is_clear], expected[:, is_clear].clip(0), atol=1e-4)


def test_sparse_slim_regresses_on_each_items_neighbours(train):
    def solve(gram, overlaps):
        lower = np.linalg.cholesky(gram)
        return nnls(lower.T, np.linalg.solve(lower, overlaps - 0.5))[0]

    expected, is_clear = regressions(train, 5, solve, 25)
    slim = SLIM(regularisation=5, dense_limit=20, neighbours=25, tolerance=1e-6)
    assert_allclose(all_scores(slim, train)[:, is_clear], expected[:, is_clear], atol=1e-4)


@pytest.mark.parametrize("kind", [EASE, SLIM])
def test_batches_and_threads_change_no_score(kind, train, monkeypatch):
    expected = all_scores(kind(dense_limit=0), train)
    monkeypatch.setattr(neighbourhoods, "_CELLS_AT_ONCE", 100)
    monkeypatch.setattr(neighbourhoods, "_ITEMS_AT_ONCE", 7)
    with use_threads(3):
        assert_array_equal(all_scores(kind(dense_limit=0), train), expected)


@pytest.mark.parametrize("kind", [EASE, SLIM])
def test_by_default_every_item_is_modelled_in_little_memory(kind):
    """A ring of 30,000 items, in which each user has two that are next to each other."""
    n = 30_000
    users = np.repeat(np.arange(n), 2)
    train = Interactions.from_codes(users, (users + np.arange(2 * n) % 2) % n)
    all_scores(kind(dense_limit=0), random_ratings().compact.rows)
    tracemalloc.start()
    model = kind().fit(train, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert "sparse approximation" in model.note
    scores = model.score_users(np.array([25_000], np.int32))[0]
    assert np.flatnonzero(scores > 0).tolist() == [24_999, 25_000, 25_001, 25_002]
