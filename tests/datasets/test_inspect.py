import json

import pandas as pd
from click.testing import CliRunner

from cfmeta.cli import cli
from tests.datasets.exports import csv, events


def inspect(*arguments):
    return CliRunner().invoke(cli, ["inspect", *map(str, arguments)])


def test_json_counts_rows_before_and_after_merging(write):
    path = write("who;what;mark;kind\na;x;4;1\na;x;5;1\nb;x;99;1\nb;y;2,5;1\nc;y;0;1\nd;y;1;2\n")
    result = inspect(path, "--json", "--rating", 3, "--missing", 99, "--where", "kind=1")
    report = json.loads(result.stdout)
    keys = ("rows", "interactions", "users", "items", "feedback", "rating_sum", "scale")
    assert [report[key] for key in keys] == [4, 3, 3, 2, "explicit", 11.5, [0, 5]]
    assert (report["filter_columns"], report["unused_columns"]) == (["kind"], [])
    assert "Filtered by    kind\n" in inspect(path, "--rating", 3, "--where", "kind=1").stdout


def test_text_shows_the_reading_without_control_characters(write):
    path = write("user,item,date,\x1b[2J\na,x,2020-01-02,z\nb,x,2021-03-04,z\nc,y,2020-05-06,z\n")
    shown = inspect(path, "--test", write("user,item\na,x\nd,y\n", "test.csv")).stdout
    assert "Not used       \\x1b[2J\n" in shown
    assert "2020-01-02 00:00:00+00:00 to 2021-03-04" in shown
    assert "Test rows      2, of which 1 repeat a training pair" in shown


def test_no_header_is_passed_on(write):
    path = write("user,item\na,x\nb,y\n")
    assert json.loads(inspect(path, "--json", "--no-header").stdout)["rows"] == 3


def test_bad_input_and_flags_exit_with_2(write, tmp_path):
    path = write("a,x\nb,x\nc,y\n")
    for arguments, message in (
        ([tmp_path / "absent.csv"], "No such file"),
        ([path, "--min-user", 0], "min_user"),
        ([path, "--encoding", "rot13"], "not a text encoding"),
        ([path, "--where", "event"], "not a condition"),
    ):
        result = inspect(*arguments)
        assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
        assert message in result.stderr


def test_inspect_counts_what_a_full_read_does(read, write):
    frame = events()[["user", "item", "time"]]
    path = write(csv(pd.concat([frame, frame[::7]]).sample(frac=1, random_state=0)))
    test = write(csv(frame[::5].assign(user=frame.user + 3)), "test.csv")
    report = json.loads(inspect(path, "--test", test, "--json").stdout)
    assert report == read(path, test=test).report()
    assert (report["interactions"], report["merged"]) == (len(frame), len(frame[::7]))
