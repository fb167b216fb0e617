"""What the report is made from."""

import logging
import pkgutil
from functools import partial
from pathlib import Path
from typing import Any

from cfmeta.errors import InputError
from cfmeta.registry import unknown_name
from cfmeta.runner.task import Input, Task, content_key
from cfmeta.stages.baselevel.stage import BaselevelStage
from cfmeta.stages.config.report import ReportSection
from cfmeta.stages.metadataset.tables import METATARGETS
from cfmeta.stages.pipeline.order import STAGES
from cfmeta.stages.pipeline.receipts import Outputs
from cfmeta.stages.pipeline.staleness import described_stages, first_stale
from cfmeta.stages.report.tables import COMPARISONS
from cfmeta.stages.stage import Finished, Stage
from cfmeta.stages.study import Study

# Raise this when the same tables would give another report.
REPORT_VERSION = 6

# What the importance of metafeatures depends on: tables, and facts that choose among their rows.
_WEIGHED = ("mean_scores", "metatargets", "metadataset", "metalevel")
_CHOOSING = ("measures", "featured", "feature_sets")
# The other splits test the same rows in every repeat.
_RESAMPLED = ("kfold", "holdout", "per-user", "uniform")


class ReportStage(Stage[ReportSection]):
    name = "report"
    tables = (COMPARISONS,)
    section_type = ReportSection
    assembler = "cfmeta.stages.report.assembly:assemble"

    def needs(self, study: Study) -> tuple[str, ...]:
        """The config's stages that have run, and any others whose tables still hold."""
        described = described_stages(study)
        return tuple(
            name
            for name in STAGES
            if name != self.name
            and Outputs(study.folder, name).receipt()
            and (name in described or not first_stale(study, [name]))
        )

    def check(self, study: Study) -> None:
        if focus := self.section(study).focus:
            tasks = BaselevelStage().section(study).tasks if study.config.datasets else []
            names = {variant.name for task in tasks for variant in task.variants(study.seed)}
            names |= {name for task in tasks for name in getattr(task, "imported", ())}
            if focus not in names:
                raise InputError(f"report: focus: {unknown_name('algorithm', focus, names)}")

    def context(self, study: Study) -> Any:
        return [REPORT_VERSION, self.section(study).model_dump(), repr(self.facts(study))]

    def plan(self, study: Study) -> list[Task]:
        stages = [name for name in self.needs(study) if name in ("metadataset", "metalearn")]
        if "metadataset" not in stages or len(study.read(METATARGETS)["dataset"].unique()) < 8:
            return []
        receipts = (Outputs(study.folder, name).receipt() for name in stages)
        tables = {name: digest for each in receipts if each for name, digest in each.files.items()}
        facts = {key: value for key, value in self.facts(study).items() if key in _CHOOSING}
        key = content_key([[tables.get(f"{name}.parquet") for name in _WEIGHED], repr(facts)])
        return [
            Task(
                labels={"stage": self.name, "subject": "importance"},
                function="cfmeta.stages.report.tasks:weigh_features",
                version=str(REPORT_VERSION),
                inputs={"results": Input(key, partial(_results, study.folder, stages, facts))},
            )
        ]

    def files(self, study: Study, finished: Finished) -> dict[str, bytes]:
        # Without a home folder, as under cron, importing it warns that it has no cache.
        logging.getLogger("matplotlib").setLevel(logging.ERROR)
        files: dict[str, bytes] = pkgutil.resolve_name(self.assembler)(study, finished)
        return files

    def facts(self, study: Study) -> dict[str, Any]:
        """What the report needs of the config."""
        protocols = []
        if study.config.datasets:
            protocols = [each for each, _ in BaselevelStage().section(study).protocols(study.seed)]
        entries = study.config.metalearn and study.config.metalearn.features
        section, options = self.section(study), {d.name: d.source.options for d in study.datasets}
        return {
            "protocols": protocols,
            "focus": section.focus or "",
            "featured": section.measures or (),
            "cores": {
                name: core
                for name, own in options.items()
                if max(core := (own.min_user, own.min_item)) > 1
            },
            "measures": [measure for protocol in protocols for measure in protocol.measures],
            "test_shares": {
                (protocol.task, design): 1 / split.folds
                if split.method == "kfold"
                else split.test_share
                for protocol in protocols
                if (split := protocol.split).method in _RESAMPLED
                for design in protocol.designs
            },
            "feature_sets": {
                (task, entry.name): entry.members
                for entry in entries or ()
                for task in ([entry.task] if entry.task else ["rating", "ranking"])
            },
        }


def _results(folder: Path, stages: list[str], facts: dict[str, Any]) -> Any:
    return pkgutil.resolve_name("cfmeta.stages.report.assembly:read_results")(folder, stages, facts)
