"""The objects of the rating matrix: the dataset, its users and its items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfmeta.arrays import Codes, Floats, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import InputError
from cfmeta.metafeatures.framework import Step, attributes


@dataclass(frozen=True, eq=False)
class Profiles:
    """The ratings of each user, or of each item."""

    owners: Codes
    ratings: Floats
    count: Indices

    @cached_property
    def sum(self) -> Floats:
        return self._total(self.ratings)

    @cached_property
    def mean(self) -> Floats:
        return self.sum / self.count

    @cached_property
    def deviations(self) -> Floats:
        """Each rating less its owner's mean."""
        return self.ratings - self.mean[self.owners]

    @cached_property
    def variance(self) -> Floats:
        return self._total(self.deviations**2) / np.where(self.count > 1, self.count - 1, np.nan)

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.variance)

    def _total(self, values: Floats) -> Floats:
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


DATASET = Step("dataset", "", lambda matrix: matrix)
USER, ITEM = attributes(user="each user", item="each item")
RATINGS, SPARSITY = attributes(
    ratings="the ratings", sparsity="the share of user-item pairs that have no rating"
)
COUNT, MEAN, SUM = attributes(
    count="the number of ratings of {}", mean="the mean rating of {}", sum="the rating sum of {}"
)
