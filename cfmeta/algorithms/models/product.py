"""The model behind every algorithm that scores by a sparse product."""

from dataclasses import dataclass, replace
from typing import Protocol, final

import numpy as np

from cfmeta.algorithms.base import Model, check_codes
from cfmeta.algorithms.kernels.sparse_rows import Addends, SparseRows, add_rows
from cfmeta.arrays import Codes, Floats32, Indices, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel, scratch


class HistoryRows(Protocol):
    def rows(self, histories: Interactions) -> SparseRows:
        """What stands for `left`, for any histories."""


class TrainingRows(Protocol):
    """The training users' rows: `SparseRows`, or something that finds them when asked."""

    def locate(self, rows: Codes, /) -> tuple[SparseRows, Unsigned]: ...

    def terms(self, right: SparseRows, rows: Codes, /) -> Indices: ...


@final
@dataclass(frozen=True, eq=False)
class ProductModel(Model):
    """Scores `left[u] @ right`, where that is positive.

    An item that no neighbour vouches for scores NaN, not 0: such items then follow the others
    by popularity, which is a better guess than a random order.
    """

    left: TrainingRows
    right: Addends
    fold_in: HistoryRows
    note: str = ""

    @staticmethod
    def of_votes(
        train: Interactions, votes: SparseRows, weighting: HistoryRows, note: str = ""
    ) -> "ProductModel":
        """Each item of a history adds its row of `votes`."""
        return ProductModel(weighting.rows(train), Addends.of(votes), weighting, note)

    def score_histories(self, histories: Interactions) -> Floats32:
        check_codes(histories.items, self.right.rows.width)
        users = np.arange(histories.n_users, dtype=np.int32)
        return replace(self, left=self.fold_in.rows(histories)).score_users(users)

    def score_users(self, users: Codes) -> Floats32:
        scores = np.empty((len(users), self.right.rows.width), np.float32)
        _multiply(*self.left.locate(users), self.right, scores)
        return scores

    def votes(self, users: Codes) -> Indices:
        """About how many terms each user's scores sum: the work of `score_sparsely`."""
        return self.left.terms(self.right.rows, users)

    def score_sparsely(self, users: Codes) -> SparseRows:
        """The cells of `score_users` that are not NaN, in no order within a row."""
        left, places = self.left.locate(users)
        room = int(left.terms(self.right.rows, places).sum())
        scores = SparseRows.with_room(len(users), room, self.right.rows.width)
        _multiply_sparsely(left, places, self.right, scores)
        return scores.trimmed()


@kernel
def _multiply(left: SparseRows, users: Unsigned, right: Addends, scores: Floats32) -> None:
    padded = scratch.zeros((1, right.dense.shape[1]), np.float32)
    sums = padded[0, : right.rows.width]
    for row, user in enumerate(users):
        add_rows(right, left, np.int64(user), padded)
        for item in range(len(sums)):
            scores[row, item] = sums[item] if sums[item] > 0 else np.float32(np.nan)
            sums[item] = 0


@kernel
def _multiply_sparsely(
    left: SparseRows, users: Unsigned, right: Addends, scores: SparseRows
) -> None:
    padded = scratch.zeros((1, right.dense.shape[1]), np.float32)
    sums, size = padded[0], np.uint64(0)
    for row, user in enumerate(users):
        add_rows(right, left, np.int64(user), padded)
        # Retracing the steps finds the sums without a scan of all items.
        for entry in range(left.starts[user], left.starts[user + 1]):
            added = left.codes[entry]
            for cell in range(right.rows.starts[added], right.rows.starts[added + 1]):
                item = right.rows.codes[cell]
                scores.codes[size], scores.values[size] = item, sums[item]
                size += np.uint64(sums[item] > 0)
                sums[item] = 0
        scores.starts[row + 1] = size
