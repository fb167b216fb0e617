"""Which metafeatures matter, by three methods."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from cfmeta.metalearning.importance import permutation, single_feature, tree_depth
from cfmeta.metalearning.models.label_ranking import RankingForest, RankingNeighbours
from cfmeta.metalearning.preprocessing import Preprocessor
from cfmeta.metalearning.problems import Problem
from cfmeta.metalearning.validation import Metadata
from cfmeta.reports.charts.rows import Dots, dot_plot
from cfmeta.reports.parts import Figure, Part, Table
from cfmeta.reports.significance import Units

_FEWEST_DATASETS = 8
_MOST_FEATURES = 60
_SHOWN = 24
_FOLDS = 5
_COLUMNS = {
    "tau alone": "tau from it alone",
    "depth": "depth in the forest",
    "fall when shuffled": "fall in tau when shuffled",
}


def importance(name: str, problem: Problem, sets: Mapping[str, pd.DataFrame]) -> Iterator[Part]:
    if len(problem.datasets) < _FEWEST_DATASETS:
        return
    units = Units.of(pd.Series(problem.families, problem.datasets))
    frames = {key: _measure(problem, units, features) for key, features in sets.items()}
    if not (frames := {key: rows for key, rows in frames.items() if len(rows)}):
        return
    each = _SHOWN // max(2, len(frames))
    shown = pd.concat(
        rows.head(each).add_prefix(f"{key}: ", axis=0) for key, rows in frames.items()
    )
    panels = [
        Dots(label, shown[column].to_frame("mean"), reference=0 if "shuffled" in column else None)
        for column, label in _COLUMNS.items()
    ]
    yield Figure(
        f"Metafeature importance: {name}",
        "The features of each set that a ranking forest splits on earliest. A feature matters more "
        "if it predicts well alone (left, higher), sits near the trees' roots (middle, lower) and "
        "is missed when shuffled (right, higher). Each stands for those that correlate with it. "
        f"With {units} these are hints, not tests.",
        dot_plot(list(shown.index), panels),
    )
    yield Table(
        f"Importance of every feature kept: {name}",
        f"Tau alone is that of five nearest neighbours. It and the fall in a forest's tau are "
        f"measured in {_FOLDS} folds that keep each {units.noun} whole. The root has depth 1.",
        pd.concat(frames, names=["set"]).reset_index(),
    )


def _measure(problem: Problem, units: Units, features: pd.DataFrame) -> pd.DataFrame:
    """For features that do not repeat each other. Choosing them takes no account of the target."""
    values = features.to_numpy(float)
    for threshold in np.linspace(0.7, 0.1, 13):
        kept = Preprocessor(selection=threshold).fit(values).kept_
        if len(kept) <= _MOST_FEATURES:
            break
    if not len(kept):
        return pd.DataFrame()
    data = Metadata.of(problem.target, units.groups.tolist(), values[:, kept])
    columns = (
        single_feature(RankingNeighbours(k=5), data, _FOLDS),
        tree_depth(data, None),
        permutation(RankingForest(), data, None, _FOLDS, repeats=3),
    )
    rows = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)), features.columns[kept])
    return rows.sort_values("depth", kind="stable")
