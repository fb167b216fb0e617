"""From the other stages' tables to the report's files."""

import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cfmeta.errors import InputError
from cfmeta.evaluation.measures import find_measure
from cfmeta.reports.page import build_report
from cfmeta.reports.parts import Results
from cfmeta.stages.metadataset.joining import mean_over_folds
from cfmeta.stages.pipeline.order import STAGES
from cfmeta.stages.report.stage import ReportStage
from cfmeta.stages.result_table import ResultTable
from cfmeta.stages.study import Study

# Bulky, and of no use to the page.
_UNREAD = {
    "metafeatures",
    "landmarkers",
    "graph_labels",
    "metalevel_predictions",
    "user_predictors",
    "user_performance",
}


def assemble(study: Study) -> dict[str, bytes]:
    return build_report(results(study), ReportStage().section(study).title)


def results(study: Study) -> Results:
    stages = ReportStage().needs(study)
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
    return Results(tables, **ReportStage().facts(study))


def _read(study: Study, table: ResultTable) -> pd.DataFrame:
    # Nine rows in ten of the metalevel have a threshold, and their summary will do.
    wanted = pc.field("threshold").is_null() if table.name == "metalevel" else None
    with (study.folder / table.file_name).open("rb") as file:
        frame: pd.DataFrame = pq.read_table(file, filters=wanted, use_threads=False).to_pandas()
    return frame


def own_scores(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """`mean_scores` of the baselevel alone, which need not have been through that stage."""
    scores = mean_over_folds(tables["baselevel"], tables["runs"])
    scores = scores[scores["measure"] != "coverage"]
    directions = {name: find_measure(name).higher_is_better for name in scores["measure"].unique()}
    return scores.assign(
        family=scores["dataset"].map(tables["datasets"].set_index("dataset")["family"]),
        higher_is_better=scores["measure"].map(directions),
    )
