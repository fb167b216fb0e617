"""The metadataset as scenarios of ASlib, the library of algorithm-selection benchmarks."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import yaml

from cfmeta.errors import InputError
from cfmeta.metalearning.validation import deal_folds
from cfmeta.stages.baselevel.stage import BaselevelStage
from cfmeta.stages.baselevel.tables import RUNS
from cfmeta.stages.metadataset.tables import MEAN_SCORES, METADATASET
from cfmeta.stages.metafeatures.tables import METAFEATURE_RUNS
from cfmeta.stages.pipeline.staleness import require_current
from cfmeta.stages.study import Study

_FOLDS = 10
_STATUSES = {"timeout": "timeout", "out_of_memory": "memout", "crashed": "crash", "error": "crash"}
_README = """\
Which collaborative-filtering algorithm suits which dataset: the {name} results of a cfmeta study.

An instance is a dataset, and a score is the mean over its folds. An algorithm without a score
has the worst score on that dataset; its runstatus is `other` if training diverged or the cause
is unknown, and `not_applicable` if it did not run. A feature step is a set of metafeatures. Those
that are undefined on some datasets form further steps, such as RM:1, which cost nothing more and
have the runstatus `other` there. Costs are CPU seconds.
cv.arff keeps each family of datasets in one fold. Names are percent-encoded, as in a URL.
"""


def scenarios(study: Study) -> Iterator[tuple[Path, bytes]]:
    """The files of one scenario for each task and design."""
    require_current(study, "an ASlib scenario", ["metadataset"])
    scores, features = (study.read(table).to_pandas() for table in (MEAN_SCORES, METADATASET))
    if scores.empty or features.empty:
        raise InputError("an ASlib scenario needs both scores and metafeatures")
    for (task, design), rows in scores.groupby(["task", "design"]):
        name = _ascii("-".join(filter(None, (task, design))))
        for file, text in _scenario(study, name, rows, features).items():
            yield Path(name, file), text.encode()


def _scenario(study: Study, name: str, scores: pd.DataFrame, long: pd.DataFrame) -> dict[str, str]:
    runs = _algorithm_runs(study, scores)
    datasets = runs.index.unique("instance_id")
    measures, algorithms = list(runs.columns[:-1]), runs.index.unique("algorithm")
    long = long.assign(feature=long["set"] + "." + long["feature"])
    features = long.pivot(index="dataset", columns="feature", values="value").reindex(datasets)
    features = features.dropna(axis=1, how="all")
    if features.empty:
        raise InputError(f"no dataset with {name} scores has metafeatures, which ASlib needs")
    steps = _steps(features, long)
    known = pd.DataFrame({s: features[own["provides"][0]].notna() for s, own in steps.items()})
    families = scores.groupby("dataset")["family"].first()[datasets].to_numpy(str)
    folds = np.ones(len(datasets), np.int64)
    if len(set(families)) > 1:
        folds += np.argmax(deal_folds(families, _FOLDS, study.seed), axis=0)
    tables = {
        "algorithm_runs": runs,
        "feature_values": features,
        "feature_runstatus": known.map(lambda is_known: "ok" if is_known else "other"),
        "cv": pd.DataFrame({"fold": folds}, datasets),
    }
    longest = 1.0
    if study.config.datasets:
        costs = study.read(METAFEATURE_RUNS).to_pandas()
        costs = costs.pivot(index="dataset", columns="set", values="seconds")
        costs = costs.reindex(index=datasets, columns=[*steps])
        costs[[step for step, own in steps.items() if "requires" in own]] = 0.0
        tables["feature_costs"] = costs.where(known)
        times = study.read(RUNS).to_pandas()
        longest = max([longest, *(times["fit_seconds"] + times["score_seconds"]).dropna()])
    cutoff = math.ceil(study.config.timeout or longest)
    directions = scores.groupby("measure")["higher_is_better"].first()
    description = {
        "scenario_id": f"cfmeta-{name}",
        "performance_measures": [*map(_ascii, measures)],
        "maximize": directions[measures].tolist(),
        "performance_type": ["solution_quality"] * len(measures),
        "algorithm_cutoff_time": cutoff,
        **dict.fromkeys(
            ("algorithm_cutoff_memory", "features_cutoff_time", "features_cutoff_memory"), "?"
        ),
        "number_of_feature_steps": len(steps),
        "feature_steps": {
            _ascii(step): {key: [*map(_ascii, names)] for key, names in own.items()}
            for step, own in steps.items()
        },
        "default_steps": [*map(_ascii, steps)],
        # Samples and folds are seeded, but another seed would give other values.
        "features_deterministic": [],
        "features_stochastic": [*map(_ascii, features.columns)],
        "algorithms_deterministic": [],
        "algorithms_stochastic": [*map(_ascii, algorithms)],
        "metainfo_algorithms": {
            _ascii(each): {"configuration": "", "deterministic": False} for each in algorithms
        },
    }
    return {
        "description.txt": yaml.safe_dump(description, sort_keys=False),
        "readme.txt": _README.format(name=name),
        **{f"{kind}.arff": _arff(kind, name, table) for kind, table in tables.items()},
    }


def _steps(features: pd.DataFrame, long: pd.DataFrame) -> dict[str, dict[str, list[str]]]:
    """In ASlib a step gives all its features or none, so a set is divided by where they exist."""
    steps: dict[str, dict[str, list[str]]] = {}
    for name, own in long.groupby("set")["feature"]:
        alike: dict[tuple[bool, ...], list[str]] = {}
        for feature in features.columns.intersection(list(own)):
            alike.setdefault(tuple(features[feature].notna()), []).append(feature)
        for place, pattern in enumerate(sorted(alike, key=sum, reverse=True)):
            step = f"{name}:{place}" if place else str(name)
            steps[step] = {"provides": alike[pattern]} | (
                {"requires": [str(name)]} if place else {}
            )
    return steps


def _algorithm_runs(study: Study, scores: pd.DataFrame) -> pd.DataFrame:
    """A column for the leading measure, for others that all its datasets have, and the status."""
    task = scores["task"].iloc[0]
    own = BaselevelStage().section(study).tasks if study.config.datasets else []
    listed = [name for section in own if section.task == task for name in section.measures]
    covered = scores.dropna(subset="value").groupby("measure")["dataset"].agg(frozenset)
    order = [*dict.fromkeys([*filter(covered.__contains__, listed), *covered.index])]
    leading = max(order, key=lambda name: len(covered[name]))
    measures = [name for name in order if covered[name] >= covered[leading]]
    scores = scores[scores["dataset"].isin(covered[leading])].set_index(["dataset", "algorithm"])
    entrants = [scores.index.unique(level) for level in (0, 1)]
    index = pd.MultiIndex.from_product(entrants, names=["instance_id", "algorithm"])
    runs = pd.DataFrame(index=index)
    for name in measures:
        rows = scores[scores["measure"] == name]
        values = rows["value"].reindex(index)
        worst = values.groupby(level=0).transform(
            "min" if rows["higher_is_better"].all() else "max"
        )
        runs[name] = values.fillna(worst)
    causes = {}
    if own:
        ended = study.read(RUNS).to_pandas().query("task == @task and status in @_STATUSES")
        causes = {(r.dataset, r.algorithm): _STATUSES[r.status] for r in ended.itertuples()}
    failed = scores.loc[scores["measure"] == leading, "failed"].to_dict()
    return runs.assign(
        runstatus=[
            causes.get(run, "other")
            if failed.get(run)
            else "ok"
            if run in failed
            else "not_applicable"
            for run in index
        ]
    )


def _arff(kind: str, scenario: str, table: pd.DataFrame) -> str:
    rows = table.rename_axis(["instance_id", *table.index.names[1:]]).reset_index()
    rows.insert(1, "repetition", 1)
    statuses = "not_applicable" if kind == "algorithm_runs" else "presolved"
    lines = [f"@RELATION {kind.upper()}_cfmeta-{scenario}", ""]
    for name, column in rows.items():
        if name in ("instance_id", "algorithm"):
            values = "STRING"
        elif pd.api.types.is_numeric_dtype(column):
            values = "NUMERIC"
        else:
            values = f"{{ok, timeout, memout, {statuses}, crash, other}}"
        lines.append(f"@ATTRIBUTE {_cell(name)} {values}")
    data = (",".join(map(_cell, row)) for row in rows.itertuples(index=False, name=None))
    return "\n".join([*lines, "", "@DATA", *data, ""])


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "?" if math.isnan(value) else repr(value)
    name = _ascii(value)
    return name if name.replace("_", "").isalnum() else f"'{name}'"


def _ascii(name: Any) -> str:
    return quote(name, safe="@()=+:")
