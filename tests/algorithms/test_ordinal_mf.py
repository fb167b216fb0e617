from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cfmeta.algorithms.bayesian_mf import BayesianMF
from cfmeta.algorithms.ordinal_mf import OrdinalChain, OrdinalMF, redraw
from cfmeta.algorithms.training import train_model
from cfmeta.algorithms.variants import variant_named
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import InputError
from tests.synthetic import random_ratings


@pytest.mark.parametrize(("low", "high"), [(-np.inf, 0), (0.5, 1.5), (2, np.inf)])
def test_likings_settle_on_their_truncated_normal(low, high):
    random, full = np.random.default_rng(0), np.ones(5000, np.float32)
    values = np.clip(0 * full, low, high)
    for _ in range(30):
        squares = (values - 1) ** 2
        values = redraw(full, squares, 4 * full, low * full, high * full, random)
    truth = stats.truncnorm(2 * (low - 1), 2 * (high - 1), loc=1, scale=0.5)
    assert stats.kstest(values, truth.cdf).statistic < 0.03


def test_erratic_users_are_told_from_steady_ones():
    random = np.random.default_rng(0)
    users, items = np.nonzero(np.ones((60, 80)))
    likings = random.normal(size=80)[items] + random.normal(0, np.where(users < 30, 1.0, 0.3))
    levels = np.digitize(likings, np.quantile(likings, [0.2, 0.4, 0.6, 0.8]))
    train = Interactions.from_codes(users, items, levels)
    chain = OrdinalChain(train, levels, np.linspace(0, 1, 6), 2, random)
    for _ in range(60):
        chain.advance(implicit=False, temperature=1)
    erratic, steady = np.median(chain.users.sharpness.reshape(2, 30), axis=1)
    assert 1.7 < steady / erratic < 1 / 0.3


def test_ratings_that_pile_up_at_the_top_are_predicted_better_than_by_a_sum():
    random, thresholds = np.random.default_rng(0), np.array([-2, -1.7, -1.3, -0.8])
    likings = random.normal(size=(200, 1)) + random.normal(size=60)
    expected = 1 + stats.norm.cdf(likings[..., None] - thresholds, scale=0.6).sum(axis=2)
    users, items = np.nonzero(random.random(likings.shape) < 0.4)
    marks = 1 + np.digitize(random.normal(likings[users, items], 0.6), thresholds)
    train = Interactions.from_codes(users, items, marks)

    def error(algorithm):
        scores = train_model(algorithm, train).score_users(np.arange(200))
        return np.sqrt(np.mean((np.clip(scores, 1, 5) - expected) ** 2))

    assert error(OrdinalMF()) < 0.9 * error(BayesianMF())


@pytest.mark.parametrize("fine", [False, True])
def test_predictions_follow_the_rating_scale_and_stay_on_it(fine):
    train = random_ratings().compact.rows
    train = replace(train, values=train.values + fine * np.linspace(0, 1, len(train)))
    users = np.arange(train.n_users, dtype=np.int32)
    plain, moved = (
        OrdinalMF(epochs=20).fit(rows, 0).score_users(users)
        for rows in (train, replace(train, values=200 * train.values - 70))
    )
    assert_allclose((moved + 70) / 200, plain, atol=1e-4)
    assert train.values.min() <= plain.min() < plain.max() <= train.values.max()


def test_constant_ratings_are_predicted():
    train = random_ratings()
    train = replace(train, values=np.full(len(train), 3.5))
    assert (train_model(OrdinalMF(epochs=3), train).score_users(np.array([0, 1])) == 3.5).all()


def test_a_rating_mix_is_the_weighted_mean_of_its_members():
    train = Interactions.from_codes(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([1, 2, 6]))
    [mix] = variant_named("RatingMix(members=[UA, IA], weights=[3, 1])").candidates
    model, codes = mix.fit(train, 0), np.array([0, 1], np.int32)
    # The users' means are 1.5 and 6, the items' 3.5 and 2, and the mean of all is 3.
    assert_allclose(model.score_users(codes), [[2, 1.625], [5.375, 5]])
    assert_allclose(model.score_pairs(codes, codes), [2, 5])
    assert_allclose(model.score_cold(np.full(2, COLD, np.int32), codes), [3.125, 2.75])


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [("members=[UA]", "as many weights"), ("members=[UA, MP], weights=[1, 1]", "MP ranks")],
)
def test_a_rating_mix_refuses_what_it_cannot_average(parameters, complaint):
    with pytest.raises((InputError, ValueError), match=complaint):
        variant_named(f"RatingMix({parameters})")
