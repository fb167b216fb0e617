import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

from cfmeta.errors import InputError
from cfmeta.stages.config.top_level import load_config
from cfmeta.stages.pipeline.receipts import Outputs
from cfmeta.stages.study import Study
from tests.commands import cfmeta, write_ratings

MANY = list(range(1, 201))
CONFIG = """
jobs: 1
datasets: [{path: a.csv}, {path: b.csv}]
baselevel:
  split: {method: kfold, folds: 2}
  rating: {algorithms: [GA, {name: UIB, parameters: {epochs: 10}}]}
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_ratings(folder / "a.csv", seed=1)
    write_ratings(folder / "b.csv", seed=2)
    (folder / "cfmeta.yaml").write_text(CONFIG)
    cfmeta("baselevel", "-c", folder / "cfmeta.yaml")
    return folder


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    """The current folder, holding a study whose baselevel is done."""
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def table(name):
    return pd.read_parquet(f"results/{name}.parquet")


def test_tables_have_their_rows_keys_and_format_version(study):
    assert len(table("baselevel").query("measure == 'RMSE'")) == 2 * 2 * 2
    assert set(table("runs")["status"]) == {"ok"}
    metadata = pq.read_schema("results/baselevel.parquet").metadata
    assert metadata[b"cfmeta.format_version"] == b"1"
    assert not table("baselevel").duplicated(metadata[b"cfmeta.key"].decode().split(",")).any()


def test_a_second_run_computes_and_rewrites_nothing(study):
    before = (study / "results/runs.parquet").stat().st_mtime_ns
    result = cfmeta("baselevel")
    assert "up to date" in result.stderr
    assert result.stdout == ""
    assert (study / "results/runs.parquet").stat().st_mtime_ns == before


def test_a_changed_parameter_makes_only_its_tasks_stale(study):
    before = snapshot(study)
    change = "baselevel.rating.algorithms.1.parameters.epochs=3"
    lines = cfmeta("baselevel", "--dry-run", "--set", change).stdout.splitlines()
    assert "4 of 8 tasks to run" in lines[0]
    assert all("UIB" in line and "epochs changed from 10 to 3" in line for line in lines[1:])
    assert snapshot(study) == before


@pytest.mark.slow
def test_a_changed_dataset_reruns_alone(study):
    before = table("runs")
    write_ratings(study / "b.csv", seed=3)
    assert "b / rating / GA (2 tasks): input dataset changed" in cfmeta("status").stdout
    assert "4 tasks to run" in cfmeta("baselevel").stderr
    pd.testing.assert_frame_equal(*(t.query("dataset == 'a'") for t in (before, table("runs"))))


def test_shuffled_rows_and_a_new_name_compute_nothing(study):
    before = table("baselevel")["value"]
    pd.read_csv("b.csv").sample(frac=1, random_state=0).to_csv("b.csv", index=False)
    assert "tasks to run," not in cfmeta("baselevel", "--set", "datasets.1.name=c").stderr
    assert set(table("baselevel")["dataset"]) == {"a", "c"}
    assert table("baselevel")["value"].equals(before)


def test_a_dataset_that_leaves_the_config_leaves_the_tables(study):
    cfmeta("baselevel", "--set", "datasets=[a.csv]")
    for name in ("datasets", "baselevel", "runs"):
        assert set(table(name)["dataset"]) == {"a"}


def test_a_damaged_table_is_rebuilt_from_the_store(study):
    path = study / "results/baselevel.parquet"
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert "baselevel.parquet is missing or was changed" in cfmeta("status").stdout
    cfmeta("baselevel")
    assert path.read_bytes() == whole


def test_a_bad_data_file_harms_no_earlier_result(study):
    tables = {path: path.read_bytes() for path in study.glob("results/*.parquet")}
    (study / "b.csv").write_text("user,item,rating\n1,1,4\n2,1,good\n3,2,1\n")
    message = cfmeta("run", code=2).stderr
    assert message.count("\n") == 1
    assert "b.csv" in message
    assert {path: path.read_bytes() for path in tables} == tables


def test_a_stage_with_a_stale_input_names_the_command_to_run(study):
    assert "run `cfmeta baselevel` first" in cfmeta("report", "--set", "seed=2", code=2).stderr
    assert "run `cfmeta metafeatures` first" in cfmeta("metalearn", code=2).stderr


def test_a_newer_format_is_refused_untouched(study):
    path = study / "results/runs.parquet"
    pq.write_table(
        pq.read_table(path).replace_schema_metadata({"cfmeta.format_version": "2"}), path
    )
    before = snapshot(study)
    assert "format version 2" in cfmeta("run", code=2).stderr
    assert snapshot(study) == before


def test_somebody_elses_table_is_not_overwritten(study):
    pd.DataFrame({"mine": [1]}).to_parquet("results/runs.parquet")
    assert "not written by cfmeta" in cfmeta("baselevel", code=2).stderr
    assert list(table("runs")) == ["mine"]


@pytest.mark.slow
def test_a_raising_plug_in_fails_the_run_until_a_retry_gives_a_result(study):
    (study / "moody.py").write_text(
        "import os\n"
        "from cfmeta.algorithms.base import Algorithm\n"
        "from cfmeta.errors import Diverged\n"
        "class Moody(Algorithm):\n"
        "    task = 'rating'\n"
        "    def fit(self, train, seed):\n"
        "        raise Diverged('steep') if os.path.exists('mended') else KeyError('oops')\n"
    )
    moody = ("--set", "baselevel.rating.algorithms=[GA, 'moody:Moody']")
    assert cfmeta("baselevel", *moody, code=1).stderr.count("oops") == 2  # Once a dataset.
    assert sorted(table("runs")["status"]) == ["error"] * 4 + ["ok"] * 4
    assert "baselevel: done, with failures" in cfmeta("status", *moody).stdout
    (study / "mended").touch()
    assert (
        "retried after error" in cfmeta("baselevel", *moody, "--retry-failed", "--dry-run").stdout
    )
    cfmeta("baselevel", *moody, "--retry-failed")
    assert set(table("runs")["status"]) == {"diverged", "ok"}


@pytest.mark.parametrize("command", ["run", "status"])
@pytest.mark.parametrize("results", ["a.csv", "a.csv/inside"])
def test_a_file_is_no_results_folder(study, command, results):
    assert "a.csv is not a folder" in cfmeta(command, "--results", results, code=2).stderr


def test_a_family_spelt_in_two_ways_is_refused(study):
    families = "datasets=[{path: a.csv, family: shop}, {path: b.csv, family: Shop}]"
    assert "'shop' and 'Shop'" in cfmeta("status", "--set", families, code=2).stderr


def test_one_dataset_needs_no_list_and_select_takes_numbers(study):
    (study / "list.csv").write_text("name,path,year\na,a.csv,2024\nb,b.csv,2025\n")
    entry = "datasets={manifest: list.csv, select: {year: 2024}}"
    assert "(4 ok)" in cfmeta("baselevel", "--dry-run", "--set", entry).stdout


def test_a_tilde_can_start_a_file_name(study):
    (study / "a.csv").rename("~old.csv")
    assert "8 ok" in cfmeta("baselevel", "--dry-run", "--set", "datasets.0.path=~old.csv").stdout


def test_a_worker_refuses_rows_or_ids_that_changed_since_the_plan(study):
    dataset = Study(load_config(study / "cfmeta.yaml")).datasets[0]
    rows = pd.read_csv("a.csv")
    rows.assign(user=rows["user"] + 1).to_csv("a.csv", index=False)
    assert dataset.input.load().fingerprint == dataset.summary.fingerprint
    with pytest.raises(InputError, match="changed during the run"):
        dataset.input_with_ids.load()
    write_ratings(study / "a.csv", seed=9)
    with pytest.raises(InputError, match="changed during the run"):
        dataset.input.load()


def test_each_run_records_its_resolved_config_and_versions(study):
    [path] = study.glob("results/history/*.json")
    record = json.loads(path.read_text())
    assert record["config"]["baselevel"]["rating"]["measures"] == ["RMSE"]
    assert record["versions"]["pandas"] == pd.__version__
    assert "baselevel: done" in (study / "results/cfmeta.log").read_text()


def test_the_rating_task_is_skipped_on_clicks_with_the_reason(study):
    pd.read_csv("b.csv")[["user", "item"]].to_csv("b.csv", index=False)
    cfmeta("baselevel")
    runs = table("runs").query("dataset == 'b'")
    assert set(runs["status"]) == {"skipped"}
    assert runs["reason"].str.contains("implicit").all()
    assert set(table("baselevel")["dataset"]) == {"a"}


def test_a_second_config_cannot_replace_the_firsts_tables(study):
    (study / "other.yaml").write_text(CONFIG.replace(", {path: b.csv}", ""))
    before = snapshot(study)
    for command in ("baselevel", "status"):
        message = cfmeta(command, "-c", "other.yaml", code=2).stderr
        assert f"holds the results of {study / 'cfmeta.yaml'}" in message
    assert snapshot(study) == before
    cfmeta("baselevel", "-c", "other.yaml", "--results", "results")
    assert set(table("baselevel")["dataset"]) == {"a"}
    assert "other.yaml" in cfmeta("baselevel", code=2).stderr


def test_a_renamed_config_keeps_its_results(study):
    (study / "cfmeta.yaml").rename("new.yaml")
    assert "up to date" in cfmeta("baselevel", "-c", "new.yaml").stderr


@pytest.mark.parametrize("datasets", [".", "'**/*'"])
def test_results_are_never_taken_for_datasets(study, datasets):
    shutil.copytree("results", ".", dirs_exist_ok=True)
    Outputs(study, "report").write({"report/tables/wins.csv": b"1,2"}, "", "")
    config = load_config(study / "cfmeta.yaml", ["results=.", f"datasets=[{datasets}]"])
    assert [dataset.name for dataset in Study(config).datasets] == ["a", "b"]


def test_deleting_the_results_stops_a_run_with_the_cause(study, monkeypatch):
    def delete_after_one(name, tasks, arrivals):
        yield next(arrivals)
        shutil.rmtree("results")
        yield from arrivals

    monkeypatch.setattr("cfmeta.cli.progress.track", delete_after_one)
    message = cfmeta("baselevel", "--force", code=1).stderr.splitlines()[-1]
    assert message == f"cfmeta: {study / 'results'} was deleted during the run; run again"
    assert not (study / "results").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (["baselevel.split.folds=100000000"], "at most 10,000 folds"),
        (["baselevel.split.repeats=100000000"], "at most 10,000 folds"),
        (["jobs=100000000"], "jobs: input should be less"),
        (["metafeatures.delta=100000000"], "delta: input should be less"),
        (
            [
                "baselevel.split.folds=10000",
                f"baselevel.rating.algorithms=[{{name: UIB, grid: {{epochs: {MANY}}}}}]",
            ],
            "4,000,000 tasks",
        ),
    ],
)
def test_absurd_sizes_are_refused_before_planning(study, changes, cause):
    assert cause in cfmeta("run", *(f"--set={change}" for change in changes), code=2).stderr


def test_views_and_copies_of_one_file_are_one_family(study):
    shutil.copy("b.csv", "copy.csv")
    write_ratings("other.csv", seed=7)
    entries = (
        "a.csv, {path: a.csv, name: core, min_user: 9}, {path: a.csv, name: own, family: own}, "
        "b.csv, {path: copy.csv, family: shop}, other.csv"
    )
    config = load_config(study / "cfmeta.yaml", [f"datasets=[{entries}]"])
    families = {dataset.name: dataset.family for dataset in Study(config).datasets}
    assert families == dict.fromkeys(["a", "core", "own"], "own") | {
        "b": "shop",
        "copy": "shop",
        "other": "other",
    }
