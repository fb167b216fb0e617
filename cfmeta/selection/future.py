"""The answer for the period after the data ends, from backtests."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cfmeta.algorithms.base import Size, default_effort
from cfmeta.algorithms.variants import Variant, variant_named
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import InputError
from cfmeta.evaluation.positives import training_rows
from cfmeta.selection.answer import Candidate, Findings
from cfmeta.selection.backtests import Backtest
from cfmeta.selection.budget import Budget
from cfmeta.selection.comparison import PairedScores
from cfmeta.selection.planning import Plan, named_mix, plan_mix, plan_singles
from cfmeta.selection.prior import Prior
from cfmeta.selection.probes import Sample
from cfmeta.selection.promise import FADING, promise
from cfmeta.selection.question import Question, baseline_families

# A plan can take this many times what the cost model says.
_ROOM = 2.0


@dataclass(eq=False)
class Forecast:
    dataset: Dataset
    question: Question
    prior: Prior
    budget: Budget
    seed: int
    mix: dict[str, Any]
    """The parameters of Mix that are not its defaults."""

    def __post_init__(self) -> None:
        self._belief = self.prior.belief([Sample(0, 0)])
        self._families = baseline_families(self.question)
        self._rules = [rule for family in self._families for rule in family]
        known, rules = self.prior.knowledge.algorithms, {"BuyAgain", *(r.base for r in self._rules)}
        self._places = {variant.name: place for place, variant in enumerate(known)}
        by_merit = (known[place] for place in np.argsort(-self._belief.merits))
        self._singles = [v for v in by_merit if v.base not in rules and v.name != "Mix"]
        self._has_mix = "Mix" in self._places
        rows, positives = self.dataset.interactions, self.question.positives
        self._rows = training_rows(self._rules[0].candidates[0], rows, positives)

    def findings(self, on_step: Callable[[float, str], None]) -> Findings:
        if self.budget.seconds == 0:
            return Findings(self._predicted((), {}), [], 0.0)
        backtest, interrupted = Backtest(self.dataset, self.question, self.seed), False
        plan, effort = Plan([], self.question.periods[:1]), default_effort(len(self.dataset.events))
        try:
            if self.budget.seconds:
                # Whatever else is cut off, the baselines are measured.
                self.budget.run(lambda: backtest.run(self._rules, plan.ages), limited=False)
            plan = self._plan(effort)
            if self.budget.left > 0:
                self.budget.run(
                    lambda: backtest.run(self._rules + plan.variants, plan.ages, on_step)
                )
        except TimeoutError:
            pass  # The periods that were finished count.
        except KeyboardInterrupt:
            if not backtest.done:
                raise
            interrupted = True
        found = self._weigh(backtest, plan)
        return replace(found, budget=self.budget.seconds or effort, interrupted=interrupted)

    def _plan(self, effort: float) -> Plan:
        seconds = self.budget.left / _ROOM if self.budget.seconds else None
        plan = self._has_mix and plan_mix(self.mix, self.question, self._rows, seconds)
        size = Size.of(self._rows)
        return plan or plan_singles(self._singles, self.question, size, seconds or effort)

    def _weigh(self, backtest: Backtest, plan: Plan) -> Findings:
        measure, task = self.question.measure, self.question.task
        # A copy, since abandoned work may still add to it.
        done = [each for _, each in sorted(backtest.done.copy().items()) if each[0].scores]
        if not done:
            reasons = [*backtest.failures.values(), f"{measure} is undefined"]
            raise InputError(f"cannot evaluate on this data: {reasons[0]}")
        rivals = {variant.name: variant for variant in plan.variants}
        periods, rounds = zip(
            *([d for d in done if d[1].results.keys() & rivals] or done), strict=True
        )
        table = PairedScores(rounds, measure, FADING)
        verdict = table.verdict(list(rivals), [[v.name for v in each] for each in self._families])
        values = table.values | verdict.values
        order = sorted(
            values, key=lambda n: (n != verdict.pick, -table.sign * table.mean(values[n]))
        )
        variants, measured = rivals | {rule.name: rule for rule in self._rules}, []
        for name in order:
            variant = variant_named(name) if self._is_mix(name) else variants[name]
            scores = promise(table, values[name], task, periods[0].users)
            seconds, _ = rounds[0].seconds[name]
            measured.append(Candidate.of(variant, "measured", scores, measure, seconds))
            if self.prior.covers and (place := self._place(name)) is not None:
                self._belief.observe(1, place, float(self.prior.scale.merit(scores[1])))
        latest = rounds[0].notes[verdict.pick]
        remark = verdict.note if verdict.leader else "only the baselines could be measured"
        return Findings(
            measured + self._predicted(order, backtest.failures.copy()),
            [name for name in order[1:] if not table.is_ahead(values[verdict.pick], values[name])],
            0.0,
            verdict.baselines,
            table.by_activity(verdict.values),
            list(periods[::-1]),
            [note for note in (latest and f"in the latest backtest, {latest}", remark) if note],
        )

    def _predicted(self, measured: Collection[str], failures: Mapping[str, str]) -> list[Candidate]:
        """The others, from the knowledge and from what was measured."""
        variants: list[Variant] = [*self._singles, *self._rules]
        variants += [named_mix(self.mix)] if self._has_mix else []
        taken = {None, *map(self._place, measured)}
        places = {
            p: variant for variant in variants if (p := self._place(variant.name)) not in taken
        }
        scores, size = self.prior.scale.score(self._belief.merit_intervals()), Size.of(self._rows)
        candidates = [
            Candidate.of(
                variant,
                "predicted",
                scores[:, place],
                self.question.measure,
                variant.candidates[0].cost(size).seconds,
                failures.get(variant.name, ""),
            )
            for place in np.argsort(-self._belief.merits).tolist()
            if (variant := places.get(place))
        ]
        return sorted(candidates, key=lambda candidate: bool(candidate.failure))

    def _is_mix(self, name: str) -> bool:
        return self._has_mix and name.partition("(")[0] == "Mix"

    def _place(self, name: str) -> int | None:
        """Among the knowledge's algorithms."""
        return self._places.get("Mix" if self._is_mix(name) else name)
