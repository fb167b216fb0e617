"""Algorithms compared over the folds of one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cfmeta.arrays import Floats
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
    algorithms: list[str]
    """Those that have a score, best first."""
    scores: Floats
    """Folds × algorithms."""
    test_share: float | None

    @cached_property
    def values(self) -> pd.DataFrame:
        return pd.DataFrame(self.scores, columns=self.algorithms)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return pd.DataFrame(over_folds(self.scores, self.test_share), self.algorithms)

    def leads(self) -> pd.DataFrame:
        """How far the first of each pair leads the second, among the best algorithms."""
        sign = 1 if self.contest.higher_is_better else -1
        pairs = sign * pair_differences(self.values.iloc[:, :MOST_ROWS])
        tests = over_folds(pairs.to_numpy(), self.test_share)
        return pd.DataFrame(tests | {"p": holm(tests["p"])}, pairs.columns)

    def winner(self) -> dict[str, object]:
        """Without pandas, since it is asked of every dataset and measure."""
        means = self.scores.mean(axis=0)
        row = {"dataset": self.dataset, "best": self.algorithms[0], "score": means[0]}
        if len(means) > 1:
            [p] = over_folds(self.scores[:, :1] - self.scores[:, 1:2], self.test_share)["p"]
            row |= {"second": self.algorithms[1], "second's score": means[1], "p": p}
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
    by_dataset: dict[str, Floats] = {}
    if not rows.empty:
        rows = rows[(rows[list(contest.labels)] == pd.Series(contest.labels)).all(axis=1)]
        wide = rows.pivot(index=["dataset", "fold"], columns="algorithm", values="value")
        scores = wide.reindex(columns=contest.values.columns).to_numpy(float)
        places = wide.groupby(level="dataset").indices
        by_dataset = {str(name): scores[same] for name, same in places.items()}
    share = results.test_shares.get((contest.task, contest.design))
    folds, algorithms = [], contest.values.columns.to_numpy()
    for dataset, means in zip(contest.values.index, contest.values.to_numpy(), strict=True):
        order = np.argsort(-means if contest.higher_is_better else means, kind="stable")
        if len(order := order[~np.isnan(means[order])]):
            own = by_dataset.get(dataset, means[None])
            filled = np.where(np.isnan(own), means, own)[:, order]
            folds.append(Folds(contest, dataset, algorithms[order].tolist(), filled, share))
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
