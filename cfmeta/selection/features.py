"""The few numbers by which datasets are compared, all derived from the RM metafeatures."""

from collections.abc import Mapping

import numpy as np

from cfmeta.algorithms.base import TaskName
from cfmeta.arrays import Floats
from cfmeta.datasets.dataset import Dataset
from cfmeta.metafeatures.sets import SETS

Features = Mapping[str, float | None]


def describe_dataset(dataset: Dataset) -> dict[str, float | None]:
    return SETS["RM"].extract(dataset.interactions, 0)


def value(features: Features, name: str) -> float:
    """A metafeature, with 0 for an undefined spread or skew."""
    return float(np.nan_to_num(features.get(name) or 0.0))


def coordinates(features: Features, task: TaskName) -> dict[str, float]:
    """Where a dataset lies, by name. Shifting or scaling the ratings moves nothing."""
    place = {
        f"number of {size}": np.log(value(features, f"dataset.{size}"))
        for size in ("users", "items")
    }
    place["density"] = np.log(value(features, "dataset.interactions")) - sum(place.values())
    for side in ("user", "item"):
        place[f"mean rows per {side}"] = np.log(value(features, f"{side}.count.mean"))
        place[f"median rows per {side}"] = np.log(value(features, f"{side}.count.median"))
        place[f"inequality of {side}s"] = value(features, f"{side}.count.gini")
    share_of_top = value(features, "item.count.max") / value(features, "dataset.users")
    place["reach of the top item"] = np.log(share_of_top)
    spread = value(features, "dataset.ratings.sd")
    if task == "rating":
        place["skew of the ratings"] = np.arcsinh(value(features, "dataset.ratings.skewness"))
        for side in ("user", "item"):
            place[f"spread of {side}s' means"] = value(features, f"{side}.mean.sd") / (spread or 1)
    return {name: float(number) for name, number in place.items()}


def unit(features: Features, measure: str) -> float:
    """What a measure is divided by to compare datasets with different rating scales."""
    spread = value(features, "dataset.ratings.sd") or 1.0
    span = value(features, "dataset.ratings.max") - value(features, "dataset.ratings.min")
    units = {"RMSE": spread, "MAE": spread, "MSE": spread**2, "NMAE": spread / (span or 1)}
    return units.get(measure, 1.0)


def matrix(features: list[Features], task: TaskName) -> Floats:
    return np.array([list(coordinates(each, task).values()) for each in features])
