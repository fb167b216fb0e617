"""The model behind rating predictors that correct an average with other ratings."""

from abc import abstractmethod
from collections.abc import Iterator

from cfmeta.algorithms.averages import ItemAverage, LearntBaseline, UserAverage, UserItemBaseline
from cfmeta.algorithms.base import Cost, Model, Size, check_codes
from cfmeta.algorithms.kernels.co_ratings import cache_bytes
from cfmeta.algorithms.kernels.overlaps import overlap_cost
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Codes, Floats, Floats32
from cfmeta.datasets.interactions import Interactions

Average = UserAverage | ItemAverage | UserItemBaseline | LearntBaseline


def deviations(train: Interactions, average: Average) -> Floats:
    """Each rating less the average's prediction, in full precision."""
    user_biases, item_biases = average.biases(train)
    centred: Floats = train.values - train.values.mean()
    return centred - user_biases[train.users] - item_biases[train.items]


def comparison_cost(size: Size, of_users: bool) -> Cost:
    """Of a model that compares users through their items, or items through their users."""
    compared, others = (size.users, size.items) if of_users else (size.items, size.users)
    rows = size.rows
    offers = rows / max(others, 1)
    similar_share = min(1.0, 4 * offers * rows / max(compared, 1) ** 2)
    return Cost(
        seconds=2.5 * overlap_cost(compared, others, rows, 0, of_users).seconds + 2e-5 * compared,
        bytes=140 * rows + (0 if of_users else cache_bytes(compared)),
        seconds_per_score=2e-9 + 4e-9 * offers * similar_share,
    )


class CorrectedModel(Model):
    """Scores `centre + correction`; a cold pair gets the user and item baseline."""

    def __init__(self, train: Interactions, centre: Average) -> None:
        self.train = train
        self.deviations = deviations(train, centre)
        self.profiles = SparseRows.of(
            train.user_starts, train.items, self.deviations, train.n_items
        )
        self._centre = centre.fit(train, seed=0)
        is_baseline = isinstance(centre, UserItemBaseline | LearntBaseline)
        self._baseline = self._centre if is_baseline else LearntBaseline().fit(train, seed=0)

    def profile(self, user: int) -> Iterator[tuple[int, float]]:
        """Each of the user's items, and the deviation of its rating."""
        own = slice(self.profiles.starts[user], self.profiles.starts[user + 1])
        items, values = self.profiles.codes[own], self.profiles.values[own]
        return zip(items.tolist(), values.tolist(), strict=True)

    @abstractmethod
    def correct_user(self, user: int) -> Floats32:
        """The user's correction for every item."""

    @abstractmethod
    def correct_pairs(self, users: Codes, items: Codes) -> Floats32:
        """The correction for each pair."""

    def score_users(self, users: Codes) -> Floats32:
        check_codes(users, self.train.n_users)
        scores = self._centre.score_users(users)
        for row, user in enumerate(users.tolist()):
            scores[row] += self.correct_user(user)
        return scores

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        return self._centre.score_pairs(users, items) + self.correct_pairs(users, items)

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return self._baseline.score_cold(users, items)
