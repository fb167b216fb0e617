"""The report's one task, which fits the models behind the importance of metafeatures."""

from typing import Any

import pandas as pd

from cfmeta.metalearning.importance import FEWEST_DATASETS, by_every_method
from cfmeta.reports.parts import Results
from cfmeta.reports.subjects import subjects_of


def weigh_features(results: Results) -> dict[str, Any]:
    frames = [
        by_every_method(subject.problem, features).assign(task=subject.task, set=name)
        for subject in subjects_of(results)
        if len(subject.problem.datasets) >= FEWEST_DATASETS
        for name, features in subject.sets.items()
    ]
    return {"importance": pd.concat(frames).to_dict("list") if frames else {}}
