"""Dividing a dataset into training and test rows, by its content and a seed alone."""

import itertools
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from cfmeta.algorithms.timeline import around, periods, tenth
from cfmeta.arrays import Array, Floats, Indices, Mask
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Events, Interactions
from cfmeta.errors import Skipped
from cfmeta.evaluation.protocol import BY_TIME, Split
from cfmeta.seeds import derive_seed


@dataclass(frozen=True, eq=False)
class Fold:
    """Training and test rows under the dataset's codes."""

    train: Interactions
    test: Interactions
    dropped: int = 0
    """The test pairs that were left out because they are in training too."""
    seen_again: bool = False
    """Whether a pair may be on both sides. If so, a user's training items are candidates."""
    also_seen: Events | None = None
    """Rows that a filter on ratings left out. They are neither trained on nor candidates."""
    tuning: tuple[Events, Events] | None = None
    """The training rows as a validation file divides them."""


def make_fold(dataset: Dataset, split: Split, index: int, seed: int) -> Fold:
    """Fold number `index`, from 0. Raises `Skipped` if the data cannot support the split."""
    fold, rows = _cut(dataset, split, index, seed), dataset.filtered
    if rows is None:
        return fold
    is_seen = ~np.isin(rows.pair_keys(), fold.test.pair_keys())
    if split.method in BY_TIME:  # What a user is yet to dislike must not be given away.
        assert fold.test.times is not None
        cuts = np.full(rows.n_users, np.inf if fold.train.until is None else fold.train.until)
        np.minimum.at(cuts, fold.test.users, fold.test.times)
        is_seen &= rows.times is not None and rows.times < cuts[rows.users]
    return replace(fold, also_seen=rows.take(is_seen))


def _cut(dataset: Dataset, split: Split, index: int, seed: int) -> Fold:
    if not 0 <= index < split.fold_count:
        raise IndexError(f"fold {index} is not among the split's {split.fold_count}")
    events = replace(dataset.events, links=dataset.links)
    if split.method == "given":
        if dataset.test is None:
            raise Skipped("the split 'given' needs a dataset with a test file")
        return replace(_merge_sides(events, dataset.test, split), tuning=dataset.tuning)
    if split.method in BY_TIME:
        dataset.require_times()
        return _cut_by_time(events, split, index, seed)
    return _cut_at_random(dataset.interactions, split, index, seed)


def validation_fold(fold: Fold, split: Split, seed: int) -> Fold:
    """The same kind of split, of a fold's training rows alone.

    `given` takes the dataset's validation file, or else becomes a holdout.
    """
    if fold.tuning:
        return _merge_sides(replace(fold.tuning[0], links=fold.train.links), fold.tuning[1], split)
    if split.method in BY_TIME and fold.train.times is not None:
        return _cut_by_time(
            fold.train.events, split, split.periods - 1 if split.method == "rolling" else 0, seed
        )
    return _cut_at_random(fold.train, split, 0, seed)


def uniform_sizes(item_counts: Indices, split: Split) -> tuple[int, int]:
    """How many of the most rated items the uniform split tests (ζ), and how often each (η)."""
    counts = np.sort(item_counts)[::-1]
    # Exact fractions, since 0.8 × 35 must be 28.
    spare, share = (
        Fraction(value).limit_denominator(10**4)
        for value in (1 - split.least_train_share, split.test_share)
    )
    offered = counts * np.arange(1, len(counts) + 1) * spare.numerator
    enough = np.flatnonzero(offered >= float(share * int(counts.sum()) * spare.denominator))
    rows_each = int(spare * int(counts[enough[-1]])) if len(enough) else 0
    if not rows_each:
        raise Skipped(
            f"items have too few rows for a uniform split to test {split.test_share:.0%} of them"
        )
    return int(enough[-1]) + 1, rows_each


