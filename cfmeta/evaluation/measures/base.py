"""What a measure is, what it reads and what it gives."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from cfmeta.arrays import Array, Codes, Floats, Indices, Mask
from cfmeta.datasets.interactions import Interactions

WHOLE_RANKING = 2**31 - 1
"""The K of a measure that has no cut-off."""
SHARE, CORRELATION, ERROR = (0.0, 1.0), (-1.0, 1.0), (0.0, np.inf)
"""The usual bounds of a measure."""
NO_ITEM = -1
"""Fills the list of a user who has fewer than K candidates."""


@dataclass(frozen=True, eq=False)
class Measured:
    """A measure's overall value (NaN if undefined), and its value for each user who has one."""

    value: float
    users: Codes
    """Ascending codes of the dataset. Empty for a measure of all lists together."""
    values: Floats
    weights: Floats
    """Each user's weight in `value`, which is the weighted mean of `values`.

    RMSE is their weighted root mean square, and correlations pool all rows instead.
    """


def average(users: Codes, values: Array, weights: Array | None = None) -> Measured:
    """The weighted mean of the values that are not NaN, within each user and over all."""
    weights = np.ones(len(users)) if weights is None else weights
    defined = ~np.isnan(values)
    totals = np.bincount(users, np.where(defined, weights * values, 0))
    sizes = np.bincount(users, np.where(defined, weights, 0)).astype(np.float64)
    present = np.flatnonzero(sizes).astype(np.int32)
    value = float(totals.sum() / sizes.sum()) if len(present) else np.nan
    return Measured(value, present, totals[present] / sizes[present], sizes[present])


@dataclass(frozen=True, eq=False)
class Predictions:
    """The predicted ratings of all test rows, which are sorted by user."""

    users: Codes
    actual: Floats
    predicted: Floats
    """As the model gave them, or the training mean where it gave none."""
    clipped: Floats
    """The same within the training range, if the model is one that is clipped."""
    scored_share: Floats
    """1 where the model gave a rating, else 0."""
    rating_range: float
    items: Codes

    def of_known(self, users: Mask, items: Mask) -> "Predictions":
        """The rows of the marked users and items."""
        kept = users[self.users] & items[self.items]
        columns = ("users", "items", "actual", "predicted", "clipped", "scored_share")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})

    def average(self, values: Array) -> Measured:
        return average(self.users, values)


@dataclass(frozen=True, eq=False)
class Rankings:
    """Where the relevant items came in the rankings of one design."""

    users: Codes
    """The user of each ranking, ascending."""
    weights: Floats
    """The weight of each ranking in the design's average."""
    sizes: Indices
    """The number of candidates in each ranking."""
    scored_share: Floats
    """The share of them that the model could score."""
    starts: Indices
    """Ranking `r` has the relevant items from `starts[r]` up to `starts[r + 1]`."""
    positions: Indices
    """From 1, ascending within a ranking. Past the largest K asked for, merely above that K."""
    gains: Floats
    """How far the rating at each position is above mid-scale, or 1 without ratings."""
    lists: Codes | None
    """The first items of each ranking, if a measure asked for them."""
    train: Interactions
    """The positive training rows."""
    catalogue_size: int
    """The number of items that could be recommended to someone."""
    items: Codes
    """The relevant item at each position."""
    ratings: Floats
    """The rating at each position, or 1 without ratings."""

    def of_known(self, users: Mask, items: Mask) -> "Rankings":
        """As if only the marked users' marked items were relevant. The lists are left out."""
        kept = users[self.users][self.owners] & items[self.items]
        counts = np.bincount(self.owners[kept], minlength=len(self.users))
        left = counts > 0
        return replace(
            self,
            starts=np.append(0, np.cumsum(counts[left])),
            lists=None,
            **{n: getattr(self, n)[left] for n in ("users", "weights", "sizes", "scored_share")},
            **{n: getattr(self, n)[kept] for n in ("positions", "gains", "items", "ratings")},
        )

    @cached_property
    def relevant(self) -> Indices:
        """The number of relevant items in each ranking."""
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> Indices:
        """The ranking of each relevant item."""
        return np.repeat(np.arange(len(self.users)), self.relevant)

    @cached_property
    def ideal_positions(self) -> Indices:
        """1 for a ranking's first relevant item, 2 for its second, and so on."""
        return np.arange(1, len(self.positions) + 1) - self.starts[self.owners]

    def total(self, per_item: Array) -> Floats:
        """The sum over each ranking's relevant items."""
        sums: Floats = np.add.reduceat(per_item, self.starts[:-1], dtype=np.float64)
        return sums

    def top(self, k: int) -> Codes:
        """The first `k` items of each ranking, or `NO_ITEM`."""
        if self.lists is None:
            raise ValueError("a measure that reads lists must declare needs_lists")
        return self.lists[:, :k]

    def average(self, values: Array, weights: Array | float = 1.0) -> Measured:
        return average(self.users, values, self.weights * weights)


Cutoff = Literal["never", "optional", "required"]
Formula = Callable[..., Measured]


@dataclass(frozen=True)
class Measure:
    """A formula over `Predictions` or `Rankings`, which also takes `k` if it has a cut-off."""

    formula: Formula
    task: Literal["rating", "ranking"] | None
    """None if it suits both."""
    higher_is_better: bool
    cutoff: Cutoff
    needs_lists: bool
    """Whether it reads the recommended items, rather than the positions of relevant ones."""
    bounds: tuple[float, float]
    """The least and the greatest value that it can take."""
    k: int = WHOLE_RANKING

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.formula) or "").partition("\n")[0]

    @property
    def sign(self) -> int:
        """What makes higher values better."""
        return 1 if self.higher_is_better else -1

    def suits(self, task: str | None) -> bool:
        return task is None or self.task in (task, None)

    def __call__(self, outcome: Predictions | Rankings) -> Measured:
        arguments: tuple[Any, ...] = (outcome,) if self.cutoff == "never" else (outcome, self.k)
        # 0/0 is how a formula says "undefined".
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.formula(*arguments)


def measure(
    task: Literal["rating", "ranking"] | None,
    *,
    higher_is_better: bool,
    cutoff: Cutoff = "never",
    needs_lists: bool = False,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> Callable[[Formula], Measure]:
    """Declare a measure. The first line of the formula's docstring describes it to users."""
    return lambda formula: Measure(formula, task, higher_is_better, cutoff, needs_lists, bounds)
