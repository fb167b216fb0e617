"""Which backtests an effort pays for. No clock is read, so the same data gets the same plan."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cfmeta.algorithms.base import Size
from cfmeta.algorithms.mix.algorithm import Mix
from cfmeta.algorithms.variants import Variant, variant_named
from cfmeta.datasets.interactions import Interactions
from cfmeta.grids import variant_name
from cfmeta.selection.backtests import MOST_USERS
from cfmeta.selection.question import Question


@dataclass(frozen=True)
class Plan:
    variants: list[Variant]
    ages: tuple[int, ...]
    """Of the periods to judge."""


def named_mix(parameters: dict[str, Any]) -> Variant:
    """Under a name that says all that is not its default."""
    # Double quotes read better in a command that a shell is to run.
    texts = {key: json.dumps(v) if isinstance(v, list) else v for key, v in parameters.items()}
    return variant_named(variant_name("Mix", texts))


def plan_mix(
    parameters: dict[str, Any], question: Question, rows: Interactions, seconds: float | None
) -> Plan | None:
    """A mix and its members, less whatever does not fit in `seconds`; None if no mix does."""
    # As `Mix.fit` will get them, so that the name stands for the mix that is measured.
    mix, size = Mix.model_validate(parameters).settled(rows.compact.rows), Size.of(rows)
    if mix.repeats != question.repeats:
        parameters = parameters | {"repeats": question.repeats}
    members, ages = [variant_named(name) for name in mix.parts], question.periods
    while seconds is not None and _seconds(members, question, size, len(ages), mix) > seconds:
        if len(members) > 2 or len(ages) == 1:
            members.remove(max(members, key=lambda each: _seconds([each], question, size, 1)))
        else:
            ages = ages[:-1]
        if not members:
            return None
    names = [member.name for member in members]
    variant = named_mix(parameters | ({} if tuple(names) == mix.parts else {"members": names}))
    # Every period gets the choices that the whole data will get.
    choices = {"members": tuple(names), "horizon": question.horizon, "repeats": question.repeats}
    return Plan([*members, replace(variant, candidates=(mix.model_copy(update=choices),))], ages)


def plan_singles(rivals: Sequence[Variant], question: Question, size: Size, seconds: float) -> Plan:
    """Those that fit, in the order given; or else the cheapest."""
    chosen: list[Variant] = []
    for variant in rivals:
        if _seconds([*chosen, variant], question, size, len(question.periods)) <= seconds:
            chosen.append(variant)
    cheapest = sorted(rivals, key=lambda each: _seconds([each], question, size, 1))[:1]
    return Plan(chosen or cheapest, question.periods)


def _seconds(
    variants: Sequence[Variant],
    question: Question,
    size: Size,
    periods: int,
    mix: Mix | None = None,
) -> float:
    scores = size.rows / 10
    if question.task == "ranking":
        # A member scores its users alone, for the mix, and for the mix's lessons.
        scores = min(size.users, MOST_USERS) * size.items * (3 if mix else 1)
    costs = [variant.candidates[0].cost(size) for variant in variants]
    fitting = sum(cost.seconds for cost in costs) + 3e-7 * size.rows + (0.3 if mix else 0)
    scoring = scores * sum(cost.seconds_per_score for cost in costs)
    return (periods + (mix.periods if mix else 0)) * fitting + periods * scoring
