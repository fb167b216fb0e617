"""The report stage: one page on whichever stages have results."""

import logging
from typing import TYPE_CHECKING, Any

import pyarrow.compute as pc
import pyarrow.parquet as pq

from cfmeta.errors import InputError
from cfmeta.runner.task import Task
from cfmeta.settings import Settings
from cfmeta.stages.base import Finished, Stage
from cfmeta.stages.order import STAGES
from cfmeta.stages.outputs import Outputs
from cfmeta.stages.state import described_stages, first_stale
from cfmeta.stages.tables import Table

if TYPE_CHECKING:
    import pandas as pd

    from cfmeta.reports.parts import Results
    from cfmeta.stages.study import Study

# Raise this when the same tables would give another report.
REPORT_VERSION = 4

# Bulky, and of no use to the page.
_UNREAD = {
    "metafeatures",
    "landmarkers",
    "graph_labels",
    "metalevel_predictions",
    "user_predictors",
    "user_performance",
}
# The other splits test the same rows in every repeat.
_RESAMPLED = ("kfold", "holdout", "uniform")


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
        facts = [
            list(fact.items()) if isinstance(fact, dict) else fact
            for fact in self._facts(study).values()
        ]
        return [REPORT_VERSION, self.section(study).model_dump(), facts]

    def plan(self, study: "Study") -> list[Task]:
        return []

    def assemble(self, study: "Study", finished: Finished) -> dict[Table, Any]:
        return {}

    def files(self, study: "Study", finished: Finished) -> dict[str, bytes]:
        # Without a home folder, as under cron, importing it warns that it has no cache.
        logging.getLogger("matplotlib").setLevel(logging.ERROR)
        from cfmeta.reports.page import build_report

        files = build_report(self.results(study), self.section(study).title)
        return {f"report/{name}": content for name, content in files.items()}

    def results(self, study: "Study") -> "Results":
        from cfmeta.reports.parts import Results

        stages = self.needs(study)
        if not set(stages) - {"datasets"}:
            raise InputError("there are no results to report; run `cfmeta run` first")
        tables = {
            table.name: _read(study, table)
            for name in stages
            for table in STAGES[name].tables
            if table.name not in _UNREAD
        }
        if "baselevel" in tables:
            tables["own_scores"] = own_scores(tables)
        return Results(tables, **self._facts(study))

    def _facts(self, study: "Study") -> dict[str, Any]:
        """What the report needs of the config."""
        protocols = []
        if study.config.datasets:
            section = STAGES["baselevel"]().section(study)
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


def _read(study: "Study", table: Table) -> "pd.DataFrame":
    if table.name != "metalevel":
        return study.read(table)
    # Nine rows in ten have a threshold, and their summary will do.
    with (study.folder / table.file_name).open("rb") as file:
        rows = pq.read_table(file, filters=pc.field("threshold").is_null(), use_threads=False)
    frame: pd.DataFrame = rows.to_pandas()
    return frame


def own_scores(tables: dict[str, "pd.DataFrame"]) -> "pd.DataFrame":
    """`mean_scores` of the baselevel alone, which need not have been through that stage."""
    from cfmeta.evaluation.measures import find_measure
    from cfmeta.stages.metadata import mean_over_folds

    scores = mean_over_folds(tables["baselevel"], tables["runs"])
    scores = scores[scores["measure"] != "coverage"]
    directions = {name: find_measure(name).higher_is_better for name in scores["measure"].unique()}
    return scores.assign(
        family=scores["dataset"].map(tables["datasets"].set_index("dataset")["family"]),
        higher_is_better=scores["measure"].map(directions),
    )
