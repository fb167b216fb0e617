"""BayesianMF beside myFM, on the rows of the `rating_factors` suite.

myFM gets the same implicit features, from the training rows, and as many factors and samples.
"""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.harness import Comparison, leave_out
from benchmarks.rating_factors import Contender, Split
from benchmarks.rows import has_ratings
from cfmeta.algorithms.bayesian_mf import BayesianMF
from cfmeta.datasets.interactions import Interactions

DATASETS = ("movielens-100k", "yahoo-movies", "amazon-office-products")


def run(corpus: Path, name: str) -> Iterator[Comparison]:
    if not has_ratings(corpus / f"{name}.parquet"):
        leave_out("BayesianMF", name, "it has no ratings")
        return
    split, ours = Split(corpus, name), BayesianMF()
    yield from split.compare({"BayesianMF": ours}, [_myfm(split, ours)], evaluated=True)


def _myfm(split: Split, ours: BayesianMF) -> Contender:
    import myfm

    train = split.train
    of_users, of_items = _features(train), _features(train.transposed)

    def blocks(rows: Interactions) -> list[Any]:
        return [myfm.RelationBlock(rows.users, of_users), myfm.RelationBlock(rows.items, of_items)]

    def fit() -> Any:
        groups = [train.n_users, train.n_items, train.n_items, train.n_users]
        with contextlib.redirect_stderr(io.StringIO()):  # Its progress bar.
            return myfm.MyFMRegressor(rank=ours.factors).fit(
                None, train.values, X_rel=blocks(train), n_iter=ours.epochs, group_shapes=groups
            )

    return Contender(
        "myFM", fit, lambda model: model.predict(None, blocks(split.test)) - split.mean, repeats=1
    )


def _features(rows: Interactions) -> Any:
    """Each user's own column, and their items."""
    bags = rows.matrix(1 / np.sqrt(rows.user_counts[rows.users]))
    return sparse.csr_matrix(sparse.hstack([sparse.eye_array(rows.n_users), bags]))
