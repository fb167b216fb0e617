"""The entries of `datasets:`."""

from typing import Any, Self

from pydantic import Field, model_validator

from cfmeta.datasets.options import ReadOptions, Texts
from cfmeta.stages.config.paths import ConfigPath


class DatasetEntry(ReadOptions):
    """One entry of `datasets:`. Reader options apply to every file that it names."""

    path: ConfigPath | None = None
    catalogue: str | None = None
    manifest: ConfigPath | None = None
    select: dict[str, Texts] = Field(default_factory=dict)
    """Keeps the manifest's rows whose column has one of these values."""
    name: str | None = Field(None, min_length=1)
    family: str | None = Field(None, min_length=1)
    test: ConfigPath | None = None
    validation: ConfigPath | None = None
    social: ConfigPath | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_path(cls, entry: Any) -> Any:
        return {"path": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _require_one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.path, self.catalogue, self.manifest)) != 1:
            raise ValueError("a dataset needs exactly one of path, catalogue and manifest")
        if self.validation and not self.test:
            raise ValueError("a `validation` file needs a `test` file")
        if self.select and not self.manifest:
            raise ValueError("select applies only to a manifest")
        return self

    def read_options(self, **defaults: Any) -> ReadOptions:
        stated = self.model_dump(include=set(ReadOptions.model_fields), exclude_unset=True)
        return ReadOptions.model_validate(defaults | stated)
