"""The baselevel's task, which only workers import."""

from typing import Any

from cfmeta.algorithms.variants import candidates_from
from cfmeta.datasets.dataset import Dataset
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.trial import evaluate


def run_trial(
    dataset: Dataset, algorithm: dict[str, Any], protocol: dict[str, Any], fold: int
) -> dict[str, Any]:
    """Fit one algorithm on one fold, and take every measure under every design."""
    candidates = candidates_from(algorithm)
    tried = candidates if len(candidates) > 1 else candidates[0]
    evaluation = evaluate(dataset, tried, Protocol.model_validate(protocol), fold)
    return {
        "values": [[*key, value] for key, value in evaluation.values.items()],
        "skipped": evaluation.skipped,
        "fit_seconds": evaluation.fit_seconds,
        "score_seconds": evaluation.score_seconds,
        "notes": evaluation.notes,
        "parameters": candidates[evaluation.chosen or 0].model_dump_json(),
    }
