"""SL: how the algorithms themselves do on a small sample, in absolute and relative forms."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from cfmeta.datasets.dataset import Dataset
from cfmeta.evaluation.measures import find_measure
from cfmeta.metafeatures.framework import Features, defined

VERSION = 1
SampleKind = Literal["rows", "users"]


def sample_dataset(dataset: Dataset, kind: SampleKind, share: float, seed: int) -> Dataset:
    """A share of the user-item pairs, or of the users, with all their events.

    The sample holds only the users and items that have rows in it, the links between those
    users, and no test file.
    """
    events = dataset.events
    starts_unit = np.diff(events.users, prepend=-1) != 0
    if kind == "rows":
        starts_unit |= np.diff(events.items, prepend=-1) != 0
    units = np.cumsum(starts_unit) - 1
    lots = np.random.default_rng(seed).permutation(int(starts_unit.sum()))
    drawn = events.take(lots[units] < max(1, round(share * len(lots))))
    users, user_codes = np.unique(drawn.users, return_inverse=True)
    items, item_codes = np.unique(drawn.items, return_inverse=True)
    renumbered = replace(
        drawn,
        users=user_codes.astype(np.int32),
        items=item_codes.astype(np.int32),
        n_users=len(users),
        n_items=len(items),
    )
    ids = dataset.user_ids.take(users), dataset.item_ids.take(items)
    links = dataset.links
    if links is not None:
        links = np.searchsorted(users, links[np.isin(links, users).all(axis=1)]).astype(np.int32)
    return Dataset(renumbered, *ids, links=links, time_problem=dataset.time_problem)


class Landmarker(NamedTuple):
    task: str
    design: str
    algorithm: str
    measure: str


Scores = Mapping[str, float]
"""Each algorithm's value of one measure; NaN where it has none."""
Comparisons = Iterable[tuple[str, float]]


@dataclass(frozen=True)
class Form:
    """One way to turn scores into features (Fürnkranz et al., 2002)."""

    subject: str
    """What stands between the task and the measure in a feature's name."""
    explanation: str
    compare: Callable[[Scores, int], Comparisons]
    """Also takes 1 if higher scores are better, else -1."""

    def features(self, landmarkers: Mapping[Landmarker, float]) -> Features:
        contests: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
        for (task, design, algorithm, measure), value in sorted(landmarkers.items()):
            contests[task, design, measure][algorithm] = value
        features: Features = {}
        for (task, design, measure), scores in contests.items():
            prefix = task if design in ("", "AR") else f"{task}.{design}"
            direction = find_measure(measure, task).sign
            for subject, value in self.compare(scores, direction):
                features[f"{prefix}.{subject}.{measure}"] = defined(value)
        return features


def _ranks(scores: Scores, direction: int) -> Comparisons:
    merits = direction * np.array(list(scores.values()))
    for name, merit in zip(scores, merits, strict=True):
        rank = (merits > merit).sum() + ((merits == merit).sum() + 1) / 2
        yield name, np.nan if np.isnan(merit) else rank


def _wins(scores: Scores, direction: int) -> Comparisons:
    return ((name, np.sign(direction * a - direction * b)) for name, a, b in _pairs(scores))


def _ratios(scores: Scores, direction: int) -> Comparisons:
    return ((name, a / b if b else np.nan) for name, a, b in _pairs(scores))


def _pairs(scores: Scores) -> Iterator[tuple[str, float, float]]:
    return ((f"{a}/{b}", scores[a], scores[b]) for a, b in combinations(scores, 2))


FORMS = {
    "SL": Form(
        "A",
        "The score of algorithm A on a sample of the dataset.",
        lambda scores, direction: scores.items(),
    ),
    "SL-rank": Form(
        "A", "The rank of algorithm A on the sample, from 1; ties share their mean rank.", _ranks
    ),
    "SL-pairwise": Form(
        "A/B", "1, 0 or -1 as algorithm A beats, ties or loses to B on the sample.", _wins
    ),
    "SL-ratio": Form("A/B", "The score of algorithm A on the sample, divided by B's.", _ratios),
}
