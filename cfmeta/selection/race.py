"""Spending a budget on the probes that are most likely to change the pick."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from cfmeta.arrays import Mask
from cfmeta.selection.belief import Belief
from cfmeta.selection.costs import Costs
from cfmeta.selection.features import Features, value
from cfmeta.selection.knowledge import Knowledge
from cfmeta.selection.prior import Prior, Scale
from cfmeta.selection.probes import FOLDS, Sample, possible_samples

# A probe that overruns the budget is stopped and wasted, so leave it some room.
_ROOM = 1.25
# The race is over once no rival has this chance of being better.
_CLEAR = 0.01
_LEAST_GAIN = 1e-6
_DEFAULT_SHARE = 0.07
_LARGE_ROWS = 100_000
_QUICK_SECONDS = 5.0
_MOST_DEFAULT_SECONDS = 120.0


class Result(NamedTuple):
    score: float | None
    """None if the probe failed or was stopped."""
    seconds: float
    failure: str = ""
    """Why the algorithm cannot be used on this data; empty if it only ran out of time."""
    is_samples_fault: bool = False
    """Whether no algorithm could be judged on the sample, so that this one is not to blame."""


class Prober(Protocol):
    spent: float
    """The seconds of the budget that are gone."""

    def __call__(self, algorithm: int, sample: Sample, limit: float) -> Result: ...


@dataclass(eq=False)
class Race:
    belief: Belief
    costs: Costs
    scale: Scale
    samples: list[Sample]
    rows: float
    knows_measure: bool
    """If not, the belief says nothing of an algorithm that has no score."""
    scored: Mask = field(init=False)
    """Samples × algorithms."""
    failures: dict[int, str] = field(default_factory=dict)
    unusable_folds: list[str] = field(default_factory=list)
    """The reason for each."""

    def __post_init__(self) -> None:
        self.scored = np.zeros_like(self.costs.probes, np.bool_)
        self._tried = self.scored.copy()

    @classmethod
    def start(
        cls,
        prior: Prior,
        knowledge: Knowledge,
        features: Features,
        measure: str,
        folds: int = FOLDS,
        doubt: float = 0.0,
    ) -> "Race":
        users, rows = (value(features, f"dataset.{size}") for size in ("users", "interactions"))
        samples = possible_samples(users, rows, folds)
        costs = Costs.predict(knowledge, features, samples)
        belief, scale = prior.belief(samples, measure, doubt), Scale.of(features, measure)
        return cls(belief, costs, scale, samples, rows, knowledge.covers(measure))

    @property
    def is_large(self) -> bool:
        return self.rows >= _LARGE_ROWS

    def allowance(self, budget: float | None) -> float:
        """By default a few seconds for small data, and a small share of a full study for large."""
        if budget is not None:
            return budget
        least = 0.0 if self.is_large else _QUICK_SECONDS
        return min(max(_DEFAULT_SHARE * self.costs.full_study, least), _MOST_DEFAULT_SECONDS)

    def run(self, probe: Prober, budget: float | None) -> Iterator[float]:
        """Probe until the winner is clear or the budget is gone, yielding the share spent."""
        while self._step(probe, allowed := self.allowance(budget)):
            yield min(probe.spent / allowed, 1.0)

    @property
    def order(self) -> list[int]:
        """The algorithms, best first; then those of which nothing is known; then the failed."""
        judged = np.logical_or(self.knows_measure, self.scored.any(axis=0))
        return sorted(self._by_merit, key=lambda a: (a in self.failures, not judged[a]))

    @property
    def _by_merit(self) -> list[int]:
        return sorted(
            range(len(self.belief.merits)),
            key=lambda a: (a in self.failures, -self.belief.merits[a]),
        )

    def _step(self, probe: Prober, budget: float) -> bool:
        """Run the most useful probe that fits, if there is one."""
        choice = self._choose(budget - probe.spent)
        if choice is None:
            return False
        sample, algorithm = choice
        self._tried[sample, algorithm] = True
        result = probe(algorithm, self.samples[sample], budget - probe.spent)
        if result.score is not None:
            self.belief.observe(1 + sample, algorithm, float(self.scale.merit(result.score)))
            self.scored[sample, algorithm] = True
            self.costs.observe(sample, algorithm, result.seconds)
        elif result.is_samples_fault:
            self._tried[sample] = True
            if self.samples[sample].level == 0:
                self.unusable_folds.append(result.failure)
        elif result.failure and self.samples[sample].level == 0:
            self.failures[algorithm] = result.failure
            self._tried[:, algorithm] = True
        return True

    def _choose(self, seconds_left: float) -> tuple[int, int] | None:
        leader, *others = self._by_merit
        rivals = np.array([a for a in others if a not in self.failures], np.int64)
        costs = self.costs.probes
        is_open = ~self._tried & (costs * _ROOM < seconds_left)
        best, choice = 0.0, None
        if self.belief.chances_against(leader)[rivals].max(initial=0.0) > _CLEAR:
            for sample in np.flatnonzero(is_open.any(axis=1)).tolist():
                for with_leader in (False, True)[: 1 + int(is_open[sample, leader])]:
                    gains = self.belief.gains(1 + sample, leader, rivals, with_leader=with_leader)
                    price = costs[sample] + with_leader * costs[sample, leader]
                    worthwhile = (
                        is_open[sample] & (price * _ROOM < seconds_left) & (gains > _LEAST_GAIN)
                    )
                    rates = np.where(worthwhile, gains / price, 0.0)
                    if rates.max() > best:
                        best, choice = rates.max(), (sample, int(rates.argmax()))
        # The last chance to score the pick on all the data comes before any other probe.
        if (
            choice
            and is_open[0, leader]
            and (costs[choice] + costs[0, leader]) * _ROOM >= seconds_left
        ):
            return 0, leader
        # Whatever is left buys a score on all the data for the pick, or else for a stand-in.
        if choice is None and not self.scored[0, leader]:
            stand_ins = [] if self.scored[0].any() else others
            choice = next(((0, a) for a in (leader, *stand_ins) if is_open[0, a]), None)
        return choice
