"""The one interface of built-in, adapted and plug-in algorithms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from cfmeta.arrays import Codes, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Skipped
from cfmeta.settings import Settings

TaskName = Literal["rating", "ranking"]


def check_codes(codes: Codes, count: int) -> None:
    """Call before a kernel indexes by a caller's codes, since kernels check no bounds."""
    if len(codes) and not 0 <= codes.min() <= codes.max() < count:
        raise IndexError(f"codes from {codes.min()} to {codes.max()} are not all in range({count})")


def check_pairs(users: Codes, items: Codes, n_users: int, n_items: int) -> None:
    if len(users) != len(items):
        raise ValueError(f"{len(users)} users and {len(items)} items do not make pairs")
    check_codes(users, n_users)
    check_codes(items, n_items)


class Model(ABC):
    """A fitted algorithm. Higher scores are better, and NaN means "cannot score".

    Scores are never clipped or ranked here, and training items need no masking:
    evaluation does all that.
    """

    note: str = ""
    """Anything about this fit that belongs beside its results, such as a limit that applied."""
    clipped: ClassVar[bool] = True
    """Whether predicted ratings are held to the training range before errors are measured."""
    same_for_all: ClassVar[bool] = False
    """Whether all users get the same scores, so that evaluation need ask for one row only."""

    @abstractmethod
    def score_users(self, users: Codes) -> Floats32:
        """A new, C-ordered array of the given users' scores for every training item."""

    def score_histories(self, histories: Interactions) -> Floats32:
        """As `score_users`, for each user of `histories`, whose items have the training codes.

        These users need not be training users, and their codes mean nothing to the model.
        """
        raise Skipped(f"{type(self).__name__} scores only the users that it was trained on")

    @property
    def thread_safe(self) -> bool:
        """Whether several threads may ask for scores at once. A plug-in must say so."""
        return _is_built_in(self)

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        """The score of each pair. Override this where whole rows are wasteful."""
        scores = np.empty(len(users), np.float32)
        order = np.argsort(users, kind="stable")
        distinct, rows = np.unique(users[order], return_inverse=True)
        block_size = 128
        for first in range(0, len(distinct), block_size):
            start, stop = np.searchsorted(rows, [first, first + block_size])
            block = self.score_users(distinct[first : first + block_size])
            scores[order[start:stop]] = block[rows[start:stop] - first, items[order[start:stop]]]
        return scores

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        """Scores of pairs in which the user, the item or both are `COLD` (−1)."""
        return np.full(len(users), np.nan, np.float32)


@dataclass(frozen=True)
class Size:
    """How large some training data is."""

    users: int
    items: int
    rows: int

    @staticmethod
    def of(rows: Interactions) -> "Size":
        return Size(rows.n_users, rows.n_items, len(rows))

    def scores(self, task: str, most_users: int) -> int:
        """At most how many scores it takes to judge a model."""
        return min(self.users, most_users) * self.items if task == "ranking" else self.rows


def default_effort(rows: float) -> float:
    """The CPU seconds that choosing an algorithm is worth: 10 up to a million rows, up to 120."""
    return min(10 * max(rows / 1e6, 1.0) ** 0.83, 120.0)


@dataclass(frozen=True)
class Cost:
    """A rough guess, used to order tasks and to keep them within the machine's memory."""

    seconds: float
    bytes: float = 0.0
    seconds_per_score: float = 1e-9
    """What each item costs when a user's whole catalogue is ranked."""


class Algorithm(Settings, ABC):
    """An algorithm's fields are its parameters; `fit` leaves it unchanged."""

    task: ClassVar[TaskName] = "ranking"
    """A rating predictor trains on all ratings and can also rank; a ranker trains on positives."""
    version: ClassVar[int] = 1
    """Raise this whenever the same parameters and seed would give other scores."""

    @abstractmethod
    def fit(self, train: Interactions, seed: int) -> Model:
        """Learn from `train`, in which every user and item has a row. Leave it unchanged.

        It also offers `events`, `links` and `cut`.

        Raises:
            Skipped: The algorithm does not apply to this data.
            Diverged: Training did not stay finite.
        """

    def cost(self, size: Size) -> Cost:
        """What one fit needs beyond the data itself."""
        return Cost(seconds=2e-7 * size.rows)

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the algorithms that this one fits, whose changes make its results stale."""
        return ()

    @property
    def reads_links(self) -> bool:
        """Whether results go stale when the links change. A plug-in might read them."""
        return not _is_built_in(self)


def _is_built_in(instance: object) -> bool:
    return type(instance).__module__.startswith("cfmeta.algorithms.")
