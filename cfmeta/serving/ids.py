"""The ids and histories that a caller asks about, as codes of the model's dataset."""

import logging
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Codes
from cfmeta.datasets.id_files import read_ids
from cfmeta.datasets.ids import as_text, composed, find_ids, id_type
from cfmeta.datasets.interactions import COLD
from cfmeta.errors import InputError

log = logging.getLogger(__name__)

Ids = str | os.PathLike[str] | Iterable[Any]
"""A file of ids, or the ids themselves."""

_FEW = 1000


class IdIndex:
    """The ids of a dataset's users, or of its items."""

    def __init__(self, role: Literal["user", "item"], texts: pa.Array, typed: pa.Array) -> None:
        self.role, self.typed, self._texts, self._was_asked = role, typed, texts, False

    def texts_of(self, ids: Ids) -> pa.Array:
        """As text, in their order."""
        if isinstance(ids, str | os.PathLike):
            return read_ids(Path(ids), self.role)
        if len(getattr(ids, "shape", ())) > 1:
            raise InputError(f"give the {self.role}s as one column, not as a table")
        try:
            cells = pa.array(ids if isinstance(ids, np.ndarray | pa.Array) else list(ids))
        except pa.ArrowException:
            cells = pa.array(map(str, ids), pa.string())
        return as_text(cells)

    def codes(self, texts: pa.Array) -> Codes:
        """`COLD` for an unknown id."""
        # A dict is slow to build, and repays that only to one who keeps asking about a few.
        if self._was_asked and len(texts) < _FEW:
            places = self._places
            return np.array([places.get(text, COLD) for text in composed(texts).to_pylist()], "i4")
        self._was_asked = True
        return np.array(find_ids(texts, self._texts).fill_null(COLD), np.int32)

    def as_given(self, texts: pa.Array) -> pa.Array:
        """In the type of the dataset's ids, if that can hold them all."""
        return texts.cast(id_type(texts, self.typed.type))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {text: code for code, text in enumerate(composed(self._texts).to_pylist())}
