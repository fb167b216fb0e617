"""Models whose scores a test writes down, and a slow, plain way to rank by them."""

from dataclasses import dataclass

import numpy as np

from cfmeta.algorithms.base import Model
from cfmeta.algorithms.training import Trained
from cfmeta.datasets.interactions import Interactions
from cfmeta.evaluation.order import Order
from cfmeta.evaluation.ranker import Ranker
from cfmeta.evaluation.scorer import Scorer
from cfmeta.evaluation.whole_rows import Candidates


@dataclass
class Table(Model):
    scores: np.ndarray

    def score_users(self, users):
        return self.scores[users]


def tabled(scores, train):
    """A model of `train` with the given users × items scores, which cannot score cold pairs."""
    known = np.ix_(train.user_counts > 0, train.item_counts > 0)
    return Trained.of(Table(np.asarray(scores, np.float32)[known]), train, 0.0)


def top(trained, seen, users, length, seed=0):
    """Each user's first unseen items, and their scores."""
    order = Order.draw(trained.train.item_counts, seen.n_users, seed)
    pool = Candidates(order, np.ones(seen.n_items, np.bool_), seen)
    return Ranker(Scorer(trained, seen), pool).top(np.array(users, np.int32), length)


def rows(shape, *listed):
    """From (user, item) or (user, item, rating)."""
    return Interactions.from_codes(*np.array(listed).T, shape=shape)


def items_of(interactions, user):
    return interactions.items[interactions.users == user]


def sorted_items(items, scores, popularity, order, user):
    """Best first, by a full sort."""
    mask, multiplier = order.user_salts[user]
    lots = (order.item_salts[items] ^ mask) * multiplier
    unscored = np.isnan(scores[items])
    merit = np.where(unscored, popularity[items], scores[items])
    return items[np.lexsort((lots, merit, ~unscored))[::-1]]
