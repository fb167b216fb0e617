"""Follows each page from top to bottom, on small files of the names that it uses."""

import ast
import shlex
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
import yaml

from cfmeta.cli import cli
from cfmeta.datasets import catalogue
from cfmeta.stages.folder import _OWNER
from tests.commands import cfmeta, write_ratings
from tests.manual.pages import PAGES, ROOT, examples
from tests.synthetic import shop_log

# Each needs a package index, a cluster or the corpus. Their cfmeta flags are still checked.
NOT_RUN = ("pip ", "dask ", "--scheduler", "dask_jobqueue", "DIR", "benchmarks.", ".ci/")


def write_files(folder):
    """Whatever the examples suppose that the reader has."""
    (folder / "data" / "archive").mkdir(parents=True)
    (folder / "data" / "cunha-metadata").mkdir()
    for seed in range(4):
        write_ratings(folder / "data" / "archive" / f"year-{seed}.csv", seed, users=50 + 9 * seed)
    rows = write_ratings(folder / "ratings.csv", seed=4, users=120)
    rows["timestamp"] = 1_600_000_000 + np.random.default_rng(0).permutation(len(rows))
    events = rows.assign(event=np.where(rows.index % 3, "purchase", "view"))
    friends = pd.DataFrame({"user": range(50), "friend": range(1, 51)})
    for home in (folder, folder / "data"):
        rows[rows.index % 5 > 0].to_csv(home / "train.csv", index=False)
        rows[::5].to_csv(home / "test.csv", index=False)
        friends.to_csv(home / "friends.csv", index=False)
    rows.to_csv(folder / "new.csv", index=False)
    rows.drop(columns="rating")[:5].to_csv(folder / "today.csv", index=False)
    rows["item"][:200].to_csv(folder / "in-stock.csv", index=False)
    rows["user"][:200].to_csv(folder / "buyers.csv", index=False)
    rows.to_parquet(folder / "data" / "amazon-toys.parquet")
    rows[["user", "item"]][:20].to_csv(folder / "pairs.csv", index=False)
    rows.drop(columns="rating").to_csv(folder / "clicks.csv", index=False)
    shop_log(users=150, repeat=0.3).to_csv(folder / "orders.csv", index=False)
    events.drop(columns="rating").to_csv(folder / "events.csv", index=False)
    events.query("event == 'purchase'").to_csv(folder / "data" / "shop.csv", index=False)
    manifest = "name,path,family,feedback\nold,archive/year-0.csv,old,explicit\n"
    (folder / "data" / "manifest.csv").write_text(manifest)
    for name, separator in (("movielens-100k", "\t"), ("filmtrust", " "), ("amazon-baby", ",")):
        files = catalogue.local_files(name, folder / "catalogue")
        files.data.parent.mkdir(parents=True)
        rows.to_csv(files.data, sep=separator, header=False, index=False)
        if files.social:
            friends.to_csv(files.social, sep=separator, header=False, index=False)
    write_metadata(folder / "scores.csv", folder / "features.csv", ["NDCG", "latency"])
    cunha = folder / "data" / "cunha-metadata"
    write_metadata(cunha / "performance.csv", cunha / "metafeatures.csv", ["NDCG"])


def write_metadata(performance, metafeatures, measures):
    random = np.random.default_rng(0)
    scores, features = [], []
    for dataset in "abcdef":
        features.append((dataset, "RM", "size", random.random()))
        for algorithm in ("MP", "WRMF", "BPRMF"):
            scores += [(dataset, "ranking", algorithm, name, random.random()) for name in measures]
            features.append((dataset, "SL_IR_all", f"{algorithm}.NDCG", random.random()))
    columns = ["dataset", "task", "algorithm", "measure", "value"]
    pd.DataFrame(scores, columns=columns).to_csv(performance, index=False)
    columns = ["dataset", "set", "feature", "value"]
    pd.DataFrame(features, columns=columns).to_csv(metafeatures, index=False)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One folder for all pages, so that they share finished tasks."""
    folder = tmp_path_factory.mktemp("manual")
    write_files(folder)
    return folder


@pytest.fixture
def reader(home, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setattr(sys, "path", [*sys.path, str(home)])
    monkeypatch.setenv("CFMETA_DATA", str(home / "catalogue"))
    monkeypatch.setattr(catalogue, "fetch", catalogue.local_files)  # Never the network.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    for name in ("cfmeta.yaml", "study.yaml"):
        (home / name).write_text("datasets: [ratings.csv]\n")
    (home / "results" / _OWNER).unlink(missing_ok=True)  # Each page has a config of its own.


def follow_config(text):
    settings = yaml.safe_load(text)
    if not settings.keys() & {"datasets", "imports", "knowledge"}:
        text += "datasets: [data/archive]\n"
    Path("cfmeta.yaml").write_text(text)
    cfmeta("run", "--jobs", 1)


def follow_command(line):
    words = shlex.split(line, comments=True)
    if words[0] == "make":
        subprocess.run([*words, "--dry-run"], cwd=ROOT, check=True, capture_output=True)
    elif any(sign in line for sign in NOT_RUN):
        if words[0] == "cfmeta":
            context = click.Context(cli)
            cli.get_command(context, words[1]).make_parser(context).parse_args(words[2:])
    elif words[0] == "cfmeta":
        cfmeta(*words[1:])
    else:
        subprocess.run(["bash", "-ec", line], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.stem)
@pytest.mark.usefixtures("reader")
def test_the_examples_run(page, monkeypatch):
    names = {}
    if page.stem != "report":  # Rendering the same kinds of figure for each page is slow.
        for name in ("to_svg", "to_pdf"):
            monkeypatch.setattr(f"cfmeta.reports.page.{name}", lambda *_: b"<svg/>")
    if page.stem == "report":  # It starts from a finished study.
        follow_config("datasets: [data/archive]\n")
    for language, text in examples(page):
        if language == "yaml":
            follow_config(text)
        elif language == "sh":
            for line in text.splitlines():
                follow_command(line)
        elif language == "crontab":
            words = shlex.split(text)[5:]
            follow_command(shlex.join(["cfmeta", *(Path(word).name for word in words[1:])]))
        elif language == "python" and any(sign in text for sign in NOT_RUN):
            ast.parse(text)
        elif language == "python":
            if "class Cooccurrence" in text:
                Path("cooccurrence.py").write_text(text)
            exec(text, names)
        else:
            assert language in ("text", "toml"), "give the block a language, so that it is run"
