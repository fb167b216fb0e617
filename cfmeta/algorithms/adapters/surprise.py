"""Surprise's algorithms, never through `predict`, whose clipping hides divergence."""

import inspect
import os
import tempfile
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from cfmeta.algorithms.adapters.signature import adapt
from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.errors import Diverged, Skipped
from cfmeta.settings import Settings

# Importing Surprise creates this folder, by default in the user's home. It stays unused.
os.environ.setdefault("SURPRISE_DATA_FOLDER", tempfile.gettempdir())

import surprise


class _SurpriseAdapter(Algorithm):
    task = "rating"
    library_type: ClassVar[Any]

    def fit(self, train: Interactions, seed: int) -> Model:
        return _Estimates(self._fit_library(train, seed), train.n_items)

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=1e-5 * size.rows, bytes=250 * size.rows)

    def _fit_library(self, train: Interactions, seed: int) -> Any:
        accepted = inspect.signature(self.library_type).parameters
        given = self.model_dump(exclude_none=True) | {"random_state": seed, "verbose": False}
        arguments = {name: value for name, value in given.items() if name in accepted}
        if "kwargs" in accepted:
            arguments["bsl_options"] = given["bsl_options"]
        try:
            return self.library_type(**arguments).fit(_trainset(train))
        except ZeroDivisionError:
            raise Skipped("Surprise divides by zero on these ratings, as when some are 0") from None


class _BaselineOptions(Settings):
    method: Literal["als", "sgd"] = "als"
    n_epochs: int | None = None
    reg_u: float | None = None
    reg_i: float | None = None
    reg: float | None = None
    learning_rate: float | None = None


class _SimilarityOptions(Settings):
    name: Literal["msd", "cosine", "pearson", "pearson_baseline"] = "msd"
    user_based: bool = True
    min_support: int = 1
    shrinkage: float = 100.0


class _Baseline(_SurpriseAdapter):
    bsl_options: _BaselineOptions = _BaselineOptions()

    def fit(self, train: Interactions, seed: int) -> Model:
        model = self._fit_library(train, seed)
        users, items = np.empty((train.n_users, 0)), np.empty((train.n_items, 0))
        return FactorModel.with_biases(users, items, model.bu, model.bi, train.values.mean())


class _Factors(_SurpriseAdapter):
    def fit(self, train: Interactions, seed: int) -> Model:
        if self.library_type is surprise.NMF and train.values.min() < 0:
            raise Skipped("Surprise's NMF needs ratings that are not negative")
        model = self._fit_library(train, seed)
        users = model.pu
        if self.library_type is surprise.SVDpp:
            users = users + train.matrix(train.user_counts[train.users] ** -0.5) @ model.yj
        if not getattr(self, "biased", True):
            return FactorModel(users, model.qi)
        return FactorModel.with_biases(users, model.qi, model.bu, model.bi, train.values.mean())


class _Truncating(_SurpriseAdapter):
    """For algorithms that cut ratings to integers while they fit."""

    def fit(self, train: Interactions, seed: int) -> Model:
        distinct = np.unique(train.values)
        for scale in (1, 2, 10, 100, 1000, 10_000):
            scaled = distinct * scale
            if (
                np.abs(scaled - scaled.round()).max() < 1e-6 * scale
                and np.abs(scaled).max() < 2**30
            ):
                whole = replace(train, values=(train.values * scale).round())
                return _Estimates(self._fit_library(whole, seed), train.n_items, scale)
        raise Skipped("Surprise would truncate these ratings, which have over four decimals")


class _ItemsSquared(_SurpriseAdapter):
    max_items: PositiveInt = 10_000
    """Only this many of the most popular items are modelled, to bound memory."""

    def fit(self, train: Interactions, seed: int) -> Model:
        if train.n_items <= self.max_items:
            return super().fit(train, seed)
        popular = train.most_popular_items(self.max_items)
        kept = train.take(np.isin(train.items, popular))
        note = f"modelled the {self.max_items:,} most popular of {train.n_items:,} items"
        return _Subset(Trained.of(super().fit(kept.compact.rows, seed), kept, 0.0), note)

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=1e-4 * size.rows, bytes=56 * min(size.items, self.max_items) ** 2)


class _SlopeOne(_ItemsSquared, _Truncating):
    pass


