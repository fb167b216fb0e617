"""Matrix factorisation of ratings by stochastic gradient descent."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated

import numpy as np
from pydantic import Field

from cfmeta.algorithms.averages import self_regularised_biases
from cfmeta.algorithms.base import Model
from cfmeta.algorithms.kernels.layout import KEEP, LEFT, RIGHT, Layout
from cfmeta.algorithms.kernels.losses import LINEAR, Link
from cfmeta.algorithms.kernels.sgd import dot, permutation
from cfmeta.algorithms.kernels.shuffled_sgd import Batches
from cfmeta.algorithms.models.factors import FactorModel
from cfmeta.algorithms.ranges import Range
from cfmeta.algorithms.rating_factors import BiasedFactors, RatingFactors, rating_model, score_model
from cfmeta.arrays import Codes, Floats, Floats32, Mask
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Diverged
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, store

# BiasedMF: rare outliers would make SGD overshoot, so they widen the scale instead.
_LARGEST_STANDARD_RATING = 8
# Its biases start close to their best values, and random factors would only add noise.
_BIAS_RATE_RATIO = 0.2
_SMALL_DEVIATION = 0.03
# Few validation rows would stop it by chance, so small data is validated in several folds.
_ENOUGH_VALIDATION_ROWS = 5000
_MOST_FOLDS = 10


class MF(RatingFactors):
    """The mean rating plus a dot product, without biases."""

    def fit(self, train: Interactions, seed: int) -> Model:
        random, layout = np.random.default_rng(seed), Layout(self.factors, biased=False)
        link = Link.linear(train.values)
        batches = Batches.shuffled(random, train, self.factors)
        tables = _initial_tables(random, layout, train)
        rule = layout.rule(LEFT, self.factor_step(link.gain))
        batches.descend(
            link, batches.targets(link, train.values), tables, (rule, rule), self.epochs
        )
        return score_model(layout, *tables, link.offset)


class BMF(BiasedFactors):
    """Biases and a dot product, through a sigmoid that spans the ratings' range."""

    def fit(self, train: Interactions, seed: int) -> Model:
        random, link = np.random.default_rng(seed), Link.sigmoid(train.values)
        batches = Batches.shuffled(random, train, self.factors)
        scores = learn_biased_scores(self, random, train, batches, link, train.values)
        return rating_model(link, scores)


def learn_biased_scores(
    algorithm: BiasedFactors,
    random: np.random.Generator,
    train: Interactions,
    batches: Batches,
    link: Link,
    ratings: Floats,
) -> FactorModel:
    """Biases and factors whose scores, through `link`, predict a rating for each row."""
    layout = Layout(algorithm.factors)
    tables = _initial_tables(random, layout, train)
    rules = algorithm.rule(LEFT, link.gain), algorithm.rule(RIGHT, link.gain)
    batches.descend(link, batches.targets(link, ratings), tables, rules, algorithm.epochs)
    return score_model(layout, *tables, link.offset)


def _initial_tables(
    random: np.random.Generator, layout: Layout, train: Interactions, deviation: float = 0.1
) -> tuple[Floats32, Floats32]:
    return (
        layout.on_side(layout.random(random, train.n_users, deviation), LEFT),
        layout.on_side(layout.random(random, train.n_items, deviation), RIGHT),
    )


