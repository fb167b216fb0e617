"""Nearest-neighbour rankers on who has what."""

from typing import Literal

from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.overlaps import nearest, overlap_cost, strongest
from cfmeta.algorithms.kernels.sparse_rows import Addends, SparseRows
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.shared import shared
from cfmeta.datasets.interactions import Interactions

# Lists are found in lengths of this step, so that variants with fewer neighbours share them.
_LIST_STEP = 100


class _KNN(HistoryRanker):
    neighbours: int = Field(100, ge=1)
    """How many of the most similar ones are kept."""
    similarity: Literal["cosine", "jaccard"] = "cosine"
    """The overlap over √(n_a · n_b), or over the size of the union."""
    shrinkage: float = Field(10.0, ge=0, le=1e9)
    """Added to the similarity's denominator, which weakens pairs with little evidence."""
    asymmetry: float = Field(0.5, ge=0, le=1)
    """Cosine divides by n_a^(1 − this) · n_b^this; the higher, the rarer a's neighbours b."""

    def _neighbour_lists(
        self, train: Interactions, rows: Interactions, mirror: Interactions
    ) -> SparseRows:
        length = -(-self.neighbours // _LIST_STEP) * _LIST_STEP
        jaccard, counts = self.similarity == "jaccard", rows.user_counts
        lists = shared(
            train,
            self.model_copy(update={"neighbours": length}),
            lambda: nearest(
                rows,
                mirror,
                length,
                own_norms=counts if jaccard else counts ** (1 - self.asymmetry),
                other_norms=counts if jaccard else counts**self.asymmetry,
                shrinkage=self.shrinkage,
                jaccard=jaccard,
            ),
        )
        return strongest(lists, self.neighbours)


class ItemKNN(_KNN):
    """A user's items vote for the items near them, by their similarity."""

    asymmetry: float = Field(0.7, ge=0, le=1)
    """Cosine divides by n_a^(1 − this) · n_b^this; the higher, the rarer a's neighbours b."""
    chosen_by: Literal["candidate", "voter"] = "candidate"
    """Whether the item to be scored picks its nearest voters, or a voter its nearest items."""

    def fit(self, train: Interactions, seed: int) -> Model:
        lists = self._neighbour_lists(train, train.transposed, train)
        votes = lists.transposed() if self.chosen_by == "candidate" else lists
        return ProductModel.of_votes(train, votes, self.weighting(train))

    def cost(self, size: Size) -> Cost:
        return overlap_cost(size.items, size.users, size.rows, self.neighbours + _LIST_STEP)


class UserKNN(_KNN):
    """Each of a user's nearest users votes for their own items, by their similarity."""

    def fit(self, train: Interactions, seed: int) -> Model:
        lists = self._neighbour_lists(train, train, train.transposed)
        return ProductModel(lists, Addends.of(SparseRows.ones(train)), None)

    def cost(self, size: Size) -> Cost:
        kept = self.neighbours + _LIST_STEP
        return overlap_cost(size.users, size.items, size.rows, kept, of_users=True)
