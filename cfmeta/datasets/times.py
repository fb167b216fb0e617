"""Times as people write them, in seconds since 1970."""

import contextlib
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfmeta.arrays import Floats, Mask
from cfmeta.datasets.column import Column
from cfmeta.datasets.ids import as_text, matches
from cfmeta.datasets.numbers import is_numeric, read_numbers
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.words import CELLS, DATE_SPELLINGS, ZONES

DAY = 86_400

_YEAR = 365.25 * DAY
_SPREADSHEET_EPOCH = 25_569  # 1970, in the days that spreadsheets count.
# .NET's ticks, Windows's file times and Chrome's: units a second, and seconds before 1970.
_OTHER_CLOCKS = ((1e7, 62_135_596_800), (1e7, 11_644_473_600), (1e6, 11_644_473_600))
_NUMBER = r"[-+−]?(\d{1,3}(\pZ\d{3})+|[\d.,]*\d)(e[-+]?\d+)?"
_CLOCK = (
    r"(?i)^(?P<day>.*?)(?:(?:^|[T,.:\s]+)(?P<h>[01]?\d|2[0-3]):(?P<m>[0-5]\d)"
    r"(?::(?P<s>[0-5]\d(?:[.,]\d+)?))?\s?(?P<half>[AP]M)?\s?"
    f"(?P<zone>{'|'.join(ZONES)})"
    r"(?:(?P<zone_h>[-+]\d\d?):?(?P<zone_m>\d\d)?)?(?P<year> \d{4})?(?: \(.*\))?)?$"
)


def read_times(column: Column, options: ReadOptions) -> Floats:
    """Raises `InputError` if any time is missing, unreadable or ambiguous."""
    seconds = times_with_gaps(column, options)
    if (is_gap := ~np.isfinite(seconds)).any():
        gaps = column.commonest(is_gap)
        drop = [column.flag("where", "!=" + "|".join(gaps)) + " to drop such rows"]
        is_few = len(gaps) <= 3 and not is_gap.all()
        column.refuse(is_gap, "{} is not a time", *drop * is_few, "--time", "--time none")
    return seconds


