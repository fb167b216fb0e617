import numpy as np
import pytest
from scipy.sparse.linalg import svds

from cfmeta.algorithms.pure_svd import PureSVD
from cfmeta.datasets.interactions import Interactions
from tests.synthetic import random_ratings


def all_scores(algorithm, train):
    return algorithm.fit(train, 0).score_users(np.arange(train.n_users, dtype=np.int32))


@pytest.mark.parametrize("shape", [(300, 120), (120, 300)])
@pytest.mark.parametrize("factors", [1, 6, 30])
def test_scores_approach_scipys_truncated_svd(shape, factors):
    train = random_ratings(0, *shape, density=0.1).compact.rows
    matrix = train.matrix(np.ones(len(train)))
    left, strengths, right = svds(matrix, factors, rng=0)
    exact = left * strengths @ right
    converged = all_scores(PureSVD(factors=factors, epochs=60), train)
    np.testing.assert_allclose(converged, exact, atol=1e-3)
    errors = all_scores(PureSVD(factors=factors), train) - matrix
    assert np.linalg.norm(errors) < 1.005 * np.linalg.norm(exact - matrix)


@pytest.mark.parametrize("epochs", [1, 2, 5])
@pytest.mark.parametrize(
    "owns",
    [
        np.ones((1, 1)),
        np.ones((200, 90)),
        np.eye(30),
        np.kron(np.eye(3), np.ones((40, 50))),
        np.tri(40),
        np.block([[np.ones((300, 200)), np.zeros((300, 20))], [np.zeros((20, 200)), np.eye(20)]]),
    ],
    ids=["one cell", "full", "diagonal", "blocks", "triangle", "one giant block"],
)
def test_more_factors_than_the_rank_give_back_the_matrix(owns, epochs):
    train = Interactions.from_codes(*owns.nonzero())
    np.testing.assert_allclose(all_scores(PureSVD(epochs=epochs), train), owns, atol=2e-3)
