"""The scores γ of neighbours. The first paragraph of a docstring describes one to users."""

import functools
from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from cfmeta.arrays import Array, Floats, Floats32, Indices
from cfmeta.errors import Skipped
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.splits import Fold, validation_fold
from cfmeta.seeds import derive_seed
from cfmeta.users.clarity import uniform_clarity
from cfmeta.users.comparisons import compare_with_all, count_agreements, two_steps
from cfmeta.users.evidence import Evidence
from cfmeta.users.neighbourhood import NOBODY, Gamma, Neighbourhood, nearest, once
from cfmeta.users.neighbours import Sweep
from cfmeta.users.registry import GAMMAS
from cfmeta.users.sample import UserSample

SIGNIFICANT_OVERLAP = 50
ENOUGH_RATERS = 10
TOLERANCE = 0.25
"""Two ratings agree if they are within this share of the scale: one star of five."""


def find_gamma(name: str, near: Neighbourhood) -> Gamma:
    """One of `GAMMAS`, or any user predictor."""
    return GAMMAS[name](near) if name in GAMMAS else _ranked(near.evidence.values_of(name))


def _ranked(values: Floats) -> Gamma:
    """Values of any scale and sign become ranks in (0, 1], which compare with similarities."""
    return Gamma.of_users(rankdata(values) / len(values), values)


def _ratio(parts: Array, wholes: Array, otherwise: Array | float) -> Floats:
    return np.where(wholes > 0, parts / np.maximum(wholes, 1e-300), otherwise)


@once
def mutual_information(near: Neighbourhood) -> Gamma:
    """Of the neighbour: Σ_w p(w|v) log(p(w|v) / p(v)p(w)), with p(w|v) = Σ_i p(w|i) p(i|v)."""
    n = near.rows.n_users
    sums = np.zeros(n)
    models = (two_steps(near.profiles, near.raters, user, sums) for user in range(n))
    return _ranked(np.array([uniform_clarity(model, n) for model in models]) + np.log2(n))


@once
def _agreements(near: Neighbourhood) -> tuple[Indices, Indices]:
    tolerance = TOLERANCE * near.rating_range * (1 + 1e-9)
    return count_agreements(near.profiles, np.array(near.rows.values), nearest(near), tolerance)


def _profile_trust(near: Neighbourhood, agreed: Indices, asked: Indices) -> Floats:
    if not asked.any():
        raise Skipped("no user has a neighbour")
    per_user = near.evidence.per_user
    return _ratio(per_user(agreed), per_user(asked), agreed.sum() / asked.sum())


def profile_trust(near: Neighbourhood) -> Gamma:
    """Of the neighbour: the share of their ratings that agree with those of users they serve."""
    return Gamma.of_users(_profile_trust(near, *_agreements(near)))


def item_trust(near: Neighbourhood) -> Gamma:
    """Of neighbour and item: profile-level trust on that item, or on all if it has no record."""
    rows, (agreed, asked) = near.rows, _agreements(near)
    trust = _ratio(agreed, asked, _profile_trust(near, agreed, asked)[rows.users])
    scores = trust[rows.item_order].astype(np.float32)
    summary = near.evidence.per_user(trust) / rows.user_counts, float(trust.mean())
    return Gamma(scores, lambda: summary, by_item=True)


@once
def expertise(near: Neighbourhood) -> Gamma:
    """Of the neighbour: the share of others' ratings that agree; items with few count less."""
    rows, per_user = near.rows, near.evidence.per_user
    # One number line holds each item's ratings, far from the next item's.
    places = rows.items * 2.0 + (rows.values - rows.values.min()) / near.rating_range
    ordered, reach = np.sort(places), TOLERANCE + 1e-7
    agreed = np.searchsorted(ordered, places + reach) - np.searchsorted(ordered, places - reach) - 1
    raters = rows.item_counts[rows.items]
    credit = per_user(agreed * np.minimum(raters / ENOUGH_RATERS, 1))
    return Gamma.of_users(_ratio(credit, per_user(raters - 1), 0))


