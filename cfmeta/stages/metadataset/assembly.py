"""From the joined scores to targets and their tables."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cfmeta.metalearning.problems import Problem, matching
from cfmeta.metalearning.targets import PARETO
from cfmeta.stages.config.metadataset import MetadatasetSection
from cfmeta.stages.metadataset.joining import gather
from cfmeta.stages.metadataset.stage import MetadatasetStage
from cfmeta.stages.metadataset.tables import LANDMARKER_RANKS, MEAN_SCORES, METADATASET, METATARGETS
from cfmeta.stages.stage import Assembled, Finished
from cfmeta.stages.study import Study


def assemble(study: Study, finished: Finished) -> Assembled:
    metadata = gather(study)
    targets: list[dict[str, Any]] = []
    landmarker_ranks: list[dict[str, Any]] = []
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
        ranks = problem.landmarker_ranks(matching(metadata.landmarkers, task=task, design=design))
        targets += _rows(problem, labels, rank=problem.target.ranks, score=problem.target.scores)
        landmarker_ranks += _rows(problem, labels, rank=ranks)
    return {
        MEAN_SCORES: metadata.scores,
        METATARGETS: targets,
        LANDMARKER_RANKS: landmarker_ranks,
        METADATASET: metadata.features,
    }


def _targets(
    section: MetadatasetSection, scores: pd.DataFrame
) -> Iterator[tuple[tuple[str, str, str], list[str], pd.DataFrame]]:
    """Each task, design and target, with its measures and the scores to build it from."""
    section.require_among(set(scores["measure"]))
    for (task, design), rows in scores.groupby(["task", "design"]):
        present = set(rows["measure"])
        # Fronts over measures that only further sources bring would leave the nearest one out.
        usual = sorted(set(matching(rows, source=rows["source"].min())["measure"]))
        traded = sorted(present.intersection(section.pareto or ())) or usual
        for name in dict.fromkeys(section.targets or [*usual, *[PARETO] * (len(traded) > 1)]):
            if name == PARETO or name in present:
                yield (str(task), str(design), name), traded if name == PARETO else [name], rows


def _rows(problem: Problem, labels: dict[str, str], **columns: Any) -> Iterator[dict[str, Any]]:
    for row, column in np.argwhere(np.isfinite(columns["rank"])).tolist():
        yield {
            **labels,
            **{name: float(values[row, column]) for name, values in columns.items()},
            "dataset": problem.datasets[row],
            "family": problem.families[row],
            "algorithm": problem.algorithms[column],
        }
