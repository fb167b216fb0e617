"""Whether weighting recommenders for each user beats one mix for all."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cfmeta.evaluation.measures import find_measure
from cfmeta.reports.charts.heat_map import Cells, ColourScale, heat_map
from cfmeta.reports.formats import number
from cfmeta.reports.parts import Figure, Finding, Part, Results, Table
from cfmeta.reports.sections import each_predictor
from cfmeta.reports.sections.each_predictor import CASE
from cfmeta.reports.sections.inventory import samples
from cfmeta.reports.significance import LEVEL, holm
from cfmeta.reports.wording import count, fixed, listing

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
    means = rows.groupby([*CASE, "measure", "method"], as_index=False)[["value"]].mean()
    tests = _over_folds(results["ensemble_tests"])
    measure = min(set(rows["measure"]) - {"coverage"}, key=results.priority)
    sign = find_measure(measure).sign
    main = rows[rows["measure"] == measure]
    scores = main.pivot_table("value", CASE, "method")
    yield from _against_static(scores, tests[tests["measure"] == measure], measure, sign)
    if "chance" in main:
        usable = scores.drop(columns="oracle", errors="ignore")
        lead = (sign * usable).max(axis=1) - sign * main.groupby(CASE)["chance"].mean()
        if blind := [", ".join(case) for case in lead.index[lead <= 0]]:
            yield Finding(f"By {measure}, no mix is better than chance for {'; '.join(blind)}.")
    if len(conditions := results["ensemble_conditions"]):
        yield from each_predictor.parts(scores, conditions, measure, sign)
    yield Table(
        "Ensembles", "Means over folds. The oracle's weights come from the test rows.", means
    )
    yield Table(
        "Tests between ensembles",
        "Paired Wilcoxon tests over users. The difference is the method less the baseline. With "
        "several folds, p is twice the median of theirs. p_adjusted has Holm's correction over "
        "the datasets, ensembles and designs, and gives the heat map its dots.",
        tests,
    )
    if len(conditions):
        keys = [*CASE, "measure", "predictor", "algorithm"]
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
    keys = [*CASE, "measure", "method", "baseline"]
    if tests.empty:
        return pd.DataFrame(columns=[*keys, "difference", "p", "p_adjusted"])
    rows = tests.groupby(keys).agg(
        difference=("difference", "mean"), p=("p_value", "median"), folds=("fold", "size")
    )
    rows = rows.assign(p=(rows["p"] * rows.pop("folds").clip(upper=2)).clip(upper=1)).reset_index()
    alike = [rows["measure"], rows["method"], rows["baseline"].str.split(":").str[0]]
    return rows.assign(p_adjusted=rows.groupby(alike)["p"].transform(lambda p: holm(p.to_numpy())))


def _against_static(
    scores: pd.DataFrame, tests: pd.DataFrame, measure: str, sign: int
) -> Iterator[Part]:
    if _STATIC not in scores:
        return
    # Each pair is stored once, with the later method against the earlier.
    tests = tests[(tests["method"] == _STATIC) | (tests["baseline"] == _STATIC)]
    tests = tests.assign(other=tests["method"].mask(tests["method"] == _STATIC, tests["baseline"]))
    p = tests.pivot(index=CASE, columns="other", values="p_adjusted").reindex_like(scores)
    alone = sign * scores.filter(regex="^alone:")
    best = pd.get_dummies(alone.idxmax(axis=1)).reindex(columns=alone.columns, fill_value=False)
    scores = scores.assign(alone=sign * alone.max(axis=1)).filter(list(_COLUMNS))
    clear = p.assign(alone=p[alone.columns].where(best).max(axis=1))[scores.columns] < LEVEL
    designs = listing(scores.index.unique("design"), 6)
    static = scores[_STATIC]
    gains = 100 * sign * scores.sub(static, axis=0).div(static.abs().where(static != 0), axis=0)
    for method, subject in _ADAPTIVE.items():
        if method not in scores or (lead := (sign * (scores[method] - static)).dropna()).empty:
            continue
        wins, losses = lead > 0, lead < 0
        yield Finding(
            f"{subject} beat the best static mix by {measure} under {designs} in "
            f"{wins.sum()} of "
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
    marks = {("significant", "o"): clear.to_numpy()}
    yield Figure(
        f"Dynamic against static ensembles: {measure}",
        "Each row is a dataset, ensemble and design. Blue is better than the best static mix, "
        "whose weights were chosen on validation rows, as were the dynamic and learnt ones. The "
        "best member and the oracle use the test rows, so they are only for reference. "
        "Dots differ from it by the table of tests' p_adjusted.",
        heat_map(
            [Cells(gains, scores.map(lambda value: number(value, 3)), marks)],
            ColourScale.diverging("gain over the best static mix (%)", (0.5, 2, 5, 15)),
        ),
    )
