"""What metafeatures cost, which matter, and how they relate to the algorithms' results."""

import json
from collections.abc import Iterator
from itertools import groupby

import pandas as pd

from cfmeta.metafeatures.sets import COMPREHENSIVE
from cfmeta.metalearning.measures import tau
from cfmeta.metalearning.problems import Problem
from cfmeta.metalearning.targets import PARETO, Target
from cfmeta.metalearning.validation import MIN_GROUPS
from cfmeta.reports.charts.rows import Dots, dot_plot, violin_plot
from cfmeta.reports.parts import Figure, Part, Results, Table
from cfmeta.reports.sections.importance import importance
from cfmeta.reports.sections.maps import maps
from cfmeta.reports.sections.trials import target_name, target_order, trials_of
from cfmeta.reports.wording import setting

_MOST_SETS = 4


def parts(results: Results) -> Iterator[Part]:
    yield from _cost(results["metafeature_runs"])
    if (targets := results["metatargets"]).empty:
        return
    targets = targets.drop_duplicates(["task", "design", "target"])
    keys = sorted(
        targets[["task", "design", "target", "measures"]].itertuples(index=False, name=None),
        key=lambda key: target_order(results, *key[:3]),
    )
    orders = {trial.task: trial.order("features") for trial in reversed(trials_of(results))}
    scores = results["mean_scores"]
    agreements = {}
    for _, same in groupby(keys, lambda key: key[0]):
        task, design, target, measures = next(same)
        rows = scores[(scores["task"] == task) & (scores["design"] == design)]
        records = [
            dict(zip(rows.columns, row, strict=True)) for row in rows.itertuples(index=False)
        ]
        problem = Problem.of(records, sorted(json.loads(measures), key=results.priority))
        if len(problem.datasets) < MIN_GROUPS:
            continue
        sets = _feature_sets(results, task, orders.get(task, []), problem.datasets)
        name = target_name(task, design, target)
        yield from importance(name, problem, sets)
        yield from maps(name, problem, sets)
        if target == PARETO:
            for measure, performance in problem.target.measures.items():
                single = Target.of({measure: performance}).ranks
                agreements[setting(task, design, measure)] = pd.Series(
                    tau(problem.target.ranks, single), problem.datasets
                )
    if agreements:
        yield from _agreement(pd.DataFrame(agreements))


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


def _cost(runs: pd.DataFrame) -> Iterator[Part]:
    if runs.empty or (done := runs[(runs["status"] == "ok") & runs["seconds"].notna()]).empty:
        return
    costs = done.groupby("set")["seconds"].agg(["size", "sum", "mean", "median", "min", "max"])
    costs = costs.sort_values("median", kind="stable")
    if len(costs) > 1:
        dots = costs[["median", "min", "max"]].set_axis(["mean", "low", "high"], axis=1)
        yield Figure(
            "Extraction cost",
            "The time that each set of metafeatures takes on one dataset. Dots are medians, and "
            "lines run from the quickest dataset to the slowest. The scale is logarithmic.",
            dot_plot(list(costs.index), [Dots("CPU seconds", dots.clip(lower=1e-4), log=True)]),
        )
    rows = costs.rename(columns={"size": "datasets", "sum": "total"}).reset_index()
    yield Table("Seconds to extract metafeatures", "CPU time, without reading the datasets.", rows)


def _agreement(taus: pd.DataFrame) -> Iterator[Part]:
    if (taus := taus.dropna(axis=1, how="all")).empty:
        return
    yield Figure(
        "Agreement of Pareto fronts with single measures",
        "Kendall's tau between a dataset's Pareto fronts and its order by one measure. Each violin "
        "spreads over the datasets, and the tick is their median. Near 1, the measures agree and "
        "one target can stand for all.",
        violin_plot(
            list(taus.columns),
            {"": {str(name): each.to_numpy() for name, each in taus.items()}},
            "Kendall's tau",
        ),
    )
    yield Table(
        "Agreement on each dataset",
        "Kendall's tau between the Pareto fronts and the order by each measure.",
        taus.rename_axis("dataset").reset_index(),
    )
