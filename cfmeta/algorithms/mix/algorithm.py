"""The parameters of `Mix`, and its fit."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, field_validator

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size, default_effort
from cfmeta.algorithms.mix.experience import Experience, kind_of
from cfmeta.algorithms.mix.model import MixModel, draw_lessons
from cfmeta.algorithms.mix.signals import RULES, Panel
from cfmeta.algorithms.mix.softmax import Lesson, learn, signal_shares
from cfmeta.algorithms.ranges import Range
from cfmeta.algorithms.timeline import around, has_repeats, periods, tenth
from cfmeta.algorithms.training import fits_at_once
from cfmeta.algorithms.variants import variant_named
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Diverged, InputError, Skipped
from cfmeta.settings import OneOrMore, Seconds, added
from cfmeta.threads import map_each

_TIMED_MEMBERS = ("RP3beta-recent", "NextItem", "ALS-recent", "EASE-recent")
_UNTIMED_MEMBERS = ("EASE-normalised", "SLIM-15", "ALS-64", "RP3beta-400")
# Each period counts for this much of the one after it.
_FADING = 0.7
# Of the default effort of `recommend`, which fits the members five times.
_EFFORT_FOR_ONE_FIT = 0.25


class Mix(Algorithm):
    """A blend of rankers, best-sellers and habits, with weights that differ by user."""

    members: OneOrMore[str] | None = None
    """The rankers. By default, those of four that are worth their time at the data's size."""
    timed: bool = added(True)
    """With false, any times are ignored, as suits a random split."""
    horizon: Seconds | None = None
    """The length of a period, such as 28d; by default, that of the latest tenth of the rows."""
    periods: int = Field(2, ge=0, le=100)
    """How many of the latest periods the weights are learnt from."""
    repeats: bool | None = None
    """Whether a user's own items are candidates; by default, if 5% of the latest pairs were."""
    max_users: int = Field(3000, ge=1)
    """The weights are learnt from at most this many users a period."""
    penalty: Annotated[float, Range(1, 300, log=True)] = Field(15.0, gt=0)
    """Holds the weights to those that were learnt on other logs."""
    leave_out: tuple[str, ...] = ()
    """The known families or datasets whose weights are ignored."""

    @field_validator("members")
    @classmethod
    def _check_members(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for name in names or ():
            if variant_named(name).candidates[0].task != "ranking":
                raise InputError(f"the members of Mix must be rankers, and {name} predicts ratings")
        return names

    @property
    def parts(self) -> tuple[str, ...]:
        return self.members or (*_TIMED_MEMBERS, *_UNTIMED_MEMBERS)

    @staticmethod
    def usual_members(has_times: bool) -> tuple[str, ...]:
        return _TIMED_MEMBERS if has_times else _UNTIMED_MEMBERS

    def visible(self, train: Interactions) -> Interactions:
        return train if self.timed else replace(train, times=None, until=None)

    def fit(self, train: Interactions, seed: int) -> MixModel:
        train = self.visible(train)
        mix = self.settled(train)
        lessons = mix.lessons(train, seed)
        return mix.blend(mix.panel(train, seed), lessons)

    def settled(self, train: Interactions) -> Self:
        """With every choice that depends on the data made."""
        repeats = has_repeats(train.events) if self.repeats is None else self.repeats
        choices = {
            "members": self._affordable(Size.of(train), train.times is not None, repeats),
            "horizon": self.horizon or tenth(train),
            "repeats": repeats,
        }
        return self.model_copy(update=choices)

    def lessons(self, train: Interactions, seed: int) -> list[list[Lesson]]:
        """For each of the latest periods, latest first."""
        return [
            draw_lessons(
                self.panel(rows.compact.rows, seed), rows.compact, later, self.max_users, seed
            )
            for rows, later in self._held_back(train, seed)
        ]

    def _held_back(
        self, train: Interactions, seed: int
    ) -> Iterator[tuple[Interactions, Interactions]]:
        """Rows to fit on and rows to learn from: the latest periods, or else random tenths."""
        cuts = list(itertools.islice(periods(train.events, self.horizon or 1), self.periods))
        for period in cuts:
            earlier, later = around(train.events, *period)
            yield earlier.merged(), later.merged()
        # Random pairs are never repeats, and would teach a mix that none occur.
        if not cuts and not self.repeats and len(train) > 1:
            lots = np.random.default_rng(seed).permutation(len(train)) % 10
            for lot in range(min(self.periods, 10, len(train))):
                yield train.take(lots != lot), train.take(lots == lot)

    def panel(self, rows: Interactions, seed: int) -> Panel:
        """The members that suit the rows, fitted on them."""

        def fit(algorithm: Algorithm) -> Model | None:
            with contextlib.suppress(Skipped, Diverged):
                return algorithm.fit(rows, seed)
            return None

        algorithms = [variant_named(name).candidates[0] for name in self.parts]
        models = map_each(fit, algorithms, fits_at_once(algorithms, rows))
        members = {
            n: model for n, model in zip(self.parts, models, strict=True) if model is not None
        }
        return Panel.of(rows, members, bool(self.repeats))

    def blend(self, panel: Panel, by_period: Sequence[Sequence[Lesson]]) -> MixModel:
        """The mix of a panel, given the lessons of the periods before its cut, latest first."""
        names = panel.names
        lessons = [
            lesson._replace(taken=lesson.taken * np.float32(_FADING**age))
            for age, period in enumerate(by_period[: self.periods])
            for lesson in period
            # A member may have failed in one period only.
            if lesson.names == names
        ]
        known = Experience(kind_of(panel.train.times is not None, panel.repeats), self.leave_out)
        weights = learn(lessons, known.starting_weights(names), self.penalty)
        totals: Counter[str] = Counter()
        for name, share in zip(names, signal_shares(lessons, weights).tolist(), strict=True):
            totals[name.rpartition(": ")[0]] += share
        shares = {name: share / (+totals).total() for name, share in (+totals).most_common()}
        parts = [
            f"{RULES.get(name, name.partition('(')[0])} {share:.0%}"
            for name, share in shares.items()
        ]
        note = f"Mix rests on {', '.join(parts)}" if parts else "Mix kept its starting weights"
        return MixModel(panel, weights, shares, note)

    def cost(self, size: Size) -> Cost:
        costs = [
            _cost(name, size) for name in self._affordable(size, self.timed, bool(self.repeats))
        ]
        per_score = sum(cost.seconds_per_score for cost in costs)
        lesson = min(self.max_users, size.users) * (per_score * size.items + 3e-4)
        fit = sum(cost.seconds for cost in costs) + 2e-7 * size.rows
        memory = sum(cost.bytes for cost in costs) + 100 * size.rows + 2e8
        return Cost(fit + self.periods * (fit + lesson), memory, per_score)

    def _affordable(self, size: Size, has_times: bool, repeats: bool) -> tuple[str, ...]:
        """By their usual share for their time, as many as the effort allows, and at least one."""
        if self.members:
            return self.members
        usual, known = (
            self.usual_members(has_times),
            Experience(kind_of(has_times, repeats), self.leave_out),
        )
        seconds = {name: _cost(name, size).seconds for name in usual}
        left, chosen = _EFFORT_FOR_ONE_FIT * default_effort(size.rows), set[str]()
        for name in sorted(usual, key=lambda n: -known.usual_share(n) / seconds[n]):
            if seconds[name] <= left or not chosen:
                left -= seconds[name]
                chosen.add(name)
        return tuple(name for name in usual if name in chosen)


def _cost(name: str, size: Size) -> Cost:
    return variant_named(name).candidates[0].cost(size)
