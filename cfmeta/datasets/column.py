"""A column of cells, held as labels and each row's code, so that work follows the labels."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Array, Codes, Mask
from cfmeta.datasets.ids import as_text, composed, matches
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.rowwise import gather


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    labels: pa.Array
    """The values that occur, in the file's type. They are distinct, except in a column of times."""
    codes: Codes
    place: Callable[[int], str]
    """Where the user finds a row. It may read the file again, so it is for errors only."""

    @classmethod
    def of(cls, name: str, cells: pa.Array, place: Callable[[int], str]) -> "Column":
        coded = cells.dictionary_encode(null_encoding="encode")
        return cls(name, coded.dictionary, coded.indices.to_numpy(), place)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def texts(self) -> pa.Array:
        """The labels as trimmed text."""
        return as_text(self.labels)

    @cached_property
    def is_blank(self) -> Mask:
        if pa.types.is_integer(self.labels.type) or pa.types.is_temporal(self.labels.type):
            return self.spread(np.asarray(self.labels.is_null()))
        return self.spread(np.asarray(pc.equal(as_text(self.labels), "")))

    def text(self, row: int) -> str:
        return str(as_text(self.labels.slice(int(self.codes[row]), 1))[0].as_py())

    def matching(self, pattern: str) -> Mask:
        return self.spread(matches(self.texts, pattern))

    def among(self, texts: Sequence[str]) -> Mask:
        """The rows whose text is one of some, in any case."""
        sides = (self.texts, pa.array(texts, pa.string()))
        own, wanted = (pc.utf8_lower(composed(side)) for side in sides)
        return self.spread(np.asarray(pc.is_in(own, wanted)))

    def per_row(self, values: Array) -> Array:
        """One value for each row, given one for each label."""
        return gather(values, self.codes)

    def spread(self, labels: Mask) -> Mask:
        """The rows of some labels."""
        return labels[self.codes] if labels.any() else np.zeros(len(self), np.bool_)

    def commonest(self, rows: Mask) -> list[str]:
        """The hundred commonest values of some rows, in lower case."""
        counts = np.bincount(self.codes[rows])
        order = np.argsort(-counts, kind="stable")[: min(100, int(np.count_nonzero(counts)))]
        return list(dict.fromkeys(text.lower() for text in self.texts.take(order).to_pylist()))

    def relabelled(self, labels: pa.Array) -> "Column":
        """With other labels in the place of its own. Those that are equal merge."""
        merged = Column.of(self.name, labels, self.place)
        return replace(merged, codes=self.per_row(merged.codes))

    def with_codes(self, codes: Codes) -> "Column":
        """With other rows, and without the labels that they leave unused."""
        is_used = np.zeros(len(self.labels), np.bool_)
        is_used[codes] = True
        codes = (np.cumsum(is_used, dtype=np.int32) - 1)[codes]
        return replace(self, labels=self.labels.filter(is_used), codes=codes)

    def keep(self, rows: Mask) -> "Column":
        if rows.all():
            return self
        place, kept = self.place, self.with_codes(self.codes[rows])
        return replace(kept, place=lambda row: place(int(np.flatnonzero(rows)[row])))

    def flag(self, option: str, test: str = "") -> str:
        """The flag that names this column, for a message."""
        name = " ".join(re.sub(r"^column (?=\d+$)", "", self.name).split())
        return f"--{option} {shlex.quote(name + test)}"

    def refuse(self, rows: Mask, problem: str, *options: str) -> None:
        """Raise at the first of some rows, if any. `{}` in the problem stands for the cell."""
        if rows.any():
            row = int(rows.argmax())
            problem = problem.replace("{}", f"{self.text(row)!r:.60} in {self.name!r:.60}")
            raise OptionNeeded(f"{self.place(row)}: {problem}", *options)


def count_distinct(*codes: Array) -> int:
    """How many different values one array of codes has, or how many different pairs two have."""
    keys = codes[0].astype(np.int64)
    for other in codes[1:]:
        keys <<= 32
        keys |= other
    keys.sort()
    return int(np.count_nonzero(keys[1:] != keys[:-1])) + bool(len(keys))


def listed(values: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(f"{value!r:.40}" for value in values[:most])
    return shown + " and more" * (len(values) > most)
