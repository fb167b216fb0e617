import shutil

import pytest

from cfmeta.errors import InputError
from cfmeta.stages.pipeline.receipts import Outputs

REPORT = {
    "report/index.html": b'<html><meta><title>A</title><a href="tables/wins.csv">',
    "report/tables/wins.csv": b"1,2",
}


def write(folder, files):
    Outputs(folder, "report").write(files, "", "")


@pytest.mark.parametrize("name", [*REPORT, "report/tables/wins.tex", "runs.parquet"])
@pytest.mark.parametrize("kind", ["file", "folder", "dangling link"])
def test_nothing_of_the_users_is_replaced(tmp_path, name, kind):
    mine = tmp_path / name
    mine.parent.mkdir(parents=True, exist_ok=True)
    if kind == "file":
        mine.write_text("<html>Mine")
    elif kind == "folder":
        mine.mkdir()
    else:
        mine.symlink_to("elsewhere")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match=f"{name} was not written by cfmeta"):
        write(tmp_path, {name: b"new"} | REPORT)
    assert sorted(tmp_path.rglob("*")) == before
    assert kind != "file" or mine.read_text() == "<html>Mine"


def test_an_earlier_report_is_known_without_its_receipt(tmp_path):
    write(tmp_path, REPORT)
    shutil.rmtree(tmp_path / "store")
    write(tmp_path, REPORT | {"report/tables/wins.csv": b"3,4"})
    assert (tmp_path / "report/tables/wins.csv").read_text() == "3,4"


def test_files_that_are_no_longer_made_go_unless_they_were_edited(tmp_path):
    write(tmp_path, {"kept.tex": b"a", "gone.tex": b"b"})
    (tmp_path / "kept.tex").write_text("edited")
    write(tmp_path, {})
    assert [path.name for path in tmp_path.glob("*.tex")] == ["kept.tex"]
