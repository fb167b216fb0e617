"""The truncated SVD of the 0/1 matrix (Cremonesi, Koren and Turrin, 2010)."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.sparse_rows import rows_per_block
from cfmeta.algorithms.models.factors import FactorModel, LinearFoldIn
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Codes, Floats32, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, padded_zeros, store
from cfmeta.threads import map_blocks, thread_count

_SPARE_COLUMNS = 10
# Float32 cannot tell directions weaker than this, relative to the strongest, from rounding.
_RESOLUTION = 1e-6


class PureSVD(HistoryRanker):
    """Scores the best low-rank approximation, found by randomised subspace iteration."""

    factors: Annotated[int, Range(1, 512, log=True)] = Field(50, ge=1, le=4096)
    """The rank of the approximation; at most the number of users or items."""
    epochs: int = Field(5, ge=1)
    """The number of power iterations; more come closer to the exact SVD."""

    def fit(self, train: Interactions, seed: int) -> Model:
        # The basis spans the shorter side, which makes the dense algebra cheap.
        of_users = train.n_users < train.n_items
        shorter, longer = sorted((train.n_users, train.n_items))
        basis = padded_zeros(shorter, min(self.factors + _SPARE_COLUMNS, shorter))
        image, projected = (padded_zeros(rows, basis.shape[1]) for rows in (shorter, longer))
        rows = self.fading(train).thinned(train, seed)
        sum_items, sum_users = partial(_add_product, rows), partial(_add_mirror_product, rows)
        project, project_back = (sum_users, sum_items) if of_users else (sum_items, sum_users)

        np.random.default_rng(seed).random(dtype=np.float32, out=basis)
        basis -= 0.5
        project(basis, projected)
        shift = 0.0
        for epoch in range(self.epochs):
            np.multiply(basis, np.float32(-shift), out=image)
            project_back(projected, image)
            weakest = _orthonormalise(image, basis, precisely=epoch in (0, self.epochs - 1))
            # Centring the unwanted eigenvalues on 0 makes them fade faster.
            if epoch and weakest > shift:
                shift = (shift + weakest) / 2
            projected.fill(0)
            project(basis, projected)

        leading = np.linalg.eigh(projected.T @ projected)[1][:, ::-1][:, : self.factors].copy()
        short, long = basis @ leading, projected @ leading
        model = FactorModel(short, long) if of_users else FactorModel(long, short)
        # A history is projected on the span of the items' vectors, whose columns are orthogonal.
        squares = np.einsum("ij,ij->j", model.item_vectors, model.item_vectors, dtype=np.float64)
        scales = 1 / np.where(squares > _RESOLUTION * squares.max(), squares, np.inf)
        matrix, offset = np.diag(scales.astype(np.float32)), np.zeros(len(scales), np.float32)
        return model.folding(LinearFoldIn(self.weighting(train), matrix, offset), train)

    def cost(self, size: Size) -> Cost:
        shorter, longer = sorted((size.users, size.items))
        width = min(self.factors + _SPARE_COLUMNS, shorter) + WIDTH / 2
        sweep = 2e-10 * width * size.rows + 1e-10 * width**2 * shorter + 1e-9 * width**3
        return Cost(
            seconds=(self.epochs + 1) * sweep + 5e-11 * width**2 * longer,
            bytes=8 * size.rows + width * (28 * shorter + 8 * longer) + 40 * width**2,
        )


def _orthonormalise(vectors: Floats32, out: Floats32, precisely: bool) -> float:
    """Write a basis of the columns, zero where they lack rank; return the least singular value.

    Single precision will do for columns that are nearly orthogonal, if another pass follows.
    """
    columns = vectors.astype(np.float64) if precisely else vectors
    squares, rotation = np.linalg.eigh(columns.T @ columns)
    strengths = np.sqrt(np.maximum(squares, 0))
    resolved = strengths > _RESOLUTION * strengths[-1]
    np.matmul(columns, rotation / np.where(resolved, strengths, np.inf), out=out)
    return float(strengths[0])


def _add_product(rows: Interactions, items: Floats32, users: Floats32) -> None:
    starts, columns = rows.user_starts, np.require(rows.items, requirements=["C", "W"])
    size = rows_per_block(rows.n_users, len(rows), users.shape[1])
    map_blocks(
        lambda own: _sum_items(starts[own.start :], columns, items, users[own]), len(users), size
    )


def _add_mirror_product(rows: Interactions, users: Floats32, items: Floats32) -> None:
    """Both ways add the same terms in the same order; one thread is spared the transposing."""
    if thread_count() > 1:
        _add_product(rows.transposed, users, items)
    else:
        _sum_users(rows.user_starts, np.require(rows.items, requirements=["C", "W"]), users, items)


@kernel
def _sum_items(starts: Indices, columns: Codes, items: Floats32, users: Floats32) -> None:
    """`users += A items`."""
    for user in range(len(users)):
        for column in range(0, users.shape[1], WIDTH):
            lanes = load(users, user, column)
            for row in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
                lanes += load(items, columns[row], column)
            store(users, user, column, lanes)


@kernel
def _sum_users(starts: Indices, columns: Codes, users: Floats32, items: Floats32) -> None:
    """`items += Aᵀ users`."""
    for user in range(len(users)):
        for column in range(0, users.shape[1], WIDTH):
            lanes = load(users, user, column)
            for row in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
                store(items, columns[row], column, load(items, columns[row], column) + lanes)
