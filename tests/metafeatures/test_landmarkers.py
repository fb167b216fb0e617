import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Events
from cfmeta.metafeatures.landmarkers import FORMS, VERSION, Landmarker, sample_dataset
from tests.synthetic import dataset_of, random_ratings


def features(form, scores, task="rating", design="", measure="NMAE"):
    landmarkers = {Landmarker(task, design, name, measure): v for name, v in scores.items()}
    return FORMS[form].features(landmarkers)


def test_the_example_of_the_thesis():
    scores = {"B": 0.87, "A": 0.73}
    assert features("SL", scores) == {"rating.A.NMAE": 0.73, "rating.B.NMAE": 0.87}
    assert features("SL-rank", scores) == {"rating.A.NMAE": 1, "rating.B.NMAE": 2}
    assert features("SL-pairwise", scores) == {"rating.A/B.NMAE": 1}
    assert features("SL-ratio", scores) == {"rating.A/B.NMAE": pytest.approx(0.839, abs=5e-4)}


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("SL", [0.2, 0.2, 0.0, None]),
        ("SL-rank", [1.5, 1.5, 3, None]),
        ("SL-pairwise", [0, 1, None, 1, None, None]),
        ("SL-ratio", [1, None, None, None, None, None]),
    ],
)
def test_ties_zeros_and_failures(form, expected):
    scores = {"A": 0.2, "B": 0.2, "C": 0.0, "D": math.nan}
    assert list(features(form, scores, "ranking", "AR", "AUC").values()) == expected


def test_designs_other_than_ar_are_named():
    assert list(features("SL", {"MP": 1}, "ranking", "AR", "AUC")) == ["ranking.MP.AUC"]
    assert list(features("SL", {"MP": 1}, "ranking", "1R", "AUC")) == ["ranking.1R.MP.AUC"]


def rows_by_id(dataset):
    events = dataset.events
    ids = dataset.user_ids.take(events.users), dataset.item_ids.take(events.items)
    return set(zip(*(column.to_pylist() for column in ids), events.values, strict=True))


def test_a_sample_of_rows_is_a_compact_subset_without_the_test_file():
    dataset = dataset_of(random_ratings())
    sample = sample_dataset(replace(dataset, test=dataset.events), "rows", 0.1, 0)
    assert len(sample.events) == round(0.1 * len(dataset.events))
    assert rows_by_id(sample) < rows_by_id(dataset)
    assert sample.test is None
    assert sample.events.user_counts.all()
    assert sample.events.item_counts.all()


def test_a_sample_of_users_keeps_whole_profiles():
    dataset = dataset_of(random_ratings())
    sample = sample_dataset(dataset, "users", 0.25, 0)
    users = set(sample.user_ids.to_pylist())
    assert len(users) == 15
    assert rows_by_id(sample) == {row for row in rows_by_id(dataset) if row[0] in users}


def test_a_pair_keeps_all_its_events():
    users, items = np.divmod(np.repeat(np.arange(20, dtype=np.int32), 3), np.int32(4))
    events = Events(users, items, np.ones(60), 5, 4, "log", np.arange(60.0))
    sample = sample_dataset(Dataset(events, pa.array("abcde"), pa.array("wxyz")), "rows", 0.5, 0)
    assert sample.interactions.values.tolist() == [3] * 10
    assert len(sample.events.times) == 30


def test_samples_are_pinned():
    """If this changes, raise the version."""
    sample = sample_dataset(dataset_of(random_ratings()), "users", 0.05, 0)
    assert (VERSION, sample.user_ids.to_pylist()) == (1, ["11", "22", "27"])


def test_a_sample_keeps_the_links_between_its_users():
    links = np.argwhere(np.random.default_rng(0).random((60, 60)) < 0.1).astype(np.int32)
    dataset = replace(dataset_of(random_ratings()), links=links)
    sample = sample_dataset(dataset, "users", 0.5, 0)
    users = [int(user) for user in sample.user_ids.to_pylist()]
    expected = [[a, b] for a, b in links.tolist() if a in users and b in users]
    assert expected
    assert np.array(users)[sample.links].tolist() == expected
