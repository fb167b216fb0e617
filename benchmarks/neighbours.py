"""Neighbour and item-item linear models beside their fastest peers, fit and evaluation.

Rankers use the rows and measures of the `evaluation` suite, and each peer its own evaluator.
Rating predictors use the rows of the `rating_factors` suite. Loading data into a peer's own
structures is not timed, while our rankers start from rows with nothing cached.

Left out: Cornac's EASE, which inverts in float64 what irspack inverts in float32, and Surprise's
kNN, which needs gigabytes for its dense similarities. EASE has a smaller sparse dataset, since
irspack's time is cubic in the items.
"""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks import evaluation
from benchmarks.harness import Comparison, Timing, best_of
from benchmarks.rating_factors import Contender, Split
from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.ease import EASE
from cfmeta.algorithms.knn import ItemKNN, UserKNN
from cfmeta.algorithms.rating_knn import RatingItemKNN, RatingUserKNN
from cfmeta.algorithms.rp3beta import RP3beta
from cfmeta.algorithms.slim import SLIM
from cfmeta.algorithms.slope_one import SlopeOne
from cfmeta.algorithms.training import train_model
from cfmeta.evaluation.splits import Fold

Peer = tuple[str, Callable[[], float]]
"""A name, and the work that gives its NDCG@10."""

ALL_ITEMS = 20_000
FOR_EASE = {"amazon-toys-games": "amazon-digital-music"}


def run(corpus: Path) -> Iterator[Comparison]:
    # Importing Surprise creates its data folder.
    os.environ.setdefault("SURPRISE_DATA_FOLDER", tempfile.gettempdir())
    small = evaluation.warm_fold(corpus / "movielens-100k.parquet")
    for algorithm, _ in rankers(small):
        _load_kernels(small, algorithm)
    for name in evaluation.DATASETS:
        yield from _rank(corpus, name, ease=name not in FOR_EASE, others=True)
        if name in FOR_EASE:
            yield from _rank(corpus, FOR_EASE[name], ease=True, others=False)
        split = Split(corpus, name)
        for algorithm, contenders in predictors(split):
            ours, *timings = (
                split.timings(each)[1] for each in [split.ours(algorithm), *contenders]
            )
            note = "" if isinstance(algorithm, SlopeOne) else "Cornac's has no baseline"
            yield Comparison(_work(algorithm), name, ours, timings, measure="RMSE", note=note)


def _rank(corpus: Path, name: str, *, ease: bool, others: bool) -> Iterator[Comparison]:
    fold = evaluation.warm_fold(corpus / f"{name}.parquet")
    for algorithm, peers in rankers(fold):
        if ease if isinstance(algorithm, EASE) else others:
            ours = Timing("cfmeta", *best_of(_ours(fold, algorithm), 5, budget=0.5))
            timings = [Timing(peer, *best_of(work, 5, budget=0.5)) for peer, work in peers]
            yield Comparison(_work(algorithm), name, ours, timings, measure="NDCG@10")


def rankers(fold: Fold) -> Iterator[tuple[Algorithm, list[Peer]]]:
    import irspack
    from implicit.evaluation import ranking_metrics_at_k
    from implicit.nearest_neighbours import CosineRecommender

    train, test = (csr_matrix(rows.matrix()) for rows in (fold.train, fold.test))
    judge = evaluation.irspack_judge(fold)

    def of_irspack(kind: str, **settings: Any) -> Peer:
        make = getattr(irspack, f"{kind}Recommender")
        return "irspack", lambda: judge(make(train, **settings).learn().get_score)

    def implicit_knn() -> Any:
        # It counts an item among its own neighbours, and warns of its own conversions.
        model = CosineRecommender(K=101, num_threads=1)
        with warnings.catch_warnings(action="ignore"):
            model.fit(train, show_progress=False)
        return ranking_metrics_at_k(model, train, test, K=10, show_progress=False)["ndcg"]

    lists: dict[str, Any] = {"top_k": 100, "n_threads": 1}
    cosine: dict[str, Any] = {"neighbours": 100, "shrinkage": 0, "asymmetry": 0.5}
    peer = of_irspack("CosineKNN", normalize=True, **lists)
    yield ItemKNN(**cosine, chosen_by="voter"), [("implicit", implicit_knn), peer]
    yield UserKNN(**cosine), [of_irspack("CosineUserKNN", **lists)]
    # irspack normalises after taking the power, so its alpha has no effect on unweighted rows.
    walk = RP3beta(neighbours=100, alpha=1)
    yield walk, [of_irspack("RP3beta", alpha=walk.alpha, beta=walk.beta, **lists)]
    ease = EASE(max_items=ALL_ITEMS)
    yield ease, [of_irspack("DenseSLIM", reg=ease.regularisation)]
    slim = SLIM(max_items=ALL_ITEMS)
    penalty = slim.regularisation + slim.sparsity
    peer = of_irspack(
        "SLIM",
        alpha=penalty / train.shape[0],
        l1_ratio=slim.sparsity / penalty,
        tol=0.03,  # At 0.1 it loses accuracy on MovieLens 100k.
        n_threads=1,
    )
    yield slim, [peer]


def predictors(split: Split) -> Iterator[tuple[Algorithm, list[Contender]]]:
    import surprise
    from cornac import models

    split.mean = 0.0  # Centring would hurt: Surprise's SlopeOne truncates fractions.
    settings = {"k": 40, "similarity": "pearson", "verbose": False, "seed": 0}
    yield RatingItemKNN(), [split.cornac(lambda _: models.ItemKNN(**settings))]
    yield RatingUserKNN(), [split.cornac(lambda _: models.UserKNN(**settings))]
    yield SlopeOne(weighted=False, damping=0), [split.surprise(surprise.SlopeOne)]


def _work(algorithm: Algorithm) -> str:
    return f"{type(algorithm).__name__}, fit and evaluation"


def _ours(fold: Fold, algorithm: Algorithm) -> Callable[[], float]:
    return lambda: evaluation.ours(fold, train_model(algorithm, replace(fold.train)))()


def _load_kernels(small: Fold, algorithm: Algorithm) -> None:
    """On wide and on tall data, since EASE has a form for each."""
    for train in (small.train, small.train.transposed):
        few = train.take((train.users < 200) & (train.items < 200 + 200 * (train is small.train)))
        train_model(algorithm, few).score_users(np.arange(2, dtype=np.int32))
    _ours(small, RP3beta())()
