"""The scale of a dataset's ratings, which no stray value may stretch."""

from dataclasses import dataclass

import numpy as np

from cfmeta.arrays import Floats, Indices

ENOUGH_ROWS = 30
"""With fewer, a pattern in the values may well be chance."""

_USUAL_TOPS = (5, 7, 10)
_RARE = 0.01


@dataclass(frozen=True)
class Ratings:
    """The distinct ratings, ascending, and how many rows have each."""

    levels: Floats
    counts: Indices

    @classmethod
    def of(cls, values: Floats) -> "Ratings":
        return cls(*np.unique(values, return_counts=True))

    def between(self, low: float, high: float) -> "Ratings":
        is_inside = (self.levels >= low) & (self.levels <= high)
        return Ratings(self.levels[is_inside], self.counts[is_inside])

    def sound_range(self) -> tuple[float, float]:
        """The ends without typing errors, such as 55, and codes for 'unrated', such as -1."""
        levels, counts = self.levels, self.counts
        if counts.sum() >= ENOUGH_ROWS:
            start = len(levels) - _before_gap(-levels[::-1], counts[::-1])
            start = min(start, int(np.count_nonzero(levels < 0)))  # A low mark may just be rare.
            levels, counts = levels[start:], counts[start:]
            levels = levels[: _before_gap(levels, counts)]
            # A scale that goes below 0 goes about as far as it goes above.
            is_lone = len(levels) > 3 and levels[0] <= -1 and levels[1] >= 0
            levels = levels[int(is_lone and levels[-1] > -2 * levels[0]) :]
        return float(levels[0]), float(levels[-1])

    def has_zero_spike(self) -> bool:
        """Whether 0 is far commoner than the lowest real rating would be."""
        if len(self.levels) < 4 or self.levels[0] != 0:
            return False
        zeros, next_up = self.counts[:2]
        is_clear = zeros - next_up > 3 * np.sqrt(zeros + next_up)
        return bool(is_clear and zeros > max(2 * next_up, 0.02 * self.counts.sum()))

    def scale(self) -> tuple[float, float]:
        """The extremes, unless the usual scale that the ratings lie on splits them otherwise."""
        levels, counts = self.levels, self.counts
        is_slip = counts <= _RARE * counts.sum()
        if len(levels) > 3:
            # A lone 6, or a few zeros, beside the ratings 1 to 5 must not move the middle.
            top = is_slip[-1] and 10 * counts[-1] <= counts[-2] and levels[-2] in _USUAL_TOPS
            zero = (
                is_slip[0] and 10 * counts[0] <= counts[1] and levels[0] == 0 and levels[1] >= 0.5
            )
            high = levels[-1 - int(top)]
            levels = levels[int(zero and high in (5, 7)) : len(levels) - int(top)]
        low, high = float(levels[0]), float(levels[-1])
        if high in (5, 10) and low > 1 and len(levels) > 1:  # No one gave the lowest marks.
            low = min(low, max(1.0, float(np.diff(levels).min())))
        ends = float(self.levels[0]), float(self.levels[-1])
        is_same = np.array_equal(2 * self.levels > low + high, 2 * self.levels > sum(ends))
        return ends if is_same else (low, high)


def _before_gap(levels: Floats, counts: Indices) -> int:
    """How many of the levels come before a wide gap with little beyond it."""
    below = np.arange(1, len(levels))
    gaps, spans = np.diff(levels), levels[:-1] - levels[0]
    steps = gaps * (below - 1) / np.where(spans > 0, spans, 1)
    is_rare = counts.sum() - np.cumsum(counts)[:-1] <= _RARE * counts.sum()
    is_little = is_rare | (2 * (len(levels) - below) <= below)
    ends_usually = np.isin(levels[:-1], _USUAL_TOPS) & (below >= 4) & (steps >= 2)
    is_wide = ((steps > 2) & (2 * gaps >= spans) & (below >= 3)) | (ends_usually & (gaps >= 2))
    is_wide |= (below == 2) & (steps > np.where(is_rare, 3, 20))
    is_little |= ends_usually & (steps > 10)  # Marks out of 100 among stars.
    found = np.flatnonzero(is_wide & is_little)
    return int(found[0]) + 1 if len(found) else len(levels)
