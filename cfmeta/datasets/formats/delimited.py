"""Text with a separator between its fields."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cfmeta.datasets.formats.content import MAX_LINE, Content
from cfmeta.datasets.formats.header import NUMBER, named_header, split_header, usual_width
from cfmeta.datasets.formats.packing import pack
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.table import Grid, Record, Table
from cfmeta.errors import InputError

BULK_BYTES = 100 << 20
"""From this size, the compiled scanner saves more time than it takes to load."""

_SEPARATORS = ("\t", ";", "::", "|", ",")
_STAND_IN = "\x1f"
_SAMPLE_LINES = 300
_SAMPLE_SIZE = 1 << 18
_NO_ROW = re.compile(r"[\s,;|\x1a\x1f]*|\(\d+ rows?( affected)?\)|```\w*")


@dataclass(frozen=True)
class Delimited:
    """UTF-8 text whose fields are separated by one character."""

    content: Content
    separator: str
    options: ReadOptions
    details: dict[str, str]

    @cached_property
    def has_quotes(self) -> bool:
        return any(b'"' in block for block in self.content.blocks())

    @cached_property
    def escape(self) -> str | None:
        return _escape(self.content, self.separator) if self.has_quotes else None

    @classmethod
    def sniff(cls, content: Content, options: ReadOptions, details: dict[str, str]) -> "Delimited":
        lines = _sample(content, options.skip)
        if any("\0" in line for line in lines):
            raise InputError("not a table of text; if it is one, set --encoding")
        separator = options.separator or _find_separator(lines, options)
        details = {**details, "separator": separator}
        content, separator = _one_character(content, separator)
        if any(f'{separator} "' in line for line in lines):
            # Arrow sees a quote only at the very start of a field.
            padded = rb'("[^"]*")|(?<=%s) +(?=")' % re.escape(separator.encode())
            content = Content.join(re.sub(padded, rb"\1", block) for block in content.blocks())
        return cls(content, separator, options, details)

    def records(self, *, strict: bool = False) -> Iterator[Record]:
        """Every row after the skipped lines, the empty ones too, with its fields untrimmed."""
        skip = self.options.skip
        return _parse(self.content.lines(skip), self.separator, skip, self.escape, strict)

    def grid(self) -> Grid:
        return Grid(_filled(self.records(strict=True)), self.details)

    def table(self) -> Table:
        skip = self.options.skip
        lines = _sample(self.content, skip)
        escape = _escape(Content("".join(lines).encode()), self.separator)
        records = list(_filled(_parse(lines, self.separator, skip, escape)))
        names, body = split_header(records, self.options) if records else ([], [])
        if records and all(len(cells) == 1 for _, cells in records):
            raise InputError(f"line {records[0][0]}: only one field; set --separator")
        if not body:
            raise InputError("there are no rows of data")
        first_line = body[0][0]
        width = _width(names, body)
        if names and width > len(names) and any(cells[-1] for _, cells in body):
            names = ["", *names]  # R writes no name above its row names.
        names = (names + [""] * width)[:width]
        while not names[-1] and not any(any(cells[len(names) - 1 :]) for _, cells in body):
            names.pop()
        if len(names) < 2:
            raise InputError(f"line {first_line}: only one field; set --separator or --skip")

        def place(row: int) -> str:
            lines = (n for n, cells in self.records() if n >= first_line and len(cells) == width)
            return f"line {next(islice(lines, row, None), '?')}"

        def load(positions: Sequence[int]) -> list[pa.ChunkedArray]:
            row = body[0][1]
            if self.content.size() >= BULK_BYTES and len(row) == width:
                from cfmeta.datasets.formats.bulk_scan import scan

                if columns := scan(self.content, self.separator, first_line - 1, row, positions):
                    return columns
            return self._load(positions, first_line, width, any(names))

        return Table(
            names,
            load,
            place,
            {**self.details, "first line of data": str(first_line)},
        )

    def _load(
        self, positions: Sequence[int], first_line: int, width: int, has_header: bool
    ) -> list[pa.ChunkedArray]:
        names = [str(position) for position in range(width)]
        wanted = [names[position] for position in positions]
        try:
            with self.content.open() as stream:
                batches = pyarrow.csv.open_csv(
                    stream,
                    pyarrow.csv.ReadOptions(
                        use_threads=False,
                        block_size=MAX_LINE,
                        skip_rows=first_line - 1,
                        column_names=names,
                    ),
                    pyarrow.csv.ParseOptions(
                        delimiter=self.separator,
                        escape_char=self.escape or False,
                        newlines_in_values=self.has_quotes,
                        invalid_row_handler=lambda row: (
                            "skip" if _NO_ROW.fullmatch(row.text) else "error"
                        ),
                    ),
                    pyarrow.csv.ConvertOptions(
                        check_utf8=False,
                        include_columns=wanted,
                        column_types=dict.fromkeys(wanted, pa.string()),
                    ),
                )
                columns = pack((batch.columns for batch in batches), len(wanted))
        except pa.ArrowInvalid as error:
            self._check_rows(first_line, width, has_header, strict=False)
            raise InputError(f"{str(error)!r:.200}") from None
        # An unclosed quote would swallow the lines below it without a word.
        if self.has_quotes and len(columns[0]) < _count_lines(self.content) - first_line + 1:
            self._check_rows(first_line, width, has_header, strict=True)
        return columns

    def _check_rows(self, first_line: int, width: int, has_header: bool, *, strict: bool) -> None:
        for line, cells in self.records(strict=strict):
            if line < first_line or len(cells) == width:
                continue
            if not _NO_ROW.fullmatch(self.separator.join(cells)):
                hint = "set --separator or --skip" if has_header else "set --layout or --skip"
                if any("\n" in cell for cell in cells):
                    hint = "a quote may be unclosed"
                raise InputError(
                    f"line {line}: {len(cells)} field(s) where other rows have {width};"
                    f" mend the row, or {hint}"
                )


def _sample(content: Content, skip: int) -> list[str]:
    lines, size, filled = [], 0, 0
    for line in content.lines(skip):
        lines.append(line)
        size, filled = size + len(line), filled + (not line.isspace())
        if filled == _SAMPLE_LINES or (size > _SAMPLE_SIZE and filled > 10) or size > 2 * MAX_LINE:
            break
    if not filled:
        raise InputError("the file is empty")
    return lines


def _parse(
    lines: Iterable[str],
    separator: str,
    skip: int = 0,
    escape: str | None = None,
    strict: bool = False,
) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(lines, delimiter=separator, escapechar=escape, strict=strict)
    line = skip + 1
    try:
        for cells in reader:
            yield line, cells
            line = skip + reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line}: a quote is unclosed or stray") from None


def _filled(records: Iterable[Record]) -> Iterator[Record]:
    """The rows that are not empty, trimmed."""
    trimmed = ((line, [cell.strip() for cell in cells]) for line, cells in records)
    return (record for record in trimmed if any(record[1]))


def _find_separator(lines: list[str], options: ReadOptions) -> str:
    """The separator that reveals a header, or else the widest regular table."""
    sample = Content("".join(lines).encode())
    scores: dict[str, tuple[bool, bool, bool, int]] = {}
    splits: dict[str, list[Record]] = {}
    for separator in (*_SEPARATORS, " "):
        if separator == " " or any(separator in line for line in lines):
            content, character = _one_character(sample, separator)
            records = list(_filled(_parse(content.lines(), character)))
            width = usual_width(records) if records else 0
            if width > 1 or 2 * sum(len(cells) > 1 for _, cells in records) > len(records):
                is_regular = sum(len(cells) == width for _, cells in records) >= 0.8 * len(records)
                has_names = named_header(records, options) is not None
                scores[separator] = (has_names, separator != " ", is_regular, width)
                splits[separator] = records
    best = max(scores, key=scores.__getitem__, default=",")
    # Spaces inside fields are common, but not between numbers, as in "1 2 3,5".
    if " " in scores and best != " " and not scores[best][0]:
        lower = splits[" "][len(splits[" "]) // 2 :]
        is_numeric = all(NUMBER.fullmatch(cell) for _, cells in lower for cell in cells[-2:])
        is_clean = not any(cell.count(",") > 1 or cell[-1:] == "," for _, r in lower for cell in r)
        if is_numeric and is_clean and scores[" "][-1] > scores[best][-1] == 2:
            return " "
    return best


def _one_character(content: Content, separator: str) -> tuple[Content, str]:
    """Rewrite longer separators and runs of blanks, which CSV parsers cannot split on."""
    if separator == " ":
        return Content.join(map(_single_blanks, content.blocks())), " "
    old, new = separator.encode(), _STAND_IN.encode()
    if len(old) == 1:
        return content, separator
    return Content.join(block.replace(old, new) for block in content.blocks()), _STAND_IN


def _single_blanks(lines: bytes) -> bytes:
    lines = lines.replace(b"\t", b" ")
    data = np.frombuffer(b"\n" + lines + b"\n", np.uint8)
    is_gap = data <= ord(" ")
    if not ((data[1:-1] == ord(" ")) & (is_gap[:-2] | is_gap[2:])).any():
        return lines
    return re.sub(rb'("[^"\r\n]*")|^ +| +(?= |\r|$)', rb"\1", lines, flags=re.MULTILINE)


def _escape(content: Content, separator: str) -> str | None:
    """A backslash if quotes are escaped by one, as MySQL does, and not if it just ends a field."""
    inside = re.compile(rb'\\"[^"\r\n%s]' % re.escape(separator.encode()))
    return "\\" if any(b"\\" in part and inside.search(part) for part in content.blocks()) else None


def _width(names: list[str], body: list[Record]) -> int:
    """The header's width, unless the rows differ only by row names or a closing separator."""
    width = usual_width(body)
    if not names:
        return width
    rows = [cells for _, cells in body if len(cells) == width]
    if width < len(names):
        return len(names) if any(names[width:]) else width
    is_padded = not any(any(cells[len(names) :]) for cells in rows)
    is_numbered = width == len(names) + 1 and all(
        cells[0] == str(number) for number, cells in enumerate(rows, 1)
    )
    return width if is_padded or is_numbered else len(names)


def _count_lines(content: Content) -> int:
    counts = [(block.count(b"\n") or block.count(b"\r"), block[-1]) for block in content.blocks()]
    return sum(count for count, _ in counts) + (counts[-1][1] not in b"\r\n")
