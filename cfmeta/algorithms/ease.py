"""The closed-form item-item regression of Steck (2019)."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size, check_codes
from cfmeta.algorithms.histories import HistoryRanker, Weighting
from cfmeta.algorithms.kernels.gram import item_gram, user_gram
from cfmeta.algorithms.kernels.inverse import PANEL, Inverse, invert, multiply_panel
from cfmeta.algorithms.kernels.overlaps import overlap_cost
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Codes, Floats, Floats32, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Diverged
from cfmeta.jit import kernel
from cfmeta.simd import padded_zeros


class EASE(HistoryRanker):
    """Ridge regression of each item on all others: X − XP / diag(P), with P = (XᵀX + λI)⁻¹."""

    regularisation: float = Field(100.0, ge=1, le=1e9)
    """λ. Denser data wants more; below 1, float32 could not be trusted."""
    max_items: int = Field(10_000, ge=1, le=60_000)
    """With more items and more users than this, only this many popular items are modelled."""

    def fit(self, train: Interactions, seed: int) -> Model:
        if train.n_users < min(train.n_items, self.max_items + 1) and not self.half_life:
            return self._fit_on_users(train)
        return self._fit_on_items(train)

    def cost(self, size: Size) -> Cost:
        n = min(size.users, size.items, self.max_items)
        gram = overlap_cost(n, max(size.users, size.items), size.rows, n)
        # The fuller the Gram matrix, the larger the dense core that elimination leaves.
        core = n * min(
            1.0, 0.4 + 30 * size.rows**2 / max(size.users, size.items, 1) / max(n, 1) ** 2
        )
        return Cost(gram.seconds + 1e-8 * n**2 + 1.3e-11 * core**3, gram.bytes / 2 + 8 * n**2)

    def _fit_on_items(self, train: Interactions) -> Model:
        gram = item_gram(train, self.max_items, self.fading(train))
        inverse = invert(gram, self.regularisation)
        positions = np.full(train.n_items, -1, np.int32)
        positions[gram.members] = inverse.positions
        members, scales = gram.members.astype(np.uint32), np.reciprocal(-inverse.diagonal())
        weighting = self.weighting(train)
        profiles = weighting.rows(train)
        reordered = _reordered(profiles, positions)
        return _ItemForm(
            profiles, reordered, positions, inverse, members, scales, weighting, gram.note
        )

    def _fit_on_users(self, train: Interactions) -> Model:
        """With K = (XXᵀ + λI)⁻¹, XP = KX and λP = I − XᵀKX: the same model, at users³."""
        inverse = invert(user_gram(train), self.regularisation)
        profiles, holders = SparseRows.ones(train), SparseRows.ones(train.transposed)
        holders = holders._replace(codes=inverse.positions[holders.codes])
        remainders = np.ones(train.n_items)
        _subtract_leverages(profiles, holders, inverse, remainders)
        if not (remainders > 0).all():
            raise Diverged("the Gram matrix is too close to singular; raise the regularisation")
        scales = (-self.regularisation / remainders).astype(np.float32)
        weighting = self.weighting(train)
        profiles = profiles if weighting.is_even else weighting.rows(train)
        return _UserForm(profiles, holders, inverse, scales, self.regularisation, weighting)


def _reordered(profiles: SparseRows, positions: Codes) -> SparseRows:
    """Under the inverse's positions, without the items that have none."""
    codes = positions[profiles.codes]
    if (kept := codes >= 0).all():
        return profiles._replace(codes=codes.view(np.uint32))
    starts = np.append(0, np.cumsum(kept))[profiles.starts]
    return SparseRows.of(starts, codes[kept], profiles.values[kept], profiles.width)


@dataclass(frozen=True, eq=False)
class _ItemForm(Model):
    profiles: SparseRows
    reordered: SparseRows
    positions: Codes
    """Each item's place in the inverse, or −1."""
    inverse: Inverse
    members: Unsigned
    """The items that are modelled."""
    scales: Floats32
    """−1 / diag(P), for each of them."""
    weighting: Weighting
    note: str = ""

    def score_histories(self, histories: Interactions) -> Floats32:
        check_codes(histories.items, self.profiles.width)
        profiles = self.weighting.rows(histories)
        model = replace(self, profiles=profiles, reordered=_reordered(profiles, self.positions))
        return model.score_users(np.arange(histories.n_users, dtype=np.int32))

    def score_users(self, users: Codes) -> Floats32:
        rows = self.profiles.checked(users)
        products = np.empty((len(rows), self.inverse.panels.shape[1]), np.float32)
        scores = np.empty((len(rows), self.profiles.width), np.float32)
        model = self.inverse, self.members, self.scales
        _score_by_items(self.reordered, rows, *model, products, scores)
        _finish(self.profiles, rows, scores)
        return scores


