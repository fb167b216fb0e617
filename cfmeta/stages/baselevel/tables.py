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
    values=dict.fromkeys(("value", "warm_value", "chance", "standard_error"), "float64"),
)
USER_SCORES = ResultTable("user_scores", {**BASELEVEL.key, "user": "string"}, {"value": "float64"})
ACTIVITY = ResultTable(
    "activity", {**BASELEVEL.key, "least_rows": "int64"}, {"users": "int64", "value": "float64"}
)
FOLDS = ResultTable(
    "folds",
    key={"dataset": "string", "task": "string", "split": "string", "fold": "int64"},
    values={
        "train_rows": "int64",
        **{
            f"{kind}_{of}": "int64"
            for of in ("rows", "users", "items")
            for kind in ("test", "cold")
        },
        "least_positive": "float64",
        "least_relevant": "float64",
    },
)
TUNING = ResultTable(
    "tuning",
    key={
        **dict.fromkeys(("dataset", "task", "algorithm", "split"), "string"),
        "fold": "int64",
        "trial": "int64",
    },
    values={
        **dict.fromkeys(("parameters", "design", "measure"), "string"),
        "value": "float64",
        "reason": "string",
        "seconds": "float64",
        "chosen": "bool",
        "edges": "string",
    },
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
        "tune_seconds": "float64",
        "score_seconds": "float64",
        "base": "string",
        "parameters": "string",
        "tuned": "string",
        "notes": "string",
    },
)
