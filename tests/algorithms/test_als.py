from dataclasses import replace

import numpy as np
import pytest

from cfmeta.algorithms.als import ALS, WRMF
from cfmeta.algorithms.kernels.least_squares import improve
from cfmeta.algorithms.kernels.sgd import initial_factors
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Diverged
from tests.synthetic import random_ratings

TRAIN = random_ratings().compact.rows
COUNTS = replace(TRAIN, values=np.ceil(TRAIN.values**2), feedback="counts")
USERS = np.arange(TRAIN.n_users, dtype=np.int32)


def dense_solve(extra_confidence, ridges, fixed):
    solutions = []
    for extra, ridge in zip(extra_confidence, ridges, strict=True):
        weighted = fixed.T * (1 + extra)
        matrix = weighted @ fixed + ridge * np.eye(fixed.shape[1])
        solutions.append(np.linalg.solve(matrix, weighted @ (extra > 0)))
    return np.array(solutions)


def dense_problems(algorithm, rows):
    systems = algorithm.systems(rows)
    return rows.matrix(systems.weights).toarray().astype(float), systems.ridges


@pytest.mark.parametrize("factors", [1, 10, 16, 17, 64, 100])
def test_a_half_round_reaches_the_dense_solution(factors):
    algorithm = ALS(alpha=4, regularisation=0.5, confidence="log")
    random = np.random.default_rng(0)
    users, items = (initial_factors(random, n, factors) for n in (TRAIN.n_users, TRAIN.n_items))
    fixed = items[:, :factors].astype(float)
    expected = dense_solve(*dense_problems(algorithm, COUNTS), fixed) @ fixed.T
    improve(algorithm.systems(COUNTS), users, items, factors, 200, 1e-6)
    np.testing.assert_allclose(users @ items.T, expected, atol=1e-4)


@pytest.mark.parametrize(("factors", "alpha"), [(10, 1), (3, 20), (64, 1)])
def test_wrmf_follows_exact_alternation(factors, alpha):
    owns = TRAIN.matrix(np.ones(len(TRAIN))).toarray()
    items = initial_factors(np.random.default_rng(5), TRAIN.n_items, factors)[:, :factors]
    for _ in range(15):
        users = dense_solve(alpha * owns, [0.015] * TRAIN.n_users, items.astype(float))
        items = dense_solve(alpha * owns.T, [0.015] * TRAIN.n_items, users)
    errors = WRMF(factors=factors, alpha=alpha).fit(TRAIN, 5).score_users(USERS) - users @ items.T
    assert np.linalg.norm(errors) < 0.01 * np.linalg.norm(users @ items.T)


def test_every_round_of_few_steps_lowers_the_loss():
    settings = {"factors": 8, "regularisation": 3, "alpha": 10}
    extra, user_ridges = dense_problems(ALS(**settings), TRAIN)
    item_ridges = ALS(**settings).systems(TRAIN.transposed).ridges
    losses = []
    for epochs in range(1, 8):
        model = ALS(**settings, epochs=epochs, steps=1).fit(TRAIN, 0)
        penalty = user_ridges @ model.user_vectors**2 + item_ridges @ model.item_vectors**2
        errors = (extra > 0) - model.score_users(USERS)
        losses.append(np.sum((1 + extra) * errors**2) + penalty.sum())
    assert (np.diff(losses) < 0).all()


def test_weights_and_penalties_by_hand():
    rows = replace(Interactions.from_codes([0, 0, 1], [0, 1, 1], [1, 7, 3]), feedback="counts")
    systems = ALS(alpha=4, regularisation=8, confidence="log").systems(rows)
    # log₂(1 + count) is 1, 3 and 2, and the users' total weights are 2 + 8 and 2 + 4.
    np.testing.assert_allclose(systems.weights, [2, 6, 4], rtol=1e-6)
    np.testing.assert_allclose(systems.ridges, [10, 6], rtol=1e-6)
    assert ALS(regularisation=8, frequency_exponent=0).systems(rows).ridges.tolist() == [8, 8]


def test_only_counts_are_weights_and_only_on_request():
    plain = ALS().fit(TRAIN, 0).score_users(USERS)
    np.testing.assert_array_equal(ALS().fit(COUNTS, 0).score_users(USERS), plain)
    np.testing.assert_array_equal(ALS(confidence="log").fit(TRAIN, 0).score_users(USERS), plain)
    assert not np.allclose(ALS(confidence="log").fit(COUNTS, 0).score_users(USERS), plain)


def test_counts_of_zero_add_no_confidence():
    zeros = replace(COUNTS, values=np.zeros(len(COUNTS)))
    assert not ALS(confidence="log").systems(zeros).weights.any()


def test_overflow_is_reported():
    with pytest.raises(Diverged):
        WRMF(alpha=1e30).fit(TRAIN, 0)
