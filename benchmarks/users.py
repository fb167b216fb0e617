"""The user-level methods on MovieLens 1M: against their time limits, and Resnick beside Surprise.

A limit stands in as the peer, with a target of 1.
"""

import os
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Timing, best_of
from benchmarks.rating_factors import Split as RatingSplit
from cfmeta.algorithms.knn import UserKNN
from cfmeta.algorithms.unpersonalised import MostPopular
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.reading import read_dataset
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol, RankingOptions, Split
from cfmeta.evaluation.splits import Fold, make_fold
from cfmeta.users.ensembles import compare_ensembles
from cfmeta.users.evidence import Evidence
from cfmeta.users.neighbourhood import Neighbourhood
from cfmeta.users.neighbours import Sweep
from cfmeta.users.registry import PREDICTORS
from cfmeta.users.settings import EnsembleOptions, NeighbourOptions

NAME = "movielens-1m"
RANKING = Protocol(
    split=Split(method="holdout"),
    measures=("Precision@10",),
    ranking=RankingOptions(positives="all", candidates="test", relevant_from=5),
)
SAMPLED = RANKING.model_copy(
    update={"ranking": RANKING.ranking.model_copy(update={"max_test_users": 1500})}
)
RATING = Protocol(task="rating", split=RANKING.split)
SIZES = (5, 10, 20, 30, 40, 50, 75, 100, 200, 500)


def run(corpus: Path) -> Iterator[Comparison]:
    dataset = read_dataset(corpus / f"{NAME}.parquet")
    events = dataset.events
    few = replace(dataset, events=events.take((events.users < 300) & (events.items < 300)))
    _ensemble(few, _fold(few))  # These load the kernels.
    for protocol in (RATING, RANKING):
        _sweep(protocol, SIZES, _fold(few))
    fold = _fold(dataset)
    yield _all_predictors(fold)
    yield _within("one ensemble comparison", lambda: _ensemble(dataset, fold), 30)
    for protocol in (RATING, SAMPLED):
        one, _ = best_of(partial(_sweep, protocol, (50,), fold), 1)
        work = f"ten neighbourhood sizes, {protocol.measures[0]}"
        work += " of 1,500 users" * (protocol is SAMPLED)
        yield _within(work, partial(_sweep, protocol, SIZES, fold), 2 * one, "twice k = 50")
    yield _resnick(corpus)


def _fold(dataset: Dataset) -> Fold:
    return make_fold(dataset, RANKING.split, 0, seed=0)


def _within(work: str, call: Callable[[], Any], limit: float, name: str = "limit") -> Comparison:
    ours = Timing("cfmeta", best_of(call, 1)[0])
    return Comparison(work, NAME, ours, [Timing(name, limit)], target=1.0)


def _all_predictors(fold: Fold) -> Comparison:
    tracemalloc.start()
    timed = _within("all rating predictors", lambda: Evidence(fold.train).predict(PREDICTORS), 60)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return replace(timed, note=f"at most {peak / 1e6:.0f} MB of arrays; the limit is 2 GB")


def _ensemble(dataset: Dataset, fold: Fold) -> Any:
    """From nothing: fits, every predictor on both sides, the choices, and all seven methods."""
    members = {"UserKNN": UserKNN(), "MP": MostPopular()}
    return compare_ensembles(dataset, Judge(fold, RANKING), members, EnsembleOptions())


def _sweep(protocol: Protocol, sizes: tuple[int, ...], fold: Fold) -> Any:
    near = Neighbourhood(Evidence(fold.train), NeighbourOptions(k=sizes))
    return Sweep(near).measure(Judge(fold, protocol))


def _resnick(corpus: Path) -> Comparison:
    # Importing Surprise creates its data folder.
    os.environ.setdefault("SURPRISE_DATA_FOLDER", tempfile.gettempdir())
    from surprise import KNNWithMeans

    split = RatingSplit(corpus, NAME)
    # Surprise takes most of a millisecond for each prediction.
    split.test = split.test.take(np.arange(0, len(split.test), 5))
    peer = split.surprise(
        lambda: KNNWithMeans(k=40, sim_options={"name": "pearson"}, verbose=False)
    )

    def ours() -> float:
        near = Neighbourhood(Evidence(replace(split.train)), NeighbourOptions(k=(40,)))
        results = Sweep(near).measure(Judge(Fold(near.evidence.train, split.test), RATING))
        return results[40]["", "RMSE"].value

    return Comparison(
        "Resnick's baseline, fit and prediction",
        NAME,
        Timing("cfmeta", *best_of(ours)),
        [split.timings(peer)[1]],
        target=5.0,
        measure="RMSE",
    )
