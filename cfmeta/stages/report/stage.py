"""What the report is made from. It has no tasks."""

import logging
import pkgutil
from typing import Any

from cfmeta.runner.task import Task
from cfmeta.stages.baselevel.stage import BaselevelStage
from cfmeta.stages.config.report import ReportSection
from cfmeta.stages.pipeline.order import STAGES
from cfmeta.stages.pipeline.receipts import Outputs
from cfmeta.stages.pipeline.staleness import described_stages, first_stale
from cfmeta.stages.stage import Finished, Stage
from cfmeta.stages.study import Study

# Raise this when the same tables would give another report.
REPORT_VERSION = 5

# The other splits test the same rows in every repeat.
_RESAMPLED = ("kfold", "holdout", "uniform")


class ReportStage(Stage[ReportSection]):
    name = "report"
    tables = ()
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

    def context(self, study: Study) -> Any:
        facts = [
            list(fact.items()) if isinstance(fact, dict) else fact
            for fact in self.facts(study).values()
        ]
        return [REPORT_VERSION, self.section(study).model_dump(), facts]

    def plan(self, study: Study) -> list[Task]:
        return []

    def files(self, study: Study, finished: Finished) -> dict[str, bytes]:
        # Without a home folder, as under cron, importing it warns that it has no cache.
        logging.getLogger("matplotlib").setLevel(logging.ERROR)
        files = pkgutil.resolve_name(self.assembler)(study)
        return {f"report/{name}": content for name, content in files.items()}

    def facts(self, study: Study) -> dict[str, Any]:
        """What the report needs of the config."""
        protocols = []
        if study.config.datasets:
            section = BaselevelStage().section(study)
            protocols = [
                protocol
                for task in section.tasks
                for protocol in task.protocol(section.split, study.seed).by_split()
            ]
        entries = study.config.metalearn and study.config.metalearn.features
        return {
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