class _Neighbours(_ItemsSquared):
    sim_options: _SimilarityOptions = _SimilarityOptions()
    bsl_options: _BaselineOptions = _BaselineOptions()
    max_users: PositiveInt = 10_000
    """With more users than this, a user-based model is skipped, to bound memory."""

    def fit(self, train: Interactions, seed: int) -> Model:
        if not self.sim_options.user_based:
            return super().fit(train, seed)
        if train.n_users > self.max_users:
            raise Skipped(
                f"Surprise would hold a matrix of {train.n_users:,}² users; see max_users"
            )
        return _SurpriseAdapter.fit(self, train, seed)

    def cost(self, size: Size) -> Cost:
        side = min(size.users, self.max_users)
        return (
            Cost(1e-4 * size.rows, 56 * side**2)
            if self.sim_options.user_based
            else super().cost(size)
        )


class _Normal(_SurpriseAdapter):
    def fit(self, train: Interactions, seed: int) -> Model:
        model = self._fit_library(train, seed)
        return _NormalDraws(train.values.mean(), model.sigma, train.n_items, seed)


@dataclass(frozen=True, eq=False)
class _Estimates(Model):
    """Asks Surprise pair by pair. To it, `COLD` is just an id that it does not know."""

    algorithm: Any
    n_items: int
    scale: int = 1

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        estimates = map(self._estimate, users.tolist(), items.tolist())
        return np.fromiter(estimates, np.float32, len(users))

    score_cold = score_pairs

    def score_users(self, users: Codes) -> Floats32:
        items = np.tile(np.arange(self.n_items, dtype=np.int32), len(users))
        return self.score_pairs(users.repeat(self.n_items), items).reshape(-1, self.n_items)

    def _estimate(self, user: int, item: int) -> float:
        try:
            estimate = self.algorithm.estimate(user, item)
        except surprise.PredictionImpossible:
            return np.nan
        value = float(estimate[0] if isinstance(estimate, tuple) else estimate)
        if not np.isfinite(value):
            raise Diverged("Surprise gave an estimate that is not finite")
        return value / self.scale


@dataclass(frozen=True, eq=False)
class _Subset(Model):
    """A model of some of the rows, to which the other users and items are cold."""

    trained: Trained
    note: str = ""

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self.trained.score_pairs(users, items)

    def score_users(self, users: Codes) -> Floats32:
        return self.trained.score_users(users)


@dataclass(frozen=True, eq=False)
class _NormalDraws(Model):
    """Surprise draws from NumPy's global generator; here each pair's draw is fixed."""

    mean: float
    deviation: float
    n_items: int
    seed: int

    def score_users(self, users: Codes) -> Floats32:
        draws = [self._draws(self.n_items, user) for user in users.tolist()]
        return np.array(draws, np.float32).reshape(-1, self.n_items)

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        by_user = self._draws(int(users.max(initial=0)) - COLD + 1, COLD, 0)[users - COLD]
        return np.where(users == COLD, self._draws(self.n_items + 1, COLD, 1)[items], by_user)

    def _draws(self, count: int, user: int, *stream: int) -> Floats32:
        random = np.random.default_rng([self.seed, user - COLD, *(1 + s for s in stream)])
        return random.normal(self.mean, self.deviation, count).astype(np.float32)


def _trainset(train: Interactions) -> Any:
    """A training set whose inner ids are our codes."""

    def profiles(rows: Interactions) -> dict[int, list[tuple[int, float]]]:
        pairs = list(zip(rows.items.tolist(), rows.values.tolist(), strict=True))
        starts = rows.user_starts.tolist()
        return {user: pairs[starts[user] : starts[user + 1]] for user in range(rows.n_users)}

    scale = (train.values.min(), train.values.max())
    sizes = (train.n_users, train.n_items, len(train))
    return surprise.Trainset(profiles(train), profiles(train.transposed), *sizes, scale, {}, {})


_ADAPTERS: dict[str, type[_SurpriseAdapter]] = {
    "NormalPredictor": _Normal,
    "BaselineOnly": _Baseline,
    "KNNBasic": _Neighbours,
    "KNNWithMeans": _Neighbours,
    "KNNWithZScore": _Neighbours,
    "KNNBaseline": _Neighbours,
    "SVD": _Factors,
    "SVDpp": _Factors,
    "NMF": _Factors,
    "SlopeOne": _SlopeOne,
    "CoClustering": _Truncating,
}

ALGORITHMS = {
    name: adapt(getattr(surprise, name), adapter, managed=("random_state", "verbose"))
    for name, adapter in _ADAPTERS.items()
}
