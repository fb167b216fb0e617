import re
from pathlib import Path

import pytest

from cfmeta.stages.pipeline.order import STAGES

PAGE = Path(__file__).parents[2] / "docs" / "result-tables.md"


@pytest.mark.parametrize("stage", list(STAGES))
def test_every_table_is_documented_with_its_values(stage):
    lines = PAGE.read_text("utf-8").splitlines()
    for table in STAGES[stage].tables:
        rows = [line for line in lines if re.match(rf"\|[^|]*`{table.name}`", line)]
        assert any(set(table.values) <= set(re.findall(r"\w+", row)) for row in rows), table.name
