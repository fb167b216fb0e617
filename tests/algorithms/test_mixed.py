from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata

from cfmeta.algorithms.knn import ItemKNN
from cfmeta.algorithms.models.mixed import MixedModel, transformed
from cfmeta.algorithms.state import from_state, to_state
from cfmeta.algorithms.unpersonalised import MostPopular
from cfmeta.errors import Skipped
from tests.users.data import dense, ratings

TRAIN = ratings().compact.rows
MEMBERS = (ItemKNN().fit(TRAIN, 0), MostPopular().fit(TRAIN, 0))
USERS = np.array([9, 3, 20], np.int32)


@dataclass(frozen=True)
class BySize:
    def __call__(self, histories):
        return np.column_stack([histories.user_counts, np.full((histories.n_users, 2), -1.0)])


@pytest.mark.parametrize(
    ("method", "first", "second"),
    [
        ("minmax", [0, 0, 1, 0.25, 0.25], 1),
        ("rank", [0.25, 0, 1, 0.625, 0.625], 0.625),
        ("log", np.log([1, 1, 101, 1, 1]), np.log(101)),
        ("root", [-(2**0.5), 0, 6**0.5, 0, 0], 3**0.5),
        ("raw", [-2, 0, 6, 0, 0], 3),
    ],
)
def test_transforms_by_hand(method, first, second):
    scores = np.array([[-2, np.nan, 6, 0, 0], [3, 3, 3, 3, np.nan], [np.nan] * 5], np.float32)
    scores.flags.writeable = False
    assert_allclose(transformed(scores, method), [first, [second] * 4 + [0], [0] * 5], atol=1e-5)


def test_a_mix_is_the_weighted_sum_of_ranks_among_unseen_items():
    weights, unseen = np.random.default_rng(0).random((TRAIN.n_users, 2)), np.isnan(dense(TRAIN))
    expected = 0
    for model, own in zip(MEMBERS, weights[USERS].T, strict=True):
        scores = np.where(unseen[USERS], model.score_users(USERS), np.nan)
        ranks = rankdata(scores, axis=1, nan_policy="omit")
        expected += own[:, None] * np.nan_to_num(ranks / np.isfinite(ranks).sum(1, keepdims=True))
    mix = MixedModel(MEMBERS, ((0, "rank"), (1, "rank")), weights, TRAIN)
    assert_allclose(mix.score_users(USERS), np.where(unseen[USERS], expected, np.nan), rtol=1e-5)
    with pytest.raises(Skipped, match="only the users"):
        mix.score_histories(TRAIN.of_users(USERS))


def test_weights_from_histories_serve_any_user_and_can_be_saved():
    mix = MixedModel(MEMBERS, ((0, "log"), (0, "root"), (1, "raw")), BySize(), TRAIN, repeats=True)
    histories = TRAIN.of_users(USERS)
    expected = np.einsum("ut,uti->ui", BySize()(histories), mix.layers(USERS))
    assert_allclose(mix.score_users(USERS), expected, rtol=1e-4, atol=1e-4)
    assert_allclose(from_state(*to_state(mix)).score_histories(histories), mix.score_users(USERS))
