"""Nearest-neighbour rankers on who has what."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import Fading, HistoryRanker, Weighting
from cfmeta.algorithms.kernels.overlaps import Similarity, overlap_cost, strongest, without_hoarders
from cfmeta.algorithms.kernels.sparse_rows import Addends, SparseRows
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.ranges import Choices, Range
from cfmeta.algorithms.shared import shared
from cfmeta.arrays import Array
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit.splitmix import STEP, mix_array

# Lists are found in lengths of this step, so that variants with fewer neighbours share them.
_LIST_STEP = 100

ChosenBy = Annotated[Literal["candidate", "voter"], Choices(("candidate", "voter"))]


class _KNN(HistoryRanker):
    neighbours: Annotated[int, Range(5, 1000, log=True)] = Field(100, ge=1)
    """How many of the most similar ones are kept."""
    similarity: Literal["cosine", "jaccard"] = "cosine"
    """The overlap over √(n_a · n_b), or over the size of the union."""
    shrinkage: Annotated[float, Range(0.1, 1000, log=True)] = Field(10.0, ge=0, le=1e9)
    """Added to the similarity's denominator, which weakens pairs with little evidence."""
    asymmetry: Annotated[float, Range(0, 1)] = Field(0.5, ge=0, le=1)
    """Cosine divides by n_a^(1 − this) · n_b^this; the higher, the rarer a's neighbours b."""

    def similarity_to(self, mirror: SparseRows, counts: Array) -> Similarity:
        """To the items of `mirror`, which have these counts."""
        jaccard = self.similarity == "jaccard"
        norms = counts if jaccard else counts**self.asymmetry
        return Similarity.of(mirror, norms, self.shrinkage, jaccard)

    def own_norms(self, counts: Array) -> Array:
        return counts if self.similarity == "jaccard" else counts ** (1 - self.asymmetry)

    def _neighbour_lists(
        self,
        train: Interactions,
        rows: Interactions,
        mirror: Interactions,
        counts: Array,
        fading: Fading,
    ) -> SparseRows:
        length = -(-self.neighbours // _LIST_STEP) * _LIST_STEP
        lists = shared(
            train,
            self.model_copy(update={"neighbours": length}),
            lambda: self.similarity_to(fading.roots(mirror), counts).nearest(
                fading.roots(rows), self.own_norms(counts), length
            ),
        )
        return strongest(lists, self.neighbours)


class ItemKNN(_KNN):
    """A user's items vote for the items near them, by their similarity."""

    version: ClassVar[int] = 2

    asymmetry: Annotated[float, Range(0, 1)] = Field(0.7, ge=0, le=1)
    """Cosine divides by n_a^(1 − this) · n_b^this; the higher, the rarer a's neighbours b."""
    chosen_by: ChosenBy = "candidate"
    """Whether the item to be scored picks its nearest voters, or a voter its nearest items."""

    def fit(self, train: Interactions, seed: int) -> Model:
        rows, note = without_hoarders(train)
        lists = self._neighbour_lists(
            train, rows.transposed, rows, train.item_counts, self.fading(train)
        )
        votes = lists.transposed() if self.chosen_by == "candidate" else lists
        return ProductModel.of_votes(train, votes, self.weighting(train), note)

    def cost(self, size: Size) -> Cost:
        return overlap_cost(size.items, size.users, size.rows, self.neighbours + _LIST_STEP)


class UserKNN(_KNN):
    """Each of a user's nearest users votes for their own items, by their similarity."""

    def fit(self, train: Interactions, seed: int) -> Model:
        fold_in = _NearestUsers(self, train, self.weighting(train))
        if fold_in.weighting.is_even:
            lists = self._neighbour_lists(
                train, train, train.transposed, train.user_counts, Fading()
            )
        else:
            lists = fold_in.rows(train)
        votes = SparseRows.ones(train)._replace(values=self.fading(train).weights(train))
        return ProductModel(lists, Addends.of(votes), fold_in)

    def cost(self, size: Size) -> Cost:
        kept = self.neighbours + _LIST_STEP
        return overlap_cost(size.users, size.items, size.rows, kept, of_users=True)


@dataclass(frozen=True, eq=False)
class _NearestUsers:
    """Finds a history's neighbours. A training user with the very same items counts as its own."""

    settings: UserKNN
    train: Interactions
    weighting: Weighting

    def rows(self, histories: Interactions) -> SparseRows:
        similarity, known, users = self._index
        hashes = _item_set_hashes(histories)
        places = np.searchsorted(known, hashes).clip(max=len(known) - 1)
        selves = np.where(known[places] == hashes, users[places], -1).astype(np.int32)
        profiles = self.weighting.rows(histories)
        sizes = np.bincount(histories.users, profiles.values, histories.n_users)
        norms = self.settings.own_norms(sizes)
        return similarity.nearest(profiles, norms, self.settings.neighbours, selves)

    @cached_property
    def _index(self) -> tuple[Similarity, Array, Array]:
        similarity = self.settings.similarity_to(
            SparseRows.ones(self.train.transposed), self.train.user_counts
        )
        return similarity, *np.unique(_item_set_hashes(self.train), return_index=True)


def _item_set_hashes(rows: Interactions) -> Array:
    sums = np.zeros(rows.n_users, np.uint64)
    np.add.at(sums, rows.users, mix_array(rows.items.astype(np.uint64) + STEP))
    return sums
