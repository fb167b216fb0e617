"""A config together with its datasets and its results folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cfmeta.runner.store import Store
from cfmeta.stages.config import Config
from cfmeta.stages.datasets import StudyDataset, describe
from cfmeta.stages.sources import find_sources
from cfmeta.stages.tables import Table, read_table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False)
class Study:
    config: Config
    read_only: bool = False
    """For `status` and `--dry-run`, which write nothing."""

    @property
    def folder(self) -> Path:
        return self.config.results

    @property
    def seed(self) -> int:
        return self.config.seed

    @cached_property
    def store(self) -> Store:
        return Store(self.folder / "store")

    @cached_property
    def datasets(self) -> list[StudyDataset]:
        """The config's datasets, by name. Imported ones are not among them."""
        sources = find_sources(self.config.datasets)
        return [describe(source, self.store, remember=not self.read_only) for source in sources]

    def read(self, table: Table) -> "pd.DataFrame":
        """A table of one of the stages that the caller `needs`."""
        frame: pd.DataFrame = read_table(self.folder / table.file_name).to_pandas()
        return frame
