"""What every stage provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from cfmeta.runner.task import Outcome, Task
from cfmeta.stages.tables import Table

if TYPE_CHECKING:
    from cfmeta.stages.study import Study

Finished = Sequence[tuple[Task, Outcome]]


class Stage(ABC):
    """Turns a study into tasks, and their outcomes into tables.

    Tables are assembled again only when the tasks' labels or outcomes, or `context`, change.
    A run with nothing to do still imports each stage and calls `plan`, so keep both light.
    """

    name: ClassVar[str]
    tables: ClassVar[tuple[Table, ...]]

    def needs(self, study: "Study") -> tuple[str, ...]:
        """The stages whose tables this one reads."""
        return ()

    def context(self, study: "Study") -> Any:
        """Whatever else `assemble` depends on, as JSON.

        The datasets' names and families and the tables of `needs` are already accounted for.
        """
        return None

    @abstractmethod
    def plan(self, study: "Study") -> list[Task]:
        """Every task of the stage, done or not. Each one's first label is `stage`."""

    @abstractmethod
    def assemble(self, study: "Study", finished: Finished) -> Mapping[Table, Any]:
        """The rows of each of `tables`: a list of dicts, a DataFrame or an Arrow table."""
