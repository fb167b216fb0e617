"""The SGD predictors against their update rules, applied literally, one rating at a time."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from cfmeta.algorithms.asymmetric import SCAFM, SIAFM, SUAFM, SVDPlusPlus
from cfmeta.algorithms.kernels.grouped_sgd import Groups
from cfmeta.algorithms.kernels.sgd import initial_factors, permutation
from cfmeta.algorithms.lfllm import LFLLM
from cfmeta.algorithms.mf import BMF, MF, BiasedMF
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import Diverged
from tests.synthetic import random_ratings

TRAIN = random_ratings().compact.rows
USERS, ITEMS = 0, 1
SIZES = TRAIN.n_users, TRAIN.n_items
ALGORITHMS = [MF, BMF, BiasedMF, LFLLM, SVDPlusPlus, SIAFM, SUAFM, SCAFM]
# Large enough that a wrong penalty or step shows within a few epochs.
STRONG = {"epochs": 3, "learning_rate": 0.03, "regularisation": 0.2}
BIASES = {"bias_rate_ratio": 0.7, "bias_regularisation_ratio": 0.4}

# Rows that are part of a vector, exactly one with their biases, just over, and several.
any_width = pytest.mark.parametrize("factors", [3, 14, 15, 50])


class Naive:
    """Each side has a bias, and may have factors of its own and implicit vectors."""

    def __init__(self, algorithm, link, ratings=TRAIN.values):
        self.algorithm, self.link, self.ratings = algorithm, link, ratings
        self.low, self.span, mean = ratings.min(), np.ptp(ratings), ratings.mean()
        odds = (mean - self.low) / (ratings.max() - mean)
        self.offset = {"linear": mean, "sigmoid": np.log(odds), "logistic": 0}[link]
        self.biases, self.own, self.implicit = [np.zeros(size) for size in SIZES], {}, {}
        rated = np.zeros(SIZES)
        rated[TRAIN.users, TRAIN.items] = 1
        self.weights = [side / np.sqrt(side.sum(1, keepdims=True)) for side in (rated, rated.T)]

    def draw(self, random, side):
        factors = self.algorithm.factors
        return initial_factors(random, SIZES[side], factors)[:, :factors].astype(float)

    def vectors(self, side):
        pooled = self.weights[side] @ self.implicit[side] if side in self.implicit else 0
        return self.own.get(side, 0) + pooled

    def rating(self, score):
        return score if self.link == "linear" else self.low + self.span * expit(score)

    def visit(self, rows, sides=(USERS, ITEMS), biases=True):
        rate, penalty = self.algorithm.learning_rate, self.algorithm.regularisation
        for row in rows:
            codes = TRAIN.users[row], TRAIN.items[row]
            vectors = [self.vectors(side)[code] for side, code in enumerate(codes)]
            score = self.offset + self.biases[USERS][codes[0]] + self.biases[ITEMS][codes[1]]
            score += vectors[USERS] @ vectors[ITEMS]
            step = self.ratings[row] - self.rating(score)
            if self.link == "sigmoid":
                step *= self.span * expit(score) * (1 - expit(score))
            for side, code in enumerate(codes):
                pull = step * vectors[1 - side]
                if biases:
                    shrink = self.algorithm.bias_regularisation_ratio * penalty
                    change = step - shrink * self.biases[side][code]
                    self.biases[side][code] += self.algorithm.bias_rate_ratio * rate * change
                if side in sides and side in self.own:
                    self.own[side][code] += rate * (pull - penalty * self.own[side][code])
                if side in sides and side in self.implicit:
                    implicit, weights = self.implicit[side], self.weights[side][code]
                    held = weights > 0
                    implicit[held] += rate * (weights[held, None] * pull - penalty * implicit[held])

    def train_plainly(self, random, order, biases=True):
        self.own = {side: self.draw(random, side) for side in (USERS, ITEMS)}
        self.visit(np.tile(order, self.algorithm.epochs), biases=biases)
        return self

    def predictions(self):
        """With a last row and column for a cold user and a cold item."""
        products = np.pad(self.vectors(USERS) @ self.vectors(ITEMS).T, (0, 1))
        biases = np.add.outer(*(np.append(side, 0) for side in self.biases))
        return self.rating(self.offset + biases + products)


def grouped_order(random, side):
    codes = TRAIN.users, TRAIN.items
    rows = Groups.shuffled(random, codes[side], codes[1 - side], np.arange(len(TRAIN))).targets
    assert sorted(rows) == list(range(len(TRAIN)))
    return rows.astype(int)


def assert_predicts(algorithm, expected):
    model = algorithm.fit(TRAIN, 5)
    users, items = (np.arange(size, dtype=np.int32) for size in SIZES)
    assert_allclose(model.score_users(users), expected[:COLD, :COLD], atol=1e-4)
    cold_users = np.concatenate((users, np.full(len(items) + 1, COLD, np.int32)))
    cold_items = np.concatenate((np.full(len(users) + 1, COLD, np.int32), items))
    scores = model.score_cold(cold_users, cold_items)
    assert_allclose(scores, expected[cold_users, cold_items], atol=1e-4)


@any_width
@pytest.mark.parametrize(("kind", "link"), [(MF, "linear"), (BMF, "sigmoid")])
def test_batches_equal_the_rule(kind, link, factors):
    algorithm = kind(factors=factors, **STRONG, **(BIASES if kind is BMF else {}))
    random = np.random.default_rng(5)
    order = permutation(random, len(TRAIN))
    naive = Naive(algorithm, link).train_plainly(random, order, biases=kind is BMF)
    assert_predicts(algorithm, naive.predictions())


def test_lfllm_equals_one_logistic_model_a_value():
    algorithm, random = LFLLM(**STRONG, **BIASES), np.random.default_rng(5)
    order = permutation(random, len(TRAIN))
    ratings = TRAIN.values.tolist()
    expected = commonest = max(set(ratings), key=ratings.count)
    for value in sorted(set(ratings) - {commonest}):
        naive = Naive(algorithm, "logistic", 1.0 * (TRAIN.values == value))
        expected += (value - commonest) * naive.train_plainly(random, order).predictions()
    assert_predicts(algorithm, expected)


@any_width
@pytest.mark.parametrize(
    ("kind", "link", "side"),
    [(SVDPlusPlus, "linear", USERS), (SIAFM, "sigmoid", USERS), (SUAFM, "sigmoid", ITEMS)],
)
def test_grouped_updates_equal_the_rule(kind, link, side, factors):
    algorithm, random = kind(factors=factors, **STRONG, **BIASES), np.random.default_rng(5)
    naive, order = Naive(algorithm, link), grouped_order(random, side)
    if kind is SVDPlusPlus:
        naive.own[side] = naive.draw(random, side)
    naive.implicit[side] = naive.draw(random, 1 - side)
    naive.own[1 - side] = naive.draw(random, 1 - side)
    naive.visit(np.tile(order, algorithm.epochs))
    assert_predicts(algorithm, naive.predictions())


@any_width
def test_scafm_equals_the_rule_with_sides_taking_turns(factors):
    algorithm, random = SCAFM(factors=factors, **STRONG, **BIASES), np.random.default_rng(5)
    naive, orders = Naive(algorithm, "sigmoid"), {}
    for side in (USERS, ITEMS):
        orders[side] = grouped_order(random, side)
        naive.implicit[side] = naive.draw(random, 1 - side)
    for side in (USERS, ITEMS) * algorithm.epochs:
        naive.visit(orders[side], sides=[side], biases=side == USERS)
    assert_predicts(algorithm, naive.predictions())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ALGORITHMS)
@pytest.mark.parametrize("rating", [0.0, 0.1, -3.0])
def test_constant_ratings_are_predicted(kind, rating):
    model = kind().fit(replace(TRAIN, values=np.full(len(TRAIN), rating)), 0)
    errors = model.score_pairs(TRAIN.users, TRAIN.items) - rating
    # These two keep some of their random start, whose scores deviate by up to √20 / 100.
    assert np.sqrt(np.mean(errors**2)) < (0.05 if kind in (MF, SVDPlusPlus) else 1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ALGORITHMS)
def test_a_single_rating_can_be_fitted(kind):
    train = Interactions.from_codes([0], [0], [3.5])
    assert_allclose(kind().fit(train, 0).score_users(train.users), 3.5, atol=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ALGORITHMS)
@pytest.mark.parametrize("learning_rate", [1e4, 1e300])
def test_divergence_is_reported(kind, learning_rate):
    with pytest.raises(Diverged):
        kind(learning_rate=learning_rate).fit(TRAIN, 0)
