"""Whether a dataset can answer a task, and what in it must not sway the answer."""

from dataclasses import replace

import numpy as np

from cfmeta.algorithms.base import TaskName
from cfmeta.algorithms.timeline import busy_until
from cfmeta.arrays import Indices, Mask
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Events
from cfmeta.datasets.scale import ENOUGH_ROWS
from cfmeta.datasets.words import reads_as
from cfmeta.errors import InputError
from cfmeta.evaluation.positives import least_positive, mid_scale
from cfmeta.evaluation.protocol import Positives

_LEAST_POSITIVE_SHARE = 0.1
_MOST_UNIVERSAL = 5


def prepare(
    dataset: Dataset, task: TaskName, positives: Positives = "liked"
) -> tuple[Dataset, list[str]]:
    """The dataset to choose an algorithm on, and notes for the user. Raises `InputError`."""
    dataset, notes = with_stragglers_moved(dataset)
    if len(items := universal_items(dataset)):
        share = dataset.interactions.item_counts[items].min() / dataset.events.n_users
        names = ", ".join(f"{name!r:.40}" for name in dataset.item_ids.take(items).to_pylist())
        notes.append(f"left out {names}, which {share:.0%} of the users have")
        dataset = _without_items(dataset, items)
    if task == "rating":
        dataset.require_ratings()
    else:
        require_rankable(dataset, positives)
    return dataset, notes


def with_stragglers_moved(dataset: Dataset) -> tuple[Dataset, list[str]]:
    """One mistyped year would otherwise be the present, and stretch every horizon and half-life."""
    times = dataset.events.times
    if times is None or not (count := np.count_nonzero(times > (end := busy_until(times)))):
        return dataset, []
    note = f"rows dated long after all the others ({count:,}) were moved back to join the latest"
    return replace(dataset, events=replace(dataset.events, times=np.minimum(times, end))), [note]


def require_rankable(dataset: Dataset, positives: Positives) -> None:
    """Refuse data whose lists would be arbitrary or empty."""
    if positives == "liked" and (problem := lack_of_positives(dataset)):
        raise InputError(f"{problem} or --positives all")
    seen, rows = dataset.seen, dataset.interactions
    is_full = 2 * np.count_nonzero(seen.user_counts == seen.n_items) > seen.n_users
    if is_full and len(seen) >= ENOUGH_ROWS and dataset.feedback in ("explicit", "implicit"):
        low = rows.scale[0] if rows.scale else 0
        is_rated = rows.scale or dataset.filtered
        advice = f"; set --missing {low:g} if that means 'not rated'" if is_rated else ""
        raise InputError(f"most users have every item, so nothing is left to recommend{advice}")


def lack_of_positives(dataset: Dataset) -> str:
    """Why the upper half of the scale is no fit threshold, with the options; empty if it is one."""
    rows = dataset.interactions
    is_positive = rows.values >= least_positive(rows, "liked")
    count = int(is_positive.sum())
    if count >= _LEAST_POSITIVE_SHARE * len(rows) or (count and len(rows) < ENOUGH_ROWS):
        return ""
    if count >= ENOUGH_ROWS and rows.values[~is_positive].max() <= 0:
        return ""  # A yes among many noes, which no other threshold would change.
    return (
        f"only {count:,} of {len(rows):,} ratings are above {mid_scale(rows):g}, the middle of the"
        f" scale; set {'--missing 0 or ' * bool(dataset.rating_problem)}--feedback counts if they"
        " weigh events or --feedback implicit"
    )


def universal_items(dataset: Dataset) -> Indices:
    """The few items that nearly all users have, or that many have and that are fees."""
    rows = dataset.interactions
    if rows.n_users < ENOUGH_ROWS or rows.n_items < 2 * _MOST_UNIVERSAL:
        return np.empty(0, np.int64)
    top = np.argsort(-rows.item_counts, kind="stable")[: _MOST_UNIVERSAL + 1]
    shares = rows.item_counts[top] / rows.n_users
    own, below = shares[:-1], shares[1:]

    def down_to(is_apart: Mask) -> Indices:
        return top[: np.flatnonzero(is_apart).max(initial=-1) + 1]

    universal = down_to((own >= 0.95) & (below < own - 0.15))
    common = np.setdiff1d(down_to((own >= 0.3) & (below < own / 1.5)), universal)
    fees = [item for item in common if _is_fee(dataset, item)]
    return top[np.isin(top, [*universal, *fees])]


def _is_fee(dataset: Dataset, item: int) -> bool:
    """Unlike a best-seller, a fee is named like one, or is never an order's only line."""
    if reads_as("fee", dataset.item_ids[int(item)].as_py()):
        return True
    events = dataset.events
    moments = 0 if events.times is None else events.times
    _, orders, sizes = np.unique(
        events.users + 1j * moments, return_inverse=True, return_counts=True
    )
    has_it = np.bincount(orders[events.items == item], minlength=len(sizes)) > 0
    is_single = sizes == 1
    expected = is_single.sum() / max(1, np.count_nonzero(~has_it)) * has_it.sum()
    return bool(expected >= ENOUGH_ROWS and not is_single[has_it].any())


def _without_items(dataset: Dataset, items: Indices) -> Dataset:
    is_kept = ~np.isin(np.arange(dataset.events.n_items), items)
    codes = np.cumsum(is_kept, dtype=np.int32) - 1

    def without(rows: Events) -> Events:
        rows = rows.take(is_kept[rows.items])
        return replace(rows, items=codes[rows.items], n_items=int(is_kept.sum()))

    events = without(dataset.events)
    if events.feedback == "log" and not events.repeats().any() and (events.values == 1).all():
        events = replace(events, feedback="implicit")
    test, filtered = (None if r is None else without(r) for r in (dataset.test, dataset.filtered))
    item_ids = dataset.item_ids.filter(is_kept)
    return replace(
        dataset, events=events, item_ids=item_ids, test=test, filtered=filtered, tuning=None
    )
