"""Probes of the user's own data, which are given up when the budget runs out."""

import logging
from dataclasses import dataclass, field

from cfmeta.algorithms.variants import Variant
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Diverged, Skipped
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.trial import fit
from cfmeta.selection.budget import Budget
from cfmeta.selection.comparison import Round
from cfmeta.selection.probes import Sample, sample_judge
from cfmeta.selection.race import Result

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
        return self.run(self.algorithms[algorithm], sample)

    def run(self, variant: Variant, sample: Sample) -> Result:
        measure = self.protocol.measures[0]
        try:
            judge = self.judge(sample)
        except Skipped as reason:
            return Result(None, 0.0, str(reason), is_samples_fault=True)
        except TimeoutError:
            return Result(None, 0.0)
        results, start = self.rounds[sample], self.spent
        try:
            if variant.name not in results.results:
                self.budget.run(lambda: self._record(results, judge, variant, sample))
        except TimeoutError:
            return Result(None, 0.0)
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
