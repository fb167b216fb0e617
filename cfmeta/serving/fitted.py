"""A recipe fitted on a dataset, and the lists that it gives, all under the dataset's codes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from cfmeta.algorithms.mix.algorithm import Mix
from cfmeta.algorithms.mix.model import MixModel
from cfmeta.algorithms.rules import Trending
from cfmeta.algorithms.timeline import has_repeats
from cfmeta.algorithms.training import Trained, train_model
from cfmeta.arrays import Codes, Floats32, Mask
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import COLD, Events, Interactions, Rows
from cfmeta.datasets.ordering import sort_events, union
from cfmeta.errors import Skipped
from cfmeta.evaluation.measures.base import NO_ITEM
from cfmeta.evaluation.order import Order
from cfmeta.evaluation.positives import least_positive, rows_from, training_rows
from cfmeta.evaluation.ranker import Ranker
from cfmeta.evaluation.scorer import Scorer
from cfmeta.evaluation.whole_rows import Candidates
from cfmeta.serving.recipe import Recipe

log = logging.getLogger(__name__)

SomeRows = TypeVar("SomeRows", bound=Rows)
Progress = Callable[[float], None]

_USERS_AT_ONCE = 50_000
_FIRST = np.zeros(1, np.int32)


@dataclass(frozen=True, eq=False)
class Audience:
    """The users who are to get lists, numbered from 0."""

    codes: Codes
    """Each one's code in the dataset, or `COLD`."""
    trained: Trained
    """Answers under these numbers, and holds the rows that the scores rest on."""
    seen: Interactions

    @cached_property
    def is_unknown(self) -> Mask:
        """Marks those of whom neither the dataset nor a history says anything of use."""
        return np.asarray((self.codes == COLD) & (self.trained.user_codes == COLD))


@dataclass(frozen=True, eq=False)
class Fitted:
    recipe: Recipe
    dataset: Dataset
    trained: Trained

    @classmethod
    def of(cls, recipe: Recipe, dataset: Dataset) -> Self:
        recipe = settled(recipe, dataset)
        rows = training_rows(recipe.algorithm, dataset.interactions, recipe.positives)
        return cls(recipe, dataset, train_model(recipe.algorithm, rows, recipe.seed))

    def everyone(self) -> Audience:
        codes = np.arange(self.dataset.events.n_users, dtype=np.int32)
        return Audience(codes, self.trained, self.dataset.seen)

    def some(self, codes: Codes) -> Audience:
        """Users of the dataset, or `COLD` ones."""
        rows = _of_users(self.trained.train, codes)
        trained = replace(self.trained, train=rows, user_codes=_at(self.trained.user_codes, codes))
        return Audience(codes, trained, _of_users(self.dataset.seen, codes))

    def with_events(self, codes: Codes, added: Events, also_seen: Events) -> Audience:
        """As `some`, after further events, in which these users are numbered from 0."""
        events = _joined(_of_users(self.dataset.events, codes), added)
        rows = _ending_by(events, self.trained.train.cut).merged()
        seen = union(rows, also_seen) if len(also_seen) else rows
        if self.dataset.filtered is not None:
            seen = union(seen, _of_users(self.dataset.filtered, codes))
        counted = rows
        if self.recipe.algorithm.task == "ranking":
            counted = rows_from(rows, self._least_positive)
        if self.scores_histories:
            return Audience(codes, self.trained.for_histories(counted), seen)
        log.info("%s cannot take new events as it is, so it is trained again", self.recipe.name)
        n_users, is_new = self.dataset.events.n_users, codes == COLD
        wider = np.where(is_new, n_users + np.cumsum(is_new) - 1, codes).astype(np.int32)
        stored = replace(self.dataset.events, n_users=n_users + int(is_new.sum()))
        events = _joined(stored, replace(added, users=wider[added.users]))
        trained = self.of(self.recipe, replace(self.dataset, events=events)).trained
        trained = replace(trained, train=counted, user_codes=trained.user_codes[wider])
        return Audience(codes, trained, seen)

    def top(
        self, audience: Audience, n: int, items: Mask | None, on_progress: Progress
    ) -> tuple[Codes, Floats32]:
        """Each user's first `n` items, filled up with `NO_ITEM`, and their scores."""
        order, seen, is_unknown = self._order, audience.seen, audience.is_unknown
        if self.recipe.repeats == "allow":
            if isinstance(model := self.trained.model, MixModel) and not model.panel.repeats:
                log.warning("this Mix lists no user's own items; train Mix(repeats=true) for that")
            seen = seen.take(np.empty(0, np.int64))
        items = np.ones(seen.n_items, np.bool_) if items is None else items
        pool = Candidates(replace(order, user_salts=order.user_salts[audience.codes]), items, seen)
        lists = np.full((seen.n_users, min(n, seen.n_items)), NO_ITEM, np.int32)
        scores = np.full(lists.shape, np.nan, np.float32)
        for users, unknown in ((~is_unknown, False), (is_unknown, True)):
            if not len(asked := np.flatnonzero(users).astype(np.int32)):
                continue
            trained = audience.trained
            if unknown:
                trained = replace(self._trending, user_codes=trained.user_codes)
            ranker = Ranker(Scorer(trained, seen), pool)
            for first in range(0, len(asked), _USERS_AT_ONCE):
                on_progress(first / len(asked))
                part = asked[first : first + _USERS_AT_ONCE]
                found, values = ranker.top(part, n)
                lists[part, : found.shape[1]], scores[part, : found.shape[1]] = found, values
        return lists, scores

    @cached_property
    def scores_histories(self) -> bool:
        first = np.argmax(self.trained.user_codes != COLD, keepdims=True)
        try:
            self.trained.for_histories(self.trained.train.of_users(first)).score_users(_FIRST)
        except Skipped:
            return False
        return True

    @cached_property
    def positives(self) -> Interactions:
        if self.recipe.algorithm.task == "ranking":
            return self.trained.train
        liked = rows_from(self.trained.train, self._least_positive)
        return liked if len(liked) else self.trained.train

    @cached_property
    def _least_positive(self) -> float:
        return least_positive(self.dataset.interactions, self.recipe.positives)

    @cached_property
    def _order(self) -> Order:
        return Order.draw(self.positives.item_counts, self.positives.n_users, self.recipe.seed)

    @cached_property
    def _trending(self) -> Trained:
        return train_model(Trending(), self.positives)


