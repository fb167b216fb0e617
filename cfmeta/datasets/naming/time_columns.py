"""Which column says when each event took place."""

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.datasets.column import Column, count_distinct
from cfmeta.datasets.load.table import RawTable
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.datasets.scale import ENOUGH_ROWS
from cfmeta.datasets.times import DAY, clock_seconds, holds_dates, times_with_gaps, within_years
from cfmeta.datasets.words import is_named, named


def find_time(
    table: RawTable, spare: list[int], ids: list[Column], options: ReadOptions
) -> int | None:
    """By name if the content agrees, else by content. Raises `OptionNeeded` if that is unclear."""
    sample, names = table.sample, table.names
    by_name = [spare[at] for at in named("time", [names[at] for at in spare])]
    dated = [
        at
        for at in spare
        if at in by_name or not is_named(names[at], "other_date")
        if holds_dates(sample[at])
        or (not is_named(names[at], "label", "money", "count") and holds_times(sample[at]))
    ]
    # A birthday follows from the user, and a date of release from the item.
    varying = [at for at in dated if not any(follows(sample[at], side) for side in ids)]
    if len(by_name) == 1 and (by_name[0] in varying or not varying):
        return by_name[0]
    found = [at for at in varying if at in by_name] or varying
    found = [at for at in found if not sample[at].is_blank.any()] or found
    if len(found) > 1:
        found = _earliest(found, [_seconds(sample[at], options) for at in found])
    if len(found) == 1:
        return found[0]
    if unclear := found or by_name or [at for at in dated if not follows(sample[at], ids[1])]:
        rivals = " or ".join(repr(table.label(at)) for at in unclear[:4])
        raise OptionNeeded(f"{rivals} could be the time", "--time", "--time none")
    return None


def find_clock(table: RawTable, time: int, spare: list[int]) -> int | None:
    """The time of day, where a till writes it beside the date."""
    days = table.sample[time]
    clocks = [at for at in spare if is_named(table.names[at], "time")]
    clocks = [at for at in clocks if np.isfinite(clock_seconds(table.sample[at])).all()]
    is_bare = len(clocks) == 1 and holds_dates(days) and not days.matching(".*:.*[1-9].*").any()
    return clocks[0] if is_bare else None


def holds_times(column: Column, first: int = 1995, last: int = 2040) -> bool:
    """Whether the cells are dates, or numbers that are times in some years."""
    if not column.matching(r"[\d.]{8,}(e\+\d+)?").any():
        return holds_dates(column)
    return holds_dates(column) or within_years(_seconds(column, ReadOptions()), first, last)


def _seconds(column: Column, options: ReadOptions) -> Floats:
    try:
        return times_with_gaps(column, options)
    except OptionNeeded:
        return np.full(len(column), np.nan)


def follows(column: Column, ids: Column) -> bool:
    """Whether each id always has the same value, in rows enough to tell."""
    has_repeats = len(ids) - len(ids.labels) >= ENOUGH_ROWS
    return has_repeats and count_distinct(ids.codes, column.codes) == len(ids.labels)


def _earliest(positions: list[int], times: list[Floats]) -> list[int]:
    """An order is placed before it is paid and sent. Of one day's times, the finest is best."""
    days = np.floor(np.array(times) / DAY)
    firsts = np.flatnonzero((days == days.min(axis=0)).mean(axis=1) >= 0.95)
    finest = sorted(firsts, key=lambda at: -len(np.unique(times[at])))[:1]
    return [positions[at] for at in finest] or positions
