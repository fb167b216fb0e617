"""The one interface of metalearners."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from cfmeta.arrays import Array, Floats
from cfmeta.errors import InputError
from cfmeta.metalearning.measures import CRITERIA
from cfmeta.metalearning.preprocessing import column_medians
from cfmeta.metalearning.ranks import column_means, order_by, rank_merit, weighted_mean

Grid = Mapping[str, Sequence[Any]]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Examples:
    """Training datasets, one a row. Ranks, scores and landmarkers have a column an algorithm."""

    features: Floats
    ranks: Floats
    scores: Floats
    landmarkers: Floats
    groups: Array

    @cached_property
    def merit(self) -> Floats:
        return rank_merit(self.ranks)

    @cached_property
    def prior(self) -> Floats:
        """Each algorithm's mean merit; midway for one that never has a rank."""
        return column_means(self.merit, 0.5)

    def mean_ranking(self, weights: Floats, rescale: bool = True) -> Floats:
        """Mean merit under each row of weights; the prior where those datasets have none."""
        if rescale:
            return weighted_mean(weights, self.merit, self.prior)
        return -weighted_mean(weights, self.ranks, (self.ranks.shape[1] + 1) / 2)


@dataclass(kw_only=True, eq=False)
class Learner(BaseEstimator, ABC):  # type: ignore[misc]
    """Predicts rankings of algorithms. Its fields are its parameters.

    `X` is datasets × metafeatures, best scaled by `Preprocessor`. The other arrays are datasets ×
    algorithms: ranks `y` and `landmarkers` (lower is better, and only their order counts), and
    `scores` (higher is better). NaN means missing, in any of them. `groups` names each dataset's
    family.
    """

    uses_features: ClassVar[bool] = True
    uses_landmarkers: ClassVar[bool] = False
    imputes: ClassVar[bool] = True
    """Whether missing metafeatures become the training median before the learner sees them."""
    tuning: ClassVar[Grid] = {}
    """The values that inner validation chooses among. The first wins a tie."""
    criterion: ClassVar[str] = "tau"
    read_when_predicting: ClassVar[frozenset[str]] = frozenset()
    """Parameters that can change after `fit`, so that one fit serves all their values."""
    library: ClassVar[str] = ""
    """The distribution, if any, whose version the predictions also depend on."""
    version: ClassVar[int] = 1
    """Raise this whenever the same parameters would give other predictions."""

    random_state: int = 0

    @abstractmethod
    def _merit(self, features: Floats, landmarkers: Floats) -> Floats:
        """How good each algorithm should be on each dataset; higher is better."""

    def _learn(self, examples: Examples) -> None:
        """Fit whatever is needed beyond `examples_`."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        scores: ArrayLike | None = None,
        landmarkers: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        ranks = _matrix("y", y)
        if not np.isfinite(ranks).any():
            raise InputError("there are no ranks to learn from")
        features = _matrix("X", X, len(ranks))
        self.n_features_in_ = features.shape[1]
        self._medians = column_medians(features) if self.imputes else np.nan
        self.examples_ = Examples(
            np.where(np.isnan(features), self._medians, features),
            ranks,
            rank_merit(ranks) if scores is None else _matrix("scores", scores, *ranks.shape),
            self._landmarkers(landmarkers, *ranks.shape),
            np.arange(len(ranks)) if groups is None else np.asarray(groups),
        )
        self._learn(self.examples_)
        return self

    def decision_function(self, X: ArrayLike, *, landmarkers: ArrayLike | None = None) -> Floats:
        """How good each algorithm should be on each dataset; higher is better."""
        check_is_fitted(self)
        features = _matrix("X", X, None, self.n_features_in_)
        return self._merit(
            np.where(np.isnan(features), self._medians, features),
            self._landmarkers(landmarkers, len(features), self.examples_.ranks.shape[1]),
        )

    def predict(self, X: ArrayLike, *, landmarkers: ArrayLike | None = None) -> Floats:
        """Every algorithm's rank from 1. Ties share the mean of their places."""
        return order_by(self.decision_function(X, landmarkers=landmarkers))

    def score(self, X: ArrayLike, y: ArrayLike, *, landmarkers: ArrayLike | None = None) -> float:
        """The mean of the learner's criterion."""
        predicted = self.predict(X, landmarkers=landmarkers)
        return float(np.nanmean(CRITERIA[self.criterion](_matrix("y", y), predicted)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags

    def _landmarkers(self, landmarkers: ArrayLike | None, rows: int, columns: int) -> Floats:
        if landmarkers is not None:
            return _matrix("landmarkers", landmarkers, rows, columns)
        if self.uses_landmarkers:
            raise InputError(f"{type(self).__name__} needs landmarkers")
        return np.full((rows, columns), np.nan)


def _matrix(
    name: str, values: ArrayLike, rows: int | None = None, columns: int | None = None
) -> Floats:
    matrix = np.array(values, np.float64, order="C")
    if matrix.ndim != 2:
        raise InputError(f"{name} must have two dimensions, with a row a dataset")
    expected = (
        len(matrix) if rows is None else rows,
        matrix.shape[1] if columns is None else columns,
    )
    if matrix.shape != expected:
        raise InputError(f"{name} has shape {matrix.shape}, not {expected}")
    matrix[np.isinf(matrix)] = np.nan
    return matrix
