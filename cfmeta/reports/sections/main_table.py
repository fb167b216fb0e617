"""The table of a paper: algorithms against datasets and measures, with leaders and tests."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cfmeta.reports.formats import MarkedValue, latex_text, tabular
from cfmeta.reports.parts import Finding, Part, Table
from cfmeta.reports.sections.contests import Contest
from cfmeta.reports.significance import LEVEL
from cfmeta.reports.wording import count, fixed, listing, sentence, setting

_WORSE, _BETTER = "*", "†"
_MOST_COLUMNS = 6
"""Of scores, side by side. Further datasets go below."""
_MOST_DATASETS_NAMED = 3


def main_table(contests: Sequence[Contest], focus: str, variant: str = "") -> Table:
    """From the measures of one task and design, the most important first."""
    first = contests[0]
    # As in papers, the focus comes last, after its rivals from the weakest up.
    algorithms = sorted(first.order, key=lambda name: name != focus)[::-1]
    index = pd.MultiIndex.from_product([first.values.index, algorithms])
    scores = pd.DataFrame({each.measure: each.values.stack() for each in contests}).reindex(index)
    entries = pd.DataFrame({each.measure: _entries(each, index) for each in contests}, index)
    caption = "Means over folds. The best is bold, and the second is underlined."
    if any(len(each.comparisons) for each in contests):
        marks = f"{_WORSE} is significantly worse than " + (
            f"{focus}, and {_BETTER} significantly better" if focus else "the best"
        )
        caption += (
            f" {marks}, by a two-sided t-test paired over users at the {LEVEL:.0%} level, with "
            f"Holm's correction for {'the rivals' if focus else 'all pairs'} on that dataset and "
            "measure."
        )
    return Table(
        f"Main table{variant}: {setting(first.task, first.design)}",
        caption,
        scores.rename_axis(["dataset", "algorithm"]).reset_index(),
        entries.reset_index(drop=True),
        _latex(entries, contests, algorithms, caption),
    )


def _entries(contest: Contest, cells: pd.MultiIndex) -> list[MarkedValue]:
    """For each dataset and algorithm, all with the same decimals. Scores that print alike tie."""
    largest = contest.values.abs().max().max()
    power = math.floor(math.log10(largest)) if largest > 0 else 0
    decimals = min(max(3 - power, 0), max(4, 2 - power))
    merits = contest.sign * contest.values.map(lambda value: round(value, decimals))
    places = merits.rank(axis=1, method="dense", ascending=False)
    verdicts, entries = _verdicts(contest), []
    columns = (frame.stack().reindex(cells) for frame in (contest.values, places, contest.failed))
    for cell, value, place, failed in zip(cells, *map(np.asarray, columns), strict=True):
        mark = {1: _WORSE, -1: _BETTER}.get(verdicts.get(cell, 0), "")
        if math.isnan(value):
            entries.append(MarkedValue("failed" if failed == 1 else "–"))
        else:
            entries.append(MarkedValue(fixed(value, decimals), int(place), mark))
    return entries


def _verdicts(contest: Contest) -> dict[object, int]:
    """By dataset and rival: 1 if it is significantly behind, −1 if ahead, and else 0.

    Where the mean over users contradicts the overall score, which can weight them, it is 0.
    """
    verdicts: dict[object, int] = {}
    scores = contest.values.to_dict("index")
    for row in contest.comparisons.to_dict("records"):
        own, other = (scores[row["dataset"]][row[side]] for side in ("algorithm", "rival"))
        clear = row["p_adjusted"] < LEVEL and (own - other) * row["difference"] > 0
        verdicts[row["dataset"], row["rival"]] = clear * contest.sign * (1 if own > other else -1)
    return verdicts


def _latex(
    entries: pd.DataFrame, contests: Sequence[Contest], algorithms: list[str], caption: str
) -> bytes:
    datasets, width = list(contests[0].values.index), len(contests)
    across = min(max(_MOST_COLUMNS // width, 1), len(datasets))
    heads = [latex_text(c.measure) + r" $\downarrow$" * (c.sign < 0) for c in contests]
    lines: list[str] = []
    for start in range(0, len(datasets), across):
        names = datasets[start : start + across]
        spans = (rf"\multicolumn{{{width}}}{{c}}{{{latex_text(name)}}}" for name in names)
        lines += [
            r"\midrule" if lines else "",
            " & ".join(["", *spans]) + r" \\",
            "".join(
                rf"\cmidrule(lr){{{2 + k * width}-{1 + (k + 1) * width}}}"
                for k in range(len(names))
            ),
            " & ".join(["", *heads * len(names)]) + r" \\",
            r"\midrule",
        ]
        for algorithm in algorithms:
            cells = (entry.latex for name in names for entry in entries.loc[name, algorithm])
            lines.append(" & ".join([latex_text(algorithm), *cells]) + r" \\")
    comment = f"% \\caption{{{latex_text(caption)}}}\n".encode()
    return comment + tabular("l" + "r" * across * width, filter(None, lines))


def focus_finding(contest: Contest, focus: str) -> Iterator[Part]:
    """How the focus fares against its rivals, by the marks of the table."""
    if not (verdicts := _verdicts(contest)):
        return
    by_dataset = pd.Series(verdicts).groupby(level=0, sort=False)
    beats_all, beaten = by_dataset.min() == 1, by_dataset.min() == -1
    if len(by_dataset) > _MOST_DATASETS_NAMED:
        text = (
            f"Of {count(len(by_dataset), 'dataset')}, it significantly beats every rival on "
            f"{beats_all.sum()}, and is significantly behind some rival on {beaten.sum()}."
        )
    else:
        phrases = {1: "significantly beats", 0: "does not clearly differ from"}
        phrases[-1] = "is significantly behind"
        text = " ".join(
            f"On {dataset} it "
            + "; it ".join(
                f"{phrase} {listing(rivals.index.get_level_values(1), 6)}"
                for verdict, phrase in phrases.items()
                if len(rivals := own[own == verdict])
            )
            + "."
            for dataset, own in by_dataset
        )
    yield Finding(f"{sentence(contest.spelt)[:-1]}: {focus}, paired over users. {text}")
