"""Rankers whose neighbours come from the dataset's social links."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from cfmeta.algorithms.base import Cost, Model, Size, SocialAlgorithm
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import Interactions


def friendships(links: Codes, n_users: int) -> csr_array:
    """The symmetric users × users matrix with 1 wherever a link goes either way."""
    ends = np.concatenate((links, links[:, ::-1]))
    graph = csr_array((np.ones(len(ends), np.float32), tuple(ends.T)), shape=(n_users, n_users))
    graph.data[:] = 1
    return graph


class _Social(SocialAlgorithm):
    contributors: int = Field(2, ge=1)
    """How many users must have an item for it to get a score."""


class PureSocial(_Social):
    """Each friend votes for their items, by their rating and the cosine of the two profiles."""

    def fit_linked(self, train: Interactions, links: Codes) -> Model:
        graph = friendships(links, train.n_users)
        owned = train.matrix(np.ones(len(train), np.float32))
        unit = train.matrix(train.user_counts[train.users].astype(np.float32) ** -0.5)
        return _Votes(partial(_friends, graph, unit), _votes(train), owned, self.contributors)

    def cost(self, size: Size) -> Cost:
        return Cost(3e-9 * size.users * (size.users + size.items), 50 * size.rows)


class Personal(_Social):
    """Every user within some hops votes for their items, by their rating times 2^−distance."""

    hops: int = Field(6, ge=1, le=100)

    def fit_linked(self, train: Interactions, links: Codes) -> Model:
        voters = partial(_within_hops, friendships(links, train.n_users), self.hops)
        owned = train.matrix(np.ones(len(train), np.float32))
        return _Votes(voters, _votes(train), owned, self.contributors)

    def cost(self, size: Size) -> Cost:
        return Cost(2e-9 * size.users * size.rows, 50 * size.rows)


def _votes(train: Interactions) -> csr_array:
    """Ratings, or 1 for any other interaction."""
    values = train.values if train.feedback == "explicit" else np.ones(len(train))
    return train.matrix(values.astype(np.float32))


def _friends(graph: csr_array, unit: csr_array, users: Codes) -> tuple[csr_array, csr_array]:
    friends = graph[users]
    return friends, friends * (unit @ unit[users].T).T


def _within_hops(graph: csr_array, hops: int, users: Codes) -> tuple[Floats32, Floats32]:
    """Breadth-first search from all the users at once, with a column for each."""
    frontier = np.zeros((graph.shape[0], len(users)), np.bool_)
    frontier[users, np.arange(len(users))] = True
    reached, weights = frontier.copy(), np.zeros(frontier.shape, np.float32)
    for distance in range(1, hops + 1):
        frontier = (graph @ frontier.astype(np.float32) > 0) & ~reached
        if not frontier.any():
            break
        reached |= frontier
        weights += frontier * np.float32(0.5**distance)
    return (weights > 0).astype(np.float32).T, weights.T


@dataclass(frozen=True, eq=False)
class _Votes(Model):
    voters: Callable[[Codes], tuple[csr_array, csr_array]]
    """For some users, who votes for them and with what weight: a row each, sparse or dense."""
    votes: csr_array
    owned: csr_array
    contributors: int

    def score_users(self, users: Codes) -> Floats32:
        voters, weights = self.voters(users)
        counts, sums = (
            product if isinstance(product, np.ndarray) else product.toarray()
            for product in (voters @ self.owned, weights @ self.votes)
        )
        return np.ascontiguousarray(np.where(counts >= self.contributors, sums, np.nan), np.float32)
