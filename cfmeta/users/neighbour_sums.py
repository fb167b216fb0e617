"""Weighted means of neighbours' deviations, for many neighbourhood sizes at the cost of one."""

from typing import NamedTuple, get_args

import numpy as np

from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.kernels.top_k import keep_largest
from cfmeta.arrays import Codes, Floats, Floats32, Indices, Unsigned
from cfmeta.jit import kernel
from cfmeta.users.settings import Aggregation, Selection

AGGREGATIONS, SELECTIONS = get_args(Aggregation), get_args(Selection)
_SIMILARITY, _GAMMA, _PRODUCT, _MEAN = range(4)
_BY_SIMILARITY, _BY_GAMMA, _BY_WEIGHT, _ABOVE_MEAN = range(4)


class NeighbourCandidates(NamedTuple):
    """The possible neighbours of one user."""

    order: Indices
    """Best first."""
    weights: Floats32
    """Of every user; with a score for each rating, the similarities."""
    sizes: Indices
    """The ascending k."""
    among_users: bool
    """Whether k counts places in `order`, rather than raters of the item."""


class NeighbourScores(NamedTuple):
    """A γ for each entry of the raters, or an empty array, and how it is used."""

    values: Floats32
    mean: float
    selection: int
    aggregation: int


@kernel(inline=True)
def _aggregate(aggregation: int, gamma: np.float32, similarity: np.float32) -> np.float32:
    if aggregation == _SIMILARITY:
        return similarity
    if aggregation == _GAMMA:
        return gamma
    if aggregation == _PRODUCT:
        return gamma * similarity
    if aggregation == _MEAN:
        return np.float32(0.5) * (gamma + similarity)
    return np.float32(2) * gamma * similarity / max(gamma + similarity, np.float32(1e-30))


@kernel
def aggregate(aggregation: int, gammas: Floats32, similarities: Floats32) -> Floats32:
    weights = np.empty(len(gammas), np.float32)
    for user in range(len(gammas)):
        weights[user] = _aggregate(aggregation, gammas[user], similarities[user])
    return weights


@kernel
def average_all_items(
    profiles: SparseRows, candidates: NeighbourCandidates, means: Floats32
) -> None:
    """Fill sizes × items, with NaN where no neighbour has the item, in one walk down the order."""
    order, weights, sizes, among_users = candidates
    width = profiles.width
    totals, masses = np.zeros(width, np.float32), np.zeros(width, np.float32)
    levels, wanted = np.zeros(width, np.int64), np.zeros(width, np.int64)
    for item in range(width):
        wanted[item] = -1 if among_users else sizes[0]
    level, unfilled = 0, width
    for place in range(min(len(order), sizes[-1]) if among_users else len(order)):
        neighbour = order[place]
        weight = weights[neighbour]
        for entry in range(profiles.starts[neighbour], profiles.starts[neighbour + 1]):
            column = profiles.codes[entry]
            totals[column] += weight * profiles.values[entry]
            masses[column] += weight
            wanted[column] -= 1
            if wanted[column] == 0:
                full = levels[column]
                means[full, column], levels[column] = totals[column] / masses[column], full + 1
                if full + 1 < len(sizes):
                    wanted[column] = sizes[full + 1] - sizes[full]
                else:
                    unfilled -= 1
        if not unfilled:
            return
        if among_users and place + 1 == sizes[level]:
            for item in range(width):
                means[level, item] = totals[item] / masses[item]
            level += 1
    for larger in range(level, len(sizes)):
        for item in range(width):
            if levels[item] <= larger:
                means[larger, item] = totals[item] / masses[item]


@kernel
def _standings(order: Indices, n_users: int) -> Floats32:
    """1 for the last candidate, more for better ones, and 0 for other users."""
    standings = np.zeros(n_users, np.float32)
    for place in range(len(order)):
        standings[order[place]] = len(order) - place
    return standings


@kernel
def _keep(
    keys: Floats32, entries: Unsigned, size: int, k: int, n_candidates: int, scratch: Indices
) -> int:
    """Keep the `k` best entries, or, given `n_candidates`, those of the `k` best candidates."""
    if not n_candidates:
        return keep_largest(keys, entries, size, k, scratch) if size > k else size
    kept = 0
    for place in range(size):
        keys[kept], entries[kept] = keys[place], entries[place]
        kept += keys[place] > n_candidates - k
    return kept


