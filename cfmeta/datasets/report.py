"""How a file was read."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.ordering import pair_keys


@dataclass
class Reading:
    """A dataset, and what became of the file's columns and rows on the way to it."""

    dataset: Dataset
    rows: int
    """The interactions that the file lists, before the k-core and before repeats merge."""
    rating_sum: float | None
    """The sum of their ratings or counts."""
    columns: dict[str, str]
    filters: list[str]
    unused: list[str]
    details: dict[str, str]
    dropped: dict[str, int]
    merged: int
    """Rows that repeat a pair."""
    interactions: int
    test_dropped: dict[str, int] = field(default_factory=dict)
    links_dropped: dict[str, int] = field(default_factory=dict)

    def report(self) -> dict[str, Any]:
        """Plain values, fit for JSON."""
        dataset, events = self.dataset, self.dataset.events
        users, items = events.n_users, events.n_items
        if dataset.test is not None:
            users, items = (
                int(np.count_nonzero(counts)) for counts in (events.user_counts, events.item_counts)
            )
        has_values = self.rating_sum is not None and events.feedback != "implicit"
        report = {
            "file": self.details,
            "columns": self.columns,
            "filter_columns": self.filters,
            "unused_columns": self.unused,
            "feedback": events.feedback,
            "rows": self.rows,
            "dropped": self.dropped,
            "merged": self.merged,
            "interactions": self.interactions,
            "users": users,
            "items": items,
            "density": self.interactions / (users * items),
            "rating_sum": self.rating_sum,
            "scale": [float(events.values.min()), float(events.values.max())]
            if has_values
            else None,
            "times": None
            if events.times is None
            else _span(float(events.times.min()), float(events.times.max())),
            "time_problem": dataset.time_problem,
        }
        if (test := dataset.test) is not None:
            train_keys, test_keys = (pair_keys(r.users, r.items, r.n_items) for r in (events, test))
            report["test"] = {
                "rows": len(test),
                "new_users": events.n_users - users,
                "new_items": events.n_items - items,
                "also_in_training": int(np.isin(test_keys, train_keys).sum()),
                "dropped": self.test_dropped,
            }
        if dataset.links is not None:
            report["social"] = {"links": len(dataset.links), "dropped": self.links_dropped}
        return report


def _span(first: float, last: float) -> list[str]:
    """As dates, unless the times merely order the rows."""
    if not (first > -1e10 and 1e8 < last < 1e11):
        return [f"{first:.15g}", f"{last:.15g}"]
    epoch = datetime.fromtimestamp(0, UTC)
    return [(epoch + timedelta(seconds=time)).isoformat(" ", "seconds") for time in (first, last)]
