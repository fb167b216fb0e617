"""Times as people write them, in seconds since 1970."""

import contextlib
import warnings
from dataclasses import replace
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Array, Floats
from cfmeta.datasets.buffers import matches, text_bytes, to_arrow, to_floats, to_mask, to_numpy
from cfmeta.datasets.columns.ids import NULL_LIKE, Coded
from cfmeta.datasets.columns.numbers import is_numeric, read_numbers
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.table import Column

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_NUMERIC_DATE = r"^(\d{1,4})[-/.] ?(\d{1,2})[-/.] ?(\d{1,4})"
_DATE_FORMATS = {"dmy": "%d-%m-%Y", "mdy": "%m-%d-%Y", "ymd": "%Y-%m-%d"}
_SPREADSHEET_EPOCH = 25_569  # 1970, in the days that spreadsheets count.
_ADVICE = "; mend it, or set --time"


def read_times(column: Column, options: ReadOptions) -> Array:
    """Raises `InputError` if any time is missing, unreadable or ambiguous."""
    cells = column.cells
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(pa.string())
        column = replace(column, cells=cells)
    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("s"))
    if pa.types.is_timestamp(cells.type):
        seconds = _seconds(cells)
    elif is_numeric(cells.type):
        seconds = _from_numbers(read_numbers(column, ".", compact=True))
    else:
        seconds = _from_text(column, options)
    if "date" in column.name.lower() and 20_000 < seconds.min() <= seconds.max() < 80_000:
        seconds = np.round((seconds.astype(np.float64) - _SPREADSHEET_EPOCH) * 86_400)
    if not np.isfinite([seconds.min(), seconds.max()]).all():
        column.refuse(~np.isfinite(seconds), "{} is not a time" + _ADVICE)
    return seconds


def look_like_dates(seconds: Floats) -> bool:
    """Whether times lie between 1980 and 2100, unlike row numbers, counts and most ids."""
    return bool(seconds.min() >= 3.2e8 and seconds.max() < 4.1e9)


def _seconds(stamps: pa.Array | pa.ChunkedArray) -> Floats:
    if stamps.type.unit == "ns":  # Whole microseconds are exact as floats.
        stamps = stamps.cast(pa.timestamp("us", stamps.type.tz), safe=False)
    seconds: Floats = to_floats(stamps.cast(pa.int64())) / _PER_SECOND[stamps.type.unit]
    return seconds


def _from_numbers(numbers: Floats) -> Floats:
    low, high = float(numbers.min()), float(numbers.max())
    if not np.isfinite([low, high]).all():
        return numbers
    for spelling, scale in (("%Y%m%d", 1), ("%Y%m%d%H%M", 1e4), ("%Y%m%d%H%M%S", 1e6)):
        if 19000101 * scale <= low and high < 21000000 * scale and not (numbers % 1).any():
            with contextlib.suppress(pa.ArrowInvalid):
                digits = to_arrow(numbers.astype(np.int64)).cast(pa.string())
                return _seconds(pc.strptime(digits, spelling, "s"))
    # 10¹¹ seconds would be the year 5138, and 10¹¹ milliseconds 1973.
    thousands = sum(high >= limit for limit in (1e11, 1e14, 1e17))
    if thousands:
        numbers = numbers / 1000.0**thousands
        if ((numbers > 3.2e5) & (numbers < 4.1e6)).any():  # Seconds among milliseconds.
            numbers[numbers < 4.1e6] = np.nan
    return numbers


