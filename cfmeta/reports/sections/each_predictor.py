"""Dynamic pairs under every predictor: the worst and the best, and what foretells the gain."""

from collections.abc import Iterator

import pandas as pd

from cfmeta.reports.charts.heat_map import Cells, ColourScale, heat_map
from cfmeta.reports.charts.scatter import scatter_plot
from cfmeta.reports.charts.style import COLOURS, Key
from cfmeta.reports.formats import number
from cfmeta.reports.parts import MOST_ROWS, Figure, Finding, Part, Table
from cfmeta.reports.wording import count, fixed, listing

CASE = ["dataset", "ensemble", "design"]
PREFIX = "dynamic:"
_OTHERS = {"equal": "equal mix", "dynamic": "validation's pick", "best_static": "best static"}
_MOST_PANELS = 4


def parts(
    scores: pd.DataFrame, conditions: pd.DataFrame, measure: str, sign: int
) -> Iterator[Part]:
    """From one measure's cases × methods, and the rows of `ensemble_conditions`."""
    each = scores.filter(regex=f"^{PREFIX}").dropna(how="all")
    if each.empty:
        return
    each, scores = each.rename(columns=lambda n: n.removeprefix(PREFIX)), scores.loc[each.index]

    def gains(values: pd.DataFrame) -> pd.DataFrame:
        equal = scores["equal"]
        return 100 * sign * values.sub(equal, axis=0).div(equal.abs().where(equal != 0), axis=0)

    shown = scores[list(_OTHERS)].rename(columns=_OTHERS)
    shown.insert(1, "worst predictor", sign * (sign * each).min(axis=1))
    shown.insert(3, "best predictor", sign * (sign * each).max(axis=1))
    ahead = (gains(shown) > 0).sum()
    yield Finding(
        f"By {measure} under {listing(shown.index.unique('design'), 6)}, a pair's dynamic weights "
        f"beat the equal mix in {ahead['best predictor']} of {count(len(shown), 'comparison')} "
        f"with the best predictor, and in {ahead['worst predictor']} with the worst."
    )
    names = [", ".join(case) for case in shown.index]
    colours, numbers = (frame.set_axis(names).head(MOST_ROWS) for frame in (gains(shown), shown))
    yield Figure(
        f"Ensembles with the worst and the best predictor: {measure}",
        "Blue is better than the equal mix. The worst and the best predictor are picked on the "
        "test rows, and bound what a choice can give. Each predictor's sign, normalisation and "
        "weighting are chosen on validation rows.",
        heat_map(
            [Cells(colours, numbers.map(lambda value: number(value, 3)))],
            ColourScale.diverging("gain over the equal mix (%)", (0.5, 2, 5, 15)),
        ),
    )
    members = conditions.groupby([*CASE, "predictor", "algorithm"])["correlation"].mean()
    by_predictor = members.groupby(level=[*CASE, "predictor"])
    apart = (by_predictor.max() - by_predictor.min())[by_predictor.count() == 2]
    points = pd.DataFrame({"x": apart, "y": gains(each).rename_axis(columns="predictor").stack()})
    if len(points := points.dropna().reset_index()) > 2:
        yield from _against_correlation(points, measure)


def _against_correlation(points: pd.DataFrame, measure: str) -> Iterator[Part]:
    within = points.groupby(CASE)[["x", "y"]].corr("spearman")["y"].unstack()["x"]
    if len(within := within.dropna()):
        yield Finding(
            f"Predictors whose correlations with the two members' {measure} lie further apart gain "
            f"more in {(within > 0).sum()} of {count(len(within), 'comparison')} under "
            f"{listing(within.index.unique('design'), 6)}. The median of Spearman's correlation "
            f"between distance and gain is {fixed(within.median())}; over all comparisons "
            f"together it is {fixed(points['x'].corr(points['y'], 'spearman'))}."
        )
    named = points.assign(key=points["dataset"] + ", " + points["ensemble"])
    keys = [Key.numbered(n, k) for k, n in enumerate(named["key"].unique()[: len(COLOURS)])]
    panels = {str(design): own for design, own in list(named.groupby("design"))[:_MOST_PANELS]}
    yield Figure(
        f"Gain against the difference in correlation: {measure}",
        "Each point is a predictor. Further right, its correlations with the two members' "
        "performance differ more; further up, its dynamic weights gain more. Compare points of "
        "one kind: where one member is far better, any weights that favour it gain.",
        scatter_plot(panels, keys, 2, ("difference in Pearson's r", "gain over the equal mix (%)")),
    )
    yield Table(
        "Gain with each predictor",
        "The points of the figure.",
        points.rename(columns={"x": "difference in r", "y": "gain %"}),
    )
