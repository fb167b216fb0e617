"""The report stage: one page on whichever stages have results."""

from typing import TYPE_CHECKING, Any

from cfmeta.errors import InputError
from cfmeta.runner.task import Task
from cfmeta.settings import Settings
from cfmeta.stages.base import Finished, Stage
from cfmeta.stages.order import STAGES
from cfmeta.stages.outputs import Outputs
from cfmeta.stages.state import described_stages, first_stale
from cfmeta.stages.tables import Table

if TYPE_CHECKING:
    from cfmeta.stages.study import Study

# Raise this when the same tables would give another report.
_REPORT_VERSION = 1


class ReportSection(Settings):
    title: str = "cfmeta study"


class ReportStage(Stage[ReportSection]):
    name = "report"
    tables = ()
    section_type = ReportSection

    def needs(self, study: "Study") -> tuple[str, ...]:
        """The config's stages that have run, and any others whose tables still hold."""
        described = described_stages(study)
        return tuple(
            name
            for name in STAGES
            if name != self.name
            and Outputs(study.folder, name).receipt()
            and (name in described or not first_stale(study, [name]))
        )

    def context(self, study: "Study") -> Any:
        return [_REPORT_VERSION, self.section(study).model_dump()]

    def plan(self, study: "Study") -> list[Task]:
        return []

    def assemble(self, study: "Study", finished: Finished) -> dict[Table, Any]:
        return {}

    def files(self, study: "Study", finished: Finished) -> dict[str, bytes]:
        from cfmeta.reports.page import build_report

        stages = self.needs(study)
        if not set(stages) - {"datasets"}:
            raise InputError("there are no results to report; run `cfmeta run` first")
        tables = {table.name: study.read(table) for name in stages for table in STAGES[name].tables}
        files = build_report(tables, self.section(study).title)
        return {f"report/{name}": content for name, content in files.items()}
