"""Algorithms compared over the folds of one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cfmeta.reports.charts.rows import Dots, dot_plot
from cfmeta.reports.formats import number
from cfmeta.reports.parts import MOST_ROWS, Figure, Results
from cfmeta.reports.sections.contests import Contest
from cfmeta.reports.significance import LEVEL, holm, over_folds, pair_differences
from cfmeta.reports.wording import count, listing, p_value, setting


@dataclass(frozen=True, eq=False)
class Folds:
    contest: Contest
    dataset: str
    values: pd.DataFrame
    """Folds × the algorithms that have a score, best first."""
    test_share: float | None

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return over_folds(self.values, self.test_share)

    def leads(self, most: int = MOST_ROWS) -> pd.DataFrame:
        """How far the first of each pair leads the second, among the best `most` algorithms."""
        sign = 1 if self.contest.higher_is_better else -1
        tests = over_folds(sign * pair_differences(self.values.iloc[:, :most]), self.test_share)
        return tests.assign(p=holm(tests["p"].to_numpy()))

    def winner(self) -> dict[str, object]:
        means = self.values.mean()
        row = {"dataset": self.dataset, "best": means.index[0], "score": means.iloc[0]}
        if len(means) > 1:
            p = self.leads(2)["p"].iloc[0]
            row |= {"second": means.index[1], "second's score": means.iloc[1], "p": p}
        return row

    def finding(self) -> str:
        means, measure = self.values.mean(), self.contest.measure
        best, score = means.index[0], number(means.iloc[0])
        if len(means) == 1:
            return f"On {self.dataset}, only {best} has a score: {measure} {score}."
        if len(tied := means.index[means == means.iloc[0]]) > 1:
            return f"On {self.dataset}, {listing(tied)} tie for the best {measure}, {score}."
        text = (
            f"On {self.dataset}, {best} is the best of {count(len(means), 'algorithm')} with "
            f"{score}, then {means.index[1]} with {number(means.iloc[1])}."
        )
        p = self.leads().xs(best, level="first")["p"]
        if p.isna().all():
            return f"{text} With one set of test rows, no test can say whether that lead is chance."
        folds = count(len(self.values), "fold")
        if (p < LEVEL).all():
            return f"{text} Over {folds} it beats every other (corrected {p_value(p.max())})."
        unclear = listing(p.index[~(p < LEVEL)])
        return f"{text} Over {folds} it is not significantly ahead of {unclear}."


def folds_of(contest: Contest, results: Results) -> list[Folds]:
    """One for each dataset. Imported scores have only their mean, as a single fold."""
    rows = results["baselevel"]
    by_dataset: dict[str, pd.DataFrame] = {}
    if not rows.empty:
        rows = rows[(rows[list(contest.labels)] == pd.Series(contest.labels)).all(axis=1)]
        wide = rows.pivot(index=["dataset", "fold"], columns="algorithm", values="value")
        by_dataset = {str(name): same for name, same in wide.groupby(level="dataset")}
    share = results.test_shares.get((contest.task, contest.design))
    folds = []
    for dataset, means in contest.values.iterrows():
        names = (
            means.dropna().sort_values(ascending=not contest.higher_is_better, kind="stable").index
        )
        values = by_dataset.get(str(dataset), means.to_frame().T)
        if len(names):
            folds.append(
                Folds(contest, str(dataset), values.reindex(columns=names).fillna(means), share)
            )
    return folds


def intervals(folds: Sequence[Folds]) -> Figure:
    """For measures of one task and design."""
    first = folds[0].contest
    panels = [Dots(each.contest.axis_label, each.estimates, each.dataset) for each in folds]
    tested = any(each.estimates["low"].notna().any() for each in folds)
    return Figure(
        f"Scores: {setting(first.task, first.design)}",
        "Dots are means over folds, with the best algorithm at the top. "
        + (
            "Lines are 95% intervals, widened because folds share training rows. They may overlap "
            "where the table of paired tests finds a difference."
            if tested
            else "There are no intervals, since there is only one set of test rows."
        ),
        dot_plot([name for name in first.shown if first.values[name].notna().any()], panels),
    )