def _from_text(column: Column, options: ReadOptions) -> Floats:
    # A failed cast is slow, so a few cells try it first.
    for kind in (pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with contextlib.suppress(pa.ArrowException):
            top = column.cells[:20]
            top.cast(kind)
            if kind != pa.float64():
                return _seconds(column.cells.cast(kind))
            is_rounded = to_mask(pc.match_substring(column.cells, "+")).any()
            if matches(top, r"\d{9,}(\.\d*)?").all() and not is_rounded:
                return _from_numbers(to_floats(column.cells))
    hours, offsets = _whole_hours(column.cells)
    coded = Coded.of(replace(column, cells=hours))
    column.refuse(coded.matching(f"{NULL_LIKE}|"), "{} is not a time" + _ADVICE)
    column.refuse(coded.matching(r"\d([.,]\d{1,5})?e\+\d\d"), "{} has lost digits" + _ADVICE)
    numbers = read_numbers(column, options.decimal, coded)
    if 2 * np.isfinite(numbers).sum() > len(numbers):
        return _from_numbers(numbers)
    return _from_dates(_as_iso(column, coded, options.date_order))[coded.codes] + offsets


def _whole_hours(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Floats]:
    """The texts with their minutes and seconds zeroed, and those in seconds.

    A year has few enough hours to parse each by itself, whatever the spelling.
    """
    hours, offsets = [], []
    for chunk in cells.cast(pa.string()).fill_null("").chunks:
        data, starts = text_bytes(chunk)
        data = np.append(data[starts[0] : starts[-1]], np.zeros(6, np.uint8))
        starts = starts - starts[0]
        found = to_numpy(pc.find_substring(chunk, ":"))
        colons, is_clock, seconds = starts[:-1] + found, found > 0, np.zeros(len(chunk))
        for unit in (60, 1):
            tens, ones = data[colons + 1] - ord("0"), data[colons + 2] - ord("0")
            is_clock &= (data[colons] == ord(":")) & (tens < 6) & (ones < 10)
            is_clock &= colons + 2 < starts[1:]
            seconds += is_clock * (10.0 * tens + ones) * unit
            data[colons[is_clock] + 1] = data[colons[is_clock] + 2] = ord("0")
            colons += 3
        buffers = [None, pa.py_buffer(starts), pa.py_buffer(data)]
        hours.append(pa.Array.from_buffers(pa.string(), len(chunk), buffers))
        offsets.append(seconds)
    return pa.chunked_array(hours), np.concatenate(offsets)


def _as_iso(column: Column, coded: Coded, order: str | None) -> pa.Array:
    """The labels with dates such as 31/12/99 rewritten, all by the one order that fits."""
    texts = coded.texts
    is_date = matches(texts, _NUMERIC_DATE + r"(\D.*)?")
    if not is_date.any():
        return texts
    whole = texts.filter(to_arrow(is_date))
    dates = pc.replace_substring_regex(whole, _NUMERIC_DATE + ".*", r"\1-\2-\3").dictionary_encode()
    orders = [order] if order else ["dmy", "mdy"]
    if not order and matches(whole, r"\d\d-\d\d-\d\d(\D.*)?").all():
        orders.append("ymd")
    readings = [_read_dates(dates.dictionary, each).take(dates.indices) for each in orders]
    best, *others = sorted(readings, key=lambda reading: reading.null_count)
    flagged = np.zeros(len(texts), np.bool_)
    flagged[is_date] = to_mask(best.is_null())
    column.refuse(coded.spread(flagged), "{} is not a date like the others" + _ADVICE)
    for other in others:
        if not other.null_count:
            flagged[is_date] |= to_mask(pc.not_equal(best, other))
    column.refuse(coded.spread(flagged), "day and month are unclear in {}; set --date-order")
    clocks = pc.replace_substring_regex(whole, _NUMERIC_DATE + r"[.,]?", "")
    rewritten = pc.binary_join_element_wise(best, clocks, "")
    return pc.replace_with_mask(texts, to_arrow(is_date), rewritten)


def _read_dates(dates: pa.Array, order: str) -> pa.Array:
    """ISO dates, or null where the order does not fit."""

    def read(date: str) -> str | None:
        spelling = _DATE_FORMATS[order]
        for each in ("%Y-%m-%d", spelling, spelling.replace("Y", "y")):
            with contextlib.suppress(ValueError):
                return datetime.strptime(date, each).date().isoformat()
        return None

    return pa.array([read(date) for date in dates.to_pylist()], pa.string())


def _from_dates(texts: pa.Array) -> Floats:
    import pandas as pd

    labels = pd.Series(texts.to_pylist(), dtype=object)
    # Without a year, the parser would take today's.
    labels = labels.where(
        labels.str.contains(r"(?<!\d)(?<!:\d\d\.)\d{4}(?!:)|\d[- ][A-Za-z]{3,9}[- ]\d\d")
    )
    seconds = np.full(len(labels), np.nan)
    for spelling in ("ISO8601", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %I:%M:%S %p", "mixed"):
        unread = np.isnan(seconds)
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
            stamps = pd.to_datetime(labels[unread], format=spelling, utc=True, errors="coerce")
            seconds[unread] = _seconds(pa.array(stamps))
    return seconds
