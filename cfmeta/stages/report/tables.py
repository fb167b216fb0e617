"""The report stage's table."""

from cfmeta.stages.result_table import ResultTable

COMPARISONS = ResultTable(
    "comparisons",
    dict.fromkeys(("dataset", "task", "design", "measure", "algorithm", "rival"), "string"),
    {
        **dict.fromkeys(("difference", "low", "high", "p", "p_adjusted"), "float64"),
        "users": "int64",
    },
)
