"""Correlations over users, with 95% intervals, plain and given a third variable."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import kendalltau, rankdata

from cfmeta.arrays import Floats

_Z = 1.959964
_LEAST_USERS = 6
# Below this share of variance left, the control explains a variable, up to rounding.
_LEAST_VARIANCE = 1e-9


class Correlation(NamedTuple):
    coefficient: str
    value: float
    low: float
    high: float
    users: int


def correlations(x: Floats, y: Floats, control: Floats | None = None) -> Iterator[Correlation]:
    """Pearson's, Spearman's and Kendall's, then their `partial_` forms, over users with no NaN.

    A coefficient that is undefined is left out.
    """
    columns = np.stack([x, y] if control is None else [x, y, control])
    columns = columns[:, np.isfinite(columns).all(axis=0)]
    n = columns.shape[1]
    if n < _LEAST_USERS or not np.ptp(columns[:2], axis=1).all():
        return
    controlled = len(columns) == 3 and np.ptp(columns[2]) > 0
    for name, values in (("pearson", columns), ("spearman", rankdata(columns, axis=1))):
        scores = [_standard(column) for column in values[: 2 + controlled]]
        yield _linear(name, scores[0], scores[1], 0)
        if controlled:
            left, right = (side - np.mean(side * scores[2]) * scores[2] for side in scores[:2])
            if min(left.var(), right.var()) > _LEAST_VARIANCE:
                yield _linear(f"partial_{name}", _standard(left), _standard(right), 1)
    # Fieller, Hartley and Pearson's variance.
    tau = kendalltau(columns[0], columns[1]).statistic
    yield _with_interval("kendall", tau, 0.437 / (n - 4), n)
    if controlled:
        left, right = (kendalltau(column, columns[2]).statistic for column in columns[:2])
        if (rest := (1 - left**2) * (1 - right**2)) > _LEAST_VARIANCE:
            partial = (tau - left * right) / np.sqrt(rest)
            yield _with_interval("partial_kendall", partial, 0.437 / (n - 5), n)


def pearson(x: Floats, y: Floats) -> float:
    """Pearson's r alone, or NaN."""
    known = np.isfinite(x) & np.isfinite(y)
    if known.sum() < _LEAST_USERS or not (np.ptp(x[known]) and np.ptp(y[known])):
        return np.nan
    return float(np.mean(_standard(x[known]) * _standard(y[known])))


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / values.std())


def _linear(name: str, x: Floats, y: Floats, controls: int) -> Correlation:
    """Fisher's variance holds for normal data; with heavy tails the delta method's is larger."""
    r, n = float(np.mean(x * y)), len(x)
    robust = np.var(x * y - r / 2 * (x * x + y * y)) / max(1 - r * r, _LEAST_VARIANCE) ** 2
    return _with_interval(name, r, max(float(robust), 1.0) / (n - 3 - controls), n)


def _with_interval(name: str, value: float, variance: float, n: int) -> Correlation:
    """`variance` is that of atanh(value)."""
    value = float(np.clip(value, -1, 1))
    with np.errstate(divide="ignore"):
        low, high = np.tanh(np.arctanh(value) + np.array([-_Z, _Z]) * np.sqrt(variance))
    return Correlation(name, value, float(low), float(high), n)
