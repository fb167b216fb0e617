"""How a result table is declared."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

ColumnType = Literal["string", "int64", "float64", "bool"]


@dataclass(frozen=True, eq=False)
class Table:
    """A long-format Parquet file of the results folder, sorted by its unique key."""

    name: str
    key: Mapping[str, ColumnType]
    values: Mapping[str, ColumnType]

    @property
    def file_name(self) -> str:
        return f"{self.name}.parquet"
