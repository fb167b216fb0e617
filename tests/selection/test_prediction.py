from dataclasses import replace

import numpy as np

from cfmeta.algorithms.knn import ItemKNN
from cfmeta.algorithms.social import Personal
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Interactions
from cfmeta.datasets.reading import read_dataset
from cfmeta.selection.prediction import top_lists
from tests.commands import write_ratings


def test_a_social_algorithm_gets_the_datasets_links():
    rows = Interactions.from_codes([0, 1, 2, 3], [0, 1, 2, 2])
    dataset = replace(Dataset.from_interactions(rows), links=np.array([[0, 1]], np.int32))
    first = top_lists(dataset, Personal(contributors=1), n=1).to_pylist()[0]
    assert first == {"user": "0", "rank": 1, "item": "1", "score": 0.5}


def test_lists_do_not_depend_on_how_many_users_are_ranked_at_once(tmp_path, monkeypatch):
    write_ratings(tmp_path / "ratings.csv")
    dataset = read_dataset(tmp_path / "ratings.csv")
    whole, shares = top_lists(dataset, ItemKNN()), []
    monkeypatch.setattr("cfmeta.selection.prediction._USERS_AT_ONCE", 7)
    assert top_lists(dataset, ItemKNN(), on_progress=shares.append).equals(whole)
    assert shares[:2] == [0, 7 / dataset.interactions.n_users]
