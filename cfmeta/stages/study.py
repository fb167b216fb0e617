"""A config together with its datasets and its results folder."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from cfmeta.errors import InputError
from cfmeta.runner.store import Store
from cfmeta.stages.config.top_level import Config
from cfmeta.stages.inputs.summary import StudyDataset
from cfmeta.stages.inputs.survey import Survey, survey
from cfmeta.stages.result_table import ResultTable, read_table

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Study:
    """As one command sees it: the files are looked at once."""

    config: Config
    read_only: bool = False
    """For `status` and `--dry-run`, which write and download nothing."""
    keep_going: bool = False
    """Whether `datasets` leaves out those that cannot be read, rather than raise."""
    stale: dict[str, str] = field(default_factory=dict)
    """Why each stage judged so far is not up to date; empty if it is."""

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
    def survey(self) -> Survey:
        found = survey(self.config.datasets, self.store, read_only=self.read_only)
        # A lone problem that stops the command is told once, by the error.
        if self.keep_going or len(found.problems) > 1:
            for problem in found.problems:
                log.error("%s", problem)
        return found

    @property
    def datasets(self) -> list[StudyDataset]:
        """The config's datasets, by name. Imported ones are not among them."""
        if not self.keep_going:
            self.require_every_dataset()
        return self.survey.datasets

    def require_every_dataset(self) -> None:
        problems = self.survey.problems
        if len(problems) == 1 and not self.keep_going:
            raise InputError(problems[0])
        if problems:
            raise InputError(
                f"{len(problems)} of the study's datasets cannot be read; "
                "the tables and the report are unchanged"
            )

    def read(self, table: ResultTable) -> pa.Table:
        """A table of one of the stages that the caller `needs`."""
        return read_table(self.folder / table.file_name)
