"""Each task's main target and best sets of metafeatures, which the report looks into."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from cfmeta.metafeatures.sets import COMPREHENSIVE
from cfmeta.metalearning.problems import Problem, matching
from cfmeta.metalearning.validation import MIN_GROUPS
from cfmeta.reports.parts import Results
from cfmeta.reports.sections.trials import target_order, trials_of

_MOST_SETS = 4


@dataclass(frozen=True, eq=False)
class Subject:
    task: str
    design: str
    target: str
    problem: Problem
    sets: dict[str, pd.DataFrame]


def subjects_of(results: Results) -> Iterator[Subject]:
    if (targets := results["metatargets"]).empty:
        return
    keys = sorted(
        set(targets[["task", "design", "target", "measures"]].itertuples(index=False, name=None)),
        key=lambda key: target_order(results, *key[:3]),
    )
    orders = {trial.task: trial.order("features") for trial in reversed(trials_of(results))}
    for _, same in groupby(keys, lambda key: key[0]):
        task, design, target, measures = next(same)
        rows = matching(results["mean_scores"], task=task, design=design)
        problem = Problem.of(rows, sorted(json.loads(measures), key=results.priority))
        if len(problem.datasets) >= MIN_GROUPS:
            sets = _feature_sets(results, task, orders.get(task, []), problem.datasets)
            yield Subject(task, design, target, problem, sets)


def _feature_sets(
    results: Results, task: str, best_first: list[str], datasets: list[str]
) -> dict[str, pd.DataFrame]:
    """The first few sets that are stored and that tell datasets apart, as datasets × features."""
    if (stored := results["metadataset"]).empty:
        return {}
    present = stored["set"].unique()
    sets: dict[str, pd.DataFrame] = {}
    for name in list(filter(None, best_first)) or present:
        members = [
            part
            for member in results.feature_sets.get((task, name), [name])
            for part in (COMPREHENSIVE if member == "CM" and member not in present else [member])
        ]
        rows = stored[stored["set"].isin(members)].drop_duplicates(["dataset", "feature"])
        wide = rows.pivot(index="dataset", columns="feature", values="value").reindex(datasets)
        wide = wide.loc[:, wide.max() > wide.min()]
        if wide.notna().any(axis=1).sum() >= MIN_GROUPS:
            sets[name] = wide
        if len(sets) == _MOST_SETS:
            break
    return sets
