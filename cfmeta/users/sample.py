"""Seeded samples of users, which bound the work that grows with users × items or users²."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.shared import latest
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Codes, Floats, Indices, Mask
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import Skipped
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures.base import Measured
from cfmeta.evaluation.splits import Fold
from cfmeta.evaluation.trial import validation_judge
from cfmeta.seeds import derive_seed

# A judge keeps its validation folds, and the work that models share on them, for the next task.
# On more rows than this, three levels of those would not fit in memory.
_MOST_ROWS_KEPT = 4_000_000


@dataclass(frozen=True)
class UserSample:
    """The first `size` users of a seeded order. A smaller sample lies within a larger one."""

    size: int
    n_users: int
    seed: int = 0

    @classmethod
    def of(cls, n_users: int, most: int | None = None, seed: int = 0) -> "UserSample":
        return cls(min(n_users, most or n_users), n_users, seed)

    @classmethod
    def holding(cls, rows: Interactions, most: int | None, seed: int) -> "UserSample":
        """The largest sample that has at most so many of the rows, but never none of them."""
        totals = np.cumsum(rows.user_counts[_order(rows.n_users, seed)])
        most = max(most or len(rows), totals[totals > 0][0])
        return cls(int(np.searchsorted(totals, most, "right")), rows.n_users, seed)

    def __str__(self) -> str:
        return f"a seeded sample of {self.size:,} of the {self.n_users:,} users"

    @property
    def is_whole(self) -> bool:
        return self.size == self.n_users

    @cached_property
    def users(self) -> Codes:
        """Ascending."""
        return np.sort(_order(self.n_users, self.seed)[: self.size]).astype(np.int32)

    @cached_property
    def mask(self) -> Mask:
        return np.bincount(self.users, minlength=self.n_users) > 0

    def places(self, users: Codes) -> Indices:
        """Where some of the sample's users stand in it."""
        return np.searchsorted(self.users, users)

    def column(self, measured: Measured) -> Floats:
        """A value for each user of the sample, with NaN for those who were not judged."""
        values = np.full(self.size, np.nan)
        values[self.places(measured.users)] = measured.values
        return values

    def rows(self, rows: Interactions) -> Interactions:
        return rows if self.is_whole else rows.take(self.mask[rows.users])

    def narrowed(self, trained: Trained) -> Trained:
        """Without what a model holds for the other users, who become cold, if it can be cut out."""
        model, known = trained.model, self.mask & (trained.user_codes != COLD)
        users = trained.user_codes[known]
        if self.is_whole or not len(users):
            return trained
        if type(model) is FactorModel:
            model = replace(model, user_vectors=model.user_vectors[users])
        elif isinstance(model, ProductModel):
            rows, places = model.left.locate(users)
            model = replace(model, left=rows.take(places))
        else:
            return trained
        codes = np.where(known, np.cumsum(known) - 1, COLD).astype(np.int32)
        return replace(trained, model=model, user_codes=codes)

    def alone(self, fold: Fold) -> Fold:
        """The fold as if there were no other users."""
        if self.is_whole:
            return fold
        return latest(
            fold,
            "sample",
            self,
            lambda: replace(fold, train=self.rows(fold.train), test=self.rows(fold.test)),
        )

    def judge(self, judge: Judge, fold: int = 0, among: "UserSample | None" = None) -> Judge:
        """A judge of these users alone.

        Training rows and candidates stay everybody's, or become those of the users `among`.
        """
        protocol, whole = judge.protocol, among.alone(judge.fold) if among else judge.fold
        if self.is_whole and whole is judge.fold:
            return judge

        def narrow() -> Judge:
            test = whole.test
            if not self.mask[test.users].any():
                limit = "max_users" if len(test) else "max_ratings"
                raise Skipped(f"no sampled user has a row to be judged on; raise `{limit}`")
            if protocol.task == "rating":
                test = self.rows(test)
            else:
                # A row without a value is never relevant, but still makes its item a candidate.
                test = replace(test, values=np.where(self.mask[test.users], test.values, np.nan))
            seed = derive_seed(protocol.seed, "designs", fold)
            return Judge(replace(whole, test=test), protocol, seed)

        # Each judge holds validation folds of its own, so only one is kept.
        return latest(whole, "judge", (self, protocol, fold), narrow)

    def validation(self, judge: Judge, fold: int = 0) -> Judge:
        """A judge of these users on validation rows, cut from `judge`'s training rows."""
        keeper = judge if len(judge.fold.train) <= _MOST_ROWS_KEPT else copy.copy(judge)
        return self.judge(validation_judge(keeper, fold), fold)


def _order(n_users: int, seed: int) -> Indices:
    return np.random.default_rng(derive_seed(seed, "user sample")).permutation(n_users)
