from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from cfmeta.algorithms.lfllm import LFLLM
from cfmeta.datasets.interactions import COLD
from tests.synthetic import random_ratings

TRAIN = random_ratings().compact.rows
NOBODY = np.int32([COLD])


def fit(pattern):
    return LFLLM(epochs=1).fit(replace(TRAIN, values=np.resize(pattern, len(TRAIN))), 0)


def test_a_cold_pair_is_predicted_outside_the_scale_and_not_clipped():
    model = fit([5.0, 5, 1, 2, 3, 4])
    assert_allclose(model.score_cold(NOBODY, NOBODY), 0)
    assert not model.clipped


def test_twenty_values_are_not_binned():
    model = fit(np.arange(20.0) ** 2)
    assert (len(model.terms), model.note) == (19, "")


def test_more_values_are_binned_with_a_note():
    model = fit(np.arange(40.0))
    assert model.note == "40 distinct ratings were binned into 20 classes"
    classes = sorted([model.floor, *(model.floor + weight for weight, _ in model.terms)])
    assert_allclose(classes, np.arange(0.5, 40, 2), atol=0.05)
