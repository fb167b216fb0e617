"""The archive holds a study of all stages on four generated files, as 0.2.0 left it."""

import tarfile
from pathlib import Path

import pandas as pd
import pytest

from tests.commands import cfmeta


def tables(folder):
    return {path.stem: pd.read_parquet(path) for path in Path(folder).glob("*.parquet")}


@pytest.mark.slow
def test_a_folder_of_0_2_0_opens_whole_and_ends_as_a_new_one_would(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("to_svg", "to_pdf"):
        monkeypatch.setattr(f"cfmeta.reports.page.{name}", lambda *_: b"<svg/>")
    with tarfile.open(Path(__file__).with_name("study-0.2.0.tar.xz")) as archive:
        archive.extractall(filter="data")
    old = tables("results")
    assert len(old) == 27

    cfmeta("run", "--jobs", 1)
    new = tables("results")
    for name, table in old.items():
        assert set(table) <= set(new[name]), name
        assert table.empty == new[name].empty, name
    # Equal times show that stored fits were used.
    times = [each["runs"].query("task == 'rating'")["fit_seconds"].tolist() for each in (old, new)]
    assert times[0] == times[1]

    # The only lowest rating of shop-2 is a test row, which gave 0.2.0 another threshold.
    cfmeta("baselevel", "--results", "fresh", "--jobs", 1)
    fresh = tables("fresh")["baselevel"]
    assert new["baselevel"]["value"].tolist() == pytest.approx(fresh["value"].tolist())
