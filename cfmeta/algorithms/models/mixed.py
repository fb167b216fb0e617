"""The one way to combine models: a sum of their transformed scores, weighted for each user."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cfmeta.algorithms.base import Model, check_codes
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Codes, Floats, Floats32, Indices
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Diverged, Skipped
from cfmeta.jit import kernel

Transform = Literal["minmax", "rank", "log", "root", "raw"]
"""`minmax` and `rank` bring a user's scores into (0, 1]. `log` is log(1 + 100 · score ÷ the
user's top score), or 0 for a negative score. `root` is the signed square root. No score gives 0."""

# Keeps a member's lowest score apart from the 0 of the items that it cannot score.
_LOWEST = np.float32(1e-6)
# So many scores stay in the processor's cache from one step to the next.
_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class MixedModel(Model):
    """Σ weight(user, term) · transform(a member's scores), over the terms."""

    members: tuple[Model | Trained, ...]
    """All answer under the codes of `train`."""
    terms: tuple[tuple[int, Transform], ...]
    """Each is a member's place, and what is done to its scores."""
    weights: Floats | Callable[[Interactions], Floats]
    """One a term, or training users × terms; or a function from histories to users × terms."""
    train: Interactions
    repeats: bool = False
    """Whether a user's own items are candidates. Transforms see only the candidates."""

    @property
    def thread_safe(self) -> bool:
        return all(_model(member).thread_safe for member in self.members)

    def score_users(self, users: Codes) -> Floats32:
        check_codes(users, self.train.n_users)
        if callable(self.weights):
            weights = self.weights(self.train.of_users(users))
        else:
            weights = self.weights[users] if self.weights.ndim == 2 else self.weights
        return self._sum(*self._stored_layers(users), weights)

    def score_histories(self, histories: Interactions) -> Floats32:
        weights = self.weights(histories) if callable(self.weights) else self.weights
        trained = any(isinstance(member, Trained) for member in self.members)
        if trained or (weights is self.weights and np.ndim(weights) == 2):
            raise Skipped("this mix scores only the users that it was trained on")
        layers = self._layers(histories, lambda member, _, own: _model(member).score_histories(own))
        return self._sum(layers, np.arange(len(layers)), weights)

    def layers(self, users: Codes) -> Floats32:
        """Users × terms × items, before weighting: what weights can be learnt from."""
        histories = self.train.of_users(users)
        return self._layers(histories, lambda member, part, _: member.score_users(users[part]))

    def _stored_layers(self, users: Codes) -> tuple[Floats32, Indices]:
        """An array of layers, and where each of the users is in it."""
        return self.layers(users), np.arange(len(users))

    def _layers(
        self,
        histories: Interactions,
        score: Callable[[Model | Trained, Indices, Interactions], Floats32],
    ) -> Floats32:
        count, n_items = histories.n_users, self.train.n_items
        layers = np.empty((count, len(self.terms), n_items), np.float32)
        cold, size = np.flatnonzero(self.train.item_counts == 0), max(_BLOCK_CELLS // n_items, 1)
        for first in range(0, count, size):
            part = np.arange(first, min(first + size, count))
            own = histories.of_users(part)
            for place, member in enumerate(self.members):
                scores = np.require(score(member, part, own), np.float32, ("C", "W"))
                scores[:, cold] = np.nan
                if not self.repeats:
                    scores[own.users, own.items] = np.nan
                for layer, (source, method) in enumerate(self.terms):
                    if source == place:
                        layers[first : first + size, layer] = transformed(scores, method)
        return layers

    def _sum(self, layers: Floats32, slots: Indices, weights: Floats) -> Floats32:
        mixed = np.empty((len(slots), self.train.n_items), np.float32)
        weights = np.broadcast_to(weights, (len(slots), len(self.terms)))
        _mix(layers, slots, np.array(weights, np.float32, order="C"), mixed)
        return mixed


def _model(member: Model | Trained) -> Model:
    return member.model if isinstance(member, Trained) else member


def transformed(scores: Floats32, method: Transform) -> Floats32:
    """A new array of users × items. Equal scores stay equal."""
    lowest, highest = np.fmin.reduce(scores, axis=1), np.fmax.reduce(scores, axis=1)
    if np.isinf(lowest).any() or np.isinf(highest).any():
        raise Diverged("the model gave an infinite score")
    if method == "rank":
        # NumPy sorts several times slower once there is a NaN.
        scores = np.fmax(scores, -np.inf)
        _rank_rows(scores, np.argsort(scores, axis=1))
    elif method == "minmax":
        scores = _stretched(scores, highest, np.where(highest > lowest, highest - lowest, 1))
    elif method == "log":
        scores = np.log1p(np.fmax(scores, 0) / np.where(highest > 0, highest, 1)[:, None] * 100)
    else:
        scores = np.nan_to_num(scores)
    return np.copysign(np.sqrt(np.abs(scores)), scores) if method == "root" else scores


@kernel(exact=True)
def _stretched(scores: Floats32, highest: Floats32, spreads: Floats32) -> Floats32:
    zero, one, result = np.float32(0), np.float32(1), np.empty_like(scores)
    for row in range(len(scores)):
        own, new, top, spread = scores[row], result[row], highest[row], spreads[row]
        for item in range(len(own)):
            stretched = (own[item] - top) / spread * (one - _LOWEST) + one
            new[item] = stretched if stretched > zero else zero
    return result


@kernel
def _rank_rows(scores: Floats32, orders: Indices) -> None:
    """Replace each score by its mean rank from the bottom, over the number of scores.

    With `scipy.stats.rankdata`, this transform takes four times as long.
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
    """A sum of 0 that comes last in its row becomes "cannot score"."""
    for row in range(len(slots)):
        sums = mixed[row]
        for item in range(len(sums)):
            sums[item] = 0
        for term in range(weights.shape[1]):
            weight, scores = weights[row, term], layers[slots[row], term]
            if weight != 0:
                for item in range(len(sums)):
                    sums[item] += weight * scores[item]
        negatives = 0
        for item in range(len(sums)):
            negatives += sums[item] < 0
        if not negatives:
            for item in range(len(sums)):
                sums[item] = sums[item] if sums[item] > 0 else np.float32(np.nan)
