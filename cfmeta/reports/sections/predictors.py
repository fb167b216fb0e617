"""Which properties of users predict how well a recommender serves them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cfmeta.reports.charts.heat_map import Cells, ColourScale, heat_map
from cfmeta.reports.parts import Figure, Finding, Part, Results, Table
from cfmeta.reports.sections.contests import design_order
from cfmeta.reports.sections.inventory import samples
from cfmeta.reports.significance import LEVEL
from cfmeta.reports.wording import count, fixed, spelt

_MOST_FIGURES = 8
_SIZE = "count"
_KEY = ["dataset", "task", "measure", "design", "algorithm", "predictor", "coefficient"]


def parts(results: Results) -> Iterator[Part]:
    yield from samples(results, "predictors")
    if (rows := results["predictors"]).empty:
        return
    means = (
        rows.groupby(_KEY, as_index=False)[["value", "low", "high", "users"]]
        .mean()
        .dropna(subset="value")
        .round({"users": 0})
    )
    pearson = means[means["coefficient"].isin(["pearson", "partial_pearson"])]
    for _, same in list(pearson.groupby(["dataset", "task"]))[:_MOST_FIGURES]:
        same = same[same["measure"] == min(same["measure"], key=results.priority)]
        same = same.sort_values("design", key=lambda names: names.map(design_order), kind="stable")
        yield Finding(_finding(same))
        yield from _figures(same)
    yield Table(
        "Correlations of predictors with performance",
        "Over users, with 95% intervals, and averaged over folds. A partial coefficient controls "
        "for the size of the user's profile.",
        means,
    )


def _finding(rows: pd.DataFrame) -> str:
    dataset, task, measure, design = rows[["dataset", "task", "measure", "design"]].iloc[0]
    plain = rows[rows["coefficient"] == "pearson"]
    own = plain[plain["design"] == design]
    if own.empty:
        return f"On {dataset}, no correlation with {measure} is defined ({spelt(task, design)})."
    best = own.iloc[int(own["value"].abs().to_numpy().argmax())]
    text = (
        f"On {dataset} ({spelt(task, design)}), the strongest of "
        f"{count(len(own), 'correlation')} with a user's {measure} is that of {best['predictor']} "
        f"for {best['algorithm']}: r = {fixed(best['value'])} "
        f"(95% interval {fixed(best['low'])} to {fixed(best['high'])})."
    )
    # Fisher's z, on the scale of the interval's half-width, against Bonferroni's bound.
    z, low, high = np.arctanh(best[["value", "low", "high"]].to_numpy(float).clip(-0.9999, 0.9999))
    if abs(z) * ndtri(1 - LEVEL / 2) < (high - low) / 2 * ndtri(1 - LEVEL / 2 / len(own)):
        return f"{text} As the strongest of so many, that is no better than chance."
    alike = rows[rows["algorithm"] == best["algorithm"]].set_index(
        ["design", "predictor", "coefficient"]
    )["value"]
    size = alike.get((design, _SIZE, "pearson"))
    partial = alike.get((design, best["predictor"], "partial_pearson"))
    if best["predictor"] != _SIZE and size is not None:
        text += f" Profile size alone gives {fixed(size)}."
    if partial is not None:
        text += f" Controlling for profile size leaves {fixed(partial)}."
    others = [
        f"{fixed(value)} under {other}"
        for other in rows["design"].unique()[1:]
        if (value := alike.get((other, best["predictor"], "pearson"))) is not None
    ]
    return text + (f" It is {', '.join(others)}." if others else "")


def _figures(rows: pd.DataFrame) -> Iterator[Figure]:
    dataset, task, measure = rows[["dataset", "task", "measure"]].iloc[0]
    strength = rows["value"].abs().groupby(rows["predictor"]).mean()
    order = strength.sort_values(ascending=False, kind="stable").index
    kinds = {
        "pearson": ("Predictors", "Pearson's r"),
        "partial_pearson": ("Predictors beyond profile size", "Pearson's r, given profile size,"),
    }
    for coefficient, (title, name) in kinds.items():
        chosen = rows[rows["coefficient"] == coefficient]
        chosen = chosen.assign(unclear=(chosen["low"] <= 0) & (chosen["high"] >= 0))
        shown = order[order.isin(chosen["predictor"])]
        grids = []
        for design, same in chosen.groupby("design", sort=False):
            values, unclear = (
                same.pivot(index="predictor", columns="algorithm", values=column).reindex(shown)
                for column in ("value", "unclear")
            )
            marks = {("the 95% interval includes 0", "x"): unclear.eq(True).to_numpy()}
            grids.append(Cells(values, values.map(fixed), marks, str(design)))
        if grids:
            yield Figure(
                f"{title}: {dataset}, {task}, {measure}",
                f"{name} between each predictor and the users' {measure}, for each algorithm and "
                "design. Blue means that users with a high predictor have a high score. A colour "
                "that fades under another design was largely made by the design.",
                heat_map(grids, ColourScale.diverging("correlation", (0.05, 0.15, 0.3, 0.5))),
            )
