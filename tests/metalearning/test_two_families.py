import numpy as np
import pytest

from cfmeta.errors import InputError
from cfmeta.metalearning.learners import LEARNERS
from cfmeta.metalearning.validation import Metadata, Validation


def metadata(groups):
    ranks = np.array([[1.0, 2.0] if group == "a" else [2.0, 1.0] for group in groups])
    return Metadata(ranks, -ranks, np.array(list(groups)), np.arange(len(groups) * 1.0)[:, None])


@pytest.mark.parametrize("name", ["AVG", "KNN"])
def test_each_of_two_families_is_predicted_from_the_other_alone(name):
    predicted = Validation().predict(LEARNERS[name](), metadata("aabb"))
    np.testing.assert_array_equal(predicted.ranks, [[2, 1], [2, 1], [1, 2], [1, 2]])


def test_one_dataset_is_too_few_to_learn_from():
    with pytest.raises(InputError, match="2 datasets outside"):
        Validation().predict(LEARNERS["AVG"](), metadata("aaab"))
