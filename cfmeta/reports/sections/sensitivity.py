"""How accuracy depends on the numbers in a grid of learners or features."""

import re
from collections.abc import Iterator

import pandas as pd

from cfmeta.reports.charts.curves import MOST_LINES, Curves, curve_plot
from cfmeta.reports.parts import Figure
from cfmeta.reports.sections.trials import BASELINE, Trial, method_name

_MOST_PANELS = 6
# Variants are named as in "KNN(k=3, rescale=True)".
_VARIANT = re.compile(r"\((\w+=[^()]*)\)$")
_NUMBER = re.compile(r"(\w+)=(-?\d+\.?\d*(?:e[-+]?\d+)?)(?:, |$)")


def sensitivity(trial: Trial) -> Iterator[Figure]:
    means = trial.means(trial.criterion)
    points = pd.DataFrame(
        [
            (parameter, float(value), *(_VARIANT.sub("", name) for name in method), means[method])
            for method in trial.selectors
            for name in method
            for settings in _VARIANT.findall(name)
            for parameter, value in _NUMBER.findall(settings)
        ],
        columns=["parameter", "x", "features", "learner", "mean"],
    )
    curves = {}
    for parameter, rows in points.groupby("parameter"):
        # The features go unnamed where they do not tell a panel's lines apart.
        features = rows["features"] if rows["features"].nunique() > 1 else [""] * len(rows)
        lines = list(map(method_name, zip(features, rows["learner"], strict=True)))
        wide = rows.assign(line=lines).pivot_table("mean", "x", "line", sort=False)
        if not (wide := wide.loc[:, wide.count() > 1]).empty:
            curves[str(parameter)] = wide
    if not curves:
        return
    best = list(dict.fromkeys(name for wide in curves.values() for name in wide))[:MOST_LINES]
    baseline = {BASELINE: trial.baseline_mean(trial.criterion)}
    panels = [
        Curves(parameter, trial.criterion_name, wide.filter(best).assign(**baseline))
        for parameter, wide in curves.items()
    ]
    yield Figure(
        f"Sensitivity: {trial.name}",
        f"The mean over {trial.units} against each parameter that the config varies, "
        f"{trial.leaving}, averaged over any others. A flat line means that the parameter hardly "
        "matters. A peak overstates what tuning would give, since held-out datasets reveal it.",
        curve_plot(panels[:_MOST_PANELS], BASELINE),
    )
