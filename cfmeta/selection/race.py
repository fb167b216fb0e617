"""Spending a budget on the probes that are most likely to change the pick."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from cfmeta.algorithms.base import default_effort
from cfmeta.arrays import Mask
from cfmeta.selection.answer import Candidate
from cfmeta.selection.belief import Belief
from cfmeta.selection.costs import Costs
from cfmeta.selection.features import value
from cfmeta.selection.prior import Prior
from cfmeta.selection.probes import FOLDS, Sample, possible_samples

# A probe that overruns the budget is stopped and wasted, so leave it some room.
_ROOM = 1.25
# The race is over once no rival has this chance of being better.
_CLEAR = 0.01
_LEAST_GAIN = 1e-6
_TIE = 0.05
_LARGE_ROWS = 100_000


class Result(NamedTuple):
    score: float | None
    """None if the probe failed or was stopped."""
    seconds: float
    failure: str = ""
    """Why the algorithm cannot be used on this data; empty if it only ran out of time."""
    is_samples_fault: bool = False
    """Whether no algorithm could be judged on the sample, so that this one is not to blame."""


class Prober(Protocol):
    @property
    def spent(self) -> float:
        """The seconds of the budget that are gone."""

    def __call__(self, algorithm: int, sample: Sample, limit: float) -> Result: ...


@dataclass(eq=False)
class Race:
    prior: Prior
    belief: Belief
    costs: Costs
    samples: list[Sample]
    rows: float
    scored: Mask = field(init=False)
    """Samples × algorithms."""
    failures: dict[int, str] = field(default_factory=dict)
    planned: float = 0.0
    """The predicted seconds of the probes so far."""

    def __post_init__(self) -> None:
        self.scored = np.zeros_like(self.costs.probes, np.bool_)
        self._tried = self.scored.copy()

    @classmethod
    def start(cls, prior: Prior, folds: int = FOLDS) -> "Race":
        users, rows = (value(prior.features, f"dataset.{n}") for n in ("users", "interactions"))
        samples = possible_samples(users, rows, folds)
        costs = Costs.predict(prior.knowledge, prior.features, samples)
        return cls(prior, prior.belief(samples), costs, samples, rows)

    def allowance(self, budget: float | None) -> float:
        return default_effort(self.rows) if budget is None else budget

    def run(self, probe: Prober, budget: float | None, share: float = 1.0) -> Iterator[float]:
        """Probe until the winner is clear or a share of the budget is gone, yielding how much is.

        Without a budget no clock is read: each probe is charged its predicted time.
        """
        whole = self.allowance(budget)
        allowed = share * whole

        def spent() -> float:
            return self.planned if budget is None else probe.spent

        # A plan may overrun by the one fit that measures its pick.
        while choice := self._choose(
            allowed - spent(), whole if budget is None else (whole - spent()) / _ROOM
        ):
            sample, algorithm = choice
            self.planned += self.costs.probes[choice]
            limit = math.inf if budget is None else whole - spent()
            result = probe(algorithm, self.samples[sample], limit)
            self._note(sample, algorithm, result)
            if result.score is not None and budget is not None:
                self.costs.observe(sample, algorithm, result.seconds)
            yield min(spent() / allowed, 1.0)

    @property
    def order(self) -> list[int]:
        """The best that was measured, then the rest by merit; the unknown and the failed last."""
        judged = np.logical_or(self.prior.covers, self.scored.any(axis=0))
        by_merit = self._by_merit(judged)
        pick = next((a for a in by_merit if self._measured[a] and a not in self.failures), None)
        return sorted(by_merit, key=lambda a: a != pick)

    def ranking(self) -> list[Candidate]:
        intervals = self.belief.merit_intervals(of_one_fold=self.rows >= _LARGE_ROWS)
        scores, probed = self.prior.scale.score(intervals), self.scored.sum(axis=0)
        return [
            Candidate.of(
                self.prior.knowledge.algorithms[a],
                "measured" if self._measured[a] else "probed" if probed[a] else "predicted",
                scores[:, a],
                self.prior.measure,
                self.costs.training[a],
                self.failures.get(a, ""),
            )
            for a in self.order
        ]

    def tied(self) -> list[str]:
        leader, *rivals = self.order
        chances, algorithms = self.belief.chances_against(leader), self.prior.knowledge.algorithms
        return [algorithms[a].name for a in rivals if chances[a] > _TIE and a not in self.failures]

    @property
    def _measured(self) -> Mask:
        return np.asarray(self.scored[[sample.level == 0 for sample in self.samples]].any(axis=0))

    def _by_merit(self, preferred: Mask) -> list[int]:
        merits = self.belief.merits
        return sorted(
            range(len(merits)), key=lambda a: (a in self.failures, not preferred[a], -merits[a])
        )

    def _note(self, sample: int, algorithm: int, result: Result) -> None:
        self._tried[sample, algorithm] = True
        if result.score is not None:
            self.belief.observe(1 + sample, algorithm, float(self.prior.scale.merit(result.score)))
            self.scored[sample, algorithm] = True
        elif result.is_samples_fault:
            self._tried[sample] = True
        elif result.failure and self.samples[sample].level == 0:
            self.failures[algorithm] = result.failure
            self._tried[:, algorithm] = True

    def _choose(self, seconds_left: float, reach: float) -> tuple[int, int] | None:
        """The most useful probe that fits. The pick must be measured, which may take `reach`."""
        costs = self.costs.probes
        is_open = ~self._tried & (costs * _ROOM < seconds_left)
        folds = [place for place, sample in enumerate(self.samples) if not sample.level]
        fold = next((place for place in folds if not self._tried[place].all()), 0)
        eligible = self._measured | (~self._tried[fold] & (costs[fold] < reach))
        leader, *others = self._by_merit(eligible)
        rivals = np.array([a for a in others if eligible[a] and a not in self.failures], np.int64)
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
        if self._measured[leader] or not eligible[leader]:
            return choice
        # The last chance to measure the pick comes before any other probe.
        if choice is None or costs[choice] + costs[fold, leader] >= reach:
            return fold, leader
        return choice
