"""Resnick's user-based prediction, with neighbours selected and weighted by a score γ.

Only neighbours of positive weight count, and a negative correlation counts as no similarity.
"""

from dataclasses import dataclass, field

import numpy as np

from cfmeta.algorithms.base import Model
from cfmeta.algorithms.kernels.co_ratings import by_code
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Codes, Floats, Floats32
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures.base import Measured
from cfmeta.users.blocks import blocks
from cfmeta.users.neighbour_sums import (
    AGGREGATIONS,
    SELECTIONS,
    NeighbourCandidates,
    NeighbourScores,
    add_error_rises,
    aggregate,
    average_all_items,
    average_some_items,
)
from cfmeta.users.neighbourhood import Gamma, Neighbourhood, best_first
from cfmeta.users.score_cache import ScoreCache, rows_that_fit
from cfmeta.users.settings import Aggregation, Selection

Results = dict[tuple[str, str], Measured]

NO_LIMIT = 0
"""The k of the selection `above_mean`."""
# Below this share of all ratings, gathering the candidates' ratings beats walking all of them.
_GATHERED_SHARE = 0.15


class Sweep:
    """One method's predictions at every neighbourhood size. Without a γ it is Resnick's."""

    def __init__(
        self,
        near: Neighbourhood,
        gamma: Gamma | None = None,
        selection: Selection = "similarity",
        aggregation: Aggregation = "similarity",
        k: tuple[int, ...] | None = None,
    ) -> None:
        self.near, self._gamma = near, gamma
        self._selection, self._aggregation = selection, aggregation
        self.k = (NO_LIMIT,) if selection == "above_mean" else k or near.options.k
        self._sizes = np.array([k or near.rows.n_users for k in self.k], np.int64)
        self._by_item = gamma is not None and gamma.by_item
        self._needs_similarity = selection == "similarity" or aggregation not in ("gamma", "mean")
        self._use = NeighbourScores(
            gamma.of_neighbours(0) if gamma and self._by_item else np.empty(0, np.float32),
            gamma.summary()[1] if gamma and selection == "above_mean" else 0.0,
            SELECTIONS.index(selection),
            AGGREGATIONS.index(aggregation),
        )

    def candidates(self, user: int) -> NeighbourCandidates:
        near, among_users = self.near, self.near.options.among == "users"
        others, similarities = near.similar(user)
        if self._gamma and not self._needs_similarity:
            everyone = np.delete(np.arange(near.rows.n_users), user)
            others, similarities = everyone, near.dense(others, similarities)[everyone]
        weights = similarities
        if self._gamma is None or (self._by_item and self._selection == "similarity"):
            order = best_first(similarities)
        elif self._by_item:
            # Only a rater has a score, so the item's raters are all that can be selected.
            order, among_users = np.arange(len(others)), False
        else:
            gammas = self._gamma.of_neighbours(user)[others]
            weights = aggregate(self._use.aggregation, gammas, similarities)
            keys = {"similarity": similarities, "weight": weights}.get(self._selection, gammas)
            eligible = np.flatnonzero((weights > 0) & (keys > np.float64(self._use.mean)))
            ties = None if keys is similarities else similarities[eligible]
            order = eligible[best_first(keys[eligible], ties)]
        return NeighbourCandidates(
            others[order], near.dense(others, weights), self._sizes, among_users
        )

    def score_users(self, users: Codes) -> Floats32:
        """Users × sizes × items, with NaN where no neighbour has rated the item."""
        near = self.near
        scores = np.empty((len(users), len(self.k), near.rows.n_items), np.float32)
        for own, user in zip(scores, users.tolist(), strict=True):
            if self._by_item:
                own[:] = self._average_by_item(self.candidates(user))
            else:
                average_all_items(near.profiles, self.candidates(user), own)
            own += np.float32(near.means[user])
        return scores

    def _average_by_item(self, candidates: NeighbourCandidates) -> Floats32:
        rows, raters, use = self.near.rows, self.near.raters, self._use
        if rows.user_counts[candidates.order].sum() < _GATHERED_SHARE * len(rows):
            own = self.near.entries[np.sort(candidates.order)].tocsc()
            parts = own.indptr, raters.codes[own.data], raters.values[own.data]
            raters = SparseRows.of(*parts, rows.n_users)
            use = use._replace(values=use.values[own.data])
        return average_some_items(raters, candidates, use, np.arange(rows.n_items, dtype=np.int32))

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        """Sizes × pairs; the user's mean where no neighbour has rated the item."""
        scores = np.empty((len(self.k), len(users)), np.float32)
        for user, pairs in by_code(users):
            candidates = self.candidates(user)
            own = items[pairs].astype(np.int32)
            scores[:, pairs] = average_some_items(self.near.raters, candidates, self._use, own)
        return np.nan_to_num(scores) + self.near.means[users].astype(np.float32)

    def measure(self, judge: Judge) -> dict[int, Results]:
        """The results at each k. The judge's training rows must be the neighbourhood's."""
        judged = max((len(np.unique(each.users)) for each in judge.designs.values()), default=1)
        results: dict[int, Results] = {}
        # As many sizes share a pass as there is room to keep the scores of.
        for part in blocks(len(self.k), rows_that_fit(judged, self.near.rows.n_items)):
            sweep = Sweep(self.near, self._gamma, self._selection, self._aggregation, self.k[part])
            results |= _measure_together(sweep, judge)
        return results


