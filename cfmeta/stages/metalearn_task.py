"""The metalearning task: one learner, validated on one target."""

import functools
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from cfmeta.arrays import Floats, Mask
from cfmeta.metalearning.embedding import embed
from cfmeta.metalearning.learners import LEARNERS
from cfmeta.metalearning.measures import measure_all
from cfmeta.metalearning.targets import Target
from cfmeta.metalearning.validation import Metadata, Validation

# Raise this when preprocessing, validation, embeddings or measures would give other results.
METALEARN_VERSION = 1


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
    """Every held-out ranking, and each measure of it and of AVG's ranking."""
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
    return {
        "ranks": predictions.ranks,
        "chosen": predictions.parameters,
        "values": measure_all(target, predictions.ranks, average),
        "baseline": measure_all(target, average, average),
    }


@functools.lru_cache(maxsize=512)
def _embedding(graphs_json: str, train: tuple[bool, ...], size: int, seed: int) -> Floats:
    """One fold's embedding serves every learner and target."""
    return embed(json.loads(graphs_json), np.array(train), size, seed)
