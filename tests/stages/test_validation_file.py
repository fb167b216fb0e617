import json

import pandas as pd
import pytest

from cfmeta.datasets.reading import read_dataset
from cfmeta.evaluation.protocol import Split
from cfmeta.evaluation.splits import make_fold, validation_fold
from tests.commands import cfmeta, write_ratings

CONFIG = """
jobs: 1
datasets: [{path: train.csv, validation: valid.csv, test: test.csv}]
baselevel:
  split: {method: given}
  rating: {algorithms: [GA, {name: UIB, grid: {epochs: [1, 9]}, tune: true}]}
"""


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cfmeta.yaml").write_text(CONFIG)
    rows = write_ratings("all.csv")
    rows.loc[0, "user"] = 999  # Only in the validation file.
    parts = {"valid": rows[::5], "test": rows[1::5], "train": rows[rows.index % 5 > 1]}
    for name, part in parts.items():
        part.to_csv(f"{name}.csv", index=False)
    return parts


def test_tuning_sees_the_validation_file_and_no_test_row(parts):
    dataset = read_dataset("train.csv", test="test.csv", validation="valid.csv")
    users, items = dataset.typed_user_ids.to_numpy(), dataset.typed_item_ids.to_numpy()
    fold = make_fold(dataset, Split(method="given"), 0, 0)
    inner = validation_fold(fold, Split(method="given"), 0)
    sides = {
        "train valid": fold.train,
        "test": fold.test,
        "train": inner.train,
        "valid": inner.test,
    }
    for names, rows in sides.items():
        expected = pd.concat([parts[name] for name in names.split()]).itertuples(index=False)
        found = zip(users[rows.users], items[rows.items], rows.values, strict=True)
        assert sorted(found) == sorted(map(tuple, expected))


@pytest.mark.slow
def test_moving_rows_between_training_and_validation_makes_a_study_stale(parts):
    cfmeta("baselevel")
    runs = pd.read_parquet("results/runs.parquet").set_index("algorithm")
    assert json.loads(runs.loc["UIB", "parameters"])["epochs"] in (1, 9)
    mean = pd.concat([parts["train"], parts["valid"]])["rating"].mean()
    scores = pd.read_parquet("results/baselevel.parquet").set_index(["algorithm", "measure"])
    expected = ((parts["test"]["rating"] - mean) ** 2).mean() ** 0.5
    assert scores.loc[("GA", "RMSE"), "value"] == pytest.approx(expected)
    pd.concat([parts["train"], parts["valid"][-5:]]).to_csv("train.csv", index=False)
    parts["valid"][:-5].to_csv("valid.csv", index=False)
    assert "input dataset changed" in cfmeta("status").stdout


def test_it_needs_a_test_file(parts):
    entry = "datasets=[{path: train.csv, validation: valid.csv}]"
    assert "needs a `test` file" in cfmeta("status", "--set", entry, code=2).stderr
