"""The answer under a random split: a race, then finals, against the baselines."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from cfmeta.algorithms.variants import Variant
from cfmeta.arrays import Floats
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import InputError, Skipped
from cfmeta.evaluation.protocol import Split
from cfmeta.seeds import derive_seed
from cfmeta.selection.answer import Candidate, Findings
from cfmeta.selection.budget import Budget
from cfmeta.selection.comparison import HALF_WIDTH, PairedScores, Round
from cfmeta.selection.finals import Finals
from cfmeta.selection.prior import Prior
from cfmeta.selection.prober import LiveProber
from cfmeta.selection.probes import Sample, probe_protocol
from cfmeta.selection.question import Question, baseline_families
from cfmeta.selection.race import Race

# Of the effort, or of the budget. The finals get the rest, and what the race does not use.
_RACE_SHARE = 0.35
# Nothing is refitted for a random split as for each backtest, so its effort can be this much more.
_EFFORT = 1.3


def race_findings(
    dataset: Dataset,
    question: Question,
    prior: Prior,
    budget: Budget,
    seed: int,
    mix: dict[str, Any] | None,
    on_step: Callable[[float, str], None],
) -> Findings:
    """`mix` has the parameters of Mix that are not its defaults; None leaves it out."""
    race = Race.start(prior)
    if budget.seconds == 0:
        return Findings(race.ranking(), race.tied(), 0.0)
    measure, algorithms = question.measure, prior.knowledge.algorithms
    protocol = probe_protocol(
        question.task, (measure,), Split(), derive_seed(seed, "probes"), question.positives
    )
    rules = [rule for [rule] in baseline_families(question)]
    prober = LiveProber(dataset, protocol, algorithms, rules, budget)
    allowance, interrupted = race.allowance(budget.seconds), False
    finals = Finals(race, prober, mix, _EFFORT * allowance)
    try:
        for share in race.run(prober, budget.seconds, _RACE_SHARE):
            on_step(_RACE_SHARE * share, f"probing; {algorithms[race.order[0]].name} leads")
        if not prober.folds:
            prober.judge(Sample(0, 0))
        finals.seconds -= race.planned
        finals.run(lambda text: on_step(max(1 - finals.left / allowance, _RACE_SHARE), text))
    except Skipped as reason:
        raise InputError(f"cannot evaluate on this data: {reason}") from None
    except KeyboardInterrupt:
        if not (prior.covers or race.scored.any()):
            raise
        interrupted = True
    found = Findings(race.ranking(), race.tied(), allowance, interrupted=interrupted)
    leader = found.ranking[0].algorithm
    rivals, rounds = finals.variants, finals.rounds
    if not rounds:
        rivals = {
            each.name: each for each in algorithms if each.name == leader and each not in rules
        }
        rounds = [each for each in prober.folds if leader in each.of(measure)] or prober.folds
    if any(each.of(measure) for each in rounds):
        return _weighed(replace(found, notes=finals.notes), rounds, measure, rivals, rules)
    if interrupted:
        return found
    reasons = [*race.failures.values(), f"{measure} is undefined"]
    raise InputError(f"cannot evaluate on this data: {reasons[0]}")


def _weighed(
    found: Findings,
    rounds: list[Round],
    measure: str,
    rivals: dict[str, Variant],
    rules: list[Variant],
) -> Findings:
    """The race's findings, with the pick among its leader, the other finalists and the rules."""
    table, first = PairedScores(rounds, measure), found.ranking[0]
    verdict = table.verdict(list(rivals), [[rule.name] for rule in rules])
    values, variants = table.values | verdict.values, rivals | {rule.name: rule for rule in rules}

    def interval(name: str) -> Floats:
        spread = np.sqrt(2 * table.variance(values[name]))
        return np.asarray(table.mean(values[name]) + HALF_WIDTH * spread * np.array([-1, 0, 1]))

    knows_level = first.algorithm in values and _agrees(first, interval(first.algorithm))

    def candidate(name: str) -> Candidate:
        if name == first.algorithm and knows_level:
            return first
        scores = interval(name)
        if knows_level:
            # The race knows the level from more folds, and the finals know the proportions.
            share = table.mean(values[name]) / table.mean(values[first.algorithm])
            scores = share * np.array([first.low, first.estimate, first.high])
        return Candidate.of(variants[name], "measured", scores, measure, rounds[0].seconds[name][0])

    judged = {verdict.pick, *(name for name in rivals if name in values)}
    order = sorted(
        judged, key=lambda n: (n != verdict.pick, -table.sign * table.mean(values[n]), n)
    )
    tied = [name for name in order[1:] if not table.is_ahead(values[verdict.pick], values[name])]
    if first.algorithm in (verdict.pick, *tied):
        tied += [name for name in found.tied if name not in judged]
    notes = [*found.notes, rounds[0].notes[verdict.pick], verdict.note]
    # The race may never have seen what the baselines scored.
    others = [
        candidate(each.algorithm) if each.algorithm in verdict.values and not each.failure else each
        for each in found.ranking
        if each.algorithm not in judged
    ]
    return replace(
        found,
        ranking=[*map(candidate, order), *others],
        tied=tied,
        baselines=[
            replace(rule, estimate=candidate(rule.algorithm).estimate or 0.0)
            for rule in verdict.baselines
        ],
        activity=table.by_activity(verdict.values),
        notes=[note for note in notes if note],
    )


def _agrees(believed: Candidate, measured: Floats) -> bool:
    """On data unlike any known, the prior can pull the race away from all that was measured."""
    if believed.low is None or believed.high is None or measured[1] <= 0:
        return False
    low, _, high = measured
    # A measure of all lists together has no interval of its own.
    return bool(low == high or (believed.low <= high and low <= believed.high))
