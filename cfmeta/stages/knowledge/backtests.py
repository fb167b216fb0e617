"""The knowledge of backtests: each timed algorithm's scores in the latest periods."""

import hashlib
from dataclasses import replace
from typing import Any

from cfmeta.algorithms.base import TaskName
from cfmeta.algorithms.mix import experience
from cfmeta.algorithms.mix.algorithm import Mix
from cfmeta.algorithms.variants import group_variants
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Skipped
from cfmeta.runner.task import Task
from cfmeta.selection import SHIPPED_BACKTESTS
from cfmeta.selection.backtests import BACKTEST_VERSION, Backtest
from cfmeta.selection.knowledge import MEASURES
from cfmeta.selection.question import Question, with_split
from cfmeta.stages.inputs.summary import StudyDataset
from cfmeta.stages.knowledge.shipping import Workshop, rounded


def build_backtests(workshop: Workshop) -> None:
    tasks = [
        _plan(each, task)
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


def _plan(dataset: StudyDataset, task: TaskName) -> Task:
    definitions = [variant.definition for variant in group_variants("timed", task)]
    learnt = hashlib.sha256(experience.PATH.read_bytes()).hexdigest() * (task == "ranking")
    return Task(
        {"dataset": dataset.name, "task": task},
        f"{__name__}:run_backtests",
        f"{BACKTEST_VERSION} {learnt} {definitions}",
        {"task": task, "family": dataset.family},
        {"dataset": dataset.input},
        seconds=1e-5 * dataset.summary.interactions,
    )


def backtest_question(dataset: Dataset, task: TaskName) -> Question:
    question = with_split(Question(task, MEASURES[task][0], "liked"), dataset, "auto", None, "auto")
    if not question.horizon:
        raise Skipped(question.reason)
    return question


def run_backtests(dataset: Dataset, task: TaskName, family: str) -> dict[str, Any]:
    """A task: the timed algorithms in each period, with a mix that has not seen this family."""
    question = backtest_question(dataset, task)
    mix = Mix(
        members=Mix.usual_members(True),
        horizon=question.horizon,
        repeats=question.repeats,
        leave_out=(family,),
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
