import numpy as np
import pytest
from numpy.testing import assert_allclose

from cfmeta.algorithms.averages import (
    GlobalAverage,
    ItemAverage,
    UserAverage,
    UserItemBaseline,
    self_regularised_biases,
)
from cfmeta.datasets.interactions import COLD, Interactions
from tests.synthetic import random_ratings

SMALL = Interactions.from_codes([0, 0, 1, 1], [0, 1, 0, 2], [4.5, 3.5, 0.5, 1.5])


@pytest.mark.parametrize(
    ("algorithm", "known", "cold"),
    [
        (GlobalAverage(), [[2.5, 2.5, 2.5], [2.5, 2.5, 2.5]], [2.5, 2.5, 2.5]),
        (ItemAverage(), [[2.5, 3.5, 1.5], [2.5, 3.5, 1.5]], [2.5, 3.5, 2.5]),
        (UserAverage(), [[4, 4, 4], [1, 1, 1]], [4, 2.5, 2.5]),
        # Items come first, with biases 0, ½ and −½; the users' are then ±2.5 / (2 + 3).
        (
            UserItemBaseline(user_regularisation=3, item_regularisation=1, epochs=1),
            [[3, 3.5, 2.5], [2, 2.5, 1.5]],
            [3, 3, 2.5],
        ),
    ],
)
def test_scores_match_hand_calculations(algorithm, known, cold):
    model = algorithm.fit(SMALL, 0)
    assert_allclose(model.score_users(np.int32([0, 1])), known)
    assert_allclose(model.score_cold(np.int32([0, COLD, COLD]), np.int32([COLD, 1, COLD])), cold)


def test_the_baseline_converges_to_ridge_regression():
    train = random_ratings().compact.rows
    design = np.hstack((np.eye(train.n_users)[train.users], np.eye(train.n_items)[train.items]))
    penalties = np.diag([15] * train.n_users + [10] * train.n_items)
    deviations = train.values - train.values.mean()
    expected = np.linalg.solve(design.T @ design + penalties, design.T @ deviations)
    assert_allclose(np.concatenate(UserItemBaseline(epochs=50).biases(train)), expected, atol=1e-9)


def test_estimated_penalties_are_the_planted_ratios_of_variances():
    random = np.random.default_rng(0)
    users, items = np.nonzero(random.random((3000, 3000)) < 0.005)
    user_biases, item_biases = random.normal(scale=[[1 / 2], [1 / 4]], size=(2, 3000))
    ratings = user_biases[users] + item_biases[items] + random.normal(size=len(users))
    _, penalties = self_regularised_biases(Interactions.from_codes(users, items, ratings))
    assert_allclose(penalties, [4, 16], rtol=0.15)
