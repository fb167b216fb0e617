import csv

import numpy as np
import pandas as pd
import pytest

from cfmeta.errors import InputError

WIDE = [("ann", "Up", 5), ("bob", "Heat", 0), ("bob", "Up", 2), ("cy", "Heat", 3.5)]

OPTIONS = {
    "jester-data-1.csv": {"layout": "wide", "user": "line", "skip_columns": 1, "missing": 99},
    "coat.train.ascii": {"layout": "wide", "user": "line", "missing": 0},
    "gowalla-adjacency.txt": {"layout": "adjacency"},
    "citeulike-users.dat": {"layout": "adjacency", "user": "line", "skip_columns": 1},
    "diginetica-item-views.csv": {"user": "session_id"},
}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("user,Up,Heat\nann,5,\nbob,2,0\ncy,,3.5\n", {}),
        ("Films\n;Up;Heat\nann;5;NA\nbob;2;0\ncy;NA;3,5\n", {}),
        ("Up,Heat,name\n5,99,ann\n2,0,bob\n99.0,3.5,cy\n", {"user": "name", "missing": 99}),
        (pd.DataFrame(WIDE).pivot(index=0, columns=1, values=2), {}),
        (pd.DataFrame(WIDE).pivot_table(index=0, columns=1, values=2, margins=True), {}),
        (
            "user,Up,Heat,Grand Total\nann,5,,5\nbob,2,0,2\ncy,,3.5,3.5\nGrand Total,7,3.5,10.5\n",
            {},
        ),
    ],
)
def test_wide(rows, content, options):
    assert rows(content, layout="wide", **options) == WIDE


def test_wide_without_ids_numbers_lines_and_columns(rows):
    found = rows("1 0 4\n2 1 2\n1 3 0\n", layout="wide", user="line", skip_columns=1, missing=0)
    assert found == [("1", "2", 4), ("2", "1", 1), ("2", "2", 2), ("3", "1", 3)]


@pytest.mark.parametrize("content", ["7 a b\n8\n9 b\n10 c\n", "# lists\n7,a,b\n8,,\n9,b\n10,c\n"])
def test_adjacency(rows, content):
    expected = [("7", "a", 1), ("7", "b", 1), ("9", "b", 1), ("10", "c", 1)]
    assert rows(content, layout="adjacency") == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("0 0 4\n0 1 2\n1 3 0\n", {"layout": "wide", "missing": 0}, "line 2: .*--user line"),
        ("0 0 4\n0 1 2\n1 3 0\n", {"layout": "wide", "user": "line"}, "--missing"),
        ("user,a,b\nx,1,\ny,2\n", {"layout": "wide"}, "line 3: 2 field"),
        ("user,a,b\nx,1,\ny,2,bad\n", {"layout": "wide"}, "line 3: 'bad'"),
        ("2 5 6\n1 5\n3 5 6 7\n", {"layout": "adjacency"}, "--skip-columns 1"),
        ("1 5 6\n2 5\n3 5 6 7\n", {}, "--layout"),
        ("user,Up,Heat\nx,1,2\ny,2,3\nz,3,1\n", {}, "--layout wide"),
        (pd.DataFrame(), {}, "a column of users"),
    ],
)
def test_unclear_layouts_are_refused(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_published_files(read, shared):
    for expected in csv.DictReader((shared / "layouts/expected.csv").read_text().splitlines()):
        path, options = shared / "layouts" / expected["file"], OPTIONS.get(expected["file"], {})
        report = read(path, **options).report()
        for key in ("rows", "users", "items"):
            assert report[key] == int(expected[key]), path
        total = expected["rating_sum"]
        assert report["rating_sum"] == (pytest.approx(float(total)) if total else None), path
        if options:
            with pytest.raises(InputError):
                read(path)


def test_the_corpus_needs_no_options(read, shared):
    for listed in csv.DictReader((shared / "corpus/manifest.csv").read_text().splitlines()):
        if int(listed["rows"]) > 150_000:
            continue
        path = shared / "corpus" / listed["path"]
        dataset, frame = read(path).dataset, pd.read_parquet(path)
        assert dataset.feedback == listed["feedback"], path
        users = np.array(dataset.user_ids.to_pylist(), int)[dataset.events.users]
        assert np.array_equal(users, np.sort(frame["user"])), path
