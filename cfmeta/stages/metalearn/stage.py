"""Planning one task for each learner, target, feature set and validation."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from cfmeta.errors import InputError, Skipped
from cfmeta.extras import library_version
from cfmeta.metafeatures.sets import COMPREHENSIVE
from cfmeta.metalearning.learners import LEARNERS
from cfmeta.metalearning.validation import MIN_GROUPS, can_hold_out
from cfmeta.runner.task import Task
from cfmeta.seeds import derive_seed
from cfmeta.stages.config.metalearn import CF2VEC, LearnerVariant, MetalearnSection, ValidationName
from cfmeta.stages.metadataset.stage import MetadatasetStage
from cfmeta.stages.metafeatures.stage import MetafeaturesStage
from cfmeta.stages.metalearn.inputs import Features, MetadatasetReader, StoredProblem, array_input
from cfmeta.stages.metalearn.tables import METALEVEL, METALEVEL_RUNS, PREDICTIONS, SUMMARY, TESTS
from cfmeta.stages.stage import Stage
from cfmeta.stages.study import Study

# Raise this when preprocessing, validation, embeddings or measures would give other results.
METALEARN_VERSION = 2

NO_GENSIM = (
    "cf2vec needs gensim, which cfmeta installs only up to Python 3.13; "
    "use that Python, or try `pip install gensim`"
)
_SECONDS_PER_CELL = 1e-5


@dataclass(frozen=True)
class LearnerTrial:
    stored: StoredProblem
    features: Features
    learner: LearnerVariant
    validation: ValidationName

    @property
    def labels(self) -> dict[str, str]:
        method = {"features": self.features.name, "learner": self.learner.name}
        return {**self.stored.labels, **method, "validation": self.validation}

    @property
    def groups(self) -> list[str]:
        problem = self.stored.problem
        return problem.families if self.validation == "leave-one-family-out" else problem.datasets

    def why_skipped(self) -> str:
        """Empty if the trial can run."""
        learner, datasets = LEARNERS[self.learner.base], len(self.groups)
        if datasets < MIN_GROUPS:
            return (
                f"too few datasets: metalearning needs at least {MIN_GROUPS} with scores of two "
                f"or more algorithms, and the {self.stored.labels['task']} task has {datasets}"
            )
        if not can_hold_out(self.groups):
            return (
                "too few families: leave-one-family-out needs two datasets outside each family; "
                "add datasets from other sources, or set "
                "`validation: [leave-one-dataset-out]`"
            )
        if learner.uses_features and self.features.described < MIN_GROUPS:
            return (
                f"{self.learner.base} needs metafeatures of at least {MIN_GROUPS} datasets, and "
                f"{self.features.described} have those of the set {self.features.name!r}"
            )
        if learner.uses_features and "graphs" in self.features.inputs and not find_spec("gensim"):
            return NO_GENSIM
        if learner.uses_landmarkers and np.isnan(self.stored.landmarkers).all():
            return (
                f"{self.learner.base} needs landmarkers; add SL to `metafeatures.sets`, "
                "or name them in an import's `landmarkers`"
            )
        return ""

    def task(self, section: MetalearnSection, seed: int) -> Task:
        learner = LEARNERS[self.learner.base]
        labels, inputs = self.labels, {"target": self.stored.target}
        validation: dict[str, Any] = {
            "inner_folds": section.inner_folds,
            "seed": derive_seed(seed, "metalearn"),
        }
        parameters: dict[str, Any] = {
            "learner": {
                key: getattr(self.learner, key) for key in ("base", "parameters", "tuning")
            },
            "validation": validation,
            "groups": self.groups,
        }
        if learner.uses_landmarkers:
            inputs["landmarkers"] = array_input(self.stored.landmarkers)
        if not learner.uses_features:
            labels["features"] = ""
        elif "graphs" in self.features.inputs:
            inputs |= self.features.inputs
            validation |= {"selection": [None], "log": False}
            parameters["sigma"] = self.features.parameters["sigma"]
        else:
            inputs |= self.features.inputs
            thresholds = section.selection if self.learner.nested else section.selection[:1]
            validation |= {"selection": list(thresholds), "log": section.log}
        libraries = [learner.library, "gensim" if "graphs" in inputs else ""]
        return Task(
            labels={"stage": "metalearn", **labels},
            function="cfmeta.stages.metalearn.tasks:validate_learner",
            known_as="cfmeta.stages.metalearn_task:validate_learner",
            version=f"{METALEARN_VERSION}.{learner.version}{LEARNERS.source_version(self.learner.base)}"
            + "".join(map(library_version, filter(None, libraries))),
            parameters=parameters,
            inputs=inputs,
            seconds=_SECONDS_PER_CELL * len(set(self.groups)) * self.stored.landmarkers.size,
            preload=("gensim",) * ("graphs" in inputs) + (learner.__module__,),
            group=inputs["graphs"].key if "graphs" in inputs else "",
        )


class MetalearnStage(Stage[MetalearnSection]):
    name = "metalearn"
    tables = (METALEVEL, PREDICTIONS, SUMMARY, TESTS, METALEVEL_RUNS)
    section_type = MetalearnSection
    assembler = "cfmeta.stages.metalearn.assembly:assemble"

    def needs(self, study: Study) -> tuple[str, ...]:
        return ("metafeatures", "metadataset") if study.config.datasets else ("metadataset",)

    def check(self, study: Study) -> None:
        if study.config.imports or not study.config.datasets:
            return
        named = [name for entry in self.section(study).features or () for name in entry.members]
        if CF2VEC in named and not find_spec("gensim"):
            raise InputError(NO_GENSIM)
        computed = MetafeaturesStage().section(study).computed
        shipped = ("RM",) if study.config.knowledge else ()
        for name in (name for name in named if name not in shipped):
            if name not in computed and not (name == "CM" and {*COMPREHENSIVE} <= {*computed}):
                raise InputError(
                    f"metalearn uses the features {name!r}, but `metafeatures.sets` "
                    f"gives only {', '.join(computed)}"
                )

    def context(self, study: Study) -> Any:
        return self.section(study).model_dump(mode="json")

    def plan(self, study: Study) -> list[Task]:
        MetadatasetStage().plan(study)  # If that stage is left out, so is this one.
        section, trials = self.section(study), list(self.trials(study))
        if not trials and (stored := next(MetadatasetReader(study).problems(), None)):
            raise Skipped(f"no learner is for the {stored.labels['task']} task; check their `task`")
        if not trials:
            raise Skipped("too few datasets: none has scores of two or more algorithms")
        tasks = [trial.task(section, study.seed) for trial in trials if not trial.why_skipped()]
        if not tasks:
            raise Skipped(trials[0].why_skipped())
        return list({tuple(task.labels.values()): task for task in tasks}.values())

    def trials(self, study: Study) -> Iterator[LearnerTrial]:
        section, reader = self.section(study), MetadatasetReader(study)
        entries = section.features or reader.default_entries()
        for stored in reader.problems():
            suitable = (None, stored.labels["task"])
            features = [
                variant
                for entry in entries
                if entry.task in suitable
                for variant in reader.features(entry, stored.problem.datasets)
            ]
            learners = [v for e in section.learners if e.task in suitable for v in e.variants()]
            for choice in itertools.product(
                features or [Features("none")], learners, dict.fromkeys(section.validation)
            ):
                yield LearnerTrial(stored, *choice)
