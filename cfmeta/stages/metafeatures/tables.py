"""The metafeatures stage's tables."""

from cfmeta.stages.result_table import ResultTable

METAFEATURES = ResultTable(
    "metafeatures",
    {"dataset": "string", "set": "string", "feature": "string"},
    {"value": "float64"},
)
METAFEATURE_RUNS = ResultTable(
    "metafeature_runs",
    {"dataset": "string", "set": "string"},
    {"status": "string", "reason": "string", "seconds": "float64"},
)
LANDMARKERS = ResultTable(
    "landmarkers",
    dict.fromkeys(("dataset", "task", "design", "algorithm", "measure"), "string"),
    {"value": "float64"},
)
GRAPH_LABELS = ResultTable(
    "graph_labels",
    {"dataset": "string", "theta": "int64", "depth": "int64", "label": "string"},
    {"count": "int64"},
)
