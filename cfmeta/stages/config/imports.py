"""Performance and metafeature tables made elsewhere."""

from typing import Literal, Self

from pydantic import model_validator

from cfmeta.settings import Settings
from cfmeta.stages.config.paths import ConfigPath


class Import(Settings):
    """Long-format tables, as CSV or Parquet."""

    performance: ConfigPath | None = None
    """Columns dataset, task, algorithm, measure, value; optionally family, design, fold, status."""
    metafeatures: ConfigPath | None = None
    """Columns dataset, set, feature, value."""
    landmarkers: dict[Literal["rating", "ranking"], str] = {}  # noqa: RUF012
    """For each task, the metafeature set of landmarkers, named `algorithm.measure`."""
    directions: dict[str, Literal["higher", "lower"]] = {}  # noqa: RUF012
    """Which values are better, for measures that cfmeta does not know."""

    @model_validator(mode="after")
    def _require_a_table(self) -> Self:
        if self.performance is None and self.metafeatures is None:
            raise ValueError("an import needs `performance`, `metafeatures` or both")
        if self.landmarkers and self.metafeatures is None:
            raise ValueError("`landmarkers` names sets of the import's `metafeatures` table")
        return self
