import csv

import pandas as pd
import pyarrow as pa

from cfmeta.cli.export import write_table
from cfmeta.reports.formats import to_csv

RUN = ["=1+1", " =A1", "+cmd|' /c calc'!A0", "-2+3", "@SUM(A1)", "\t=1"]
PLAIN = ["-Xk3_a", "@ann", "-12", "a=b", "Zoë"]


def test_output_and_report_guard_the_same_cells(tmp_path):
    cells = {"name": RUN + PLAIN}
    write_table(pa.table(cells), tmp_path / "output.csv")
    (tmp_path / "report.csv").write_bytes(to_csv(pd.DataFrame(cells)))
    for path in tmp_path.glob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            written = [row["name"] for row in csv.DictReader(file)]
        assert written == [f"'{text}" for text in RUN] + PLAIN
