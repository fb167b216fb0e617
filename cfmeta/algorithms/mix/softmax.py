"""Learning the weights: a softmax over each user's shortlist, by Newton's method."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfmeta.algorithms.mix.signals import Shortlists
from cfmeta.arrays import Floats, Floats32
from cfmeta.threads import map_blocks

_MOST_STEPS = 8
# A step that promises less log-likelihood than this changes no list that matters.
_SMALL_GAIN = 1.0


class Lesson(NamedTuple):
    """Some users' shortlists before a period, and what they took in it."""

    names: list[str]
    """Of the signals."""
    shortlists: Shortlists
    taken: Floats32
    """Users × slots: the weight of each item that was taken, else 0."""


def learn(lessons: Sequence[Lesson], start: Floats, penalty: float) -> Floats:
    """The likeliest weights, less `penalty` / 2 times their squared distance from `start`."""

    def loss(weights: Floats) -> float:
        parts = map_blocks(lambda one: _loss(lessons[one.start], weights), len(lessons), 1)
        return float(sum(parts) + penalty / 2 * ((weights - start) ** 2).sum())

    def newton(weights: Floats) -> tuple[Floats, float]:
        parts = map_blocks(lambda one: _derivatives(lessons[one.start], weights), len(lessons), 1)
        slope = sum((part for part, _ in parts), penalty * (weights - start)).ravel()
        curvature = sum((part for _, part in parts), penalty * np.eye(start.size))
        step = np.linalg.solve(curvature, slope)
        return np.asarray(step, float).reshape(start.shape), float(step @ slope) / 2

    weights, least = start, loss(start)
    for _ in range(_MOST_STEPS):
        step, gain = newton(weights)
        while (tried := loss(weights - step)) > least and gain > _SMALL_GAIN / 100:
            step, gain = step / 2, gain / 2
        weights, least = weights - step, tried
        if gain < _SMALL_GAIN:
            break
    return weights


def signal_shares(lessons: Sequence[Lesson], weights: Floats) -> Floats:
    """How much of the spread of the scores within a shortlist each signal accounts for."""
    covariances = np.zeros(weights.shape[1])
    for _, shortlists, _ in lessons:
        terms = (
            shortlists.signals * (shortlists.predictors @ weights).astype(np.float32)[:, :, None]
        )
        chances, logits = shortlists.chances(weights), terms.sum(axis=1)
        centred = logits - (chances * logits).sum(axis=1, keepdims=True)
        covariances += (terms @ (chances * centred)[:, :, None]).sum(axis=0)[:, 0]
    return covariances / (covariances.sum() or 1)


def _loss(lesson: Lesson, weights: Floats) -> float:
    return -float((lesson.taken * np.log(lesson.shortlists.chances(weights))).sum(dtype=np.float64))


def _derivatives(lesson: Lesson, weights: Floats) -> tuple[Floats, Floats]:
    """The loss's gradient and Hessian. A user's part is an outer product with their predictors."""
    _, (_, signals, predictors), taken = lesson
    chances, totals = lesson.shortlists.chances(weights), taken.sum(axis=1, keepdims=True)
    centred = signals - signals @ chances[:, :, None]
    slopes = -(centred @ taken[:, :, None])[:, :, 0]
    centred *= np.sqrt(chances * totals)[:, None]
    products = (predictors[:, :, None] * predictors[:, None]).reshape(len(taken), -1)
    curvature = products.T @ (centred @ centred.swapaxes(1, 2)).reshape(len(taken), -1)
    count, width = weights.shape
    blocks = curvature.reshape(count, count, width, width).swapaxes(1, 2)
    return (predictors.T @ slopes).astype(float), blocks.reshape(weights.size, -1).astype(float)