def _cut_at_random(rows: Interactions, split: Split, index: int, seed: int) -> Fold:
    repeat, part = divmod(index, split.folds) if split.method == "kfold" else (index, 0)
    random = np.random.default_rng(derive_seed(seed, "split", repeat))
    shuffled = random.permutation(len(rows))
    if split.method == "kfold":
        if len(rows) < split.folds:
            raise Skipped(f"{len(rows)} rows are too few for {split.folds} folds")
        tested = shuffled[part :: split.folds]
    elif split.method == "uniform":
        counts = rows.item_counts
        n_tested, rows_each = uniform_sizes(counts, split)
        items = np.lexsort((random.random(len(counts)), -counts))[:n_tested]
        by_item = shuffled[np.argsort(rows.items[shuffled], kind="stable")]
        tested = by_item[(np.cumsum(counts) - counts)[items, None] + np.arange(rows_each)]
    elif split.method == "per-user":
        counts = rows.user_counts
        quotas = np.minimum(np.maximum(np.floor(split.test_share * counts + 0.5), 1), counts - 1)
        by_user = shuffled[np.argsort(rows.users[shuffled], kind="stable")]
        tested = by_user[np.arange(len(rows)) - rows.user_starts[rows.users] < quotas[rows.users]]
    else:
        tested = shuffled[: round(split.test_share * len(rows))]
    is_test = np.zeros(len(rows), np.bool_)
    is_test[tested] = True
    return _checked(Fold(rows.take(np.flatnonzero(~is_test)), rows.take(np.flatnonzero(is_test))))


def _cut_by_time(events: Events, split: Split, index: int, seed: int) -> Fold:
    if events.times is None:
        raise Skipped("a time-based split needs timestamps")
    if split.method == "temporal":
        cut = _cut_time(events.times, split.test_share)
        return _merge_sides(events.before(cut), events.take(events.times >= cut), split)
    if split.method == "rolling":
        age = split.periods - 1 - index % split.periods
        for period in itertools.islice(periods(events, split.horizon or tenth(events)), age, None):
            return _merge_sides(*around(events, *period), split)
        raise Skipped("the data does not reach back before this period; shorten the horizon")
    is_test = _last_of_each_user(events, events.times, derive_seed(seed, "split", index))
    return _merge_sides(events.take(~is_test), events.take(is_test), split)


def _cut_time(times: Floats, test_share: float) -> float:
    """The time from which the nearest share is tested. Simultaneous events stay together."""
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) < 2:
        raise Skipped("all rows have the same time, so none is later than another")
    later = len(times) - np.cumsum(counts)[:-1]
    return float(distinct[1 + np.argmin(np.abs(later - test_share * len(times)))])


def _last_of_each_user(events: Events, times: Floats, seed: int) -> Mask:
    """Marks each user's last item: one at random if several tie, none if it is their only one."""
    last = np.flatnonzero(_is_users_highest(events.users, times))
    pairs, places = np.unique(events.pair_keys()[last], return_inverse=True)
    lots = np.random.default_rng(seed).permutation(len(pairs))[places]
    drawn = last[_is_users_highest(events.users[last], lots)]
    users = events.users[drawn]
    is_test = np.zeros(len(events), np.bool_)
    is_test[drawn] = np.bincount(users)[users] < events.user_counts[users]
    return is_test


def _is_users_highest(users: Array, values: Array) -> Mask:
    starts = np.flatnonzero(np.diff(users, prepend=-1))
    highest = np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(users)))
    return np.asarray(values == highest)


def _merge_sides(history: Events, later: Events, split: Split) -> Fold:
    train, test = history.merged(), later.merged()
    if split.seen_again == "allow":
        return _checked(Fold(train, test, 0, seen_again=True))
    seen = np.isin(test.pair_keys(), train.pair_keys(), assume_unique=True, kind="sort")
    return _checked(Fold(train, test.take(~seen), int(seen.sum())))


def _checked(fold: Fold) -> Fold:
    if fold.dropped and not len(fold.test):
        raise Skipped("every test pair is also in training; 'seen_again: allow' keeps such pairs")
    if not len(fold.train) or not len(fold.test):
        raise Skipped(f"the split leaves no {'test' if len(fold.train) else 'training'} rows")
    return fold
