"""The report as the commands make it."""

import html
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from cfmeta.datasets import catalogue
from cfmeta.stages.config.top_level import load_config
from tests.commands import cfmeta, write_ratings

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def page_of(config, *flags):
    Path("cfmeta.yaml").write_text(config)
    cfmeta("run", "--jobs", 1, *flags)
    return html.unescape(Path("results/report/index.html").read_text())


@pytest.mark.slow
def test_imported_scores_alone():
    rows = [
        f"d{k},ranking,{name},speed,{k + value}"
        for k in range(3)
        for value, name in enumerate("AB")
    ]
    Path("scores.csv").write_text("\n".join(["dataset,task,algorithm,measure,value", *rows]))
    config = "imports: [{performance: scores.csv, directions: {speed: higher}}]\nmetadataset:"
    assert "Ranking, AR, speed. Of 3 datasets, the best is B on 3." in page_of(config)


@pytest.mark.slow
def test_the_configs_first_measure_leads_and_old_figures_go():
    write_ratings("d.csv")
    config = "datasets: [d.csv]\nbaselevel: {rating: {algorithms: [GA, UA], measures: [%s]}}"
    assert "Rating, MAE. On d," in page_of(config % "MAE, RMSE")
    assert "Over 5 folds" in page_of(config % "RMSE")
    assert not list(Path("results/report").rglob("*-mae.*"))


@pytest.mark.slow
def test_everything_skipped():
    write_ratings("d.csv")
    page = page_of(
        "datasets: [d.csv]\nbaselevel: {split: {method: temporal}, rating: {algorithms: [GA]}}"
    )
    assert "No algorithm has a score" in page
    assert "The baselevel stage skipped GA on d." in page


def configs_of(target, corpus=""):
    """The config that each of a make target's runs would load."""
    if not shutil.which("make"):
        pytest.skip("needs make")
    command = ["make", "-n", "-o", "install", "-C", ROOT, target, f"CORPUS={corpus}"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    runs = [shlex.split(line) for line in lines if "cfmeta run" in line]
    assert runs
    return [
        load_config(ROOT / run[3], [run[k + 1] for k, word in enumerate(run) if word == "--set"])
        for run in runs
    ]


@pytest.mark.parametrize("target", ["reproduce-thesis", "reproduce-users"])
def test_reproductions_use_the_catalogue_or_a_corpus(target):
    for config in configs_of(target):
        assert not any(catalogue.entry(each.catalogue).instructions for each in config.datasets)
    for config in configs_of(target, "Zoë's data: #1"):
        [entry] = config.datasets
        assert entry.manifest == ROOT / "Zoë's data: #1/manifest.csv"
        assert entry.select


@pytest.mark.parametrize(("given", "folder"), [("", "data/cunha-metadata"), ("/a #b", "/a #b")])
def test_the_published_metadata_is_downloaded_or_given(given, folder):
    for config in configs_of("reproduce-published", given):
        [entry] = config.imports
        assert entry.performance == ROOT / folder / "performance.csv"
        assert entry.metafeatures == ROOT / folder / "metafeatures.csv"
