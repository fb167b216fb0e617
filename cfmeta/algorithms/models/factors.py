"""The model behind every algorithm that scores by biases and a dot product."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from cfmeta.algorithms.base import Model, check_codes, check_pairs
from cfmeta.algorithms.histories import Weighting
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Array, Codes, Floats32
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import Diverged
from cfmeta.jit import kernel, scratch

_COLD_PAIRS_AT_ONCE = 4096
_MOST_USERS_LEARNT_FROM = 20_000
_NOT_FINITE = "the factors are not finite; try a lower learning rate"


@dataclass(frozen=True, eq=False)
class FoldIn(ABC):
    """Finds the vectors of any histories, with the items' vectors held fixed."""

    weighting: Weighting

    @abstractmethod
    def vectors(self, histories: Interactions, items: Floats32) -> Floats32: ...


@dataclass(frozen=True, eq=False)
class LinearFoldIn(FoldIn):
    """`pooled @ matrix + offset`, where `pooled` sums a history's item vectors."""

    matrix: Floats32
    offset: Floats32
    exponent: float = 0.0
    """The sum is divided by the history's total weight to this power."""

    @staticmethod
    def learnt(
        weighting: Weighting, train: Interactions, users: Floats32, items: Floats32
    ) -> "LinearFoldIn":
        """For factors without a closed form: the map that best reproduces the training users."""
        sample = np.arange(0, train.n_users, train.n_users // _MOST_USERS_LEARNT_FROM + 1)
        pooled = _pool(SparseRows.ones(train.of_users(sample)), items, 0.5).astype(np.float64)
        centre, typical = pooled.mean(axis=0), users[sample].mean(axis=0)
        pooled -= centre
        gram = pooled.T @ pooled
        if not np.isfinite(gram).all():
            raise Diverged(_NOT_FINITE)
        ridge = (1e-3 * gram.diagonal().mean() + 1e-12) * np.eye(len(gram))
        matrix = np.linalg.solve(gram + ridge, pooled.T @ (users[sample] - typical))
        offset = typical - centre @ matrix
        return LinearFoldIn(weighting, matrix.astype(np.float32), offset.astype(np.float32), 0.5)

    def vectors(self, histories: Interactions, items: Floats32) -> Floats32:
        pooled = _pool(self.weighting.rows(histories), items, self.exponent)
        return pooled @ self.matrix + self.offset


def _pool(profiles: SparseRows, items: Floats32, exponent: float) -> Floats32:
    matrix = profiles.matrix()
    totals = matrix.sum(axis=1)
    pooled: Floats32 = matrix @ items / (np.where(totals > 0, totals, 1) ** exponent)[:, None]
    return pooled


@dataclass(frozen=True, eq=False)
class FactorModel(Model):
    """Scores `user_vectors[u] · item_vectors[i]`, so that one matrix product scores a block."""

    user_vectors: Floats32
    item_vectors: Floats32
    cold_user: Floats32 | None = None
    """The vector that stands in for a cold user; without it they cannot be scored."""
    cold_item: Floats32 | None = None
    fold_in: FoldIn | None = None

    def __post_init__(self) -> None:
        for name in ("user_vectors", "item_vectors"):
            vectors = np.ascontiguousarray(getattr(self, name), np.float32)
            if not np.isfinite(vectors).all():
                raise Diverged(_NOT_FINITE)
            object.__setattr__(self, name, vectors)
        if self.user_vectors.shape[1] != self.item_vectors.shape[1]:
            raise ValueError("the users' and the items' vectors differ in length")

    @staticmethod
    def with_biases(
        user_factors: Array,
        item_factors: Array,
        user_biases: Array,
        item_biases: Array,
        base: float,
    ) -> "FactorModel":
        """Scores `base + b_u + b_i + p_u · q_i`; a cold side has no bias and zero factors."""
        no_factors = [0.0] * user_factors.shape[1]
        return FactorModel(
            np.column_stack((user_factors, user_biases + base, np.ones_like(user_biases))),
            np.column_stack((item_factors, np.ones_like(item_biases), item_biases)),
            cold_user=np.array([*no_factors, base, 1.0], np.float32),
            cold_item=np.array([*no_factors, 1.0, 0.0], np.float32),
        )

    def folding(self, fold_in: FoldIn, train: Interactions) -> "FactorModel":
        """The same model, able to score any history."""
        users = self.user_vectors
        if not fold_in.weighting.is_even:
            users = fold_in.vectors(train, self.item_vectors)
        return replace(self, user_vectors=users, fold_in=fold_in)

    def folding_linearly(self, weighting: Weighting, train: Interactions) -> "FactorModel":
        fold_in = LinearFoldIn.learnt(weighting, train, self.user_vectors, self.item_vectors)
        return self.folding(fold_in, train)

    def score_histories(self, histories: Interactions) -> Floats32:
        if self.fold_in is None:
            return super().score_histories(histories)
        check_codes(histories.items, len(self.item_vectors))
        return self.fold_in.vectors(histories, self.item_vectors) @ self.item_vectors.T

    def score_users(self, users: Codes) -> Floats32:
        return self.user_vectors[users] @ self.item_vectors.T

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        check_pairs(users, items, len(self.user_vectors), len(self.item_vectors))
        return dot_rows(self.user_vectors, self.item_vectors, users, items)

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        scores = np.empty(len(users), np.float32)
        for first in range(0, len(users), _COLD_PAIRS_AT_ONCE):
            pairs = slice(first, first + _COLD_PAIRS_AT_ONCE)
            user_rows = _rows_or_cold(self.user_vectors, users[pairs], self.cold_user)
            item_rows = _rows_or_cold(self.item_vectors, items[pairs], self.cold_item)
            scores[pairs] = np.einsum("ij,ij->i", user_rows, item_rows)
        return scores


def _rows_or_cold(vectors: Floats32, codes: Codes, cold: Floats32 | None) -> Floats32:
    rows = vectors[codes]
    rows[codes == COLD] = np.nan if cold is None else cold
    return rows


@kernel
def dot_rows(left: Floats32, right: Floats32, left_rows: Codes, right_rows: Codes) -> Floats32:
    products = scratch.zeros(len(left_rows), np.float32)
    for pair in range(len(left_rows)):
        product = np.float32(0)
        for column in range(left.shape[1]):
            product += left[left_rows[pair], column] * right[right_rows[pair], column]
        products[pair] = product
    return products
