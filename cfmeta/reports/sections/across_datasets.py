"""Algorithms compared over three datasets or more."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cfmeta.metalearning.statistics import compare
from cfmeta.reports.charts.ranks import critical_difference_plot
from cfmeta.reports.charts.rows import Dots, dot_plot
from cfmeta.reports.formats import number
from cfmeta.reports.parts import MOST_ROWS, Figure
from cfmeta.reports.sections.contests import Contest
from cfmeta.reports.significance import FEWEST_UNITS, LEVEL, Units, pair_differences
from cfmeta.reports.wording import count, listing, p_value, setting

GAP = "gap to the dataset's best (%)"
_MOST_WINNERS = 5


def paired_tests(contest: Contest) -> pd.DataFrame:
    """How far the first algorithm of each pair leads the second, in points of gap."""
    return contest.units.tests(-pair_differences(contest.gaps[contest.shown]))


def finding(contest: Contest, tests: pd.DataFrame) -> str:
    if (contest.ranks.fillna(1) == 1).all(axis=None):
        return "The algorithms tie on every dataset."
    wins = contest.wins[contest.order].sum().sort_values(ascending=False, kind="stable")
    wins, leader, units = wins[wins > 0], contest.order[0], contest.units
    places = [f"{name} on {total}" for name, total in wins.items()]
    if len(places) > _MOST_WINNERS:
        places[_MOST_WINNERS - 1 :] = [f"one of {len(places) - _MOST_WINNERS + 1} others elsewhere"]
    total = int(contest.contested.sum())
    text = f"Of {count(total, 'dataset')}, the best is {listing(places, _MOST_WINNERS)}"
    text += " (ties count for each)." if wins.sum() > total else "."
    best = (contest.sign * contest.values).max(axis=1)
    if len(blind := best.index[best <= contest.sign * contest.chance.reindex(best.index)]):
        text += f" On {listing(blind)}, even the best is no better than chance."
    if np.isnan(gap := contest.mean_gaps["mean"][leader]):
        return text
    text += f" {leader} comes closest overall: {number(gap, 2)}% from the best, over {units}."
    if len(units) < FEWEST_UNITS:
        return f"{text} That is too few to show that it would lead on other data."
    against = tests.xs(leader, level="first")
    unclear = against.index[~((against["p"] < LEVEL) & (against["mean"] > 0))]
    if unclear.empty:
        return f"{text} It beats every other algorithm (corrected {p_value(against['p'].max())})."
    return f"{text} It is not significantly ahead of {listing(unclear)}."


def intervals(contests: Sequence[Contest]) -> Figure:
    """For measures of one task and design."""
    first = contests[0]
    panels = [Dots(GAP, each.mean_gaps, each.measure) for each in contests]
    return Figure(
        f"Mean gap to the best: {setting(first.task, first.design)}",
        f"Further left is better; 0 would be the best on every dataset. Dots are means over "
        f"{first.units}, and lines are 95% intervals. A failure counts as the dataset's worst "
        "score. Intervals may overlap where the table of paired tests finds a difference.",
        dot_plot(first.shown, panels),
    )


def critical_difference(
    title: str, subject: str, merits: pd.DataFrame, units: Units
) -> Iterator[Figure]:
    """From datasets × rivals, best first; higher is better. Those lacking half the units go."""
    means = pd.DataFrame(units.means(merits), columns=merits.columns).dropna(how="all")
    means = means.loc[:, means.count() > len(means) / 2].iloc[:, :MOST_ROWS].dropna()
    if len(means) < 3 or means.shape[1] < 3:
        return
    test = compare(means.to_numpy())
    verdict = "finds differences" if test.p_value < LEVEL else "finds no difference"
    yield Figure(
        title,
        f"{subject} by their mean rank over {count(test.count, units.noun)}, with the best on the "
        f"left. Friedman's test {verdict} among them ({p_value(test.p_value)}). Those that a blue "
        "bar joins do not differ by Nemenyi's test at the 5% level.",
        critical_difference_plot(
            pd.Series(test.mean_ranks, means.columns), test.critical_difference
        ),
    )
