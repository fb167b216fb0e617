"""Ranking the algorithms for one dataset: by backtests if it has times, else by a race."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cfmeta.algorithms.base import TaskName
from cfmeta.algorithms.timeline import has_repeats
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import InputError
from cfmeta.evaluation.positives import describe_positives
from cfmeta.evaluation.protocol import Positives, checked_positives
from cfmeta.evaluation.suitability import prepare
from cfmeta.registry import unknown_name
from cfmeta.selection import SHIPPED, SHIPPED_BACKTESTS
from cfmeta.selection.answer import Findings, Recommendation
from cfmeta.selection.budget import Budget
from cfmeta.selection.features import Features, describe_dataset
from cfmeta.selection.future import Forecast
from cfmeta.selection.knowledge import Knowledge, known_names, load_knowledge
from cfmeta.selection.live import race_findings
from cfmeta.selection.prior import Prior
from cfmeta.selection.question import (
    Question,
    RepeatsChoice,
    SplitChoice,
    check_choices,
    task_and_measure,
    with_split,
)
from cfmeta.serving.folder import check_folder
from cfmeta.serving.recommender import fit
from cfmeta.settings import parse_seconds
from cfmeta.threads import use_threads

_LEAST_KNOWN_DATASETS = 3
# How much less the knowledge says about another split than about its own.
_OTHER_SPLIT = 2.0


def recommend(
    data: Any,
    *,
    task: TaskName | None = None,
    measure: str | None = None,
    split: SplitChoice = "auto",
    horizon: str | float | None = None,
    repeats: RepeatsChoice = "auto",
    positives: Positives = "liked",
    single: bool = False,
    budget: float | None = None,
    knowledge: str | Path | None = None,
    leave_out: Collection[str] = (),
    options: ReadOptions | None = None,
    seed: int = 1,
    jobs: int | None = None,
    save: str | Path | None = None,
    on_probe: Callable[[float, str], None] = lambda share, text: None,
) -> Recommendation:
    """Rank the known algorithms for `data`. After Ctrl-C, the answer so far is returned.

    Args:
        data: A path, a data frame, an Arrow table or a `Dataset`.
        task: By default that of `measure`, or else ranking.
        horizon: How long lists must last, in seconds or such as "28d".
        single: Leave `Mix` and `RatingMix` out.
        budget: A cap in seconds, reading included. With 0 nothing is measured. By default the
            effort follows from the data's size, and the answer from nothing but the data.
        knowledge: A results folder to learn from, in place of the shipped tables.
        leave_out: Known families or datasets to ignore. The data's own dataset always is.
        jobs: Threads; by default, one for each core.
        save: A folder for the pick, trained on all the data. Its time is outside the budget.
        on_probe: Told the share of the work that is done, and what is going on.
    """
    if budget is not None and not 0 <= budget < math.inf:
        raise InputError(f"the budget must be 0 or more seconds, not {budget}")
    clock = Budget(budget, jobs)
    asked = Question(*task_and_measure(task, measure), checked_positives(positives))
    seconds = None if horizon is None else parse_seconds(horizon)
    check_choices(split, seconds, repeats)
    if save:
        check_folder(Path(save))
    options = options or ReadOptions()
    with use_threads(jobs):
        whole = data if isinstance(data, Dataset) else read_dataset(data, options)
        if asked.task == "rating" and whole.feedback != "explicit":
            raise InputError(f"the rating task needs ratings, and the feedback is {whole.feedback}")
        dataset, notes = prepare(whole, asked.task, asked.positives)
        threshold = describe_positives(dataset.interactions, positives)
        question, features = (
            with_split(asked, dataset, split, seconds, repeats),
            describe_dataset(dataset),
        )
    known, left_out, resemblances = _other_datasets(question, knowledge, features, leave_out)
    known = known.without_mixes() if single else known
    is_other_split = known.is_timed != bool(question.horizon)
    prior = Prior(known, features, question.measure, _OTHER_SPLIT * is_other_split)
    if budget == 0 and not prior.covers:
        raise InputError(f"{prior.lack}, so it must be measured; give a budget")
    is_decided = question.horizon and repeats == "auto"
    usually_repeats = question.repeats if is_decided else has_repeats(dataset.events)
    mix: dict[str, Any] = {"leave_out": left_out} if left_out else {}
    if question.horizon:
        mix |= {"horizon": horizon} if horizon else {}
        forecast = Forecast(dataset, question, prior, clock, seed, mix)
        found = forecast.findings(on_probe)
    else:
        mix |= {} if dataset.events.times is None else {"timed": False}
        is_mixed = not single and not knowledge
        found = race_findings(
            dataset, question, prior, clock, seed, mix if is_mixed else None, on_probe
        )
    notes = [*notes, *resemblances, *found.notes]
    answer = Recommendation(
        **vars(replace(found, notes=notes)),
        task=question.task,
        measure=question.measure,
        split="temporal" if question.horizon else "random",
        split_reason=question.reason,
        horizon=question.horizon,
        repeats=question.repeats,
        usually_repeats=usually_repeats,
        positives=question.positives,
        positive_rows=threshold or "every row is positive",
        options=options,
        seed=seed,
        seconds=time.monotonic() - clock.start,
        single_best=known.algorithms[prior.single_best()].name,
        similar=[{"dataset": name, "best": best} for name, best in prior.nearest(3)],
        warnings=_warnings(dataset, prior, found, is_other_split),
    )
    if save and not answer.interrupted:
        on_probe(1.0, f"training {answer.ranking[0].algorithm}")
        fit(whole, answer, jobs=jobs).save(save)
    return answer


def _other_datasets(
    question: Question, folder: str | Path | None, features: Features, leave_out: Collection[str]
) -> tuple[Knowledge, list[str], list[str]]:
    """The knowledge that may be used, the names that it leaves out, and notes."""
    shipped = SHIPPED_BACKTESTS if question.horizon else SHIPPED
    known = load_knowledge(question.task, question.measure, Path(folder) if folder else shipped)
    names = [leave_out] if isinstance(leave_out, str) else list(leave_out)
    valid = (
        known_names(*([Path(folder)] if folder else (SHIPPED, SHIPPED_BACKTESTS))) if names else []
    )
    for name in names:
        if name not in valid:
            raise unknown_name("family", name, valid)
    same = known.datasets[known.resembles(features)].tolist()
    notes = [f"left out {name}, which has this data's size" for name in same]
    names = sorted({*names, *same})
    kept = ~(np.isin(known.families, names) | np.isin(known.datasets, names))
    if question.horizon and question.task == "ranking" and not folder:
        kept &= known.has_repeats == question.repeats
    if kept.sum() < _LEAST_KNOWN_DATASETS:
        raise InputError(
            f"a prior needs the {question.task} results of {_LEAST_KNOWN_DATASETS} other datasets, "
            f"and the knowledge has {kept.sum()}"
        )
    return known.take(kept), names, notes


def _warnings(dataset: Dataset, prior: Prior, found: Findings, is_other_split: bool) -> list[str]:
    warnings = []
    if not prior.covers and not found.periods:
        warnings.append(f"{prior.lack}, so any algorithm that was not probed comes last")
    if dataset.interactions.user_counts.max() == 1:
        warnings.append("no user has two items, so nothing can be personalised")
    if found.periods and (share := found.periods[-1].new_item_events) > 0.5:
        warnings.append(
            f"{share:.0%} of the latest period went to items that did not exist before it, "
            "so lists need a shorter horizon"
        )
    if not found.periods and (oddities := prior.oddities()):
        warnings.append(
            f"this data is unlike any known dataset ({', '.join(oddities)}), "
            "so trust only the measured scores"
        )
    if is_other_split:
        splits = "backtests" if prior.knowledge.is_timed else "random splits"
        warnings.append(f"the knowledge is of {splits}, so trust only the measured scores")
    return warnings
