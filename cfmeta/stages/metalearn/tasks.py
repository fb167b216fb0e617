"""The metalearning task: one learner, validated on one target."""

import functools
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Floats, Mask
from cfmeta.metalearning.embedding import embed
from cfmeta.metalearning.learners import LEARNERS
from cfmeta.metalearning.measures import measure_all
from cfmeta.metalearning.targets import Target
from cfmeta.metalearning.validation import HeldOutRankings, Metadata, Validation


def validate_learner(
    learner: dict[str, Any],
    validation: dict[str, Any],
    groups: Sequence[str],
    target: Target,
    features: Floats | None = None,
    landmarkers: Floats | None = None,
    graphs: Sequence[dict[str, int]] | None = None,
    sigma: int = 0,
) -> dict[str, Any]:
    nested = Validation(**validation)
    graphs_json = json.dumps(graphs)

    def embedded(train: Mask) -> Floats:
        return _embedding(graphs_json, tuple(train.tolist()), sigma, nested.seed)

    predictions = nested.predict(
        LEARNERS[learner["base"]](**learner["parameters"]),
        Metadata.of(target, groups, features, landmarkers),
        learner["tuning"],
        embedded if graphs else None,
    )
    average = nested.predict(LEARNERS["AVG"](), Metadata.of(target, groups)).ranks
    return task_result(target, predictions, average)


def task_result(target: Target, predictions: HeldOutRankings, average: Floats) -> dict[str, Any]:
    """Every held-out ranking, and each measure of it and of AVG's ranking.

    The bulk is in tables, one dataset after another, which a run with nothing to do never decodes.
    """
    values, baseline = (measure_all(target, each, average) for each in (predictions.ranks, average))
    return {
        "chosen": [json.dumps(parameters) for parameters in predictions.parameters],
        "ranks": _flat(predicted_rank=predictions.ranks),
        "thresholds": {
            name: each.shape[1] if each.ndim > 1 else 0 for name, each in values.items()
        },
        "measures": _flat(
            value=np.column_stack(list(values.values())),
            baseline=np.column_stack(list(baseline.values())),
        ),
    }


def _flat(**matrices: Floats) -> pa.Table:
    return pa.table({name: matrix.ravel() for name, matrix in matrices.items()})


@functools.lru_cache(maxsize=512)
def _embedding(graphs_json: str, train: tuple[bool, ...], size: int, seed: int) -> Floats:
    """One fold's embedding serves every learner and target."""
    return embed(json.loads(graphs_json), np.array(train), size, seed)
