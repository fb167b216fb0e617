"""The graph filters and sparse EASE beside their peers, on the rows of the `evaluation` suite.

No package offers the graph filters without torch, so their peer is the formula in SciPy, with
float32 and the `svds` that the authors use. SANSA runs only if it is installed, since it needs
SuiteSparse; it gets as many weights as EASE.
"""

import importlib.util
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import svds

from benchmarks import evaluation
from benchmarks.harness import Comparison, Timing, best_of
from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.ease import EASE
from cfmeta.algorithms.graph_filters import GFCF, ChebyCF
from cfmeta.algorithms.training import train_model
from cfmeta.datasets.interactions import Interactions
from cfmeta.evaluation.splits import Fold

DATASETS = ("movielens-100k", "citeulike-a")
Scorer = Callable[[Any], Any]


def run(corpus: Path, name: str) -> Iterator[Comparison]:
    pairs: list[tuple[Algorithm, str, Callable[[Any, Interactions], Scorer]]]
    pairs = [(GFCF(factors=64), "SciPy", _scipy), (ChebyCF(factors=64), "SciPy", _scipy)]
    if importlib.util.find_spec("sansa"):
        pairs.append((EASE(dense_limit=0), "SANSA", _sansa))
    fold = evaluation.warm_fold(corpus / f"{name}.parquet")
    yield from (_compare(fold, name, *pair) for pair in pairs)


def _compare(
    fold: Fold, name: str, ours: Algorithm, peer: str, fit: Callable[[Any, Interactions], Scorer]
) -> Comparison:
    judge = evaluation.irspack_judge(fold)
    own = best_of(lambda: evaluation.ours(fold, train_model(ours, replace(fold.train)))(), budget=1)
    theirs = best_of(lambda: judge(fit(ours, fold.train)), budget=1)
    work = f"{type(ours).__name__}, fit and evaluation"
    timings = Timing("cfmeta", *own), [Timing(peer, *theirs)]
    return Comparison(work, name, *timings, measure="NDCG@10")


def _scipy(ours: GFCF | ChebyCF, train: Interactions) -> Scorer:
    x = train.matrix(np.ones(len(train), np.float32))
    degrees = train.user_counts[train.users] * train.item_counts[train.items]
    r = train.matrix((degrees**-0.5).astype(np.float32))
    mirror, vectors = r.T.tocsr(), svds(r, ours.factors, rng=0)[2].T
    power = ours.beta if isinstance(ours, ChebyCF) else 0.5
    scales = (train.item_counts**power).astype(np.float32)

    def score(users: Any) -> Any:
        scaled = x[users] / scales
        low = (ours.low_pass * scaled @ vectors) @ vectors.T
        if isinstance(ours, GFCF):
            return low * scales + (mirror @ (r @ x[users].T.toarray(order="C"))).T
        series, before = ours.series().astype(np.float32), scaled.T.toarray(order="C")
        latest = before - 2 * (mirror @ (r @ before))
        total = series[0] * before + series[1] * latest
        for weight in series[2:]:
            before, latest = latest, 2 * latest - 4 * (mirror @ (r @ latest)) - before
            total += weight * latest
        return (low + total.T) * scales

    return score


def _sansa(ours: EASE, train: Interactions) -> Scorer:
    import sansa

    config = sansa.SANSAConfig(
        l2=ours.regularisation,
        weight_matrix_density=ours.neighbours / train.n_items,
        gramian_factorizer_config=sansa.ICFGramianFactorizerConfig(),
        lower_triangle_inverter_config=sansa.UMRUnitLowerTriangleInverterConfig(),
    )
    x, model = csr_matrix(train.matrix(np.ones(len(train), np.float32))), sansa.SANSA(config)
    model.fit(x.copy())
    return lambda users: model.forward(x[users]).toarray()
