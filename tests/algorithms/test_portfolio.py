"""The portfolio must judge a dataset the same on any rating scale."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from cfmeta.algorithms.variants import group_variants
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.trial import evaluate
from tests.synthetic import dataset_of, random_ratings

ROWS = random_ratings(3, users=120, items=70, density=0.3)
SCALES = [(20, 0), (1, -2.75), (0.01, 1), (4, 1000)]


@functools.cache
def results(task, scale=1, shift=0):
    dataset = dataset_of(replace(ROWS, values=ROWS.values * scale + shift))
    protocol = Protocol(task=task)
    key = protocol.designs[0], protocol.measures[0]
    variants = group_variants("portfolio", task)
    return np.array([evaluate(dataset, v.candidates, protocol).values[key] for v in variants])


@pytest.mark.parametrize(("scale", "shift"), SCALES)
def test_rating_errors_follow_the_scale_and_keep_their_order(scale, shift):
    plain, moved = results("rating"), results("rating", scale, shift)
    assert len(set(plain)) == len(plain)
    np.testing.assert_array_equal(np.argsort(moved), np.argsort(plain))
    np.testing.assert_allclose(moved, scale * plain, rtol=1e-4)


@pytest.mark.parametrize(("scale", "shift"), SCALES)
def test_rankings_do_not_change(scale, shift):
    np.testing.assert_array_equal(results("ranking", scale, shift), results("ranking"))
