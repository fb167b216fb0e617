"""Whether learning to select algorithms beats the average ranking, and how surely."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd

from cfmeta.metalearning.problems import matching
from cfmeta.metalearning.summary import COMPARED, METHOD
from cfmeta.metalearning.validation import MIN_GROUPS
from cfmeta.reports.charts.curves import MOST_LINES, Curves, curve_plot
from cfmeta.reports.charts.heat_map import Cells, ColourScale, heat_map
from cfmeta.reports.charts.rows import Dots, dot_plot, violin_plot
from cfmeta.reports.parts import MOST_ROWS, Figure, Finding, Part, Results, Table
from cfmeta.reports.sections.across_datasets import critical_difference
from cfmeta.reports.sections.sensitivity import sensitivity
from cfmeta.reports.sections.trials import BASELINE, Trial, method_name, trials_of
from cfmeta.reports.sections.verdict import verdict
from cfmeta.reports.wording import fixed, listing

_GAINS = (0.01, 0.03, 0.1, 0.2)
_MOST_METHODS = 15
_MOST_SETS = 3
_MOST_COLUMNS = 18
_LEAST_HEADROOM = 0.1
_MEANINGS = {
    "tau": (
        "Kendall's tau",
        "Kendall's tau compares the predicted order of algorithms with the true one: 1 is the "
        "same order, and 0 is chance.",
    ),
    "hit": ("Hit rate", "The hit rate is how often the first pick is among the best algorithms."),
}


def parts(results: Results) -> Iterator[Part]:
    trials = trials_of(results)
    if not trials:
        targets = results["metatargets"]
        if len(targets) and targets["family"].nunique() < MIN_GROUPS:
            yield Finding(f"Testing selection needs datasets of at least {MIN_GROUPS} families.")
        return
    for _, same in groupby(trials, lambda trial: trial.task):
        main, *others = same
        yield Finding(verdict(main, others))
        if len(main.selectors) == 0:
            continue
        yield _gains(main)
        if len(main.selectors) > 1:
            yield from _accuracy(main)
        if others:
            yield _overview([main, *others])
        yield from _critical_differences(main)
        yield _thresholds(main, results["metalevel_summary"])
        yield _violins(main)
        yield from sensitivity(main)
    yield Table(
        "Learners",
        "Means over families. Gains are over "
        f"{BASELINE}, with 95% intervals; p is corrected for all methods of a target and "
        "validation. Regret is 0 for picking the best algorithm, and 1 for the worst.",
        pd.concat(map(_table, trials)),
    )


def _gains(trial: Trial) -> Figure:
    shown = trial.selectors[:_MOST_METHODS]
    labels = {"tau": "gain in tau", "hit": "gain in hit rate", "regret": "fall in regret"}
    panels = [
        Dots(label, trial.gains(measure).loc[shown].set_axis(shown.map(method_name)), reference=0)
        for measure, label in labels.items()
    ]
    tried = len(trial.selectors)
    chosen = f" These are the best {len(shown)} of {tried} methods, so luck flatters them."
    return Figure(
        f"Gain over the average ranking: {trial.name}",
        f"Right of the line is better than {BASELINE}, {trial.leaving}. Dots are means over "
        f"{trial.units}, and lines are uncorrected 95% intervals."
        + (chosen if len(shown) < tried else ""),
        dot_plot(list(shown.map(method_name)), panels),
    )


def _accuracy(trial: Trial) -> Iterator[Figure]:
    learners, sets = trial.order("learner")[:MOST_ROWS], trial.order("features")
    sets = [name for place, name in enumerate(sets) if place < _MOST_COLUMNS or not name]
    grids = {}
    for measure, (title, meaning) in _MEANINGS.items():
        means = trial.means(measure).unstack("features").reindex(index=learners, columns=sets)
        means = means.rename(columns={"": "no features"})
        grids[meaning] = Cells(means - trial.baseline_mean(measure), means.map(fixed), title=title)
    together = len(sets) <= _MOST_SETS + 1
    for meanings in [list(grids)] if together else [[meaning] for meaning in grids]:
        subject = "Accuracy" if together else grids[meanings[0]].title
        yield Figure(
            f"{subject} by learner and feature set: {trial.name}",
            f"Blue is better than {BASELINE} and red is worse, {trial.leaving}, in the mean over "
            f"{trial.units}. {' '.join(meanings)}",
            heat_map(
                [grids[meaning] for meaning in meanings],
                ColourScale.diverging(f"difference from {BASELINE}", _GAINS),
            ),
        )


def _overview(trials: Sequence[Trial]) -> Figure:
    main, grids = trials[0], []
    selecting = main.selectors.get_level_values("learner")
    rows = [name for name in main.order("learner") if name in selecting][:MOST_ROWS]
    for leaving in dict.fromkeys(trial.leaving for trial in trials):
        columns = {
            trial.name.partition(", ")[2]: trial.gains(main.criterion)["mean"]
            .groupby(level="learner")
            .mean()
            for trial in trials
            if trial.leaving == leaving
        }
        gains = pd.DataFrame(columns).reindex(rows).iloc[:, :_MOST_COLUMNS]
        grids.append(Cells(gains, gains.map(lambda gain: fixed(gain, sign="+")), title=leaving))
    return Figure(
        f"Gain by target and validation: {main.task}",
        f"Each learner's gain in {main.criterion_name} over {BASELINE}, averaged over feature "
        "sets. One that appears only when leaving out a dataset may come from recognising its "
        "family.",
        heat_map(grids, ColourScale.diverging(f"gain over {BASELINE}", _GAINS)),
    )


def _critical_differences(trial: Trial) -> Iterator[Figure]:
    values = trial.values(trial.criterion)
    # Averaging, unlike the thesis's choice of each one's best, does not favour the luckiest.
    learners = values.T.groupby(level="learner").mean().T[trial.order("learner")]
    sets = values.T.groupby(level="features").mean().T.drop(columns="", errors="ignore")
    for noun, others, merits in (
        ("learners", "feature sets", learners),
        ("feature sets", "learners", sets),
    ):
        yield from critical_difference(
            f"Critical differences between {noun}: {trial.name}",
            f"{noun.capitalize()}, with their {trial.criterion_name} averaged over {others},",
            merits.assign(**{BASELINE: trial.baseline(trial.criterion)}),
            trial.units,
        )


def _thresholds(trial: Trial, summary: pd.DataFrame) -> Figure:
    repeated = trial.selectors.get_level_values("learner").duplicated()
    methods = trial.selectors[~repeated][:MOST_LINES]
    rows = summary[summary["measure"].isin(["lift", "ndcg", "headroom"])]
    labels = {**trial.labels, "over": "families" if trial.units.noun == "family" else "datasets"}
    rows = trial.once_each(matching(rows, **labels), "threshold")
    headroom = rows[rows["measure"] == "headroom"].groupby("threshold")["mean"].mean()
    # A share of next to nothing swings into the thousands.
    faint = headroom.index[headroom < _LEAST_HEADROOM * headroom.max()]
    rows = rows[~((rows["measure"] == "lift") & rows["threshold"].isin(faint))]
    panels = []
    for measure, x_label, y_label, title in (
        ("lift", "algorithms tried, t", "share of the possible gain (%)", "Lift"),
        ("ndcg", "first N places", "NDCG", "Top-N accuracy"),
    ):
        wide = rows[rows["measure"] == measure].pivot(
            index="threshold", columns=METHOD, values=["mean", "difference"]
        )
        means = pd.DataFrame(wide["mean"]).reindex(columns=methods)
        baseline = pd.DataFrame(wide["mean"] - wide["difference"]).mean(axis=1)
        lines = means.set_axis(methods.map(method_name), axis=1).assign(**{BASELINE: baseline})
        panels.append(Curves(x_label, y_label, lines[means.notna().any(axis=1)], title))
    return Figure(
        f"Lift and top-N accuracy: {trial.name}",
        f"The best learners, each with its best features, {trial.leaving}. Left: try the first t "
        f"predicted algorithms and keep the best. 0% does as well as {BASELINE}, and 100% always "
        f"finds the best. The lines end where {BASELINE} has under {_LEAST_HEADROOM:.0%} of its "
        "first pick's loss left. Right: how well the first N places are predicted; 1 is perfectly.",
        curve_plot(panels, BASELINE),
    )


def _violins(trial: Trial) -> Figure:
    values = trial.values(trial.criterion)[trial.selectors]
    samples = {"all methods": values}
    sizes = trial.selectors.get_level_values("features").value_counts().drop("", errors="ignore")
    if len(sets := [name for name in trial.order("features") if sizes.get(name, 0) > 2]) > 1:
        samples |= {f"with {name}": pd.DataFrame(values[name]) for name in sets[:_MOST_SETS]}
    panels = {
        title: dict(zip(each.index, each.to_numpy(), strict=True))
        for title, each in samples.items()
    }
    rows = list(values.mean(axis=1).dropna().sort_values(ascending=False, kind="stable").index)
    return Figure(
        f"Accuracy on each dataset: {trial.name}",
        f"Each violin spreads over the methods' {trial.criterion_name} on one dataset, "
        f"{trial.leaving}, "
        "and the tick is their median. The hardest to predict are at the bottom: "
        f"{listing(rows[:-4:-1])}.",
        violin_plot(rows, panels, trial.criterion_name),
    )


def _table(trial: Trial) -> pd.DataFrame:
    rows = pd.DataFrame({measure: trial.means(measure) for measure in COMPARED})
    gains = trial.gains(trial.criterion).rename(columns={"mean": f"gain in {trial.criterion}"})
    rows = (
        rows.join(gains).sort_values(trial.criterion, ascending=False, kind="stable").reset_index()
    )
    return rows.assign(**trial.labels)[[*trial.labels, *rows]]
