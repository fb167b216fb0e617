"""The figures of Cunha's thesis, from the author's metadata."""

import numpy as np
import pandas as pd
import pytest

from cfmeta.metalearning.learners import build_learner
from cfmeta.metalearning.measures import tau
from cfmeta.metalearning.preprocessing import Preprocessor
from cfmeta.metalearning.validation import Metadata, Validation


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "published" / "cunha"


def wide(path, query, columns, values):
    table = pd.read_csv(path).query(query)
    return table.pivot(index="dataset", columns=columns, values=values)


@pytest.mark.parametrize(
    ("task", "average", "neighbours"),
    [("ranking", (0.663, 0.336), (0.730, 0.335)), ("rating", (0.656, 0.324), (0.764, 0.289))],
)
def test_table_d9_under_the_author_s_conventions(folder, task, average, neighbours):
    """Missing algorithms rank midway, ranks are averaged raw, and all rows are scaled together."""
    ranks = wide(folder / "metatargets.csv", f"task == '{task}'", "algorithm", "rank")
    ranks = ranks.fillna(ranks.shape[1] / 2).to_numpy()
    query = "set == 'RM_D9' and feature != 'colCounts_kurtosis'"
    features = wide(folder / "metafeatures.csv", query, "feature", "value").to_numpy()
    features = Preprocessor(log=False, selection=None).fit(features).transform(features)
    for name, expected in (("AVG", average), ("KNN", neighbours)):
        learner = build_learner(name, {"rescale": False})
        predicted = [
            learner.fit(features[~held_out], ranks[~held_out]).predict(features[held_out])[0]
            for held_out in np.eye(len(ranks), dtype=bool)
        ]
        taus = tau(ranks, np.array(predicted))
        assert (taus.mean(), taus.std(ddof=1)) == pytest.approx(expected, abs=5e-4)


def test_nested_validation_gains_nothing_from_noise_where_tuning_on_the_held_out_does(folder):
    ranks = wide(folder / "metatargets.csv", "task == 'ranking'", "algorithm", "front").to_numpy()
    noise = np.random.default_rng(0).normal(size=(len(ranks), 12))
    data = Metadata(ranks, -ranks, np.arange(len(ranks)).astype(str), noise)

    def taus(name, tuning=None):
        learner = build_learner(name, {})
        return tau(ranks, Validation(selection=[None]).predict(learner, data, tuning).ranks)

    leaky = np.max([taus("KNN", {"k": [k]}) for k in range(1, 11)], axis=0)
    assert taus("KNN").mean() <= taus("AVG").mean() + 0.02 < leaky.mean()
