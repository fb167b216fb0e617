"""Where tasks run and within what limits. None of it changes a task's key."""

from typing import Annotated, Any

from pydantic import ByteSize, Field, field_validator

from cfmeta.runner.task import Outcome
from cfmeta.settings import Seconds, Settings


class Execution(Settings):
    jobs: Annotated[int, Field(ge=1, le=4096)] | None = None
    """How many tasks run at once on this machine; by default, one for each usable core."""
    timeout: Seconds | None = None
    """The wall time that one task may take, such as 90s, 5m or 2h."""
    memory_limit: ByteSize | None = None
    """The resident memory that the process running one task may reach, such as 4GB."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to run tasks there."""

    @field_validator("memory_limit")
    @classmethod
    def _refuse_a_forgotten_unit(cls, limit: Any) -> Any:
        if limit is not None and limit < 1_000_000:
            raise ValueError(f"memory_limit is only {limit} bytes; give a unit, as in 4GB")
        return limit

    def supersedes(self, outcome: Outcome) -> bool:
        """Whether the limit that stopped a task has since been raised or lifted."""
        limit = self.timeout if outcome.status == "timeout" else self.memory_limit
        return outcome.limit is not None and (limit is None or limit > outcome.limit)
