"""Rating predictors beside Cornac and Surprise, at the same settings.

Every tenth row of a file is a test row. Loading data into a library's own structures is not
timed. The peers get centred ratings, since their models without biases have no mean either.
Cornac visits rows in the order given, so it runs both sorted (often faster) and shuffled (often
more accurate). BMF and BiasedMF stand beside the peers' biased MF, with the same factors,
epochs, learning rate and penalty; their link and their start differ.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Timing, best_of, leave_out
from benchmarks.rows import has_ratings, split_by_tenths
from cfmeta.algorithms.asymmetric import SVDPlusPlus
from cfmeta.algorithms.averages import GlobalAverage, UserItemBaseline
from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.mf import BMF, MF, BiasedMF
from cfmeta.algorithms.training import Trained, train_model
from cfmeta.arrays import Array
from cfmeta.datasets.interactions import Interactions

DATASETS = ("movielens-100k", "movielens-1m", "amazon-toys-games")
EPOCHS, RATE, PENALTY, DEVIATION = 30, 0.01, 0.015, 0.1
_MOST_PAIRS = 50_000_000


@dataclass(frozen=True)
class Contender:
    name: str
    fit: Callable[[], Any]
    predict: Callable[[Any], Array]
    """A fitted model's predictions for the test rows, less the training mean."""
    repeats: int = 5


class Split:
    """One dataset's rows, in the form that each library takes."""

    def __init__(self, corpus: Path, name: str) -> None:
        self.name = name
        self.train, self.test = split_by_tenths(corpus / f"{name}.parquet")
        self._cornac_rows: dict[str, Any] = {}
        self.mean = float(self.train.values.mean())
        self.scale = float(self.train.values.min()), float(self.train.values.max())

    def triples(self, rows: Interactions) -> list[tuple[int, int, float]]:
        columns = rows.users, rows.items, rows.values - self.mean
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def cornac_rows(self, order: str) -> Any:
        from cornac.data import Dataset

        if order not in self._cornac_rows:
            triples = self.triples(self.train)
            if order == "shuffled":
                triples = [triples[k] for k in np.random.default_rng(0).permutation(len(triples))]
            self._cornac_rows[order] = Dataset.from_uir(triples)
        return self._cornac_rows[order]

    @cached_property
    def surprise_rows(self) -> Any:
        from surprise import Dataset, Reader

        reader = Reader(rating_scale=tuple(end - self.mean for end in self.scale))
        return Dataset(reader).construct_trainset(
            [(*row, None) for row in self.triples(self.train)]
        )

    def rmse(self, predictions: Array) -> float:
        errors = np.clip(predictions + self.mean, *self.scale) - self.test.values
        return float(np.sqrt(np.mean(errors**2)))

    def ours(self, algorithm: Algorithm) -> Contender:
        def predict(model: Trained) -> Array:
            return model.score_pairs(self.test.users, self.test.items) - self.mean

        return Contender("cfmeta", lambda: train_model(algorithm, self.train), predict)

    def cornac(self, make: Callable[[Any], Any], order: str = "sorted") -> Contender:
        rows = self.cornac_rows(order)
        pairs = [
            (rows.uid_map.get(user, rows.num_users), rows.iid_map.get(item, rows.num_items))
            for user, item, _ in self.triples(self.test)
        ]

        def predict(model: Any) -> Array:
            predictions = []
            for user, item in pairs:
                try:
                    predictions.append(model.rate(user, item, clipping=False))
                except IndexError:  # BaselineOnly's answer to a user whom it has not seen.
                    predictions.append(model.default_score())
            return np.array(predictions)

        return Contender(f"Cornac ({order})", lambda: make(rows).fit(rows), predict)

    def surprise(self, make: Callable[[], Any]) -> Contender:
        rows, test = self.surprise_rows, self.triples(self.test)

        def predict(model: Any) -> Array:
            return np.array([prediction.est for prediction in model.test(test)])

        return Contender("Surprise", lambda: make().fit(rows), predict, repeats=1)

    def timings(self, contender: Contender) -> tuple[Timing, Timing]:
        """Of the fit alone, and with its evaluation."""
        fit_seconds, model = best_of(contender.fit, contender.repeats, budget=0.5)
        seconds, rmse = best_of(lambda: self.rmse(contender.predict(model)), budget=0.2)
        fit = Timing(contender.name, fit_seconds, rmse)
        return fit, replace(fit, seconds=fit_seconds + seconds)

    def compare(
        self,
        ours: dict[str, Algorithm],
        peers: list[Contender],
        evaluated: bool,
        target: float = 2.0,
        note: str = "",
    ) -> Iterator[Comparison]:
        """One comparison for each of our algorithms, with the peers measured once."""
        peer_timings = [self.timings(peer) for peer in peers]
        for name, algorithm in ours.items():
            timings = self.timings(self.ours(algorithm))
            fit_ratio = min(fit.seconds for fit, _ in peer_timings) / timings[0].seconds
            notes = (f"fit alone: {fit_ratio:.1f}×" if evaluated else "", note)
            yield Comparison(
                f"{name}, fit and evaluation" if evaluated else f"{name}, fit",
                self.name,
                timings[evaluated],
                [peer[evaluated] for peer in peer_timings],
                target,
                measure="RMSE",
                note="; ".join(filter(None, notes)),
            )