@kernel
def average_some_items(
    raters: SparseRows, candidates: NeighbourCandidates, gamma: NeighbourScores, items: Codes
) -> Floats32:
    """As `average_all_items`, item by item: each smaller k picks from the one before."""
    order, user_weights, sizes, among_users = candidates
    n = raters.width
    standings, means = _standings(order, n), np.empty((len(sizes), len(items)), np.float32)
    keys, weights = np.empty(n + 1, np.float32), np.empty(n, np.float32)
    entries, scratch = np.empty(n + 1, np.uint32), np.empty(n, np.int64)
    for pair in range(len(items)):
        first, size = raters.starts[items[pair]], 0
        for entry in range(first, raters.starts[items[pair] + 1]):
            key, weight = standings[raters.codes[entry]], user_weights[raters.codes[entry]]
            if len(gamma.values) and key > 0:
                score = gamma.values[entry]
                weight = _aggregate(gamma.aggregation, score, weight)
                if gamma.selection == _ABOVE_MEAN:
                    key = key if score > gamma.mean else np.float32(0)
                elif gamma.selection != _BY_SIMILARITY:
                    key = score if gamma.selection == _BY_GAMMA else weight
            keys[size], entries[size], weights[entry - first] = key, entry - first, weight
            size += (key > 0) & (weight > 0)
        for level in range(len(sizes) - 1, -1, -1):
            size = _keep(keys, entries, size, sizes[level], among_users * len(order), scratch)
            total = mass = np.float32(0)
            for place in range(size):
                total += weights[entries[place]] * raters.values[first + entries[place]]
                mass += weights[entries[place]]
            means[level, pair] = total / mass
    return means


@kernel(inline=True)
def _error(total: float, mass: float, goal: float, lowest: float, highest: float) -> float:
    return abs(min(max(total / mass if mass > 1e-9 else 0.0, lowest), highest) - goal)


@kernel
def add_error_rises(
    raters: SparseRows,
    candidates: NeighbourCandidates,
    items: Codes,
    goals: Floats,
    bounds: tuple[float, float],
    rises: Floats,
) -> None:
    """Add to each neighbour the rise in a user's absolute errors when the next best replaces them.

    `goals` are the user's true ratings and `bounds` the scale's ends, less the user's mean.
    """
    order, weights, sizes, among_users = candidates
    n, k, (lowest, highest) = raters.width, sizes[0], bounds
    standings, keys = _standings(order, n), np.empty(n + 1, np.float32)
    entries, scratch = np.empty(n + 1, np.uint32), np.empty(n, np.int64)
    shared_rise = 0.0
    for pair in range(len(items)):
        size, goal = 0, goals[pair]
        for entry in range(raters.starts[items[pair]], raters.starts[items[pair] + 1]):
            keys[size], entries[size] = standings[raters.codes[entry]], entry
            size += keys[size] > 0
        # The sums over k + 1 neighbours, and over k.
        all_total = all_mass = total = mass = 0.0
        for limit in range(k + 1, k - 1, -1):
            size = _keep(keys, entries, size, limit, among_users * len(order), scratch)
            all_total, all_mass, total, mass = total, mass, 0.0, 0.0
            for place in range(size):
                weight = float(weights[raters.codes[entries[place]]])
                total, mass = total + weight * raters.values[entries[place]], mass + weight
        error = _error(total, mass, goal, lowest, highest)
        # Among users, the next best also replaces a neighbour who has not rated the item.
        base = _error(all_total, all_mass, goal, lowest, highest) - error if among_users else 0.0
        shared_rise += base
        for place in range(size):
            neighbour = raters.codes[entries[place]]
            weight = float(weights[neighbour])
            rest = all_total - weight * raters.values[entries[place]]
            rises[neighbour] += (
                _error(rest, all_mass - weight, goal, lowest, highest) - error - base
            )
    for place in range(min(k, len(order))):
        rises[order[place]] += shared_rise
