"""The metafeatures stage's tasks, which only workers import."""

from functools import partial
from typing import Any

from cfmeta.algorithms.shared import shared
from cfmeta.datasets.dataset import Dataset
from cfmeta.metafeatures.graph import labels
from cfmeta.metafeatures.landmarkers import sample_dataset
from cfmeta.metafeatures.sets import SETS
from cfmeta.metafeatures.timing import timed
from cfmeta.stages.baselevel.tasks import run_trial


def extract_set(dataset: Dataset, name: str, seed: int) -> dict[str, Any]:
    features, seconds = timed(SETS[name].extract, dataset.interactions, seed)
    return {"features": features, "seconds": seconds}


def extract_labels(dataset: Dataset, seed: int, thetas: list[int], delta: int) -> dict[str, Any]:
    extract = partial(labels.graph_labels, thetas=thetas, delta=delta)
    counts, seconds = timed(extract, dataset.interactions, seed)
    return {"labels": counts, "seconds": seconds}


def run_landmarker(
    dataset: Dataset, sample: dict[str, Any], protocol: dict[str, Any], **trial: Any
) -> dict[str, Any]:
    if protocol["split"]["method"] == "given":
        # A test file is what the metafeatures are meant to foretell.
        protocol = {**protocol, "split": {**protocol["split"], "method": "holdout"}}
    key = ("landmarker sample", *sorted(sample.items()))
    drawn = shared(dataset.interactions, key, lambda: sample_dataset(dataset, **sample))
    return run_trial(drawn, protocol=protocol, per_user=False, **trial)
