"""The stages by name, in the order that `run` takes them."""

from typing import Any

from cfmeta.registry import Registry
from cfmeta.stages.stage import Stage

_PATHS = {
    "datasets": "datasets:DatasetsStage",
    "baselevel": "baselevel.stage:BaselevelStage",
    "metafeatures": "metafeatures.stage:MetafeaturesStage",
    "metadataset": "metadataset.stage:MetadatasetStage",
    "metalearn": "metalearn.stage:MetalearnStage",
    "predictors": "user_level.predictors:PredictorsStage",
    "ensembles": "user_level.ensembles:EnsemblesStage",
    "neighbours": "user_level.neighbours:NeighboursStage",
    "report": "report.stage:ReportStage",
}

STAGES: Registry[type[Stage[Any]]] = Registry(
    "stage", {name: f"cfmeta.stages.{path}" for name, path in _PATHS.items()}
)

DEFAULT_STAGES = ("baselevel", "metafeatures", "metadataset", "metalearn")
"""What a config without stage sections runs, before the report."""
