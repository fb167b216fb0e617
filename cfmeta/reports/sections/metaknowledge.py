"""What metafeatures cost, which matter, and how they relate to the algorithms' results."""

from collections.abc import Iterator

import pandas as pd

from cfmeta.metalearning.measures import tau
from cfmeta.metalearning.problems import matching
from cfmeta.metalearning.targets import PARETO, Target
from cfmeta.reports.charts.rows import Dots, dot_plot, violin_plot
from cfmeta.reports.parts import Figure, Part, Results, Table
from cfmeta.reports.sections.importance import importance
from cfmeta.reports.sections.maps import maps
from cfmeta.reports.sections.trials import target_name
from cfmeta.reports.subjects import subjects_of
from cfmeta.reports.wording import setting


def parts(results: Results) -> Iterator[Part]:
    yield from _cost(results["metafeature_runs"])
    agreements = {}
    for subject in subjects_of(results):
        task, design, problem = subject.task, subject.design, subject.problem
        name = target_name(task, design, subject.target)
        yield from importance(name, matching(results["importance"], task=task))
        yield from maps(name, problem, subject.sets)
        if subject.target == PARETO:
            for measure, performance in problem.target.measures.items():
                single = Target.of({measure: performance}).ranks
                agreements[setting(task, design, measure)] = pd.Series(
                    tau(problem.target.ranks, single), problem.datasets
                )
    if agreements:
        yield from _agreement(pd.DataFrame(agreements))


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
