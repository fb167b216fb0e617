"""User predictors and neighbour scores by name. A new one is a function, and a line here.

The first paragraph of the function's docstring describes it to users.
"""

from collections.abc import Callable
from typing import Any

from cfmeta.arrays import Floats
from cfmeta.registry import Registry

USERS_VERSION = 2
"""Raise this whenever the same data and settings would give other user-level results."""

_PREDICTORS = {
    "count": "profiles:count",
    "mean": "profiles:mean",
    "std": "profiles:deviation",
    "entropy": "clarity:entropy",
    "RatUser": "kernel_clarity:rat_user",
    "RatItem": "kernel_clarity:rat_item",
    "ItemSimple": "clarity:item_simple",
    "ItemUser": "kernel_clarity:item_user",
    "IRUser": "kernel_clarity:ir_user",
    "IRItem": "kernel_clarity:ir_item",
    "IRUserItem": "kernel_clarity:ir_user_item",
    "Frequency": "clarity:frequency",
    "TimeSimple": "temporal:time_simple",
    "ItemTime": "temporal:item_time",
    "ItemPriorTime": "temporal:item_prior_time",
    "autocorrelation": "temporal:autocorrelation",
    "average_count": "profiles:average_count",
    "degree": "social:degree",
    "neighbour_degree": "social:neighbour_degree",
    "betweenness": "social:betweenness",
    "clustering": "social:clustering",
    "ego_components": "social:ego_components",
    "HITS": "social:hits",
    "PageRank": "social:pagerank",
    "two_hop": "social:two_hop",
}
PREDICTORS: Registry[Callable[..., Floats]] = Registry(
    "predictor", {name: f"cfmeta.users.{path}" for name, path in _PREDICTORS.items()}
)
"""Each takes `Evidence` and gives a value for every user of its `rows`, or raises `Skipped`."""

TRAINING_PERFORMANCE, COMBINED = "training_performance", "combined"
OF_AN_ALGORITHM = {
    TRAINING_PERFORMANCE: "The algorithm's performance for the user on validation rows.",
    COMBINED: "A regression of validation performance on the other predictors, fitted on other "
    "users.",
}
"""The predictors that differ between algorithms, designs and measures."""

_GAMMAS = {
    "mutual_information": "mutual_information",
    "profile_trust": "profile_trust",
    "expertise": "expertise",
    "trustworthiness": "trustworthiness",
    "global_trust_deviation": "global_trust_deviation",
    TRAINING_PERFORMANCE: "training_performance",
    "overlap": "overlap",
    "Herlocker": "herlocker",
    "McLaughlin": "mclaughlin",
    "trust_deviation": "trust_deviation",
    "item_trust": "item_trust",
}
GAMMAS: Registry[Callable[..., Any]] = Registry(
    "neighbour score", {name: f"cfmeta.users.gammas:{path}" for name, path in _GAMMAS.items()}
)
"""Each takes a `Neighbourhood` and gives a `Gamma`. Any of `PREDICTORS` can serve as one too."""
