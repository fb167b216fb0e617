"""Clarity: the divergence of a user's smoothed model from the background, in bits."""

import numpy as np

from cfmeta.arrays import Array, Floats, Indices
from cfmeta.users.blocks import blocks
from cfmeta.users.evidence import Evidence

SMOOTHING = 0.6
"""Jelinek-Mercer's λ: the user's share of the smoothed model."""
_UNSEEN = (1 - SMOOTHING) * float(np.log2(1 - SMOOTHING))
_BLOCK_CELLS = 1 << 16


def _terms(model: Array, background: Array) -> Array:
    """p·log(p/q) for each outcome. The model must be 0 wherever the background is."""
    ratios = model * (SMOOTHING / np.where(background > 0, background, 1))
    ratios += 1 - SMOOTHING
    ratios *= np.log2(ratios)
    ratios *= background
    return np.asarray(ratios)


def clarity(model: Array, background: Array, axis: int = -1) -> Array:
    """The divergence of distributions that lie along `axis`, before smoothing."""
    return np.asarray(_terms(model, background).sum(axis))


def sparse_clarity(owners: Array, weights: Array, background: Array) -> Floats:
    """As `clarity`, from each owner's outcomes of positive weight and their background."""
    model = weights / np.bincount(owners, weights)[owners]
    # Each outcome that is not listed adds its background times the same constant.
    listed = np.bincount(owners, _terms(model, background) - _UNSEEN * background)
    return np.asarray(listed + _UNSEEN)


def uniform_clarity(model: Floats, outcomes: int) -> float:
    """As `clarity` against a uniform background, from the model's positive chances."""
    return float(clarity(model, np.array(1 / outcomes))) + _UNSEEN * (1 - len(model) / outcomes)


def item_shares(evidence: Evidence) -> Floats:
    """p(i): each item's share of all ratings or events."""
    totals = np.bincount(evidence.rows.items, evidence.frequencies)
    return np.asarray(totals / totals.sum())


def class_counts(owners: Array, classes: Indices) -> Indices:
    """Owners × rating classes."""
    width = int(classes.max()) + 1
    keys = owners.astype(np.int64) * width + classes
    return np.bincount(keys, minlength=(int(owners.max()) + 1) * width).reshape(-1, width)


def frequency(evidence: Evidence) -> Floats:
    """Frequency clarity: how far the user's items, weighted by use, are from everybody's."""
    rows = evidence.rows
    return sparse_clarity(rows.users, evidence.frequencies, item_shares(evidence)[rows.items])


def entropy(evidence: Evidence) -> Floats:
    """The entropy of p(i|u), the user's smoothed distribution over items."""
    rows, frequencies = evidence.rows, evidence.frequencies
    unseen = (1 - SMOOTHING) * item_shares(evidence)
    seen = SMOOTHING * frequencies / evidence.per_user(frequencies)[rows.users] + unseen[rows.items]
    bits = unseen * np.log2(unseen)
    return np.asarray(-bits.sum() - evidence.per_user(seen * np.log2(seen) - bits[rows.items]))


def item_simple(evidence: Evidence) -> Floats:
    """Item clarity with p(i|u) = Σ_r p(i|r) p(r|u). Needs ratings."""
    rows, classes = evidence.rows, evidence.rating_classes
    # Users, and items, with equal counts of each rating are computed once.
    wanted = class_counts(rows.users, classes)[evidence.wanted]
    users, places = np.unique(wanted, axis=0, return_inverse=True)
    items, repeats = np.unique(class_counts(rows.items, classes), axis=0, return_counts=True)
    totals = items * repeats[:, None]
    given_rating, background = totals / totals.sum(axis=0), totals.sum(axis=1) / len(rows)
    shares = users / users.sum(axis=1, keepdims=True)
    parts = blocks(len(users), _BLOCK_CELLS // len(items))
    bits = np.concatenate([clarity(shares[part] @ given_rating.T, background) for part in parts])
    return evidence.of_wanted(bits[places])
