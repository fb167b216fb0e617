"""The tables of the user-level stages: `predictors`, `ensembles` and `neighbours`.

As in the baselevel, every row is of one fold, and the rating task has the design "".
"""

from cfmeta.stages.result_table import ColumnType, ResultTable


def _key(*names: str) -> dict[str, ColumnType]:
    return {name: "int64" if name in ("fold", "k") else "string" for name in names}


# `low` and `high` bound a 95% interval; `users` is the size of the sample.
_CORRELATION: dict[str, ColumnType] = {
    "value": "float64",
    "low": "float64",
    "high": "float64",
    "users": "int64",
}


def _runs(name: str) -> ResultTable:
    """How each task ended, with an empty `part`, and each predictor or design that it left out."""
    return ResultTable(
        name,
        key=_key("dataset", "task", "subject", "split", "fold", "part"),
        values={"status": "string", "reason": "string", "seconds": "float64", "notes": "string"},
    )


# `coefficient` is pearson, spearman or kendall, or partial_pearson and so on, given `count`.
PREDICTORS = ResultTable(
    "predictors",
    key=_key(
        "dataset", "task", "design", "algorithm", "predictor", "measure", "coefficient", "fold"
    ),
    values=_CORRELATION,
)
USER_PREDICTORS = ResultTable(
    "user_predictors",
    key=_key("dataset", "split", "fold", "predictor", "user"),
    values={"value": "float64"},
)
# The last two columns are the predictors that belong to one algorithm, design and measure.
USER_PERFORMANCE = ResultTable(
    "user_performance",
    key=_key("dataset", "task", "algorithm", "design", "split", "fold", "measure", "user"),
    values={"value": "float64", "training_performance": "float64", "combined": "float64"},
)
PREDICTOR_RUNS = _runs("predictor_runs")

# `method` is `alone:NAME` for each member, then equal (the static 0.5 mix), best_static, dynamic,
# learnt or oracle. Only the oracle `uses_test` rows to set its weights. `weights` lists the
# members' mean weights. `sign` is 1 or −1; of more than two members, `predictor` lists one each,
# with its sign, and the weighting is `shares`.
ENSEMBLES = ResultTable(
    "ensembles",
    key=_key("dataset", "ensemble", "design", "method", "measure", "fold"),
    values={
        "value": "float64",
        "chance": "float64",
        "uses_test": "bool",
        "normalisation": "string",
        "weighting": "string",
        "predictor": "string",
        "predictor_normalisation": "string",
        "sign": "int64",
        "weights": "string",
    },
)
# Paired two-sided Wilcoxon tests over users; `difference` is the method less the baseline.
ENSEMBLE_TESTS = ResultTable(
    "ensemble_tests",
    key=_key("dataset", "ensemble", "design", "method", "baseline", "measure", "fold"),
    values={"difference": "float64", "p_value": "float64", "users": "int64"},
)
# The thesis's two conditions: members of similar `performance`, and different Pearson
# `correlation`s of a predictor with their per-user performance. Both are of the test rows.
ENSEMBLE_CONDITIONS = ResultTable(
    "ensemble_conditions",
    key=_key("dataset", "ensemble", "design", "algorithm", "predictor", "measure", "fold"),
    values={"performance": "float64", "correlation": "float64", "chosen": "bool"},
)
ENSEMBLE_RUNS = _runs("ensemble_runs")

# `gamma` scores neighbours, `selection` is f_neigh and `aggregation` f_agg. Resnick's baseline
# has the gamma "none", and "similarity" for both. The selection `above_mean` has the k 0.
NEIGHBOURS = ResultTable(
    "neighbours",
    key=_key(
        "dataset", "task", "design", "gamma", "selection", "aggregation", "k", "measure", "fold"
    ),
    values={"value": "float64", "chance": "float64"},
)
NEIGHBOUR_GOODNESS = ResultTable(
    "neighbour_goodness",
    key=_key("dataset", "gamma", "coefficient", "fold"),
    values=_CORRELATION,
)
NEIGHBOUR_RUNS = _runs("neighbour_runs")
