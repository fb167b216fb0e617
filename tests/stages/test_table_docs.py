import re
from pathlib import Path

import pytest

from cfmeta.stages.pipeline.order import STAGES

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("stage", list(STAGES))
def test_every_table_is_documented_with_its_values(stage):
    lines = [line for page in DOCS.glob("*.md") for line in page.read_text("utf-8").splitlines()]
    for table in STAGES[stage].tables:
        name = rf"`{table.name}(\.parquet)?`"
        assert re.search(name, (DOCS / "result-tables.md").read_text("utf-8")), table.name
        rows = [line for line in lines if re.match(rf"\|[^|]*{name}", line)]
        assert any(set(table.values) <= set(re.findall(r"\w+", row)) for row in rows), table.name
