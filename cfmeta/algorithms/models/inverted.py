"""EASE's exact models, which score through the inverse of the items' or the users' Gram matrix."""

from dataclasses import dataclass, replace

import numpy as np

from cfmeta.algorithms.base import Model, check_codes
from cfmeta.algorithms.histories import Weighting
from cfmeta.algorithms.kernels.gram import SINGULAR, Gram, user_gram
from cfmeta.algorithms.kernels.inverse import PANEL, Inverse, invert, multiply_panel
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.arrays import Codes, Floats, Floats32, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Diverged
from cfmeta.jit import kernel, scratch
from cfmeta.simd import padded_zeros


def item_form(
    train: Interactions, gram: Gram, penalties: Floats32, strengths: Floats32, weighting: Weighting
) -> Model:
    """Each item's votes are multiplied by its strength, and its score is divided by it."""
    inverse = invert(gram, penalties)
    positions = np.full(train.n_items, -1, np.int32)
    positions[gram.members] = inverse.positions
    members = gram.members.astype(np.uint32)
    scales = np.reciprocal(-inverse.diagonal() * strengths[members])
    profiles = weighting.rows(train)
    reordered = _reordered(profiles.scaled(columns=strengths), positions)
    return _ItemForm(
        profiles, reordered, positions, strengths, inverse, members, scales, weighting, gram.note
    )


def user_form(train: Interactions, regularisation: float, weighting: Weighting) -> Model:
    """With K = (XXᵀ + λI)⁻¹, XP = KX and λP = I − XᵀKX: the same model, at users³."""
    inverse = invert(user_gram(train), np.full(train.n_users, regularisation, np.float32))
    profiles, holders = SparseRows.ones(train), SparseRows.ones(train.transposed)
    holders = holders._replace(codes=inverse.positions[holders.codes])
    remainders = np.ones(train.n_items)
    _subtract_leverages(profiles, holders, inverse, remainders)
    if not (remainders > 0).all():
        raise Diverged(SINGULAR)
    scales = (-regularisation / remainders).astype(np.float32)
    profiles = profiles if weighting.is_even else weighting.rows(train)
    return _UserForm(profiles, holders, inverse, scales, regularisation, weighting)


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
    strengths: Floats32
    inverse: Inverse
    members: Unsigned
    """The items that are modelled."""
    scales: Floats32
    """−1 / (diag(P) · strength), for each of them."""
    weighting: Weighting
    note: str = ""

    def score_histories(self, histories: Interactions) -> Floats32:
        check_codes(histories.items, self.profiles.width)
        profiles = self.weighting.rows(histories)
        reordered = _reordered(profiles.scaled(columns=self.strengths), self.positions)
        model = replace(self, profiles=profiles, reordered=reordered)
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
    products = scratch.empty((PANEL, PANEL), np.float32)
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
    row = scratch.empty(panels.shape[1], np.float32)
    for user, position in enumerate(positions):
        for index in range(len(panels)):
            for column in range(PANEL):
                row[index * PANEL + column] = panels[index, position, column]
        for entry in range(profiles.starts[user], profiles.starts[user + 1]):
            item, leverage = profiles.codes[entry], 0.0
            for holder in range(holders.starts[item], holders.starts[item + 1]):
                leverage += row[holders.codes[holder]]
            remainders[item] -= leverage
