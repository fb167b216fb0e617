"""The top level of a study's config, and reading it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from cfmeta.errors import InputError
from cfmeta.runner.execution import Execution
from cfmeta.settings import first_problem
from cfmeta.stages.config.baselevel import BaselevelSection
from cfmeta.stages.config.datasets import DatasetEntry
from cfmeta.stages.config.imports import Import
from cfmeta.stages.config.metadataset import MetadatasetSection
from cfmeta.stages.config.metafeatures import MetafeaturesSection
from cfmeta.stages.config.metalearn import MetalearnSection
from cfmeta.stages.config.paths import ConfigPath
from cfmeta.stages.config.report import ReportSection
from cfmeta.stages.config.user_level import EnsemblesSection, NeighboursSection
from cfmeta.stages.config.yaml_file import Document
from cfmeta.users.settings import PredictorOptions

_SECTIONS = (
    "baselevel", "metafeatures", "metadataset", "metalearn",
    "predictors", "ensembles", "neighbours", "report",
)  # fmt: skip


class Config(Execution):
    seed: int = 1
    results: ConfigPath = Field(Path("results"), validate_default=True)
    datasets: tuple[DatasetEntry, ...] = ()
    imports: tuple[Import, ...] = ()
    knowledge: Literal["builtin"] | None = None
    baselevel: BaselevelSection | None = None
    metafeatures: MetafeaturesSection | None = None
    metadataset: MetadatasetSection | None = None
    metalearn: MetalearnSection | None = None
    predictors: PredictorOptions | None = None
    ensembles: EnsemblesSection | None = None
    neighbours: NeighboursSection | None = None
    report: ReportSection | None = None

    @field_validator("datasets", "imports", mode="before")
    @classmethod
    def _accept_a_single_entry(cls, entries: Any) -> Any:
        return [entries] if isinstance(entries, str | dict) else entries

    @field_validator(*_SECTIONS, mode="before")
    @classmethod
    def _accept_an_empty_section(cls, section: Any) -> Any:
        return {} if section is None else section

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
