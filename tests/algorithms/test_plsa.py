import numpy as np
import pytest

from cfmeta.algorithms.plsa import PLSA, maximise_likelihood
from cfmeta.algorithms.training import train_model
from cfmeta.datasets.interactions import COLD
from cfmeta.simd import padded_zeros
from tests.synthetic import random_ratings

TRAIN = random_ratings().compact.rows
USERS = np.arange(TRAIN.n_users, dtype=np.int32)


@pytest.mark.parametrize("factors", [1, 5, 16, 70])
def test_iterations_match_textbook_em(factors):
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.ones(factors), TRAIN.n_users)
    emissions = random.dirichlet(np.ones(TRAIN.n_items), factors).T
    users, items = padded_zeros(TRAIN.n_users, factors), padded_zeros(TRAIN.n_items, factors)
    users[:, :factors], items[:, :factors] = topics, emissions
    maximise_likelihood(TRAIN, users, items, factors, 10)

    owns = TRAIN.matrix(np.ones(len(TRAIN))).toarray()[:, :, None]
    for _ in range(10):
        joint = topics[:, None] * emissions
        posterior = owns * joint / joint.sum(axis=2, keepdims=True)
        topics = posterior.sum(axis=1) / owns.sum(axis=1)
        emissions = posterior.sum(axis=0) / posterior.sum(axis=(0, 1))
    np.testing.assert_allclose(users[:, :factors], topics, atol=1e-5)
    np.testing.assert_allclose(items[:, :factors], emissions, atol=1e-5)


def test_scores_stay_probabilities_after_many_iterations():
    scores = train_model(PLSA(epochs=500), TRAIN).score_users(USERS)
    assert scores.min() >= np.finfo(np.float32).tiny
    np.testing.assert_allclose(scores.sum(axis=1), 1, rtol=1e-5)


def test_a_cold_user_gets_each_items_share_of_the_rows():
    items = np.arange(TRAIN.n_items, dtype=np.int32)
    scores = PLSA(factors=4).fit(TRAIN, 0).score_cold(np.full_like(items, COLD), items)
    np.testing.assert_allclose(scores, TRAIN.item_counts / len(TRAIN), rtol=1e-4)
