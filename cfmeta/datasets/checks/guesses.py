"""Whether a column that only its place makes the rating behaves like one."""

import numpy as np

from cfmeta.arrays import Codes, Floats
from cfmeta.datasets.column import Column
from cfmeta.datasets.numbers import read_numbers, to_number
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.scale import ENOUGH_ROWS
from cfmeta.datasets.words import is_named

_MAX_RATING = 10
_SAMPLE_ROWS = 100_000


def refuse_non_ratings(
    column: Column, position: int, users: Codes, items: Codes, options: ReadOptions
) -> None:
    numbers, number = read_numbers(column, options.decimal), position + 1
    is_rated = np.isfinite(numbers) & ~np.isin(numbers, [*map(to_number, options.missing)])
    advice = (f"--rating {number}", f"--count {number}", "--rating none")
    unclear = "{} may be a rating, a count or an id"
    column.refuse(is_rated & (np.abs(numbers) > _MAX_RATING), unclear, *advice)
    rated = numbers[is_rated]
    if not len(rated) or rated.min() == rated.max():
        return
    if is_named(column.name, "amount"):
        column.refuse(is_rated, unclear, *advice)
    has_other_name = column.name != f"column {number}" and not is_named(column.name, "liking")
    if has_other_name and np.isin(rated, (0, 1)).all():
        problem = "{} may be a rating, or say whether the event took place, or neither"
        column.refuse(is_rated, problem, column.flag("where", "=1"), advice[0], advice[2])
    # Whole users, so that the rows of a pair are sampled together.
    rows = np.flatnonzero(is_rated & (users % -(-len(numbers) // _SAMPLE_ROWS) == 0))
    if doubt := _odd_shape(rated) or _odd_ties(numbers[rows], users[rows], items[rows]):
        column.refuse(is_rated, f"{{}} may not be a rating, as {doubt}", *advice)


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
