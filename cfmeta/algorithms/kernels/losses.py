"""How a score becomes a rating, and how a rating's error returns to the score."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.jit import kernel
from cfmeta.simd import clamp

LINEAR, SIGMOID, LOGISTIC = range(3)
"""Squared error of the score, squared error of its sigmoid, and log loss of its sigmoid."""

# σ(s) − ½ = tanh(s/2)/2, by the [7/6] Padé approximant of tanh, which reaches 1 at the limit.
_P0, _P1, _P2, _P3 = (np.float32(c / 135135) for c in (135135 / 4, 17325 / 16, 378 / 64, 1 / 256))
_Q0, _Q1, _Q2, _Q3 = (np.float32(c / 135135) for c in (135135, 62370 / 4, 3150 / 16, 28 / 64))
_LIMIT = np.float32(9.94)
_QUARTER = np.float32(0.25)


@kernel(inline=True)
def gradient(loss: int, score: Any, target: Any) -> Any:
    """The descent direction for a float32 score or a vector of them.

    The sigmoid is within 5e-5, and its targets are centred: from −½ to ½.
    """
    if loss == LINEAR:
        return target - score
    score = clamp(score, _LIMIT)
    square = score * score
    fourth = square * square
    numerator = (_P0 + _P1 * square) + fourth * (_P2 + _P3 * square)
    centred = score * numerator / ((_Q0 + _Q1 * square) + fourth * (_Q2 + _Q3 * square))
    if loss == LOGISTIC:
        return target - centred
    return (target - centred) * (_QUARTER - centred * centred)


@dataclass(frozen=True)
class Link:
    """The loss of one fit. A score is `offset` plus biases plus a dot product."""

    loss: int
    offset: float = 0.0
    low: float = 0.0
    span: float = 1.0
    """The ratings that a sigmoid reaches lie between `low` and `low + span`."""

    @staticmethod
    def linear(ratings: Floats) -> "Link":
        return Link(LINEAR, float(ratings.mean()))

    @staticmethod
    def sigmoid(ratings: Floats) -> "Link":
        """Covers the ratings' range and starts at their mean. Constant ratings give no gradient."""
        low, high = float(ratings.min()), float(ratings.max())
        if low == high:
            return Link(SIGMOID, 0.0, low, 0.0)
        offset = np.log((ratings - low).mean() / (high - ratings).mean())
        return Link(SIGMOID, float(offset), low, high - low)

    @property
    def gain(self) -> float:
        """What turns `gradient` into the gradient on the ratings' own scale."""
        return self.span * self.span

    def targets(self, ratings: Floats) -> Floats:
        """The ratings as `gradient` takes them."""
        return ratings if self.loss == LINEAR else (ratings - self.low) / (self.span or 1) - 0.5
