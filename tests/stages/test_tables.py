import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cfmeta.stages import result_table
from cfmeta.stages.result_table import ResultTable

TABLE = ResultTable("t", {"name": "string", "number": "int64"}, {"value": "float64"})


def test_rows_are_sorted_by_key_however_they_come(monkeypatch):
    monkeypatch.setattr(result_table, "_ROWS_AT_ONCE", 500)
    names, numbers = ["b", "é", "", "a", "B"], [*range(300), None]
    rows = pd.MultiIndex.from_product([names, numbers], names=list(TABLE.key)).to_frame(index=False)
    rows = rows.assign(value=np.arange(len(rows)) / 2).sample(frac=1, random_state=0)
    plain = pa.Table.from_pandas(rows, preserve_index=False)
    coded = pa.concat_tables(
        part.set_column(0, "name", part["name"].dictionary_encode())
        for part in (plain.slice(0, 7), plain.slice(7))
    )
    expected = plain.sort_by([(name, "ascending") for name in TABLE.key]).to_pylist()
    for form in (rows, plain.to_pylist(), coded):
        assert pq.read_table(io.BytesIO(TABLE.encode(form))).to_pylist() == expected


@pytest.mark.parametrize("number", [1, None])
def test_a_repeated_key_is_refused(number):
    with pytest.raises(RuntimeError, match="repeat a key"):
        TABLE.encode([{"name": name, "number": number} for name in "aba"])
