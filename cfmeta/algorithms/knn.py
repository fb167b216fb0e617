"""Nearest-neighbour rankers on who has what."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size, check_codes
from cfmeta.algorithms.histories import Fading, HistoryRanker, Weighting
from cfmeta.algorithms.kernels.overlaps import Similarity, overlap_cost, strongest, without_hoarders
from cfmeta.algorithms.kernels.sparse_rows import Addends, SparseRows
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.ranges import Choices, Range
from cfmeta.algorithms.shared import shared
from cfmeta.arrays import Array, Codes, Indices, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit.splitmix import STEP, mix_array
from cfmeta.settings import added

# Lists are found in lengths of this step, so that variants with fewer neighbours share them.
_LIST_STEP = 100
_CANDIDATES_PER_NEIGHBOUR = 4

ChosenBy = Annotated[Literal["candidate", "voter"], Choices(("candidate", "voter"))]


class _KNN(HistoryRanker):
    neighbours: Annotated[int, Range(5, 1000, log=True)] = Field(100, ge=1)
    """How many of the most similar ones are kept."""
    similarity: Literal["cosine", "jaccard"] = "cosine"
    """The overlap over √(n_a · n_b), or over the size of the union."""
    shrinkage: Annotated[float, Range(0.1, 1000, log=True)] = Field(10.0, ge=0, le=1e9)
    """Added to the similarity's denominator, which weakens pairs with little evidence."""
    asymmetry: Annotated[float, Range(0, 1)] = Field(0.5, ge=0, le=1)
    """Cosine divides by n_a^(1 − this) · n_b^this; the higher, the rarer a's neighbours b."""

    def similarity_to(self, mirror: SparseRows, counts: Array) -> Similarity:
        """To the items of `mirror`, which have these counts."""
        jaccard = self.similarity == "jaccard"
        norms = counts if jaccard else counts**self.asymmetry
        return Similarity.of(mirror, norms, self.shrinkage, jaccard)

    def own_norms(self, counts: Array) -> Array:
        return counts if self.similarity == "jaccard" else counts ** (1 - self.asymmetry)

    def _neighbour_lists(
        self,
        train: Interactions,
        rows: Interactions,
        mirror: Interactions,
        counts: Array,
        fading: Fading,
    ) -> SparseRows:
        length = -(-self.neighbours // _LIST_STEP) * _LIST_STEP
        lists = shared(
            train,
            self.model_copy(update={"neighbours": length}),
            lambda: self.similarity_to(fading.roots(mirror), counts).nearest(
                fading.roots(rows), self.own_norms(counts), length
            ),
        )
        return strongest(lists, self.neighbours)


class ItemKNN(_KNN):
    """A user's items vote for the items near them, by their similarity."""

    version: ClassVar[int] = 2

    asymmetry: Annotated[float, Range(0, 1)] = Field(0.7, ge=0, le=1)
    """Cosine divides by n_a^(1 − this) · n_b^this; the higher, the rarer a's neighbours b."""
    chosen_by: ChosenBy = "candidate"
    """Whether the item to be scored picks its nearest voters, or a voter its nearest items."""

    def fit(self, train: Interactions, seed: int) -> Model:
        rows, note = without_hoarders(train)
        lists = self._neighbour_lists(
            train, rows.transposed, rows, train.item_counts, self.fading(train)
        )
        votes = lists.transposed() if self.chosen_by == "candidate" else lists
        return ProductModel.of_votes(train, votes, self.weighting(train), note)

    def cost(self, size: Size) -> Cost:
        return overlap_cost(size.items, size.users, size.rows, self.neighbours + _LIST_STEP)


class UserKNN(_KNN):
    """Each of a user's nearest users votes for their own items, by their similarity."""

    version: ClassVar[int] = 2

    exact_limit: int = added(100_000, ge=0)
    """With more users than this, only `proposals` holders of an item are met through it."""
    proposals: int = added(500, ge=1)
    """Past the `exact_limit`, about this many of an item's holders, drawn at random."""

    def fit(self, train: Interactions, seed: int) -> Model:
        votes = SparseRows.ones(train)._replace(values=self.fading(train).weights(train))
        if train.n_users > self.exact_limit:
            return self._on_demand(train, votes, seed)
        fold_in = _NearestUsers(self, train, self.weighting(train))
        if fold_in.weighting.is_even:
            lists = self._neighbour_lists(
                train, train, train.transposed, train.user_counts, Fading()
            )
        else:
            lists = fold_in.rows(train)
        return ProductModel(lists, Addends.of(votes), fold_in)

    def cost(self, size: Size) -> Cost:
        if size.users <= self.exact_limit:
            kept = self.neighbours + _LIST_STEP
            return overlap_cost(size.users, size.items, size.rows, kept, of_users=True)
        profile = size.rows / size.users
        visits = profile * min(self.proposals, 4 * size.rows / size.items)
        compared = min(visits, _CANDIDATES_PER_NEIGHBOUR * self.neighbours)
        per_user = 1e-8 * visits + compared * (4e-8 + 3e-9 * profile)
        return Cost(1e-7 * size.rows, 50 * size.rows, 1e-9 + per_user / size.items)

    def _on_demand(self, train: Interactions, votes: SparseRows, seed: int) -> Model:
        """Everyone's lists would take ten times the memory of the rows, so none are kept."""
        draws = np.random.default_rng(seed).random(len(train), np.float32)
        proposed = train.take(draws * train.item_counts[train.items] < self.proposals)
        similarity = self.similarity_to(SparseRows.ones(proposed).transposed(), train.user_counts)
        nearest = _ProposedUsers(self, train, self.weighting(train), similarity, votes)
        note = f"an approximation, in which an item proposes {self.proposals:,} of its users"
        is_exact = len(proposed) == len(train)
        return ProductModel(nearest, Addends.of(votes), nearest, "" if is_exact else note)


@dataclass(frozen=True, eq=False)
class _NearestUsers:
    """Finds a history's neighbours. A training user with the very same items counts as its own."""

    settings: UserKNN
    train: Interactions
    weighting: Weighting

    def rows(self, histories: Interactions) -> SparseRows:
        known, users = self._item_sets
        hashes = _item_set_hashes(histories)
        places = np.searchsorted(known, hashes).clip(max=len(known) - 1)
        selves = np.where(known[places] == hashes, users[places], -1).astype(np.int32)
        profiles = self.weighting.rows(histories)
        sizes = np.bincount(histories.users, profiles.values, histories.n_users)
        return self._nearest(profiles, self.settings.own_norms(sizes), selves)

    def _nearest(self, profiles: SparseRows, norms: Array, selves: Codes) -> SparseRows:
        return self._similarity.nearest(profiles, norms, self.settings.neighbours, selves)

    @cached_property
    def _similarity(self) -> Similarity:
        holders = SparseRows.ones(self.train.transposed)
        return self.settings.similarity_to(holders, self.train.user_counts)

    @cached_property
    def _item_sets(self) -> tuple[Array, Array]:
        return np.unique(_item_set_hashes(self.train), return_index=True)


@dataclass(frozen=True, eq=False)
class _ProposedUsers(_NearestUsers):
    """Takes the nearest by a sample of each item's holders, and compares those in full."""

    sampled: Similarity
    users: SparseRows

    def locate(self, users: Codes) -> tuple[SparseRows, Unsigned]:
        check_codes(users, self.train.n_users)
        return self.rows(self.train.of_users(users)), np.arange(len(users), dtype=np.uint32)

    def terms(self, right: SparseRows, users: Codes) -> Indices:
        return np.full(len(users), self.settings.neighbours * len(self.train) // self.train.n_users)

    def _nearest(self, profiles: SparseRows, norms: Array, selves: Codes) -> SparseRows:
        k = self.settings.neighbours
        candidates = self.sampled.nearest(profiles, norms, _CANDIDATES_PER_NEIGHBOUR * k, selves)
        self.sampled.rescore(candidates, profiles, norms, self.users)
        return strongest(candidates, k)


def _item_set_hashes(rows: Interactions) -> Array:
    sums = np.zeros(rows.n_users, np.uint64)
    np.add.at(sums, rows.users, mix_array(rows.items.astype(np.uint64) + STEP))
    return sums
