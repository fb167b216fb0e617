import numpy as np
import pytest
from scipy.special import expit

from cfmeta.algorithms.bpr import BPRMF, LOOKAHEAD, SMRMF, WBPRMF, descend
from cfmeta.algorithms.kernels.sgd import initial_factors
from cfmeta.algorithms.kernels.triples import OTHER, OWN, USER, empty_batch
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import Diverged
from tests.synthetic import random_ratings


def naive_steps(algorithm, users, items, biases, triples):
    rate, penalty = algorithm.learning_rate, algorithm.regularisation
    bias_penalty = penalty * algorithm.bias_regularisation_ratio
    for u, i, j in triples:
        p, own, other = users[u].copy(), items[i].copy(), items[j].copy()
        lead = biases[i] - biases[j] + p @ (own - other)
        g = float(lead < 0) if isinstance(algorithm, SMRMF) else expit(-lead)
        biases[i] += rate * (g - bias_penalty * biases[i])
        biases[j] += rate * (-g - bias_penalty * biases[j])
        users[u] += rate * (g * (own - other) - penalty * p)
        items[i] += rate * (g * p - penalty * own)
        items[j] += rate * (-g * p - 0.1 * penalty * other)


@pytest.mark.parametrize("kind", [BPRMF, SMRMF])
@pytest.mark.parametrize(("factors", "bias_ratio"), [(1, 0), (10, 0), (15, 2), (16, 0), (70, 2)])
def test_steps_match_the_formulas(kind, factors, bias_ratio):
    algorithm = kind(factors=factors, regularisation=0.05, bias_regularisation_ratio=bias_ratio)
    random, size = np.random.default_rng(factors), 300
    users, items = (initial_factors(random, n, factors, 0.4, factors + 1) for n in (5, 8))
    users[:, factors] = 1
    batch = empty_batch(size + LOOKAHEAD)
    batch[USER, :size], batch[OWN, :size] = (
        random.integers(5, size=size),
        random.integers(8, size=size),
    )
    batch[OTHER, :size] = (batch[OWN, :size] + random.integers(1, 8, size)) % 8

    expected = users[:, :factors].astype(float), items[:, :factors].astype(float), np.zeros(8)
    naive_steps(algorithm, *expected, batch[[USER, OWN, OTHER], :size].T)
    rates = algorithm.column_rates()
    descend(users, items, batch, size, rates, algorithm.learning_rate, algorithm.hinge)
    found = users[:, :factors], items[:, :factors], items[:, factors]
    for ours, naive in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, naive, atol=1e-4)
    assert (users[:, factors] == 1).all()


@pytest.mark.parametrize("kind", [BPRMF, WBPRMF, SMRMF])
def test_users_with_every_item_keep_their_starting_factors(kind):
    complete = Interactions.from_codes(*np.ones((3, 4)).nonzero())
    for train, first_moves in ((complete, False), (complete.take(np.arange(1, 12)), True)):
        short, long = (kind(epochs=epochs).fit(train, 0).user_vectors for epochs in (1, 9))
        assert (short != long).any(axis=1).tolist() == [first_moves, False, False]


def test_a_cold_user_gets_the_item_biases():
    model = BPRMF().fit(random_ratings().compact.rows, 0)
    items = np.arange(5, dtype=np.int32)
    scores = model.score_cold(np.full_like(items, COLD), items)
    np.testing.assert_array_equal(scores, model.item_vectors[:5, -1])
    assert scores[0] > 0


def test_a_runaway_fit_is_reported():
    with pytest.raises(Diverged):
        BPRMF(learning_rate=1e4).fit(random_ratings().compact.rows, 0)
