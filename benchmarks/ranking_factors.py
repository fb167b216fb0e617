"""Factor rankers beside Cornac, implicit, irspack and scikit-learn, at the same settings.

The rows and our evaluation are those of the `evaluation` suite. Every peer's factors are judged
by the faster of implicit's and irspack's evaluators. Loading data into a peer's own structures
is not timed, while our fit starts from rows with nothing cached.
"""

import contextlib
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks import evaluation
from benchmarks.harness import Comparison, Timing, best_of
from cfmeta.algorithms.als import ALS, WRMF
from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.bpr import BPRMF, SMRMF, WBPRMF
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.pure_svd import PureSVD
from cfmeta.algorithms.training import Trained
from cfmeta.algorithms.unpersonalised import MostPopular
from cfmeta.arrays import Array
from cfmeta.evaluation.splits import Fold

DATASETS = evaluation.DATASETS
# As many as ALS takes, and one fewer than the peers' default.
PEER_STEPS = 2
# Cornac has no parameters for these, and differs from the thesis's defaults.
AS_CORNAC: dict[str, Any] = {
    "user_sampling": "popularity",
    "negative_regularisation_ratio": 1,
    "bias_regularisation_ratio": 1,
}


@dataclass(frozen=True)
class Peer:
    name: str
    fit: Callable[[], tuple[Array, Array]]
    """Gives the users' and the items' vectors."""


def run(corpus: Path, name: str) -> Iterator[Comparison]:
    race = Race(name, evaluation.warm_fold(corpus / f"{name}.parquet"))
    bpr, weighted, margin = (kind(**AS_CORNAC) for kind in (BPRMF, WBPRMF, SMRMF))
    # The peers scale the penalty differently, or not at all.
    wrmf, als, svd = WRMF(), ALS(frequency_exponent=0), PureSVD()
    peers = [race.cornac("BPR", bpr), race.implicit_bpr(bpr)]
    comparison = race.compare("BPRMF", bpr, peers, evaluated=False)
    yield replace(comparison, note="implicit can only draw negatives by popularity")
    yield race.compare("WRMF", wrmf, race.least_squares(wrmf), evaluated=False)
    for ours, theirs in ((weighted, "WBPR"), (margin, "MMMF")):
        comparison = race.compare(type(ours).__name__, ours, [race.cornac(theirs, ours)])
        yield replace(comparison, note=f"{comparison.note}; Cornac drops clashing triples")
    yield race.compare("ALS, 64 factors", als, race.least_squares(als))
    yield race.compare("PureSVD", svd, race.truncated_svds(svd))
    yield race.compare("MP", MostPopular(), [race.most_popular()])


