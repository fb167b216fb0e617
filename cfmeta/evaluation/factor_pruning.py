"""Shortcuts for factor models at a cut-off K, which change no result.

Both look at a *panel*: the items whose vectors let them score highest. If K of those outscore a
user's best relevant item, the user has no hit. If K outscore all that any other item's vector
allows, they are the user's list. Either way the rest of the catalogue need not be scored.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.arrays import Codes, Floats, Floats32, Indices, Mask
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.evaluation.order import scores_of_keys
from cfmeta.evaluation.scorer import Block, Scorer, for_blocks
from cfmeta.evaluation.whole_rows import Candidates, Columns, Lists
from cfmeta.jit import kernel, scratch

_FIRST_PANEL = 256
# Each panel is this many times the last, and at most this fraction of the catalogue.
_MISSES_GROWTH, _LISTS_GROWTH = 6, 3
_LISTED_AT_ONCE = 1 << 18
# A panel that saves this many first users too little is given up.
_TRIAL = 128


class Screen:
    """Splits a score into the user's offset, the item's bias, and a product of what is left."""

    def __init__(self, scorer: Scorer, model: FactorModel, pool: Candidates, depth: int) -> None:
        self._scorer, self._model, self._pool, self._depth = scorer, model, pool, depth
        users, items = model.user_vectors, model.item_vectors
        # Biases stand in the columns where the other side is constant.
        of_items = _constant_columns(users)
        self._of_users = _constant_columns(items) & ~of_items
        self._free = ~(of_items | self._of_users)
        self._biases = items[:, of_items] @ users[0, of_items].astype(np.float64)
        self._norms = _norms(items if self._free.all() else items[:, self._free])
        typical = _norms(users[:: len(users) // 256 + 1, self._free]).mean()
        known = np.flatnonzero(pool.items & (scorer.item_codes != COLD))
        strengths = (self._biases + typical * self._norms)[scorer.item_codes[known]]
        self._strongest = known[np.argsort(-strengths)]

    @staticmethod
    def of(scorer: Scorer, pool: Candidates, depth: int) -> "Screen | None":
        """None for other models, and for catalogues that are small for this depth."""
        if scorer.factors is None or 2 * _MISSES_GROWTH * _first_panel(depth) > scorer.n_known:
            return None
        screen = Screen(scorer, scorer.factors, pool, depth)
        # If scores could overflow, the full pass must find out whether they do.
        return screen if screen._reaches.max() < 1e30 else None

    def sure_misses(self, users: Codes, relevant: Interactions) -> Mask:
        """Marks users who certainly have no relevant item among their first."""
        misses, codes = np.zeros(len(users), np.bool_), self._scorer.user_codes[users]
        scores = np.nan_to_num(self._scorer.pairs(relevant.users, relevant.items), nan=-np.inf)
        best = np.maximum.reduceat(scores, relevant.user_starts[users])
        bars = (best + self._margins(codes)).astype(np.float32)
        for panel, vectors in self._panels(_first_panel(self._depth), _MISSES_GROWTH):
            in_panel = np.zeros(len(self._pool.items), np.bool_)
            in_panel[panel] = True
            needed = self._depth + len(panel) - self._pool.unseen_counts(in_panel)[users]
            count = partial(self._count_misses, codes, vectors, bars, needed, misses)
            for_blocks(count, np.flatnonzero(~misses & (codes != COLD)), len(panel))
        return misses

    def lists(self, users: Codes) -> Iterator[Lists]:
        """The lists of the users for whom a panel decides them."""
        codes, cold_scores = self._scorer.user_codes[users], self._scorer.cold_scores(users)
        offsets, spreads = self._split(codes)
        # Each user's best score so far, or NaN once the list is found.
        best = np.where(codes == COLD, np.nan, np.inf)
        step = _LISTED_AT_ONCE // self._depth + 1
        for panel, vectors in self._panels(2 * _first_panel(self._depth), _LISTS_GROWTH):
            ceilings = np.fmax(offsets + self._most_outside(len(panel), spreads), cold_scores)
            hopeful, columns = np.flatnonzero(best > ceilings), Columns(self._pool, panel)
            for places in np.split(hopeful, range(min(step, _TRIAL), len(hopeful), step)):
                visit = partial(self._visit, codes[places], vectors)
                items, keys = columns.top(visit, users[places], self._depth)
                first, last = scores_of_keys(keys[:, [0, -1]]).T
                found = last > ceilings[places]
                best[places] = np.where(found, np.nan, first)
                yield Lists(places, items, keys, np.zeros_like(places)).take(found)
                if found.sum() * len(self._strongest) < 2 * len(places) * len(panel):
                    break

    def _panels(self, size: int, growth: int) -> Iterator[tuple[Indices, Floats32]]:
        """Ever larger panels: their items, and their vectors as columns."""
        while size * growth <= len(self._strongest):
            panel = self._strongest[:size]
            vectors = self._model.item_vectors[self._scorer.item_codes[panel]]
            yield panel, np.ascontiguousarray(vectors.T)
            size *= growth

    def _count_misses(
        self,
        codes: Codes,
        vectors: Floats32,
        bars: Floats32,
        needed: Indices,
        misses: Mask,
        places: Indices,
    ) -> None:
        block = self._model.user_vectors[codes[places]] @ vectors
        misses[places] = _count_above(block, bars[places]) >= needed[places]

    def _visit(self, codes: Codes, vectors: Floats32, work: Callable[[Block], None]) -> None:
        def score(places: Indices) -> None:
            scores = self._model.user_vectors[codes[places]] @ vectors
            work(Block(places, scores, np.full(len(places), np.nan, np.float32)))

        for_blocks(score, np.arange(len(codes)), vectors.shape[1])

    def _split(self, codes: Codes) -> tuple[Floats, Floats]:
        """Each user's offset, raised by the margin, and the length of the vector's free part."""
        offsets, spreads = self._margins(codes), np.empty(len(codes))
        constants = self._model.item_vectors[0, self._of_users].astype(np.float64)

        def split(places: Indices) -> None:
            vectors = self._model.user_vectors[codes[places]]
            offsets[places] += vectors[:, self._of_users] @ constants
            spreads[places] = _norms(vectors[:, self._free])

        for_blocks(split, np.arange(len(codes)), len(self._free))
        return offsets, spreads

    def _most_outside(self, size: int, spreads: Floats) -> Floats:
        """A bound on bias + spread · norm outside a panel. It is convex, so chords lie above."""
        outside = self._scorer.item_codes[self._strongest[size:]]
        biases, norms = self._biases[outside], self._norms[outside]
        knots = np.linspace(0, spreads.max(), 17)
        heights = [(biases + knot * norms).max() for knot in knots]
        return np.asarray(np.interp(spreads, knots, heights))

    def _margins(self, codes: Codes) -> Floats:
        """Sums in another order round differently; this covers the worst case of that."""
        limits = np.finfo(np.float32)
        return 4 * len(self._free) * float(limits.eps) * self._reaches[codes] + float(limits.tiny)

    @cached_property
    def _reaches(self) -> Floats:
        """A bound on the size of each user's scores."""
        reaches: Floats = _norms(self._model.user_vectors) * _norms(self._model.item_vectors).max()
        return reaches


def _first_panel(depth: int) -> int:
    return max(_FIRST_PANEL, 4 * depth)


def _constant_columns(vectors: Floats32) -> Mask:
    constant: Mask = vectors[0] == vectors[-1]
    constant[constant] = (vectors[:, constant] == vectors[0, constant]).all(axis=0)
    return constant


def _norms(vectors: Floats32) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)
    return np.sqrt(squares)


@kernel
def _count_above(scores: Floats32, bars: Floats32) -> Codes:
    counts = scratch.empty(len(bars), np.int32)
    for row in range(len(bars)):
        count = np.int32(0)
        for column in range(scores.shape[1]):
            count = np.int32(count + (scores[row, column] > bars[row]))
        counts[row] = count
    return counts
