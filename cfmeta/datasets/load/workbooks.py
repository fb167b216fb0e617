"""A workbook's sheets as text."""

import csv
import io
import re
import zipfile
import zlib
from typing import IO

import python_calamine

from cfmeta.datasets.load.archives import choose
from cfmeta.datasets.load.content import Content
from cfmeta.datasets.load.table import cell_text
from cfmeta.errors import InputError

MAX_CELLS = 200_000_000
MAX_SPAN = 5_000_000
MAX_EMPTINESS = 30
"""A sheet may span `MAX_SPAN` cells, or this many times its filled ones if that is more."""

_EXACT_BELOW = 1e15  # Excel keeps 15 digits.
_FILLED_CELL = re.compile(rb"""r=["']([A-Z]+)(\d+)["'][^<>]*(?<!/)>""")


def sheets_as_csv(content: Content, wanted: str | None) -> list[tuple[str, Content]]:
    """Sheets after their names. Each has one line a row, so that line numbers are row numbers."""
    try:
        _check_spans(content)
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content.read()))
        names = book.sheet_names
        names = choose(names, wanted, "sheet", can_join=True) if wanted else names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"the workbook is damaged or locked ({error})") from None
    tables = [name for name in names if min(sheets[name].width, sheets[name].height) > 1]
    names = tables or names[:1]
    names = names if wanted else choose(names, None, "sheet", can_join=True)
    return [(name, _as_csv(sheets[name])) for name in names]


def _as_csv(sheet: python_calamine.CalamineSheet) -> Content:
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        raise InputError(f"the sheet spans more than {MAX_CELLS:,} cells; save it as CSV")
    margin = sheet.start[1] if sheet.start else 0
    text = io.StringIO()
    csv.writer(text, lineterminator="\0").writerows(
        [cell_text(cell, _EXACT_BELOW) for cell in row[margin:]]
        for row in sheet.to_python(skip_empty_area=False)
    )
    return Content(text.getvalue().encode().translate(bytes.maketrans(b"\r\n\0", b"  \n")))


def _check_spans(content: Content) -> None:
    """calamine allocates a sheet's whole rectangle, and ends the process if it cannot."""
    if content.read(2) != b"PK":  # The old format has at most 256 columns of 65,536 rows.
        return
    with content.open() as stream, zipfile.ZipFile(stream) as archive:
        for name in archive.namelist():
            if name == "xl/workbook.bin":
                raise InputError("binary workbooks are not read; save it as xlsx or CSV")
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as sheet:
                    _check_span(sheet)


def _check_span(sheet: IO[bytes]) -> None:
    filled, height, last_column, held = 0, 0, (0, b""), b""
    while block := sheet.read(1 << 20):
        text, _, rest = (held + block).rpartition(b"<")
        held = b"<" + rest[:1000]
        if cells := _FILLED_CELL.findall(text):
            columns, rows = map(set, zip(*cells, strict=True))
            filled += len(cells)
            height = max(height, *(int(row[:20]) for row in rows))
            last_column = max(last_column, *((len(column), column[:20]) for column in columns))
    width = 0
    for letter in last_column[1]:
        width = 26 * width + letter - ord("A") + 1
    if width * height > max(MAX_SPAN, MAX_EMPTINESS * filled):
        raise InputError(
            f"a sheet reaches column {last_column[1].decode()} and row {height} but is nearly"
            " empty; delete the stray cells, or save the table as CSV"
        )
