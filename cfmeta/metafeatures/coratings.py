"""What users have in common: the pairwise statistics of sets D and E."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from cfmeta.arrays import Floats, Mask
from cfmeta.metafeatures.profiles import RatingMatrix, ratio

MOST_USERS = 1000
LEAST_SIMILARITY = 0.1
"""Users are neighbours if their similarity is above this."""

_TIE = 1e-9
# A column with more entries than this is cheaper to multiply densely.
_SPARSE_COLUMN = 48
_DENSE_COLUMNS_AT_ONCE = 2048


class UserPairs:
    """Each user of a seeded sample against the others in it."""

    def __init__(self, matrix: RatingMatrix, most_users: int = MOST_USERS) -> None:
        self._matrix = matrix
        shuffled = np.random.default_rng(matrix.seed).permutation(matrix.users)
        self._sample = np.sort(shuffled[:most_users])

    @property
    def neighbours(self) -> Floats:
        """Scaled up from the sample to all users."""
        scale = (self._matrix.users - 1) / max(len(self._sample) - 1, 1)
        return np.asarray(self._are_neighbours.sum(axis=1) * scale)

    @property
    def similarity(self) -> Floats:
        links = self._are_neighbours
        return ratio((self._cosines * links).sum(axis=1), links.sum(axis=1))

    @property
    def clustering(self) -> Floats:
        links = self._are_neighbours.astype(np.float32)
        degree = self._are_neighbours.sum(axis=1)
        closed = (links @ links.T * links).sum(axis=1, dtype=np.float64)
        return ratio(closed, degree * (degree - 1))

    @property
    def jaccard(self) -> Floats:
        common = self._products(np.ones(self._matrix.interactions))
        counts = common.diagonal()
        jaccard = common / (counts[:, None] + counts - common)
        np.fill_diagonal(jaccard, 0)
        return ratio(jaccard.sum(axis=1), len(counts) - 1)

    @cached_property
    def _cosines(self) -> Floats:
        matrix = self._matrix
        is_explicit = matrix.rows.feedback == "explicit"
        products = self._products(matrix.user.deviations if is_explicit else matrix.ratings)
        norms = np.sqrt(products.diagonal())
        np.fill_diagonal(products, 0)
        return np.nan_to_num(ratio(products, np.outer(norms, norms)))

    @cached_property
    def _are_neighbours(self) -> Mask:
        return self._cosines > LEAST_SIMILARITY + _TIE

    def _products(self, values: Floats) -> Floats:
        return _row_products(self._matrix.rows.matrix(values)[self._sample])


def class_coratings(matrix: RatingMatrix) -> Floats:
    """The mean number of items that two users share, for each pair of classes.

    A class holds the users with one number of ratings. Summing a class's profiles first makes
    this exact at the cost of classes², not users².
    """
    counts, classes, sizes = np.unique(matrix.user.count, return_inverse=True, return_counts=True)
    members = csr_array((np.ones(matrix.users), (classes, np.arange(matrix.users))))
    shared = _row_products(members @ matrix.rows.matrix(np.ones(matrix.interactions)))
    # No user pairs with themselves.
    means = ratio(shared - np.diag(sizes * counts), np.outer(sizes, sizes) - np.diag(sizes))
    return means[np.triu_indices(len(counts))]


def _row_products(rows: csr_array) -> Floats:
    """`rows @ rows.T` as a dense array."""
    columns = rows.T.tocsr()
    entries = np.diff(columns.indptr)
    rare = columns[np.flatnonzero(entries <= _SPARSE_COLUMN)]
    products: Floats = (rare.T @ rare).toarray()
    popular = np.flatnonzero(entries > _SPARSE_COLUMN)
    for start in range(0, len(popular), _DENSE_COLUMNS_AT_ONCE):
        block = columns[popular[start : start + _DENSE_COLUMNS_AT_ONCE]].toarray()
        products += block.T @ block
    return products
