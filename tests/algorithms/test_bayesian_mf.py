from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cfmeta.algorithms.averages import LearntBaseline
from cfmeta.algorithms.bayesian_mf import BayesianMF
from cfmeta.algorithms.kernels.gibbs import Side, _draw_implicit
from cfmeta.algorithms.kernels.layout import LEFT, RIGHT, Layout
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.training import train_model
from cfmeta.datasets.interactions import Interactions
from cfmeta.simd import padded_zeros
from tests.synthetic import random_ratings


def assert_drawn_from(draws, precision, pull):
    """From the normal with this precision matrix, and the mean precision⁻¹ · pull."""
    standard = (draws - np.linalg.solve(precision, pull)) @ np.linalg.cholesky(precision)
    assert_allclose(standard.mean(axis=0), 0, atol=0.1)
    assert_allclose(np.cov(standard.T), np.eye(len(pull)), atol=0.12)


@pytest.mark.parametrize("factors", [3, 17])
def test_vectors_are_drawn_from_their_posterior(factors):
    random, layout, counts = np.random.default_rng(0), Layout(factors), [37, 16, 1]
    items = np.concatenate([np.arange(count) for count in counts])
    ratings = SparseRows.of(np.cumsum([0, *counts]), items, random.normal(size=len(items)), 37)
    other = layout.on_side(layout.random(random, 37, 1.0), RIGHT)
    other[:, layout.bias_column(RIGHT)] = biases = random.normal(size=37)
    side, draws = Side(ratings, layout, LEFT, random), []
    sharpness, side.sharpness[:] = random.uniform(0.5, 2, 37).astype(np.float32), [1, 0.7, 1.5]
    for _ in range(4000):
        squares = side.draw_vectors(other, sharpness, 2.0)
        draws.append(side.table[:3, : factors + 1].copy())

    predictions = (side.table @ other.T)[np.repeat(range(3), counts), items]
    errors = (ratings.values - predictions) * sharpness[items] * side.sharpness.repeat(counts)
    assert squares == pytest.approx(np.square(errors).sum(), rel=1e-4)
    for user, values in enumerate(np.split(ratings.values, np.cumsum(counts)[:-1])):
        partners = other[: len(values), : factors + 1].astype(float)
        weighted = 2 * (side.sharpness[user] * sharpness[: len(values)]) ** 2 * partners.T
        precision = weighted @ partners + 25 * np.eye(factors + 1)
        pull = weighted @ (values - biases[: len(values)])
        assert_drawn_from(np.array(draws)[:, user], precision, pull)


def test_implicit_vectors_are_drawn_from_their_posterior():
    random, rows = np.random.default_rng(0), random_ratings(0, 30, 6, 0.4).compact.rows
    bags = rows.matrix(rows.user_counts[rows.users] ** -0.5)
    holders = SparseRows.of(bags.indptr, bags.indices, bags.data, rows.n_items).transposed()
    vectors = random.normal(size=(rows.n_users, 32)).astype(np.float32)
    precisions = random.uniform(1, 5, (2, 32)).astype(np.float32)
    implicit, deviations, draws = padded_zeros(rows.n_items, 32), vectors.copy(), []
    for noise in random.standard_normal((4000, *implicit.shape), np.float32):
        _draw_implicit(holders, implicit, deviations, precisions, noise)
        draws.append(implicit.copy())

    assert_allclose(deviations, vectors - bags @ implicit, atol=1e-3)
    for column in (0, 21):
        of_rows, own = precisions[:, column]
        precision = of_rows * (bags.T @ bags).toarray() + own * np.eye(rows.n_items)
        pull = of_rows * bags.T @ vectors[:, column]
        assert_drawn_from(np.array(draws)[:, :, column], precision, pull)


def test_predictions_follow_the_rating_scale():
    train = random_ratings().compact.rows
    users = np.arange(train.n_users, dtype=np.int32)
    plain, moved = (
        BayesianMF(epochs=20).fit(rows, 0).score_users(users)
        for rows in (train, replace(train, values=200 * train.values - 70))
    )
    assert_allclose((moved + 70) / 200, plain, atol=1e-3)


def test_constant_ratings_are_predicted_for_anyone():
    train = random_ratings()
    train = replace(train, values=np.full(len(train), 3.5), n_users=train.n_users + 1)
    scores = train_model(BayesianMF(epochs=3), train).score_users(np.array([0, train.n_users - 1]))
    assert (scores == 3.5).all()


def test_what_users_chose_to_rate_reveals_their_taste():
    """Each user rates mostly their own group's items, too few to learn a vector from."""
    random = np.random.default_rng(0)
    loved = (np.arange(1500) % 2)[:, None] == np.arange(40) % 2
    users, items = np.nonzero(random.random(loved.shape) < np.where(loved, 0.25, 0.04))
    ratings = 2.0 * loved[users, items] + random.normal(size=len(users))
    train = Interactions.from_codes(users, items, ratings)

    def error(algorithm):
        return np.std(train_model(algorithm, train).score_users(np.arange(1500)) - 2.0 * loved)

    assert error(BayesianMF()) < 0.8 * min(
        map(error, (BayesianMF(implicit=False), LearntBaseline()))
    )