def refuse_stray_times(column: Column, seconds: Floats) -> None:
    """Refuse a 1970 or 1900 that stands for 'unknown', and a 2099 in many rows.

    Up to a hundredth of the rows may be late, since `evaluation.suitability` moves those back.
    """
    distinct = np.unique(_some(seconds))
    usual = distinct[(distinct > 1e8) & (distinct < 1e11)]
    if len(usual) < max(10, len(distinct) / 2):  # Too few, or numbers that merely order the rows.
        return
    middle = usual[len(usual) // 2]

    def refuse(rows: Mask, sign: str, bound: float) -> None:
        test = column.flag("where", f"{sign}{np.datetime64(int(bound // DAY), 'D')}")
        problem = "{} is far from all other times, like a placeholder"
        column.refuse(rows, problem, f"{test} to drop such rows", "--time none")

    late = np.unique(seconds[seconds >= usual[-4 - len(usual) // 50]])
    for last in late[:-1][np.diff(late) > late[:-1] - middle + 5 * _YEAR]:
        if (is_later := seconds > last).mean() > 0.01:
            refuse(is_later, "<=", last)
    first, is_early = seconds.min(where=seconds > DAY, initial=middle), seconds <= DAY
    if first > middle / 2 and len(np.unique(seconds[is_early])) <= 3:
        refuse(is_early, ">=", first)


def _some(numbers: Floats) -> Floats:
    return numbers[:: len(numbers) // 10_000 + 1]


def _are_mostly(numbers: Floats, low: float, high: float) -> bool:
    """Whether the numbers lie in a range, but for a few and for placeholders such as 0."""
    numbers = _some(numbers)
    numbers = numbers[~np.isnan(numbers)]
    is_inside = (numbers >= low) & (numbers < high)
    n_inside, n_outside = (len(np.unique(numbers[side])) for side in (is_inside, ~is_inside))
    return bool(2 * is_inside.sum() > len(numbers) and n_outside <= min(3, n_inside // 3))


def times_with_gaps(column: Column, options: ReadOptions) -> Floats:
    """NaN where there is no time. Raises `InputError` if day and month are unclear."""
    cells = typed_times(column.labels)
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        micros = np.asarray(cells.cast(pa.timestamp("us"), safe=False))
        return np.asarray((micros - np.datetime64(0, "us")) / np.timedelta64(1, "s"))[column.codes]
    column = replace(column, labels=cells)
    if not is_numeric(cells.type):
        top = as_text(cells[:1000])
        is_number = matches(top, _NUMBER) & ~matches(top, CELLS["date"])
        if 2 * is_number.sum() <= (~matches(top, CELLS["null_like"] + "|")).sum():
            return _from_dates(column, options.date_order)
        column.refuse(
            column.matching(r"\d([.,]\d{1,5})?e\+\d\d"), "{} has lost digits", "--time none"
        )
    return _from_numbers(read_numbers(column, options.decimal), column.name)


def holds_dates(column: Column) -> bool:
    """Whether the cells are spelt as dates. Unix times are not."""
    filled = np.count_nonzero(~column.matching(CELLS["null_like"] + "|"))
    return bool(np.count_nonzero(column.matching(CELLS["date"])) > 0.8 * filled)


def within_years(seconds: Floats, first: int = 1980, last: int = 2100) -> bool:
    """Whether these are times in some years, unlike row numbers, counts and most ids."""
    return _are_mostly(seconds, (first - 1970) * _YEAR, (last - 1970) * _YEAR)


def clock_seconds(column: Column) -> Floats:
    """The seconds since midnight, in a column of nothing but times of day."""
    days, seconds = _split_clocks(column.texts)
    return np.where(matches(days, "") & ~matches(column.texts, ""), seconds, np.nan)[column.codes]


def typed_times(cells: pa.Array) -> pa.Array:
    """Integers and ISO dates as what they are."""
    if cells.type == pa.string():
        for kind in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with contextlib.suppress(pa.ArrowInvalid):
                cells[:20].cast(kind)  # A cast that fails is slow.
                return cells.cast(kind)
    return cells


def _from_numbers(numbers: Floats, name: str) -> Floats:
    numbers[np.isinf(numbers)] = np.nan
    for spelling, scale in (("%Y%m%d", 1), ("%Y%m%d%H%M", 1e4), ("%Y%m%d%H%M%S", 1e6)):
        if _are_mostly(numbers, 19000101 * scale, 21000000 * scale):
            digits = as_text(pa.array(numbers))
            stamps = pc.strptime(digits, spelling, "s", error_is_null=True).cast(pa.int64())
            if stamps.null_count < len(stamps) / 3:
                return np.array(stamps, np.float64)
    if "date" in name.lower() and _are_mostly(numbers, 20_000, 80_000):
        return np.round((numbers - _SPREADSHEET_EPOCH) * DAY)
    for units, start in _OTHER_CLOCKS:  # As Unix times they would be of 1990, 1974 or after 2360.
        if within_years(_some(numbers) / units - start, 1995, 2040):
            return np.round(numbers / units - start, 4)
    # 10¹¹ seconds would be the year 5138, and 10¹¹ milliseconds 1973.
    middle = np.median(np.append(_some(numbers[numbers > 0]), np.fmax.reduce(numbers)))
    if thousands := sum(middle >= limit for limit in (1e11, 1e14, 1e17)):
        numbers /= 1000.0**thousands
        numbers[(numbers > 3.2e5) & (numbers < 4.1e6)] = np.nan  # Seconds among milliseconds.
    return numbers


def _from_dates(column: Column, order: str | None) -> Floats:
    """All days are read by the one order of day, month and year that fits."""
    starts = range(0, len(column.labels), 1 << 18)
    parts = [_split_clocks(as_text(column.labels.slice(start, 1 << 18))) for start in starts]
    coded = pa.chunked_array([days for days, _ in parts]).dictionary_encode().combine_chunks()
    spelt = coded.dictionary
    for foreign, english in DATE_SPELLINGS.items():
        spelt = pc.replace_substring_regex(spelt, f"(?i){foreign}", english)
    days, codes = spelt.to_pandas(), coded.indices.to_numpy()[column.codes]
    orders = [order] if order else ["dmy", "mdy"]
    if not order and days[days != ""].str.fullmatch(r"\d\d-\d\d-\d\d").all():
        orders.append("ymd")
    best, *others = sorted((_read_days(days, each) for each in orders), key=_count_gaps)
    is_unread = np.isnan(best) & days.str.fullmatch(r"\d\d?[-/.] ?\d+[-/.] ?\d+").to_numpy()
    column.refuse(is_unread[codes], "{} is not a date like the others", "--time none")
    for other in others:
        if _count_gaps(other) == _count_gaps(best):
            is_unclear = (np.abs(other - best) > 0)[codes]
            column.refuse(is_unclear, "day and month are unclear in {}", "--date-order")
    return np.asarray(best[codes] + np.concatenate([clocks for _, clocks in parts])[column.codes])


def _count_gaps(seconds: Floats) -> int:
    return int(np.isnan(seconds).sum())


def _split_clocks(texts: pa.Array) -> tuple[pa.Array, Floats]:
    """Each text's day, and the seconds from its midnight in UTC.

    There are few enough days for pandas to parse each by itself, whatever the spelling. It would
    also take GMT+0200 for two hours west.
    """
    found = pc.extract_regex(texts, _CLOCK)
    parts = found.combine_chunks() if isinstance(found, pa.ChunkedArray) else found

    def number(name: str) -> Floats:
        digits = pc.replace_substring(parts.field(name), ",", ".")
        return np.asarray(pc.if_else(pc.equal(digits, ""), "0", digits).cast(pa.float64()))

    half = parts.field("half")
    hours = np.where(matches(half, ""), number("h"), number("h") % 12 + 12 * matches(half, "pm"))
    zone = 60 * number("zone_h") + np.copysign(number("zone_m"), number("zone_h"))
    named = pc.index_in(pc.utf8_upper(parts.field("zone")), pa.array([*ZONES])).fill_null(0)
    zone = np.where(zone, zone, 60 * np.array([*ZONES.values()])[np.asarray(named)])
    days = pc.binary_join_element_wise(parts.field("day"), parts.field("year"), "")
    return days, 60 * (60 * hours + number("m") - zone) + number("s")


def _read_days(days: "pd.Series[str]", order: str) -> Floats:
    """NaN where the order does not fit, or without a year, for which pandas would take today's."""
    lead = pd.to_numeric(days.str.extract(r"^(\d\d?)[-/.] ?\d\d?[-/.] ?\d")[0])
    has_year = days.str.contains(r"(?<![\d:.])\d{4}(?![:\d])|\d[- ][A-Za-z]{3,9}[- ]\d\d|^\d{8}T")
    options = {"format": "mixed", "utc": True, "errors": "coerce"}
    with warnings.catch_warnings(action="ignore"):
        clear = pd.to_datetime(days.where(lead.isna() & has_year), **options)  # type: ignore[call-overload]
        options |= {"dayfirst": order == "dmy", "yearfirst": order == "ymd"}
        ordered = pd.to_datetime(days.where(lead.notna()), **options)  # type: ignore[call-overload]
    first = {"dmy": ordered.dt.day, "mdy": ordered.dt.month, "ymd": ordered.dt.year % 100}[order]
    stamps = ordered.dt.as_unit("us").where(first == lead, clear.dt.as_unit("us"))
    return np.asarray((stamps - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds())
