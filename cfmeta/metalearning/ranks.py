"""Rankings as rows of datasets × algorithms: lower is better, and NaN means missing."""

import numpy as np

from cfmeta.arrays import Floats


def average_ranks(values: Floats) -> Floats:
    """Each row's ranks from 1, lowest value first. Ties share the mean of their places."""
    # At this size `rankdata` takes 2.6 times as long, which makes validation half as slow again.
    lower = (values[:, None, :] < values[:, :, None]).sum(axis=2)
    equal = (values[:, None, :] == values[:, :, None]).sum(axis=2)
    return np.where(np.isnan(values), np.nan, lower + (equal + 1) / 2)


def order_by(merit: Floats, tie_break: Floats | None = None) -> Floats:
    """Ranks with the highest merit first. Rounding errors do not break ties."""
    ranks = average_ranks(-merit.round(9))
    if tie_break is None:
        return ranks
    second = order_by(np.broadcast_to(tie_break, merit.shape))
    return average_ranks(ranks * 2 * merit.shape[1] + second)


def rank_merit(ranks: Floats) -> Floats:
    """Each row's places on one scale, from 1 for the first to 0 for the last of those present."""
    count = np.isfinite(ranks).sum(axis=1, keepdims=True)
    merit: Floats = 0.5 + ((count + 1) / 2 - average_ranks(ranks)) / np.maximum(count - 1, 1)
    return merit


def row_range(values: Floats) -> tuple[Floats, Floats]:
    """Columns of each row's lowest and highest value; NaN for an empty row."""
    return (
        np.fmin.reduce(values, axis=1, keepdims=True),
        np.fmax.reduce(values, axis=1, keepdims=True),
    )


def min_max(scores: Floats) -> Floats:
    """Each row scaled from 0 for its lowest to 1 for its highest; 1 where all are equal."""
    worst, best = row_range(scores)
    return 1 - (best - scores) / np.where(best > worst, best - worst, 1)


def shortfall(scores: Floats) -> Floats:
    """|best − score| / |best| in each row, where higher is better; NaN if that divides by 0."""
    _, best = row_range(scores)
    return np.where(scores == best, 0, (best - scores) / np.where(best == 0, np.nan, np.abs(best)))


def weighted_mean(weights: Floats, values: Floats, default: Floats | float) -> Floats:
    """For each row of weights, the mean of the rows of `values`, leaving out what is missing."""
    known = np.isfinite(values)
    total = weights @ known
    mean = weights @ np.where(known, values, 0) / np.where(total > 0, total, 1)
    return np.where(total > 0, mean, default)


def column_means(values: Floats, default: float) -> Floats:
    """The mean of what each column holds, or `default` if it holds nothing."""
    return weighted_mean(np.ones(len(values)), values, default)


def pair_signs(ranks: Floats) -> Floats:
    """For each row and pair of algorithms: ±1, 0 for a tie, NaN if either is missing."""
    first, second = np.triu_indices(ranks.shape[1], 1)
    signs: Floats = np.sign(ranks[:, first] - ranks[:, second])
    return signs


def pairwise_tau(ranks: Floats) -> Floats:
    """Kendall's tau-b between every two rows, on the algorithms of both; 0 where undefined."""
    signs = pair_signs(ranks)
    known = np.isfinite(signs)
    signs = np.where(known, signs, 0)
    untied = np.abs(signs) @ known.T
    tau: Floats = signs @ signs.T / np.sqrt(np.maximum(untied * untied.T, 1))
    return tau
