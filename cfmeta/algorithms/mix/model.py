"""A fitted mix, and the lessons that it is fitted on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfmeta.algorithms.base import Model
from cfmeta.algorithms.mix.signals import SMALL_SHARE, USUAL_TREND, Panel, Shortlists
from cfmeta.algorithms.mix.softmax import Lesson
from cfmeta.arrays import Array, Codes, Floats, Floats32
from cfmeta.datasets.interactions import COLD, Compacted, Interactions
from cfmeta.jit import kernel
from cfmeta.rowwise import distinct_codes


@dataclass(frozen=True, eq=False)
class MixModel(Model):
    """Scores a user's shortlist by its softmax, and other items below 0, more roughly."""

    panel: Panel
    weights: Floats
    shares: dict[str, float]
    """How much of the order of the shortlists each member and rule decides."""
    note: str = ""

    @property
    def thread_safe(self) -> bool:
        return self.panel.thread_safe

    def score_users(self, users: Codes) -> Floats32:
        scores = [member.score_users(users) for member in self.panel.members.values()]
        return self._blend(self.panel.train.of_users(users), scores)

    def score_histories(self, histories: Interactions) -> Floats32:
        scores = [member.score_histories(histories) for member in self.panel.members.values()]
        return self._blend(histories, scores)

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        trend = self.panel.item_signals[USUAL_TREND]
        return np.where(items == COLD, np.float32(np.nan), trend[items])

    def sources(self, histories: Interactions, items: Codes) -> Array:
        """The member or rule that lifts each of some users' items most above their shortlist."""
        scores = [member.score_histories(histories) for member in self.panel.members.values()]
        lists, users = self.panel.shortlists(histories, scores), np.arange(len(items))[:, None]
        names, owners = np.unique(
            [n.rpartition(": ")[0] for n in self.panel.names], return_inverse=True
        )
        terms = (lists.predictors @ self.weights)[:, :, None] * lists.signals
        sums = np.eye(len(names))[owners].T @ terms
        filled = (lists.items >= 0)[:, None]
        sums -= (sums * filled).sum(axis=2, keepdims=True) / np.maximum(
            filled.sum(2, keepdims=True), 1
        )
        matches = items[:, :, None] == lists.items[:, None]
        leading = names[sums.argmax(axis=1)[users, matches.argmax(axis=2)]]
        return np.where(matches.any(axis=2), leading, next(iter(self.panel.members)))

    def _blend(self, histories: Interactions, scores: list[Floats32]) -> Floats32:
        shortlists, blended = self.panel.shortlists(histories, scores), scores[0]
        _rank_the_rest(blended, np.fmax.reduce(blended, axis=1, initial=0), *self._rough_weights)
        users, slots = np.nonzero(shortlists.items >= 0)
        blended[users, shortlists.items[users, slots]] = shortlists.chances(self.weights)[
            users, slots
        ]
        return blended

    @cached_property
    def _rough_weights(self) -> tuple[Floats32, float]:
        """Each item's own part of the logit, and what a top score from all members would add.

        A small stock lies mostly off the shortlists, where the first member stands in for them all.
        """
        first, count = len(self.panel.item_signals), len(self.panel.members)
        of_items = (self.weights[0, :first] @ self.panel.item_signals).astype(np.float32)
        logs, roots = self.weights[0, first : first + 2 * count].reshape(2, count).sum(axis=1)
        pull = max(float(roots + logs * np.log1p(1 / SMALL_SHARE)), 0.0)
        return of_items - np.float32(of_items.max() + pull + 1), pull


@kernel(exact=True)
def _rank_the_rest(scores: Floats32, tops: Floats32, of_items: Floats32, pull: float) -> None:
    for user in range(len(scores)):
        row, scale = scores[user], np.float32(pull / np.sqrt(tops[user] + 1e-30))
        for item in range(len(row)):
            row[item] = of_items[item] + scale * np.sqrt(
                row[item] if row[item] > 0 else np.float32(0)
            )


def draw_lessons(
    panel: Panel, earlier: Compacted, later: Interactions, most_users: int, seed: int
) -> list[Lesson]:
    """What a sample of the users took `later`, for a panel that was fitted on `earlier.rows`."""
    users, items = earlier.user_codes[later.users], earlier.item_codes[later.items]
    known, width = (users != COLD) & (items != COLD), earlier.rows.n_items
    users, items = users[known], items[known]
    pairs = users.astype(np.int64) * width + items
    returning = np.sort(np.random.default_rng(seed).permutation(distinct_codes(users))[:most_users])

    def draw(asked: Codes, lists: Shortlists) -> Lesson | None:
        listed = asked[:, None].astype(np.int64) * width + lists.items
        found = pairs[np.minimum(np.searchsorted(pairs, listed), len(pairs) - 1)]
        taken = (found == listed) & (lists.items >= 0)
        counts = taken.sum(axis=1, keepdims=True)
        useful = np.flatnonzero(counts)
        # A user who took many items says more than one who took one, but not as much more.
        weights = (taken[useful] / np.sqrt(counts[useful])).astype(np.float32)
        lesson = Lesson(panel.names, lists.of_users(useful), weights)
        return lesson if len(useful) else None

    return [lesson for lesson in panel.map_shortlists(returning, draw) if lesson]
