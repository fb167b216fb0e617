import numpy as np
import pyarrow as pa
import pytest

from cfmeta.datasets import buffers
from cfmeta.datasets.formats import packing


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(buffers, "_BLOCK_ROWS", 64)
    monkeypatch.setattr(packing, "BULK_ROWS", 200)


def packed(texts, kind):
    cells = pa.array(texts, pa.string()).cast(kind)
    return packing.pack(([cells[at : at + 150]] for at in range(0, len(texts), 150)), 1)[0]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
@pytest.mark.parametrize("odd", ["007", "-0", "0x1F", "+1", "", None, "ë" * 20, "x" * 99, "9" * 30])
@pytest.mark.parametrize("place", [0, 100, 900])
def test_every_text_survives_packing(kind, odd, place):
    texts = [str(number) for number in np.random.default_rng(0).integers(40, size=1000) ** 7]
    texts[place] = odd
    assert packed(texts, kind).cast(pa.string()).to_pylist() == [text or "" for text in texts]


def test_columns_take_the_least_room_that_holds_them():
    assert packed(["0", "127"] * 200, pa.string()).type == pa.int8()
    assert packed(["0"] * 300 + ["128"], pa.string()).type == pa.int16()
    assert packed(["a", "b"] * 200, pa.string()).chunk(0).dictionary.to_pylist() == ["a", "b"]


def test_a_foreign_dictionary_may_repeat_its_values(rows):
    users = pa.DictionaryArray.from_arrays([0, 1, 2, 3], ["a", "b", "a", "c"])
    found = rows(pa.table({"user": users, "item": [1, 1, 1, 2]}))
    assert found == [("a", "1", 2), ("b", "1", 1), ("c", "2", 1)]
