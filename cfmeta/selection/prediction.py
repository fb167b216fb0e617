"""Using the chosen algorithm: train on everything, and answer under the original ids."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.training import Trained, train_model
from cfmeta.arrays import Codes
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.ids import find_ids
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import InputError
from cfmeta.evaluation.judge import predict_ratings
from cfmeta.evaluation.positives import describe_positives, training_rows
from cfmeta.evaluation.protocol import Positives
from cfmeta.evaluation.ranker import top_items
from cfmeta.evaluation.suitability import require_rankable

log = logging.getLogger(__name__)

_USERS_AT_ONCE = 50_000


def top_lists(
    dataset: Dataset,
    algorithm: Algorithm,
    n: int = 10,
    positives: Positives = "liked",
    seed: int = 1,
    on_progress: Callable[[float], None] = lambda share: None,
) -> pa.Table:
    """Each user's best unseen items: columns user, rank, item and score.

    The score is null where the model had none and popularity decided.
    Once training is over, `on_progress` is told the share of users who have their lists.
    """
    rows = dataset.interactions
    require_rankable(dataset, positives if algorithm.task == "ranking" else "all")
    if algorithm.task == "rating":
        dataset.require_ratings()
    elif note := describe_positives(rows, positives):
        log.info("%s", note)
    trained = _train(algorithm, training_rows(algorithm, rows, positives), seed)
    parts = []
    for first in range(0, rows.n_users, _USERS_AT_ONCE):
        on_progress(first / rows.n_users)
        users = np.arange(first, min(first + _USERS_AT_ONCE, rows.n_users), dtype=np.int32)
        top = top_items(trained, dataset.seen, users, n, seed)
        columns = {
            "user": dataset.user_ids.take(top.users),
            "rank": top.ranks,
            "item": dataset.item_ids.take(top.items),
            "score": pa.array(top.scores, mask=np.isnan(top.scores)),
        }
        parts.append(pa.table(columns))
    return pa.concat_tables(parts)


def rate_pairs(
    dataset: Dataset, algorithm: Algorithm, users: pa.Array, items: pa.Array, seed: int = 1
) -> pa.Table:
    """A rating for each pair of ids, in order: columns user, item, rating and known.

    `known` is false where the user or the item is absent from the dataset.
    """
    if algorithm.task != "rating":
        raise InputError(f"{type(algorithm).__name__} ranks items and cannot predict ratings")
    dataset.require_ratings()
    rows = dataset.interactions
    user_codes, item_codes = _codes(users, dataset.user_ids), _codes(items, dataset.item_ids)
    # One spare code on each side stands for every unknown id.
    shape = (rows.n_users + 1, rows.n_items + 1)
    train = replace(rows, n_users=shape[0], n_items=shape[1])
    keys = np.ravel_multi_index((user_codes, item_codes), shape)
    distinct, places = np.unique(keys, return_inverse=True)
    asked = Interactions.from_codes(*np.unravel_index(distinct, shape), shape=shape)
    ratings = predict_ratings(_train(algorithm, train, seed), asked).clipped
    known = (user_codes < rows.n_users) & (item_codes < rows.n_items)
    if not known.all():
        log.warning("%d of %d pairs have an unknown user or item", (~known).sum(), len(known))
    rounded = ratings[places].astype(np.float32)
    return pa.table({"user": users, "item": items, "rating": rounded, "known": known})


def _train(algorithm: Algorithm, rows: Interactions, seed: int) -> Trained:
    trained = train_model(algorithm, rows, seed)
    if trained.model.note:
        log.info("%s", trained.model.note)
    return trained


def _codes(ids: pa.Array, known: pa.Array) -> Codes:
    positions = find_ids(ids.cast(known.type), known).fill_null(len(known))
    return np.array(positions, np.int32)
