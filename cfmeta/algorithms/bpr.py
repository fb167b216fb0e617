"""Factor models that learn to score a user's own items above the others.

Rendle et al. (2009) for BPRMF, Gantner et al. (2012) for WBPRMF, and a hinge loss for SMRMF.
"""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Cost, Model, Size
from cfmeta.algorithms.histories import HistoryRanker
from cfmeta.algorithms.kernels.losses import LOGISTIC, gradient
from cfmeta.algorithms.kernels.sgd import initial_factors
from cfmeta.algorithms.kernels.triples import (
    OTHER,
    OWN,
    USER,
    Sampling,
    build_sampler,
    draw_triples,
    empty_batch,
)
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.ranges import Range
from cfmeta.arrays import Floats32, Unsigned, Whole
from cfmeta.datasets.interactions import Interactions
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, load_fixed, padded_zeros, prefetch, splat, store, total

LOOKAHEAD = 16
"""How many triples ahead `descend` prefetches; a batch needs that many spare columns."""
_BATCH = 4096
_USER_RATE, _USER_DECAY, _OWN_DECAY, _OTHER_DECAY = range(4)


class BPRMF(HistoryRanker):
    """Bayesian personalised ranking: `b_i + p_u · q_i`, with users and other items uniform."""

    factors: Annotated[int, Range(4, 256, log=True)] = Field(10, ge=1, le=4096)
    """The length of each user's and item's vector."""
    epochs: int = Field(30, ge=1)
    """Each epoch draws as many triples as there are training rows."""
    learning_rate: Annotated[float, Range(0.005, 0.3, log=True)] = Field(0.05, gt=0)
    """The constant step size."""
    regularisation: Annotated[float, Range(0.0001, 0.1, log=True)] = Field(0.0025, ge=0)
    """Shrinks the user's and the own item's factors on every step."""
    negative_regularisation_ratio: Annotated[float, Range(0.02, 2, log=True)] = Field(0.1, ge=0)
    """The other item's shrinkage, as a multiple of `regularisation`."""
    bias_regularisation_ratio: float = Field(0.0, ge=0)
    """The shrinkage of both items' biases, as a multiple of `regularisation`."""
    user_sampling: Sampling = "uniform"
    """Whether users are equally likely, or as likely as they have rows."""
    negative_sampling: Sampling = "uniform"
    """The same choice for the other item."""

    hinge: ClassVar[bool] = False

    def fit(self, train: Interactions, seed: int) -> Model:
        random = np.random.default_rng(seed)
        # The last column holds the item's bias, against a constant 1 for the user.
        columns = self.factors + 1
        users = initial_factors(random, train.n_users, self.factors, columns=columns)
        items = initial_factors(random, train.n_items, self.factors, columns=columns)
        users[:, self.factors] = 1

        rows = self.fading(train).thinned(train, seed)
        sampler = build_sampler(rows, self.user_sampling, self.negative_sampling)
        steps = self.epochs * len(train) if len(sampler.user_pool) else 0
        first_count = int(random.integers(2**63))
        batch, rates = empty_batch(_BATCH + LOOKAHEAD), self.column_rates()
        for done in range(0, steps, _BATCH):
            size = min(_BATCH, steps - done)
            draw_triples(sampler, np.uint64(first_count + 2 * done), batch, size)
            descend(users, items, batch, size, rates, self.learning_rate, self.hinge)

        cold_user = np.zeros(columns, np.float32)
        cold_user[self.factors] = 1
        model = FactorModel(users[:, :columns], items[:, :columns], cold_user=cold_user)
        return model.folding_linearly(self.weighting(train), train)

    def column_rates(self) -> Floats32:
        """What a step multiplies each column by, which spares the bias column a branch."""
        rates = padded_zeros(4, self.factors + 1)
        shrinkage = self.learning_rate * self.regularisation
        rates[_USER_DECAY:] = 1
        rates[_USER_RATE, : self.factors] = 1
        rates[[_USER_DECAY, _OWN_DECAY], : self.factors] -= shrinkage
        rates[_OTHER_DECAY, : self.factors] -= shrinkage * self.negative_regularisation_ratio
        rates[_OWN_DECAY:, self.factors] -= shrinkage * self.bias_regularisation_ratio
        return rates

    def cost(self, size: Size) -> Cost:
        vectors = self.factors // WIDTH + 1
        memory = 40 * size.rows + 12 * WIDTH * vectors * (size.users + size.items)
        # Steps slow down as the data outgrows the processor's caches.
        step = (1.2e-8 + 7e-9 * vectors) * min(1 + memory / 3e7, 4)
        return Cost(seconds=self.epochs * size.rows * step, bytes=memory)


class WBPRMF(BPRMF):
    """BPRMF that draws users and other items in proportion to their training rows."""

    user_sampling: Sampling = "popularity"
    """Whether users are equally likely, or as likely as they have rows."""
    negative_sampling: Sampling = "popularity"
    """The same choice for the other item."""


class SMRMF(BPRMF):
    """BPRMF with the hinge loss at margin 0: only wrongly ordered triples move the model."""

    learning_rate: Annotated[float, Range(0.005, 0.3, log=True)] = Field(0.1, gt=0)
    """The constant step size."""

    hinge: ClassVar[bool] = True


@kernel
def descend(
    users: Floats32,
    items: Floats32,
    batch: Unsigned,
    size: int,
    rates: Floats32,
    learning_rate: float,
    hinge: bool,
) -> None:
    """One gradient step for each of the batch's first `size` triples, in order."""
    # A width that the compiler knows removes the inner loops.
    if users.shape[1] == WIDTH:
        _descend(users, items, batch, size, rates, learning_rate, hinge, np.int64(WIDTH))
    else:
        _descend(users, items, batch, size, rates, learning_rate, hinge, users.shape[1])


@kernel(inline=True)
def _descend(
    users: Floats32,
    items: Floats32,
    batch: Unsigned,
    size: int,
    rates: Floats32,
    learning_rate: float,
    hinge: bool,
    width: Whole,
) -> None:
    rate = np.float32(learning_rate)
    for triple in range(size):
        user, own, other = batch[USER, triple], batch[OWN, triple], batch[OTHER, triple]
        ahead = np.uint64(triple + LOOKAHEAD)
        products = splat(0)
        for column in range(0, width, WIDTH):
            prefetch(users, batch[USER, ahead], column)
            prefetch(items, batch[OWN, ahead], column)
            prefetch(items, batch[OTHER, ahead], column)
            gap = load(items, own, column) - load(items, other, column)
            products += load(users, user, column) * gap
        lead = total(products)
        step = rate * (np.float32(lead < 0) if hinge else gradient(LOGISTIC, lead, np.float32(0.5)))
        for column in range(0, width, WIDTH):
            taste = load(users, user, column)
            liked, unknown = load(items, own, column), load(items, other, column)
            pull = load_fixed(rates, _USER_RATE, column) * (liked - unknown)
            store(users, user, column, load_fixed(rates, _USER_DECAY, column) * taste + step * pull)
            store(items, own, column, load_fixed(rates, _OWN_DECAY, column) * liked + step * taste)
            store(
                items,
                other,
                column,
                load_fixed(rates, _OTHER_DECAY, column) * unknown - step * taste,
            )
