"""What a column without a telling name may be taken for, going by its values."""

import numpy as np
import pyarrow as pa

from cfmeta.arrays import Codes, Floats
from cfmeta.datasets.columns.ids import Coded
from cfmeta.datasets.columns.numbers import read_numbers, to_number
from cfmeta.datasets.columns.roles import Roles
from cfmeta.datasets.columns.times import look_like_dates, read_times
from cfmeta.datasets.names import named
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.table import Column
from cfmeta.errors import InputError

ENOUGH_ROWS = 30
"""With fewer, a pattern in the values may well be chance."""

_MAX_RATING = 10
_SAMPLE_ROWS = 100_000


def guess_role(
    column: Column, position: int, pairs: tuple[Codes, Codes], roles: Roles, options: ReadOptions
) -> None:
    """Give a column the role that its values allow, or ask.

    Args:
        pairs: The user and the item of each row.
    """
    positions = roles.positions
    wants_time = not (options.time or "time" in positions or roles.time_problem)
    has_value = bool({"rating", "count"} & positions.keys())
    wants_value = not (has_value or options.rating or options.count)
    wants_value &= options.feedback not in ("implicit", "log")
    if not (wants_time or wants_value) or pa.types.is_nested(column.cells.type):
        return
    # Parsing every distinct time as a number, only to learn that it is none, would be slow.
    step = -(-len(column.cells) // _SAMPLE_ROWS)
    sample = column.every(step)
    coded = Coded.of(sample)
    numbers = read_numbers(sample, options.decimal or ".", coded)
    is_date = coded.matching(r".*\d[-/.:] ?\d+[-/.:] ?\d.*|.*[a-z]{3}.*\b(19|20)\d\d\b.*")
    is_text = 2 * coded.matching(r"[-+−]?[\d.,]*\d(e[-+]?\d+)?").sum() < len(numbers) and (
        2 * np.isfinite(numbers).sum() < len(numbers)
    )
    is_nameless = column.name == f"column {position + 1}"
    if 2 * is_date.sum() > len(numbers) or (not is_text and _are_times(sample, options)):
        if wants_time:
            positions["time"] = position
    elif is_text:
        if wants_value and position == 2:
            unclear = coded.matching(".+" if is_nameless else r"\d.{0,9}")
            sample.refuse(unclear, "{} is not a rating; set --rating none to ignore the column")
    elif wants_value:
        if options.feedback is None:
            numbers = read_numbers(column, options.decimal, compact=True)
            _require_ratings(column, position, numbers, pairs, options)
            roles.is_rating_guessed = True
        positions["count" if options.feedback == "counts" else "rating"] = position
    elif is_nameless and position == 3 and not (numbers[np.isfinite(numbers)] % 1).any():
        positions["time"] = position


def _are_times(column: Column, options: ReadOptions) -> bool:
    try:
        return look_like_dates(read_times(column, options))
    except InputError:
        return False


def _require_ratings(
    column: Column, position: int, numbers: Floats, pairs: tuple[Codes, Codes], options: ReadOptions
) -> None:
    is_rated = np.isfinite(numbers) & ~np.isin(numbers, [*map(to_number, options.missing)])
    number = position + 1
    advice = f"set --rating {number}, --count {number}, --time {number} or --rating none"
    unclear = f"{{}} may be a rating, a count or an id; {advice}"
    column.refuse(is_rated & ((numbers > _MAX_RATING) | (numbers < -_MAX_RATING)), unclear)
    rated = numbers[is_rated]
    if not len(rated) or rated.min() == rated.max():
        return
    if named("amount", [column.name]):
        column.refuse(is_rated, unclear)
    # Whole users, so that the rows of a pair are sampled together.
    rows = np.flatnonzero(is_rated & (pairs[0] % -(-len(numbers) // _SAMPLE_ROWS) == 0))
    if doubt := _odd_shape(rated) or _odd_ties(numbers[rows], *(side[rows] for side in pairs)):
        column.refuse(is_rated, f"{{}} may not be a rating, as {doubt}; {advice}")


def _odd_shape(numbers: Floats) -> str:
    if numbers.min() < 0 or (numbers != np.rint(numbers)).any():
        return ""
    counts = np.bincount(numbers.astype(np.uint8))
    levels, sizes = np.flatnonzero(counts), counts[counts > 0]
    is_large = len(numbers) >= ENOUGH_ROWS
    if levels[0] <= 1 and (levels[-1] > 2 or (is_large and levels[-1] == 2)):
        upper = sizes[1:] if levels[0] == 0 and sizes[0] < sizes[1] else sizes
        is_falling = upper[0] == upper.max() and upper[1] == upper[1:].max()
        is_steep = 2 * upper[0] > upper.sum() and (is_large or len(upper) > 2)
        # The margin is three standard deviations of the difference between two equal shares.
        if is_falling and (is_steep or upper[0] - upper[-1] > 3 * np.sqrt(upper[0] + upper[-1])):
            return "the values thin out like counts"
    if levels[-1] in (6, 8, 9) and sizes[-1] >= 10:
        return f"no usual scale ends at {levels[-1]:g}"
    return ""


def _odd_ties(numbers: Floats, users: Codes, items: Codes) -> str:
    """Tags repeat a pair with other values, and prices or categories follow from the item."""
    pairs = users.astype(np.int64) << 32 | items
    for name, keys in (("pair", pairs), ("item", items), ("user", users)):
        order = np.argsort(keys, kind="stable")
        changes = np.diff(numbers[order])[np.diff(keys[order]) == 0] != 0
        # Who rates an item again often gives the same rating, but no one gives a tag twice.
        is_unlike_ratings = changes.all() or changes.sum() >= len(numbers) / 5
        if name == "pair" and changes.sum() >= ENOUGH_ROWS and is_unlike_ratings:
            return "pairs repeat with other values, like tags"
        if name != "pair" and len(changes) >= ENOUGH_ROWS and not changes.any():
            return f"each {name} always has the same value"
    return ""
