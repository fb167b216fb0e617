"""What predictors may look at: a fold's training side, and nothing else."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import networkx as nx
import numpy as np
from scipy.sparse import csr_array

from cfmeta.algorithms.social import friendships
from cfmeta.arrays import Array, Floats, Indices
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Skipped
from cfmeta.evaluation.splits import Fold
from cfmeta.users.registry import PREDICTORS
from cfmeta.users.sample import UserSample

T = TypeVar("T")

_MOST_RATING_CLASSES = 11


@dataclass(frozen=True, eq=False)
class Evidence:
    """Training rows, with the events and links behind them, under the dataset's codes."""

    train: Interactions
    seed: int = 0
    time_problem: str | None = None
    most_items: int | None = None
    """Estimate the kernel-based clarities from a sample of at most this many items."""
    sample: UserSample | None = None
    """The users whose values are wanted, if not all. Everybody's rows are still evidence."""
    _results: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @property
    def rows(self) -> Interactions:
        """The training rows, renumbered so that every user and item has one."""
        return self.train.compact.rows

    @cached_property
    def wanted(self) -> Indices:
        """The users of `rows` who need a value. A costly predictor leaves the others NaN."""
        if self.sample is None:
            return np.arange(self.rows.n_users)
        return np.flatnonzero(self.sample.mask[self.train.user_counts > 0])

    def of_wanted(self, values: Floats) -> Floats:
        """A value for each user of `rows`, from one for each of `wanted`."""
        spread = np.full(self.rows.n_users, np.nan)
        spread[self.wanted] = values
        return spread

    def once(self, compute: Callable[["Evidence"], T], key: Hashable = None) -> T:
        """`compute(self)`, remembered by `key` or else by itself, for work that is shared."""
        key = key or compute
        if key not in self._results:
            self._results[key] = compute(self)
        return cast(T, self._results[key])

    def per_user(self, terms: Array) -> Floats:
        """Each user's sum of a number for each row."""
        return np.asarray(np.bincount(self.rows.users, terms), np.float64)

    @cached_property
    def frequencies(self) -> Floats:
        """How often each row happened; a rating happens once."""
        rows = self.rows
        if rows.feedback not in ("counts", "log"):
            return np.ones(len(rows))
        if rows.values.min() <= 0:
            raise Skipped("some counts are not positive")
        return rows.values

    @cached_property
    def rating_classes(self) -> Indices:
        """Each row's rating as a code from 0. A fine scale is cut into equal bands."""
        if self.rows.feedback != "explicit":
            raise Skipped(f"needs ratings, and the feedback is {self.rows.feedback}")
        values = self.rows.values
        if len(np.unique(values)) > _MOST_RATING_CLASSES:
            values = np.rint((values - values.min()) / np.ptp(values) * (_MOST_RATING_CLASSES - 1))
        return np.unique(values, return_inverse=True)[1]

    @cached_property
    def event_rows(self) -> tuple[Indices, Floats | None]:
        """For each training event, the position of its row, and its time if it has one."""
        events = self.train.events
        rows = np.searchsorted(self.train.pair_keys(), events.pair_keys())
        return rows, None if self.time_problem else events.times

    @cached_property
    def adjacency(self) -> csr_array:
        """Who is linked to whom, in either direction, among the users of `rows`."""
        return friendships(self.rows)

    @cached_property
    def graph(self) -> nx.Graph:
        """The same as a graph, whose nodes are the codes of `rows` in order."""
        graph = nx.empty_graph(self.rows.n_users)
        graph.add_edges_from(np.transpose(self.adjacency.nonzero()).tolist())
        return graph

    def predict(self, names: Iterable[str]) -> tuple[dict[str, Floats], dict[str, str]]:
        """Each predictor's values, and the reason for each one skipped.

        Values follow the dataset's codes, or the users of `sample`. A user without training rows
        has NaN.
        """
        codes = self.train.compact.user_codes[self.sample.users if self.sample else slice(None)]
        values, skipped = {}, {}
        for name in names:
            try:
                known = self.values_of(name)
            except Skipped as reason:
                skipped[name] = str(reason)
            else:
                values[name] = np.append(known, np.nan)[codes]
        return values, skipped

    def values_of(self, name: str) -> Floats:
        """One predictor's value for each user of `rows`."""
        if not len(self.wanted):
            raise Skipped("no user of the sample has training rows")
        values = self.once(PREDICTORS[name])
        own = values[self.wanted]
        if np.ptp(own) <= 1e-12 * max(np.abs(own).max(), 1e-3):
            raise Skipped("it is the same for every user")
        return values


def evidence_of(
    dataset: Dataset,
    fold: Fold,
    seed: int = 0,
    sample: UserSample | None = None,
    most_items: int | None = None,
) -> Evidence:
    """The training side of a fold of the dataset."""
    return Evidence(fold.train, seed, dataset.time_problem, most_items, sample)
