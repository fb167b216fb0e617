"""The stage that describes each dataset by its metafeatures."""

from cfmeta.stages.tables import Table

METAFEATURES = Table(
    "metafeatures",
    {"dataset": "string", "set": "string", "feature": "string"},
    {"value": "float64"},
)
METAFEATURE_RUNS = Table(
    "metafeature_runs",
    {"dataset": "string", "set": "string"},
    {"status": "string", "reason": "string", "seconds": "float64"},
)
LANDMARKERS = Table(
    "landmarkers",
    dict.fromkeys(("dataset", "task", "design", "algorithm", "measure"), "string"),
    {"value": "float64"},
)
GRAPH_LABELS = Table(
    "graph_labels",
    {"dataset": "string", "theta": "int64", "depth": "int64", "label": "string"},
    {"count": "int64"},
)
