import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfmeta.stages.config.user_level import NeighboursSection
from cfmeta.users.registry import GAMMAS, PREDICTORS, USERS_VERSION
from tests.commands import cfmeta
from tests.users.data import timed_dataset

pytestmark = pytest.mark.slow

CONFIG = """
jobs: 1
datasets:
  - {path: rated.csv, social: links.csv}
  - {path: clicks.csv}
baselevel:
  split: {method: holdout}
  rating: {algorithms: [UA]}
  ranking: {algorithms: [MP, ItemKNN, PureSocial], designs: [AR, 1R], negatives: 10}
predictors:
ensembles:
neighbours:
"""
STAGES = ("predictors", "ensembles", "neighbours")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("users")
    dataset = timed_dataset("explicit", users=120, items=50)
    events, ids = dataset.events, np.array(dataset.user_ids)
    rows = {"user": ids[events.users], "item": events.items, "rating": events.values}
    frame = pd.DataFrame(rows | {"timestamp": 10**9 + events.times.astype(int)})
    frame.to_csv(folder / "rated.csv", index=False)
    frame[["user", "item"]].to_csv(folder / "clicks.csv", index=False)
    links = pd.DataFrame(ids[dataset.links], columns=["source", "target"])
    links.to_csv(folder / "links.csv", index=False)
    (folder / "cfmeta.yaml").write_text(CONFIG)
    for stage in STAGES:
        cfmeta(stage, "-c", folder / "cfmeta.yaml")
    return folder


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def table(name, **where):
    frame = pd.read_parquet(f"results/{name}.parquet")
    return frame[(frame[list(where)] == pd.Series(where)).all(axis=1)] if where else frame


def test_correlations_follow_from_the_per_user_tables_under_the_original_ids(study):
    where = {"dataset": "rated", "algorithm": "MP", "design": "AR"}
    values = table("user_predictors", dataset="rated").pivot(
        index="user", columns="predictor", values="value"
    )
    assert set(values) == set(PREDICTORS) - {"average_count"}
    links = pd.read_csv("links.csv")
    friends = {*links.target[links.source == "u007"], *links.source[links.target == "u007"]}
    assert values.loc["u007", "degree"] == len(friends)
    users = table("user_performance", **where).set_index("user").join(values)
    found = table("predictors", **where, coefficient="spearman").set_index("predictor")["value"]
    for name in ("count", "ItemSimple", "training_performance", "combined"):
        assert found[name] == pytest.approx(users[name].corr(users["value"], method="spearman"))


def test_the_stages_agree_with_the_baselevel(study):
    cfmeta("baselevel")
    for algorithm in ("ItemKNN", "PureSocial"):
        where = {"dataset": "rated", "design": "AR", "measure": "NDCG@10"}
        expected = table("baselevel", **where, algorithm=algorithm)["value"].item()
        per_user = table("user_performance", **where, algorithm=algorithm)["value"]
        assert per_user.mean() == pytest.approx(expected)
        assert set(table("ensembles", **where, method=f"alone:{algorithm}")["value"]) == {expected}
    assert (
        "no social links" in table("runs", dataset="clicks", algorithm="PureSocial").reason.item()
    )


def test_what_the_data_lacks_is_skipped_with_the_reason(study):
    reasons = table("predictor_runs", dataset="clicks", subject="predictors").set_index("part")
    assert reasons.loc["", "status"] == "ok"
    assert reasons.loc["TimeSimple", "reason"] == "the data has no times"
    assert "no social links" in reasons.loc["HITS", "reason"]
    assert all("ratings" in reason for reason in table("neighbour_runs", dataset="clicks").reason)
    assert set(table("neighbour_runs", dataset="rated").status) == {"ok"}


def test_empty_sections_compare_everything(study):
    ensembles = table("ensembles", dataset="rated")
    assert set(ensembles.ensemble) == {"ItemKNN+MP", "PureSocial+MP", "ItemKNN+PureSocial+MP"}
    assert set(ensembles.method[ensembles.uses_test]) == {"oracle"}
    assert (
        table("ensemble_tests", method="dynamic", baseline="best_static")
        .p_value.between(0, 1)
        .all()
    )
    assert (
        table(
            "ensemble_conditions", ensemble="ItemKNN+MP", dataset="rated", design="AR"
        ).chosen.sum()
        == 2
    )
    neighbours = table("neighbours")
    assert set(neighbours.gamma) >= {"none", *GAMMAS}
    assert set(neighbours.measure) == {"RMSE", "Precision@10", "NDCG@10", "coverage"}
    assert set(table("neighbour_goodness").gamma) >= set(GAMMAS) - {"McLaughlin"}


def test_other_links_rerun_only_what_uses_them(study):
    cfmeta("baselevel")
    assert all("up to date" in cfmeta(stage).stderr for stage in STAGES)
    pd.read_csv("links.csv")[:-5].to_csv("links.csv", index=False)
    assert "1 of 8 tasks" in cfmeta("baselevel", "--dry-run").stdout
    assert "5 of 10 tasks" in cfmeta("predictors", "--dry-run").stdout


