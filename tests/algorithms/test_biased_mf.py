from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cfmeta.algorithms.averages import UserItemBaseline
from cfmeta.algorithms.mf import BiasedMF
from cfmeta.algorithms.training import train_model
from tests.synthetic import random_ratings

RATINGS = random_ratings(users=300, items=120)
NOISE = replace(RATINGS, values=np.random.default_rng(0).permutation(RATINGS.values))


def held_out_rmse(algorithm, rows):
    is_test = np.arange(len(rows)) % 5 == 0
    test = rows.take(is_test)
    scores = train_model(algorithm, rows.take(~is_test)).score_pairs(test.users, test.items)
    return np.sqrt(np.mean((scores - test.values) ** 2))


@pytest.mark.parametrize(("scale", "shift"), [(20, 0), (1, -3), (1e-4, 0), (1e6, 5e6)])
def test_scores_follow_a_change_of_scale(scale, shift):
    def scores(ratings):
        model = train_model(BiasedMF(), replace(RATINGS, values=ratings, n_items=121))
        return model.score_users(np.arange(300, dtype=np.int32))

    moved = scores(RATINGS.values * scale + shift)
    assert_allclose((moved - shift) / scale, scores(RATINGS.values), atol=1e-3)


def test_it_finds_planted_tastes():
    assert held_out_rmse(BiasedMF(), RATINGS) < 0.6 * held_out_rmse(UserItemBaseline(), RATINGS)


def test_stopping_early_keeps_it_from_learning_noise():
    loose = {"regularisation": 0, "shrinkage": 0}
    baseline = held_out_rmse(UserItemBaseline(), NOISE)
    assert held_out_rmse(BiasedMF(**loose), NOISE) < 1.005 * baseline
    assert held_out_rmse(BiasedMF(**loose, validation_share=0), NOISE) > 1.1 * baseline


def test_validation_rows_are_learned_from_too():
    # Every user has one rating, so one that was only held out would be predicted as the mean.
    ratings = np.resize([1.0, 5.0], 400)
    train = RATINGS.from_codes(np.arange(400), np.zeros(400), ratings)
    scores = BiasedMF(validation_share=0.5).fit(train, 0).score_pairs(train.users, train.items)
    assert ((scores - 3) * np.sign(ratings - 3) > 0.1).all()


def test_heavy_tails_do_not_make_it_diverge():
    ratings = RATINGS.values.copy()
    ratings[1::2000] = 1e6
    rows = replace(RATINGS, values=ratings)
    algorithm = BiasedMF(validation_share=0)
    assert held_out_rmse(algorithm, rows) < 2 * held_out_rmse(UserItemBaseline(), rows)