def run(corpus: Path, name: str) -> Iterator[Comparison]:
    # Importing Surprise creates its data folder.
    os.environ.setdefault("SURPRISE_DATA_FOLDER", tempfile.gettempdir())
    if not has_ratings(corpus / f"{name}.parquet"):
        leave_out("rating predictors", name, "it has no ratings")
        return
    split = Split(corpus, name)
    yield from _baselines(split)
    for factors in (10, 64):
        yield from _factorisations(split, factors, biased=False)
        yield from _factorisations(split, factors, biased=True)
    if (split.train.user_counts**2).sum() > _MOST_PAIRS:
        leave_out("SVD++", name, "Surprise's is quadratic, and would take minutes")
        return
    yield from _svd_plus_plus(split)


def _baselines(split: Split) -> Iterator[Comparison]:
    from cornac import models
    from surprise import BaselineOnly

    peers = [split.cornac(lambda _: models.GlobalAvg())]
    yield from split.compare({"GA": GlobalAverage()}, peers, evaluated=True)
    peers = [
        split.surprise(lambda: BaselineOnly(verbose=False)),
        split.cornac(lambda _: models.BaselineOnly(max_iter=10, seed=0)),
    ]
    yield from split.compare({"UIB": UserItemBaseline()}, peers, evaluated=True)


def _factorisations(split: Split, factors: int, biased: bool) -> Iterator[Comparison]:
    from cornac import models
    from surprise import SVD

    def cornac_model(rows: Any) -> Any:
        random = np.random.default_rng(0)
        start = {
            side: random.standard_normal((count, factors), np.float32) * DEVIATION
            for side, count in (("U", rows.num_users), ("V", rows.num_items))
        }
        return models.MF(
            k=factors,
            max_iter=EPOCHS,
            learning_rate=RATE,
            lambda_reg=PENALTY,
            use_bias=biased,
            init_params=start,
            seed=0,
        )

    def surprise_model() -> Any:
        return SVD(factors, EPOCHS, biased, lr_all=RATE, reg_all=PENALTY, random_state=0)

    settings: dict[str, Any] = {
        "factors": factors,
        "epochs": EPOCHS,
        "learning_rate": RATE,
        "regularisation": PENALTY,
    }
    ours: dict[str, Algorithm] = {"MF": MF(**settings)}
    if biased:
        ours = {"BMF": BMF(**settings), "BiasedMF": BiasedMF(**settings, validation_share=0)}
    peers = [split.cornac(cornac_model, order) for order in ("sorted", "shuffled")]
    with_surprise = split.name == DATASETS[0]
    if with_surprise:
        peers.append(split.surprise(surprise_model))
    yield from split.compare(
        {f"{name}, {factors} factors": algorithm for name, algorithm in ours.items()},
        peers,
        evaluated=factors > 10,
        note="" if with_surprise else "without Surprise, which fits several times slower",
    )


def _svd_plus_plus(split: Split) -> Iterator[Comparison]:
    from surprise import SVDpp

    ours = SVDPlusPlus(bias_rate_ratio=1, bias_regularisation_ratio=1)
    peer = split.surprise(
        lambda: SVDpp(
            ours.factors,
            ours.epochs,
            lr_all=ours.learning_rate,
            reg_all=ours.regularisation,
            random_state=0,
            cache_ratings=True,
        )
    )
    target = 50.0 if split.name == "movielens-100k" else 2.0
    yield from split.compare({"SVD++": ours}, [peer], evaluated=False, target=target)