def test_a_sample_of_users_is_stated_and_keeps_their_values(study):
    keys = ["dataset", "task", "algorithm", "design", "measure", "user"]
    before = table("user_performance").set_index(keys)["value"]
    assert not table("predictor_runs").notes.any()
    for stage, more in (("predictors", ()), ("neighbours", ("max_ratings=1000", "gammas=[count]"))):
        limits = [part for each in ("max_users=40", *more) for part in ("--set", f"{stage}.{each}")]
        assert "rated: only a seeded sample" in cfmeta(stage, *limits).stderr
        runs = table(f"{stage[:-1]}_runs", dataset="rated", part="", status="ok", task="ranking")
        assert runs.notes.str.contains("40 of the 120 users").tolist() == [True] * len(runs) != []
    after = table("user_performance").set_index(keys)["value"]
    sample = set(table("user_predictors").user)
    assert len(sample) == 40
    assert set(after.index.unique("user")) <= sample
    assert after.to_numpy() == pytest.approx(before[after.index].to_numpy())
    assert 40 < table("neighbour_goodness").users.max() < 100


@pytest.mark.parametrize(
    ("task", "items", "setting", "expected"),
    [
        ("ranking", 3706, "auto", 10_000),
        ("ranking", 10_000, "auto", 4_000),
        ("ranking", 63_000, "auto", 2_000),
        ("rating", 63_000, "auto", 10_000),
        ("ranking", 63_000, None, None),
    ],
)
def test_neighbours_rank_for_fewer_users_in_a_larger_catalogue(task, items, setting, expected):
    assert NeighboursSection(max_users=setting).most_judged(task, items) == expected


def test_results_change_only_with_the_version(study):
    def means(name, by, **labels):
        sizes = table(name, **labels).groupby(by)["value"].agg(lambda values: values.abs().mean())
        return {f"{name}: {key}": value for key, value in sizes.items()}

    found = (
        means("user_predictors", "predictor")
        | means("predictors", "predictor", algorithm="UA", coefficient="partial_pearson")
        | means("ensembles", "method", measure="NDCG@10")
        | means("neighbours", "gamma", measure="RMSE")
        | means("neighbour_goodness", "gamma", coefficient="pearson")
    )
    assert USERS_VERSION == 2, "pin the new version's results"
    pinned = json.loads(Path(__file__).with_name("pinned_users.json").read_text())
    assert found == pytest.approx(pinned, abs=2e-3), "raise the version"


@pytest.mark.parametrize(
    ("stage", "setting", "message"),
    [
        ("predictors", "predictors.names=[ItemSimpel]", "the nearest is 'ItemSimple'"),
        ("ensembles", "ensembles.members=[MP, ItemKN]", "the nearest is 'ItemKNN'"),
        ("ensembles", "ensembles.members=[[MP, MP]]", "names a member twice"),
        ("ensembles", "baselevel.ranking.algorithms=[MP]", "two or more algorithms"),
        ("neighbours", "neighbours.gammas=[herloker]", "the nearest is 'Herlocker'"),
        ("neighbours", "neighbours.k=[0]", "greater than or equal to 1"),
    ],
)
def test_bad_settings_name_their_cause(study, stage, setting, message):
    assert message in cfmeta(stage, "--set", setting, code=2).stderr


def test_a_tiny_dataset_ends_in_results_or_reasons(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{user},{item},{1 + user * item % 5}" for user in range(4) for item in range(3)]
    (tmp_path / "tiny.csv").write_text("\n".join(["user,item,rating", *rows]))
    baselevel = "{split: {folds: 2}, ranking: {algorithms: [MP, ItemKNN]}}"
    config = f"jobs: 1\ndatasets: [{{path: tiny.csv}}]\nbaselevel: {baselevel}"
    (tmp_path / "cfmeta.yaml").write_text(config)
    for stage in STAGES:
        cfmeta(stage)
        assert set(table(f"{stage[:-1]}_runs").status) <= {"ok", "skipped"}


def test_every_predictor_is_listed_with_a_description():
    lines = cfmeta("list", "predictors").stdout.splitlines()
    described = {line.partition(": ")[0] for line in lines if line.partition(": ")[2]}
    assert described >= {*PREDICTORS, *GAMMAS, "combined"}


def test_profile_size_predicts_popularity_under_ar_and_nothing_predicts_chance(shared, tmp_path):
    config, algorithms = shared / "acceptance/predictors.yaml", "[Random, MP]"
    settings = f"baselevel.ranking.algorithms={algorithms}", "baselevel.ranking.designs=[AR, 1R]"
    changes = [part for setting in settings for part in ("--set", setting)]
    cfmeta("predictors", "-c", config, "--results", tmp_path, "--jobs", 1, *changes)
    found = pd.read_parquet(tmp_path / "predictors.parquet").set_index(
        ["design", "algorithm", "predictor", "coefficient"]
    )["value"]
    assert found["AR", "MP", "count", "pearson"] == pytest.approx(0.51, abs=0.03)
    assert found["1R", "Random"].xs("pearson", level="coefficient").abs().max() < 0.1
