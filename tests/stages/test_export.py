import csv

import numpy as np
import pandas as pd
import pytest
import yaml

from tests.commands import cfmeta, write_ratings

CONFIG = """
jobs: 1
datasets: [{path: a.csv, name: ../a}]
baselevel:
  split: {folds: 2}
  rating: {algorithms: [GA]}
  ranking: {algorithms: [MP], positives: 4}
"""


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cfmeta.yaml").write_text(CONFIG)
    frame = write_ratings("a.csv")
    frame["user"] = frame["user"].map('Zoë "{}",\tx'.format)
    frame.to_csv("a.csv", index=False)
    return frame


def as_set(*frames):
    return {tuple(row) for frame in frames for row in frame.itertuples(index=False)}


def test_folds_partition_the_rows_under_their_ids(rows, tmp_path):
    cfmeta("export", "folds", "out")
    tested = []
    for fold in range(2):
        parts = {p.stem: pd.read_csv(p) for p in tmp_path.glob(f"out/%2E.%2Fa/kfold-{fold}/*")}
        assert len(parts["train"]) + len(parts["test"]) == len(rows)
        assert as_set(parts["train"], parts["test"]) == as_set(rows)
        assert as_set(parts["tuning-train"], parts["tuning-validation"]) == as_set(parts["train"])
        tested.append(parts["test"])
    assert as_set(*tested) == as_set(rows)
    assert not (tmp_path / "results").exists()


@pytest.mark.slow
def test_they_are_the_folds_that_the_study_scores(rows):
    cfmeta("export", "folds", "out", "--format", "parquet")
    cfmeta("baselevel", "--set", "baselevel={split: {folds: 2}, rating: {algorithms: [GA]}}")
    for run in pd.read_parquet("results/baselevel.parquet").query("measure == 'RMSE'").itertuples():
        train, test = (
            pd.read_parquet(f"out/%2E.%2Fa/kfold-{run.fold}/{part}.parquet")["rating"]
            for part in ("train", "test")
        )
        assert run.value == pytest.approx(np.sqrt(((test - train.mean()) ** 2).mean()))


def test_recboles_files_share_out_the_positives(rows, tmp_path):
    cfmeta("export", "folds", "out", "--format", "recbole")
    folder = tmp_path / "out/%2E.%2Fa/kfold-1"
    settings = yaml.safe_load((folder / "recbole.yaml").read_text())
    parts = [
        pd.read_csv(folder / f"kfold-1.{part}.inter", delimiter="\t", engine="python")
        for part in settings["benchmark_filename"]
    ]
    assert list(parts[0]) == ["user_id:token", "item_id:token", "rating:float"]
    assert settings["load_col"] == {"inter": ["user_id", "item_id", "rating"]}
    assert as_set(*parts) == as_set(rows.query("rating >= 4"))
    assert sum(map(len, parts)) == (rows["rating"] >= 4).sum()


def test_an_export_replaces_nothing_and_leaves_no_part(rows, tmp_path):
    assert "is not empty" in cfmeta("export", "folds", ".", code=2).stderr
    assert "run `cfmeta baselevel` first" in cfmeta("export", "aslib", "out", code=2).stderr
    untimed = ("--set", "baselevel.split.method=temporal")
    assert "no folds to export" in cfmeta("export", "folds", "out", *untimed, code=2).stderr
    assert not list(tmp_path.glob("out/*"))


def read_arff(path):
    head, data = path.read_text("ascii").split("@DATA\n")
    names = [line.split()[1].strip("'") for line in head.splitlines() if "@ATTRIBUTE" in line]
    return [dict(zip(names, row, strict=True)) for row in csv.reader(data.split(), quotechar="'")]


def test_an_aslib_scenario_by_hand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cfmeta.yaml").write_text("imports: {performance: p.csv, metafeatures: f.csv}")
    (tmp_path / "p.csv").write_text(
        "dataset,family,task,algorithm,measure,value,status\n"
        "café 1,x,rating,A,RMSE,1.0,\ncafé 1,x,rating,B,RMSE,2.0,\ncafé 1,x,rating,C,RMSE,,error\n"
        "b,x,rating,A,RMSE,4.0,\nb,x,rating,B,RMSE,3.0,\nb,x,rating,B,MAE,3.0,\n"
        "c,y,rating,A,RMSE,5.0,\nc,y,rating,B,RMSE,6.0,\nc,y,rating,C,RMSE,7.0,\n"
    )
    (tmp_path / "f.csv").write_text(
        "dataset,set,feature,value\nb,S,n,0.5\nc,S,n,2\nc,S,o,1\nb,S,o,\n"
    )
    cfmeta("metadataset")
    cfmeta("export", "aslib", "out")
    folder = tmp_path / "out/rating"
    runs = {
        (row["instance_id"], row["algorithm"]): (float(row["RMSE"]), row["runstatus"])
        for row in read_arff(folder / "algorithm_runs.arff")
    }
    assert len(runs) == 9
    assert runs["caf%C3%A9%201", "C"] == (2, "other")
    assert runs["b", "C"] == (4, "not_applicable")
    assert runs["c", "B"] == (6, "ok")
    assert [row["S.n"] for row in read_arff(folder / "feature_values.arff")] == ["0.5", "2.0", "?"]
    assert [r["S"] for r in read_arff(folder / "feature_runstatus.arff")] == ["ok", "ok", "other"]
    b, c, cafe = (row["fold"] for row in read_arff(folder / "cv.arff"))
    assert b == cafe != c
    description = yaml.safe_load((folder / "description.txt").read_text())
    assert (description["performance_measures"], description["maximize"]) == (["RMSE"], [False])
    assert description["feature_steps"] == {
        "S": {"provides": ["S.n"]},
        "S:1": {"provides": ["S.o"], "requires": ["S"]},
    }


def test_a_scenario_of_one_family_has_one_fold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cfmeta.yaml").write_text("imports: {performance: p.csv, metafeatures: f.csv}")
    rows = (f"{d},x,rating,{a},RMSE,{v}\n" for d in "bc" for a, v in (("A", 1), ("B", 2)))
    (tmp_path / "p.csv").write_text("dataset,family,task,algorithm,measure,value\n" + "".join(rows))
    (tmp_path / "f.csv").write_text("dataset,set,feature,value\nb,S,n,0.5\nc,S,n,2\n")
    cfmeta("metadataset")
    cfmeta("export", "aslib", "out")
    assert [row["fold"] for row in read_arff(tmp_path / "out/rating/cv.arff")] == ["1", "1"]
