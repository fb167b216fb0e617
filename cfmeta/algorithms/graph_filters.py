"""Rankers that smooth a history over the graph of users and items.

`kernels/graph.py` defines A. V holds its leading eigenvectors, and D the items' degrees.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size, check_codes
from cfmeta.algorithms.histories import HistoryRanker, Weighting
from cfmeta.algorithms.kernels.graph import SIGNALS, Graph, filter_panel, leading_eigenvectors
from cfmeta.algorithms.kernels.sparse_rows import SparseRows
from cfmeta.algorithms.ranges import Range
from cfmeta.algorithms.shared import shared
from cfmeta.arrays import Codes, Floats, Floats32, Unsigned
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel, scratch
from cfmeta.simd import WIDTH, load, padded_zeros, store, transpose

_TILE = 240


class _GraphFilter(HistoryRanker):
    """A polynomial of A plus a multiple of VVᵀ, each between two powers of D."""

    factors: Annotated[int, Range(2, 512, log=True)] = Field(256, ge=0, le=4096)
    """How many eigenvectors the ideal low-pass filter keeps. Small data wants far fewer."""
    low_pass: Annotated[float, Range(0.01, 10, log=True)] = Field(0.3, ge=0, le=1000)
    """α, the weight of that filter. With 0, nothing needs fitting."""

    def _model(self, train: Interactions, series: Floats, power: float, low_power: float) -> Model:
        fading = self.fading(train)
        graph = shared(train, fading, lambda: Graph.of(train, fading.weights(train)), shelf="graph")
        vectors = np.empty((train.n_items, 0), np.float32)
        if found := self._found:
            vectors = shared(
                train,
                (found, fading),
                lambda: leading_eigenvectors(graph, found),
                shelf="eigenvectors",
            )
        degrees, weighting = graph.degrees, self.weighting(train)
        kept = np.ascontiguousarray(vectors[:, : self.factors])
        low_pass = _LowPass(kept, degrees**low_power, self.low_pass)
        return _Filter(weighting.rows(train), weighting, graph, series, degrees**power, low_pass)

    @property
    def _found(self) -> int:
        """The eigenvectors to find: a round number, so that variants share them."""
        return max(64, 1 << (self.factors - 1).bit_length()) if self.factors * self.low_pass else 0

    def _cost(self, size: Size, order: int) -> Cost:
        nodes, items = size.users + size.items, max(size.items, 1)
        width = min(1.2 * self._found, size.users, size.items)
        step = (3e-9 * size.rows + 6e-9 * nodes) / WIDTH
        return Cost(
            seconds=2e-7 * size.rows
            + width * (25 * step + 1e-10 * width * nodes + 1e-9 * width**2),
            bytes=100 * size.rows + 12 * width * nodes + 200 * width**2,
            seconds_per_score=2e-9 + order * step / items + 3e-11 * min(width, self.factors),
        )


class GFCF(_GraphFilter):
    """xA + α · xD^−½ VVᵀ D^½ (Shen and others, 2021)."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return self._model(train, np.array([0.5, -0.5]), power=0.0, low_power=0.5)

    def cost(self, size: Size) -> Cost:
        return self._cost(size, order=1)


