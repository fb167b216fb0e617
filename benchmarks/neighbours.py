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

from scipy.sparse import csr_matrix

from benchmarks import evaluation
from benchmarks.harness import Comparison, Timing, best_of, leave_out
from benchmarks.rating_factors import Contender, Split
from benchmarks.rows import has_ratings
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

DATASETS = evaluation.DATASETS
ALL_ITEMS = 20_000
"""Beyond so many, irspack's SLIM takes minutes, and the peers' dense similarities gigabytes."""
FOR_EASE = {"amazon-toys-games": "amazon-digital-music"}


def run(corpus: Path, name: str) -> Iterator[Comparison]:
    # Importing Surprise creates its data folder.
    os.environ.setdefault("SURPRISE_DATA_FOLDER", tempfile.gettempdir())
    fold = evaluation.warm_fold(corpus / f"{name}.parquet")
    for algorithm, peers in rankers(fold):
        most = EASE().dense_limit if isinstance(algorithm, EASE) else ALL_ITEMS
        if not isinstance(algorithm, EASE | SLIM) or fold.train.n_items <= most:
            yield _rank(name, fold, algorithm, peers)
        elif name in FOR_EASE:
            smaller = evaluation.warm_fold(corpus / f"{FOR_EASE[name]}.parquet")
            yield _rank(FOR_EASE[name], smaller, algorithm, dict(rankers(smaller))[algorithm])
        else:
            leave_out(type(algorithm).__name__, name, "too many items for irspack's")
    if has_ratings(corpus / f"{name}.parquet"):
        yield from _rate(Split(corpus, name))


def _rank(name: str, fold: Fold, algorithm: Algorithm, peers: list[Peer]) -> Comparison:
    ours = Timing("cfmeta", *best_of(_ours(fold, algorithm), 5, budget=0.5))
    timings = [Timing(peer, *best_of(work, 5, budget=0.5)) for peer, work in peers]
    return Comparison(_work(algorithm), name, ours, timings, measure="NDCG@10")


def _rate(split: Split) -> Iterator[Comparison]:
    for algorithm, contenders in predictors(split):
        by_users = isinstance(algorithm, RatingUserKNN)
        if (split.train.n_users if by_users else split.train.n_items) > ALL_ITEMS:
            leave_out(type(algorithm).__name__, split.name, "the peer's square matrix is too large")
            continue
        ours, *timings = (split.timings(each)[1] for each in [split.ours(algorithm), *contenders])
        note = "" if isinstance(algorithm, SlopeOne) else "Cornac's has no baseline"
        yield Comparison(_work(algorithm), split.name, ours, timings, measure="RMSE", note=note)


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
