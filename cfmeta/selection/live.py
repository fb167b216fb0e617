"""The answer under a random split: a race on the user's own data, against the baselines."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cfmeta.algorithms.variants import Variant
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Diverged, InputError, Skipped
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.trial import fit
from cfmeta.seeds import derive_seed
from cfmeta.selection.answer import Candidate, Findings
from cfmeta.selection.budget import Budget
from cfmeta.selection.comparison import HALF_WIDTH, PairedScores, Round
from cfmeta.selection.prior import Prior
from cfmeta.selection.probes import Sample, probe_protocol, sample_judge
from cfmeta.selection.question import Question, baseline_families
from cfmeta.selection.race import Race, Result

log = logging.getLogger(__name__)


@dataclass(eq=False)
class LiveProber:
    dataset: Dataset
    protocol: Protocol
    algorithms: list[Variant]
    baselines: list[Variant]
    """They are measured on each fold that any probe uses."""
    budget: Budget
    rounds: dict[Sample, Round] = field(default_factory=dict)

    @property
    def spent(self) -> float:
        return self.budget.spent

    def __call__(self, algorithm: int, sample: Sample, limit: float) -> Result:
        variant, measure = self.algorithms[algorithm], self.protocol.measures[0]
        try:
            judge = self.judge(sample)
        except Skipped as reason:
            return Result(None, 0.0, str(reason), is_samples_fault=True)
        except TimeoutError:
            return Result(None, limit)
        results, start = self.rounds[sample], self.spent
        try:
            if variant.name not in results.results:
                self.budget.run(lambda: self._record(results, judge, variant, sample))
        except TimeoutError:
            return Result(None, limit)
        except (Skipped, Diverged, MemoryError) as reason:
            return Result(None, 0.0, str(reason) or "out of memory")
        measured = results.of(measure).get(variant.name)
        log.debug("%s on %s: %s", variant.name, sample, measured and measured.value)
        if measured is None:
            return Result(None, 0.0, "the measure is undefined")
        return Result(measured.value, self.spent - start)

    def judge(self, sample: Sample) -> Judge:
        """Of a sample. The first fold is laid out, and its baselines measured, at any price."""

        def prepare() -> Judge:
            judge = sample_judge(self.dataset, self.protocol, sample)
            if sample not in self.rounds:
                results = Round(judge.fold.train.user_counts)
                for baseline in () if sample.level else self.baselines:
                    self._record(results, judge, baseline, sample)
                self.rounds[sample] = results
            return judge

        return self.budget.run(prepare, limited=bool(self.folds))

    @property
    def folds(self) -> list[Round]:
        return [results for sample, results in self.rounds.copy().items() if not sample.level]

    @staticmethod
    def _record(results: Round, judge: Judge, variant: Variant, sample: Sample) -> None:
        results.record(variant.name, judge, fit(judge, variant.candidates[0], sample.fold))


def race_findings(
    dataset: Dataset,
    question: Question,
    prior: Prior,
    budget: Budget,
    seed: int,
    on_step: Callable[[float, str], None],
) -> Findings:
    measure, algorithms = question.measure, prior.knowledge.algorithms
    race, interrupted = Race.start(prior), False
    protocol = probe_protocol(
        question.task, (measure,), Split(), derive_seed(seed, "probes"), question.positives
    )
    rules = [rule for [rule] in baseline_families(question)]
    prober = LiveProber(dataset, protocol, algorithms, rules, budget)
    if budget.seconds == 0:
        return Findings(race.ranking(), race.tied(), 0.0)
    try:
        for share in race.run(prober, budget.seconds):
            on_step(share, f"probing; {algorithms[race.order[0]].name} leads")
        if not prober.folds:
            prober.judge(Sample(0, 0))
    except Skipped as reason:
        raise InputError(f"cannot evaluate on this data: {reason}") from None
    except KeyboardInterrupt:
        if not (prior.covers or race.scored.any()):
            raise
        interrupted = True
    ranking, allowance = race.ranking(), race.allowance(budget.seconds)
    leader = ranking[0].algorithm
    folds = [each for each in prober.folds if leader in each.of(measure)] or prober.folds
    if not any(each.of(measure) for each in folds):
        if interrupted:
            return Findings(ranking, race.tied(), allowance, interrupted=True)
        reasons = [*race.failures.values(), f"{measure} is undefined"]
        raise InputError(f"cannot evaluate on this data: {reasons[0]}")
    table = PairedScores(folds, measure)
    rivals = [leader] if leader not in (rule.name for rule in rules) else []
    verdict = table.verdict(rivals, [[rule.name] for rule in rules])
    tied, notes = race.tied(), [verdict.note] if verdict.note else []
    if verdict.pick != verdict.leader:
        [rule] = (rule for rule in rules if rule.name == verdict.pick)
        values = verdict.values[rule.name]
        scores = table.mean(values) + HALF_WIDTH * np.sqrt(2 * table.variance(values)) * np.array(
            [-1, 0, 1]
        )
        first = Candidate.of(rule, "measured", scores, measure, folds[0].seconds[rule.name][0])
        ranking = [first, *(each for each in ranking if each.algorithm != rule.name)]
        tied = [name for name in (leader, *tied) if name != rule.name]
    activity = table.by_activity(verdict.values)
    return Findings(ranking, tied, allowance, verdict.baselines, activity, [], notes, interrupted)
