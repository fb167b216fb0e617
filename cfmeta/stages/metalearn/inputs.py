"""What metalearning tasks read, from the metadataset's tables."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from cfmeta.arrays import Floats
from cfmeta.errors import InputError
from cfmeta.grids import grid_points, variant_name
from cfmeta.metafeatures.sets import COMPREHENSIVE
from cfmeta.metalearning.problems import Problem, matching
from cfmeta.registry import unknown_name
from cfmeta.runner.task import Input, content_key
from cfmeta.stages.config.metalearn import CF2VEC, FeaturesEntry
from cfmeta.stages.metadataset.tables import LANDMARKER_RANKS, MEAN_SCORES, METADATASET, METATARGETS
from cfmeta.stages.metafeatures.stage import MetafeaturesStage
from cfmeta.stages.metafeatures.tables import GRAPH_LABELS
from cfmeta.stages.result_table import ResultTable
from cfmeta.stages.study import Study


@dataclass(frozen=True)
class Features:
    """One name of the `features` column, for the datasets of one problem."""

    name: str
    described: int = 0
    """How many of the datasets have any of these features."""
    inputs: dict[str, Input] = field(default_factory=dict)
    parameters: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class StoredProblem:
    labels: dict[str, str]
    problem: Problem
    landmarkers: Floats

    @cached_property
    def target(self) -> Input:
        target = self.problem.target
        parts = [
            [name, part.higher_is_better, _array_key(part.scores())]
            for name, part in target.measures.items()
        ]
        return Input(content_key([_array_key(target.ranks), parts]), partial(_same, target))


def array_input(values: Floats) -> Input:
    return Input(_array_key(values), partial(_same, values))


class MetadatasetReader:
    def __init__(self, study: Study) -> None:
        self._study = study

    def problems(self) -> Iterator[StoredProblem]:
        scores, landmarkers = self._rows(MEAN_SCORES), self._rows(LANDMARKER_RANKS)
        targets = self._rows(METATARGETS)[["task", "design", "target", "measures"]]
        for task, design, target, measures in sorted(set(targets.itertuples(index=False))):
            problem = Problem.of(matching(scores, task=task, design=design), json.loads(measures))
            labels = {"task": task, "design": design, "target": target}
            ranks = problem.matrix(matching(landmarkers, **labels), "rank")
            yield StoredProblem(labels, problem, ranks)

    def default_entries(self) -> list[FeaturesEntry]:
        return [FeaturesEntry(name=name) for name in self._set_names]

    def features(self, entry: FeaturesEntry, datasets: list[str]) -> Iterator[Features]:
        for name in entry.members:
            if name not in self._set_names:
                problem = unknown_name("metafeature set", name, self._set_names)
                raise InputError(
                    f"metalearn: {problem}; add it to `metafeatures.sets` or import it"
                )
        if entry.members == (CF2VEC,) and CF2VEC not in self._sets:
            yield from self._embeddings(entry, datasets)
            return
        members = [self._sets.keys() & {name} or COMPREHENSIVE for name in entry.members]
        blocks = [
            self._sets[name].reindex(datasets).to_numpy(np.float64)
            for name in sorted({name for names in members for name in names})
        ]
        values = np.ascontiguousarray(np.hstack(blocks))
        known = np.isfinite(values)
        inputs = {"features": array_input(values[:, known.any(axis=0)])}
        yield Features(entry.name, int(known.any(axis=1).sum()), inputs)

    def _embeddings(self, entry: FeaturesEntry, datasets: list[str]) -> Iterator[Features]:
        stored = MetafeaturesStage().section(self._study)
        grid = {"theta": entry.theta or stored.theta, "delta": entry.delta or stored.delta}
        grid = {
            key: tuple(sorted(set(values)))
            for key, values in (grid | {"sigma": entry.sigma}).items()
        }
        for point in grid_points(grid):
            if point["theta"] not in stored.theta or point["delta"] > max(stored.delta):
                raise InputError(
                    f"metalearn: no labels are stored for theta {point['theta']} and delta "
                    f"{point['delta']}; add them to the metafeatures section"
                )
            graphs: dict[str, dict[str, int]] = {name: {} for name in datasets}
            for dataset, theta, depth, label, count in self._graph_labels:
                if theta == point["theta"] and depth <= point["delta"] and dataset in graphs:
                    graphs[dataset][f"{depth}:{label}"] = count
            counts = list(graphs.values())
            yield Features(
                variant_name(entry.name, {k: v for k, v in point.items() if len(grid[k]) > 1}),
                sum(map(bool, counts)),
                {"graphs": Input(content_key(counts), partial(_same, counts))},
                point,
            )

    @cached_property
    def _set_names(self) -> list[str]:
        names = set(self._sets)
        if names.issuperset(COMPREHENSIVE):
            names.add("CM")
        return sorted(names | {CF2VEC} if self._graph_labels else names)

    @cached_property
    def _sets(self) -> dict[str, pd.DataFrame]:
        return {
            str(name): rows.pivot(index="dataset", columns="feature", values="value")
            for name, rows in self._rows(METADATASET).groupby("set")
        }

    @cached_property
    def _graph_labels(self) -> list[tuple[Any, ...]]:
        if not self._study.config.datasets:
            return []
        return list(self._rows(GRAPH_LABELS).itertuples(index=False))

    def _rows(self, table: ResultTable) -> pd.DataFrame:
        rows: pd.DataFrame = self._study.read(table).to_pandas()
        return rows


def _array_key(values: Floats) -> str:
    # NaN has many bit patterns.
    content = np.nan_to_num(values, nan=np.inf).tobytes()
    return hashlib.sha256(repr(values.shape).encode() + content).hexdigest()[:32]


def _same(value: Any) -> Any:
    return value
