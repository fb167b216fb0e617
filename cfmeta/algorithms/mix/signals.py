"""A shortlist of candidates for each user, and what every member and rule says of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from cfmeta.algorithms.base import Model
from cfmeta.algorithms.rules import habits, trends
from cfmeta.algorithms.timeline import ages, faded, tenth
from cfmeta.arrays import Array, Codes, Floats, Floats32, Mask
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Skipped
from cfmeta.jit import kernel, scratch
from cfmeta.threads import map_blocks

T = TypeVar("T")

TREND_HALF_LIVES = (0.01, 0.04, 0.15, 0.6, 3, 30)
HABIT_HALF_LIVES = (0.04, 0.3, 1.5, 30)
RULES = {"Trending": "recent best-sellers", "BuyAgain": "buying again"}
"""The sources of signals that are no members, and their names in plain words."""
PREDICTORS = ("base", "profile size", "idle time", "repeat share", "mainstream", "confidence")
"""What a weight is linear in: 1, and predictors of a user's performance, after Bellogín."""
FORMS = ("log", "root", "by trend")
"""The signals of each member. By the last, a member can count for more among rare items."""

_FROM_EACH, _OWN_ITEMS = 25, 60
_NOBODY = -1
USUAL_TREND = TREND_HALF_LIVES.index(0.6)
_MOST_USERS_AT_ONCE, _MOST_CELLS_AT_ONCE = 128, 1 << 21
# Logarithms level off below these faded counts, and below this share of a member's top score.
_FEW_USERS, _FEW_OCCASIONS, SMALL_SHARE = 0.3, 0.1, 0.05
# The smaller the predictors, the more the penalty holds weights to one value for all users.
_PREDICTOR_SPREAD = 0.35


class Shortlists(NamedTuple):
    items: Codes
    """Users × slots, where a negative item marks an empty slot."""
    signals: Floats32
    """Users × signals × slots."""
    predictors: Floats32
    """Users × `PREDICTORS`."""

    def of_users(self, users: Array) -> "Shortlists":
        return Shortlists(self.items[users], self.signals[users], self.predictors[users])

    def chances(self, weights: Floats) -> Floats32:
        """The softmax over each user's slots, given `PREDICTORS` × signals of weights."""
        own_weights = (self.predictors @ weights).astype(np.float32)
        logits = (own_weights[:, None] @ self.signals)[:, 0]
        logits[self.items < 0] = -1e30
        # The floor keeps the order of all plausible items, and denormal numbers out.
        odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -50))
        chances: Floats32 = odds / odds.sum(axis=1, keepdims=True)
        return chances


