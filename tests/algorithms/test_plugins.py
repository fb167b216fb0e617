import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.commands import write_ratings

MANUAL = (Path(__file__).parents[2] / "docs" / "extending.md").read_text("utf-8")
PLUGIN, PLUGIN_TESTS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[:2]
CONFIG = """
datasets: [data/archive]
baselevel:
  ranking:
    algorithms: [MP, {name: Mine, base: "cooccurrence:Cooccurrence", grid: {damping: [0, 0.5]}}]
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "cooccurrence.py").write_text(PLUGIN)
    (tmp_path / "study.yaml").write_text(CONFIG)
    (tmp_path / "data" / "archive").mkdir(parents=True)
    for path in ("ratings.csv", "data/archive/ratings.csv"):
        write_ratings(tmp_path / path)
    return tmp_path


def python(*arguments, **options):
    command = [sys.executable, "-B", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_documented_plugin_passes_the_contract(project):
    (project / "test_mine.py").write_text(PLUGIN_TESTS)
    assert "12 passed, 3 skipped" in python("-m", "pytest", "-q", "test_mine.py", cwd=project)


@pytest.mark.slow
def test_a_plugin_runs_and_goes_stale_with_the_code_it_imports(project):
    (project / "cooccurrence.py").write_text("from tools.constants import LIMIT\n" + PLUGIN)
    (project / "tools").mkdir()
    (project / "tools" / "constants.py").write_text("LIMIT = 1\n")
    study = ("-c", project / "study.yaml", "--jobs", 1)
    python("-m", "cfmeta", "baselevel", *study)
    runs = pd.read_parquet(project / "results" / "runs.parquet")
    assert set(runs["algorithm"]) == {"MP", "Mine(damping=0)", "Mine(damping=0.5)"}
    assert set(runs["status"]) == {"ok"}
    (project / "unrelated.py").write_text("pass\n")
    assert "baselevel: done" in python("-m", "cfmeta", "status", *study)
    (project / "tools" / "constants.py").write_text("LIMIT = 2\n")
    assert "10 of 15 tasks to run" in python("-m", "cfmeta", "status", *study)


@pytest.mark.slow
def test_an_entry_point_gives_a_plugin_a_plain_name(project):
    record = project / "mine-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(
        "[cfmeta.algorithms]\nMine = cooccurrence:Cooccurrence"
    )
    command = ("predict", project / "ratings.csv", "-a", "Mine", "-o", project / "top.csv")
    python("-m", "cfmeta", *command, env=os.environ | {"PYTHONPATH": str(project)})
    assert pd.read_csv(project / "top.csv")["rank"].max() == 10
