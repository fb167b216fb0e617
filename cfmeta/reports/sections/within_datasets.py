"""Algorithms compared over the folds of one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from cfmeta.arrays import Floats
from cfmeta.metalearning.problems import matching
from cfmeta.reports.charts.rows import Dots, dot_plot
from cfmeta.reports.formats import number
from cfmeta.reports.parts import MOST_ROWS, Figure, Results
from cfmeta.reports.sections.contests import Contest
from cfmeta.reports.significance import LEVEL, holm, pair_differences, t_test
from cfmeta.reports.wording import against_chance, count, listing, p_value, setting


@dataclass(frozen=True, eq=False)
class Folds:
    contest: Contest
    dataset: str
    algorithms: list[str]
    """Those that have a score, best first."""
    scores: Floats
    """Folds × algorithms."""
    test_share: float | None
    errors: Floats
    """Each algorithm's standard error over the users of a fold."""
    comparisons: list[dict[Any, Any]]

    @cached_property
    def values(self) -> pd.DataFrame:
        return pd.DataFrame(self.scores, columns=self.algorithms)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """With intervals over folds or, where these test the same rows, over users."""
        found = t_test(self.scores, self.test_share)
        if not self.resampled:
            margin = special.ndtri(1 - LEVEL / 2) * self.errors
            found |= {"low": found["mean"] - margin, "high": found["mean"] + margin}
        return pd.DataFrame(found, self.algorithms)

    @property
    def resampled(self) -> bool:
        return self.test_share is not None and len(self.scores) > 1

    @cached_property
    def over_users(self) -> dict[str, dict[Any, Any]]:
        """The tests of the best algorithm, by rival. A focus that is not the best is one too."""
        tests = {}
        for row in self.comparisons:
            if row["algorithm"] == self.algorithms[0]:
                tests[row["rival"]] = row
            elif row["rival"] == self.algorithms[0]:
                tests[row["algorithm"]] = row | {"difference": -row["difference"]}
        return tests

    def leads(self) -> pd.DataFrame:
        """How far the first of each pair leads the second, among the best algorithms."""
        pairs = self.contest.sign * pair_differences(self.values.iloc[:, :MOST_ROWS])
        tests = t_test(pairs.to_numpy(), self.test_share)
        return pd.DataFrame(tests | {"p": holm(tests["p"])}, pairs.columns)

    def winner(self) -> dict[str, object]:
        means = self.scores.mean(axis=0)
        row = {"dataset": self.dataset, "best": self.algorithms[0], "score": means[0]}
        if len(means) > 1:
            [p] = t_test(self.scores[:, :1] - self.scores[:, 1:2], self.test_share)["p"]
            row |= {"second": self.algorithms[1], "second's score": means[1], "p over folds": p}
            row["p over users"] = self.over_users.get(self.algorithms[1], {}).get("p", np.nan)
        return row

    def finding(self) -> str:
        means, measure = self.values.mean(), self.contest.measure
        best, score, luck = means.index[0], number(means.iloc[0]), self._against_chance()
        if len(means) == 1:
            return f"On {self.dataset}, only {best} has a score: {measure} {score}.{luck}"
        if len(tied := means.index[means == means.iloc[0]]) > 1:
            return f"On {self.dataset}, {listing(tied)} tie for the best {measure}, {score}.{luck}"
        text = (
            f"On {self.dataset}, {best} is the best of {count(len(means), 'algorithm')} with "
            f"{score}, then {means.index[1]} with {number(means.iloc[1])}.{luck}"
        )
        if len(tests := pd.DataFrame.from_dict(self.over_users, "index")) == len(means) - 1:
            p = tests["p_adjusted"].where(self.contest.sign * tests["difference"] > 0)
            users = f"Paired over {count(int(tests['users'].max()), 'user')}"
            text += _verdict(users, best, p[means.index[1:]])
        if self.resampled:
            p = self.leads().xs(best, level="first")["p"]
            text += _verdict(f"Over {count(len(self.values), 'fold')}", best, p)
        return text

    def _against_chance(self) -> str:
        sign, chance = self.contest.sign, self.contest.chance.get(self.dataset, np.nan)
        error = np.nan_to_num(self.errors[0]) / np.sqrt(len(self.scores) if self.resampled else 1)
        lead = sign * (self.scores[:, 0].mean() - chance)
        # Errors of ratings go together with those of the mean, so their own noise says nothing.
        least = lead - 2 * error * (self.contest.task == "ranking")
        return against_chance(least, chance, "The best")


def _verdict(evidence: str, best: str, p: "pd.Series[float]") -> str:
    if (p < LEVEL).all():
        return f" {evidence}, {best} beats every other (corrected {p_value(p.max())})."
    return f" {evidence}, {best} is not significantly ahead of {listing(p.index[~(p < LEVEL)])}."


def folds_of(contest: Contest, results: Results) -> list[Folds]:
    """One for each dataset. Imported scores have only their mean, as a single fold."""
    rows = matching(results["baselevel"], **contest.labels)
    by_dataset: dict[str, Floats] = {}
    errors = pd.DataFrame(np.nan, contest.values.index, contest.values.columns)
    if not rows.empty:
        if "standard_error" in rows:
            found = rows.groupby(["dataset", "algorithm"])["standard_error"].mean().unstack()
            errors = found.reindex_like(errors)
        wide = rows.pivot(index=["dataset", "fold"], columns="algorithm", values="value")
        scores = wide.reindex(columns=contest.values.columns).to_numpy(float)
        places = wide.groupby(level="dataset").indices
        by_dataset = {str(name): scores[same] for name, same in places.items()}
    comparisons = contest.comparisons.to_dict("records")
    share = results.test_shares.get((contest.task, contest.design))
    folds, algorithms = [], contest.values.columns.to_numpy()
    for dataset, means in zip(contest.values.index, contest.values.to_numpy(), strict=True):
        order = np.argsort(-contest.sign * means, kind="stable")
        if len(order := order[~np.isnan(means[order])]):
            own = by_dataset.get(dataset, means[None])
            filled = np.where(np.isnan(own), means, own)[:, order]
            tests = [row for row in comparisons if row["dataset"] == dataset]
            noise = errors.loc[dataset].to_numpy(float)[order]
            folds.append(
                Folds(contest, dataset, algorithms[order].tolist(), filled, share, noise, tests)
            )
    return folds


def intervals(folds: Sequence[Folds]) -> Figure:
    """For measures of one task and design."""
    first = folds[0].contest
    panels = [Dots(each.contest.axis_label, each.estimates, each.dataset) for each in folds]
    over = "folds, widened because these share training rows" if folds[0].resampled else "users"
    return Figure(
        f"Scores: {setting(first.task, first.design)}",
        "Dots are means over folds, with the best algorithm at the top. Any lines are 95% "
        f"intervals over {over}. They may overlap where a paired test finds a difference.",
        dot_plot([name for name in first.shown if first.values[name].notna().any()], panels),
    )
