"""Kernels check no bounds, so codes from Python must be checked before them."""

import numpy as np
import pytest

from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.training import train_model
from tests.synthetic import random_ratings

TALL = random_ratings().compact.rows
WIDE = TALL.transposed


def codes(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("train", [TALL, WIDE])
@pytest.mark.parametrize("name", ["ItemKNN", "EASE", "RatingUserKNN", "SlopeOne"])
def test_sparse_models_refuse_unknown_users(name, train):
    model = BUILTIN[name]().fit(train, 0)
    for user in (-1, train.n_users):
        with pytest.raises(IndexError, match="not all in range"):
            model.score_users(codes(0, user))


@pytest.mark.parametrize("name", ["UIB", "BMF", "RatingItemKNN", "SlopeOne"])
def test_pairs_are_checked_by_the_model_and_by_its_wrapper(name):
    trained = train_model(BUILTIN[name](), TALL)
    for scorer in (trained, trained.model):
        for user, item in ((-1, 0), (0, -1), (TALL.n_users, 0), (0, TALL.n_items)):
            with pytest.raises(IndexError, match="not all in range"):
                scorer.score_pairs(codes(user), codes(item))
        with pytest.raises(ValueError, match="do not make pairs"):
            scorer.score_pairs(codes(0, 1), codes(0))


def test_a_negative_user_is_not_taken_for_the_last_one():
    trained = train_model(BUILTIN["MP"](), TALL)
    with pytest.raises(IndexError):
        trained.score_users(codes(-1))


def test_vectors_must_be_equally_long():
    with pytest.raises(ValueError, match="differ in length"):
        FactorModel(np.ones((2, 3)), np.ones((2, 2)))
