"""What `recommend` is asked: the task, the measure, and how the data is split to judge it."""

import itertools
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from cfmeta.algorithms.base import TaskName
from cfmeta.algorithms.timeline import has_repeats, periods, tenth
from cfmeta.algorithms.variants import Variant, group_variants, variant_named
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import InputError, Skipped
from cfmeta.evaluation.measures import find_measure
from cfmeta.evaluation.positives import least_positive
from cfmeta.evaluation.protocol import Positives
from cfmeta.registry import unknown_name
from cfmeta.rowwise import distinct_codes
from cfmeta.selection.knowledge import MEASURES

SplitChoice = Literal["auto", "temporal", "random"]
RepeatsChoice = Literal["auto", "allow", "exclude"]

PERIODS = 3
"""How many of the latest periods are judged."""
_LEAST_USERS, _LEAST_USERS_A_PERIOD = 50, 5


@dataclass(frozen=True)
class Question:
    task: TaskName
    measure: str
    positives: Positives
    reason: str = ""
    """Why the split is what it is."""
    horizon: float | None = None
    """The length of a period; None for a random split."""
    periods: tuple[int, ...] = ()
    """Those that have enough returning users to be judged; 0 is the latest."""
    repeats: bool = False


def baseline_families(question: Question) -> list[list[Variant]]:
    """The rules that need no recommender. Each family is judged at its best."""
    if question.task == "rating":
        return [[variant_named("GA")], [variant_named("UIB")]]
    if not question.horizon:
        return [[variant_named("MP")]]
    bases = ("Trending", "BuyAgain")[: 1 + question.repeats]
    return [[v for v in group_variants("timed", "ranking") if v.base == base] for base in bases]


def task_and_measure(task: TaskName | None, measure: str | None) -> tuple[TaskName, str]:
    if task not in (None, *MEASURES):
        raise unknown_name("task", str(task), MEASURES)
    if measure is not None:
        asked = find_measure(measure, task)
        task = asked.task or task
        # The knowledge may have it under another name, as HitRate@10 is HR@10.
        known = (name for names in MEASURES.values() for name in names)
        measure = next((name for name in known if find_measure(name) == asked), measure)
    task = task or "ranking"
    return task, measure or MEASURES[task][0]


def check_choices(split: SplitChoice, horizon: float | None, repeats: RepeatsChoice) -> None:
    for kind, choice, known in (("split", split, SplitChoice), ("repeats", repeats, RepeatsChoice)):
        if choice not in get_args(known):
            raise unknown_name(kind, choice, get_args(known))
    if split == "random" and (horizon or repeats == "allow"):
        raise InputError("a random split has neither a horizon nor repeats to judge")


def with_split(
    question: Question,
    dataset: Dataset,
    split: SplitChoice,
    horizon: float | None,
    repeats: RepeatsChoice,
) -> Question:
    """Backtests, if the data supports them and a random split was not asked for."""
    if split == "random":
        return replace(question, reason="it was asked for")
    try:
        return _in_time(question, dataset, horizon, repeats)
    except Skipped as reason:
        if split == "temporal" or horizon or repeats == "allow":
            raise InputError(f"no temporal split is possible: {reason}") from None
        return replace(question, reason=str(reason))


def _in_time(
    question: Question, dataset: Dataset, horizon: float | None, choice: RepeatsChoice
) -> Question:
    events = dataset.events
    if dataset.time_problem or events.times is None:
        raise Skipped(dataset.time_problem or "the data has no times")
    if not np.ptp(events.times):
        raise Skipped("all rows have the same time, so none is later than another")
    horizon = horizon or tenth(events)
    repeats = has_repeats(events) if choice == "auto" else choice == "allow"
    counts = np.ones(len(events), np.bool_) if repeats else ~events.repeats()
    if question.task == "ranking":
        counts &= events.values >= least_positive(dataset.interactions, question.positives)
    arrivals = np.full(events.n_users, np.inf)
    np.minimum.at(arrivals, events.users, events.times)
    returning = []
    for start, end in itertools.islice(periods(events, horizon), PERIODS):
        users = events.users[counts & (events.times >= start) & (events.times < end)]
        returning.append(np.count_nonzero(arrivals[distinct_codes(users)] < start))
    if not returning:
        raise Skipped("the horizon is as long as the data")
    judged = tuple(age for age, count in enumerate(returning) if count >= _LEAST_USERS_A_PERIOD)
    if sum(returning) < _LEAST_USERS:
        raise Skipped(
            f"too few users come back: {sum(returning)} in the latest periods, "
            f"where a backtest needs {_LEAST_USERS}"
        )
    reason = "the data has times and users who come back"
    return replace(question, reason=reason, horizon=horizon, periods=judged, repeats=repeats)
