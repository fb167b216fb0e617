"""Which algorithms win where, how surely, and at what cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import pandas as pd

from cfmeta.metalearning.validation import MIN_GROUPS
from cfmeta.reports.charts.heat_map import Cells, ColourScale, heat_map
from cfmeta.reports.charts.scatter import trade_off_plot
from cfmeta.reports.formats import number
from cfmeta.reports.parts import MOST_ROWS, Figure, Finding, Part, Results, Table
from cfmeta.reports.sections import across_datasets, designs, user_groups, within_datasets
from cfmeta.reports.sections.across_datasets import GAP
from cfmeta.reports.sections.contests import Contest, contests_of
from cfmeta.reports.sections.main_table import focus_finding, main_table
from cfmeta.reports.wording import listing, sentence

_MOST_PANELS = 4
_FASTEST = 1e-4
"""Shorter times are drawn as this many seconds."""


def own(results: Results) -> Iterator[Part]:
    contests = contests_of(results["own_scores"], results)
    if not contests and not results["runs"].empty:
        yield Finding("No algorithm has a score, so there is nothing to compare.")
    yield from _compare(contests, results, _seconds(results["runs"]))
    if contests and "user_scores" in results.tables:
        yield from _unpaired(results["own_scores"], results["user_scores"])


def _unpaired(scores: pd.DataFrame, user_scores: pd.DataFrame) -> Iterator[Finding]:
    keys = ["dataset", "task", "algorithm"]
    stored = user_scores.groupby(keys, observed=True).size().index
    scored = scores[~scores["failed"]].set_index(keys).index.unique()
    if len(lacking := scored.difference(stored)):
        yield Finding(
            f"No users' scores are stored for {listing(lacking.unique('algorithm'))} on "
            f"{listing(lacking.unique('dataset'))}, so tests over users leave them out. "
            "Setting baselevel.per_user to true stores them."
        )


def imported(results: Results) -> Iterator[Part]:
    scores = results["mean_scores"]
    if not scores.empty and not results["own_scores"].empty:
        key = ["dataset", "task", "design", "algorithm", "measure"]
        scores = pd.concat([scores, results["own_scores"]]).drop_duplicates(key, keep=False)
    bare = replace(results, tables={})
    yield from _compare(contests_of(scores, bare), bare, pd.DataFrame())


def _compare(contests: list[Contest], results: Results, seconds: pd.DataFrame) -> Iterator[Part]:
    if not contests:
        return
    folds = {each: within_datasets.folds_of(each, results) for each in contests}
    tests = {each: across_datasets.paired_tests(each) for each in contests if _is_wide(each)}
    for _, same_task in groupby(contests, lambda each: each.task):
        by_design = [list(same) for _, same in groupby(same_task, lambda each: each.design)]
        main = by_design[0][0]
        if main in tests:
            text = across_datasets.finding(main, tests[main])
        else:
            text = " ".join(each.finding() for each in folds[main][:MIN_GROUPS])
        yield Finding(f"{sentence(main.spelt)} {text}{_dissent(by_design[0])}")
        if focus := results.focus_of(main.task):
            yield from focus_finding(main, focus)
        if (total := len(main.order)) > MOST_ROWS:
            yield Finding(f"Figures and tests cover the best {MOST_ROWS} of {total} algorithms.")
        if min(main.values.shape) > 1:
            yield _heat_map(main)
        for same in (same for same in by_design if not same[0].is_thinned):
            yield main_table(same, focus)
            if same[0] in tests:
                yield across_datasets.intervals(same[:_MOST_PANELS])
            elif same[0].values.shape[1] > 1:
                panels = [fold for each in same for fold in folds[each]]
                yield within_datasets.intervals(panels[:_MOST_PANELS])
        if main in tests:
            title = f"Critical differences between algorithms: {main.name}"
            yield from across_datasets.critical_difference(
                title, "Algorithms", -main.ranks.loc[main.contested, main.order], main.units
            )
        if not seconds.empty:
            yield from _against_time(main, seconds)
        yield from user_groups.cold_start(by_design[0], results)
        yield from user_groups.activity(main, results)
        yield from designs.parts(
            [each for same in by_design for each in same if each.measure == main.measure]
        )
    yield _summary(contests, seconds)
    yield Table(
        "Best algorithm of each dataset",
        "The p-values are of the best against the second, uncorrected: by Nadeau and Bengio's "
        "t-test over folds, and by a paired t-test over users.",
        pd.DataFrame([each.labels | fold.winner() for each in contests for fold in folds[each]]),
    )
    if len(results["comparisons"]):
        yield Table(
            "Paired tests over users",
            "The mean over users of the algorithm's score less the rival's, with a 95% interval. "
            "p is from a paired t-test, and p_adjusted has Holm's correction.",
            results["comparisons"],
        )
    yield from _test_tables(
        tests, [fold for each in contests if each not in tests for fold in folds[each]]
    )


def _is_wide(contest: Contest) -> bool:
    return bool(contest.contested.sum() >= MIN_GROUPS)


def _dissent(contests: Sequence[Contest]) -> str:
    """A sentence on the other measures that put another algorithm first."""
    leader = contests[0].order[0]
    others = [
        f"{each.measure} puts {each.order[0]} first"
        for each in contests[1:]
        if each.order[0] != leader and each.contested.any()
    ]
    return f" {listing(others)}." if others else ""


def _heat_map(contest: Contest) -> Figure:
    gaps, wins, failed, values = (
        frame[contest.shown]
        for frame in (contest.gaps, contest.wins, contest.failed, contest.values)
    )
    marks = {("best", "o"): wins.to_numpy(bool), ("failed", "x"): failed.to_numpy(bool)}
    grid = Cells(
        gaps.reindex(values.index).mask(failed), values.map(lambda value: number(value, 3)), marks
    )
    return Figure(
        f"Which algorithm wins where: {contest.name}",
        "Rows are datasets, grouped by family, and columns are algorithms, with the best overall "
        f"on the left. The darker a cell, the closer it is to the best {contest.measure} of its "
        "row. A blank cell has no score.",
        heat_map([grid], ColourScale.falling(GAP, (0.5, 1, 2, 5, 10, 20, 50))),
    )


def _seconds(runs: pd.DataFrame) -> pd.DataFrame:
    """The mean CPU time of a fold, for each task, dataset and algorithm."""
    if runs.empty:
        return runs
    done = runs[runs["status"] == "ok"]
    tuning = done.reindex(columns=["tune_seconds"])["tune_seconds"].fillna(0)
    done = done.assign(seconds=done["fit_seconds"] + done["score_seconds"], tuning=tuning)
    return (
        done.groupby(["task", "dataset", "algorithm"])[["seconds", "tuning"]].mean().reset_index()
    )


def _typical_seconds(contest: Contest, seconds: pd.DataFrame) -> pd.DataFrame:
    own = seconds[seconds["task"] == contest.task]
    return own.groupby("algorithm")[["seconds", "tuning"]].median()


def _against_time(contest: Contest, seconds: pd.DataFrame) -> Iterator[Figure]:
    alone = len(contest.values) == 1
    merit = contest.values.iloc[0] if alone else contest.mean_gaps["mean"]
    times = _typical_seconds(contest, seconds)
    points = pd.DataFrame({"x": times["seconds"], "untuned": times["seconds"] - times["tuning"]})
    points = points.clip(lower=_FASTEST).assign(y=merit).reindex(contest.shown).dropna()
    if len(points) > 1:
        yield Figure(
            f"Accuracy against time: {contest.name}",
            "The top left corner is best. Time is for tuning, fitting and scoring one fold"
            + ("." if alone else ", as the median over datasets."),
            trade_off_plot(
                points,
                "CPU seconds",
                contest.axis_label if alone else f"mean {GAP}",
                rising=alone and contest.higher_is_better,
            ),
        )


def _summary(contests: Sequence[Contest], seconds: pd.DataFrame) -> Table:
    frames = []
    for each in contests:
        columns = {"mean score": each.values.mean(), "datasets": each.values.count()}
        if len(each.values) > 1:
            gap = each.mean_gaps
            columns |= {"wins": each.wins.sum(), "mean gap %": gap["mean"]}
            columns |= {"gap low": gap["low"], "gap high": gap["high"]} if _is_wide(each) else {}
        if not seconds.empty:
            times = _typical_seconds(each, seconds)
            columns["seconds"] = times["seconds"]
            columns |= {"of which tuning": times["tuning"]} if seconds["tuning"].any() else {}
        frames.append(
            _labelled(each.labels, pd.DataFrame(columns).loc[each.order].rename_axis("algorithm"))
        )
    return Table(
        "Algorithms",
        "Each algorithm's mean score over the datasets on which it has one. A gap is the distance "
        "from a dataset's best score, with a 95% interval; seconds are the median for one fold.",
        pd.concat(frames),
    )


def _test_tables(
    tests: dict[Contest, pd.DataFrame], folds: Sequence[within_datasets.Folds]
) -> Iterator[Table]:
    names = {"mean": "lead"}
    if tests:
        yield Table(
            "Paired tests over datasets",
            "How far the first algorithm leads the second, in points of gap, with a 95% interval. "
            "p is from a permutation test over families, corrected for all pairs of a measure.",
            pd.concat(_labelled(each.labels, rows) for each, rows in tests.items()).rename(
                columns=names
            ),
        )
    if folds:
        frames = (_labelled({**f.contest.labels, "dataset": f.dataset}, f.leads()) for f in folds)
        yield Table(
            "Paired tests over folds",
            "How far the first algorithm leads the second, with a 95% interval. p is from Nadeau "
            "and Bengio's paired t-test, with Holm's correction for all pairs of a measure.",
            pd.concat(frames).rename(columns=names).dropna(subset="p"),
        )


def _labelled(labels: dict[str, str], rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.reset_index()
    return rows.assign(**labels)[[*labels, *rows]]