def _measure_together(sweep: Sweep, judge: Judge) -> dict[int, Results]:
    rows, known = sweep.near.rows, _Known(sweep)
    cache = ScoreCache(sweep.score_users, (rows.n_users, len(sweep.k), rows.n_items))
    results, ranks = {}, judge.protocol.task == "ranking"
    for level, k in enumerate(sweep.k):
        model = _Ranker(cache, level) if ranks else _Predictor(cache, level, known)
        results[k] = judge.measure(Trained.of(model, judge.fold.train, 0.0))
    return results


@dataclass(frozen=True, eq=False)
class _Ranker(Model):
    cache: ScoreCache
    level: int

    def score_users(self, users: Codes) -> Floats32:
        scores, slots = self.cache(users)
        return np.asarray(scores[slots, self.level])


@dataclass(frozen=True, eq=False)
class _Known:
    """The predictions at all sizes for the pairs that each size is asked for."""

    sweep: Sweep
    answers: dict[bytes, Floats32] = field(default_factory=dict)

    def __call__(self, users: Codes, items: Codes) -> Floats32:
        question = users.tobytes() + items.tobytes()
        if question not in self.answers:
            self.answers[question] = self.sweep.score_pairs(users, items)
        return self.answers[question]


@dataclass(frozen=True, eq=False)
class _Predictor(_Ranker):
    known: _Known

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        return np.array(self.known(users, items)[self.level])

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        means = self.known.sweep.near.means
        return np.where(users == COLD, np.nan, means[users]).astype(np.float32)


def goodness(near: Neighbourhood, test: Interactions) -> Floats:
    """For each user of `near`, the rise in the others' MAE on `test` when that user is removed."""
    compact = near.evidence.train.compact
    users, items = compact.user_codes[test.users], compact.item_codes[test.items]
    known = np.flatnonzero((users != COLD) & (items != COLD))
    resnick, rises = Sweep(near, k=(near.options.trust_neighbours,)), np.zeros(near.rows.n_users)
    lowest, highest = near.rows.values.min(), near.rows.values.max()
    for user, places in by_code(users[known]):
        rows, mean = known[places], near.means[user]
        goals, bounds = test.values[rows] - mean, (lowest - mean, highest - mean)
        add_error_rises(near.raters, resnick.candidates(user), items[rows], goals, bounds, rises)
    others = len(test) - test.user_counts[compact.user_codes != COLD]
    return np.asarray(rises / np.maximum(others, 1))
