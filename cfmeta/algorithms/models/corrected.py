"""The model behind rating predictors that correct an average with other ratings."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfmeta.algorithms.averages import ItemAverage, LearntBaseline, UserAverage, UserItemBaseline
from cfmeta.algorithms.base import Cost, Model, Size, check_codes
from cfmeta.algorithms.kernels.co_ratings import Comparer, CoRatings, RowCache, by_code, cache_bytes
from cfmeta.algorithms.kernels.overlaps import overlap_cost, without_hoarders
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.arrays import Codes, Floats, Floats32
from cfmeta.datasets.interactions import Interactions
from cfmeta.threads import map_blocks

Average = UserAverage | ItemAverage | UserItemBaseline | LearntBaseline
Corrector = Callable[[int, Codes], Floats32]
"""From a compared user or item, and some of the other side, to the corrections of those pairs."""

_COMPARED_AT_ONCE = 512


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


def item_co_ratings(train: Interactions, values: Floats) -> tuple[CoRatings, str]:
    """For comparing items by a value for each row; and a note of any users left out."""
    rows, note = without_hoarders(train)
    if note:
        values = values[rows.user_counts[train.users] > 0]
    return CoRatings.of(rows.transposed, values[rows.item_order]), note


def corrected_parts(
    train: Interactions, centre: Average, own: Floats
) -> tuple[SparseRows, FactorModel, FactorModel]:
    """The first fields of a `CorrectedModel`, given the rows' `deviations` from the centre."""
    fitted = centre.fit(train, seed=0)
    is_baseline = isinstance(centre, UserItemBaseline | LearntBaseline)
    baseline = fitted if is_baseline else LearntBaseline().fit(train, seed=0)
    return SparseRows.of(train.user_starts, train.items, own, train.n_items), fitted, baseline


@dataclass(frozen=True, eq=False)
class CorrectedModel(Model):
    """Scores `centre + correction`, and compares users or items only when a score needs it."""

    profiles: SparseRows
    """Each rating's deviation from the centre."""
    centre: FactorModel
    baseline: FactorModel
    """For cold pairs."""
    co_ratings: CoRatings
    note: str = ""

    @cached_property
    def row_cache(self) -> RowCache:
        return RowCache()

    def profile(self, user: int) -> Iterator[tuple[int, float]]:
        """Each of the user's items, and the deviation of its rating."""
        own = slice(self.profiles.starts[user], self.profiles.starts[user + 1])
        items, values = self.profiles.codes[own], self.profiles.values[own]
        return zip(items.tolist(), values.tolist(), strict=True)

    @abstractmethod
    def correct_user(self, user: int, comparer: Comparer) -> Floats32:
        """The user's correction for every item."""

    @abstractmethod
    def corrector(self, comparer: Comparer) -> Corrector:
        """For one thread."""

    def sides(self, users: Codes, items: Codes) -> tuple[Codes, Codes]:
        """The side that is compared, and the other."""
        return items, users

    def score_users(self, users: Codes) -> Floats32:
        check_codes(users, len(self.centre.user_vectors))
        scores, comparer = self.centre.score_users(users), Comparer(self.co_ratings)
        for row, user in enumerate(users.tolist()):
            scores[row] += self.correct_user(user, comparer)
        return scores

    def score_pairs(self, users: Codes, items: Codes) -> Floats32:
        scores = self.centre.score_pairs(users, items)
        compared, others = self.sides(users, items)
        groups = list(by_code(compared))

        def correct(block: slice) -> None:
            corrector = self.corrector(Comparer(self.co_ratings))
            for code, pairs in groups[block]:
                scores[pairs] += corrector(code, others[pairs].astype(np.int32))

        map_blocks(correct, len(groups), _COMPARED_AT_ONCE)
        return scores

    def score_cold(self, users: Codes, items: Codes) -> Floats32:
        return self.baseline.score_cold(users, items)
