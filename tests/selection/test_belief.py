import numpy as np
import pytest

from cfmeta.metalearning.kernel_regression import covariance, family_weights, regress
from cfmeta.selection.belief import Belief
from cfmeta.selection.prior import Scale


def random_belief(seed, algorithms=4):
    random = np.random.default_rng(seed)
    factors = random.normal(size=(2 * algorithms, 3 * algorithms))
    return Belief(random.normal(size=(2, algorithms)), factors @ factors.T / algorithms)


@pytest.mark.parametrize("seed", range(3))
def test_observing_one_by_one_equals_conditioning_on_all(seed):
    belief = random_belief(seed)
    mean, joint = belief.mean.ravel().copy(), belief.covariance.copy()
    seen, values = [4, 6], np.array([0.3, -1.2])
    gain = joint[:4, seen] @ np.linalg.inv(joint[np.ix_(seen, seen)])
    belief.observe(1, 0, values[0])
    belief.observe(1, 2, values[1])
    np.testing.assert_allclose(belief.merits, mean[:4] + gain @ (values - mean[seen]))
    np.testing.assert_allclose(belief.covariance[:4, :4], joint[:4, :4] - gain @ joint[seen, :4])


@pytest.mark.parametrize("with_leader", [False, True])
def test_the_gain_of_a_probe_equals_a_simulation(with_leader):
    belief = random_belief(1, algorithms=2)
    leader = int(belief.merits.argmax())
    seen = [2 + 1 - leader, 2 + leader][: 1 + with_leader]
    joint = belief.covariance
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(4), joint, 400_000)[:, seen]
    updated = belief.merits + draws @ np.linalg.solve(joint[np.ix_(seen, seen)], joint[seen, :2])
    simulated = (updated.max(axis=1) - updated[:, leader]).mean()
    gains = belief.gains(1, leader, np.array([1 - leader]), with_leader=with_leader)
    assert gains[1 - leader] == pytest.approx(simulated, abs=0.005)


def test_a_lower_error_is_a_higher_merit_on_any_scale():
    scale, wide = Scale(sign=-1, unit=1.0), Scale(sign=-1, unit=20.0)
    assert scale.merit(0.9) > scale.merit(1.0)
    assert wide.merit(18.0) == pytest.approx(scale.merit(0.9))
    assert scale.score(scale.merit(0.9)) == pytest.approx(0.9)


def test_each_family_has_an_equal_say():
    np.testing.assert_allclose(family_weights(np.array(list("aaab"))), [1 / 6] * 3 + [1 / 2])


def test_regression_learns_a_trend_and_is_not_fooled_by_a_familys_twins():
    random = np.random.default_rng(0)
    families = np.repeat(np.arange(40), 3)
    places = random.normal(size=(40, 2))[families] + random.normal(scale=0.01, size=(120, 2))
    trend = regress(places, places[:, :1] * 2, families, np.array([0.5, 0.0]))
    assert trend.mean[0] == pytest.approx(1.0, abs=0.05)
    # Twins predict each other perfectly, which must not pass for skill on a new family.
    noise = random.normal(size=(40, 1))[families]
    residuals = regress(places, noise, families, np.zeros(2)).residuals
    assert residuals.std() > 0.9 * noise.std()


def test_a_covariance_from_few_datasets_is_positive_definite():
    residuals = np.random.default_rng(0).normal(size=(3, 20))
    assert np.linalg.eigvalsh(covariance(residuals, np.arange(3), floor=0.1)).min() > 0
