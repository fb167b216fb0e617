"""Time in a log: its periods, how rows fade, the order of a history, and repeats.

Ages and half-lives are in *tenths*: the time that the latest tenth of the rows took. One setting
then suits nine days of clicks and twenty years of reviews.
"""

from collections.abc import Callable, Iterator

import numpy as np

from cfmeta.algorithms.shared import latest
from cfmeta.arrays import Codes, Floats, Floats32, Indices
from cfmeta.datasets.interactions import Events, Interactions, Rows
from cfmeta.jit import kernel, scratch
from cfmeta.threads import map_blocks

_LEAST_REPEAT_SHARE = 0.05
_USERS_AT_ONCE = 2048
_ONE = np.uint64(1)
# In 46 real logs the last hundredth of the events took 0.1 tenths as a rule, and at most 1.3.
_QUIET_TENTHS = 3


def tenth(rows: Rows) -> float:
    """The time that the latest tenth of the events took; 1 if they all have one time, or none."""
    events = rows.events if isinstance(rows, Interactions) else rows
    times = events.times
    return 1.0 if times is None else latest(events, "tenth", None, lambda: _tenth(times))


def _tenth(times: Floats) -> float:
    place = int(0.9 * (len(times) - 1))
    edge = np.partition(times, place)[place]
    # Events at one time stay together, on the side that comes nearer to a tenth.
    earlier = times < edge
    without, with_edge = np.count_nonzero(times > edge), len(times) - np.count_nonzero(earlier)
    if earlier.any() and (not without or without + with_edge < 0.2 * len(times)):
        edge = times.max(where=earlier, initial=-np.inf)
    return float(times.max() - edge) or 1.0


def busy_until(times: Floats) -> float:
    """The latest time, unless up to a hundredth of the events straggle long after the others."""
    edge = np.quantile(times, 0.99, method="lower")
    bulk = times[times <= edge]
    if not np.ptp(bulk) or times.max() - edge <= _QUIET_TENTHS * (unit := _tenth(bulk)):
        return float(times.max())
    return float(times.max(where=times <= edge + unit, initial=edge))


def periods(events: Events, horizon: float) -> Iterator[tuple[float, float]]:
    """Each period after the first event, latest first: its start, and the moment after it."""
    if events.times is None or not len(events):
        return
    end = float(np.nextafter(events.times.max(), np.inf)) if events.until is None else events.until
    first = events.times.min()
    while first < end - horizon < end:
        yield end - horizon, end
        end -= horizon


def around(events: Events, start: float, end: float) -> tuple[Events, Events]:
    """The events before a period, and those in it."""
    assert events.times is not None
    return events.before(start), events.take((events.times >= start) & (events.times < end))


def ages(rows: Rows, unit: float, part: slice = slice(None)) -> Floats:
    """How long before the cut each row happened; 0 without times."""
    if rows.times is None or rows.cut is None:
        return np.zeros(len(rows.users[part]))
    return np.maximum(rows.cut - rows.times[part], 0) / unit


def faded(age: Floats, half_life: float) -> Floats:
    """The weight of each age. It stays positive, also in float32."""
    return np.exp2(np.maximum(age / -half_life, -100))


def has_repeats(events: Events) -> bool:
    """Whether enough of what returning users took in the latest tenth was theirs already."""
    period = next(periods(events, tenth(events)), None)
    if period is None or events.times is None:
        return False
    is_first, is_late = ~events.repeats(), events.times >= period[0]
    returning = np.bincount(events.users[~is_late], minlength=events.n_users) > 0
    taken = is_late[np.roll(is_first, -1)] & returning[events.users[is_first]]
    again = np.count_nonzero(taken & ~is_late[is_first])
    return bool(again and again >= _LEAST_REPEAT_SHARE * np.count_nonzero(taken))


def chronological(rows: Rows) -> Codes:
    """The positions of the rows when sorted by user, then time, then item."""

    def sort() -> Codes:
        times = np.require(np.asarray(rows.times), requirements=["C", "W"])
        order, starts = np.empty(len(rows), np.int32), rows.user_starts
        map_blocks(
            lambda users: _sort_each(starts[users.start : users.stop + 1], times, order),
            rows.n_users,
            _USERS_AT_ONCE,
        )
        return order

    if rows.times is None:
        return np.arange(len(rows), dtype=np.int32)
    return latest(rows, "chronological", None, sort)


def by_later_rows(rows: Rows, weigh: Callable[[Floats], Floats]) -> Floats32:
    """`weigh` of how many of its user's rows came after each row; one at its time counts half."""
    if rows.times is None:
        return weigh(np.zeros(len(rows))).astype(np.float32)
    order, starts, all_times = chronological(rows), rows.user_starts, rows.times
    weights = np.empty(len(rows), np.float32)

    def fill(block: slice) -> None:
        own = slice(starts[block.start], starts[block.stop])
        places, users = order[own].astype(np.intp), rows.users[own]
        times, is_new = all_times[places], np.ones(len(places) + 1, np.bool_)
        is_new[1:-1] = (times[1:] != times[:-1]) | (users[1:] != users[:-1])
        bounds = own.start + np.flatnonzero(is_new)
        middles = np.repeat((bounds[:-1] + bounds[1:] + 1) / 2, np.diff(bounds))
        weights[places] = weigh(starts[1:].take(users) - middles)

    map_blocks(fill, rows.n_users, 2 * _USERS_AT_ONCE)
    return weights


@kernel
def _sort_each(starts: Indices, times: Floats, order: Codes) -> None:
    """A merge sort, which keeps ties in order. numba takes two seconds to compile NumPy's."""
    merged = scratch.empty(starts[-1] - starts[0], np.int32)
    for user in range(len(starts) - 1):
        first, stop, run = np.uint64(starts[user]), np.uint64(starts[user + 1]), _ONE
        for row in range(first, stop):
            order[row] = row
        while first + run < stop:
            for start in range(first, stop - run, run + run):
                left, right = np.uint64(start), np.uint64(start + run)
                end = min(right + run, stop)
                if times[np.uint32(order[right - _ONE])] <= times[np.uint32(order[right])]:
                    continue
                taken = np.uint64(0)
                while (left < start + run) & (right < end):
                    is_right = times[np.uint32(order[right])] < times[np.uint32(order[left])]
                    merged[taken] = order[right if is_right else left]
                    left, right = left + np.uint64(not is_right), right + np.uint64(is_right)
                    taken += _ONE
                # What is left of the right run is in its place already.
                for place in range(left, start + run):
                    merged[taken] = order[place]
                    taken += _ONE
                for place in range(taken):
                    order[start + place] = merged[place]
            run += run
