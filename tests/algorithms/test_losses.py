import numpy as np
from numpy.testing import assert_allclose
from scipy.special import expit

from cfmeta.algorithms.kernels.losses import LOGISTIC, Link, gradient


def test_the_fast_sigmoid_is_close_everywhere_and_stays_in_range():
    scores = np.float32([-np.inf, -1e30, *np.linspace(-30, 30, 2001), 1e30, np.inf])
    sigmoids = np.array([0.5 - gradient(LOGISTIC, score, np.float32(0)) for score in scores])
    assert_allclose(sigmoids, expit(scores), atol=5e-5, rtol=0)
    assert ((sigmoids >= 0) & (sigmoids <= 1)).all()


def test_a_sigmoid_link_starts_at_the_mean_rating():
    link = Link.sigmoid(np.array([0.5, 4.5, 4.0, 5.0]))
    assert_allclose(link.low + link.span * expit(link.offset), 3.5)
