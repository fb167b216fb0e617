import subprocess
import sys

import pandas as pd
import pytest

from cfmeta.algorithms.lookup import algorithm_names
from cfmeta.cli import _COMMANDS
from tests.commands import cfmeta, write_ratings


def test_help_imports_no_heavy_library():
    program = (
        "import sys; from cfmeta.cli import cli; cli(['--help'], standalone_mode=False); "
        "print(sorted({'numpy', 'pydantic', 'pyarrow', 'rich'} & set(sys.modules)))"
    )
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "baselevel" in output
    assert output.endswith("[]\n")


@pytest.mark.parametrize("name", _COMMANDS)
def test_every_command_has_help(name):
    assert f" {name} [OPTIONS]" in cfmeta(name, "--help").stdout


def test_list_shows_every_algorithm_with_its_parameters():
    output = cfmeta("list", "algorithms").stdout
    assert all(f"\n{name} (" in f"\n{output}" for name in algorithm_names())
    assert "    dense_limit = 10000" in output


@pytest.mark.parametrize(
    ("kind", "text"),
    [("measures", "RMSE (rating; lower"), ("metafeatures", "user.count.gini"), ("learners", "KNN")],
)
def test_list_shows_the_other_kinds(kind, text):
    assert text in cfmeta("list", kind).stdout


@pytest.mark.slow
def test_init_then_run_works_on_one_file_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cfmeta("init")
    write_ratings(tmp_path / "data" / "shop.csv")
    result = cfmeta("run", "--jobs", 1)
    assert result.stdout == f"{tmp_path}/results/report/index.html\n"
    assert "metalearn: left out" in result.stderr
    assert set(pd.read_parquet("results/runs.parquet")["status"]) == {"ok"}
    assert "exists" in cfmeta("init", code=2).stderr
