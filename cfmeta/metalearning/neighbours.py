"""Nearest neighbours among datasets."""

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.metalearning.ranks import column_means


def neighbour_weights(queries: Floats, known: Floats, k: int) -> Floats:
    """Queries × known rows: 1 for each of the k nearest by Euclidean distance.

    Rows tied for the last places share them, so their order does not matter. Distances are means
    over the columns that both rows have.
    """
    distances, rounding = _distances(queries, known)
    k = min(k, len(known))
    limit = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
    nearer = distances < limit * (1 - 1e-9) - rounding
    tied = ~nearer & (distances <= limit * (1 + 1e-9) + rounding)
    places_left = k - nearer.sum(axis=1, keepdims=True)
    weights: Floats = nearer + tied * places_left / tied.sum(axis=1, keepdims=True)
    return weights


def _distances(queries: Floats, known: Floats) -> tuple[Floats, Floats]:
    """Mean squared differences as q² − 2qk + k², and a bound on each query's rounding error."""
    centre = column_means(known, 0)
    in_query, in_known = (np.isfinite(side).astype(float) for side in (queries, known))
    queries, known = (np.where(np.isfinite(side), side - centre, 0) for side in (queries, known))
    sums = queries**2 @ in_known.T - 2 * queries @ known.T + in_query @ (known**2).T
    shared = in_query @ in_known.T
    rounding = 1e-13 * (queries**2).max(axis=1, keepdims=True, initial=0)
    return np.where(shared > 0, np.maximum(sums, 0) / np.maximum(shared, 1), np.inf), rounding
