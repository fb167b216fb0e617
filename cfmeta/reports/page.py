"""The report's files: one HTML page, and its figures and tables beside it."""

import math
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from cfmeta.reports.charts.files import to_pdf, to_svg
from cfmeta.reports.charts.style import chart_style
from cfmeta.reports.formats import (
    MarkedValue,
    cell_text,
    file_stem,
    latex_text,
    to_csv,
    to_latex,
    with_counts,
)
from cfmeta.reports.parts import Figure, Finding, Part, Passage, Results, Table
from cfmeta.reports.sections import (
    baselevel,
    ensembles,
    inventory,
    metaknowledge,
    metalevel,
    neighbours,
    predictors,
    protocol,
)
from cfmeta.reports.templates import render

SECTIONS: dict[str, Callable[[Results], Iterator[Part]]] = {
    "Algorithms": baselevel.own,
    "Protocol": protocol.parts,
    "Imported scores": baselevel.imported,
    "Algorithm selection": metalevel.parts,
    "Metafeatures": metaknowledge.parts,
    "User predictors": predictors.parts,
    "Ensembles": ensembles.parts,
    "Neighbours": neighbours.parts,
    "Failures": inventory.failures,
    "Datasets": inventory.datasets,
}

_MOST_CELLS = 6000
"""Of a table on the page. Its files hold every row."""


@dataclass
class _Section:
    heading: str
    findings: list[str] = field(default_factory=list)
    passages: list[dict[str, Any]] = field(default_factory=list)
    figures: list[dict[str, Any]] = field(default_factory=list)
    tables: list[dict[str, Any]] = field(default_factory=list)


def build_report(results: Results, title: str) -> dict[str, bytes]:
    """The report's files by name, from whichever tables there are."""
    files: dict[str, bytes] = {}
    stems: set[str] = set()
    sections = [_Section(heading) for heading in SECTIONS]
    with chart_style(), tempfile.TemporaryDirectory() as scratch:
        for section in sections:
            for part in SECTIONS[section.heading](results):
                if isinstance(part, Finding):
                    section.findings.append(part.text)
                    continue
                stems.add(stem := file_stem(part.title, stems))
                if isinstance(part, Passage):
                    files[f"texts/{stem}.txt"] = f"{part.text}\n".encode()
                    files[f"texts/{stem}.tex"] = f"{latex_text(part.text)}\n".encode()
                    section.passages.append(vars(part) | {"stem": stem})
                    continue
                entry = {"title": part.title, "caption": part.caption, "stem": stem}
                if isinstance(part, Figure):
                    svg = files[f"figures/{stem}.svg"] = to_svg(part.drawing, stem)
                    files[f"figures/{stem}.pdf"] = to_pdf(part.drawing, Path(scratch))
                    section.figures.append(entry | {"svg": _inline(svg)})
                elif len(part.rows):
                    part = replace(part, rows=with_counts(part.rows))
                    files[f"tables/{stem}.csv"] = to_csv(part.rows)
                    files[f"tables/{stem}.tex"] = part.latex or to_latex(part.rows)
                    section.tables.append(entry | _shown(part))
    page = render(
        "reports/page.html",
        title=title,
        overview=inventory.overview(results),
        sections=[each for each in sections if each.findings or each.figures or each.tables],
    )
    return {"index.html": page, **files}


def _inline(svg: bytes) -> str:
    """Without the prologue, and the groups' ids, which would repeat within the page."""
    text = svg.decode()
    return re.sub('<g id="[^"]*"', "<g", text[text.index("<svg") :])


def _shown(table: Table) -> dict[str, Any]:
    rows = table.rows.head(_MOST_CELLS // table.rows.shape[1])
    entries = {} if table.entries is None else table.entries.to_dict("list")
    return {
        "columns": [
            (name, pd.api.types.is_numeric_dtype(kind)) for name, kind in rows.dtypes.items()
        ],
        "rows": [
            [
                (
                    entries[name][k] if name in entries else MarkedValue(cell_text(value)),
                    _sort_key(value),
                )
                for name, value in zip(rows.columns, row, strict=True)
            ]
            for k, row in enumerate(rows.itertuples(index=False, name=None))
        ],
        "total": len(table.rows),
    }


def _sort_key(value: Any) -> str:
    return f"{float(value):.10g}" if isinstance(value, Real) and math.isfinite(value) else ""
