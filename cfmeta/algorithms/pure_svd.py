"""The truncated SVD of the 0/1 matrix (Cremonesi, Koren and Turrin, 2010)."""

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Algorithm, Cost, Model, Size
from cfmeta.algorithms.factor_model import FactorModel
from cfmeta.arrays import Codes, Floats, Floats32, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, padded_zeros, splat, store

_SPARE_COLUMNS = 10
# Float32 cannot tell directions weaker than this, relative to the strongest, from rounding.
_RESOLUTION = 1e-6


class PureSVD(Algorithm):
    """Scores the best low-rank approximation, found by randomised subspace iteration."""

    factors: int = Field(50, ge=1, le=4096)
    """The rank of the approximation; at most the number of users or items."""
    epochs: int = Field(5, ge=1)
    """The number of power iterations; more come closer to the exact SVD."""

    def fit(self, train: Interactions, seed: int) -> Model:
        # The dense algebra is done on the shorter side.
        if train.n_items <= train.n_users:
            return FactorModel(*self._factorise(train, seed))
        items, users = self._factorise(train.transposed, seed)
        return FactorModel(users, items)

    def _factorise(self, rows: Interactions, seed: int) -> tuple[Floats32, Floats32]:
        """`A V` and `V`, for the leading right singular vectors `V` of the rows' matrix `A`."""
        starts, columns = rows.user_starts, np.require(rows.items, requirements="CW")
        basis = padded_zeros(rows.n_items, min(self.factors + _SPARE_COLUMNS, rows.n_items))
        image, projected = (padded_zeros(n, basis.shape[1]) for n in (rows.n_items, rows.n_users))
        np.random.default_rng(seed).standard_normal(dtype=np.float32, out=basis)
        shift = 0.0
        for epoch in range(self.epochs):
            np.multiply(basis, np.float32(-shift), out=image)
            _multiply(starts, columns, basis, projected, image, True)
            strengths = _orthonormalise(image, out=basis)
            # Centring the unwanted eigenvalues on 0 makes them fade faster (Feng et al., 2024).
            if epoch and strengths[0] > shift:
                shift = float(shift + strengths[0]) / 2
        _multiply(starts, columns, basis, projected, image, False)
        leading = np.linalg.eigh(projected.T @ projected)[1][:, ::-1][:, : self.factors].copy()
        return projected @ leading, basis @ leading

    def cost(self, size: Size) -> Cost:
        shorter, longer = sorted((size.users, size.items))
        width = min(self.factors + _SPARE_COLUMNS, shorter) + WIDTH / 2
        sweep = 2e-10 * width * size.rows + 1e-10 * width**2 * shorter + 1e-9 * width**3
        return Cost(
            seconds=(self.epochs + 1) * sweep + 5e-11 * width**2 * longer + 3e-8 * size.rows,
            bytes=40 * size.rows + width * (28 * shorter + 8 * longer) + 40 * width**2,
        )


def _orthonormalise(vectors: Floats32, out: Floats32) -> Floats:
    """Write a basis of the columns, zero where they lack rank; return the singular values."""
    precise = vectors.astype(np.float64)
    squares, rotation = np.linalg.eigh(precise.T @ precise)
    strengths: Floats = np.sqrt(np.maximum(squares, 0))
    resolved = strengths > _RESOLUTION * strengths[-1]
    out[:] = precise @ (rotation / np.where(resolved, strengths, np.inf))
    return strengths


@kernel
def _multiply(
    starts: Indices,
    columns: Codes,
    basis: Floats32,
    projected: Floats32,
    image: Floats32,
    and_back: bool,
) -> None:
    """`projected = A basis`, and then, if asked, `image += Aᵀ projected`."""
    for row in range(len(projected)):
        entries = range(np.uint64(starts[row]), np.uint64(starts[row + 1]))
        for column in range(0, basis.shape[1], WIDTH):
            lanes = splat(0)
            for entry in entries:
                lanes += load(basis, columns[entry], column)
            store(projected, row, column, lanes)
            if and_back:
                for entry in entries:
                    store(
                        image, columns[entry], column, load(image, columns[entry], column) + lanes
                    )
