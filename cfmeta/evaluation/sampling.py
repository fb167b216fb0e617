"""The order of a search's trials, from Optuna's sampler. Import it only in order to search."""

from collections.abc import Callable
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.ranges import Choices, Range
from cfmeta.algorithms.search import Search

# Positions beyond a range stand for its ends, which would otherwise never be drawn.
_OVERHANG = 0.05
# A small space can run out of new points.
_DRAWS_PER_TRIAL = 5


def explore(search: Search, merit: Callable[[Algorithm], float], seed: int) -> None:
    """Call `merit` for the start, then for distinct others, ever more often near the highest."""
    space = dict(sorted(search.space.items()))
    distributions = {name: _distribution(span) for name, span in space.items()}
    study = _silent_study(seed, random_trials=min(10, search.trials // 3 + 2))
    study.enqueue_trial(
        {name: _coordinate(span, getattr(search.start, name)) for name, span in space.items()}
    )
    merits: dict[str, float] = {}
    for draw in range(_DRAWS_PER_TRIAL * search.trials):
        trial = study.ask(distributions)
        point = {name: _value(span, trial.params[name]) for name, span in space.items()}
        algorithm = search.at(point) if draw else search.start
        if (key := algorithm.model_dump_json()) not in merits:
            merits[key] = merit(algorithm)
        if len(merits) == search.trials:
            return
        study.tell(trial, merits[key])


def _silent_study(seed: int, random_trials: int) -> optuna.Study:
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=random_trials)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(sampler=sampler, direction="maximize")
    finally:
        optuna.logging.set_verbosity(verbosity)


def _distribution(span: Range | Choices) -> BaseDistribution:
    if isinstance(span, Choices):
        return CategoricalDistribution(range(len(span.values)))
    return FloatDistribution(-_OVERHANG, 1 + _OVERHANG)


def _coordinate(span: Range | Choices, value: Any) -> float:
    if isinstance(span, Choices):
        return span.values.index(value) if value in span.values else 0
    return span.position(value)


def _value(span: Range | Choices, coordinate: Any) -> Any:
    return span.values[coordinate] if isinstance(span, Choices) else span.at(coordinate)
