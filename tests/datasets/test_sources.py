"""Folders, databases and typed formats give the dataset of the plain table."""

import gzip
import io
import json
import pickle
import sqlite3
import uuid
from datetime import datetime
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse
from click.testing import CliRunner

from cfmeta.cli import cli
from cfmeta.datasets.files import data_files, dataset_name
from cfmeta.datasets.id_files import read_ids
from cfmeta.datasets.load import delimited, table
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.reading import read_dataset
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.errors import InputError
from cfmeta.threads import use_threads
from tests.datasets.exports import csv, events

ALL = events().drop(columns="order")
THIRDS = [ALL[start : start + 80] for start in (0, 80, 160)]


@pytest.fixture(scope="module")
def expected():
    return read_dataset(ALL).fingerprint


def spark(folder):
    for n, part in enumerate([*THIRDS, ALL[:0]]):
        part.to_parquet(folder / f"part-0000{n}-a1.snappy.parquet")
    for name in ("_SUCCESS", ".part-00000.crc", "_committed_1"):
        (folder / name).touch()


def spark_text(folder):
    for n, part in enumerate([*THIRDS, ALL[:0]]):
        (folder / f"part-0000{n}.csv").write_text(csv(part, header=False))


def hive(folder):
    ALL.to_parquet(folder, partition_cols=["rating"])


def bigquery(folder):
    for n, part in enumerate(THIRDS):
        text = csv(part, date_format="%Y-%m-%d %H:%M:%S UTC").encode()
        (folder / f"events-{n:012}.csv.gz").write_bytes(gzip.compress(text))


@pytest.mark.parametrize("export", [spark, spark_text, hive, bigquery])
def test_a_folder_of_parts_is_one_dataset(tmp_path, expected, export):
    (folder := tmp_path / "shop").mkdir()
    export(folder)
    (tmp_path / "other.csv").touch()
    assert read_dataset(folder).fingerprint == read_dataset(folder / "*").fingerprint == expected
    assert data_files(tmp_path) == [tmp_path / "other.csv", folder]
    assert [dataset_name(p) for at in (folder, folder / "*") for p in data_files(at)] == [
        "shop"
    ] * 2


def test_daily_files_join_by_their_names_and_faults_name_the_file(tmp_path, expected):
    (tmp_path / "day-1.csv").write_text(csv(THIRDS[0]))
    (tmp_path / "day-2.csv").write_text(csv(THIRDS[1][ALL.columns[::-1]], sep=";"))
    THIRDS[2].to_parquet(tmp_path / "day-10.parquet", index=False)
    assert read_dataset(tmp_path).fingerprint == expected
    assert len(data_files(tmp_path)) == 3
    (tmp_path / "day-3.csv").write_text(
        "user,item,rating,time\n1,2,3,2020-01-01\n1,,3,2020-01-01\n"
    )
    with pytest.raises(InputError, match=r"day-3\.csv: line 3: no item"):
        read_dataset(tmp_path / "day-*")


@pytest.mark.parametrize(
    "files",
    [
        {"ratings.csv": csv(ALL), "films.csv": "item,title\n1,Up\n"},
        {"ratings.txt": "1 1 4\n2 1 3\n3 2 5\n", "trust.txt": "1 2 1\n2 3 1\n"},
        {"part-0.csv": csv(ALL), "_delta_log/0.json": "{}"},
    ],
)
def test_a_folder_of_other_things_is_refused(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=r"different tables|deleted rows"):
        read_dataset(tmp_path)


def test_sheets_join_on_request(read, expected):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for n, part in enumerate(THIRDS):
            total = pd.DataFrame({"user": ["Total"], "rating": [part.rating.sum()]})
            pd.concat([part, total]).to_excel(writer, sheet_name=f"Year {n}", index=False)
    with pytest.raises(OptionNeeded, match=r"--sheet '\*'"):
        read(book.getvalue())
    assert read(book.getvalue(), sheet="*").dataset.fingerprint == expected


def test_frames_feather_sqlite_and_standard_input(read, tmp_path, expected):
    frame = pl.from_pandas(ALL).with_columns(pl.col("item").cast(pl.String).cast(pl.Categorical))
    ALL.to_feather(tmp_path / "a")
    frame.write_ipc_stream(tmp_path / "b")
    database = sqlite3.connect(tmp_path / "c ?#.db")
    ALL.to_sql('my "ratings"', database, index=False)
    for source in (frame, frame.lazy(), *tmp_path.iterdir()):
        assert read_dataset(source).fingerprint == expected
    ALL[:9].to_sql("other", database)
    database.close()
    with pytest.raises(OptionNeeded, match="--table"):
        read(tmp_path / "c ?#.db")
    assert read(tmp_path / "c ?#.db", table='my "ratings"').dataset.fingerprint == expected
    result = CliRunner().invoke(cli, ["inspect", "-", "--json"], input=csv(ALL))
    assert json.loads(result.stdout)["rating_sum"] == ALL.rating.sum()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n\n"])
@pytest.mark.parametrize("titles", [0, 1, 30])
def test_text_parsed_in_many_parts_agrees(monkeypatch, tmp_path, expected, newline, titles):
    monkeypatch.setattr(delimited, "_SPAN", 100)
    text = "An export" + newline
    text = text * titles + ALL.to_csv(index=False, lineterminator=newline).rstrip()
    (tmp_path / "a.csv").write_bytes(text.encode())
    options = ReadOptions(skip=titles * (1 + (newline == "\n\n")))
    with use_threads(3):
        assert read_dataset(tmp_path / "a.csv", options).fingerprint == expected


