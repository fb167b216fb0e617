"""What a measure gives to a model that knows nothing."""

from typing import Any

import numpy as np

from cfmeta.algorithms.shared import latest
from cfmeta.arrays import Floats, Indices
from cfmeta.evaluation.designs import RankingDesign
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures import find_measure
from cfmeta.evaluation.measures.base import Predictions
from cfmeta.evaluation.splits import Fold

_DEEPEST = 1000
"""The first hit's place is followed no further."""


def chance(judge: Judge) -> dict[tuple[str, str], float]:
    """By design and measure, where it is known."""

    def compute() -> dict[tuple[str, str], float]:
        values = {
            (design, name): _of_rankings(name, judge.designs[design])
            if design
            else _of_ratings(name, judge.fold)
            for design in judge.designs or [""]
            for name in judge.protocol.measures
        }
        return {key: value for key, value in values.items() if np.isfinite(value)}

    return latest(judge, "chance", None, compute)


def _of_ratings(name: str, fold: Fold) -> float:
    """The measure of predicting the training mean. That correlates with nothing."""
    if name in ("Pearson", "Spearman", "Kendall"):
        return 0.0
    test, known = fold.test, fold.train.values
    mean, scored = np.full(len(test), np.float32(known.mean()), np.float64), np.ones(len(test))
    rows = Predictions(test.users, test.values, mean, mean, scored, np.ptp(known), test.items)
    return find_measure(name)(rows).value


def _of_rankings(name: str, design: RankingDesign) -> float:
    """The expected value over all orders of the candidates, or NaN where no formula is known."""
    stem, cutoff = name.partition("@")[0], find_measure(name).k
    relevant, sizes = np.diff(design.starts), design.sizes
    depth, density = np.minimum(sizes, cutoff), relevant / sizes
    places = np.arange(1, depth.max() + 1)
    if stem in ("AUC", "ARP"):
        return 0.5
    if stem in ("Precision", "Recall", "F1"):
        wholes: dict[str, Any] = {
            "Precision": cutoff,
            "Recall": relevant,
            "F1": (cutoff + relevant) / 2,
        }
        values = density * depth / wholes[stem]
    elif stem == "NDCG":
        best = np.cumsum(1 / np.log2(places + 1))
        values = density * best[depth - 1] / best[np.minimum(relevant, depth) - 1]
    elif stem in ("ARHR", "MAP"):
        harmonic = np.cumsum(1 / places)[depth - 1]
        values = density * harmonic
        if stem == "MAP":
            both = density * (relevant - 1) / np.maximum(sizes - 1, 1)
            values = (values + both * (depth - harmonic)) / np.minimum(relevant, cutoff)
    elif stem in ("HitRate", "HR", "MRR") and len(places) <= _DEEPEST:
        values = _first_hit(relevant, sizes, 1 / places if stem == "MRR" else np.ones(len(places)))
    else:
        return np.nan
    return float(np.average(values, weights=design.weights))


def _first_hit(relevant: Indices, sizes: Indices, worth: Floats) -> Floats:
    """The expected worth of the place of each ranking's first relevant item."""
    expected, none_yet = np.zeros(len(sizes)), np.ones(len(sizes))
    for passed, value in enumerate(worth):
        here = none_yet * relevant / np.maximum(sizes - passed, relevant)
        expected, none_yet = expected + value * here, none_yet - here
    return expected
