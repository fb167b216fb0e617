"""The knowledge of backtests: first the weights that `Mix` starts from, then everyone's scores."""

import hashlib
import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from cfmeta.algorithms.base import TaskName
from cfmeta.algorithms.mix import experience
from cfmeta.algorithms.mix.algorithm import MEMBERS, Mix
from cfmeta.algorithms.mix.signals import PREDICTORS
from cfmeta.algorithms.mix.softmax import learn, signal_shares
from cfmeta.algorithms.variants import group_variants
from cfmeta.atomic import write_atomically
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Skipped
from cfmeta.evaluation.positives import positive_rows
from cfmeta.runner.task import Task
from cfmeta.selection import SHIPPED_BACKTESTS
from cfmeta.selection.backtests import BACKTEST_VERSION, Backtest
from cfmeta.selection.knowledge import MEASURES
from cfmeta.selection.question import PERIODS, Question, with_split
from cfmeta.stages.inputs.summary import StudyDataset
from cfmeta.stages.knowledge.shipping import Workshop, rounded
from cfmeta.stages.result_table import ResultTable

_EXPERIENCE = ResultTable(
    experience.PATH.stem,
    key={"dataset": "string", "signal": "string"},
    values={
        "family": "string",
        "repeats": "bool",
        **dict.fromkeys((*PREDICTORS, "share"), "float64"),
    },
)
# Weights from fewer users with a hit would be little more than the zeros that they start from.
_LEAST_USERS = 300
_PENALTY = 10.0


def build_experience(workshop: Workshop) -> None:
    datasets = workshop.study.datasets
    outcomes = workshop.outcomes([_plan(each, "learn_weights", "ranking") for each in datasets])
    rows = [
        {"dataset": dataset.name, "family": dataset.family, **row}
        for dataset, outcome in zip(datasets, outcomes, strict=True)
        for row in outcome.result.get("rows", [])
    ]
    write_atomically(experience.PATH, _EXPERIENCE.encode(rows))


def build_backtests(workshop: Workshop) -> None:
    learnt = hashlib.sha256(experience.PATH.read_bytes()).hexdigest()
    tasks = [
        _plan(each, "run_backtests", task, learnt if task == "ranking" else "", family=each.family)
        for each in workshop.study.datasets
        for task in MEASURES
        if task == "ranking" or each.summary.feedback == "explicit"
    ]
    trials = [
        {**task.labels, "role": "truth", "level": 0, "status": "ok", **row}
        for task, outcome in zip(tasks, workshop.outcomes(tasks), strict=True)
        for row in outcome.result.get("rows", [])
    ]
    workshop.ship(SHIPPED_BACKTESTS, "timed", BACKTEST_VERSION, trials)


def _plan(dataset: StudyDataset, name: str, task: TaskName, learnt: str = "", **more: str) -> Task:
    definitions = [variant.definition for variant in group_variants("timed", task)]
    return Task(
        {"dataset": dataset.name, "task": task},
        f"{__name__}:{name}",
        f"{BACKTEST_VERSION} {learnt} {definitions}",
        {"task": task, **more},
        {"dataset": dataset.input},
        seconds=1e-5 * dataset.summary.interactions,
    )


def _question(dataset: Dataset, task: TaskName) -> Question:
    question = with_split(Question(task, MEASURES[task][0], "liked"), dataset, "auto", None, "auto")
    if not question.horizon:
        raise Skipped(question.reason)
    return question


def learn_weights(dataset: Dataset, task: TaskName) -> dict[str, Any]:
    """A task: the weights of a mix of all members, from this log alone."""
    question = _question(dataset, task)
    mix = Mix(members=MEMBERS, horizon=question.horizon, repeats=question.repeats, periods=PERIODS)
    train = positive_rows(dataset.interactions, question.positives).compact.rows
    lessons = list(itertools.chain.from_iterable(mix.lessons(train, seed=0)))
    if sum(len(lesson.taken) for lesson in lessons) < _LEAST_USERS:
        raise Skipped("too few users took an item of their shortlist")
    names = lessons[0].names
    weights = learn(lessons, np.zeros((len(PREDICTORS), len(names))), _PENALTY)
    columns = np.vstack((weights, signal_shares(lessons, weights)))
    rows = (rounded(dict(zip((*PREDICTORS, "share"), each, strict=True))) for each in columns.T)
    about = {"repeats": question.repeats}
    return {
        "rows": [{"signal": name, **about, **row} for name, row in zip(names, rows, strict=True)]
    }


def run_backtests(dataset: Dataset, task: TaskName, family: str) -> dict[str, Any]:
    """A task: the timed algorithms in each period, with a mix that has not seen this family."""
    question = _question(dataset, task)
    mix = Mix(
        members=MEMBERS, horizon=question.horizon, repeats=question.repeats, leave_out=(family,)
    )
    variants = [
        replace(variant, candidates=(mix,)) if variant.name == "Mix" else variant
        for variant in group_variants("timed", task)
        if question.repeats or variant.base != "BuyAgain"
    ]
    backtest = Backtest(dataset, question, 0, MEASURES[task])
    backtest.run(variants, question.periods)
    rows = []
    for age, (_, results) in backtest.done.items():
        for name, (fit, score) in results.seconds.items():
            values = {measure: each.value for measure, each in results.results[name].items()}
            seconds = {"fit_seconds": fit, "score_seconds": score, "spent": fit + score}
            rows.append({"fold": age, "algorithm": name, **rounded(values | seconds)})
    return {"rows": rows}
