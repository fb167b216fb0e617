"""How the ranking design changes the results: the order, popular items, and sparse test rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd

from cfmeta.evaluation.protocol import TAIL, base_design
from cfmeta.reports.charts.curves import MOST_LINES, Curves, curve_plot
from cfmeta.reports.charts.ranks import order_plot
from cfmeta.reports.formats import number
from cfmeta.reports.parts import MOST_ROWS, Figure, Finding, Part
from cfmeta.reports.sections.contests import Contest
from cfmeta.reports.wording import listing

_CHANCE = "chance (expected)"
_MOST_PANELS = 4


def parts(contests: Sequence[Contest]) -> Iterator[Part]:
    """From one measure's contest under each design."""
    whole = [each for each in contests if not each.is_thinned]
    yield from _orders(whole)
    if len(whole) > 1 and any(each.design.endswith(TAIL) for each in whole):
        yield _popularity(whole)
    yield from _sparsity([each for each in contests if not each.design.endswith(TAIL)])


def _orders(contests: Sequence[Contest]) -> Iterator[Part]:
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


def _lines(contests: Sequence[Contest], dataset: str, algorithms: Sequence[str]) -> pd.DataFrame:
    """Designs × the best algorithms, and chance."""
    rows = {
        each.design: each.values.loc[dataset].to_dict() | {_CHANCE: each.chance.get(dataset)}
        for each in contests
        if dataset in each.values.index
    }
    lines = pd.DataFrame(rows, [*algorithms[:MOST_LINES], _CHANCE], dtype=float).T
    return lines.dropna(axis=1, how="all")


def _popularity(contests: Sequence[Contest]) -> Figure:
    first = contests[0]
    panels = [
        Curves("design", first.measure, _lines(contests, dataset, first.order), dataset)
        for dataset in first.values.index[:_MOST_PANELS]
    ]
    return Figure(
        f"Designs against popularity bias: {first.measure}",
        f"A design that ends in -{TAIL} leaves out the most popular tenth of the items. One that "
        "is free of popularity bias brings MP down to chance, and keeps personalised algorithms "
        "clear of it.",
        curve_plot(panels, _CHANCE),
    )


def _sparsity(contests: Sequence[Contest]) -> Iterator[Part]:
    sweeps = groupby(sorted(contests, key=_base), _base)
    panels, changes = [], []
    for base, same in ((base, list(same)) for base, same in sweeps):
        first = contests[0]
        for dataset in first.values.index:
            lines = _lines(same, dataset, first.order)
            if len(lines) < 2:
                continue
            kept = [int(name.partition("-")[2][:-1] or 100) for name in lines.index]
            lines = lines.set_axis(kept).sort_index()
            panels.append(Curves("test rows kept (%)", first.measure, lines, f"{dataset}, {base}"))
            if dataset == first.values.index[0] and first.order[0] in lines:
                least, most = (lines[first.order[0]].iloc[[end]] for end in (0, -1))
                changes.append(
                    f"under {base} from {number(most.item())} with {most.index[0]}% of the test "
                    f"rows to {number(least.item())} with {least.index[0]}%"
                )
    if changes:
        where = f"On {first.values.index[0]}, {first.order[0]}'s {first.measure}"
        yield Finding(f"{where} goes {'; '.join(changes)}.")
    if panels:
        yield Figure(
            f"Sparsity of the test rows: {first.measure}",
            "The same models, judged on a random part of the test rows. Where lines slope, the "
            "scores depend on how much relevance is known, and serve only to compare algorithms.",
            curve_plot(sorted(panels, key=lambda panel: panel.title)[:_MOST_PANELS], _CHANCE),
        )


def _base(contest: Contest) -> str:
    return base_design(contest.design)
