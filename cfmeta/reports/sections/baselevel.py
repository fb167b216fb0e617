"""Which algorithms win where, how surely, and at what cost."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd

from cfmeta.metalearning.validation import MIN_GROUPS
from cfmeta.reports.charts.heat_map import Cells, ColourScale, heat_map
from cfmeta.reports.charts.ranks import order_plot
from cfmeta.reports.charts.scatter import trade_off_plot
from cfmeta.reports.formats import number
from cfmeta.reports.parts import MOST_ROWS, Figure, Finding, Part, Results, Table
from cfmeta.reports.sections import across_datasets, within_datasets
from cfmeta.reports.sections.across_datasets import GAP
from cfmeta.reports.sections.contests import Contest, contests_of
from cfmeta.reports.wording import listing, sentence

_MOST_PANELS = 4
_FASTEST = 1e-4
"""Shorter times are drawn as this many seconds."""


def own(results: Results) -> Iterator[Part]:
    contests = contests_of(results["own_scores"], results)
    if not contests and not results["runs"].empty:
        yield Finding("No algorithm has a score, so there is nothing to compare.")
    yield from _compare(contests, results, _seconds(results["runs"]))


def imported(results: Results) -> Iterator[Part]:
    scores = results["mean_scores"]
    if not scores.empty and not results["own_scores"].empty:
        key = ["dataset", "task", "design", "algorithm", "measure"]
        scores = pd.concat([scores, results["own_scores"]]).drop_duplicates(key, keep=False)
    yield from _compare(contests_of(scores, results), Results({}), pd.DataFrame())


def _compare(contests: list[Contest], results: Results, seconds: pd.DataFrame) -> Iterator[Part]:
    if not contests:
        return
    folds = {each: within_datasets.folds_of(each, results) for each in contests}
    tests = {each: across_datasets.paired_tests(each) for each in contests if _is_wide(each)}
    for _, same_task in groupby(contests, lambda each: each.task):
        designs = [list(same) for _, same in groupby(same_task, lambda each: each.design)]
        main = designs[0][0]
        if main in tests:
            text = across_datasets.finding(main, tests[main])
        else:
            text = " ".join(each.finding() for each in folds[main][:MIN_GROUPS])
        yield Finding(f"{sentence(main.name)} {text}{_dissent(designs[0])}")
        if (total := len(main.order)) > MOST_ROWS:
            yield Finding(f"Figures and tests cover the best {MOST_ROWS} of {total} algorithms.")
        if min(main.values.shape) > 1:
            yield _heat_map(main)
        for same in designs:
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
        yield from _designs(
            [each for same in designs for each in same if each.measure == main.measure]
        )
    yield _summary(contests, seconds)
    yield Table(
        "Best algorithm of each dataset",
        "p tests the best against the second over the folds, by a corrected paired t-test.",
        pd.DataFrame([each.labels | fold.winner() for each in contests for fold in folds[each]]),
    )
    yield from _test_tables(
        tests, [fold for each in contests if each not in tests for fold in folds[each]]
    )
    for main in (next(same) for _, same in groupby(contests, lambda each: each.task)):
        if len(main.values) > 1:
            scores = main.values[main.order].reset_index(allow_duplicates=True)
            yield Table(f"Scores by dataset: {main.name}", "Means over folds.", scores)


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
    done = done.assign(seconds=done["fit_seconds"] + done["score_seconds"])
    return done.groupby(["task", "dataset", "algorithm"], as_index=False)[["seconds"]].mean()


def _typical_seconds(contest: Contest, seconds: pd.DataFrame) -> "pd.Series[float]":
    return seconds[seconds["task"] == contest.task].groupby("algorithm")["seconds"].median()


def _against_time(contest: Contest, seconds: pd.DataFrame) -> Iterator[Figure]:
    alone = len(contest.values) == 1
    merit = contest.values.iloc[0] if alone else contest.units.estimates(contest.gaps)["mean"]
    times = _typical_seconds(contest, seconds).clip(lower=_FASTEST)
    if (
        len(
            points := pd.DataFrame(
                {"x": times, "untuned": times, "y": merit}, contest.shown
            ).dropna()
        )
        > 1
    ):
        yield Figure(
            f"Accuracy against time: {contest.name}",
            "The top left corner is best. Time is for fitting and scoring one fold"
            + ("." if alone else ", as the median over datasets."),
            trade_off_plot(
                points,
                "CPU seconds",
                contest.axis_label if alone else f"mean {GAP}",
                rising=alone and contest.higher_is_better,
            ),
        )


def _designs(contests: Sequence[Contest]) -> Iterator[Part]:
    """From one measure's contest under each design."""
    orders = {each.design: pd.Series(range(len(each.order)), each.order) for each in contests}
    ranks = pd.DataFrame(orders).dropna()
    if min(ranks.shape) < 2:
        return
    measure, leaders = contests[0].measure, ranks.idxmin()
    if leaders.nunique() > 1:
        led = [
            f"{name} under {listing(same.index, 6)}"
            for name, same in leaders.groupby(leaders, sort=False)
        ]
        yield Finding(f"The design changes the winner by {measure}: {'; '.join(led)}.")
    else:
        same = ranks.rank().nunique(axis=1).max() == 1
        yield Finding(
            f"{leaders.iloc[0]} comes first by {measure} under {listing(leaders.index, 6)}"
            + (
                ", and the whole order is the same."
                if same
                else ", though the order below it changes."
            )
        )
    yield Figure(
        f"Order of algorithms by design: {measure}",
        "Each column lists the algorithms under one design, with the best at the top. Where "
        "lines cross, the design decides which looks better. Blue lines come first somewhere.",
        order_plot(ranks.head(MOST_ROWS)),
    )


def _summary(contests: Sequence[Contest], seconds: pd.DataFrame) -> Table:
    frames = []
    for each in contests:
        columns = {"mean score": each.values.mean(), "datasets": each.values.count()}
        if len(each.values) > 1:
            gap = each.units.estimates(each.gaps).clip(lower=0)
            columns |= {"wins": each.wins.sum(), "mean gap %": gap["mean"]}
            columns |= {"gap low": gap["low"], "gap high": gap["high"]} if _is_wide(each) else {}
        if not seconds.empty:
            columns["seconds"] = _typical_seconds(each, seconds)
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
