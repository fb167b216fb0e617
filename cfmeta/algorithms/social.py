"""Rankers whose neighbours come from the dataset's social links."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Skipped


def friendships(rows: Interactions) -> csr_array:
    """The symmetric users × users matrix with 1 wherever a link goes either way."""
    if rows.links is None:
        raise Skipped("the data has no social links between users with training rows")
    ends, size = np.concatenate((rows.links, rows.links[:, ::-1])), rows.n_users
    graph = csr_array((np.ones(len(ends), np.float32), tuple(ends.T)), shape=(size, size))
    graph.data[:] = 1
    return graph


class _Social(Algorithm):
    contributors: Annotated[int, Range(1, 10, log=True)] = Field(2, ge=1)
    """How many users must have an item for it to get a score."""

    @property
    def reads_links(self) -> bool:
        return True


class PureSocial(_Social):
    """Each friend votes for their items, by their rating and the cosine of the two profiles."""

    def fit(self, train: Interactions, seed: int) -> Model:
        unit = train.matrix(train.user_counts[train.users].astype(np.float32) ** -0.5)
        return _Votes.of(train, _Friends(friendships(train), unit), self.contributors)

    def cost(self, size: Size) -> Cost:
        return Cost(3e-9 * size.users * (size.users + size.items), 50 * size.rows)


class Personal(_Social):
    """Every user within some hops votes for their items, by their rating times 2^−distance."""

    hops: Annotated[int, Range(1, 6)] = Field(6, ge=1, le=100)

    def fit(self, train: Interactions, seed: int) -> Model:
        return _Votes.of(train, _WithinHops(friendships(train), self.hops), self.contributors)

    def cost(self, size: Size) -> Cost:
        return Cost(2e-9 * size.users * size.rows, 50 * size.rows)


class _Friends(NamedTuple):
    graph: csr_array
    unit: csr_array

    def __call__(self, users: Codes) -> tuple[csr_array, csr_array]:
        friends = self.graph[users]
        return friends, friends * (self.unit @ self.unit[users].T).T


class _WithinHops(NamedTuple):
    graph: csr_array
    hops: int

    def __call__(self, users: Codes) -> tuple[Floats32, Floats32]:
        """Breadth-first search from all the users at once, with a column for each."""
        frontier = np.zeros((self.graph.shape[0], len(users)), np.bool_)
        frontier[users, np.arange(len(users))] = True
        reached, weights = frontier.copy(), np.zeros(frontier.shape, np.float32)
        for distance in range(1, self.hops + 1):
            frontier = (self.graph @ frontier.astype(np.float32) > 0) & ~reached
            if not frontier.any():
                break
            reached |= frontier
            weights += frontier * np.float32(0.5**distance)
        return (weights > 0).astype(np.float32).T, weights.T


@dataclass(frozen=True, eq=False)
class _Votes(Model):
    """It scores no history, since a history does not say who the user's friends are."""

    voters: _Friends | _WithinHops
    """For some users, who votes for them and with what weight: a row each, sparse or dense."""
    votes: csr_array
    owned: csr_array
    contributors: int

    @staticmethod
    def of(train: Interactions, voters: _Friends | _WithinHops, contributors: int) -> "_Votes":
        ones = np.ones(len(train), np.float32)
        votes = train.values.astype(np.float32) if train.feedback == "explicit" else ones
        return _Votes(voters, train.matrix(votes), train.matrix(ones), contributors)

    def score_users(self, users: Codes) -> Floats32:
        voters, weights = self.voters(users)
        counts, sums = (
            product if isinstance(product, np.ndarray) else product.toarray()
            for product in (voters @ self.owned, weights @ self.votes)
        )
        return np.ascontiguousarray(np.where(counts >= self.contributors, sums, np.nan), np.float32)
