"""Accuracy of rankings, from the positions of their relevant items."""

import numpy as np

from cfmeta.arrays import Floats, Indices
from cfmeta.evaluation.measures.base import SHARE, Measured, Rankings, measure

_HALF_LIFE = 5
"""The position that is seen half as often as the first."""


@measure("ranking", higher_is_better=True, cutoff="optional", bounds=SHARE)
def ndcg(rankings: Rankings, k: int) -> Measured:
    """Hits discounted by 1/log₂(position + 1), as a share of the best possible."""
    depth = min(k, int(rankings.sizes.max()))
    discounts = np.append(1 / np.log2(np.arange(2, depth + 2)), 0)
    gained = rankings.total(discounts.take(rankings.positions - 1, mode="clip"))
    return rankings.average(gained / np.cumsum(discounts)[np.minimum(rankings.relevant, depth) - 1])


@measure("ranking", higher_is_better=True, cutoff="optional", bounds=SHARE)
def graded_ndcg(rankings: Rankings, k: int) -> Measured:
    """NDCG with ratings as gains, discounted by 1/log₂(position) from the second on."""

    def gained(gains: Floats, positions: Indices) -> Floats:
        return rankings.total((positions <= k) * gains / np.log2(np.maximum(positions, 2)))

    gains = np.maximum(rankings.ratings, 0)
    best = gained(gains[np.lexsort((-gains, rankings.owners))], rankings.ideal_positions)
    return rankings.average(gained(gains, rankings.positions) / best)


@measure("ranking", higher_is_better=True, bounds=SHARE)
def auc(rankings: Rankings) -> Measured:
    """Share of (relevant, non-relevant) pairs that are in the right order."""
    return rankings.average(1 - _misordered_share(rankings))


@measure("ranking", higher_is_better=False)
def relative_position(rankings: Rankings) -> Measured:
    """Share of non-relevant candidates ahead of a relevant item, averaged over such items."""
    return rankings.average(_misordered_share(rankings), rankings.relevant)


@measure("ranking", higher_is_better=True, cutoff="required", bounds=SHARE)
def precision(rankings: Rankings, k: int) -> Measured:
    """Hits divided by K, even for a shorter list."""
    return rankings.average(_hits(rankings, k) / k)


@measure("ranking", higher_is_better=True, cutoff="required", bounds=SHARE)
def recall(rankings: Rankings, k: int) -> Measured:
    """Share of the relevant items that are in the first K."""
    return rankings.average(_hits(rankings, k) / rankings.relevant)


@measure("ranking", higher_is_better=True, cutoff="required", bounds=SHARE)
def f1(rankings: Rankings, k: int) -> Measured:
    """Harmonic mean of each ranking's precision and recall."""
    return rankings.average(2 * _hits(rankings, k) / (k + rankings.relevant))


@measure("ranking", higher_is_better=True, cutoff="required", bounds=SHARE)
def hit_rate(rankings: Rankings, k: int) -> Measured:
    """Share of rankings with a hit in the first K; also called HR."""
    return rankings.average(_first_positions(rankings) <= k)


@measure("ranking", higher_is_better=True, cutoff="optional", bounds=SHARE)
def average_precision(rankings: Rankings, k: int) -> Measured:
    """Sum of the precision at each hit, divided by the most hits possible."""
    at_hits = (rankings.positions <= k) * rankings.ideal_positions / rankings.positions
    return rankings.average(rankings.total(at_hits) / np.minimum(rankings.relevant, k))


@measure("ranking", higher_is_better=True, cutoff="optional", bounds=SHARE)
def reciprocal_rank(rankings: Rankings, k: int) -> Measured:
    """1/position of the first hit."""
    first = _first_positions(rankings)
    return rankings.average((first <= k) / first)


@measure("ranking", higher_is_better=True, cutoff="optional")
def reciprocal_hit_rank(rankings: Rankings, k: int) -> Measured:
    """Sum of 1/position over all hits."""
    return rankings.average(rankings.total((rankings.positions <= k) / rankings.positions))


@measure("ranking", higher_is_better=True, cutoff="optional")
def half_life_utility(rankings: Rankings, k: int) -> Measured:
    """Ratings above mid-scale, halved every four positions, as a share of the best possible."""

    def utility(gains: Floats, positions: Indices) -> Floats:
        return rankings.total(
            (positions <= k) * gains * np.exp2((1 - positions) / (_HALF_LIFE - 1))
        )

    best_first = np.lexsort((-rankings.gains, rankings.owners))
    best = utility(rankings.gains[best_first], rankings.ideal_positions)
    return rankings.average(utility(rankings.gains, rankings.positions) / best, best)


def _hits(rankings: Rankings, k: int) -> Floats:
    return rankings.total(rankings.positions <= k)


def _first_positions(rankings: Rankings) -> Indices:
    return rankings.positions[rankings.starts[:-1]]


def _misordered_share(rankings: Rankings) -> Floats:
    relevant = rankings.relevant
    misordered = rankings.total(rankings.positions) - relevant * (relevant + 1) / 2
    return misordered / (relevant * (rankings.sizes - relevant))
