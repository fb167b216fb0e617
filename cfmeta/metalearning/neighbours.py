"""Nearest neighbours among datasets."""

import numpy as np

from cfmeta.arrays import Floats


def neighbour_weights(queries: Floats, known: Floats, k: int) -> Floats:
    """Queries × known rows: 1 for each of the k nearest by Euclidean distance.

    Rows tied for the last places share them, so their order does not matter. Distances are means
    over the columns that both rows have.
    """
    squares = (queries[:, None, :] - known[None, :, :]) ** 2
    shared = np.isfinite(squares).sum(axis=2)
    distances = np.where(shared, np.nansum(squares, axis=2) / np.maximum(shared, 1), np.inf)
    k = min(k, len(known))
    limit = np.sort(distances, axis=1)[:, k - 1 : k]
    nearer = distances < limit * (1 - 1e-9)
    tied = ~nearer & (distances <= limit * (1 + 1e-9))
    places_left = k - nearer.sum(axis=1, keepdims=True)
    weights: Floats = nearer + tied * places_left / tied.sum(axis=1, keepdims=True)
    return weights
