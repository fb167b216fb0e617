"""Text with a separator between its fields."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.csv

from cfmeta.datasets.load.content import MAX_LINE, Content
from cfmeta.datasets.load.header import NUMBER, Record, named_header, split_header, usual_width
from cfmeta.datasets.load.table import Batches, NoRows, RawTable
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.errors import InputError
from cfmeta.threads import map_each

_SEPARATORS = ("\x01", "\t", ";", "::", "|", ",")
_STAND_IN = "\x1f"
_TOP_LINES = 300
_TOP_SIZE = 1 << 18
_SPAN, _SPANS_AT_ONCE = 1 << 21, 32
# Blank lines, and what database shells and Markdown put around a table.
_NO_ROW = re.compile(
    r"[\s,;|\x1a\x1f]*|\(\d+ rows?( affected)?\)|\d+ rows in set.*|\+[-+]+|\\\.|```\w*"
)


@dataclass(frozen=True)
class Delimited:
    """UTF-8 text whose fields are separated by one character."""

    content: Content
    separator: str
    options: ReadOptions
    details: dict[str, str]

    @classmethod
    def of(cls, content: Content, options: ReadOptions, details: dict[str, str]) -> "Delimited":
        lines = _top_lines(content, options.skip)
        if re.fullmatch(r"\d+:\s*", lines[0]):
            raise InputError(
                "blocks under an id, as in the Netflix Prize, are not a supported layout;"
                " put the id in every row"
            )
        separator = options.separator or _find_separator(lines, options)
        details = {**details, "separator": separator}
        content, separator = _one_character(content, separator)
        if any(f'{separator} "' in line for line in lines):
            # Arrow sees a quote only at the very start of a field.
            padded = rb'("[^"]*")|(?<=%s) +(?=")' % re.escape(separator.encode())
            content = Content.join(re.sub(padded, rb"\1", block) for block in content.blocks())
        return cls(content, separator, options, details)

    @cached_property
    def quote(self) -> str | None:
        """None if there are no quotes, or they are ordinary characters."""
        if self.options.quote:
            return None if self.options.quote == "none" else self.options.quote
        if not self.content.any_block(lambda block: b'"' in block):
            return None
        # If every line is a whole row, quotes protect nothing, and one left open is a character.
        lines = list(islice(self.content.lines(self.options.skip), 20_000))
        rows = [line.strip("\n").split(self.separator) for line in lines if not line.isspace()]
        plain = [cells for cells in rows[1:] if '"' not in "".join(cells)]
        opened = [cells for cells in rows if "".join(cells).count('"') % 2]
        if not opened or len(set(map(len, rows))) > 1 or 2 * len(plain) < len(rows):
            return '"'
        return None if all(map(_likeness(plain), opened)) else '"'

    @cached_property
    def escape(self) -> str | None:
        """A backslash if it escapes quotes, as in MySQL and Spark, and not if it ends a field."""
        inside = re.compile(rb'\\"[^"\r\n%s]' % re.escape(self.separator.encode()))
        blocks = self.content.blocks() if self.quote else ()
        return "\\" if any(b"\\" in block and inside.search(block) for block in blocks) else None

    def records(self, *, strict: bool = False) -> Iterator[Record]:
        """Every row after the skipped lines, the empty ones too, with its fields untrimmed."""
        return self._parse(self.content.lines(self.options.skip), strict)

    def _parse(self, lines: Iterable[str], strict: bool = False) -> Iterator[Record]:
        return _parse(lines, self.separator, self.quote, self.escape, self.options.skip, strict)

    def table(self) -> RawTable:
        records = list(filled(self._parse(_top_lines(self.content, self.options.skip))))
        names, body = split_header(records, self.options) if records else ([], [])
        if records and all(len(cells) == 1 for _, cells in records):
            raise OptionNeeded(f"line {records[0][0]}: only one field", "--separator")
        if not body:
            raise NoRows("there are no rows of data")
        first_line, width = body[0][0], _width(names, body)
        if names and width > len(names) and any(cells[-1] for _, cells in body):
            names = ["", *names]  # R writes no name above its row names.
        names = (names + [""] * width)[:width]
        while not names[-1] and not any(any(cells[len(names) - 1 :]) for _, cells in body):
            names.pop()
        if len(names) < 2:
            raise OptionNeeded(f"line {first_line}: only one field", "--separator", "--skip")

        def place(row: int) -> str:
            lines = (n for n, cells in self.records() if n >= first_line and len(cells) == width)
            return f"line {next(islice(lines, row, None), '?')}"

        details = {**self.details, "first line of data": str(first_line)}
        return RawTable(
            names, lambda at: self._batches(at, body, width), place, details, has_types=False
        )

    def _batches(self, positions: Sequence[int], top: list[Record], width: int) -> Batches:
        names = [str(position) for position in range(width)]
        wanted = [names[position] for position in positions]
        above, rows = top[0][0] - 1, 0
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.separator,
            quote_char=self.quote or False,
            escape_char=self.escape or False,
            newlines_in_values=bool(self.quote),
            invalid_row_handler=lambda row: "skip" if _NO_ROW.fullmatch(row.text) else "error",
        )
        types = dict.fromkeys(wanted, pa.string())
        converting = pyarrow.csv.ConvertOptions(
            check_utf8=False, include_columns=wanted, column_types=types
        )

        def settings(skip: int) -> tuple[Any, ...]:
            reading = pyarrow.csv.ReadOptions(
                use_threads=False, block_size=MAX_LINE, skip_rows=skip, column_names=names
            )
            return reading, parsing, converting

        def parse(span: range) -> pa.Table:
            part = pa.BufferReader(stream.read_at(len(span), span.start))
            return pyarrow.csv.read_csv(part, *settings(0 if span.start else above))

        try:
            with self.content.open() as stream:
                for batch in (
                    _in_groups(parse, self.content.spans(_SPAN))
                    if self._can_be_divided(above)
                    else pyarrow.csv.open_csv(stream, *settings(above))
                ):
                    rows += len(batch)
                    yield batch.columns
        except pa.ArrowInvalid as error:
            self._check_rows(top, width, strict=False)
            raise InputError(f"{str(error)!r:.200}") from None
        # A stray quote swallows the lines below it without a word.
        if self.quote and above + rows < _count_lines(self.content):
            self._check_rows(top, width, strict=True)

    def _can_be_divided(self, above: int) -> bool:
        """Whether every line is a row, and the lines above the rows lie in the first span."""
        return not self.quote and self.content.read(_SPAN).count(b"\n") > above

    def _check_rows(self, top: list[Record], width: int, *, strict: bool) -> None:
        """Name the first row that is ragged, or that holds other rows between its quotes."""
        usual = [cells for _, cells in top if len(cells) == width and "\n" not in "".join(cells)]
        is_row = _likeness(usual)
        for line, cells in self.records(strict=strict):
            if line < top[0][0]:
                continue
            inner = [
                text.split(self.separator)
                for cell in cells
                if "\n" in cell
                for text in cell.split("\n")[1:]
            ]
            if inner and not self.options.quote and 2 * sum(map(is_row, inner)) >= len(inner):
                problem = f"line {line}: a quote encloses {len(inner)} line(s) that look like rows"
                raise OptionNeeded(problem, "--quote none", """--quote '"' if they are one field""")
            if len(cells) != width and not _NO_ROW.fullmatch(self.separator.join(cells)):
                problem = f"line {line}: {len(cells)} field(s) where other rows have {width}"
                if inner or any(self.separator in cell for cell in cells if len(cells) < width):
                    raise OptionNeeded(f"{problem}, as a quote may be unclosed", "--quote none")
                if 5 * len(usual) < 4 * len(top):
                    raise OptionNeeded(problem, "--layout adjacency if it lists a user's items")
                raise InputError(f"{problem}; mend the row")


def _in_groups(
    parse: Callable[[range], pa.Table], spans: Iterator[range]
) -> Iterator[pa.RecordBatch]:
    count = 1  # A sample needs no more.
    while group := list(islice(spans, count)):
        yield from pa.concat_tables(map_each(parse, group)).to_batches()
        count = _SPANS_AT_ONCE


def filled(records: Iterable[Record]) -> Iterator[Record]:
    """The rows that are not empty, trimmed."""
    trimmed = ((line, [cell.strip() for cell in cells]) for line, cells in records)
    return (record for record in trimmed if any(record[1]))


def _likeness(rows: list[list[str]]) -> Callable[[list[str]], bool]:
    """A test of whether fields have digits and spaces where those of some rows do."""

    def shape(cell: str) -> tuple[bool, bool]:
        return any(map(str.isdigit, cell)), " " in cell

    shapes = [set(map(shape, column)) for column in zip(*rows, strict=True)]
    return lambda cells: (
        len(cells) == len(shapes)
        and all(
            '"' in cell or shape(cell) in seen for cell, seen in zip(cells, shapes, strict=True)
        )
    )


def _top_lines(content: Content, skip: int) -> list[str]:
    lines, size, count = [], 0, 0
    for line in content.lines(skip):
        lines.append(line)
        size, count = size + len(line), count + (not line.isspace())
        if count == _TOP_LINES or (size > _TOP_SIZE and count > 10) or size > 2 * MAX_LINE:
            break
    if not count:
        raise NoRows("the file is empty")
    return lines


def _parse(
    lines: Iterable[str],
    separator: str,
    quote: str | None,
    escape: str | None = None,
    skip: int = 0,
    strict: bool = False,
) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, escapechar=escape, strict=strict
    )
    line = skip + 1
    try:
        for cells in reader:
            yield line, cells
            line = skip + reader.line_num + 1
    except csv.Error:
        raise OptionNeeded(f"line {line}: a quote is unclosed or stray", "--quote none") from None


def _find_separator(lines: list[str], options: ReadOptions) -> str:
    """The separator that reveals a header, or else the widest regular table."""
    top = Content("".join(lines).encode())
    scores: dict[str, tuple[bool, bool, bool, int]] = {}
    for separator in (*_SEPARATORS, " "):
        if separator == " " or any(separator in line for line in lines):
            content, character = _one_character(top, separator)
            records = list(filled(_parse(content.lines(), character, '"')))
            width = usual_width(records) if records else 0
            if width > 1 or 2 * sum(len(cells) > 1 for _, cells in records) > len(records):
                is_regular = sum(len(cells) == width for _, cells in records) >= 0.8 * len(records)
                has_names = named_header(records, options) is not None
                scores[separator] = (has_names, separator != " ", is_regular, width)
    best = max(scores, key=scores.__getitem__, default=",")
    # Spaces inside fields are common, but not between numbers, as in "1 2 3,5".
    if " " in scores and not scores[best][0] and scores[" "][-1] > scores[best][-1] == 2:
        lower = [line.split() for line in lines[len(lines) // 2 :]]
        is_numeric = all(NUMBER.fullmatch(cell) for cells in lower for cell in cells[-2:])
        if is_numeric and not any(c.count(",") > 1 or c[-1] == "," for row in lower for c in row):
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
    if b"  " not in b" %s " % lines.strip(b"\r\n").translate(bytes.maketrans(b"\n", b" "), b"\r"):
        return lines
    return re.sub(rb'("[^"\r\n]*")|^ +| +(?= |\r|$)', rb"\1", lines, flags=re.MULTILINE)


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
