"""The shortcuts for large files give what the general code does."""

import numpy as np
import pytest

from cfmeta.datasets import ordering
from cfmeta.datasets.formats import bulk_scan, delimited
from cfmeta.datasets.formats.content import Content
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.reading import inspect
from cfmeta.errors import InputError


def generated(seed, rows=3000):
    rng = np.random.default_rng(seed)
    # Ids get longer down the file, so that the scanner must widen and grow its tables.
    users = ["ë" * (row // 120) + str(rng.integers(40)) for row in range(rows)]
    times = [
        rng.integers(10**8, 10**9),
        *(rng.integers(10 ** rng.integers(1, 11)) for _ in users[1:]),
    ]
    columns = (
        users,
        rng.integers(9000, size=rows) ** 2 // 9000,
        rng.integers(11, size=rows) / 2,
        times,
    )
    return [[str(cell) for cell in row] for row in zip(*columns, strict=True)]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(bulk_scan, "_BLOCK", 1000)


@pytest.mark.parametrize(("end", "last"), [("\n", ""), ("\n", "\n\n"), ("\r\n", "\r\n")])
@pytest.mark.parametrize("seed", range(3))
def test_the_scanner_returns_every_field(seed, end, last):
    rows = generated(seed)
    text = "\ufefftitle" + end + end.join(map(";".join, rows)) + last
    columns = bulk_scan.scan(Content(text.encode()), ";", 1, rows[0], range(4))
    found = zip(*(column.to_pylist() for column in columns), strict=True)
    assert [[str(cell) for cell in row] for row in found] == rows


@pytest.mark.parametrize(
    "odd",
    [
        "",
        '"a",1,2,100000000',
        "a,1,2",
        "a,1,2\na,1,2,3,100000000",
        "a,1,2,0100000000",
        "a,1,2,1000:0000",
        "a,1,2,100000000x",
        "a" * 69 + ",1,2,100000000",
    ],
)
def test_the_scanner_declines_what_is_not_plain(odd):
    lines = [",".join(row) for row in generated(0, 200)]
    text = "\n".join([*lines[:150], odd, *lines[150:]])
    assert bulk_scan.scan(Content(text.encode()), ",", 0, lines[0].split(","), range(4)) is None


@pytest.mark.parametrize("width", [2, 3, 4])
def test_large_and_small_files_give_the_same_dataset(read, monkeypatch, width):
    rows = [["user", "item", "rating", "time"], *generated(1), *generated(1)[::-7]]
    text = "".join(",".join(row[:width]) + "\n" for row in rows)
    small = read(text).dataset
    monkeypatch.setattr(delimited, "BULK_BYTES", 0)
    monkeypatch.setattr(ordering, "_SCIPY_ROWS", 0)
    large = read(text).dataset
    assert (large.fingerprint, large.user_ids) == (small.fingerprint, small.user_ids)
    with pytest.raises(InputError, match=f"line {len(rows) + 1}: no user"):
        read(text + ",".join(["", "1", "2", "3"][:width]))


@pytest.mark.parametrize("options", [{}, {"duplicates": "mean"}, {"min_item": 2}])
@pytest.mark.parametrize("width", [2, 4])
@pytest.mark.parametrize("is_bulk", [False, True])
def test_inspect_reports_what_a_full_read_does(read, write, monkeypatch, is_bulk, width, options):
    rows = generated(2)
    rows += [[f" {user}", item, "1", "7"] for user, item, _, _ in rows[::9]]
    lines = [",".join(row[:width]) + "\n" for row in [["user", "item", "rating", "time"], *rows]]
    path, test = write("".join(lines)), write("".join(lines[:90]).replace("\n1", "\nx"), "test.csv")
    expected = read(path, test=test, **options).report()
    if "min_item" not in options:
        assert expected["interactions"] == len({(user.strip(), item) for user, item, _, _ in rows})
    if is_bulk:
        monkeypatch.setattr(delimited, "BULK_BYTES", 0)
        monkeypatch.setattr(ordering, "BULK_ROWS", 0)
    assert inspect(path, ReadOptions(**options), test=test) == expected
