"""A study's config file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from cfmeta.errors import InputError
from cfmeta.runner.execution import Execution
from cfmeta.settings import first_problem
from cfmeta.stages.imports import Import
from cfmeta.stages.order import STAGES
from cfmeta.stages.paths import ConfigPath
from cfmeta.stages.sources import DatasetEntry
from cfmeta.stages.yaml_file import Document

_SECTIONS = tuple(name for name in STAGES if name != "datasets")


class Config(Execution):
    """The top level. Each stage validates its own section, so only those in use are imported."""

    seed: int = 1
    results: ConfigPath = Field(Path("results"), validate_default=True)
    datasets: tuple[DatasetEntry, ...] = ()
    imports: tuple[Import, ...] = ()
    knowledge: Literal["builtin"] | None = None
    baselevel: Any = None
    metafeatures: Any = None
    metadataset: Any = None
    metalearn: Any = None
    predictors: Any = None
    ensembles: Any = None
    neighbours: Any = None
    report: Any = None

    @field_validator("datasets", "imports", mode="before")
    @classmethod
    def _accept_a_single_entry(cls, entries: Any) -> Any:
        return [entries] if isinstance(entries, str | dict) else entries

    @field_validator(*_SECTIONS)
    @classmethod
    def _validate_section(cls, section: Any, info: ValidationInfo) -> Any:
        section_type = STAGES[str(info.field_name)].section_type
        return section_type.model_validate({} if section is None else section, context=info.context)

    @model_validator(mode="after")
    def _require_data(self) -> Self:
        if not (self.datasets or self.imports or self.knowledge):
            raise ValueError("the config names no datasets; add `datasets:` or `imports:`")
        return self

    @property
    def sections(self) -> tuple[str, ...]:
        """The stages that have a section, even an empty one."""
        return tuple(name for name in _SECTIONS if getattr(self, name) is not None)


def load_config(path: Path, overrides: Sequence[str] = ()) -> Config:
    """Read and check a config, after applying `key=value` overrides."""
    try:
        document = Document.parse(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"cannot read the config {path}: {error.strerror}") from None
    if isinstance(document.value, list):
        document.value = {"datasets": document.value}
    if not isinstance(document.value, dict):
        raise InputError(f"{path}: expected keys such as `datasets:`; `cfmeta init` writes a start")
    for assignment in overrides:
        document.override(assignment)
    try:
        return Config.model_validate(document.value, context={"folder": path.parent})
    except ValidationError as error:
        location, problem = first_problem(error)
        raise InputError(f"{document.place(location)}: {problem}") from None
