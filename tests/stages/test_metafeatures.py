import math
import shutil

import pandas as pd
import pytest

from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.datasets.reading import read_dataset
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.trial import evaluate
from cfmeta.metafeatures import sets
from cfmeta.metafeatures.landmarkers import Landmarker, sample_dataset
from cfmeta.runner.task import Outcome, Task
from cfmeta.seeds import derive_seed
from cfmeta.stages.metafeatures.assembly import mean_scores, summarise_runs
from tests.commands import cfmeta, write_ratings

CONFIG = """
jobs: 1
datasets: [{path: a.csv}, {path: clicks.csv}]
baselevel:
  split: {method: kfold, folds: 2}
  rating: {algorithms: [GA, {name: I.A, base: IA}]}
metafeatures:
  sets: [CM, SL-rank, SL-pairwise, cf2vec]
  sample_share: 0.5
  theta: [10, 20]
  delta: [1, 3]
"""


def table(folder, name):
    return pd.read_parquet(folder / f"results/{name}.parquet")


def run(folder, config, *arguments, code=0):
    (folder / "cfmeta.yaml").write_text(config)
    return cfmeta("metafeatures", "-c", folder / "cfmeta.yaml", *arguments, code=code)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_ratings(folder / "a.csv")[["user", "item"]].to_csv(folder / "clicks.csv", index=False)
    run(folder, CONFIG)
    return folder


@pytest.mark.slow
def test_cm_brings_its_three_sets(study):
    features = table(study, "metafeatures").query("dataset == 'a'")
    sizes = {"RM": 74, "GR": 761, "SL": 2, "SL-rank": 2, "SL-pairwise": 1}
    assert features.groupby("set").size().to_dict() == sizes
    values = features.set_index(["set", "feature"])["value"]
    assert values["RM", "dataset.ratings.mean"] == pytest.approx(
        pd.read_csv(study / "a.csv")["rating"].mean()
    )


@pytest.mark.slow
def test_each_set_has_its_time(study):
    runs = table(study, "metafeature_runs").query("dataset == 'a'").set_index("set")
    assert set(runs.index) == {"RM", "GR", "SL", "SL-rank", "SL-pairwise", "CM", "cf2vec"}
    assert (runs["status"] == "ok").all()
    assert (runs["seconds"] > 0).all()
    assert runs["seconds"]["CM"] == pytest.approx(runs["seconds"][["RM", "SL", "GR"]].sum())


@pytest.mark.slow
def test_a_landmarker_is_the_mean_over_the_folds_of_the_sample(study):
    seed = derive_seed(1, "metafeatures", "SL")
    sample = sample_dataset(read_dataset(study / "a.csv"), "rows", 0.5, seed)
    protocol = Protocol(task="rating", split=Split(folds=2), seed=1)
    folds = [evaluate(sample, BUILTIN["IA"](), protocol, k).values["", "RMSE"] for k in (0, 1)]
    stored = table(study, "landmarkers").query("algorithm == 'I.A'")["value"]
    feature = table(study, "metafeatures").query("set == 'SL' and feature == 'rating.I.A.RMSE'")
    assert stored.tolist() == feature["value"].dropna().tolist() == [pytest.approx(sum(folds) / 2)]


@pytest.mark.slow
def test_a_task_that_does_not_apply_gives_no_landmarkers(study):
    assert set(table(study, "landmarkers")["dataset"]) == {"a"}
    runs = table(study, "metafeature_runs").set_index(["dataset", "set"])
    assert runs["status"]["clicks", "SL"] == "skipped"
    assert runs["reason"]["clicks", "SL"]


@pytest.mark.slow
def test_labels_are_stored_for_each_theta_to_the_greatest_depth(study):
    labels = table(study, "graph_labels").query("dataset == 'a'")
    totals = labels.groupby(["theta", "depth"])["count"].sum().to_dict()
    assert totals == {(theta, depth): theta for theta in (10, 20) for depth in range(4)}


@pytest.mark.slow
def test_another_form_of_landmarker_needs_no_new_runs(study, tmp_path):
    shutil.copytree(study, tmp_path, dirs_exist_ok=True)
    before = set((tmp_path / "results/store").iterdir())
    run(tmp_path, CONFIG, "--set", "metafeatures.sets=SL-ratio")
    assert set((tmp_path / "results/store").iterdir()) == before
    assert set(table(tmp_path, "metafeatures")["feature"]) == {"rating.GA/I.A.RMSE"}


@pytest.mark.slow
def test_a_test_file_changes_no_metafeature(tmp_path):
    write_ratings(tmp_path / "a.csv")
    write_ratings(tmp_path / "test.csv", seed=5, users=70, items=50)
    config = """
jobs: 1
datasets: [{path: a.csv, name: with, test: test.csv}, {path: a.csv, name: without}]
baselevel: {split: {method: given}, rating: {algorithms: [IA]}}
metafeatures: {sets: [CM, D, cf2vec], sample: users, sample_share: 0.5, theta: 20}
"""
    run(tmp_path, config)
    for name in ("metafeatures", "landmarkers", "graph_labels"):
        groups = table(tmp_path, name).groupby("dataset")
        first, second = (g.drop(columns="dataset").reset_index(drop=True) for _, g in groups)
        pd.testing.assert_frame_equal(first, second)
    assert table(tmp_path, "landmarkers")["value"].notna().all()


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("{sets: [SL-rnak]}", "the nearest is 'SL-rank'"),
        ("{sets: []}", "sets"),
        ("{sample_share: 10}", "sample_share"),
        ("{theta: [100, 0]}", "theta"),
    ],
)
def test_bad_settings_are_named(tmp_path, section, message):
    write_ratings(tmp_path / "a.csv")
    result = run(tmp_path, f"datasets: [{{path: a.csv}}]\nmetafeatures: {section}", code=2)
    assert message in result.stderr


def trial(algorithm, status, value=None):
    parameters = {"protocol": Protocol(task="rating").model_dump(mode="json")}
    result = {"values": [["", "RMSE", value]], "fit_seconds": 1.0, "score_seconds": 0.5}
    outcome = Outcome(status, result=result if status == "ok" else {}, seconds=2.0)
    return Task({"algorithm": algorithm}, "", "1", parameters), outcome


def test_one_failed_fold_leaves_no_score():
    trials = [
        *(trial("sound", "ok", value) for value in (1.0, 2.0)),
        trial("shaky", "ok", 0.1),
        trial("shaky", "diverged"),
        trial("unfit", "skipped"),
    ]
    scores, inapplicable = mean_scores(trials)
    assert {key.algorithm: value for key, value in scores.items()} == pytest.approx(
        {"sound": 1.5, "shaky": math.nan, "unfit": math.nan}, nan_ok=True
    )
    assert inapplicable == {Landmarker("rating", "", "unfit", "RMSE")}
    run = {"status": "ok", "reason": "1 of 5 runs: diverged", "seconds": 8.5}
    assert summarise_runs(trials) == run
    assert summarise_runs(trials[:2:-1])["status"] == "diverged"


def test_another_louvain_makes_gr_stale(monkeypatch):
    versions = set()
    for release in ("0.33.4", "0.33.5", "0.34.0"):
        monkeypatch.setattr(sets, "library_version", lambda name, r=release: f" on {name} {r}")
        versions.add(sets.set_version("GR"))
    assert len(versions) == 3
