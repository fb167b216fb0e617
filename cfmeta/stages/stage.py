"""What every stage provides."""

import functools
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar, cast

from cfmeta.runner.task import Outcome, Task
from cfmeta.settings import Settings
from cfmeta.stages.result_table import ResultTable
from cfmeta.stages.study import Study

Finished = Sequence[tuple[Task, Outcome]]
Assembled = Mapping[ResultTable, Any]
"""The rows of each table: a list of dicts, a DataFrame or an Arrow table."""
Section = TypeVar("Section", bound=Settings)


class Stage(ABC, Generic[Section]):
    """Turns a study into tasks, and their outcomes into tables.

    Tables are assembled again only when the tasks' labels or outcomes, or `context`, change.
    A run with nothing to do still calls `plan`. So a stage only names the functions of its tasks
    and its assembler, whose libraries take seconds to import.
    """

    name: ClassVar[str]
    tables: ClassVar[tuple[ResultTable, ...]]
    section_type: type[Section]
    assembler: ClassVar[str]
    """As `module:name`, a function from the study and its finished tasks to `Assembled`."""

    def section(self, study: Study) -> Section:
        """This stage's part of the config, or the defaults if it has none."""
        return cast(Section, getattr(study.config, self.name) or _defaults(self.section_type))

    def needs(self, study: Study) -> tuple[str, ...]:
        """The stages whose tables this one reads."""
        return ()

    def check(self, study: Study) -> None:
        """Raise `InputError` for what can be seen to be wrong before any stage runs."""
        return

    def context(self, study: Study) -> Any:
        """Whatever else the assembler depends on, as JSON.

        The datasets' names and families and the tables of `needs` are already accounted for.
        """
        return None

    @abstractmethod
    def plan(self, study: Study) -> list[Task]:
        """Every task of the stage, done or not. Each one's first label is `stage`.

        Raises:
            Skipped: The study gives this stage nothing to work on.
        """

    def remarks(self, finished: Finished) -> list[str]:
        """Lines for the log about tasks that have just finished."""
        return []

    def files(self, study: Study, finished: Finished) -> Mapping[str, bytes]:
        """Everything that the stage writes, by its path within the results folder."""
        rows: Assembled = pkgutil.resolve_name(self.assembler)(study, finished)
        return {table.file_name: table.encode(rows[table]) for table in self.tables}


@functools.cache
def _defaults(section_type: type[Settings]) -> Settings:
    return section_type.model_validate({})
