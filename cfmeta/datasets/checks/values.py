"""Ratings and counts."""

import shlex

import numpy as np

from cfmeta.arrays import Floats, Mask
from cfmeta.datasets.checks.filters import KeptRows, equals
from cfmeta.datasets.column import Column
from cfmeta.datasets.numbers import read_numbers
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.scale import Ratings

_CODES_NAMED = 4


def read_values(column: Column, kind: str, kept: KeptRows, options: ReadOptions) -> Floats:
    """Every row's rating or count. The rows that have none are dropped, and get NaN."""
    values = read_numbers(column, options.decimal)
    if options.missing:
        is_missing = equals(column, options.missing, options)
        kept.drop(is_missing, "marked as missing")
        values[is_missing] = np.nan
    kept.drop_empty(column, np.isnan(values), kind, options)
    if (is_text := np.isinf(values) & kept.rows).any():
        words = column.commonest(is_text)
        drop = " ".join(f"--missing {shlex.quote(word)}" for word in words)
        is_few = len(words) <= _CODES_NAMED and np.isfinite(values).any()
        advice = [*[drop] * bool(is_few), f"--{kind}", "--feedback implicit to ignore the column"]
        column.refuse(is_text, f"{{}} is not a {kind}", *advice)
    if kind == "count":
        problem = "the count {} is negative"
        column.refuse((values < 0) & kept.rows, problem, column.flag("where", ">0"))
        kept.drop(values == 0, "with a count of 0")
    return values


def find_scale(
    column: Column, values: Floats, kept: Mask, filtered: Mask, options: ReadOptions
) -> tuple[tuple[float, float], str | None]:
    """The scale of the ratings before any filter on them, and why they cannot be predicted."""
    ratings = Ratings.of(values if kept.all() else values[(kept | filtered) & np.isfinite(values)])
    low, high = options.scale_ends or ratings.sound_range()
    is_off = kept & ((values < low) | (values > high))
    if is_off.any():
        codes = np.unique(values[is_off])
        drop = " ".join(f"--missing {code:.15g}" for code in codes)
        if len(codes) > _CODES_NAMED:
            drop = f"{column.flag('where', f'>={low:g}')} {column.flag('where', f'<={high:g}')}"
        whole = f"--scale {ratings.levels[0]:.15g}..{ratings.levels[-1]:.15g} if it is a rating"
        counts = [f"{column.flag('count')} for counts"] * bool(
            codes[0] > 0 and (len(codes) > 1 or high > 10)
        )
        column.refuse(is_off, f"{{}} is off the scale {low:g} to {high:g}", drop, whole, *counts)
    ratings, problem = ratings.between(low, high), None
    if options.scale_ends:
        return options.scale_ends, None
    if ratings.has_zero_spike():
        if (is_zero := kept & (values == 0)).any():
            problem = (
                f"{is_zero.sum():,} ratings are 0, which may mean 'not rated';"
                f" set --missing 0 or --scale 0..{high:g} if they are ratings"
            )
        else:
            ratings = ratings.between(ratings.levels[1], high)
    return ratings.scale(), problem
