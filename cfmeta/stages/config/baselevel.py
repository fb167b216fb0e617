"""The `baselevel:` section of a config."""

from collections import Counter
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from cfmeta.algorithms.base import TaskName
from cfmeta.algorithms.variants import GROUPS, AlgorithmEntry, Variant, group_names
from cfmeta.evaluation.protocol import DEFAULT_MEASURES, Protocol, RankingOptions, Split
from cfmeta.settings import Settings
from cfmeta.stages.config.paths import ConfigPath, Pluggable, find_plugins


class TaskSection(Settings):
    """The algorithms and measures of one task."""

    task: ClassVar[TaskName]
    algorithms: tuple[AlgorithmEntry, ...] = Field("portfolio", validate_default=True)
    measures: tuple[Pluggable, ...] = Field((), validate_default=True)
    objective: Pluggable | None = None
    """What `tune` optimises. By default the only measure, or among several NDCG@10 or RMSE."""

    @field_validator("algorithms", mode="before")
    @classmethod
    def _expand_groups(cls, entries: Any, info: ValidationInfo) -> Any:
        entries = [entries] if isinstance(entries, str) else entries
        if not isinstance(entries, list | tuple):
            return entries
        if not entries:
            raise ValueError("algorithms: the list is empty")
        expanded: list[Any] = []
        for entry in entries:
            base = entry.get("base", entry.get("name")) if isinstance(entry, dict) else entry
            find_plugins(base, info)
            expanded += group_names(entry, cls.task) if entry in GROUPS else [entry]
        # The groups overlap, so a bare name may come twice.
        return [e for k, e in enumerate(expanded) if not (isinstance(e, str) and e in expanded[:k])]

    @field_validator("algorithms")
    @classmethod
    def _check_algorithms(cls, entries: tuple[AlgorithmEntry, ...]) -> tuple[AlgorithmEntry, ...]:
        variants = [variant for entry in entries for variant in entry.variants(seed=0)]
        [(name, count)] = Counter(variant.name for variant in variants).most_common(1)
        if count > 1:
            raise ValueError(f"{count} algorithms are called {name!r}; give each its own `name`")
        for variant in variants:
            if cls.task == "rating" and variant.candidates[0].task != "rating":
                raise ValueError(f"{variant.name} ranks items and cannot predict ratings")
        return entries

    @field_validator("measures")
    @classmethod
    def _check_measures(cls, measures: tuple[str, ...]) -> tuple[str, ...]:
        return Protocol(task=cls.task, measures=measures).measures

    @field_validator("objective")
    @classmethod
    def _check_objective(cls, name: str | None) -> str | None:
        return Protocol(task=cls.task, objective=name).objective

    def variants(self, seed: int) -> list[Variant]:
        return [variant for entry in self.algorithms for variant in entry.variants(seed)]

    def protocol(self, split: Split, seed: int) -> Protocol:
        options = self.model_dump(include=set(RankingOptions.model_fields))
        ranking = RankingOptions.model_validate(options)
        [usual] = DEFAULT_MEASURES[self.task] if self.measures[1:] else self.measures
        return Protocol(
            task=self.task,
            split=split,
            measures=self.measures,
            ranking=ranking,
            seed=seed,
            objective=self.objective or usual,
        )


class RatingSection(TaskSection):
    task = "rating"


class RankingSection(TaskSection, RankingOptions):
    task = "ranking"
    imported: dict[str, ConfigPath] = Field(default_factory=dict)
    """Rankings made elsewhere, by name. A path may hold {dataset}, {split} and {fold}."""

    @model_validator(mode="after")
    def _check_imported(self) -> Self:
        for name in self.imported.keys() & {variant.name for variant in self.variants(0)}:
            raise ValueError(f"{name!r} is both an algorithm and imported; rename one")
        return self


class BaselevelSection(Settings):
    """With neither task named, both run with their defaults."""

    split: Split = Field(default_factory=Split)
    rating: RatingSection | None = None
    ranking: RankingSection | None = None
    per_user: bool | Literal["auto"] = "auto"
    """Whether to store each user's scores; `auto` does wherever they are not too many."""

    @model_validator(mode="before")
    @classmethod
    def _default_tasks(cls, section: Any) -> Any:
        if not isinstance(section, dict):
            return section
        named = [task for task in ("rating", "ranking") if task in section] or ["rating", "ranking"]
        return section | {task: {} for task in named if section.get(task) is None}

    @property
    def tasks(self) -> list[TaskSection]:
        return [task for task in (self.rating, self.ranking) if task is not None]

    def protocols(self, seed: int) -> list[tuple[Protocol, TaskSection]]:
        """One for each task and each split that its designs need."""
        return [
            (protocol, task)
            for task in self.tasks
            for protocol in task.protocol(self.split, seed).by_split()
        ]
