"""Selectors, run against the knowledge base's stored probes with whole families left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from cfmeta.metalearning.models.cf4cf import CF4CFMetaNeighbours
from cfmeta.metalearning.preprocessing import Preprocessor
from cfmeta.selection.answer import Candidate
from cfmeta.selection.features import value
from cfmeta.selection.knowledge import Knowledge
from cfmeta.selection.prior import Prior, Scale, mean_of_folds
from cfmeta.selection.probes import FOLDS, SAMPLES, Sample
from cfmeta.selection.race import Race, Result


@dataclass(eq=False)
class Case:
    """One dataset, as if it were new. It knows its true scores, which no selector sees."""

    everything: Knowledge
    index: int

    @cached_property
    def known(self) -> Knowledge:
        return self.everything.take(
            self.everything.families != self.everything.families[self.index]
        )

    @cached_property
    def prior(self) -> Prior:
        return Prior(self.known, self.features)

    @cached_property
    def features(self):
        return self.everything.features[self.index]

    @cached_property
    def rows(self) -> float:
        return value(self.features, "dataset.interactions")

    @cached_property
    def sign(self) -> int:
        return Scale.of(self.features, self.everything.measure).sign

    @cached_property
    def truth(self) -> np.ndarray:
        return mean_of_folds(self.everything.truth.values[[self.index]])[0]

    @cached_property
    def scores(self) -> np.ndarray:
        """The stored probes: samples × algorithms."""
        return self.everything.probes.values[self.index]

    @cached_property
    def seconds(self) -> np.ndarray:
        """What each probe is charged: work that it shared with others is counted in full."""
        probes = self.everything.probes
        return np.maximum(probes.fit_seconds + probes.score_seconds, probes.spent)[self.index]

    @cached_property
    def samples(self) -> list[int]:
        return [int(s) for s in np.flatnonzero(np.isfinite(self.scores).any(axis=1))]

    @cached_property
    def folds(self) -> int:
        return sum(SAMPLES[sample].level == 0 for sample in self.samples)

    @cached_property
    def full_study(self) -> float:
        """The CPU seconds of the whole portfolio on five folds, sharing what it can."""
        return FOLDS * float(np.nansum(mean_of_folds(self.everything.truth.spent[[self.index]])))

    def regret(self, pick: int) -> float:
        best = self.sign * np.nanmax(self.sign * self.truth)
        return float(np.nan_to_num(abs(best - self.truth[pick]) / best, nan=1.0))

    def best_of(self, scores: np.ndarray) -> int:
        return int(np.nanargmax(self.sign * scores))


def cases(knowledge: Knowledge) -> Iterator[Case]:
    return (Case(knowledge, index) for index in range(len(knowledge.datasets)))


@dataclass
class Replay:
    """A prober that looks results up. One that would overrun is stopped, and wasted."""

    case: Case
    spent: float = 0.0

    def __call__(self, algorithm: int, sample: Sample, limit: float) -> Result:
        place = SAMPLES.index(sample), algorithm
        score, seconds = self.case.scores[place], self.case.seconds[place]
        if np.isnan(score):
            return Result(None, 0.0, "failed")
        self.spent += min(seconds, limit)
        return Result(float(score), float(seconds)) if seconds <= limit else Result(None, limit)


def ours(case: Case, budget: float | None) -> tuple[int, float, list[Candidate]]:
    """The pick, the seconds spent, and the whole answer."""
    race, replay = Race.start(case.prior, case.folds), Replay(case)
    for _ in race.run(replay, budget):
        pass
    return race.order[0], replay.spent, race.ranking()


def second_run(case: Case) -> int:
    """The noise floor: everything is run again, with another seed."""
    return case.best_of(mean_of_folds(case.scores[None, :FOLDS])[0])


def random_order(case: Case, budget: float, random: np.random.Generator) -> tuple[int, float]:
    """Algorithms on whole folds, in a random order, until the budget ends."""
    order, replay = random.permutation(len(case.truth)), Replay(case)
    seen = np.full((case.folds, len(order)), np.nan)
    for fold, algorithm in ((f, a) for f in range(case.folds) for a in order):
        if replay.spent < budget:
            seen[fold, algorithm] = replay(algorithm, Sample(0, fold), budget - replay.spent).score
    whole = seen[: max(1, np.isfinite(seen).all(axis=1).sum())]
    means = mean_of_folds(whole[None])[0]
    return case.best_of(means) if np.isfinite(means).any() else int(order[0]), replay.spent


def successive_halving(case: Case, budget: float, random: np.random.Generator) -> tuple[int, float]:
    """Keeps the better half at each rung. It is told, by foresight, the best rung to start on."""
    rungs = sorted(case.samples, key=lambda s: (-SAMPLES[s].level, SAMPLES[s].fold))
    order = random.permutation(len(case.truth))
    for first in range(len(rungs) - case.folds, -1, -1):
        pick, spent = _halve(case, rungs[first:], order, budget)
        if spent < budget:
            break
    return pick, spent


def _halve(case: Case, rungs: list[int], alive: np.ndarray, budget: float) -> tuple[int, float]:
    replay, history = Replay(case), []
    for rung in rungs:
        scores = np.full(len(case.truth), np.nan)
        for algorithm in alive:
            if replay.spent < budget:
                scores[algorithm] = replay(algorithm, SAMPLES[rung], budget - replay.spent).score
        if replay.spent >= budget and history:
            break
        history = [*history, scores] if SAMPLES[rung].fold else [scores]
        merits = np.nan_to_num(case.sign * np.mean(history, axis=0)[alive], nan=-np.inf)
        alive = alive[np.argsort(-merits, kind="stable")][: (len(alive) + 1) // 2]
        if len(alive) == 1 or replay.spent >= budget:
            break
    return int(alive[0]), replay.spent


def cf4cf_meta(case: Case, budget: float) -> tuple[int, float]:
    """KNN on RM and on landmarkers from the largest sample that the budget can pay for."""
    affordable = [
        s for s in case.samples if not SAMPLES[s].fold and np.nansum(case.seconds[s]) <= budget
    ]
    known, count = case.known, len(case.truth)
    landmarkers, own, spent = (
        np.full((len(known.datasets), count), np.nan),
        np.full(count, np.nan),
        0.0,
    )
    if affordable:
        sample = min(affordable, key=lambda s: SAMPLES[s].level)
        landmarkers = -case.sign * known.probes.values[:, sample]
        own, spent = -case.sign * case.scores[sample], float(np.nansum(case.seconds[sample]))
    features = np.array([list(each.values()) for each in (*known.features, case.features)], float)
    scaled = Preprocessor().fit(features[:-1]).transform(features)
    ranks = rankdata(-case.sign * mean_of_folds(known.truth.values), axis=1, nan_policy="omit")
    learner = CF4CFMetaNeighbours().fit(scaled[:-1], ranks, landmarkers=landmarkers)
    return int(learner.decision_function(scaled[-1:], landmarkers=own[None]).argmax()), spent
