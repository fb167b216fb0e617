"""The latent feature log-linear model, with one logistic model for each rating value."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.kernels.losses import LOGISTIC, Link
from cfmeta.algorithms.kernels.shuffled_sgd import Batches
from cfmeta.algorithms.mf import learn_biased_scores
from cfmeta.algorithms.models.sigmoid_sum import SigmoidSum
from cfmeta.algorithms.rating_factors import BiasedFactors
from cfmeta.arrays import Floats
from cfmeta.datasets.interactions import Interactions

MAX_CLASSES = 20
_TYPICAL_MODELS = 6


@dataclass(frozen=True, eq=False)
class _Expectation(SigmoidSum):
    clipped: ClassVar[bool] = False


class LFLLM(BiasedFactors):
    """Moves from the commonest rating towards each other value by that value's probability."""

    epochs: int = Field(31, ge=1)
    """Passes over the ratings. MyMediaLite makes 31 when set to 30."""

    def fit(self, train: Interactions, seed: int) -> Model:
        random = np.random.default_rng(seed)
        ratings, note = _binned(train.values)
        values, counts = np.unique(ratings, return_counts=True)
        commonest = float(values[counts.argmax()])
        batches = Batches.shuffled(random, train, self.factors)
        # Constant ratings get one term, of weight zero.
        others = values[values != commonest].tolist() or [commonest]
        terms = []
        for value in others:
            has_value = (ratings == value).astype(np.float64)
            scores = learn_biased_scores(self, random, train, batches, Link(LOGISTIC), has_value)
            terms.append((value - commonest, scores))
        return _Expectation(commonest, terms, note)

    def cost(self, size: Size) -> Cost:
        one = super().cost(size)
        models = 4 * (self.factors + 2) * (size.users + size.items) * MAX_CLASSES
        return Cost(_TYPICAL_MODELS * one.seconds, one.bytes + models)


def _binned(ratings: Floats) -> tuple[Floats, str]:
    """Too many distinct ratings are replaced by the means of bins of equal width."""
    distinct = len(np.unique(ratings))
    if distinct <= MAX_CLASSES:
        return ratings, ""
    edges = np.linspace(ratings.min(), ratings.max(), MAX_CLASSES + 1)
    bins = np.digitize(ratings, edges[1:-1])
    counts = np.bincount(bins)
    note = f"{distinct} distinct ratings were binned into {np.count_nonzero(counts)} classes"
    return np.bincount(bins, ratings)[bins] / counts[bins], note