def trustworthiness(near: Neighbourhood) -> Gamma:
    """Of the neighbour: |correlation| with the items' means, reduced below 50 ratings."""
    rows, per_user = near.rows, near.evidence.per_user
    item_means = np.bincount(rows.items, rows.values) / rows.item_counts
    own, common = near.deviations, item_means[rows.items] - rows.values.mean()
    spread = np.sqrt(per_user(own**2) * per_user(common**2))
    fit = _ratio(np.abs(per_user(own * common)), spread * (spread > 1e-9 * near.rating_range**2), 0)
    return Gamma.of_users(np.minimum(rows.user_counts / SIGNIFICANT_OVERLAP, 1) * fit)


@once
def global_trust_deviation(near: Neighbourhood) -> Gamma:
    """Of the neighbour: the mean trust deviation with their own nearest users."""
    trust, values = trust_deviation(near).of_neighbours, np.zeros(near.rows.n_users)
    for user, row in enumerate(nearest(near)):
        if len(neighbours := row[row != NOBODY]):
            values[user] = trust(user)[neighbours].mean()
    return Gamma.of_users(values)


@once
def training_performance(near: Neighbourhood) -> Gamma:
    """Of the neighbour: how well Resnick's method predicts a fifth of their training ratings."""
    rows, seed = near.rows, derive_seed(near.evidence.seed, "neighbour validation")
    fold = validation_fold(Fold(rows, rows), Split(method="holdout"), seed)
    inner = Neighbourhood(Evidence(fold.train), near.options)
    sweep = Sweep(inner, k=(near.options.trust_neighbours,))
    [results] = sweep.measure(Judge(fold, Protocol(task="rating"))).values()
    errors = UserSample.of(rows.n_users).column(results["", "RMSE"])
    return _ranked(-np.nan_to_num(errors, nan=float(np.nanmedian(errors))))


def _of_pairs(near: Neighbourhood, formula: Callable[[Floats32, Floats32], Array]) -> Gamma:
    """From the items shared and the distances on them. Users who share none score 0."""

    sums = np.zeros((near.rows.n_users, 2), np.float32)

    def of_those_met(user: int) -> tuple[Array, Floats32]:
        others, counts, distances = compare_with_all(near.profiles, near.raters, user, sums)
        return others, formula(counts, distances)

    @functools.cache
    def summary() -> tuple[Floats, float]:
        # These scores are symmetric, so a user's own row holds their scores as a neighbour.
        rows = (of_those_met(user)[1] for user in range(near.rows.n_users))
        totals, pairs = np.array([(row.sum(dtype=float), (row > 0).sum()) for row in rows]).T
        return _ratio(totals, pairs, 0), float(totals.sum() / max(pairs.sum(), 1))

    return Gamma(lambda user: near.dense(*of_those_met(user)), summary)


def overlap(near: Neighbourhood) -> Gamma:
    """Of the pair: the number n of items that both have rated."""
    return _of_pairs(near, lambda counts, _: counts)


def herlocker(near: Neighbourhood) -> Gamma:
    """Of the pair: min(n, 50)/50."""
    return _of_pairs(near, lambda counts, _: np.minimum(counts / SIGNIFICANT_OVERLAP, 1))


def mclaughlin(near: Neighbourhood) -> Gamma:
    """Of the pair: max(n, 50)/50."""
    return _of_pairs(near, lambda counts, _: np.maximum(counts / SIGNIFICANT_OVERLAP, 1))


def trust_deviation(near: Neighbourhood) -> Gamma:
    """Of the pair: 1 less the mean error, as a share of the scale, with one as sole neighbour."""

    def trust(counts: Floats32, distances: Floats32) -> Array:
        return np.asarray(np.maximum(1 - distances / (counts * near.rating_range), 0))

    return _of_pairs(near, trust)