@dataclass(frozen=True)
class Race:
    """One dataset, and the peers' ways to fit it."""

    dataset: str
    fold: Fold

    def compare(
        self, name: str, algorithm: Algorithm, peers: list[Peer], evaluated: bool = True
    ) -> Comparison:
        train = self.fold.train
        fit_seconds, model = best_of(lambda: algorithm.fit(replace(train), 0), 5, budget=0.5)
        seconds, ndcg = best_of(evaluation.ours(self.fold, Trained.of(model, train, 0)), budget=0.2)
        ours = Timing("cfmeta", fit_seconds + evaluated * seconds, ndcg)

        timings, fastest_fit = [], float("inf")
        for peer in peers:
            # irspack draws a progress bar.
            with contextlib.redirect_stdout(io.StringIO()):
                peer_seconds, vectors = best_of(peer.fit, 5, budget=0.5)
            trained = Trained.of(FactorModel(*vectors), train, 0)
            fastest_fit = min(fastest_fit, peer_seconds)
            if evaluated:
                judges = (evaluation.implicit, evaluation.irspack)
                peer_seconds += min(best_of(j(self.fold, trained), budget=0.2)[0] for j in judges)
            timings.append(Timing(peer.name, peer_seconds, evaluation.ours(self.fold, trained)()))
        return Comparison(
            f"{name}, fit and evaluation" if evaluated else f"{name}, fit",
            self.dataset,
            ours,
            timings,
            measure="NDCG@10",
            note=f"fit alone: {fastest_fit / fit_seconds:.1f}×" if evaluated else "",
        )

    @cached_property
    def matrix(self) -> Any:
        return csr_matrix(self.fold.train.matrix(), dtype=np.float32)

    @cached_property
    def cornac_rows(self) -> Any:
        from cornac.data import Dataset

        train = self.fold.train
        maps = ({code: code for code in range(size)} for size in self.matrix.shape)
        rows = Dataset(*self.matrix.shape, *maps, (train.users, train.items, train.values))
        rows.matrix  # noqa: B018  # Cached from here on.
        return rows

    def cornac(self, name: str, like: BPRMF) -> Peer:
        from cornac import models

        rows = self.cornac_rows

        def fit() -> tuple[Array, Array]:
            random = np.random.default_rng(0)
            start = {
                side: 0.1 * random.standard_normal((count, like.factors), np.float32)
                for side, count in zip("UV", self.matrix.shape, strict=True)
            }
            model = getattr(models, name)(
                k=like.factors,
                max_iter=like.epochs,
                learning_rate=like.learning_rate,
                lambda_reg=like.regularisation,
                init_params=start,
                seed=0,
            ).fit(rows)
            users = np.column_stack((model.u_factors, np.ones(rows.num_users, np.float32)))
            return users, np.column_stack((model.i_factors, model.i_biases))

        return Peer("Cornac", fit)

    def implicit_bpr(self, like: BPRMF) -> Peer:
        from implicit.cpu.bpr import BayesianPersonalizedRanking

        def fit() -> tuple[Array, Array]:
            model = BayesianPersonalizedRanking(
                like.factors,
                like.learning_rate,
                like.regularisation,
                iterations=like.epochs,
                num_threads=1,
                random_state=0,
            )
            model.fit(self.matrix, show_progress=False)
            return model.user_factors, model.item_factors

        return Peer("implicit", fit)

    def least_squares(self, like: WRMF) -> list[Peer]:
        from implicit.cpu.als import AlternatingLeastSquares
        from irspack import IALSRecommender

        # implicit takes whole confidences; irspack adds `alpha0` to what it is given.
        confidences, extras = self.matrix * (1 + like.alpha), self.matrix * like.alpha

        def implicit() -> tuple[Array, Array]:
            model = AlternatingLeastSquares(
                like.factors,
                like.regularisation,
                iterations=like.epochs,
                num_threads=1,
                random_state=0,
            )
            model.cg_steps = PEER_STEPS
            model.fit(confidences, show_progress=False)
            return model.user_factors, model.item_factors

        def irspack() -> tuple[Array, Array]:
            model = IALSRecommender(
                extras,
                like.factors,
                alpha0=1,
                reg=like.regularisation,
                nu=0,
                max_cg_steps=PEER_STEPS,
                loss_type="ORIGINAL",
                n_threads=1,
                train_epochs=like.epochs,
            ).learn()
            return model.get_user_embedding(), model.get_item_embedding()

        return [Peer("implicit", implicit), Peer("irspack", irspack)]

    def truncated_svds(self, like: PureSVD) -> list[Peer]:
        from irspack import TruncatedSVDRecommender
        from sklearn.utils.extmath import randomized_svd

        def irspack() -> tuple[Array, Array]:
            model = TruncatedSVDRecommender(self.matrix, like.factors).learn()
            return model.get_user_embedding(), model.get_item_embedding()

        def scikit_learn() -> tuple[Array, Array]:
            users, strengths, items = randomized_svd(
                self.matrix, like.factors, n_iter=like.epochs, random_state=0
            )
            return users * strengths, items.T

        return [Peer("irspack", irspack), Peer("scikit-learn", scikit_learn)]

    def most_popular(self) -> Peer:
        from irspack import TopPopRecommender

        def fit() -> tuple[Array, Array]:
            counts = TopPopRecommender(self.matrix).learn().score
            return np.ones((self.matrix.shape[0], 1), np.float32), np.asarray(counts).T

        return Peer("irspack", fit)
