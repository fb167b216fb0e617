"""The objects of the rating matrix: the dataset, its users and its items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cfmeta.arrays import Codes, Floats, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import InputError
from cfmeta.metafeatures.framework import Step, attributes
from cfmeta.metafeatures.post_functions import (
    ENTROPY_BINS,
    ROUNDING_NOISE,
    entropy_terms,
    histogram_bins,
)


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The quotient, which is undefined (NaN) where the denominator is 0."""
    return np.asarray(np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator)))


@dataclass(frozen=True, eq=False)
class Profiles:
    """The ratings of each user, or of each item."""

    owners: Codes
    ratings: Floats
    count: Indices

    @cached_property
    def sum(self) -> Floats:
        return self.total(self.ratings)

    @cached_property
    def mean(self) -> Floats:
        return self.sum / self.count

    @cached_property
    def deviations(self) -> Floats:
        """Each rating less its owner's mean."""
        deviations = self.ratings - self.mean[self.owners]
        return np.where(abs(deviations) > ROUNDING_NOISE * abs(self.ratings), deviations, 0.0)

    @cached_property
    def variance(self) -> Floats:
        return ratio(self.total(self.deviations**2), self.count - 1)

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.variance)

    @property
    def entropy(self) -> Floats:
        """Of each owner's histogram, whose bins span the whole dataset's ratings."""
        bins = histogram_bins(self.ratings, self.ratings.min(), self.ratings.max())
        cells = self.owners.astype(np.int64) * ENTROPY_BINS + bins
        cells, counts = np.unique(cells, return_counts=True)
        owners = cells // ENTROPY_BINS
        return np.asarray(np.bincount(owners, entropy_terms(counts / self.count[owners])), float)

    def total(self, values: Floats) -> Floats:
        """The sum over each owner's rows."""
        return np.asarray(np.bincount(self.owners, values), np.float64)


class RatingMatrix:
    """The users and items that have rows. Unless the feedback is explicit, every rating is 1."""

    def __init__(self, interactions: Interactions, seed: int = 0) -> None:
        if not len(interactions):
            raise InputError("metafeatures need at least one interaction")
        is_compact = interactions.user_counts.all() and interactions.item_counts.all()
        self.rows = rows = interactions if is_compact else interactions.compact.rows
        self.seed = seed
        self.ratings = rows.values if rows.feedback == "explicit" else np.ones(len(rows))
        self.user = Profiles(rows.users, self.ratings, rows.user_counts)
        self.item = Profiles(rows.items, self.ratings, rows.item_counts)
        self.users, self.items, self.interactions = rows.n_users, rows.n_items, len(rows)
        self.density = self.interactions / (self.users * self.items)
        self.sparsity = 1 - self.density
        self.shape = self.users / self.items

    @cached_property
    def weights(self) -> Floats:
        """The ratings stretched to run from 1 to 5, whatever their scale; 1 if all are equal."""
        low, high = self.ratings.min(), self.ratings.max()
        return np.asarray(1 + 4 * (self.ratings - low) / ((high - low) or 1.0))


DATASET = Step("dataset", "", lambda matrix: matrix)
USER, ITEM = attributes(user="each user", item="each item")
RATINGS, SPARSITY = attributes(
    ratings="the ratings", sparsity="the share of user-item pairs that have no rating"
)
COUNT, MEAN, SUM = attributes(
    count="the number of ratings of {}", mean="the mean rating of {}", sum="the rating sum of {}"
)
