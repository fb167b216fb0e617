"""Alternating least squares on the small dense matrix of datasets × algorithms."""

import numpy as np

from cfmeta.arrays import Floats

_SWEEPS = 10


def factorise(values: Floats, factors: int, regularisation: float) -> tuple[Floats, Floats]:
    """Factors of the rows and of the columns, whose products fit the values that are not NaN."""
    _, strengths, directions = np.linalg.svd(np.nan_to_num(values), full_matrices=False)
    columns = directions[:factors].T * np.sqrt(strengths[:factors])
    for _ in range(_SWEEPS):
        rows = fold_in(values, columns, regularisation)
        columns = fold_in(values.T, rows, regularisation)
    return fold_in(values, columns, regularisation), columns


def fold_in(values: Floats, columns: Floats, regularisation: float) -> Floats:
    """The factors of each row, by ridge regression on those of the columns where it has a value."""
    known = np.isfinite(values)
    grams = (known[:, None, :] * columns.T) @ columns + regularisation * np.eye(columns.shape[1])
    sums = np.where(known, values, 0) @ columns
    return np.linalg.solve(grams, sums[:, :, None])[:, :, 0].astype(np.float64)
