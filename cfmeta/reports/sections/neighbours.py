"""Whether choosing and weighting neighbours by a predictor beats similarity alone."""

from collections.abc import Iterator

import pandas as pd

from cfmeta.evaluation.measures import find_measure
from cfmeta.reports.charts.curves import MOST_LINES, Curves, curve_plot
from cfmeta.reports.charts.rows import Dots, dot_plot
from cfmeta.reports.formats import number
from cfmeta.reports.parts import Figure, Finding, Part, Results, Table
from cfmeta.reports.sections.contests import design_order
from cfmeta.reports.sections.inventory import samples
from cfmeta.reports.wording import against_chance, count, setting, spelt

_BASELINE = "Resnick"
_MOST_DATASETS = 4
_KEY = ["dataset", "task", "design", "measure", "gamma", "selection", "aggregation", "k"]


def parts(results: Results) -> Iterator[Part]:
    yield from samples(results, "neighbours")
    if len(rows := results["neighbours"]):
        rows = rows.reindex(columns=[*_KEY, "value", "chance"])
        means = rows.groupby(_KEY, as_index=False)[["value", "chance"]].mean()
        scored = means[(means["measure"] != "coverage") & (means["k"] > 0)].dropna(subset="value")
        for _, same in list(scored.groupby("dataset"))[:_MOST_DATASETS]:
            for _, task in same.groupby("task"):
                task = task[task["measure"] == min(task["measure"], key=results.priority)]
                yield from _curves(task[task["design"] == min(task["design"], key=design_order)])
        yield Table(
            "Neighbourhoods",
            "Means over folds. A k of 0 takes every neighbour whose gamma is above the mean.",
            means,
        )
    if len(rows := results["neighbour_goodness"]):
        means = rows.groupby(["dataset", "gamma", "coefficient"], as_index=False)[
            ["value", "low", "high"]
        ].mean()
        yield from _goodness(means[means["coefficient"] == "pearson"].dropna(subset="value"))
        yield Table(
            "Correlations with neighbour goodness",
            "With 95% intervals, averaged over folds.",
            means,
        )


def _curves(rows: pd.DataFrame) -> Iterator[Part]:
    dataset, task, design, measure = rows[_KEY[:4]].iloc[0]
    sign = find_measure(measure).sign
    names = rows["gamma"] + " (top by " + rows["selection"] + "; " + rows["aggregation"] + ")"
    rows = rows.assign(
        line=names.mask(rows["gamma"] == "none", _BASELINE), merit=sign * rows["value"]
    )
    peaks = rows.sort_values("merit", ascending=False, kind="stable").drop_duplicates("line")
    variants, baseline = (peaks[(peaks["line"] == _BASELINE) == flag] for flag in (False, True))
    if len(variants) and len(baseline):
        yield Finding(_finding(variants, baseline.iloc[0], sign))
    shown = [*variants.drop_duplicates("gamma")["line"][:MOST_LINES], *baseline["line"]]
    lines = rows.pivot_table("value", "k", "line")[shown]
    yield Figure(
        f"Neighbourhood size: {dataset}, {setting(task, design, measure)}",
        f"{'Higher' if sign > 0 else 'Lower'} is better. The dashed line chooses and weights "
        "neighbours by similarity alone. The others are the best scores of neighbours (gammas), "
        "each with its best rules for choosing them and for combining gamma with similarity.",
        curve_plot([Curves("neighbours, k", measure, lines)], _BASELINE),
    )


def _finding(variants: pd.DataFrame, plain: pd.Series, sign: int) -> str:
    best, chance = variants.iloc[0], float(plain["chance"])
    where = f"On {plain['dataset']} ({spelt(plain['task'], plain['design'])})"
    ways = f"{count(len(variants), 'other way')} to choose and weight neighbours"
    if (highest := max(best["merit"], plain["merit"])) <= sign * chance:
        return (
            f"{where}, neither similarity alone nor any of {ways} is better than chance: their "
            f"{plain['measure']} reaches {number(sign * highest)}, against {number(chance)}."
        )
    text = (
        f"{where}, similarity alone reaches {plain['measure']} {number(plain['value'])} at "
        f"k = {plain['k']}.{against_chance(plain['merit'] - sign * chance, chance)} "
        f"It is bettered by {(variants['merit'] > plain['merit']).sum()} of {ways}."
    )
    if best["merit"] <= plain["merit"]:
        return text
    return (
        f"{text} The best is {best['line']}, with {number(best['value'])} at k = {best['k']}. It "
        "was picked on the test rows, which flatters it."
    )


def _goodness(rows: pd.DataFrame) -> Iterator[Figure]:
    if rows.empty:
        return
    order = rows.groupby("gamma")["value"].mean().sort_values(ascending=False, kind="stable").index
    panels = [
        Dots(
            "Pearson's r",
            same.set_index("gamma").rename(columns={"value": "mean"}),
            str(dataset),
            0,
        )
        for dataset, same in list(rows.groupby("dataset"))[:_MOST_DATASETS]
    ]
    yield Figure(
        "What makes a good neighbour",
        "Each gamma's correlation with goodness: the rise in other users' error when the neighbour "
        "is removed. Lines are 95% intervals. A gamma far to the right picks out good neighbours.",
        dot_plot(list(order), panels),
    )