def settled(recipe: Recipe, dataset: Dataset) -> Recipe:
    """With `auto` decided: by a mix's own parameter, or else by the data."""
    if recipe.repeats != "auto":
        return recipe
    stated = recipe.algorithm.repeats if isinstance(recipe.algorithm, Mix) else None
    repeats = has_repeats(dataset.events) if stated is None else stated
    return recipe.changed(repeats="allow" if repeats else "exclude")


def _at(values: Codes, codes: Codes) -> Codes:
    return np.where(codes == COLD, np.int32(COLD), values[codes])


def _of_users(rows: SomeRows, codes: Codes) -> SomeRows:
    """As `rows.of_users`, where a `COLD` user has no rows."""
    known = np.flatnonzero(codes != COLD).astype(np.int32)
    some = rows.of_users(codes[known])
    return replace(some, users=known[some.users], n_users=len(codes))


def _ending_by(events: Events, cut: float | None) -> Events:
    """Each user's present is the cut or their own latest event, whatever the other users did."""
    if cut is None or events.times is None:
        return events
    presents = np.full(events.n_users, cut)
    np.maximum.at(presents, events.users, events.times)
    return replace(events, times=events.times - (presents - cut)[events.users], until=cut)


def _joined(stored: Events, added: Events) -> Events:
    """Both, sorted. An added event that is stored already, at the same time, counts once."""
    names = ("users", "items", "values", *(() if stored.times is None else ["times"]))
    columns: dict[str, Any] = {
        name: np.append(getattr(stored, name), getattr(added, name)) for name in names
    }
    # The values carry each row's number through the sort.
    values, columns["values"] = columns["values"], np.arange(len(stored) + len(added))
    events = sort_events(replace(stored, until=None, **columns))
    is_added = events.values >= len(stored)
    events = replace(events, values=values[events.values.astype(int)])
    if events.times is None or not len(events):
        return events
    starts_run = np.zeros(len(events), np.bool_)
    for column in (events.users, events.items, events.times):
        starts_run[1:] |= column[1:] != column[:-1]
    firsts = np.maximum.accumulate(np.where(starts_run, np.arange(len(events)), 0))
    is_rerated = (events.values != events.values[firsts]) & (events.feedback == "explicit")
    return events.take(~is_added | is_added[firsts] | is_rerated)
