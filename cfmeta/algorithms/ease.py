"""The closed-form item-item regression of Steck (2019)."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.elastic_net import regress_locally
from cfmeta.algorithms.kernels.gram import item_gram, weighted_rows
from cfmeta.algorithms.kernels.neighbourhoods import Ranked, neighbourhood_cost
from cfmeta.algorithms.kernels.overlaps import overlap_cost, without_hoarders
from cfmeta.algorithms.models.inverted import item_form, user_form
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.settings import added

_TOLERANCE = 0.003


class EASE(HistoryRanker):
    """Ridge regression of each item on all others: X − XP / diag(P), with P = (XᵀX + λI)⁻¹."""

    version: ClassVar[int] = 2

    regularisation: Annotated[float, Range(1, 10000, log=True)] = Field(100.0, ge=1, le=1e9)
    """λ. Denser data wants more; below 1, float32 could not be trusted."""
    dropout: Annotated[float, Range(0, 0.9)] = added(0.0, ge=0, le=0.99)
    """p. Adds p / (1 − p) times the diagonal of XᵀX to the penalty (Steck, 2020)."""
    user_damping: Annotated[float, Range(0, 0.8)] = added(0.0, ge=0, le=1)
    """In XᵀX, a user weighs their number of items to the power of minus this."""
    item_damping: Annotated[float, Range(-0.1, 0.5)] = added(0.0, ge=-1, le=1)
    """An item's number of users, to this power, multiplies its votes and divides its score."""
    dense_limit: int = added(10_000, ge=0, le=60_000)
    """With more items and more users than this, each item has only `neighbours` weights."""
    neighbours: int = added(200, ge=1, le=2000)
    """Past the `dense_limit`, each item is regressed on this many of its most similar."""
    max_items: int | None = Field(None, ge=1, le=60_000)
    """Never approximate, but past this many users, model only this many popular items."""

    def fit(self, train: Interactions, seed: int) -> Model:
        weighting, limit = self.weighting(train), self.max_items or self.dense_limit
        if self._inverts_users(train.n_users, train.n_items):
            return user_form(train, self.regularisation, weighting)
        strengths = (train.item_counts**self.item_damping).astype(np.float32)
        if self.max_items is None and train.n_items > limit:
            return self._approximate(train, strengths)
        gram = item_gram(train, limit, self.fading(train), self.user_damping)
        return item_form(train, gram, self._penalties(gram.diagonal), strengths, weighting)

    def cost(self, size: Size) -> Cost:
        if self._inverts_users(size.users, size.items):
            n, others = size.users, size.items
        elif self.max_items is None and size.items > self.dense_limit:
            return neighbourhood_cost(size, self.neighbours)
        else:
            n, others = min(size.items, self.max_items or size.items), size.users
        gram = overlap_cost(n, others, size.rows, n)
        # The fuller the Gram matrix, the larger the dense core that elimination leaves.
        core = n * min(1.0, 0.4 + 30 * size.rows**2 / max(others, 1) / max(n, 1) ** 2)
        return Cost(gram.seconds + 1e-8 * n**2 + 1.3e-11 * core**3, gram.bytes / 2 + 8 * n**2)

    def _inverts_users(self, users: int, items: int) -> bool:
        is_plain = not (self.half_life or self.dropout or self.user_damping or self.item_damping)
        return is_plain and users < items and users <= (self.max_items or self.dense_limit)

    def _penalties(self, squares: Floats32) -> Floats32:
        return (
            np.float32(self.regularisation)
            + np.float32(self.dropout / (1 - self.dropout)) * squares
        )

    def _approximate(self, train: Interactions, strengths: Floats32) -> Model:
        rows, hoarders = without_hoarders(train)
        ranked = Ranked.of(weighted_rows(rows, self.fading(train), self.user_damping))
        penalties = self._penalties(ranked.squares)
        votes = regress_locally(ranked, penalties, None, self.neighbours, _TOLERANCE)
        votes = votes.scaled(rows=strengths, columns=1 / strengths)
        note = f"a sparse approximation, with {self.neighbours:,} neighbours an item"
        note = "; ".join(filter(None, (note, hoarders)))
        return ProductModel.of_votes(train, votes, self.weighting(train), note)
