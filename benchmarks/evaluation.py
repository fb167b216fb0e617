"""Top-10 evaluation beside implicit's and irspack's, all of the same factors.

Every tenth row of a file is a test row, and every row is a positive. The peers rank cold users
and items by zero vectors, so all sides get only the test rows whose user and item are in
training. Our time includes laying out the design, which a study pays once for all algorithms;
loading data into a peer's own structures is not timed.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks.harness import Comparison, Timing, best_of
from benchmarks.rows import split_by_tenths
from cfmeta.algorithms.als import WRMF
from cfmeta.algorithms.training import Trained, train_model
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.splits import Fold

DATASETS = ("movielens-100k", "movielens-1m", "amazon-toys-games")
PROTOCOL = Protocol(measures=("NDCG@10", "Precision@10", "MAP@10"))


def run(corpus: Path, name: str) -> Iterator[Comparison]:
    fold = warm_fold(corpus / f"{name}.parquet")
    for factors in (10, 64):
        trained = train_model(WRMF(factors=factors, epochs=3), fold.train)
        ours(fold, trained)()  # Loads the kernels.
        timings = [
            Timing(contender.__name__, *best_of(contender(fold, trained), 5, budget=0.5))
            for contender in (ours, implicit, irspack)
        ]
        work = f"Top-10 evaluation, {factors} factors"
        yield Comparison(work, name, timings[0], timings[1:], measure="NDCG@10")


def warm_fold(path: Path) -> Fold:
    train, test = split_by_tenths(path, rated=False)
    compact = train.compact
    train, users, items = (
        compact.rows,
        compact.user_codes[test.users],
        compact.item_codes[test.items],
    )
    warm = (users != COLD) & (items != COLD)
    test = Interactions.from_codes(users[warm], items[warm], shape=(train.n_users, train.n_items))
    return Fold(train, test.take(train.matrix()[test.users, test.items] == 0))


def ours(fold: Fold, trained: Trained) -> Callable[[], float]:
    return lambda: Judge(fold, PROTOCOL).measure(trained)["AR", "NDCG@10"].value


def implicit(fold: Fold, trained: Any) -> Callable[[], float]:
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.evaluation import ranking_metrics_at_k

    model = AlternatingLeastSquares(factors=trained.model.item_vectors.shape[1], num_threads=1)
    model.user_factors, model.item_factors = trained.model.user_vectors, trained.model.item_vectors
    train, test = (csr_matrix(rows.matrix(), dtype=np.float32) for rows in (fold.train, fold.test))
    return lambda: ranking_metrics_at_k(model, train, test, K=10, show_progress=False)["ndcg"]


def irspack(fold: Fold, trained: Any) -> Callable[[], float]:
    users, items = trained.model.user_vectors, trained.model.item_vectors
    judge = irspack_judge(fold)
    return lambda: judge(lambda codes: users[codes] @ items.T)


def irspack_judge(fold: Fold) -> Callable[[Callable[[Any], Any]], float]:
    """irspack's NDCG@10 of a function from users to their scores."""
    from irspack import BaseRecommender, Evaluator

    # Left alone, its evaluator would score users without test rows too.
    tested = np.flatnonzero(fold.test.user_counts)

    class Tested(BaseRecommender):
        score_users: Any

        def _learn(self) -> None:
            pass

        def get_score(self, user_indices: Any) -> Any:
            return self.score_users(tested[user_indices])

        def get_score_block(self, begin: int, end: int) -> Any:
            return self.score_users(tested[begin:end])

    model = Tested(csr_matrix(fold.train.matrix())[tested])
    evaluator = Evaluator(csr_matrix(fold.test.matrix())[tested], cutoff=10, n_threads=1)

    def judge(score_users: Callable[[Any], Any]) -> float:
        model.score_users = score_users
        return float(evaluator.get_score(model)["ndcg"])

    return judge
