"""A workbook's sheet as text."""

import csv
import io
import re
import zipfile
import zlib
from typing import IO

from cfmeta.datasets.formats.content import Content
from cfmeta.datasets.table import cell_text
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name

MAX_CELLS = 200_000_000
MAX_SPAN = 5_000_000
MAX_EMPTINESS = 30
"""A sheet may span `MAX_SPAN` cells, or this many times its filled ones if that is more."""

_FILLED_CELL = re.compile(rb"""r=["']([A-Z]+)(\d+)["'][^<>]*(?<!/)>""")


def sheet_as_csv(content: Content, name: str | None) -> tuple[Content, str]:
    """One line for each row of the sheet, so that line numbers are row numbers."""
    import python_calamine

    try:
        _check_spans(content)
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content.read()))
        if name is not None and name not in book.sheet_names:
            raise unknown_name("sheet", name, book.sheet_names)
        names = [name] if name else book.sheet_names
        sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in names]
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"the workbook is damaged or locked ({error})") from None
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]
    if len(tables) > 1:
        found = [sheet.name for sheet in tables]
        raise InputError(f"the workbook has the sheets {found[:12]}; choose one with --sheet")
    sheet = (tables or sheets)[0]
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        raise InputError(f"the sheet spans more than {MAX_CELLS:,} cells; save it as CSV")
    margin = sheet.start[1] if sheet.start else 0
    text = io.StringIO()
    csv.writer(text, lineterminator="\0").writerows(
        map(cell_text, row[margin:]) for row in sheet.to_python(skip_empty_area=False)
    )
    lines = text.getvalue().encode().translate(bytes.maketrans(b"\r\n\0", b"  \n"))
    return Content(lines), sheet.name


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
