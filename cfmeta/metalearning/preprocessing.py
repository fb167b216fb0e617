"""Imputation, scaling and feature selection, learnt from training datasets alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from cfmeta.arrays import Floats, Indices


@dataclass(kw_only=True, eq=False)
class Preprocessor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Drops null and constant features, imputes medians, standardises, and selects.

    Validation fits thousands, and scikit-learn's imputer and scaler take twelve times as long.
    """

    log: bool = True
    """Take sign(x)·log(1 + |x|) first, since counts span orders of magnitude."""
    selection: float | None = 0.7
    """No two kept features correlate more than this. None keeps them all."""

    def fit(self, features: Floats, y: object = None) -> Self:
        values = self._compressed(np.asarray(features, float))
        medians = column_medians(values)
        values = np.where(np.isnan(values), medians, values)
        means, deviations = values.mean(axis=0), values.std(axis=0)
        kept = np.flatnonzero(deviations > 1e-10 * np.abs(means))
        if self.selection is not None:
            standard = (values[:, kept] - means[kept]) / deviations[kept]
            kept = kept[_uncorrelated(standard, self.selection)]
        self.kept_: Indices = kept
        self._medians, self._means, self._deviations = medians[kept], means[kept], deviations[kept]
        return self

    def transform(self, features: Floats) -> Floats:
        values = self._compressed(np.asarray(features, float)[:, self.kept_])
        filled = np.where(np.isnan(values), self._medians, values)
        standard: Floats = (filled - self._means) / self._deviations
        return standard

    def _compressed(self, features: Floats) -> Floats:
        values = np.where(np.isfinite(features), features, np.nan)
        return np.copysign(np.log1p(np.abs(values)), values) if self.log else values


def column_medians(values: Floats) -> Floats:
    """The median of what each column holds, or 0. `np.nanmedian` is slow, and warns."""
    ordered, count = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)
    middle = np.take_along_axis(ordered, np.stack([(count - 1) // 2, count // 2]), axis=0)
    return np.where(count > 0, middle.mean(axis=0), 0)


def _uncorrelated(standard: Floats, threshold: float) -> Indices:
    """Columns among which no pair is correlated. Those in the most such pairs go first."""
    correlated = np.abs(standard.T @ standard) > (threshold + 1e-9) * len(standard)
    kept, dropped = [], np.zeros(len(correlated), bool)
    for column in np.argsort(correlated.sum(axis=0), kind="stable").tolist():
        if not dropped[column]:
            kept.append(column)
            dropped |= correlated[column]
    return np.array(sorted(kept), np.int64)
