import numpy as np

from cfmeta.algorithms.training import train_model
from cfmeta.algorithms.unpersonalised import MostPopular, Random
from cfmeta.datasets.interactions import Interactions

# User 3 and item 1 are cold.
TRAIN = Interactions.from_codes([0, 0, 1, 2, 2], [0, 2, 2, 2, 3], [5, 1, 1, 0.5, 4], shape=(4, 4))
USERS = np.arange(4, dtype=np.int32)


def test_popularity_counts_rows_for_every_user():
    trained = train_model(MostPopular(), TRAIN)
    assert trained.score_users(USERS).tolist() == [[1, 0, 3, 1]] * 4
    assert trained.score_pairs(USERS[::-1], USERS).tolist() == [1, 0, 3, 1]


def test_random_ties_everything_so_that_popularity_never_stands_in():
    assert train_model(Random(), TRAIN).score_users(USERS).tolist() == [[0] * 4] * 4
