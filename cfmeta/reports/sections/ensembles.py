"""Whether weighting recommenders for each user beats one mix for all."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cfmeta.evaluation.measures import find_measure
from cfmeta.reports.charts.heat_map import Cells, ColourScale, heat_map
from cfmeta.reports.formats import number
from cfmeta.reports.parts import Figure, Finding, Part, Results, Table
from cfmeta.reports.sections.inventory import samples
from cfmeta.reports.significance import LEVEL, holm
from cfmeta.reports.wording import count, fixed

_CASE = ["dataset", "ensemble", "design"]
_STATIC = "best_static"
_COLUMNS = {
    "alone": "best member",
    "equal": "equal mix",
    _STATIC: "best static",
    "dynamic": "dynamic",
    "learnt": "learnt",
    "oracle": "oracle",
}
_ADAPTIVE = {
    "dynamic": "Weights from one predictor",
    "learnt": "Weights learnt from all predictors",
}
_MOST_ROWS = 120


def parts(results: Results) -> Iterator[Part]:
    yield from samples(results, "ensembles")
    if (rows := results["ensembles"]).empty:
        return
    means = rows.groupby([*_CASE, "measure", "method"], as_index=False)[["value"]].mean()
    tests = _over_folds(results["ensemble_tests"])
    measure = min(set(rows["measure"]) - {"coverage"}, key=results.priority)
    yield from _against_static(means[means["measure"] == measure], tests, measure)
    yield Table(
        "Ensembles", "Means over folds. The oracle's weights come from the test rows.", means
    )
    yield Table(
        "Tests between ensembles",
        "Paired Wilcoxon tests over users, uncorrected. The difference is the method less the "
        "baseline. With several folds, p is twice the median of theirs.",
        tests,
    )
    if len(conditions := results["ensemble_conditions"]):
        keys = [*_CASE, "measure", "predictor", "algorithm"]
        yield Table(
            "Conditions for a dynamic ensemble",
            "It should help where its members perform alike but correlate differently with the "
            "predictor. These are the predictors that validation chose.",
            conditions[conditions["chosen"]]
            .groupby(keys, as_index=False)[["performance", "correlation"]]
            .mean(),
        )


def _over_folds(tests: pd.DataFrame) -> pd.DataFrame:
    """Twice the median of p-values is a p-value, however they depend on each other."""
    keys = [*_CASE, "measure", "method", "baseline"]
    if tests.empty:
        return pd.DataFrame(columns=[*keys, "difference", "p"])
    rows = tests.groupby(keys).agg(
        difference=("difference", "mean"), p=("p_value", "median"), folds=("fold", "size")
    )
    return rows.assign(p=(rows["p"] * rows.pop("folds").clip(upper=2)).clip(upper=1)).reset_index()


def _against_static(means: pd.DataFrame, tests: pd.DataFrame, measure: str) -> Iterator[Part]:
    sign = 1 if find_measure(measure).higher_is_better else -1
    merits = means.assign(method=means["method"].str.split(":").str[0], value=sign * means["value"])
    scores = sign * merits.pivot_table("value", _CASE, "method", "max").filter(list(_COLUMNS))
    if _STATIC not in scores:
        return
    static = scores[_STATIC]
    gains = 100 * sign * scores.sub(static, axis=0).div(static.abs().where(static != 0), axis=0)
    tests = tests[(tests["measure"] == measure) & (tests["baseline"] == _STATIC)]
    clear = pd.DataFrame(False, scores.index, scores.columns)
    for method, subject in _ADAPTIVE.items():
        if method not in scores or (lead := (sign * (scores[method] - static)).dropna()).empty:
            continue
        p = tests[tests["method"] == method].set_index(_CASE)["p"].reindex(scores.index)
        clear[method] = holm(p.to_numpy(float)) < LEVEL
        wins, losses = lead > 0, lead < 0
        yield Finding(
            f"{subject} beat the best static mix by {measure} in {wins.sum()} of "
            f"{count(len(lead), 'comparison')} ({(wins & clear[method]).sum()} significantly) and "
            f"lose in {losses.sum()} ({(losses & clear[method]).sum()} significantly). "
            + (
                f"The median change is {fixed(median, 1, '+')}%."
                if np.isfinite(median := gains[method].median())
                else ""
            )
        )
    names = [", ".join(filter(None, case)) for case in scores.index]
    gains, scores, clear = (
        frame.set_axis(names).rename(columns=_COLUMNS).head(_MOST_ROWS)
        for frame in (gains, scores, clear)
    )
    marks = {("differs significantly from the best static mix", "o"): clear.to_numpy()}
    yield Figure(
        f"Dynamic against static ensembles: {measure}",
        "Each row is a dataset, ensemble and design. Blue is better than the best static mix, "
        "whose weights were chosen on validation rows, as were the dynamic and learnt ones. The "
        "best member and the oracle use the test rows, so they are only for reference. "
        "Significance is by Wilcoxon's test over users, with Holm's correction over the rows.",
        heat_map(
            [Cells(gains, scores.map(lambda value: number(value, 3)), marks)],
            ColourScale.diverging("gain over the best static mix (%)", (0.5, 2, 5, 15)),
        ),
    )
