"""What mixes have learnt on the knowledge base's datasets, which a new one starts from."""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow.parquet as pq

from cfmeta.algorithms.mix.signals import FORMS, PREDICTORS, RULES
from cfmeta.algorithms.variants import variant_named
from cfmeta.arrays import Array, Floats

PATH = Path(__file__).with_name("experience.parquet")
"""A row for each dataset and signal, with its weights and its share. `make knowledge` writes it."""
KNOWN_MEMBERS = 4
"""How many members each of those mixes had."""

Kind = Literal["repeats", "timed", "untimed"]


def kind_of(has_times: bool, repeats: bool) -> Kind:
    return "repeats" if repeats else "timed" if has_times else "untimed"


def source_and_detail(signal: str) -> tuple[str, str]:
    """A member stands for its base, so that EASE-100 starts from what any EASE has learnt."""
    source, _, detail = signal.rpartition(": ")
    return source if source in RULES else variant_named(source).base, detail


@dataclass(frozen=True)
class Experience:
    """Of the datasets of one kind, less some families or datasets."""

    kind: Kind
    leave_out: Collection[str]

    def starting_weights(self, signals: Sequence[str]) -> Floats:
        """`PREDICTORS` × signals. However many members there are, they share the same weight."""
        is_member = np.array([source_and_detail(signal)[0] not in RULES for signal in signals])
        scales = np.where(is_member, len(FORMS) * KNOWN_MEMBERS / is_member.sum(), 1)
        return scales * np.column_stack([self._mean(signal, PREDICTORS) for signal in signals])

    def usual_share(self, member: str) -> float:
        """How much of a mix's order the member usually decides."""
        return float(sum(self._mean(f"{member}: {form}", ["share"])[0] for form in FORMS))

    def _mean(self, signal: str, columns: Sequence[str]) -> Floats:
        """A family of n datasets counts as √n. A member that none had gets the members' mean."""
        table, (source, detail) = _columns(), source_and_detail(signal)
        left_out = np.isin([table["family"], table["dataset"]], list(self.leave_out)).any(axis=0)
        alike = (table["kind"] == self.kind) & (table["detail"] == detail) & ~left_out
        own = alike & (table["source"] == source)
        rows = np.flatnonzero(own if own.any() else alike)
        _, families, sizes = np.unique(table["family"][rows], False, True, True)
        weights = sizes[families] ** -0.5
        return np.array([table[name][rows] @ weights / (weights.sum() or 1) for name in columns])


@functools.cache
def _columns() -> dict[str, Array]:
    return {name: np.array(cells) for name, cells in pq.read_table(PATH).to_pydict().items()}