def test_a_ragged_row_in_a_later_part_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(delimited, "_SPAN", 1000)
    rows = [f"u{n % 50},i{n % 77}" + ",x" * (n == 2500) for n in range(3000)]
    (tmp_path / "a.csv").write_text("\n".join(["user,item", *rows]))
    with use_threads(3), pytest.raises(InputError, match="line 2502: 3 field"):
        read_dataset(tmp_path / "a.csv")


def test_columns_coded_in_many_pieces_agree(monkeypatch, tmp_path, expected):
    monkeypatch.setattr(table, "_UNCODED_BYTES", 100)
    ALL.astype({"user": str}).to_parquet(tmp_path / "a", row_group_size=17)
    assert read_dataset(tmp_path / "a").fingerprint == expected


@pytest.mark.parametrize(
    ("save", "name"),
    [
        (lambda file: scipy.sparse.save_npz(file, scipy.sparse.eye_array(3).tocsr()), "SciPy"),
        (lambda file: np.save(file, np.eye(3)), "NumPy"),
        (lambda file: file.write(b"INSERT INTO r VALUES (1,2,3);\n" * 9), "SQL dump"),
        (lambda file: pickle.dump(ALL, file), "pickle"),
        (lambda file: file.write(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(50)), "image/png"),
    ],
)
def test_other_files_are_named_for_what_they_are(read, save, name):
    save(file := io.BytesIO())
    with pytest.raises(InputError, match=name) as refusal:
        read(file.getvalue())
    assert "--" not in str(refusal.value)


def test_ids_that_excel_has_rounded_are_refused(read):
    pd.DataFrame({"user": [1e15 + 10, 2, 3], "item": [1, 2, 1]}).to_excel(book := io.BytesIO())
    with pytest.raises(InputError, match="lost digits"):
        read(book.getvalue())


def test_json_keys_may_come_late_and_be_nested(read):
    lines = [{"user": {"id": n % 9}, "item": n, "text": "x" * 99} for n in range(10_005)]
    lines[-1]["event"] = "refund"
    content = "\n".join(map(json.dumps, lines))
    with pytest.raises(OptionNeeded, match="line 10005: 'refund'"):
        read(content)
    assert read(content, where=["event!=refund", "text!=y"]).rows == 10_004


KEYS = [uuid.UUID(int=2**127 + n) for n in range(3)]


@pytest.mark.parametrize(
    ("users", "ids", "kind"),
    [
        (pa.array(map(Decimal, (0, 1, 20)), pa.decimal128(38, 9)), [0, 1, 20], pa.int64()),
        (pa.array([key.bytes for key in KEYS]), [key.hex for key in KEYS], pa.string()),
        (pa.array([1, 2, 3], pa.int32()), [1, 2, 3], pa.int32()),
        (pa.array([1, 2, 2**63], pa.uint64()), [1, 2, 2**63], pa.uint64()),
        (pa.array([1.0, 2, 3]), [1, 2, 3], pa.int64()),
        (pa.array(["1", "2", "3"]), ["1", "2", "3"], pa.string()),
    ],
)
def test_typed_ids_come_back_as_they_were(tmp_path, users, ids, kind):
    columns = {"user": [{"age": 1}] * 3, "user.id": users, "item": [1, 2, 1]}
    pq.write_table(pa.table(columns), tmp_path / "a")
    dataset = read_dataset(tmp_path / "a")
    assert (dataset.typed_user_ids.to_pylist(), dataset.user_type) == (ids, kind)


def test_text_ids_are_integers_only_if_nothing_is_lost(read):
    dataset = read("user,item\n1,07\n2,8\n-3,8\n").dataset
    assert dataset.typed_user_ids.to_pylist() == [-3, 1, 2]
    assert dataset.typed_item_ids.to_pylist() == ["07", "8"]


def test_sparks_dates_do_not_wrap(tmp_path):
    columns = {"user": [1, 2, 3], "item": [1, 2, 1], "time": [datetime(2300, 1, 1)] * 3}
    pq.write_table(pa.table(columns), tmp_path / "a", use_deprecated_int96_timestamps=True)
    seconds = (datetime(2300, 1, 1) - datetime(1970, 1, 1)).total_seconds()
    assert read_dataset(tmp_path / "a").events.times.tolist() == [seconds] * 3


@pytest.mark.parametrize(
    "content",
    [
        "007\nToy Story, 2\n\n007\n",
        '\ufeffitem_id\r\n"007"\r\n"Toy Story, 2"\r\n',
        'price;sku\n1;007\n2;"Toy Story, 2"\n',
        pd.DataFrame({"x": ["007", "Toy Story, 2"]}).to_parquet(),
    ],
    ids=range(4),
)
def test_a_file_of_ids(write, content):
    assert read_ids(write(content), "item").to_pylist() == ["007", "Toy Story, 2"]


def test_links_may_be_a_graph():
    assert read_dataset(ALL, social=nx.Graph([(1, 3)])).links.tolist() == [[0, 2], [2, 0]]
    assert read_dataset(ALL, social=nx.DiGraph([(3, 1)])).links.tolist() == [[2, 0]]
