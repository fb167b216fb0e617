"""The stages by name, in the order that `run` takes them."""

from typing import Any

from cfmeta.registry import Registry
from cfmeta.stages.base import Stage

STAGES: Registry[type[Stage[Any]]] = Registry(
    "stage",
    {
        name: f"cfmeta.stages.{name}:{name.capitalize()}Stage"
        for name in (
            "datasets",
            "baselevel",
            "metafeatures",
            "metadataset",
            "metalearn",
            "predictors",
            "ensembles",
            "neighbours",
            "report",
        )
    },
)

DEFAULT_STAGES = ("baselevel", "metafeatures", "metadataset", "metalearn")
"""What a config without stage sections runs, before the report."""
