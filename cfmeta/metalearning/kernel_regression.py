"""Kernel regression across datasets, which knows that a family's datasets are alike.

`recommend` starts from this, so it imports NumPy alone. The learner `prior` is the same model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from cfmeta.arrays import Array, Floats

_WIDTHS = (1.0, 3.0, 9.0)
_NOISES = (0.1, 0.3, 1.0, 3.0, 30.0)
# Metafeatures say much about the level of scores, and little about who wins.
_HEAVY_SMOOTHING = (10.0, 30.0)
_FAMILY_SHARE = 0.5
_CONSTANT = 100.0
_TREND = 0.3


def family_weights(families: Array) -> Floats:
    """Weights that sum to 1 and give each family an equal say."""
    _, codes, sizes = np.unique(families, return_inverse=True, return_counts=True)
    return np.asarray(1 / (sizes[codes] * len(sizes)))


@dataclass(frozen=True, eq=False)
class Regressed:
    mean: Floats
    """For each query."""
    residuals: Floats
    """Each known dataset's error when its whole family was left out."""


def standardised(known: Floats, queries: Floats, families: Array) -> tuple[Floats, Floats]:
    """Both on the scale of the known datasets, where each family has an equal say."""
    weights = family_weights(families)
    centre = weights @ known
    spread = np.maximum(np.sqrt(weights @ (known - centre) ** 2), 0.05)
    return (known - centre) / spread, (queries - centre) / spread


def regress_merits(known: Floats, merits: Floats, families: Array, query: Floats) -> Regressed:
    """As `regress`. The level and the differences between algorithms need different smoothing."""
    level = np.median(merits, axis=1, keepdims=True)
    common = regress(known, level, families, query)
    own = regress(known, merits - level, families, query, _HEAVY_SMOOTHING)
    return Regressed(common.mean + own.mean, common.residuals + own.residuals)


def regress(
    known: Floats,
    targets: Floats,
    families: Array,
    query: Floats,
    noises: Sequence[float] = _NOISES,
) -> Regressed:
    """Predict a row of `targets` at `query`, with the smoothing that best predicts unseen families.

    `known` and `query` are standardised coordinates, and `query` may hold several rows.
    """
    weights = family_weights(families)
    centre = weights @ targets
    deviations = targets - centre
    if len(set(families)) < 2:
        return Regressed(centre, deviations)
    variances = weights @ deviations**2 + 1e-12
    points, count = np.vstack((known, query)), len(known)
    asked = slice(count, None) if query.ndim == 2 else count
    distances = ((points[:, None] - points) ** 2).mean(axis=2)
    trend = _CONSTANT + _TREND * points @ points.T / points.shape[1]
    same_family = families[:, None] == families
    noise_shape = _FAMILY_SHARE * same_family + (1 - _FAMILY_SHARE) * np.eye(len(families))
    best_error, best = np.inf, Regressed(centre, deviations)
    for width, noise in product(_WIDTHS, noises):
        kernel = trend + np.exp(-distances / width)
        precision = np.linalg.inv(kernel[:count, :count] + noise * noise_shape)
        dual = precision @ deviations
        # The closed form of leaving each family out in turn.
        residuals = np.linalg.solve(precision * same_family, dual)
        if (error := float((weights @ residuals**2 / variances).mean())) < best_error:
            best_error, best = error, Regressed(centre + kernel[asked, :count] @ dual, residuals)
    return best


def covariance(residuals: Floats, families: Array, floor: float) -> Floats:
    """Of the columns, shrunk towards "one shared error, plus one of each column's own"."""
    weights = family_weights(families)
    shared = np.median(residuals, axis=1, keepdims=True)
    own = weights @ (residuals - shared) ** 2
    simple = weights @ shared**2 + np.diag(own)
    count = len(set(families))
    trust = count / (count + residuals.shape[1])
    # With few families, the errors seen understate those to come.
    vague = floor**2 * (1 + np.eye(len(own))) / count**2
    return np.asarray(trust * (residuals.T * weights) @ residuals + (1 - trust) * simple + vague)
