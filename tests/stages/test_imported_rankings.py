from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfmeta.errors import InputError
from cfmeta.selection.knowledge import load_knowledge
from cfmeta.stages.baselevel.imported_tasks import read_rankings
from cfmeta.stages.inputs.survey import file_hash
from tests.commands import cfmeta, write_ratings
from tests.synthetic import dataset_of, random_ratings

CONFIG = """
jobs: 1
datasets: [a.csv]
baselevel:
  split: {folds: 2}
  ranking:
    algorithms: [MP]
    positives: all
    measures: [Precision@3, AUC]
    designs: [AR, 1R]
    negatives: 5
    imported: {Other: "folds/{dataset}/{split}-{fold}/lists.csv"}
report: {focus: Other}
"""
FOLDS = [Path(f"folds/a/kfold-{fold}") for fold in range(2)]


@pytest.fixture
def scored(tmp_path, monkeypatch):
    """For each fold, a random score of every pair, and whether the pair is trained or tested."""
    monkeypatch.chdir(tmp_path)
    Path("cfmeta.yaml").write_text(CONFIG)
    rows = write_ratings("a.csv")
    rows.assign(item=rows["item"].map("=i{}".format)).to_csv("a.csv", index=False)
    cfmeta("export", "folds", "folds")
    folds = []
    for folder in FOLDS:
        known = pd.concat(
            pd.read_csv(folder / f"{p}.csv").assign(part=p) for p in ("train", "test")
        )
        pairs = known[["user"]].drop_duplicates().merge(known[["item"]].drop_duplicates(), "cross")
        # Apart in float64, and all equal in float32.
        pairs["score"] = 1 + 1e-9 * np.random.default_rng(0).random(len(pairs))
        folds.append(pairs.merge(known, "left").sort_values("score", ascending=False))
    return folds


def values(design):
    table = pd.read_parquet("results/baselevel.parquet")
    rows = table[(table["algorithm"] == "Other") & (table["design"] == design)]
    return rows.set_index(["measure", "fold"])["value"]


def precision(pairs):
    tested = pairs[pairs["user"].isin(pairs.query("part == 'test'")["user"])]
    return (tested.query("part != 'train'").groupby("user").head(3)["part"] == "test").mean()


@pytest.mark.slow
def test_whole_rankings_get_every_measure_and_are_reported(scored):
    for folder, pairs in zip(FOLDS, scored, strict=True):
        pairs[["user", "item", "score"]].to_csv(folder / "lists.csv", index=False)
    cfmeta("run")
    assert list(values("AR")["Precision@3"]) == pytest.approx(list(map(precision, scored)))
    assert len(values("1R")["AUC"]) == 2
    assert set(pd.read_parquet("results/comparisons.parquet")["algorithm"]) == {"Other"}
    cfmeta("metafeatures")
    known = load_knowledge("ranking", "Precision@3", Path("results"))
    assert [variant.name for variant in known.algorithms] == ["MP"]  # Other cannot be run again.
    scored[0][1:].to_csv(FOLDS[0] / "lists.csv", index=False)
    assert "Other (1 task): input rankings changed" in cfmeta("status").stdout


@pytest.mark.slow
def test_short_lists_are_judged_no_deeper_than_they_go(scored):
    lists = scored[0].query("part != 'train'").groupby("user").head(4)
    lists = lists.assign(rank=lists.groupby("user").cumcount() + 1, score=0)
    lists.rename(columns={"user": "user_id"})[::-1].to_csv(FOLDS[0] / "lists.csv", index=False)
    log = cfmeta("baselevel").stderr
    assert "only 4 candidates, too few for AUC" in log
    assert "there is no file" in log
    found = values("AR").drop("coverage").to_dict()
    assert found == {("Precision@3", 0): pytest.approx(precision(scored[0]))}
    assert values("1R").empty
    (FOLDS[0] / "lists.csv").write_text("user,item,rank\n1,=i1,1\n1,7,2\n")
    assert "lists.csv: line 3: '7'" in cfmeta("baselevel", code=2).stderr


def places_in(path, text):
    path.write_text(text)
    return read_rankings(path, file_hash(path), lambda: dataset_of(random_ratings()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("user,item,rank\n1,1,1\n1,x,2\n", "line 3: 'x' in 'item' is not in the dataset"),
        ("user,item,rank\n1,1,1\n1,1,2\n", "line 3: .*listed twice"),
        ("user,item,score\n1,1,0.5\n1,2,high\n", "line 3: 'high' in 'score' is not a number"),
        ("user,item\n1,1\n", "no rows with a `rank` or a `score`"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"lists.csv.*{cause}"):
        places_in(tmp_path / "lists.csv", text)


def test_an_item_that_is_hidden_by_minus_infinity_comes_last(tmp_path):
    text = "user,item,score\n0,0,-inf\n0,1,-3.5\n0,2,inf\n0,3,2\n"
    places = places_in(tmp_path / "lists.csv", text)
    assert places.toarray()[0, :4].tolist() == [1, 2, 4, 3]


def test_a_path_must_tell_the_folds_apart_and_exist(scored):
    assert "nor one for another fold" in cfmeta("baselevel", code=2).stderr
    one_file = "baselevel.ranking.imported.Other=a.csv"
    assert "its own file" in cfmeta("baselevel", "--set", one_file, code=2).stderr