class ChebyCF(_GraphFilter):
    """xD^−β (p(A) + α · VVᵀ) D^β, where p follows a plateau (Kim and others, 2025)."""

    order: int = Field(8, ge=1, le=32)
    """K, the degree of p. Scoring takes time in proportion; 1 is a linear filter."""
    flatness: Annotated[float, Range(0.5, 20, log=True)] = Field(1.5, gt=0, le=100)
    """φ. Above 1, the middle of the spectrum is weighted more evenly."""
    beta: Annotated[float, Range(-0.1, 0.7)] = Field(0.4, ge=-1, le=1)
    """β, which favours popular items, and the rare ones of a history."""
    factors: Annotated[int, Range(2, 1024, log=True)] = Field(512, ge=0, le=4096)
    """η, how many eigenvectors the ideal low-pass filter keeps. Small data wants far fewer."""
    low_pass: Annotated[float, Range(0.01, 3, log=True)] = Field(0.2, ge=0, le=1000)
    """α, the weight of that filter. With 0, nothing needs fitting."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return self._model(train, self.series(), self.beta, self.beta)

    def series(self) -> Floats:
        """p's coefficients in Chebyshev's polynomials of 1 − 2A."""
        # As the authors do, the plateau's heights at Chebyshev's extrema are put at his roots.
        extrema = chebyshev.chebpts2(self.order + 1).round(12)
        heights = (1 - np.sign(extrema) * np.abs(extrema) ** self.flatness) / 2
        series = chebyshev.chebfit(chebyshev.chebpts1(self.order + 1), heights, self.order)
        return chebyshev.chebtrim(series, 1e-9).astype(np.float64)

    def cost(self, size: Size) -> Cost:
        return self._cost(size, self.order)


class _LowPass(NamedTuple):
    vectors: Floats32
    scales: Floats32
    weight: float


@dataclass(frozen=True, eq=False)
class _Filter(Model):
    """Each part divides a history by its scales, filters it, and multiplies by them again."""

    profiles: SparseRows
    weighting: Weighting
    graph: Graph
    series: Floats
    """The polynomial's Chebyshev coefficients."""
    scales: Floats32
    low_pass: _LowPass

    def score_users(self, users: Codes) -> Floats32:
        return self._score(self.profiles, self.profiles.checked(users))

    def score_histories(self, histories: Interactions) -> Floats32:
        check_codes(histories.items, self.profiles.width)
        rows = np.arange(histories.n_users, dtype=np.uint32)
        return self._score(self.weighting.rows(histories), rows)

    def _score(self, profiles: SparseRows, rows: Unsigned) -> Floats32:
        graph, (vectors, low_scales, weight) = self.graph, self.low_pass
        scores = _project(profiles, rows, vectors, low_scales) @ vectors.T
        low_scales = low_scales * np.float32(weight)
        for first in range(0, len(rows), SIGNALS):
            own, signals = slice(first, first + SIGNALS), padded_zeros(len(vectors), SIGNALS)
            _fill_panel(profiles, rows[own], graph.positions, self.scales, signals)
            panel = filter_panel(graph.profiles, graph.holders, signals, self.series)
            _combine(panel, graph.positions, self.scales, low_scales, scores[own])
        _drop_unlinked(profiles, rows, graph.components, scores)
        return scores


@kernel
def _project(profiles: SparseRows, rows: Unsigned, vectors: Floats32, scales: Floats32) -> Floats32:
    result = scratch.zeros((len(rows), vectors.shape[1]), np.float32)
    for place, row in enumerate(rows):
        for entry in range(profiles.starts[row], profiles.starts[row + 1]):
            item = profiles.codes[entry]
            weight, vector, sums = (
                profiles.values[entry] / scales[item],
                vectors[item],
                result[place],
            )
            for column in range(len(sums)):
                sums[column] += weight * vector[column]
    return result


@kernel
def _fill_panel(
    profiles: SparseRows, rows: Unsigned, positions: Unsigned, scales: Floats32, panel: Floats32
) -> None:
    for lane, row in enumerate(rows):
        for entry in range(profiles.starts[row], profiles.starts[row + 1]):
            item = profiles.codes[entry]
            panel[positions[item], lane] = profiles.values[entry] / scales[item]


@kernel
def _combine(
    panel: Floats32, positions: Unsigned, scales: Floats32, low_scales: Floats32, scores: Floats32
) -> None:
    """Add the panel to the low-pass scores, through a tile that stays in the cache.

    No evidence reaches an item that scores exactly 0.
    """
    tile = scratch.empty((SIGNALS, _TILE), np.float32)
    square, last = scratch.empty((WIDTH, WIDTH), np.float32), len(positions) - 1
    for first in range(0, len(scales), _TILE):
        own = slice(first, first + _TILE)
        high, low = scales[own], low_scales[own]
        for offset in range(0, len(high), WIDTH):
            for column in range(0, len(scores), WIDTH):
                for row in range(WIDTH):
                    position = positions[min(first + offset + row, last)]
                    store(square, row, 0, load(panel, position, column))
                transpose(square)
                for row in range(WIDTH):
                    store(tile, column + row, offset, load(square, row, 0))
        for lane in range(len(scores)):
            cells, filtered = scores[lane, own], tile[lane]
            for offset in range(len(cells)):
                score = cells[offset] * low[offset] + filtered[offset] * high[offset]
                cells[offset] = score if score != 0 else np.float32(np.nan)


@kernel
def _drop_unlinked(
    profiles: SparseRows, rows: Unsigned, components: Codes, scores: Floats32
) -> None:
    """No evidence reaches an item in another component."""
    is_linked = scratch.zeros(components.max() + 1, np.bool_)
    for place, row in enumerate(rows):
        is_linked[:] = False
        for entry in range(profiles.starts[row], profiles.starts[row + 1]):
            is_linked[components[profiles.codes[entry]]] = True
        cells = scores[place]
        for item in range(0 if is_linked.all() else len(cells)):
            if not is_linked[np.uint32(components[item])]:
                cells[item] = np.nan
