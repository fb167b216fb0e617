"""What mixes have learnt on the knowledge base's logs, which a new one starts from."""

import functools
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from cfmeta.algorithms.mix.signals import PREDICTORS
from cfmeta.arrays import Array, Floats

PATH = Path(__file__).with_name("experience.parquet")
"""A row for each dataset and signal, with its weights and its share. `make knowledge` writes it."""


@functools.cache
def _columns() -> dict[str, Array]:
    return {name: np.array(cells) for name, cells in pq.read_table(PATH).to_pydict().items()}


def typical(
    signals: Sequence[str], columns: Sequence[str], repeats: bool, leave_out: Collection[str]
) -> Floats:
    """Columns × signals: means over the logs that are like this one in having repeats, or none.

    A family of n logs counts as √n. A signal that none of them had gets 0.
    """
    table, means = _columns(), np.zeros((len(columns), len(signals)))
    left_out = np.isin([table["family"], table["dataset"]], list(leave_out)).any(axis=0)
    alike = (table["repeats"] == repeats) & ~left_out
    for place, signal in enumerate(signals):
        rows = np.flatnonzero(alike & (table["signal"] == signal))
        _, families, sizes = np.unique(table["family"][rows], False, True, True)
        if len(rows):
            values = [table[column][rows] for column in columns]
            means[:, place] = np.average(values, axis=1, weights=sizes[families] ** -0.5)
    return means


def starting_weights(signals: Sequence[str], repeats: bool, leave_out: Collection[str]) -> Floats:
    return typical(signals, PREDICTORS, repeats, leave_out)


def usual_share(member: str, repeats: bool, leave_out: Collection[str]) -> float:
    """How much of a mix's order the member usually decides."""
    return float(
        typical([f"{member}: log", f"{member}: root"], ["share"], repeats, leave_out).sum()
    )
