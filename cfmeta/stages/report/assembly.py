"""From the other stages' tables to the report's files."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cfmeta.errors import InputError
from cfmeta.evaluation.measures import find_measure
from cfmeta.registry import unknown_name
from cfmeta.reports.comparisons import compare_users
from cfmeta.reports.page import build_report
from cfmeta.reports.parts import Results
from cfmeta.stages.metadataset.joining import mean_over_folds
from cfmeta.stages.pipeline.order import STAGES
from cfmeta.stages.report.stage import ReportStage
from cfmeta.stages.report.tables import COMPARISONS
from cfmeta.stages.result_table import ResultTable
from cfmeta.stages.stage import Finished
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


def assemble(study: Study, finished: Finished) -> dict[str, bytes]:
    stage = ReportStage()
    if not set(stages := stage.needs(study)) - {"datasets"}:
        raise InputError("there are no results to report; run `cfmeta run` first")
    results = read_results(study.folder, stages, stage.facts(study))
    more = {name: pd.DataFrame(rows) for _, done in finished for name, rows in done.result.items()}
    stored = {name for table in results.tables.values() for name in _measures(table)}
    for name in (name for name in results.featured if name not in stored):
        raise InputError(f"report: measures: {unknown_name('stored measure', name, stored)}")
    more["comparisons"] = compare_users(results)
    results = replace(results, tables={**results.tables, **more})
    files = build_report(results, stage.section(study).title)
    return {
        **{f"report/{name}": content for name, content in files.items()},
        COMPARISONS.file_name: COMPARISONS.encode(more["comparisons"]),
    }


def _measures(table: pd.DataFrame) -> set[str]:
    """Its baselevel measures or, at the metalevel, its targets."""
    names = table.get("target", table.get("measure"))
    return set() if names is None else set(names.unique()) - {"coverage"}


def read_results(folder: Path, stages: Iterable[str], facts: dict[str, Any]) -> Results:
    tables = {
        table.name: _read(folder, table)
        for name in stages
        for table in STAGES[name].tables
        if table.name not in _UNREAD
    }
    if "baselevel" in tables:
        tables["own_scores"] = own_scores(tables)
    return Results(tables, **facts)


def _read(folder: Path, table: ResultTable) -> pd.DataFrame:
    # Nine rows in ten of the metalevel have a threshold, and their summary will do.
    wanted = pc.field("threshold").is_null() if table.name == "metalevel" else None
    coded = [name for name, kind in table.key.items() if kind == "string"]
    with (folder / table.file_name).open("rb") as file:
        rows = pq.read_table(
            file,
            filters=wanted,
            read_dictionary=coded if table.name == "user_scores" else None,
            use_threads=False,
        )
    frame: pd.DataFrame = rows.to_pandas()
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
