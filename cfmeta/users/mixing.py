"""Weighted sums of recommenders' scores, with weights for each user, and their performance."""

import copy
from collections.abc import Sequence
from functools import partial

import numpy as np

from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Codes, Floats, Floats32, Indices
from cfmeta.errors import Diverged
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures.base import Measured
from cfmeta.jit import kernel
from cfmeta.users.score_cache import ScoreCache
from cfmeta.users.settings import Normalisation

Results = dict[tuple[str, str], Measured]

# Keeps a member's lowest score apart from the 0 of the items that it cannot score.
_LOWEST = np.float32(1e-6)


def normalise_scores(scores: Floats32, method: Normalisation) -> Floats32:
    """Each row's scores in (0, 1], and 0 for NaN. Equal scores stay equal."""
    if np.isinf(scores).any():
        raise Diverged("the model gave an infinite score")
    if method == "rank":
        # NumPy sorts several times slower once there is a NaN.
        scores = np.fmax(scores, -np.inf)
        _rank_rows(scores, np.argsort(scores, axis=1))
        return scores
    highest = np.fmax.reduce(scores, axis=1, keepdims=True)
    spread = highest - np.fmin.reduce(scores, axis=1, keepdims=True)
    scaled = (scores - highest) / np.where(spread > 0, spread, 1) * (1 - _LOWEST) + 1
    return np.asarray(np.fmax(scaled, 0), np.float32)


def _member_scores(
    members: Sequence[Trained], judge: Judge, method: Normalisation, users: Codes
) -> Floats32:
    """Normalised among the items that have training rows and are not the user's own."""
    train = judge.fold.train
    hidden = np.tile(train.item_counts == 0, (len(users), 1))
    if not judge.fold.seen_again:
        for row, user in enumerate(users.tolist()):
            hidden[row, train.items[train.user_starts[user] : train.user_starts[user + 1]]] = True
    layers = np.empty((len(users), len(members), train.n_items), np.float32)
    for layer, member in enumerate(members):
        scores = member.score_users(users)
        scores[hidden] = np.nan
        layers[:, layer] = normalise_scores(scores, method)
    return layers


class Mixer:
    """Judges any number of mixes of some models, which score each user once."""

    def __init__(self, judge: Judge, members: Sequence[Trained], method: Normalisation) -> None:
        self.judge = judge
        self._shape = judge.fold.train.n_users, len(members), judge.fold.train.n_items
        self._cache = ScoreCache(partial(_member_scores, members, judge, method), self._shape)

    def scores(self, weights: Floats, users: Codes) -> Floats32:
        """NaN for an item that no member of positive weight scores."""
        mixed = np.empty((len(users), self._shape[2]), np.float32)
        own = np.broadcast_to(weights, self._shape[:2])[users]
        _mix(*self._cache(users), np.ascontiguousarray(own, np.float32), mixed)
        return mixed

    def measure(self, weights: Floats, design: str | None = None) -> Results:
        """Given a weight for each member, or users × members; under all designs, or one."""
        judge = copy.copy(self.judge)
        judge.designs = {k: v for k, v in judge.designs.items() if design in (k, None)}
        return judge.measure(partial(self.scores, weights))


@kernel
def _rank_rows(scores: Floats32, orders: Indices) -> None:
    """Replace each score by its mean rank from the bottom, over the number of scores."""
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
