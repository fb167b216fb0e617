"""The task that judges rankings made elsewhere, which only workers import."""

import copy
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.column import Column
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.ids import find_ids
from cfmeta.datasets.numbers import read_numbers
from cfmeta.errors import InputError, Skipped
from cfmeta.evaluation.designs import AllRelevant
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.trial import Evaluation, judge_for
from cfmeta.jit import working_clock
from cfmeta.spreadsheets import FORMULA
from cfmeta.stages.baselevel.tasks import trial_result
from cfmeta.stages.inputs.named_columns import named_columns, reading_table
from cfmeta.stages.inputs.survey import file_hash

_ALIASES = {"user_id": "user", "item_id": "item", "user_id:token": "user", "item_id:token": "item"}


def read_rankings(path: Path, planned_hash: str, load_dataset: Callable[[], Dataset]) -> csr_array:
    """Each listed pair's place among its user's, counted up from the last, under the codes."""
    dataset = load_dataset()
    with reading_table(path):
        columns = named_columns(path, ["user", "item"], ["rank", "score"], _ALIASES)
        order = columns.get("rank") or columns.get("score")
        if order is None:
            raise InputError("no rows with a `rank` or a `score`")
        merits = read_numbers(order, None)
        if not (is_finite := np.isfinite(merits)).all():  # Libraries hide items with -inf.
            order.refuse(~is_finite & ~order.matching(r"[-+]?inf(inity)?"), "{} is not a number")
            merits[order.matching("-inf.*")] = -np.inf
        merits *= -1 if "rank" in columns else 1
        users, items = (
            _codes(columns["user"], dataset.user_ids),
            _codes(columns["item"], dataset.item_ids),
        )
        rows = pd.DataFrame({"user": users, "item": items, "merit": merits})
        is_repeat = rows.duplicated(["user", "item"]).to_numpy()
        columns["item"].refuse(is_repeat, "{} is listed twice for one user")
    if file_hash(path) != planned_hash:
        raise InputError(f"{path} changed during the run; run again")
    # Unlike the scores, their places survive float32.
    places = rows.groupby("user")["merit"].rank(method="dense").to_numpy(np.float32)
    return csr_array((places, (users, items)), (len(dataset.user_ids), len(dataset.item_ids)))


def _codes(column: Column, ids: pa.Array) -> Codes:
    as_exported = pc.replace_substring_regex(ids, FORMULA, r"'\0", max_replacements=1)
    found = pc.coalesce(find_ids(column.texts, ids), find_ids(column.texts, as_exported))
    codes: Codes = found.fill_null(-1).to_numpy()[column.codes]
    column.refuse(codes < 0, "{} is not in the dataset; write the ids of the exported folds")
    return codes


def judge_rankings(
    dataset: Dataset,
    algorithm: dict[str, Any],
    protocol: dict[str, Any],
    fold: int,
    rankings: csr_array | None = None,
    per_user: bool | None = None,
) -> dict[str, Any]:
    if rankings is None:
        raise Skipped(f"there is no file {algorithm['missing']}")
    whole = judge_for(dataset, Protocol.model_validate(protocol), fold)
    judge, note = _within_reach(whole, _reach(rankings, whole))

    def scores(users: Codes) -> Floats32:
        places = rankings[users].toarray()
        return np.where(places > 0, places, np.float32(np.nan))

    start = working_clock()
    outcomes = judge.outcomes(scores)
    evaluation = Evaluation(
        per_user=judge.measured(outcomes),
        skipped=judge.skipped,
        fit_seconds=math.nan,
        tune_seconds=math.nan,
        score_seconds=working_clock() - start,
        notes=[*filter(None, [note]), *judge.notes],
        chosen=0,
        outcomes=outcomes,
    )
    return trial_result(judge, evaluation, per_user) | {"parameters": "{}"}


def _reach(rankings: csr_array, judge: Judge) -> float:
    """How many candidates nine in ten lists hold; infinite for a list of every trained item."""
    train = judge.fold.train
    listed, seen = rankings > 0, train.matrix(np.ones(len(train), np.bool_))
    lengths = (listed if judge.fold.seen_again else listed > seen).sum(axis=1)
    trained = judge.positives.item_counts > 0
    is_whole = (listed + seen)[:, trained].sum(axis=1) == trained.sum()
    judged = (listed.sum(axis=1) > 0) & (judge.judged_rows.user_counts > 0)
    if not judged.any():
        raise Skipped("the rankings list none of the fold's test users")
    return float(np.quantile(np.where(is_whole, np.inf, lengths)[judged], 0.1, method="lower"))


def _within_reach(judge: Judge, reach: float) -> tuple[Judge, str]:
    """Past a list's end, a measure would judge the order of popularity that fills it up."""
    if reach == math.inf:
        return judge, ""
    narrow, cause = copy.copy(judge), f"the imported lists hold only {reach:.0f} candidates"
    narrow.designs = {n: d for n, d in judge.designs.items() if isinstance(d, AllRelevant)}
    narrow.skipped = judge.skipped | dict.fromkeys(judge.designs.keys() - narrow.designs, cause)
    deep = [n for n, each in judge.measures.items() if each.k > reach and n != "coverage"]
    narrow.measures = {name: each for name, each in judge.measures.items() if name not in deep}
    if not narrow.designs or len(narrow.measures) == 1:
        raise Skipped(f"{cause}, too few for every measure and design")
    return narrow, f"{cause}, too few for {', '.join(deep)}" if deep else ""