@dataclass(frozen=True, eq=False)
class Panel:
    """The members and the rules, all fitted on the same rows."""

    train: Interactions
    members: dict[str, Model]
    repeats: bool
    unit: float
    item_signals: Floats32
    """Signals × items: the trends, the item's age, and how often it is taken again."""
    trending: Codes
    usual: Floats | None = None
    """The mean and the spread of each predictor. Without them, predictors are left raw."""

    @staticmethod
    def of(train: Interactions, members: dict[str, Model], repeats: bool) -> "Panel":
        if not members:
            raise Skipped("no member of the mix suits this data")
        unit, counts = tenth(train), trends(train, TREND_HALF_LIVES)
        leaders = np.argsort(-counts, axis=1, kind="stable")[:, :_FROM_EACH]
        events, item_ages = train.events, np.zeros(train.n_items)
        np.maximum.at(item_ages, events.items, ages(events, unit))
        again = np.diff(np.flatnonzero(~events.repeats()), append=len(events)) > 1
        rates = (np.bincount(train.items, again) + 3 * again.mean()) / (train.item_counts + 3)
        signals = np.vstack(
            (np.log1p(counts / _FEW_USERS), np.log([item_ages + 0.01, rates + 0.01]))
        )
        trending = np.unique(leaders).astype(np.int32)
        raw = Panel(train, members, repeats, unit, signals.astype(np.float32), trending)
        # Those who were active lately stand for those who will come.
        activity = np.cumsum(faded(_idle_times(train, unit), 1) * np.sqrt(train.user_counts))
        steps = (np.arange(_MOST_USERS_AT_ONCE) + 0.5) / _MOST_USERS_AT_ONCE
        sample = np.searchsorted(activity, steps * activity[-1]).astype(np.int32)
        predictors = np.vstack(raw.map_shortlists(sample, lambda _, lists: lists.predictors))
        usual = np.array([predictors.mean(axis=0), np.maximum(predictors.std(axis=0), 0.05)])
        return replace(raw, usual=usual)

    @property
    def thread_safe(self) -> bool:
        return all(member.thread_safe for member in self.members.values())

    @property
    def names(self) -> list[str]:
        """Of the signals, each as `source: detail`."""
        names = [f"Trending: {each:g}" for each in TREND_HALF_LIVES]
        names += ["Trending: item's age", "Trending: repeat rate"]
        names += [f"{member}: {form}" for form in FORMS for member in self.members]
        names += ["Trending: square"]
        if self.repeats:
            own = [f"{form} {each:g}" for form in ("log", "root") for each in HABIT_HALF_LIVES]
            names += [f"BuyAgain: {detail}" for detail in (*own, "own", "trend", "repeat rate")]
        return names

    def shortlists(self, histories: Interactions, scores: Sequence[Floats32]) -> Shortlists:
        """From some users' histories, and each member's scores for those users."""
        if self.train.times is None:
            histories = replace(histories, times=None, until=None)
        users = np.arange(histories.n_users)[:, None]
        items = self._new_candidates(histories, scores)
        if self.repeats:
            own_items, strengths = self._own_candidates(histories)
            items = np.hstack((own_items, items))
        filled = items >= 0
        of_items = self.item_signals[:, items]
        traits = of_items[[USUAL_TREND, -1]] * filled
        traits -= traits.sum(axis=2, keepdims=True) / np.maximum(filled.sum(axis=1), 1)[:, None]
        raw = np.array([np.nan_to_num(each[users, items]) * filled for each in scores])
        shares, trend = _shares(raw), traits[:1] / 2
        roots = np.sign(shares) * np.sqrt(np.abs(shares))
        forms = np.log(np.maximum(shares, 0) + SMALL_SHARE), roots, shares * trend
        signals = [of_items, *forms, trend**2]
        if self.repeats:
            strengths = np.pad(
                strengths, ((0, 0), (0, 0), (0, items.shape[1] - own_items.shape[1]))
            )
            is_own = strengths[-1:] > 0
            habit = np.log1p(strengths / _FEW_OCCASIONS), np.sqrt(_shares(strengths))
            signals += [*habit, is_own, is_own * traits]
        return Shortlists(
            items,
            np.concatenate([part.swapaxes(0, 1) for part in signals], axis=1, dtype=np.float32),
            self._predictors(histories, raw),
        )

    def map_shortlists(self, users: Codes, work: Callable[[Codes, Shortlists], T]) -> list[T]:
        """`work` on each block of some training users and their shortlists."""

        def one(block: slice) -> T:
            scores = [member.score_users(users[block]) for member in self.members.values()]
            return work(users[block], self.shortlists(self.train.of_users(users[block]), scores))

        size = max(1, min(_MOST_USERS_AT_ONCE, _MOST_CELLS_AT_ONCE // self.train.n_items))
        return map_blocks(one, len(users), size, at_once=None if self.thread_safe else 1)

    def _predictors(self, histories: Interactions, scores: Floats32) -> Floats32:
        """`scores` is members × users × slots."""
        sizes, trends = np.maximum(histories.user_counts, 1), self.item_signals[USUAL_TREND]
        raw: Floats32 = np.column_stack(
            (
                np.log(sizes),
                np.log(_idle_times(histories, self.unit) + 0.01),
                1 - sizes / np.maximum(histories.events.user_counts, 1),
                np.bincount(histories.users, trends[histories.items], len(sizes)) / sizes,
                np.log(np.abs(scores).max(axis=2) + 1e-6).mean(axis=0),
            )
        )
        if self.usual is None:
            return raw
        standard = np.clip((raw - self.usual[0]) / self.usual[1], -4, 4)
        return np.insert(_PREDICTOR_SPREAD * np.asarray(standard, np.float32), 0, 1, axis=1)

    def _new_candidates(self, histories: Interactions, scores: Sequence[Floats32]) -> Codes:
        """The best-sellers and each member's leaders, among the items that a user has not had."""
        had = np.zeros((histories.n_users, histories.n_items), np.bool_)
        had[histories.users, histories.items] = True
        trending = np.where(had[:, self.trending], np.int32(_NOBODY), self.trending)
        items = np.sort(np.hstack((trending, *(_leaders(each, had) for each in scores))))
        items[:, :-1][items[:, :-1] == items[:, 1:]] = _NOBODY
        return np.sort(items)[:, -max(1, (items >= 0).sum(axis=1).max()) :]

    def _own_candidates(self, histories: Interactions) -> tuple[Codes, Floats32]:
        """The items of each user's strongest habits, and half-lives × users × slots of those."""
        strengths = habits(histories, self.unit, HABIT_HALF_LIVES)
        order = np.lexsort((-strengths.sum(axis=0), histories.users))
        slots = np.arange(min(_OWN_ITEMS, histories.user_counts.max()))
        filled = slots < histories.user_counts[:, None]
        rows = order[np.where(filled, histories.user_starts[:-1, None] + slots, 0)]
        items = np.where(filled, histories.items[rows], np.int32(_NOBODY))
        return items, strengths[:, rows] * filled


def _shares(values: Array) -> Floats32:
    """Each value over the largest on its shortlist."""
    shares: Floats32 = values / (np.abs(values).max(axis=2, keepdims=True) + np.float32(1e-35))
    return shares


def _idle_times(histories: Interactions, unit: float) -> Floats:
    idle = np.full(histories.n_users, 100.0)
    np.minimum.at(idle, histories.users, ages(histories, unit))
    return idle


@kernel(exact=True)
def _leaders(scores: Floats32, had: Mask) -> Codes:
    """Each user's items of highest positive score, by insertion into a short sorted list."""
    leaders = scratch.empty((len(scores), _FROM_EACH), np.int32)
    for user in range(len(scores)):
        for place in range(_FROM_EACH):
            leaders[user, place] = _NOBODY
        best = scratch.zeros(_FROM_EACH, np.float32)
        for first in range(0, scores.shape[1], 64):
            run, floor, entrants = scores[user, first : first + 64], best[-1], 0
            # Few runs have an entrant, and this count uses vector instructions.
            for offset in range(len(run)):
                entrants += run[offset] > floor
            for offset in range(len(run) if entrants else 0):
                if run[offset] > best[-1] and not had[user, first + offset]:
                    place = _FROM_EACH - 1
                    while place and run[offset] > best[place - 1]:
                        best[place], leaders[user, place] = (
                            best[place - 1],
                            leaders[user, place - 1],
                        )
                        place -= 1
                    best[place], leaders[user, place] = run[offset], first + offset
    return leaders
