"""Intervals and paired tests, corrected for the number of comparisons."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from cfmeta.arrays import Array, Floats
from cfmeta.metalearning.statistics import CONFIDENCE, estimate, family_means
from cfmeta.reports.wording import count

LEVEL = round(1 - CONFIDENCE, 9)
FEWEST_UNITS = 6
"""With fewer, no two-sided test of signs can reach the level."""

_FLIPPED_BITS = 12


@dataclass(frozen=True)
class Units:
    """What counts as independent evidence: families, however few they are."""

    groups: Array
    """Each dataset's unit."""
    noun: str

    @classmethod
    def of(cls, families: "pd.Series[str]") -> "Units":
        """From each dataset's family."""
        return cls(families.to_numpy(str), "dataset" if families.is_unique else "family")

    def __len__(self) -> int:
        return len(set(self.groups))

    def __str__(self) -> str:
        return count(len(self), self.noun)

    def means(self, values: pd.DataFrame) -> Floats:
        return family_means(values.to_numpy(float), self.groups)

    def estimates(self, values: pd.DataFrame) -> pd.DataFrame:
        """The `mean`, `low` and `high` of each column of datasets' values."""
        found = estimate(self.means(values))
        return pd.DataFrame(vars(found), values.columns)[["mean", "low", "high"]]

    def tests(self, differences: pd.DataFrame) -> pd.DataFrame:
        """Estimates of paired differences, with the corrected `p` of each."""
        return self.estimates(differences).assign(p=sign_flip_test(self.means(differences)))


def sign_flip_test(differences: Floats) -> Floats:
    """Two-sided p-values of the columns' means, by Westfall and Young's step-down permutation.

    Each row's signs flip together, so near-copies of one comparison cost little power.
    """
    rows = len(differences)
    if rows <= _FLIPPED_BITS:
        bits = np.arange(2**rows)[:, None] >> np.arange(rows) & 1
    else:
        bits = np.random.default_rng(0).integers(2, size=(2**_FLIPPED_BITS, rows))
        bits[0] = 1
    values = np.nan_to_num(differences.round(12))
    norms = np.sqrt((values**2).sum(axis=0))
    values = values / np.where(norms > 0, norms, 1)
    observed = np.abs(values.sum(axis=0))
    signs, largest = 2.0 * bits - 1, np.zeros(len(bits))
    p = np.empty(len(observed))
    ascending = np.argsort(observed, kind="stable")
    for column in ascending:
        largest = np.maximum(largest, np.abs(signs @ values[:, column]))
        p[column] = (largest >= observed[column] - 1e-9).mean()
    p[ascending[::-1]] = np.maximum.accumulate(p[ascending[::-1]])
    return np.where(np.isfinite(differences).any(axis=0), p, np.nan)


def t_test(values: Floats, test_share: float | None = 0) -> dict[str, Floats]:
    """Each column's `mean`, `low`, `high` and the `p` of a zero mean, leaving out NaN.

    Rows that are folds of a dataset share training rows. Given their `test_share`, the variance
    has Nadeau and Bengio's correction. With None they all test the same rows, and give a mean only.
    """
    found = estimate(values)
    rows = np.where(found.count > 1, found.count, np.nan)
    ratio = np.nan if test_share is None else test_share / (1 - test_share)
    error = found.sd * np.sqrt(1 / rows + ratio)
    margin = special.stdtrit(rows - 1, 1 - LEVEL / 2) * error
    p = 2 * special.stdtr(rows - 1, -np.abs(found.mean) / np.maximum(error, 1e-300))
    return {"mean": found.mean, "low": found.mean - margin, "high": found.mean + margin, "p": p}


def holm(p: Floats, untested: int = 0) -> Floats:
    """Holm's correction, as if `untested` more tests had larger p-values. NaN is no test."""
    count = np.isfinite(p).sum() + untested
    order = np.argsort(p, kind="stable")
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * (count - np.arange(len(p))))
    return np.minimum(corrected, 1)


def pair_differences(values: pd.DataFrame) -> pd.DataFrame:
    """A column for each pair of columns: the earlier less the later."""
    first, second = np.triu_indices(values.shape[1], 1)
    names = [values.columns[first], values.columns[second]]
    pairs = pd.MultiIndex.from_arrays(names, names=["first", "second"])
    numbers = values.to_numpy(float)
    return pd.DataFrame(numbers[:, first] - numbers[:, second], values.index, pairs)
