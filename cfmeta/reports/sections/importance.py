"""Which metafeatures matter, by three methods."""

from collections.abc import Iterator

import pandas as pd

from cfmeta.metalearning.importance import FOLDS
from cfmeta.reports.charts.rows import Dots, dot_plot
from cfmeta.reports.parts import Figure, Part, Table

_SHOWN = 24
_COLUMNS = {
    "tau alone": "tau from it alone",
    "depth": "depth in the forest",
    "fall when shuffled": "fall in tau when shuffled",
}


def importance(name: str, rows: pd.DataFrame) -> Iterator[Part]:
    """From one target's rows of `importance`."""
    if rows.empty:
        return
    shown = rows.groupby("set").head(_SHOWN // max(2, rows["set"].nunique()))
    shown = shown.set_index(shown["set"] + ": " + shown["feature"])
    panels = [
        Dots(label, shown[column].to_frame("mean"), reference=0 if "shuffled" in column else None)
        for column, label in _COLUMNS.items()
    ]
    yield Figure(
        f"Metafeature importance: {name}",
        "The features of each set that a ranking forest splits on earliest. A feature matters more "
        "if it predicts well alone (left, higher), sits near the trees' roots (middle, lower) and "
        "is missed when shuffled (right, higher). Each stands for those that correlate with it. "
        "These are hints, not tests.",
        dot_plot(list(shown.index), panels),
    )
    yield Table(
        f"Importance of every feature kept: {name}",
        "Tau alone is that of five nearest neighbours. It and the fall in a forest's tau are "
        f"measured in {FOLDS} folds, which keep families whole if there are three or more. The "
        "root has depth 1.",
        rows[["set", "feature", *_COLUMNS]],
    )
