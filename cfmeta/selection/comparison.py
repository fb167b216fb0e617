"""Algorithms side by side, paired over users: who leads, and by how much over the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Floats, Indices
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures import find_measure
from cfmeta.evaluation.measures.base import Measured
from cfmeta.jit import working_clock

HALF_WIDTH = 1.645
"""The standard deviations on each side of a 90% interval."""
_GROUPS = 10
_ACTIVITY_QUANTILES = (0.25, 0.5, 0.75)


@dataclass(eq=False)
class Round:
    """What algorithms scored in one period, or on one fold."""

    profile_sizes: Indices
    """Each user's training rows."""
    results: dict[str, dict[str, Measured]] = field(default_factory=dict)
    """By algorithm and measure."""
    seconds: dict[str, tuple[float, float]] = field(default_factory=dict)
    """To fit and to score."""
    notes: dict[str, str] = field(default_factory=dict)

    def record(self, name: str, judge: Judge, trained: Trained) -> None:
        start = working_clock()
        results = {measure: result for (_, measure), result in judge.measure(trained).items()}
        self.seconds[name] = trained.fit_seconds, working_clock() - start
        self.notes[name], self.results[name] = trained.model.note, results

    def include(self, other: "Round") -> None:
        self.results |= other.results
        self.seconds |= other.seconds
        self.notes |= other.notes

    def of(self, measure: str) -> dict[str, Measured]:
        return {name: each[measure] for name, each in self.results.items() if measure in each}


@dataclass(frozen=True)
class Baseline:
    algorithm: str
    estimate: float
    lift: float | None
    """How many times better the pick is: for errors, the baseline's over the pick's.

    None, like its 90% interval, if either score is not above 0.
    """
    lift_low: float | None
    lift_high: float | None


@dataclass(frozen=True)
class ActivityGroup:
    least_rows: int
    most_rows: int
    """The range of its users' training rows."""
    users: int
    scores: dict[str, float]


@dataclass(frozen=True, eq=False)
class Verdict:
    pick: str
    leader: str | None
    """The best of those that are no baseline."""
    baselines: list[Baseline]
    values: dict[str, Floats]
    """For the leader and each baseline, values that had no part in choosing it."""

    @property
    def note(self) -> str:
        if self.pick == self.leader:
            return ""
        return f"nothing clearly beats the baseline {self.pick}, so it is the answer"


