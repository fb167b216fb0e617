"""However a file was saved, it gives the dataset of the clean one."""

import bz2
import gzip
import io
import json
import lzma
import os
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from cfmeta.datasets.load import archives, content, records
from cfmeta.errors import InputError

ROWS = [
    ("1", "Zoë", 4.1, 978300760),
    ("2", "b7", 0.0, 978300761),
    ("2", "c8", 3.5, 978300762),
    ("10", "Zoë", -1.0, 978300763),
]
NAMES = ["userId", "movie_id", "Rating", "timestamp"]
FRAME = pd.DataFrame(ROWS, columns=NAMES)


def text(separator=",", header=True, cell=str, end="\n"):
    lines = ([NAMES] if header else []) + ROWS
    return "".join(separator.join(map(cell, line)) + end for line in lines)


def saved(method, frame=FRAME, **arguments):
    buffer = io.BytesIO()
    getattr(frame, method)(buffer, **arguments)
    return buffer.getvalue()


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(data):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        info = tarfile.TarInfo("../outside/ratings.csv")
        info.size = len(data)
        archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


CLEAN = text()
PACKED = {
    "gzip": gzip.compress(CLEAN.encode()),
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(**{"README.txt": "Hello", "__MACOSX/._r.csv": "x", "r.csv": CLEAN}),
    "tar": tarred(CLEAN.encode()),
    "xlsx": saved("to_excel", FRAME.astype({"userId": float}), index=False, startrow=2, startcol=1),
    "parquet": saved("to_parquet", FRAME.astype({"userId": "int32", "Rating": "float32"})),
}
SAVED = {
    **{f"separator {s!r}": text(s) for s in (",", ";", "\t", "|", " ", "::", ", ", "   ")},
    **{f"no header {s!r}": text(s, header=False) for s in (",", ";", "\t", "|", " ", "::")},
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    **PACKED,
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "closing separator": text(end=",\n"),
    "closing separator below the header": ",".join(NAMES) + "\n" + text(header=False, end=",\n"),
    "quotes": text(cell=lambda cell: f'"{cell}"'),
    "quotes after spaces": text(", ", cell=lambda cell: f'"{cell}"'),
    "matrix market": "%%MatrixMarket matrix\n10 3 4 1\n" + text(" ", header=False),
    "frame with a column of lists": FRAME.assign(tags=[["a"]] * 4),
    "accents in both forms": "e\u0308".join(CLEAN.rsplit("ë", 1)),
    "excel separator line": "sep=;\n" + text(";"),
    "totals under another column": FRAME.to_csv() + "Total,,,6.6,\n",
    "totals": CLEAN + "Total,,6.6,\n",
    "empty rows": text(end="\n\n,,,\n  \n"),
    "title": "Ratings, as exported on 1 May\n\n" + CLEAN,
    "title without header": "My ratings\n" + text(header=False),
    "comments": "# made by a script\n# " + text(" "),
    "decimal commas": text(";", cell=lambda cell: str(cell).replace(".", ",")),
    "decimal commas and spaces": text(" ", False, lambda cell: str(cell).replace(".", ",")),
    "recbole": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n" + text("\t", False),
    "unknown names": "who,what,how good,at\n" + text(header=False),
    "other order": FRAME[NAMES[::-1]].to_csv(index=False),
    "other row order": FRAME[::-1].to_csv(index=False),
    "pandas index": FRAME.to_csv(),
    "pandas numbered columns": FRAME.set_axis(range(4), axis=1).to_csv(),
    "float ids": FRAME.astype({"userId": float}).to_csv(index=False),
    "R row names": ",".join(NAMES) + "\n" + FRAME.set_axis(range(1, 5)).to_csv(header=False),
    "two files joined": FRAME[:2].to_csv(index=False) + FRAME[2:].to_csv(index=False),
    "reviews": FRAME.assign(review='Fine,\n"really"').to_csv(index=False),
    "backslash quotes": CLEAN.replace("\n", ',"a \\"b\\", c"\n'),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json with a mapping": FRAME.assign(type=[{"a": 1}] * 4).to_json(orient="records", lines=True),
    "json with comment": "// export\n" + FRAME.to_json(orient="records", lines=True),
    "json lines with a BOM and CR": "\ufeff"
    + FRAME.to_json(orient="records", lines=True).replace("\n", "\r"),
    "json in a wrapper": json.dumps([{"properties": row} for row in FRAME.to_dict("records")]),
    "mysql shell": "+--+--+\n" + text(" | ") + "+--+--+\n4 rows in set (0.00 sec)\n",
    "postgres copy": text("\t") + "\\.\n",
    "mongodb": "\n".join(
        json.dumps({**row, "Rating": {"$numberDouble": str(row["Rating"])}})
        for row in FRAME.to_dict("records")
    ),
    "hive text": text("\x01", header=False),
    "json array": json.dumps(FRAME.astype({"userId": int}).to_dict("records"), indent=1),
    "frame": FRAME,
    "frame with categories": FRAME.astype({"userId": "category", "movie_id": "category"}),
    "frame with mixed ids": FRAME.assign(userId=[1, "2", 2.0, 10]),
    "frame indexed by ids": FRAME.set_index(NAMES[:2]),
    "frame with dates": FRAME.assign(timestamp=pd.to_datetime(FRAME.timestamp, unit="s")),
    "arrow": pa.Table.from_pandas(FRAME),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_dataset(read, name):
    dataset = read(SAVED[name]).dataset
    events = dataset.events
    assert dataset.user_ids.to_pylist() == ["1", "2", "10"]
    assert dataset.item_ids.to_pylist() == ["Zoë", "b7", "c8"]
    columns = (events.users, events.items, events.values, events.times)
    assert [column.tolist() for column in columns] == [
        [0, 1, 1, 2],
        [0, 1, 2, 0],
        [4.1, 0.0, 3.5, -1.0],
        [978300760, 978300761, 978300762, 978300763],
    ]
    assert [column.dtype for column in columns] == [np.int32, np.int32, np.float64, np.float64]
    assert all(column.flags.writeable and column.flags.c_contiguous for column in columns)
    assert dataset.feedback == "explicit"


@pytest.mark.parametrize("name", PACKED)
def test_a_truncated_archive_is_refused(read, name):
    with pytest.raises(InputError, match=r"^\S+data.csv: .*(cut off|damaged).*$"):
        read(PACKED[name][: len(PACKED[name]) * 2 // 3])


def test_a_late_windows_letter_is_decoded(rows):
    filler = "".join(f"u{n},i{n % 9}\n" for n in range(40_000))
    assert ("é", "€", 1) in rows(f"{filler}é,€\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Müller", "mac_roman"),
        ("Dvořák", "cp1250"),
        ("Молоко", "cp1251"),
        ("чай", "cp1251"),
        ("Γάλα", "cp1253"),
        ("牛奶", "gbk"),
        ("우유", "euc_kr"),
    ],
)
def test_a_named_legacy_encoding_is_used(rows, words, encoding):
    data = f"user,item\na,{words}\nb,x\nc,x\n".encode(encoding)
    assert rows(data, encoding=encoding)[0] == ("a", words, 1)


@pytest.mark.parametrize(
    "word",
    [
        *("Ação", "Größe", "Hääyö", "“créée”", "O’Brien", "Pokémon™", "10°C", "£20", "1–2", "m³"),
        *("Škoda", "cœur", "Søren", "CAFÉ", "NÃO", "più", "Ångström", "Paris–Texas", "¿Qué?"),
        *("Guðrún Eyþórsdóttir", "Davíð", "Niccolò", "Conceição"),
    ],
)
def test_western_words_are_windows_1252(rows, word):
    assert rows(f"user,item\na,{word}\nb,x\nc,x\n".encode("cp1252"))[0] == ("a", word, 1)


def test_the_encoding_of_unused_columns_does_not_matter(rows):
    text = "user,item,note\na,x,Молоко\nb,x,\nc,y,\n"
    assert rows(text.encode("cp1251")) == rows(text)


@pytest.mark.parametrize("odd", ['"7"', "7.0"])
def test_json_ids_may_change_their_type(rows, monkeypatch, odd):
    monkeypatch.setattr(records, "_BATCH_ROWS", 10)
    expected = [(str(n % 9), str(n), n % 4 / 2) for n in range(60)]
    lines = [f'{{"user": {u}, "item": {i}.0, "rating": {r:g}}}\n' for u, i, r in expected]
    lines[43] = lines[43].replace('"user": 7', f'"user": {odd}')
    assert set(rows("".join(lines))) == set(expected)
    with pytest.raises(InputError, match="line 51: not a whole JSON record"):
        rows("".join(lines[:50]) + "{oops}\n" + "".join(lines[50:]))


@pytest.mark.parametrize("end", ["", ",", "]x", "{}]"])
def test_a_damaged_json_array_is_refused(read, end):
    with pytest.raises(InputError, match="JSON"):
        read(SAVED["json array"][:-1] + end)


def test_a_far_off_cell_is_refused_unless_it_is_only_formatted(rows, tmp_path):
    book, path = openpyxl.load_workbook(io.BytesIO(PACKED["xlsx"])), tmp_path / "book.xlsx"
    book.active["XFD1048576"].number_format = "0.00"
    book.save(path)
    assert rows(path) == rows(CLEAN)
    book.active["XFD1048576"] = "stray"
    book.save(path)
    with pytest.raises(InputError, match="column XFD and row 1048576"):
        rows(path)


def test_a_given_encoding_is_used_and_checked(rows):
    data = "user,item\nа,б\nв,б\nг,д\n".encode("cp1251")
    assert rows(data, encoding="cp1251")[0] == ("а", "б", 1)
    with pytest.raises(InputError, match="line 2: not utf-8"):
        rows(data, encoding="utf8")


def test_archives_and_workbooks_with_several_tables_ask_which(rows):
    archive = zipped(**{"x/ratings.csv": CLEAN, "x/movies.csv": "a,b"})
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        FRAME[:2].to_excel(writer, sheet_name="old")
        FRAME.to_excel(writer, sheet_name="new")
    for data, option, name in (
        (archive, "member", "ratings.csv"),
        (book.getvalue(), "sheet", "new"),
    ):
        with pytest.raises(InputError, match=f"--{option}"):
            rows(data)
        assert rows(data, **{option: name}) == rows(CLEAN)


def test_limits_give_a_refusal(read, monkeypatch):
    with pytest.raises(InputError, match="line 2: longer than"):
        read("user,item\n" + "x" * (content.MAX_LINE + 1))
    with pytest.raises(InputError, match="nested too deeply"):
        read('{"user": ' + "[" * 100_000)
    monkeypatch.setattr(archives, "MAX_UNPACKED", 1 << 20)
    with pytest.raises(InputError, match="unpacks to more than 1 MiB"):
        read(gzip.compress(b"1,2\n" * (1 << 20)))


def test_a_file_name_is_only_a_name(rows, write):
    write("other", "a1.csv")
    assert rows(write(CLEAN, "a[1]*';.csv.gz")) == rows(CLEAN)


def test_a_pipe_is_read(rows, tmp_path):
    reader, writer = os.pipe()
    os.write(writer, CLEAN.encode())
    os.close(writer)
    assert rows(tmp_path / f"/dev/fd/{reader}") == rows(CLEAN)
    os.close(reader)
