"""Factor models that describe a user by the items it rated, or an item by its raters."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from cfmeta.algorithms.base import Model
from cfmeta.algorithms.kernels.grouped_sgd import Groups, group_rule
from cfmeta.algorithms.kernels.layout import FROZEN, LEFT, RIGHT, Layout
from cfmeta.algorithms.kernels.losses import Link
from cfmeta.algorithms.ranges import Range
from cfmeta.algorithms.rating_factors import BiasedFactors, rating_model, score_model
from cfmeta.arrays import Floats32
from cfmeta.datasets.interactions import Interactions


class _Pooled:
    """A side whose vectors include the implicit vectors of the other side's members."""

    def __init__(
        self,
        random: np.random.Generator,
        train: Interactions,
        link: Link,
        layout: Layout,
        side: int,
        own_factors: bool = False,
    ) -> None:
        codes, sizes = (train.users, train.items), (train.n_users, train.n_items)
        self.groups = Groups.shuffled(
            random, codes[side], codes[1 - side], link.targets(train.values)
        )
        own = layout.random(random, sizes[side]) if own_factors else layout.zeros(sizes[side])
        self.own = layout.on_side(own, side)
        self.implicit = layout.random(random, sizes[1 - side])
        self.link = link

    def vectors(self) -> Floats32:
        return self.groups.vectors(self.own, self.implicit)

    def descend(self, partners: Floats32, rules: tuple[Floats32, Floats32]) -> None:
        self.groups.descend(self.link, self.own, self.implicit, partners, rules)


class _Asymmetric(BiasedFactors):
    visit_seconds: ClassVar[float] = 1.5e-8

    learning_rate: Annotated[float, Range(0.0003, 0.03, log=True)] = Field(0.001, gt=0)
    """The size of a step."""
    bias_rate_ratio: float = Field(0.7, ge=0)
    """The biases' learning rate, as a multiple of `learning_rate`."""
    bias_regularisation_ratio: Annotated[float, Range(0.005, 10, log=True)] = Field(0.33, ge=0)
    """The biases' penalty, as a multiple of `regularisation`."""

    def _fit_one_sided(
        self, train: Interactions, seed: int, link: Link, side: int, own_factors: bool = False
    ) -> Model:
        random, layout = np.random.default_rng(seed), Layout(self.factors)
        pooled = _Pooled(random, train, link, layout, side, own_factors)
        partners = layout.on_side(layout.random(random, len(pooled.implicit)), 1 - side)
        factor_step, bias_step = self.factor_step(link.gain), self.bias_step(link.gain)
        own_rule = layout.rule(side, factor_step if own_factors else FROZEN, bias_step)
        rules = group_rule(own_rule, layout.rule(side, factor_step)), self.rule(1 - side, link.gain)
        for _ in range(self.epochs):
            pooled.descend(partners, rules)
        tables = {side: pooled.vectors(), 1 - side: partners}
        return rating_model(link, score_model(layout, tables[LEFT], tables[RIGHT], link.offset))


class SVDPlusPlus(_Asymmetric):
    """Koren's SVD++: a user has factors of its own, plus those implied by the items it rated."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return self._fit_one_sided(train, seed, Link.linear(train.values), LEFT, own_factors=True)


class SIAFM(_Asymmetric):
    """Sigmoid item-asymmetric factor model: a user is described by the items it rated."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return self._fit_one_sided(train, seed, Link.sigmoid(train.values), LEFT)


class SUAFM(_Asymmetric):
    """Sigmoid user-asymmetric factor model: an item is described by the users who rated it."""

    def fit(self, train: Interactions, seed: int) -> Model:
        return self._fit_one_sided(train, seed, Link.sigmoid(train.values), RIGHT)


class SCAFM(_Asymmetric):
    """Sigmoid combined asymmetric factor model: users and items are described by each other."""

    visit_seconds: ClassVar[float] = 3.2e-8

    def fit(self, train: Interactions, seed: int) -> Model:
        random, layout = np.random.default_rng(seed), Layout(self.factors)
        link = Link.sigmoid(train.values)
        users, items = (_Pooled(random, train, link, layout, side) for side in (LEFT, RIGHT))
        implicit_rule = layout.rule(LEFT, self.factor_step(link.gain))
        user_rule, item_rule = (
            layout.rule(side, FROZEN, self.bias_step(link.gain)) for side in (LEFT, RIGHT)
        )
        frozen = layout.rule(LEFT, FROZEN)
        by_user = group_rule(user_rule, implicit_rule), item_rule
        by_item = group_rule(frozen, implicit_rule), frozen
        item_bias = layout.bias_column(RIGHT)
        # No order groups both sums, so the sides take turns. Biases learn in the users' turn.
        for _ in range(self.epochs):
            item_vectors = items.vectors()
            users.descend(item_vectors, by_user)
            items.own[:, item_bias] = item_vectors[:, item_bias]
            items.descend(users.vectors(), by_item)
        scores = score_model(layout, users.vectors(), items.vectors(), link.offset)
        return rating_model(link, scores)
