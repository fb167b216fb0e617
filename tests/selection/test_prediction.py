from dataclasses import replace

import numpy as np

from cfmeta.algorithms.social import Personal
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Interactions
from cfmeta.selection.prediction import top_lists


def test_a_social_algorithm_gets_the_datasets_links():
    rows = Interactions.from_codes([0, 1, 2, 3], [0, 1, 2, 2])
    dataset = replace(Dataset.from_interactions(rows), links=np.array([[0, 1]], np.int32))
    first = top_lists(dataset, Personal(contributors=1), n=1).to_pylist()[0]
    assert first == {"user": "0", "rank": 1, "item": "1", "score": 0.5}
