"""Fitting any algorithm so that it learns nothing of the rows that it was not given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cfmeta.algorithms.base import Algorithm, Model, Size, check_codes, check_pairs
from cfmeta.algorithms.shared import charged_clock
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import Diverged, Skipped

# The memory that fits may take by running side by side.
_SPARE_BYTES = 1.5e9


@dataclass(frozen=True, eq=False)
class Trained:
    """A model that answers under the dataset's codes, cold users and items included."""

    model: Model
    """Works under codes of its own."""
    train: Interactions
    fit_seconds: float
    user_codes: Codes
    """The model's code for each user of the dataset, or `COLD`."""
    item_codes: Codes

    @staticmethod
    def of(model: Model, train: Interactions, fit_seconds: float = 0.0) -> "Trained":
        return Trained(
            model, train, fit_seconds, train.compact.user_codes, train.compact.item_codes
        )

    def known_rows(self, rows: Interactions) -> Interactions:
        """Those of items that the model knows, under its codes for them."""
        known = rows.take(self.item_codes[rows.items] != COLD)
        n_known = int(np.count_nonzero(self.item_codes != COLD))
        return replace(known, items=self.item_codes[known.items], n_items=n_known, until=rows.cut)

    def for_histories(self, histories: Interactions) -> "Trained":
        """Answers for the users of `histories` instead, whose items have the dataset's codes."""
        rows = self.known_rows(histories)
        users = np.where(rows.user_counts > 0, np.arange(rows.n_users), COLD).astype(np.int32)
        return replace(
            self, model=_OfHistories(self.model, rows), train=histories, user_codes=users
        )

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        check_pairs(users, items, len(self.user_codes), len(self.item_codes))
        users, items = self.user_codes[users], self.item_codes[items]
        cold = (users == COLD) | (items == COLD)
        scores = np.empty(len(users), np.float32)
        if cold.any():
            scores[cold] = self.model.score_cold(users[cold], items[cold])
        if not cold.all():
            scores[~cold] = self.model.score_pairs(users[~cold], items[~cold])
        if np.isinf(scores).any():
            raise Diverged("the model gave an infinite score")
        return scores

    def score_users(self, users: Codes) -> Floats32:
        """The users' scores for every item of the dataset."""
        check_codes(users, len(self.user_codes))
        users = self.user_codes[users]
        known = users != COLD
        n_items = int(np.count_nonzero(self.item_codes != COLD))
        # The last column, which COLD indexes, holds the score that all cold items share.
        scores = np.empty((len(users), n_items + 1), np.float32)
        scores[:, COLD] = self.model.score_cold(users, np.full_like(users, COLD))
        if known.any():
            scores[known, :COLD] = self.model.score_users(users[known])
        if not known.all():
            items = np.arange(n_items, dtype=np.int32)
            scores[~known, :COLD] = self.model.score_cold(np.full_like(items, COLD), items)
        return scores.take(self.item_codes, axis=1)


@dataclass(frozen=True, eq=False)
class _OfHistories(Model):
    model: Model
    histories: Interactions

    @property
    def thread_safe(self) -> bool:
        return self.model.thread_safe

    def score_users(self, users: Codes) -> Floats32:
        return self.model.score_histories(self.histories.of_users(users))

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return self.model.score_cold(np.full_like(users, COLD), items)


def train_model(algorithm: Algorithm, train: Interactions, seed: int = 0) -> Trained:
    """Fit on renumbered rows, since even an empty row would betray a test-only user or item."""
    if algorithm.task == "rating" and train.feedback != "explicit":
        raise Skipped(f"a rating predictor needs ratings, and the feedback is {train.feedback}")
    if not len(train):
        raise Skipped("there are no training rows")
    rows = train.compact.rows
    start = charged_clock()
    model = algorithm.fit(rows, seed)
    return Trained.of(model, train, charged_clock() - start)


def fits_at_once(algorithms: Sequence[Algorithm], train: Interactions) -> int:
    """How many of these may be fitted side by side. Others' code may have global state."""
    packages = {type(each).__module__.rpartition(".")[0] for each in algorithms}
    if packages != {"cfmeta.algorithms"}:
        return 1
    largest = max(each.cost(Size.of(train)).bytes for each in algorithms)
    return 1 + int(_SPARE_BYTES / (largest + 1))
