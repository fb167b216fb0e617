"""The metadataset stage's tables."""

from cfmeta.stages.result_table import ResultTable

MEAN_SCORES = ResultTable(
    "mean_scores",
    dict.fromkeys(("dataset", "task", "design", "algorithm", "measure"), "string"),
    {"family": "string", "value": "float64", "failed": "bool", "higher_is_better": "bool"},
)
METATARGETS = ResultTable(
    "metatargets",
    dict.fromkeys(("dataset", "task", "design", "target", "algorithm"), "string"),
    {"rank": "float64", "score": "float64", "family": "string", "measures": "string"},
)
LANDMARKER_RANKS = ResultTable("landmarker_ranks", METATARGETS.key, {"rank": "float64"})
METADATASET = ResultTable(
    "metadataset", dict.fromkeys(("dataset", "set", "feature"), "string"), {"value": "float64"}
)
