"""Results for some of the users: without the cold ones, and by activity."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from cfmeta.evaluation.breakdown import ACTIVITY_BANDS
from cfmeta.evaluation.protocol import UNIFORM_DESIGNS, base_design
from cfmeta.metalearning.problems import matching
from cfmeta.reports.charts.curves import MOST_LINES, Curves, curve_plot
from cfmeta.reports.formats import number
from cfmeta.reports.parts import Figure, Finding, Part, Results, Table
from cfmeta.reports.sections.contests import Contest
from cfmeta.reports.sections.main_table import main_table
from cfmeta.reports.wording import count, sentence

_MUCH = 0.05
"""From this share of cold test rows on, the findings speak of them."""
_MOST_NAMED = 3
_MOST_PANELS = 4
_FEWEST_USERS = 10
_FALLBACKS = {
    "ranking": "Most algorithms rank by popularity for such users, and put such items last.",
    "rating": "Most algorithms predict a mean there.",
}
_BANDS = {
    low: f"{low}+" if not high else str(low) if high == low + 1 else f"{low}–{high - 1}"
    for low, high in zip(ACTIVITY_BANDS, [*ACTIVITY_BANDS[1:], 0], strict=True)
}


def cold_start(contests: Sequence[Contest], results: Results) -> Iterator[Part]:
    """From the measures of a task's main design."""
    main = contests[0]
    if (folds := matching(results["folds"], task=main.task)).empty:
        return
    if folds["split"].nunique() > 1:
        folds = folds[
            (folds["split"] == "uniform") == (base_design(main.design) in UNIFORM_DESIGNS)
        ]
    counts = folds.groupby("dataset").mean(numeric_only=True).filter(regex="^(test|cold)_").round()
    shares = (counts["cold_rows"] / counts["test_rows"]).sort_values(ascending=False, kind="stable")
    if not counts["cold_rows"].any():
        return
    yield Table(
        f"Cold users and items: {main.task}",
        "Cold ones have no training rows, and a cold row has either. Counts are means over folds"
        + (", and of the relevant test rows." if main.task == "ranking" else "."),
        counts.reset_index(),
    )
    warm = [_warm(each, results) for each in contests]
    if warm := [each for each in warm if each.values.notna().any(axis=None)]:
        yield main_table(warm, results.focus_of(main.task), " without cold users and items")
    if len(affected := shares.index[shares >= _MUCH]):
        scores = _warm(main, results).values
        named = affected if len(affected) <= _MOST_NAMED else affected[:1]
        texts = [_counted(name, counts.loc[name], main, scores) for name in named]
        if more := len(affected) - len(named):
            texts.append(f"At least {_MUCH:.0%} are cold on {count(more, 'more dataset')}.")
        yield Finding(f"{sentence(main.spelt)} {' '.join(texts)} {_FALLBACKS[main.task]}")


def _warm(contest: Contest, results: Results) -> Contest:
    rows = matching(results["baselevel"], **contest.labels)
    means = rows.groupby(["dataset", "algorithm"])["warm_value"].mean().unstack()
    values = means.reindex_like(contest.values).where(contest.values.notna()).astype(float)
    return replace(contest, values=values, comparisons=pd.DataFrame())


def _counted(dataset: str, counts: pd.Series, contest: Contest, warm: pd.DataFrame) -> str:
    text = (
        f"On {dataset}, {counts['cold_users']:,.0f} of {counts['test_users']:,.0f} test users and "
        f"{counts['cold_items']:,.0f} of {counts['test_items']:,.0f} test items have no training "
        f"rows, which makes {counts['cold_rows'] / counts['test_rows']:.0%} of the test rows cold."
    )
    if dataset not in warm.index or (scores := warm.T[dataset].dropna()).empty:
        return text
    best = str((contest.sign * scores).idxmax())
    return (
        f"{text} Without those, {best} is the best with {number(scores[best])} "
        f"({number(contest.values.T[dataset][best])} with them)."
    )


def activity(contest: Contest, results: Results) -> Iterator[Part]:
    if (rows := matching(results["activity"], **contest.labels)).empty:
        return
    rows = rows.assign(total=rows["value"] * rows["users"])
    sums = rows.groupby(["dataset", "least_rows", "algorithm"])
    means = (sums["total"].sum() / sums["users"].sum()).unstack()
    means = means.filter(contest.shown).where(contest.values.notna().reindex(means.index, level=0))
    users = sums["users"].mean().groupby(level=[0, 1]).max().round()
    table = means.reset_index(names=["dataset", "training rows"], allow_duplicates=True)
    table.insert(2, "users", users.to_numpy(), allow_duplicates=True)
    table.isetitem(1, table.iloc[:, 1].map(_BANDS).array)
    yield Table(
        f"Results by user activity: {contest.name}",
        "The mean of the users' own scores, by their number of training rows. Users are a fold's.",
        table,
    )
    panels = []
    for dataset, own in means[users >= _FEWEST_USERS].groupby(level="dataset"):
        bands = [f"{_BANDS[key[1]]}\n({users[key]:,.0f})" for key in own.index]
        if len(own) > 1:
            lines = own.iloc[:, :MOST_LINES].set_axis(bands)
            panels.append(Curves("training rows (users)", contest.measure, lines, str(dataset)))
    if panels:
        yield Figure(
            f"Accuracy by user activity: {contest.name}",
            f"The best algorithms' {contest.axis_label} for users with few and with many training "
            f"rows, in bands of at least {_FEWEST_USERS} users. Compare algorithms within a band: "
            "active users also have more test rows, which moves many measures by itself.",
            curve_plot(panels[:_MOST_PANELS]),
        )
