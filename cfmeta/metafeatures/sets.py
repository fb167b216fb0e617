"""The metafeature sets by name."""

from collections.abc import Iterator

from cfmeta.metafeatures.framework import MetafeatureSet
from cfmeta.registry import Registry

_PATHS = {
    "B": "related_work:B",
    "C": "related_work:C",
    "D": "related_work:D",
    "E": "related_work:E",
    "RM": "rating_matrix:RM",
    "GR": "graph.features:GR",
}

SETS: Registry[MetafeatureSet] = Registry(
    "metafeature set", {name: f"cfmeta.metafeatures.{path}" for name, path in _PATHS.items()}
)
"""The sets that need nothing but a dataset's rows."""

COMPREHENSIVE = ("RM", "SL", "GR")
"""The sets that CM selects from."""


def describe() -> Iterator[tuple[str, str, str]]:
    """Every set's name, with each feature's name and explanation."""
    for name in SETS:
        for feature, explanation in SETS[name].explanations().items():
            yield name, feature, explanation
