"""The metalearn stage's tables."""

from cfmeta.stages.result_table import ColumnType, ResultTable


def _key(*more: str) -> dict[str, ColumnType]:
    names = ("task", "design", "target", "features", "learner", "validation", *more)
    return {name: "int64" if name == "threshold" else "string" for name in names}


def _numbers(*names: str) -> dict[str, ColumnType]:
    return {name: "int64" if name == "count" else "float64" for name in names}


METALEVEL = ResultTable(
    "metalevel",
    _key("dataset", "measure", "threshold"),
    {"family": "string", **_numbers("value", "baseline")},
)
PREDICTIONS = ResultTable(
    "metalevel_predictions",
    _key("dataset", "algorithm"),
    {"family": "string", **_numbers("predicted_rank", "true_rank"), "chosen": "string"},
)
SUMMARY = ResultTable(
    "metalevel_summary",
    _key("measure", "threshold", "over"),
    _numbers(
        "mean", "low", "high", "sd", "count", "difference", "difference_low", "difference_high"
    ),
)
TESTS = ResultTable(
    "metalevel_tests",
    _key("measure", "over"),
    _numbers("mean_rank", "statistic", "p_value", "critical_difference", "count"),
)
METALEVEL_RUNS = ResultTable(
    "metalevel_runs",
    _key(),
    {
        **dict.fromkeys(("status", "reason", "base", "parameters"), "string"),
        "uses_features": "bool",
        "seconds": "float64",
    },
)
