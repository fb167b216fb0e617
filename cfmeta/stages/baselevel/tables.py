"""The baselevel's tables."""

from cfmeta.stages.result_table import ResultTable

BASELEVEL = ResultTable(
    "baselevel",
    key={
        "dataset": "string",
        "task": "string",
        "algorithm": "string",
        "design": "string",
        "fold": "int64",
        "measure": "string",
    },
    values={"value": "float64"},
)

# A run's own row has an empty design. A design that it had to skip gets a row besides.
RUNS = ResultTable(
    "runs",
    key={
        "dataset": "string",
        "task": "string",
        "algorithm": "string",
        "split": "string",
        "fold": "int64",
        "design": "string",
    },
    values={
        "status": "string",
        "reason": "string",
        "fit_seconds": "float64",
        "score_seconds": "float64",
        "base": "string",
        "parameters": "string",
        "notes": "string",
    },
)
