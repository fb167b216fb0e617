"""What every stage provides."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

from cfmeta.runner.task import Outcome, Task
from cfmeta.settings import Settings
from cfmeta.stages.tables import Table

if TYPE_CHECKING:
    from cfmeta.stages.study import Study

Finished = Sequence[tuple[Task, Outcome]]
Section = TypeVar("Section", bound=Settings)


class Stage(ABC, Generic[Section]):
    """Turns a study into tasks, and their outcomes into tables.

    Tables are assembled again only when the tasks' labels or outcomes, or `context`, change.
    A run with nothing to do still imports each stage and calls `plan`, so keep both light.
    """

    name: ClassVar[str]
    tables: ClassVar[tuple[Table, ...]]
    section_type: type[Section]

    def section(self, study: "Study") -> Section:
        """This stage's part of the config, or the defaults if it has none."""
        return cast(Section, getattr(study.config, self.name) or _defaults(self.section_type))

    def needs(self, study: "Study") -> tuple[str, ...]:
        """The stages whose tables this one reads."""
        return ()

    def check(self, study: "Study") -> None:
        """Raise `InputError` for what can be seen to be wrong before any stage runs."""
        return

    def context(self, study: "Study") -> Any:
        """Whatever else `assemble` depends on, as JSON.

        The datasets' names and families and the tables of `needs` are already accounted for.
        """
        return None

    @abstractmethod
    def plan(self, study: "Study") -> list[Task]:
        """Every task of the stage, done or not. Each one's first label is `stage`.

        Raises:
            Skipped: The study gives this stage nothing to work on.
        """

    @abstractmethod
    def assemble(self, study: "Study", finished: Finished) -> Mapping[Table, Any]:
        """The rows of each of `tables`: a list of dicts, a DataFrame or an Arrow table."""

    def remarks(self, finished: Finished) -> list[str]:
        """Lines for the log about tasks that have just finished."""
        return []

    def files(self, study: "Study", finished: Finished) -> Mapping[str, bytes]:
        """Everything that the stage writes, by its path within the results folder."""
        rows = self.assemble(study, finished)
        return {table.file_name: table.encode(rows[table]) for table in self.tables}


@functools.cache
def _defaults(section_type: type[Settings]) -> Settings:
    return section_type.model_validate({})
