"""Bellogín's ranking designs: which items each judged ranking holds."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cfmeta.arrays import Codes, Floats, Indices, Mask
from cfmeta.datasets.interactions import Interactions
from cfmeta.datasets.ordering import union
from cfmeta.errors import Skipped
from cfmeta.evaluation.measures.base import Measure, Rankings
from cfmeta.evaluation.order import Order
from cfmeta.evaluation.positives import least_positive, mid_scale, positive_rows
from cfmeta.evaluation.protocol import TAIL, UNIFORM_DESIGNS, RankingOptions, base_design
from cfmeta.evaluation.ranker import Ranker
from cfmeta.evaluation.scorer import Scorer
from cfmeta.evaluation.short_lists import draw_lists, place_in_lists
from cfmeta.evaluation.splits import Fold
from cfmeta.evaluation.whole_rows import Candidates
from cfmeta.rowwise import distinct_codes
from cfmeta.seeds import derive_seed

_PAIRS_AT_ONCE = 1 << 17
# Larger designs draw their samples again for each scorer, which gives the same ones.
_MOST_PAIRS_KEPT = 1 << 24


@dataclass(frozen=True, eq=False)
class RankingFold:
    """A fold as all designs and all algorithms see it."""

    fold: Fold
    options: RankingOptions
    seed: int
    barred: Mask | bool = False
    """The items that are no candidates, whatever the options."""

    def varied(self, variant: str) -> "RankingFold":
        """Without the most popular tenth of the items, or with a percentage of the test rows."""
        train, test = self.fold.train, self.fold.test
        head = np.zeros(train.n_items, np.bool_)
        if variant == TAIL:
            head[train.most_popular_items(round(np.count_nonzero(train.item_counts) / 10))] = True
            kept = ~head[test.items]
        else:
            # One draw for all percentages, so that a smaller set lies within a larger one.
            lots = np.random.default_rng(derive_seed(self.seed, "thinning")).random(len(test))
            kept = lots < int(variant.removesuffix("%")) / 100
        if not kept.any():
            raise Skipped(f"the variant {variant} leaves no test rows")
        return replace(self, fold=replace(self.fold, test=test.take(kept)), barred=head)

    @cached_property
    def positives(self) -> Interactions:
        """The training rows of rankers."""
        return positive_rows(self.fold.train, self.options.positives)

    @cached_property
    def seen(self) -> Interactions:
        """The pairs that are never candidates."""
        train, others = self.fold.train, self.fold.also_seen
        if self.fold.seen_again:
            return train.take(np.empty(0, np.int64))
        return train if others is None else union(train, others)

    @cached_property
    def order(self) -> Order:
        return Order.draw(self.positives.item_counts, self.positives.n_users, self.seed)

    @cached_property
    def is_relevant(self) -> Mask:
        """Marks the relevant test rows of the judged users."""
        test, options = self.fold.test, self.options
        threshold = options.positives if options.relevant_from is None else options.relevant_from
        least = least_positive(self.fold.train, threshold)
        relevant = test.values >= least
        if not relevant.any():
            raise Skipped(f"no test rating reaches {least:g}, so none is relevant")
        if options.max_test_users is not None:
            users = distinct_codes(test.users[relevant])
            random = np.random.default_rng(derive_seed(self.seed, "test users"))
            relevant &= np.isin(test.users, random.permutation(users)[: options.max_test_users])
        return relevant

    @cached_property
    def relevant(self) -> Interactions:
        return self.fold.test.take(np.flatnonzero(self.is_relevant))

    def candidates(self, design: str) -> Mask:
        tested = self.fold.test.item_counts > 0
        if self.options.candidates == "test" or base_design(design) in UNIFORM_DESIGNS:
            return tested
        return tested | (self.fold.train.item_counts > 0) & np.logical_not(self.barred)

    def gains(self, rows: Interactions) -> Floats:
        """What half-life utility credits for each test row."""
        train = self.fold.train
        if train.feedback != "explicit" or not np.ptp(train.values):
            return np.ones(len(rows))
        return np.maximum(rows.values - mid_scale(train), 0)


class RankingDesign(ABC):
    """The rankings that one design asks of any scorer. Raises `Skipped` if there are none."""

    note = ""
    """What the design had to leave out."""
    sizes: Indices

    def __init__(self, name: str, source: RankingFold) -> None:
        self.name, self.source = name, source
        self.candidates = source.candidates(name)
        self.relevant = source.relevant
        self.users = np.flatnonzero(self.relevant.user_counts).astype(np.int32)
        self.starts = np.append(self.relevant.user_starts[self.users], len(self.relevant))
        self.weights = np.ones(len(self.users))

    def has(self, measure: Measure) -> bool:
        """Lists of a few chosen items say nothing of what a model would recommend."""
        return not measure.needs_lists

    def rank(self, scorer: Scorer, depth: int, list_length: int = 0) -> Rankings:
        """Positions that are exact up to `depth`, and lists if the design has them."""
        positions, best_first, unscored = self._place(scorer, depth)
        rows = np.repeat(self.starts[:-1], np.diff(self.starts)) + best_first
        return Rankings(
            self.users,
            self.weights,
            self.sizes,
            1 - unscored / self.sizes,
            self.starts,
            positions,
            self._gains[rows],
            self._lists(scorer, list_length) if list_length else None,
            self.source.positives,
            int(np.count_nonzero(self.candidates)),
            self.relevant.items[rows],
            self.relevant.values[rows]
            if self.relevant.feedback == "explicit"
            else np.ones(len(rows)),
        )

    @cached_property
    def _gains(self) -> Floats:
        return self.source.gains(self.relevant)

    @abstractmethod
    def _place(self, scorer: Scorer, depth: int) -> tuple[Indices, Codes, Indices]:
        """See `Ranker.place`."""

    def _lists(self, scorer: Scorer, length: int) -> Codes | None:
        return None


class AllRelevant(RankingDesign):
    """AR and UAR: one ranking a user, of all their candidates."""

    def __init__(self, name: str, source: RankingFold) -> None:
        super().__init__(name, source)
        self.pool = Candidates(source.order, self.candidates, source.seen)
        self.sizes = self.pool.unseen_counts(self.candidates)[self.users]

    def has(self, measure: Measure) -> bool:
        return True

    def _place(self, scorer: Scorer, depth: int) -> tuple[Indices, Codes, Indices]:
        return Ranker(scorer, self.pool).place(self.users, self.relevant, depth)

    def _lists(self, scorer: Scorer, length: int) -> Codes:
        return Ranker(scorer, self.pool).top(self.users, length)[0]


class OnlyRated(RankingDesign):
    """TR: one ranking a user, of their own test items."""

    def __init__(self, name: str, source: RankingFold) -> None:
        super().__init__(name, source)
        test = source.fold.test
        judged = self.relevant.user_counts[test.users] > 0
        self.sizes = test.user_counts[self.users]
        if self.sizes.sum() == len(self.relevant):
            raise Skipped("TR needs test rows that are not relevant, or every order is perfect")
        self._listed = np.append(0, np.cumsum(self.sizes)), test.items[judged]
        targets = np.flatnonzero(source.is_relevant) - test.user_starts[self.relevant.users]
        self._targets = self.starts, targets.astype(np.int32)

    def _place(self, scorer: Scorer, depth: int) -> tuple[Indices, Codes, Indices]:
        order = self.source.order
        return place_in_lists(scorer, order, self.users, self._listed, self._targets, depth)


class OneRelevant(RankingDesign):
    """1R, U1R and P1R: one ranking a relevant row, among a sample of its item's group."""

    def __init__(self, name: str, source: RankingFold) -> None:
        super().__init__(name, source)
        negatives = source.options.negatives
        n_groups = source.options.popularity_groups if base_design(name) == "P1R" else 1
        if n_groups > 1 and n_groups * negatives >= np.count_nonzero(self.candidates):
            raise _too_few_candidates(name, negatives, n_groups)
        self._group_by_popularity(n_groups)
        fillable = self._available(n_groups) >= negatives
        # What is left of such a design would speak for light users only.
        if 2 * fillable.sum() < len(fillable):
            raise _too_few_candidates(name, negatives, n_groups)
        if short := len(fillable) - int(fillable.sum()):
            self.note = (
                f"{name} leaves out {short} of {len(fillable)} rankings, which have fewer than "
                f"{negatives} non-relevant candidates"
            )
        self.relevant = self.relevant.take(fillable)
        self.users = self.relevant.users
        self.starts = np.arange(len(self.users) + 1)
        self.sizes = np.full(len(self.users), negatives + 1)
        groups = self._groups[self.relevant.items]
        self.weights = len(groups) / n_groups / np.bincount(groups)[groups]
        self._kept = self.sample(slice(None)) if self.sizes.sum() <= _MOST_PAIRS_KEPT else None

    def _group_by_popularity(self, n_groups: int) -> None:
        items = np.flatnonzero(self.candidates).astype(np.int32)
        order = self.source.order
        self._group_items = items[np.lexsort((order.item_salts[items], order.fallbacks[items]))]
        groups = np.arange(len(items)) * n_groups // len(items)
        self._group_starts = np.searchsorted(groups, np.arange(n_groups + 1))
        # Items that are no candidates form one more group, from which nothing is drawn.
        self._groups = np.full(len(self.candidates), n_groups, np.int32)
        self._groups[self._group_items] = groups

    def _available(self, n_groups: int) -> Indices:
        """For each relevant row, the items of its group that are neither seen nor relevant."""
        relevant, seen = (
            rows.users.astype(np.int64) * (n_groups + 1) + self._groups[rows.items]
            for rows in (self.relevant, self.source.seen)
        )
        barred = np.bincount(np.concatenate((relevant, seen)))[relevant]
        sizes = np.diff(self._group_starts)[self._groups[self.relevant.items]]
        return np.asarray(sizes - barred, np.int64)

    def sample(self, rankings: slice) -> Codes:
        """The items of some rankings, each with its relevant item first."""
        users, source = self.users[rankings], self.source
        lists = np.empty((len(users), source.options.negatives + 1), np.int32)
        draw_lists(
            lists,
            users,
            self.relevant.items[rankings],
            self._groups,
            self._group_starts,
            self._group_items,
            tuple(
                (rows.user_starts, np.require(rows.items, np.int32, ("C", "W")))
                for rows in (source.seen, source.relevant)
            ),
            derive_seed(source.seed, "negatives"),
        )
        return lists

    def _place(self, scorer: Scorer, depth: int) -> tuple[Indices, Codes, Indices]:
        size = int(self.sizes[0])
        step = max(1, _PAIRS_AT_ONCE // size)
        parts = []
        for first in range(0, len(self.users), step):
            rankings = slice(first, first + step)
            users = self.users[rankings]
            starts = np.arange(len(users) + 1)
            items = self.sample(rankings) if self._kept is None else self._kept[rankings]
            lists = starts * size, items.ravel()
            targets = starts, np.zeros(len(users), np.int32)
            parts.append(place_in_lists(scorer, self.source.order, users, lists, targets, depth))
        positions, best_first, unscored = map(np.concatenate, zip(*parts, strict=True))
        return positions, best_first, unscored


def _too_few_candidates(design: str, negatives: int, n_groups: int) -> Skipped:
    where = f" in each of {n_groups} popularity groups" if n_groups > 1 else ""
    return Skipped(
        f"{design} needs {negatives} non-relevant candidates{where}, and most rankings "
        "have fewer; lower 'negatives'"
    )


_DESIGNS: dict[str, type[RankingDesign]] = {
    "AR": AllRelevant,
    "UAR": AllRelevant,
    "TR": OnlyRated,
    "1R": OneRelevant,
    "P1R": OneRelevant,
    "U1R": OneRelevant,
}


def lay_out(name: str, source: RankingFold) -> RankingDesign:
    base, _, variant = name.partition("-")
    return _DESIGNS[base](name, source.varied(variant) if variant else source)