@dataclass(frozen=True, eq=False)
class _UserForm(Model):
    profiles: SparseRows
    holders: SparseRows
    """Each item's users, under the inverse's positions."""
    inverse: Inverse
    scales: Floats32
    regularisation: float
    weighting: Weighting

    def score_users(self, users: Codes) -> Floats32:
        rows = self.profiles.checked(users)
        if not self.weighting.is_even:
            return self._fold_in(self.profiles, rows)
        scores = self._spread(self.inverse.rows(self.inverse.positions[rows]))
        _finish(self.profiles, rows, scores)
        return scores

    def score_histories(self, histories: Interactions) -> Floats32:
        check_codes(histories.items, self.profiles.width)
        rows = np.arange(histories.n_users, dtype=np.uint32)
        return self._fold_in(self.weighting.rows(histories), rows)

    def _fold_in(self, profiles: SparseRows, rows: Unsigned) -> Floats32:
        """For any row x, λxP = x − xXᵀKX."""
        panels = self.inverse.panels
        asked, holders = profiles.matrix()[rows], self.holders.matrix()
        shared = asked @ holders * np.float32(-1 / self.regularisation)
        overlaps = SparseRows.of(shared.indptr, shared.indices, shared.data, holders.shape[1])
        products = np.empty((len(rows), panels.shape[1]), np.float32)
        _multiply_inverse(overlaps, np.arange(len(rows), dtype=np.uint32), panels, products)
        scores = self._spread(products)
        own = asked.tocoo()
        scores[own.row, own.col] += own.data * self.scales[own.col] / self.regularisation
        _finish(profiles, rows, scores)
        return scores

    def _spread(self, weights: Floats32) -> Floats32:
        """`weights @ X`, scaled."""
        scores = np.empty((len(weights), len(self.scales)), np.float32)
        panel = padded_zeros(self.inverse.panels.shape[1], PANEL)
        for first in range(0, len(weights), PANEL):
            block = weights[first : first + PANEL]
            panel[:, : len(block)] = block.T
            _score_by_users(self.holders, panel, self.scales, scores[first : first + PANEL])
        return scores


@kernel
def _multiply_inverse(
    left: SparseRows, rows: Unsigned, panels: Floats32, products: Floats32
) -> None:
    for index in range(len(panels)):
        panel = panels[index]
        for row in range(len(rows)):
            multiply_panel(left, np.int64(rows[row]), panel, products, row, index * PANEL)


@kernel
def _score_by_items(
    profiles: SparseRows,
    users: Unsigned,
    inverse: Inverse,
    members: Unsigned,
    scales: Floats32,
    products: Floats32,
    scores: Floats32,
) -> None:
    panels, positions = inverse
    _multiply_inverse(profiles, users, panels, products)
    for row in range(len(users)):
        for item in range(scores.shape[1] if len(members) < scores.shape[1] else 0):
            scores[row, item] = np.nan
        for member, item in enumerate(members):
            scores[row, item] = products[row, positions[member]] * scales[member]


@kernel
def _score_by_users(
    holders: SparseRows, panel: Floats32, scales: Floats32, scores: Floats32
) -> None:
    products = np.empty((PANEL, PANEL), np.float32)
    for first in range(0, len(scales), PANEL):
        tile_scales = scales[first : first + PANEL]
        for offset in range(len(tile_scales)):
            multiply_panel(holders, first + offset, panel, products, offset, 0)
        for row in range(len(scores)):
            tile = scores[row, first:]
            for offset in range(len(tile_scales)):
                tile[offset] = products[offset, row] * tile_scales[offset]


@kernel
def _finish(profiles: SparseRows, users: Unsigned, scores: Floats32) -> None:
    """Add X. An exact 0 means that no chain of users links the item to the user's."""
    for row, user in enumerate(users):
        for item in range(scores.shape[1]):
            scores[row, item] = scores[row, item] if scores[row, item] != 0 else np.float32(np.nan)
        for entry in range(profiles.starts[user], profiles.starts[user + 1]):
            scores[row, profiles.codes[entry]] += profiles.values[entry]


@kernel
def _subtract_leverages(
    profiles: SparseRows, holders: SparseRows, inverse: Inverse, remainders: Floats
) -> None:
    """Subtract diag(XᵀKX), reading each row of K once."""
    panels, positions = inverse
    row = np.empty(panels.shape[1], np.float32)
    for user, position in enumerate(positions):
        for index in range(len(panels)):
            for column in range(PANEL):
                row[index * PANEL + column] = panels[index, position, column]
        for entry in range(profiles.starts[user], profiles.starts[user + 1]):
            item, leverage = profiles.codes[entry], 0.0
            for holder in range(holders.starts[item], holders.starts[item + 1]):
                leverage += row[holders.codes[holder]]
            remainders[item] -= leverage
