"""Weighted sums of recommenders' scores, with weights for each user."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from cfmeta.algorithms.base import Model
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Codes, Floats, Floats32, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Diverged
from cfmeta.jit import kernel
from cfmeta.users.blocks import blocks
from cfmeta.users.score_cache import ScoreCache
from cfmeta.users.settings import Normalisation

# Keeps a member's lowest score apart from the 0 of the items that it cannot score.
_LOWEST = np.float32(1e-6)
_BLOCK_CELLS = 1 << 20


def normalise_scores(scores: Floats32, method: Normalisation) -> None:
    """Bring each row's scores into (0, 1], and NaN to 0. Equal scores stay equal."""
    lowest, highest = np.fmin.reduce(scores, axis=1), np.fmax.reduce(scores, axis=1)
    if np.isinf(lowest).any() or np.isinf(highest).any():
        raise Diverged("the model gave an infinite score")
    if method == "rank":
        # NumPy sorts several times slower once there is a NaN.
        np.fmax(scores, -np.inf, out=scores)
        _rank_rows(scores, np.argsort(scores, axis=1))
    else:
        _stretch_rows(scores, highest, np.where(highest > lowest, highest - lowest, 1))


def _member_scores(
    members: Sequence[Trained],
    train: Interactions,
    repeats: bool,
    method: Normalisation,
    users: Codes,
) -> Floats32:
    """Normalised among the items that have training rows and are not the user's own."""
    cold, starts = np.flatnonzero(train.item_counts == 0), train.user_starts
    layers = np.empty((len(users), len(members), train.n_items), np.float32)
    # Blocks that stay in the processor's cache from one step to the next.
    for part in blocks(len(users), _BLOCK_CELLS // train.n_items):
        own = [train.items[starts[user] : starts[user + 1]] for user in users[part].tolist()]
        seen = np.repeat(np.arange(len(own)), [len(items) for items in own]), np.concatenate(own)
        for layer, member in enumerate(members):
            scores = member.score_users(users[part])
            scores[:, cold] = np.nan
            if not repeats:
                scores[seen] = np.nan
            normalise_scores(scores, method)
            layers[part, layer] = scores
    return layers


@dataclass(frozen=True, eq=False)
class MixedModel(Model):
    """Copies with other weights share the members' scores, so each user is scored once."""

    layers: ScoreCache
    weights: Floats
    """Users × members."""

    @classmethod
    def of(
        cls, members: Sequence[Trained], train: Interactions, method: Normalisation, repeats: bool
    ) -> "MixedModel":
        """The equal mix. With `repeats`, a user's own items are candidates."""
        shape = train.n_users, len(members), train.n_items
        layers = ScoreCache(partial(_member_scores, members, train, repeats, method), shape)
        return cls(layers, np.broadcast_to(1 / len(members), shape[:2]))

    def score_users(self, users: Codes) -> Floats32:
        """NaN for an item that no member of positive weight scores."""
        layers, slots = self.layers(users)
        mixed = np.empty((len(users), layers.shape[2]), np.float32)
        _mix(layers, slots, np.ascontiguousarray(self.weights[users], np.float32), mixed)
        return mixed


@kernel(exact=True)
def _stretch_rows(scores: Floats32, highest: Floats32, spreads: Floats32) -> None:
    zero, one = np.float32(0), np.float32(1)
    for row in range(len(scores)):
        own, top, spread = scores[row], highest[row], spreads[row]
        for item in range(len(own)):
            stretched = (own[item] - top) / spread * (one - _LOWEST) + one
            own[item] = stretched if stretched > zero else zero


@kernel
def _rank_rows(scores: Floats32, orders: Indices) -> None:
    """Replace each score by its mean rank from the bottom, over the number of scores.

    With `scipy.stats.rankdata`, normalising takes four times as long.
    """
    width = scores.shape[1]
    for row in range(len(scores)):
        own, order = scores[row], orders[row]
        unscored = first = 0
        while first < width:
            score, stop = own[np.uint64(order[first])], first + 1
            while stop < width and own[np.uint64(order[stop])] == score:
                stop += 1
            if score == -np.inf:
                unscored, rank = stop, 0.0
            else:
                rank = ((first + stop + 1) / 2 - unscored) / (width - unscored)
            for place in range(first, stop):
                own[np.uint64(order[place])] = rank
            first = stop


@kernel
def _mix(layers: Floats32, slots: Indices, weights: Floats32, mixed: Floats32) -> None:
    for row in range(len(slots)):
        sums = mixed[row]
        for item in range(len(sums)):
            sums[item] = 0
        for member in range(weights.shape[1]):
            weight, scores = weights[row, member], layers[slots[row], member]
            if weight > 0:
                for item in range(len(sums)):
                    sums[item] += weight * scores[item]
        for item in range(len(sums)):
            sums[item] = sums[item] if sums[item] > 0 else np.float32(np.nan)
