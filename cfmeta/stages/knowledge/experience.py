"""The weights that `Mix` starts from: those of a mix on each known dataset alone."""

import itertools
from typing import Any

import numpy as np

from cfmeta.algorithms.mix import experience
from cfmeta.algorithms.mix.algorithm import Mix
from cfmeta.algorithms.mix.signals import PREDICTORS
from cfmeta.algorithms.mix.softmax import learn, signal_shares
from cfmeta.algorithms.variants import variant_named
from cfmeta.atomic import write_atomically
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Skipped
from cfmeta.evaluation.positives import positive_rows
from cfmeta.runner.task import Task
from cfmeta.selection.question import PERIODS
from cfmeta.stages.inputs.summary import StudyDataset
from cfmeta.stages.knowledge.backtests import backtest_question
from cfmeta.stages.knowledge.shipping import Workshop, rounded
from cfmeta.stages.result_table import ResultTable

_NUMBERS = (*PREDICTORS, "share")
_TABLE = ResultTable(
    experience.PATH.stem,
    key=dict.fromkeys(("dataset", "kind", "source", "detail"), "string"),
    values={"family": "string", **dict.fromkeys(_NUMBERS, "float64")},
)
# Weights from fewer users with a hit would be little more than the zeros that they start from.
_LEAST_USERS = 300
_PENALTY = 10.0
# Without times, the start matters only to small datasets, so it is learnt from those.
_MOST_UNTIMED_ROWS = 70_000


def build_experience(workshop: Workshop) -> None:
    plans = [
        (dataset, _plan(dataset, timed))
        for dataset in workshop.study.datasets
        for timed in (True, False)
        if timed or dataset.summary.interactions <= _MOST_UNTIMED_ROWS
    ]
    outcomes = workshop.outcomes([task for _, task in plans])
    rows = [
        {"dataset": dataset.name, "family": dataset.family, **row}
        for (dataset, _), outcome in zip(plans, outcomes, strict=True)
        for row in outcome.result.get("rows", [])
    ]
    write_atomically(experience.PATH, _TABLE.encode(rows))


def learn_weights(dataset: Dataset, timed: bool) -> dict[str, Any]:
    """The task."""
    mix = Mix(timed=timed, periods=PERIODS)
    if timed:
        question = backtest_question(dataset, "ranking")
        mix = mix.model_copy(update={"horizon": question.horizon, "repeats": question.repeats})
    train = mix.visible(positive_rows(dataset.interactions, "liked").compact.rows)
    mix = mix.model_copy(update={"members": mix.usual_members(timed)})
    lessons = list(itertools.chain.from_iterable(mix.lessons(train, seed=0)))
    if sum(len(lesson.taken) for lesson in lessons) < _LEAST_USERS:
        raise Skipped("too few users took an item of their shortlist")
    names, kind = lessons[0].names, experience.kind_of(timed, bool(mix.repeats))
    weights = learn(lessons, np.zeros((len(PREDICTORS), len(names))), _PENALTY)
    numbers = np.vstack((weights, signal_shares(lessons, weights))).T
    rows = [
        {"kind": kind, "source": source, "detail": detail}
        | rounded(dict(zip(_NUMBERS, own, strict=True)))
        for (source, detail), own in zip(
            map(experience.source_and_detail, names), numbers, strict=True
        )
    ]
    return {"rows": rows}


def _plan(dataset: StudyDataset, timed: bool) -> Task:
    members = [variant_named(name).definition for name in Mix.usual_members(timed)]
    return Task(
        {"dataset": dataset.name, "timed": timed},
        f"{__name__}:learn_weights",
        f"{Mix.version} of {members}",
        {"timed": timed},
        {"dataset": dataset.input},
        seconds=1e-5 * dataset.summary.interactions,
    )