class PairedScores:
    """A value for each algorithm, round and user, whose weighted mean is the algorithm's score."""

    def __init__(self, rounds: Sequence[Round], measure: str, fading: float = 1.0) -> None:
        """Of the algorithms that all rounds have. Each round counts `fading` of the one before."""
        found = [each.of(measure) for each in rounds]
        names = [name for name in found[0] if all(name in each for each in found)]
        self.sign = 1 if find_measure(measure).higher_is_better else -1
        users, weights, values = zip(
            *(_aligned([each[name] for name in names], measure) for each in found), strict=True
        )
        self.values = dict(zip(names, np.hstack(values), strict=True))
        self.rounds = np.repeat(np.arange(len(rounds)), [len(each) for each in users])
        self.weights = np.concatenate(weights) * fading**self.rounds
        self.weights /= self.weights.sum()
        self._users = np.concatenate(users)
        self._sizes = np.concatenate(
            [each.profile_sizes[codes] for each, codes in zip(rounds, users, strict=True)]
        )

    def mean(self, values: Floats) -> float:
        return float(self.weights @ values)

    def variance(self, values: Floats) -> float:
        """Of the mean, as users are sampled. One user's rounds are not independent."""
        sums = np.bincount(self._users, self.weights * (values - self.mean(values)))
        count = np.count_nonzero(np.bincount(self._users))
        return float(sums @ sums * count / max(count - 1, 1))

    def by_round(self, values: Floats) -> tuple[Floats, Floats]:
        """Each round's mean, and the variance of that."""
        shares = self.weights / np.bincount(self.rounds, self.weights)[self.rounds]
        means = np.bincount(self.rounds, shares * values).astype(float)
        squares = (shares * (values - means[self.rounds])) ** 2
        return means, np.bincount(self.rounds, squares).astype(float)

    def best_of(self, names: Sequence[str]) -> tuple[str, Floats]:
        """The best, and for each tenth of the users the values of whichever the others pick."""
        table, groups = np.array([self.values[name] for name in names]), self._users % _GROUPS
        sums = self.sign * np.array(
            [np.bincount(groups, row * self.weights, _GROUPS) for row in table]
        )
        best = sums.sum(axis=1).argmax()
        picks = (sums.sum(axis=1, keepdims=True) - sums).argmax(axis=0)
        # A measure of all lists together has no other users to pick by.
        picks = picks[groups] if np.ptp(groups) else best
        return names[best], table[picks, np.arange(len(groups))]

    def verdict(self, rivals: Sequence[str], families: Sequence[Sequence[str]]) -> Verdict:
        """The best rival if it clearly beats the best of each family of baselines; else those."""
        known = ([name for name in names if name in self.values] for names in (rivals, *families))
        rivals, *families = known
        rules = dict(self.best_of(family) for family in families if family)
        values = dict([self.best_of(rivals)] if rivals else [])
        pick = leader = next(iter(values), None)
        values |= rules
        if not pick or not all(self.is_ahead(values[pick], rule) for rule in rules.values()):
            pick = max(rules, key=lambda name: self.sign * self.mean(rules[name]))
        baselines = [
            Baseline(name, self.mean(rule), *(self.lift(values[pick], rule) or (None,) * 3))
            for name, rule in rules.items()
        ]
        return Verdict(pick, leader, baselines, values)

    def lift(self, ours: Floats, theirs: Floats) -> tuple[float, float, float] | None:
        """The ratio of two means and its 90% interval, by the delta method on its logarithm."""
        top, bottom = (ours, theirs)[:: self.sign]
        if min(self.mean(top), self.mean(bottom)) <= 0:
            return None
        ratio = self.mean(top) / self.mean(bottom)
        spread = self.variance(top / self.mean(top) - bottom / self.mean(bottom)) ** 0.5
        margin = float(np.exp(HALF_WIDTH * spread))
        return ratio, ratio / margin, ratio * margin

    def by_activity(self, values: dict[str, Floats]) -> list[ActivityGroup]:
        if not np.ptp(self._users):
            return []
        edges = np.quantile(self._sizes, _ACTIVITY_QUANTILES, method="lower")
        groups = np.searchsorted(edges, self._sizes)
        return [
            ActivityGroup(
                int(self._sizes[rows].min()),
                int(self._sizes[rows].max()),
                len(np.unique(self._users[rows])),
                {
                    n: float(np.average(v[rows], weights=self.weights[rows]))
                    for n, v in values.items()
                },
            )
            for rows in (groups == group for group in np.unique(groups))
        ]

    def is_ahead(self, ours: Floats, theirs: Floats) -> bool:
        if lift := self.lift(ours, theirs):
            return lift[1] > 1
        gaps = self.sign * (ours - theirs)
        return bool(self.mean(gaps) > HALF_WIDTH * self.variance(gaps) ** 0.5)


def _aligned(results: Sequence[Measured], measure: str) -> tuple[Indices, Floats, Floats]:
    """One round's users, their weights, and algorithms × users of values that average linearly."""
    users = np.unique(np.concatenate([each.users for each in results])).astype(np.int64)
    # A measure of all lists together has no users, and counts as one.
    users = users if len(users) else np.zeros(1, np.int64)
    weights, values = np.full(len(users), 1e-9), np.zeros((len(results), len(users)))
    for row, each in zip(values, results, strict=True):
        places = np.searchsorted(users, each.users)
        weights[places] = each.weights
        # To first order, a root mean square moves by half as much as the mean square.
        own = each.values**2 / (2 * each.value or 1) if measure == "RMSE" else each.values
        row[places] = own - np.average(own, weights=each.weights) if len(own) else own
    values -= np.average(values, axis=1, weights=weights)[:, None]
    return users, weights, values + [[each.value] for each in results]
