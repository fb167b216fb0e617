"""From the joined scores to targets and their tables."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cfmeta.metalearning.problems import Problem, Record, group_by
from cfmeta.metalearning.targets import PARETO
from cfmeta.stages.config.metadataset import MetadatasetSection
from cfmeta.stages.metadataset.joining import gather
from cfmeta.stages.metadataset.stage import MetadatasetStage
from cfmeta.stages.metadataset.tables import LANDMARKER_RANKS, MEAN_SCORES, METADATASET, METATARGETS
from cfmeta.stages.stage import Assembled, Finished
from cfmeta.stages.study import Study


def assemble(study: Study, finished: Finished) -> Assembled:
    metadata = gather(study)
    landmarkers = group_by(metadata.landmarkers, "task", "design")
    targets: list[Record] = []
    landmarker_ranks: list[Record] = []
    for (task, design, name), measures, scores in _targets(
        MetadatasetStage().section(study), metadata.scores
    ):
        problem = Problem.of(scores, measures)
        if not problem.datasets:
            continue
        labels = {
            "task": task,
            "design": design,
            "target": name,
            "measures": json.dumps(measures),
        }
        ranks = problem.landmarker_ranks(landmarkers.get((task, design), []))
        targets += _rows(problem, labels, rank=problem.target.ranks, score=problem.target.scores)
        landmarker_ranks += _rows(problem, labels, rank=ranks)
    return {
        MEAN_SCORES: metadata.scores,
        METATARGETS: targets,
        LANDMARKER_RANKS: landmarker_ranks,
        METADATASET: metadata.features,
    }


def _targets(
    section: MetadatasetSection, scores: Sequence[Record]
) -> Iterator[tuple[tuple[str, str, str], list[str], list[Record]]]:
    """Each task, design and target, with its measures and the scores to build it from."""
    section.require_among({row["measure"] for row in scores})
    for (task, design), rows in group_by(scores, "task", "design").items():
        present = {row["measure"] for row in rows}
        # Fronts over measures that only further sources bring would leave the nearest one out.
        nearest = min(row["source"] for row in rows)
        usual = sorted({row["measure"] for row in rows if row["source"] == nearest})
        traded = sorted(present.intersection(section.pareto or ())) or usual
        for name in dict.fromkeys(section.targets or [*usual, *[PARETO] * (len(traded) > 1)]):
            if name == PARETO or name in present:
                yield (task, design, name), traded if name == PARETO else [name], rows


def _rows(problem: Problem, labels: Record, **columns: Any) -> Iterator[Record]:
    for row, column in np.argwhere(np.isfinite(columns["rank"])).tolist():
        yield {
            **labels,
            **{name: float(values[row, column]) for name, values in columns.items()},
            "dataset": problem.datasets[row],
            "family": problem.families[row],
            "algorithm": problem.algorithms[column],
        }
