"""Three-step random walks with a penalty on popular items (Paudel and others, 2016)."""

from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.overlaps import nearest, overlap_cost
from cfmeta.algorithms.sparse_rows import Addends, ProductModel, SparseRows
from cfmeta.datasets.interactions import Interactions


class RP3beta(Algorithm):
    """Item i votes for j with Σ_u (n_i · n_u)^−α / n_j^β, over the users u who have both."""

    neighbours: int = Field(100, ge=1)
    """How many of its strongest votes each item keeps."""
    alpha: float = Field(0.7, ge=0, le=2)
    """The power of each step's probability; 1 is a plain random walk."""
    beta: float = Field(0.3, ge=0, le=2)
    """How strongly popular items are held back; 0 gives P3alpha."""

    def fit(self, train: Interactions, seed: int) -> Model:
        votes = nearest(
            train.transposed,
            train,
            self.neighbours,
            own_norms=train.item_counts**self.alpha,
            other_norms=train.item_counts**self.beta,
            item_weights=train.user_counts**-self.alpha,
        )
        return ProductModel(SparseRows.ones(train), Addends.of(votes))

    def cost(self, size: Size) -> Cost:
        return overlap_cost(size.items, size.users, size.rows, self.neighbours)
