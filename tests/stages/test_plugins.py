"""Measures, metafeature sets and learners from outside the package."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from cfmeta import plugins
from cfmeta.errors import InputError
from cfmeta.evaluation.measures import find_measure
from cfmeta.metafeatures.sets import SETS
from cfmeta.metalearning.learners import LEARNERS, build_learner
from tests.commands import cfmeta, write_ratings

MODULE = """
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from cfmeta.evaluation.measures.base import measure
from cfmeta.metafeatures.framework import MetafeatureSet, Step
from cfmeta.metalearning.models.base import Learner


@measure("ranking", higher_is_better=True, cutoff="required")
def hits(rankings, k):
    return rankings.average(rankings.total(rankings.positions <= k))


SIZE = MetafeatureSet(1, lambda rows, seed: rows, [[[Step("rows", "the rows", len)]]])
PIPELINE = make_pipeline(StandardScaler(), SVR())


class Contrary(Learner):
    sign: int = -1

    def _merit(self, features, landmarkers):
        return self.sign * self.examples_.prior[None].repeat(len(features), 0)
"""
CONFIG = """
jobs: 1
datasets: ["*.csv"]
baselevel:
  split: {method: holdout}
  ranking: {algorithms: [MP, Random], measures: [Precision@5, "own_parts:hits@5"]}
metafeatures: {sets: ["own_parts:SIZE"]}
metalearn:
  learners:
    - {name: same, base: "own_parts:Contrary", parameters: {sign: 1}}
    - {name: pipeline, base: "own_parts:PIPELINE", grid: {svr__C: [1, 9]}, tune: true}
    - {name: trees, base: "sklearn.ensemble:ExtraTreesRegressor", parameters: {n_estimators: 2}}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "own_parts.py").write_text(MODULE)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path
    sys.modules.pop("own_parts", None)
    plugins.entry_points.cache_clear()


@pytest.mark.slow
def test_a_study_of_plug_ins_from_beside_its_config(folder):
    sizes = [len(write_ratings(folder / f"{n}.csv", seed=n, users=40 + n)) for n in range(4)]
    config = folder / "cfmeta.yaml"
    config.write_text(CONFIG)
    cfmeta("run", "-c", config)

    def table(name):
        return pd.read_parquet(folder / "results" / f"{name}.parquet")

    values = table("baselevel").pivot(index=["dataset", "algorithm"], columns="measure")["value"]
    np.testing.assert_allclose(values["own_parts:hits@5"], 5 * values["Precision@5"])
    assert list(table("metafeatures")["value"]) == sizes
    assert set(table("metalevel_runs")["status"]) == {"ok"}
    same = table("metalevel").query("learner == 'same' and measure == 'tau'")
    np.testing.assert_allclose(same["value"], same["baseline"])

    (folder / "own_parts.py").write_text(f"{MODULE}# edited")
    command = [sys.executable, "-m", "cfmeta", "status", "-c", config]
    status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "baselevel: stale: 8 of 8" in status
    assert "metafeatures: stale: 4 of 4" in status


def test_entry_points_give_plain_names(folder):
    (folder / "own-1.dist-info").mkdir()
    (folder / "own-1.dist-info/METADATA").write_text("Name: own\nVersion: 1\n")
    (folder / "own-1.dist-info/entry_points.txt").write_text(
        "[cfmeta.measures]\nHits = own_parts:hits\n"
        "[cfmeta.metafeatures]\nSize = own_parts:SIZE\n"
        "[cfmeta.learners]\nContrary = own_parts:Contrary\n"
    )
    sys.path.append(str(folder))
    plugins.entry_points.cache_clear()
    assert find_measure("Hits@3").k == 3
    assert SETS["Size"].explanations() == {"rows": "The rows."}
    assert "Contrary" in cfmeta("list", "learners").stdout
    assert build_learner("Contrary", {}).get_params() == {"random_state": 0, "sign": -1}


def test_a_regressor_learns_each_algorithms_scaled_score():
    random = np.random.default_rng(0)
    features, scores, new = random.random((30, 1)), random.random((30, 4)), random.random((5, 1))
    parameters = {"max_depth": 2, "regressor_criterion": "absolute_error"}
    learner = build_learner("sklearn.tree:DecisionTreeRegressor", parameters)
    learner.fit(features, (-scores).argsort().argsort() + 1, scores=scores)
    scaled = (scores - scores.min(1, keepdims=True)) / np.ptp(scores, axis=1, keepdims=True)
    tree = DecisionTreeRegressor(max_depth=2, criterion="absolute_error")
    expected = np.column_stack([tree.fit(features, y).predict(new) for y in scaled.T])
    np.testing.assert_allclose(learner.decision_function(new), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("find", "path", "cause"),
    [
        (find_measure, "math:sqrt", "is no measure"),
        (SETS.__getitem__, "math:pi", "is no metafeature set"),
        (LEARNERS.__getitem__, "sklearn.svm:SVC", "nor a scikit-learn regressor"),
        (LEARNERS.__getitem__, "sklearn.ensemble:VotingRegressor", "missing 1 required"),
        (LEARNERS.__getitem__, "absent_module:Thing", "cannot import"),
    ],
)
def test_what_is_no_plug_in_is_refused_with_the_cause(find, path, cause):
    with pytest.raises(InputError, match=cause):
        find(path)


def test_an_imported_table_cannot_have_a_module_imported(folder):
    (folder / "scores.csv").write_text(
        "dataset,task,algorithm,measure,value\na,ranking,MP,own_parts:hits@5,1\n"
    )
    (folder / "cfmeta.yaml").write_text("imports: {performance: scores.csv}")
    sys.path.append(str(folder))
    assert "directions" in cfmeta("metadataset", "-c", folder / "cfmeta.yaml", code=2).stderr
    assert "own_parts" not in sys.modules
