import math
import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cfmeta.runner.store import Store
from cfmeta.runner.task import Input, Outcome, Task

TASK = Task(
    labels={"dataset": "../a/b\n", "fold": 0},
    function="module:function",
    version="1",
    parameters={"algorithm": {"parameters": {"factors": 10}}, "grid": (1, 2)},
    inputs={"dataset": Input("abc", list)},
)
TABLE = pa.table({"user": ["é", None], "value": pa.array([0.1, None], pa.float32())})
OUTCOME = Outcome("ok", result={"z": 1, "first": TABLE, "second": TABLE.slice(1)}, seconds=0.5)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store")
    store.put(TASK, OUTCOME)
    return store


def test_values_survive(store):
    assert store.get(TASK) == OUTCOME
    assert list(store.get(TASK).result) == ["z", "first", "second"]
    odd = [math.nan, -math.inf, None, 0.1 + 0.2, 2**70, "a\nb\udc80", np.int64(3), np.ones(1)]
    store.put(TASK, Outcome("ok", result={"odd": odd}))
    assert repr(store.get(TASK).result["odd"]) == repr([*odd[:-2], 3, [1.0]])
    failed = Outcome("timeout", "slow", traceback="line\nline", limit=2.0)
    store.put(TASK, failed)
    assert store.get(TASK) == failed


def test_labels_reach_neither_keys_nor_paths(store, tmp_path):
    assert store.get(replace(TASK, labels={"dataset": "other"})) == OUTCOME
    assert {path.name for path in tmp_path.rglob("*")} == {"store", TASK.key, "journal.jsonl"}


def test_reading_writes_nothing(tmp_path):
    store = Store(tmp_path / "store")
    assert (store.get(TASK), store.why_pending(TASK)) == (None, "new")
    assert not list(tmp_path.iterdir())


def test_tables_are_decoded_only_when_touched(store, monkeypatch):
    monkeypatch.delattr(pq, "ParquetFile")
    result = store.get(TASK).result
    assert (result["z"], "first" in result, len(result)) == (1, True, 3)
    with pytest.raises(AttributeError):
        result["first"]


def test_any_damage_is_noticed(store):
    path = store.folder / TASK.key
    sound, earlier, generator = path.read_bytes(), store.get(TASK), random.Random(0)
    for place in [*range(12), *generator.sample(range(len(sound)), 100)]:
        flipped = bytearray(sound)
        flipped[place] ^= 1 << generator.randrange(8)
        for damaged in (flipped, sound[:place], bytes(place)):
            path.write_bytes(damaged)
            assert store.get(TASK) is None
    assert store.why_pending(TASK) == "stored result is damaged"
    with pytest.raises(OSError, match="damaged"):
        earlier.result["first"]


def test_a_result_under_another_name_is_damage(store):
    other = replace(TASK, version="2")
    (store.folder / TASK.key).rename(store.folder / other.key)
    assert store.get(other) is None
    assert store.why_pending(TASK) == "stored result is missing"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"labels": {"fold": 1}, "version": "2"}, "new"),
        ({"version": "2"}, "code version changed"),
        ({"inputs": {"dataset": Input("abd", list)}}, "input dataset changed"),
        (
            {"parameters": {"algorithm": {"parameters": {"factors": 20}}, "grid": [1, 2]}},
            "parameter algorithm.parameters.factors changed from 10 to 20",
        ),
        (
            {"parameters": {**TASK.parameters, "seed": None}, "version": "2"},
            "parameter seed changed from unset to null; code version changed",
        ),
    ],
)
def test_why_pending(store, change, reason):
    assert store.why_pending(replace(TASK, **change)) == reason


def test_why_pending_compares_with_the_latest_despite_a_torn_journal(store):
    with (store.folder / "journal.jsonl").open("ab") as journal:
        journal.write(b'\n[1]\n\xff\n{"labels": {"data')
    newer = replace(TASK, version="2", inputs={"dataset": Input("abd", list)})
    assert store.why_pending(newer) == "input dataset changed; code version changed"
    store.put(replace(TASK, version="2"), OUTCOME)
    assert store.why_pending(newer) == "input dataset changed"
