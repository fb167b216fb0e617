"""How a file was read."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from cfmeta.datasets.dataset import Dataset


@dataclass
class Origin:
    """A file's format, and what its columns were used for."""

    details: dict[str, str]
    names: list[str] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)
    """The column behind each role."""
    tested: list[int] = field(default_factory=list)

    def report(self) -> dict[str, Any]:
        used = {*self.positions.values(), *self.tested}
        return {
            "file": self.details,
            "columns": {role: self.names[at] for role, at in self.positions.items()},
            "filter_columns": [self.names[at] for at in dict.fromkeys(self.tested)],
            "unused_columns": [name for at, name in enumerate(self.names) if at not in used],
        }


@dataclass
class Reading:
    """A dataset, and what became of the file's columns and rows on the way to it."""

    dataset: Dataset
    rows: int
    """The interactions that the file lists, before the k-core and before repeats merge."""
    rating_sum: float | None
    """The sum of their ratings or counts."""
    origin: Origin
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
        extremes = float(events.values.min()), float(events.values.max())
        report = {
            **self.origin.report(),
            "feedback": events.feedback,
            "rows": self.rows,
            "dropped": self.dropped,
            "merged": self.merged,
            "interactions": self.interactions,
            "users": users,
            "items": items,
            "density": self.interactions / (users * items),
            "rating_sum": self.rating_sum,
            "scale": list(events.scale or extremes) if has_values else None,
            "times": None
            if events.times is None
            else _span(float(events.times.min()), float(events.times.max())),
            "time_problem": dataset.time_problem,
            "rating_problem": dataset.rating_problem,
        }
        if (test := dataset.test) is not None:
            report["test"] = {
                "rows": len(test),
                "new_users": events.n_users - users,
                "new_items": events.n_items - items,
                "also_in_training": int(np.isin(test.pair_keys(), events.pair_keys()).sum()),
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
