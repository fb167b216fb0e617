"""A shortcut for factor models at a cut-off K, which changes no result.

On sparse data most users have no hit. A few hundred strong items prove that: if K of them
outscore the user's best relevant item, the rest of the catalogue need not be scored.
"""

import numpy as np

from cfmeta.arrays import Codes, Floats32, Indices, Mask
from cfmeta.datasets.interactions import COLD, Interactions
from cfmeta.evaluation.scorer import Scorer
from cfmeta.jit import kernel

_FIRST_PANEL = 256
# Each panel is this many times the last, and at most this fraction of the catalogue.
_GROWTH = 6
_BLOCK_CELLS = 1 << 17


def sure_misses(
    scorer: Scorer,
    users: Codes,
    relevant: Interactions,
    candidates: Mask,
    seen: Interactions,
    depth: int,
) -> Mask:
    """Marks users who certainly have no relevant item in their first `depth`."""
    misses = np.zeros(len(users), np.bool_)
    model = scorer.factors
    known = np.flatnonzero(candidates & (scorer.item_codes != COLD))
    size = max(_FIRST_PANEL, 4 * depth)
    if model is None or size * _GROWTH > len(known) // 2:
        return misses
    user_norms, item_norms = (
        np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
        for vectors in (model.user_vectors, model.item_vectors)
    )
    codes = scorer.user_codes[users]
    reach = user_norms[codes] * item_norms.max()
    if not reach.max() < 1e30:  # The full pass must find out whether scores overflow.
        return misses
    scores = scorer.pairs(relevant.users, relevant.items)
    best = np.maximum.reduceat(np.nan_to_num(scores, nan=-np.inf), relevant.user_starts[users])
    # Sums in another order round differently; the margin covers the worst case of that.
    margins = 4 * model.item_vectors.shape[1] * np.finfo(np.float32).eps * reach
    bars = (best + margins + np.finfo(np.float32).tiny).astype(np.float32)
    strongest = known[np.argsort(-item_norms[scorer.item_codes[known]])]
    while size * _GROWTH <= len(known):
        in_panel = np.zeros(len(candidates), np.bool_)
        in_panel[strongest[:size]] = True
        panel = np.ascontiguousarray(model.item_vectors[scorer.item_codes[in_panel]].T)
        needed = depth + size - unseen_counts(in_panel, seen)[users]
        undecided = np.flatnonzero(~misses & (codes != COLD))
        step = max(_BLOCK_CELLS // size, 64)
        for first in range(0, len(undecided), step):
            places = undecided[first : first + step]
            ahead = _count_above(model.user_vectors[codes[places]] @ panel, bars[places])
            misses[places] = ahead >= needed[places]
        size *= _GROWTH
    return misses


def unseen_counts(items: Mask, seen: Interactions) -> Indices:
    """How many of the marked items each user has not seen."""
    return np.count_nonzero(items) - _count_marked(items, seen.user_starts, seen.items)


@kernel
def _count_marked(marks: Mask, starts: Indices, items: Codes) -> Indices:
    counts = np.empty(len(starts) - 1, np.int64)
    for user in range(len(counts)):
        count = 0
        for row in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
            count += marks[np.uint32(items[row])]
        counts[user] = count
    return counts


@kernel
def _count_above(scores: Floats32, bars: Floats32) -> Codes:
    counts = np.empty(len(bars), np.int32)
    for row in range(len(bars)):
        count = np.int32(0)
        for column in range(scores.shape[1]):
            count = np.int32(count + (scores[row, column] > bars[row]))
        counts[row] = count
    return counts
