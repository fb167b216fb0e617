"""Coverage, diversity and novelty: what is recommended, whether or not it is relevant."""

import numpy as np

from cfmeta.arrays import Array, Floats, Indices
from cfmeta.evaluation.measures.base import NO_ITEM, SHARE, Measured, Predictions, Rankings, measure

_CELLS_AT_ONCE = 1 << 22


@measure(None, higher_is_better=True, bounds=SHARE)
def coverage(outcome: Predictions | Rankings) -> Measured:
    """Share of test rows, or of a ranking's candidates, that the model itself could score."""
    return outcome.average(outcome.scored_share)


@measure("ranking", higher_is_better=True, cutoff="required", needs_lists=True, bounds=SHARE)
def catalogue_coverage(rankings: Rankings, k: int) -> Measured:
    """Share of the candidate items that are in someone's list."""
    share = np.count_nonzero(_times_listed(rankings, k)) / rankings.catalogue_size
    return Measured(float(share), np.empty(0, np.int32), np.empty(0), np.empty(0))


@measure("ranking", higher_is_better=False, cutoff="required", needs_lists=True)
def gini(rankings: Rankings, k: int) -> Measured:
    """Gini index of how often each candidate item is listed: 0 if all are listed equally often."""
    size = rankings.catalogue_size
    counts = np.sort(_times_listed(rankings, k))[-size:]
    index = np.arange(1 - size, size, 2) @ counts / (size * counts.sum())
    return Measured(float(index), np.empty(0, np.int32), np.empty(0), np.empty(0))


@measure("ranking", higher_is_better=True, cutoff="required", needs_lists=True)
def long_tail(rankings: Rankings, k: int) -> Measured:
    """Share of a list that is outside the most popular fifth of the training items."""
    counts = rankings.train.item_counts
    # Items that tie across the border are all in the tail.
    border = np.sort(counts)[::-1][np.count_nonzero(counts) // 5]
    return _list_means(rankings, k, counts <= border)


@measure("ranking", higher_is_better=True, cutoff="required", needs_lists=True)
def hamming(rankings: Rankings, k: int) -> Measured:
    """Share of a user's list that is not in another user's, over all pairs of users."""
    others_with_item = (_times_listed(rankings, k) - 1) / (len(rankings.users) - 1)
    return _list_means(rankings, k, 1 - others_with_item)


@measure("ranking", higher_is_better=False, cutoff="required", needs_lists=True)
def intra_list_similarity(rankings: Rankings, k: int) -> Measured:
    """Mean cosine between the training users of two items in a list."""
    train, lists = rankings.train, rankings.top(k)
    lengths = (lists != NO_ITEM).sum(axis=1)
    items, codes = np.unique(lists, return_inverse=True)
    by_user = train.matrix(1 / np.sqrt(train.item_counts[train.items]))[:, items]
    by_user.data[items[by_user.indices] == NO_ITEM] = 0
    by_item, codes = by_user.T.tocsr(), codes.reshape(lists.shape)
    cells = np.argsort(codes, axis=None)
    starts, step = np.append(0, np.cumsum(np.bincount(codes.flat))), _CELLS_AT_ONCE // len(items)
    between = np.zeros(len(lists))
    # The cosines of a few items with all others serve every list that holds one of those few.
    for first in range(0, len(items), step + 1):
        stop = min(first + step + 1, len(items))
        cosines = (by_item[first:stop] @ by_user).toarray()
        np.fill_diagonal(cosines[:, first:], 0)
        rows, places = np.divmod(cells[starts[first] : starts[stop]], lists.shape[1])
        own = codes[rows, places] - first
        np.add.at(between, rows, sum(cosines[own, others[rows]] for others in codes.T))
    return rankings.average(np.where(lengths > 1, between / (lengths * (lengths - 1)), np.nan))


@measure("ranking", higher_is_better=False, cutoff="required", needs_lists=True)
def popularity(rankings: Rankings, k: int) -> Measured:
    """Mean number of training users of a listed item."""
    return _list_means(rankings, k, rankings.train.item_counts)


@measure("ranking", higher_is_better=True, cutoff="required", needs_lists=True)
def surprisal(rankings: Rankings, k: int) -> Measured:
    """Mean −log₂ of the share of users who have a listed item; a new item counts one user."""
    return _list_means(rankings, k, -np.log2(_known_share(rankings, at_least=1)))


@measure("ranking", higher_is_better=True, cutoff="required", needs_lists=True)
def popularity_complement(rankings: Rankings, k: int) -> Measured:
    """Expected popularity complement: the mean share of users who lack a listed item."""
    return _list_means(rankings, k, 1 - _known_share(rankings, at_least=0))


def _known_share(rankings: Rankings, at_least: int) -> Floats:
    train = rankings.train
    return np.maximum(train.item_counts, at_least) / np.count_nonzero(train.user_counts)


def _times_listed(rankings: Rankings, k: int) -> Indices:
    lists = rankings.top(k)
    return np.bincount(lists[lists != NO_ITEM], minlength=rankings.train.n_items)


def _list_means(rankings: Rankings, k: int, per_item: Array) -> Measured:
    lists = rankings.top(k)
    listed = lists != NO_ITEM
    return rankings.average(per_item[lists].sum(axis=1, where=listed) / listed.sum(axis=1))
