"""Ranking the algorithms for one dataset: a prior, then probes, then a race."""

import contextlib
import math
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cfmeta.algorithms.base import TaskName
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import InputError, Skipped
from cfmeta.evaluation.measures import find_measure
from cfmeta.evaluation.positives import describe_positives
from cfmeta.evaluation.protocol import Split
from cfmeta.registry import unknown_name
from cfmeta.runner.pool import Pool
from cfmeta.seeds import derive_seed
from cfmeta.selection.answer import Recommendation, rank_candidates, tied_with_leader
from cfmeta.selection.features import Features, describe_dataset
from cfmeta.selection.knowledge import MEASURES, Knowledge, load_knowledge
from cfmeta.selection.live import LiveProber
from cfmeta.selection.prior import Prior
from cfmeta.selection.probes import probe_protocol
from cfmeta.selection.race import Race
from cfmeta.selection.worker import probe_pool

_LEAST_KNOWN_DATASETS = 3
# How much less the knowledge says about another split, or another measure, than about its own.
_OTHER_SPLIT, _OTHER_MEASURE = 2.0, 20.0


def recommend(
    data: Any,
    *,
    task: TaskName | None = None,
    measure: str | None = None,
    split: Literal["random", "temporal"] = "random",
    budget: float | None = None,
    knowledge: str | Path | None = None,
    leave_out: Collection[str] = (),
    options: ReadOptions | None = None,
    seed: int = 1,
    on_probe: Callable[[float, str], None] | None = None,
    pool: Pool | None = None,
) -> Recommendation:
    """Rank the known algorithms for `data`. After Ctrl-C, the answer so far is returned.

    Args:
        data: A path, a DataFrame, an Arrow table or a `Dataset`.
        task: By default that of `measure`, or else ranking.
        budget: Seconds, reading included. With 0 nothing is probed; by default it suits the data.
        knowledge: A results folder to learn from, in place of the shipped tables.
        leave_out: Known families or datasets to ignore. The data's own dataset always is.
        on_probe: Told the share of the budget spent, and the leader, as the race goes on.
        pool: A `probe_pool` opened earlier, for this call alone.
    """
    start = time.monotonic()
    task, measure = _question(task, measure, split, budget)
    with contextlib.nullcontext(pool) if pool else probe_pool(budget) as pool:
        dataset = (
            data if isinstance(data, Dataset) else read_dataset(data, options or ReadOptions())
        )
        _check_data(dataset, task, split)
        features = describe_dataset(dataset)
        known, notes = _other_datasets(task, measure, knowledge, features, leave_out)
        lack = _lack(known, measure)
        if lack and budget == 0:
            raise InputError(f"{lack}, so it must be measured; give a budget")
        doubt = _OTHER_SPLIT * (split == "temporal") + _OTHER_MEASURE * bool(lack)
        method = Split(method="temporal") if split == "temporal" else Split()
        prior = Prior(known, features)
        race = Race.start(prior, known, features, measure, method.fold_count, doubt)

        protocol = probe_protocol(task, (measure,), method, derive_seed(seed, "probes"))
        interrupted = False
        spent = 0.0 if budget is None else time.monotonic() - start
        prober = LiveProber(pool, dataset, protocol, known.algorithms, spent)
        try:
            for share in race.run(prober, budget):
                if on_probe:
                    on_probe(share, known.algorithms[race.order[0]].name)
        except KeyboardInterrupt:
            if lack and not race.scored.any():
                raise
            interrupted = True
    if not race.scored.any() and not interrupted:
        if reasons := [*race.unusable_folds, *race.failures.values()]:
            raise InputError(f"cannot evaluate on this data: {reasons[0]}")
        if lack:
            raise InputError(f"{lack}, and the budget allowed no probe")

    if task == "ranking" and (note := describe_positives(dataset.interactions, "liked")):
        notes.append(note)
    return Recommendation(
        task=task,
        measure=measure,
        seconds=time.monotonic() - start,
        budget=race.allowance(budget),
        single_best=known.algorithms[prior.single_best()].name,
        ranking=rank_candidates(race, known.algorithms, measure),
        tied=[known.algorithms[a].name for a in tied_with_leader(race)],
        similar=[{"dataset": name, "best": best} for name, best in prior.nearest(3)],
        warnings=_warnings(prior, split, lack),
        notes=notes,
        interrupted=interrupted,
    )


def _question(
    task: TaskName | None, measure: str | None, split: str, budget: float | None
) -> tuple[TaskName, str]:
    if task not in (None, *MEASURES):
        raise unknown_name("task", str(task), MEASURES)
    if split not in ("random", "temporal"):
        raise unknown_name("split", split, ("random", "temporal"))
    if budget is not None and not 0 <= budget < math.inf:
        raise InputError(f"the budget must be 0 or more seconds, not {budget}")
    if measure is not None:
        asked = find_measure(measure, task)
        task = asked.task or task
        # The knowledge may have it under another name, as HitRate@10 is HR@10.
        known = (name for names in MEASURES.values() for name in names)
        measure = next((name for name in known if find_measure(name) == asked), measure)
    task = task or "ranking"
    return task, measure or MEASURES[task][0]


def _check_data(dataset: Dataset, task: TaskName, split: str) -> None:
    if task == "rating" and dataset.feedback != "explicit":
        raise InputError(f"the rating task needs ratings, and the feedback is {dataset.feedback}")
    if split == "temporal":
        try:
            dataset.require_times()
        except Skipped as reason:
            raise InputError(f"no temporal split is possible: {reason}") from None


def _other_datasets(
    task: TaskName,
    measure: str,
    folder: str | Path | None,
    features: Features,
    leave_out: Collection[str],
) -> tuple[Knowledge, list[str]]:
    known = load_knowledge(task, measure, Path(folder) if folder else None)
    names = [leave_out] if isinstance(leave_out, str) else list(leave_out)
    for name in names:
        if name not in known.families and name not in known.datasets:
            raise unknown_name("family", name, known.families)
    same = known.resembles(features)
    notes = [f"left out {name}, which has this data's size" for name in known.datasets[same]]
    others = known.take(~(same | np.isin(known.families, names) | np.isin(known.datasets, names)))
    if len(others.datasets) < _LEAST_KNOWN_DATASETS:
        raise InputError(
            f"a prior needs the {task} results of {_LEAST_KNOWN_DATASETS} other datasets, "
            f"and the knowledge has {len(others.datasets)}"
        )
    return others, notes


def _lack(known: Knowledge, measure: str) -> str:
    """Why the knowledge says nothing of `measure`; empty if it does."""
    if known.covers(measure):
        return ""
    return f"the knowledge has no {measure}" + " under design AR" * (known.measure == measure)


def _warnings(prior: Prior, split: str, lack: str) -> list[str]:
    warnings = [f"{lack}, so any algorithm that was not probed comes last"] if lack else []
    if oddities := prior.oddities():
        warnings.append(
            f"this data is unlike any known dataset ({', '.join(oddities)}), "
            "so trust only the measured scores"
        )
    if split == "temporal":
        warnings.append("the knowledge is of random splits, so trust only the measured scores")
    return warnings
