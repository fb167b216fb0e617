import os

import pandas as pd
import pytest

from cfmeta.datasets import catalogue
from cfmeta.stages.inputs import survey
from tests.commands import cfmeta, write_ratings

CONFIG = """
jobs: 1
datasets: [data, c.csv]
baselevel: {split: {method: holdout}, rating: {algorithms: [GA]}}
"""


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    for seed, name in enumerate(("data/a.csv", "data/b.csv", "c.csv")):
        write_ratings(name, seed)
    (tmp_path / "cfmeta.yaml").write_text(CONFIG)
    return tmp_path


@pytest.mark.parametrize("command", ["run", "status"])
def test_every_bad_file_is_named_with_its_cause(study, command):
    (study / "data/a.csv").write_text("")
    (study / "data/b.csv").write_text("user,item,rating\n1,1,4\n2,1,good\n3,2,1\n")
    (study / "c.csv").unlink()
    missing, empty, wrong, last = cfmeta(command, "--quiet", code=2).stderr.splitlines()
    assert missing.endswith("c.csv: no such file or folder")
    assert "a.csv" in empty
    assert "b.csv" in wrong
    assert "good" in wrong
    assert "3 of the study's datasets" in last


def test_advice_about_a_flag_is_put_in_a_configs_terms(study):
    (study / "c.csv").write_text("user,item,rating\n1,1,4\n,1,3\n3,2,1\n4,2,2\n")
    message = cfmeta("status", code=2).stderr
    assert "--drop-incomplete" in message
    assert "`some_option: VALUE`" in message
    cfmeta("status", "--set", "datasets=[{path: c.csv, drop_incomplete: true}]")


@pytest.mark.slow
def test_keeping_going_stores_the_others_results_and_leaves_the_tables(study):
    cfmeta("baselevel")
    tables = {path: path.read_bytes() for path in study.glob("results/*.parquet")}
    write_ratings("data/a.csv", seed=7)
    (study / "c.csv").rename("away.csv")
    assert "c.csv" in cfmeta("baselevel", code=2).stderr
    assert "c.csv" in (study / "results/cfmeta.log").read_text()
    log = cfmeta("run", "--keep-going", code=2).stderr
    assert "c.csv" in log
    assert "baselevel: 1 tasks to run, 1 already done" in log
    assert {path: path.read_bytes() for path in study.glob("results/*.parquet")} == tables
    (study / "away.csv").rename("c.csv")
    assert "tasks to run" not in cfmeta("baselevel", "--keep-going").stderr
    assert set(pd.read_parquet("results/runs.parquet")["dataset"]) == {"a", "b", "c"}


@pytest.mark.slow
def test_a_file_that_leaves_a_folder_is_named_once_but_a_renamed_one_is_not(study):
    cfmeta("baselevel")
    (study / "data/a.csv").rename("data/new.csv")
    (study / "data/b.csv").unlink()
    assert "or its tables: b;" in cfmeta("baselevel", "--quiet").stderr
    assert cfmeta("baselevel", "--quiet").stderr == ""


@pytest.mark.slow
def test_only_a_real_run_downloads(study, monkeypatch):
    toy = {"url": "toy.csv", "family": "toys", "credit": "", "licence": ""}
    monkeypatch.setattr(catalogue, "_listing", lambda: {"toy": toy})
    monkeypatch.setattr(catalogue, "download", lambda remote, scratch: study / "c.csv")
    monkeypatch.setenv("CFMETA_DATA", "downloads")
    listed = ("--set", "datasets.1={catalogue: toy}")
    before = set(study.rglob("*"))
    for command in (["status"], ["baselevel", "--dry-run"]):
        assert cfmeta(*command, *listed).stdout.splitlines()[:2] == [
            "datasets: stale: to download: toy",
            "baselevel: stale: waits for datasets",
        ]
    assert set(study.rglob("*")) == before
    cfmeta("baselevel", *listed)
    assert "baselevel: done (3 ok)" in cfmeta("status", *listed).stdout


def test_a_large_file_is_hashed_again_only_if_it_was_written(study, monkeypatch):
    hashed, file_hash = [], survey.file_hash
    monkeypatch.setattr(survey, "_LARGE_BYTES", 0)
    monkeypatch.setattr(survey, "_SETTLED_SECONDS", 0)
    cfmeta("baselevel")
    monkeypatch.setattr(survey, "file_hash", lambda path: hashed.append(path) or file_hash(path))
    assert "baselevel: done" in cfmeta("status").stdout
    assert not hashed
    path = study / "c.csv"
    before = path.stat()
    text = path.read_text()
    path.write_text(text.replace(",3.0\n", ",4.0\n", 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert "c / rating / GA (1 task): input dataset changed" in cfmeta("status").stdout
    assert set(hashed) == {path}
