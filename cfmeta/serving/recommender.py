"""A model to use: tables in and out, under the caller's own ids."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cfmeta.algorithms.base import Algorithm
from cfmeta.arrays import Array, Codes, Floats32, Mask
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.history import History, read_history
from cfmeta.datasets.id_files import read_pairs
from cfmeta.datasets.ids import find_ids
from cfmeta.datasets.interactions import COLD, Events, Interactions
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import Diverged, InputError, Skipped
from cfmeta.evaluation.judge import predict_ratings
from cfmeta.evaluation.measures.base import NO_ITEM
from cfmeta.evaluation.positives import describe_positives, training_rows
from cfmeta.evaluation.protocol import Positives
from cfmeta.evaluation.scorer import Scorer
from cfmeta.evaluation.suitability import prepare, require_rankable, with_stragglers_moved
from cfmeta.machine import usable_cores
from cfmeta.serving import relations
from cfmeta.serving.fitted import Audience, Fitted, Progress, settled
from cfmeta.serving.folder import SavedModel, write_model
from cfmeta.serving.ids import IdIndex, Ids
from cfmeta.serving.recipe import Answer, Recipe, Repeats
from cfmeta.threads import map_blocks, use_threads

log = logging.getLogger(__name__)

# The user of a basket. No file can have a user of this id.
_BASKET = ""
_LISTS_AT_ONCE = 10_000


def fit(
    data: Any,
    algorithm: str | Algorithm | Answer | Recipe,
    *,
    options: ReadOptions | None = None,
    social: Any = None,
    positives: Positives | None = None,
    repeats: Repeats | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> "Recommender":
    """Train on all of `data`: a path, a data frame, an Arrow table or a `Dataset`.

    Args:
        algorithm: A name such as "EASE-100", an `Algorithm`, a model's `recipe`, or the answer of
            `recommend`. The last two bring their own values of the other arguments.
        jobs: Threads, for this and for the model's methods; by default, one for each core.
    """
    recipe = Recipe.of(algorithm)
    recipe = recipe.changed(options=options, positives=positives, repeats=repeats, seed=seed)
    task = recipe.algorithm.task
    with _working(recipe, jobs):
        if not isinstance(data, Dataset):
            data = read_dataset(data, recipe.options, social=social)
        if task == "ranking":
            dataset, notes = prepare(data, task, recipe.positives)
            notes.append(describe_positives(dataset.interactions, recipe.positives))
        else:  # Any item's rating may be asked for, so none is left out.
            dataset, notes = with_stragglers_moved(data)
            dataset.require_ratings()
        fitted = Fitted.of(recipe, dataset)
    if recipe.repeats == "auto" and fitted.recipe.repeats == "allow":
        notes.append("users come back for the same items, so lists include their own")
    for note in filter(None, (*notes, fitted.trained.model.note)):
        log.info("%s", note)
    return Recommender(fitted, jobs)


def load(folder: str | os.PathLike[str], *, jobs: int | None = None) -> "Recommender":
    """A saved model. Raises `InputError` if it is damaged, foreign or of a newer format."""
    saved = SavedModel(Path(folder))
    recipe, dataset = saved.recipe, saved.dataset
    rows = training_rows(recipe.algorithm, dataset.interactions, recipe.positives)
    if trained := saved.trained(rows):
        return Recommender(Fitted(recipe, dataset, trained), jobs)
    if saved.has_state:
        log.warning(
            "%s has changed since %s was saved, so it is trained again", recipe.name, folder
        )
    with _working(recipe, jobs):
        return Recommender(Fitted.of(recipe, dataset), jobs)


@contextmanager
def _working(recipe: Recipe, jobs: int | None) -> Iterator[None]:
    try:
        with use_threads(jobs):
            yield
    except (Skipped, Diverged) as error:
        raise InputError(f"{recipe.name} cannot be used on this data: {error}") from None


class Recommender:
    """Each `_table` method gives an Arrow table, and its namesake a pandas data frame."""

    def __init__(self, fitted: Fitted, jobs: int | None = None) -> None:
        self.fitted, self.jobs, dataset = fitted, jobs or usable_cores(), fitted.dataset
        self._users = IdIndex("user", dataset.user_ids, dataset.typed_user_ids)
        self._items = IdIndex("item", dataset.item_ids, dataset.typed_item_ids)

    def __repr__(self) -> str:
        sizes = f"{len(self._users.typed):,} users and {len(self._items.typed):,} items"
        return f"<Recommender: {self.recipe.name} on {sizes}>"

    @property
    def recipe(self) -> Recipe:
        return self.fitted.recipe

    def changed(
        self, *, options: ReadOptions | None = None, repeats: Repeats | None = None
    ) -> "Recommender":
        """The same fit, with other options to read files by, or another rule for repeats."""
        recipe = self.recipe.changed(options=options, repeats=repeats)
        return Recommender(
            replace(self.fitted, recipe=settled(recipe, self.fitted.dataset)), self.jobs
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model, which holds its users' histories, or replace the one in this folder."""
        write_model(Path(folder), self.recipe, self.fitted.dataset, self.fitted.trained)

    def top(
        self,
        n: int = 10,
        *,
        users: Ids | None = None,
        items: Ids | None = None,
        history: Any = None,
        explain: bool = False,
    ) -> pd.DataFrame:
        """Each user's best items: columns user, rank, item and score.

        Args:
            users: Only these users. Unknown ones get the trending list, as `source` then says.
            items: Only these items are candidates.
            history: A file or table of events, whose users get the lists; or one basket's items.
            explain: Add the `rule`, and the user's own item (`because`), behind each row.
        """
        return _frame(self.top_table(n, users=users, items=items, history=history, explain=explain))

    def similar(self, n: int = 10, *, items: Ids | None = None) -> pd.DataFrame:
        """Each item's nearest ones among `items`: columns item, rank, similar and score."""
        return _frame(self.similar_table(n, items=items))

    def score(self, pairs: Any) -> pd.DataFrame:
        """For a file or table of pairs, in its order: user, item, score or rating, and known."""
        return _frame(self.score_table(pairs))

    def top_table(
        self,
        n: int = 10,
        *,
        users: Ids | None = None,
        items: Ids | None = None,
        history: Any = None,
        explain: bool = False,
        on_progress: Progress = lambda share: None,
    ) -> pa.Table:
        _check_length(n)
        with _working(self.recipe, self.jobs):
            if self.recipe.algorithm.task == "rating" and users is None and history is None:
                require_rankable(self.fitted.dataset, "all")
            ids, audience = self._audience(users, history)
            lists, scores = self.fitted.top(audience, n, self._stock(items), on_progress)
            is_listed = lists != NO_ITEM
            columns = self._listed(("user", "item"), ids, lists, scores)
            if users is not None or history is not None:
                is_unknown = audience.is_unknown.repeat(is_listed.sum(axis=1))
                columns["source"] = _words(("model", "trending"), is_unknown)
            if explain:
                rules, causes = relations.explain(self.fitted, audience, lists, scores)
                causes = causes[is_listed]
                columns["rule"] = _words(relations.RULES, rules[is_listed])
                columns["because"] = self._items.typed.take(pa.array(causes, mask=causes < 0))
        return pa.table(columns)

    def similar_table(self, n: int = 10, *, items: Ids | None = None) -> pa.Table:
        _check_length(n)
        with _working(self.recipe, self.jobs):
            lists, scores = relations.nearest_items(self.fitted, n, self._stock(items))
            return pa.table(self._listed(("item", "similar"), self._items.typed, lists, scores))

    def score_table(self, pairs: Any) -> pa.Table:
        user_ids, item_ids = read_pairs(pairs, self.recipe.options)
        users, items = self._users.codes(user_ids), self._items.codes(item_ids)
        if not (known := (users != COLD) & (items != COLD)).all():
            log.warning("%d of %d pairs have an unknown user or item", (~known).sum(), len(known))
        # One spare code on each side stands for every unknown id.
        trained = self.fitted.trained
        spare = [
            np.append(codes, np.int32(COLD)) for codes in (trained.user_codes, trained.item_codes)
        ]
        trained = replace(trained, user_codes=spare[0], item_codes=spare[1])
        shape = len(spare[0]), len(spare[1])
        keys = np.ravel_multi_index((users, items), shape, mode="wrap")
        distinct, places = np.unique(keys, return_inverse=True)
        asked = Interactions.from_codes(*np.unravel_index(distinct, shape), shape=shape)
        with _working(self.recipe, self.jobs):
            if self.recipe.algorithm.task == "rating":
                name, values = "rating", predict_ratings(trained, asked).clipped.astype(np.float32)
            else:
                name, values = "score", Scorer(trained, asked).pairs(asked.users, asked.items)
        ids = {"user": self._users.as_given(user_ids), "item": self._items.as_given(item_ids)}
        return pa.table(ids | {name: _scores(values[places]), "known": known})

    def _listed(
        self, names: tuple[str, str], owners: pa.Array, lists: Codes, scores: Floats32
    ) -> dict[str, Any]:
        def columns(own: slice) -> tuple[pa.Array, ...]:
            rows, places = np.nonzero(is_listed := lists[own] != NO_ITEM)
            ids = owners[own].take(rows), self._items.typed.take(lists[own][is_listed])
            return ids[0], pa.array(places + 1), ids[1], _scores(scores[own][is_listed])

        parts = map_blocks(columns, max(len(lists), 1), _LISTS_AT_ONCE)
        chunks = map(pa.chunked_array, zip(*parts, strict=True))
        return dict(zip((names[0], "rank", names[1], "score"), chunks, strict=True))

    def _stock(self, items: Ids | None) -> Mask:
        stock = np.full(len(self._items.typed), items is None)
        if items is not None:
            codes = self._items.codes(self._items.texts_of(items))
            stock[codes[codes != COLD]] = True
            if not stock.any():
                raise InputError(f"the model knows none of the {len(codes):,} items to choose from")
            if unknown := np.count_nonzero(codes == COLD):
                log.info("%d of the %d items are unknown, and in no list", unknown, len(codes))
        return stock

    def _audience(self, users: Ids | None, history: Any) -> tuple[pa.Array, Audience]:
        """The users' ids, and the users."""
        if history is None and users is None:
            return self._users.typed, self.fitted.everyone()
        if history is None:
            assert users is not None
            texts = self._users.texts_of(users).unique()
            return self._users.as_given(texts), self.fitted.some(self._users.codes(texts))
        rows = self._history(history)
        texts = (rows.users if users is None else self._users.texts_of(users)).unique()
        numbers = np.array(find_ids(rows.users, texts).fill_null(COLD), np.int32)
        items, stored = self._items.codes(rows.items), self.fitted.dataset.events
        if unknown := np.count_nonzero(items == COLD):
            log.info("%d of the history's %d rows are of unknown items", unknown, len(items))
        shape = len(texts), stored.n_items
        events = Events(numbers, items, rows.values, *shape, stored.feedback, rows.times)
        usable = (numbers != COLD) & (items != COLD)
        parts = events.take(usable & rows.counts), events.take(usable & ~rows.counts)
        return self._users.as_given(texts), self.fitted.with_events(
            self._users.codes(texts), *parts
        )

    def _history(self, history: Any) -> History:
        like = self.fitted.dataset.events
        if isinstance(history, list | tuple | set) or getattr(history, "ndim", None) == 1:
            items = self._items.texts_of(history)
            if not len(items):
                raise InputError("the basket is empty")
            return History.of(pa.repeat(_BASKET, len(items)), items, like)
        return read_history(history, self.recipe.options, like)


def _check_length(n: int) -> None:
    if n < 1:
        raise InputError(f"a list needs at least one item, not {n}")


def _scores(values: Floats32) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))


def _words(words: tuple[str, ...], codes: Array) -> pa.Array:
    return pa.array(words).take(codes.astype(np.int32))


def _frame(table: pa.Table) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(use_threads=False)
    if "because" in frame and pa.types.is_integer(table["because"].type):
        # Gaps would turn these ids into floats.
        frame["because"] = table["because"].to_pandas(types_mapper=pd.ArrowDtype)
    return frame
