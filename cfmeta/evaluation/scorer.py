"""Asking a model, or any function, for scores: checked, in blocks, and without copies."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from cfmeta.algorithms.base import Model
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Codes, Floats32, Indices
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import Diverged, InputError
from cfmeta.jit import kernel
from cfmeta.threads import map_blocks

Scores = Trained | Callable[[Codes], Floats32]
"""A trained model, or a function from users to their scores for every item of the dataset."""

_BLOCK_CELLS = 1 << 17
# A matrix product reads every item's factors once a block, so blocks must not get too thin.
_LEAST_BLOCK_USERS = 64
_MOST_BLOCK_CELLS = 1 << 22
# About how many scores of a whole row cost as much as one score of a pair.
_CELLS_PER_PAIR = 16


@dataclass(frozen=True, eq=False)
class Block:
    """The scores of some users."""

    places: Indices
    """Where these users stand among those who were asked for."""
    scores: Floats32
    """A column for each item that the model knows, and a row a user or one row for all."""
    cold_scores: Floats32
    """Each user's score for all other items."""


Visit = Callable[[Callable[[Block], None]], None]
"""Calls a function on each of some blocks, perhaps from several threads at once."""


def for_blocks(
    work: Callable[[Indices], None], places: Indices, width: int, at_once: int | None = None
) -> None:
    """`work` on runs of users whose rows of `width` scores stay in the processor's cache."""
    map_blocks(lambda own: work(places[own]), len(places), _block_users(width), at_once)


def _block_users(width: int) -> int:
    return max(_BLOCK_CELLS // width, min(_LEAST_BLOCK_USERS, _MOST_BLOCK_CELLS // width), 1)


class Scorer:
    """Scores under the codes of the dataset that `rows` belongs to."""

    def __init__(self, source: Scores, rows: Interactions) -> None:
        self.trained = source if isinstance(source, Trained) else None
        if isinstance(source, Trained):
            if (len(source.user_codes), len(source.item_codes)) != (rows.n_users, rows.n_items):
                raise InputError("the model was trained on rows of another `shape`")
            model, self.user_codes, self.item_codes = (
                source.model,
                source.user_codes,
                source.item_codes,
            )
        else:
            model = _Function(source)
            self.user_codes = np.arange(rows.n_users, dtype=np.int32)
            self.item_codes = np.arange(rows.n_items, dtype=np.int32)
        self.n_known = int(np.count_nonzero(self.item_codes != COLD))
        self.model = model
        self._checked = _Checked(model, self.n_known)
        self.factors: FactorModel | None = None
        """The model, if its scores are plain dot products."""
        if isinstance(model, FactorModel) and type(model).score_users is FactorModel.score_users:
            self.factors = model
            if len(model.item_vectors) != self.n_known:
                self._checked.score_users(np.zeros(1, np.int32))  # Says what is wrong.

    def visit(self, users: Codes, work: Callable[[Block], None]) -> None:
        """`work` on blocks that hold each user once."""
        codes, cold_scores, width = self.user_codes[users], self.cold_scores(users), self.n_known
        known, cold = np.flatnonzero(codes != COLD), np.flatnonzero(codes == COLD)

        def score(places: Indices) -> None:
            work(Block(places, self._score_users(codes[places], len(known)), cold_scores[places]))

        def share(row: Floats32, places: Indices) -> None:
            work(Block(places, row, cold_scores[places]))

        if self.model.same_for_all and len(known):
            for_blocks(partial(share, self._score_users(codes[known[:1]], 1)), known, width)
        else:
            for_blocks(score, known, width, at_once=None if self.model.thread_safe else 1)
        if len(cold):
            for_blocks(partial(share, self._cold_user_row), cold, width)

    def cold_scores(self, users: Codes) -> Floats32:
        """Each user's score for the items that the model does not know."""
        if self.n_known == len(self.item_codes):
            return np.full(len(users), np.nan, np.float32)
        scores = self._checked.score_cold(self.user_codes[users], np.full_like(users, COLD))
        if np.isinf(scores).any():
            raise Diverged("the model gave an infinite score")
        return scores

    def row(self, user: int) -> Floats32:
        """One user's scores for every item of the dataset."""
        blocks: list[Block] = []
        self.visit(np.array([user], np.int32), blocks.append)
        return np.append(blocks[0].scores, blocks[0].cold_scores)[self.item_codes]

    def pairs(self, users: Codes, items: Codes) -> Floats32:
        """The score of each pair, asked for as a pair."""
        if self.trained is None:
            raise TypeError("only a trained model scores pairs")
        return replace(self.trained, model=self._checked).score_pairs(users, items)

    def lists(self, users: Codes, starts: Indices, items: Codes) -> Floats32:
        """The scores of `items[starts[k] : starts[k + 1]]` for each of the ascending `users`."""
        distinct, firsts = np.unique(users, return_index=True)
        if (
            type(self.model).score_pairs is not Model.score_pairs
            and len(items) * _CELLS_PER_PAIR < len(distinct) * self.n_known
        ):
            return self.pairs(np.repeat(users, np.diff(starts)), items)
        bounds = np.append(starts[firsts], len(items))
        scores = np.empty(len(items), np.float32)

        def gather(block: Block) -> None:
            parts = block.scores, block.cold_scores, block.places
            _gather(*parts, bounds, items, self.item_codes, scores)

        self.visit(distinct, gather)
        return scores

    def _score_users(self, codes: Codes, users_in_all: int) -> Floats32:
        if self.factors is None or users_in_all < _LEAST_BLOCK_USERS:
            return self._checked.score_users(codes)
        return self.factors.user_vectors[codes] @ self._item_columns

    @cached_property
    def _item_columns(self) -> Floats32:
        # Transposed once here, or else by every block's product: a quarter of its time.
        return np.ascontiguousarray(cast(FactorModel, self.factors).item_vectors.T)

    @cached_property
    def _cold_user_row(self) -> Floats32:
        items = np.arange(self.n_known, dtype=np.int32)
        return self._checked.score_cold(np.full_like(items, COLD), items)[None]


@dataclass(frozen=True, eq=False)
class _Function(Model):
    function: Callable[[Codes], Floats32]

    def score_users(self, users: Codes) -> Floats32:
        return self.function(users)


@dataclass(frozen=True, eq=False)
class _Checked(Model):
    """Kernels trust shapes, so nobody's scores reach them unchecked."""

    model: Model
    n_items: int

    def score_users(self, users: Codes) -> Floats32:
        return self._check("score_users", self.model.score_users(users), len(users), self.n_items)

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self._check("score_pairs", self.model.score_pairs(users, items), len(users))

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return self._check("score_cold", self.model.score_cold(users, items), len(users))

    def _check(self, method: str, scores: Any, *shape: int) -> Floats32:
        if not isinstance(scores, np.ndarray):
            found = f"a {type(scores).__name__}"
        elif scores.shape != shape:
            found = f"one of shape {scores.shape}"
        else:
            return np.require(scores, np.float32, ("C", "W", "E"))
        name = f"{type(self.model).__name__}.{method}"
        raise InputError(f"{name} must return a NumPy array of shape {shape}, not {found}")


@kernel
def _gather(
    block: Floats32,
    cold_scores: Floats32,
    places: Indices,
    bounds: Indices,
    items: Codes,
    item_codes: Codes,
    scores: Floats32,
) -> None:
    for user in range(len(places)):
        row = min(user, len(block) - 1)
        for pair in range(np.uint64(bounds[places[user]]), np.uint64(bounds[places[user] + 1])):
            column = item_codes[np.uint32(items[pair])]
            scores[pair] = cold_scores[user] if column == COLD else block[row, column]