class BiasedMF(RatingFactors):
    """A linear biased factorisation that finds its own number of epochs, on any rating scale.

    Ratings are standardised. Biases start at their regularised least-squares values, so
    stopping at once gives a sound baseline. Once validation rows have shown the best
    number of epochs, the model is trained that long on all rows.
    """

    factors: Annotated[int, Range(2, 128, log=True)] = Field(30, ge=1)
    """The length of each user's and item's vector."""
    epochs: int = Field(100, ge=1)
    """The most passes over the ratings."""
    learning_rate: float = Field(0.02, gt=0)
    """The size of a step."""
    regularisation: Annotated[float, Range(0.003, 0.3, log=True)] = Field(0.06, ge=0)
    """The L2 penalty on a vector, applied whenever a rating uses it."""
    shrinkage: Annotated[float, Range(0.1, 30, log=True)] = Field(1.5, ge=0)
    """A further L2 penalty, applied once an epoch, which holds rare users and items back."""
    validation_share: float = Field(0.1, ge=0, le=0.5)
    """The share of rows in a validation fold. With 0, every epoch runs."""
    patience: int = Field(20, ge=1)
    """How many epochs without a better validation error end the search."""

    def fit(self, train: Interactions, seed: int) -> Model:
        random, layout = np.random.default_rng(seed), Layout(self.factors)
        mean = float(train.values.mean())
        deviations = train.values - mean
        scale = max(deviations.std(), np.abs(deviations).max() / _LARGEST_STANDARD_RATING)
        standard = replace(train, values=deviations / (scale or 1))
        epochs = self._best_epochs(random, standard)
        users, items = next(islice(self._training(random, standard), epochs, None))
        users[:, : layout.bias_column(LEFT) + 1] *= scale
        items[:, layout.bias_column(RIGHT)] *= scale
        return score_model(layout, users, items, mean)

    def _best_epochs(self, random: np.random.Generator, rows: Interactions) -> int:
        fold_size = int(self.validation_share * len(rows))
        if not fold_size:
            return self.epochs
        folds = permutation(random, len(rows)) // fold_size
        count = min(len(rows) // fold_size, _MOST_FOLDS, -(-_ENOUGH_VALIDATION_ROWS // fold_size))
        curves = [self._validation_errors(random, rows, folds == fold) for fold in range(count)]
        best_error, best_epochs = np.inf, 0
        for epochs, error in enumerate(map(sum, zip(*curves, strict=True))):
            if not np.isfinite(error):
                raise Diverged("the validation error is not finite; try a lower learning rate")
            if error < best_error:
                best_error, best_epochs = error, epochs
            if epochs in (self.epochs, best_epochs + self.patience):
                break
        return best_epochs

    def _validation_errors(
        self, random: np.random.Generator, rows: Interactions, held_out: Mask
    ) -> Iterator[float]:
        validation = rows.take(held_out)
        for tables in self._training(random, rows.take(~held_out)):
            yield _squared_error(*tables, validation.users, validation.items, validation.values)

    def _training(
        self, random: np.random.Generator, rows: Interactions
    ) -> Iterator[tuple[Floats32, Floats32]]:
        """The users' and items' tables after no epoch, one epoch, and so on."""
        layout, link = Layout(self.factors), Link(LINEAR)
        tables = _initial_tables(random, layout, rows, _SMALL_DEVIATION)
        biases, bias_penalties = self_regularised_biases(rows)
        bias_rate = _BIAS_RATE_RATIO * self.learning_rate
        factor_decay = np.exp(-self.learning_rate * self.shrinkage)
        rules, decays = [], []
        for side in (LEFT, RIGHT):
            tables[side][:, layout.bias_column(side)] = biases[side]
            rules.append(layout.rule(side, self.factor_step(link.gain), (1, bias_rate)))
            bias_decay = np.exp(-bias_rate * bias_penalties[side])
            decays.append(layout.rule(side, (factor_decay, 0), (bias_decay, 0)))
        batches = Batches.shuffled(random, rows, self.factors)
        targets = batches.targets(link, rows.values)
        while True:
            yield tables
            for table, decay in zip(tables, decays, strict=True):
                _decay(table, decay)
            batches.descend(link, targets, tables, (rules[LEFT], rules[RIGHT]), epochs=1)


@kernel
def _decay(table: Floats32, rule: Floats32) -> None:
    for row in range(len(table)):
        for column in range(0, table.shape[1], WIDTH):
            store(table, row, column, load(rule, KEEP, column) * load(table, row, column))


@kernel
def _squared_error(
    user_table: Floats32, item_table: Floats32, users: Codes, items: Codes, ratings: Floats
) -> float:
    error = 0.0
    for row in range(len(users)):
        error += (ratings[row] - dot(user_table, users[row], item_table, items[row])) ** 2
    return error
