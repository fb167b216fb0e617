"""The scores γ of neighbours. The first paragraph of a docstring describes one to users."""

import functools
from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from cfmeta.arrays import Array, Floats, Floats32
from cfmeta.errors import Skipped
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.splits import Fold, validation_fold
from cfmeta.seeds import derive_seed
from cfmeta.users.clarity import clarity
from cfmeta.users.evidence import Evidence, blocks
from cfmeta.users.neighbour_sums import compare_with_all
from cfmeta.users.neighbourhood import Gamma, Neighbourhood
from cfmeta.users.neighbours import Sweep
from cfmeta.users.registry import GAMMAS
from cfmeta.users.regression import by_user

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


def _tolerance(near: Neighbourhood) -> float:
    return TOLERANCE * near.rating_range * (1 + 1e-9)


def mutual_information(near: Neighbourhood) -> Gamma:
    """Of the neighbour: Σ_w p(w|v) log(p(w|v) / p(v)p(w)), with p(w|v) = Σ_i p(w|i) p(i|v)."""
    rows, n = near.rows, near.rows.n_users
    given_user = rows.matrix(1 / rows.user_counts[rows.users])
    given_item = rows.matrix(1 / rows.item_counts[rows.items])
    models = (given_item @ given_user[part].T.toarray(order="C") for part in blocks(n, 1, 32))
    bits = np.concatenate([clarity(model, np.array(1 / n), axis=0) for model in models])
    return _ranked(bits + np.log2(n))


def _agreements(near: Neighbourhood) -> tuple[Floats, Floats]:
    """For each row: how many of the users whose neighbour its user is agree, and rated the item."""
    rows, tolerance = near.rows, _tolerance(near)
    agreed, asked = np.zeros((2, len(rows)))
    ratings = np.full(rows.n_items, np.nan)
    for user in range(rows.n_users):
        own, neighbours = slice(*rows.user_starts[user : user + 2]), near.nearest(user)
        sizes = rows.user_counts[neighbours]
        theirs = np.repeat(rows.user_starts[neighbours] - np.cumsum(sizes) + sizes, sizes)
        theirs += np.arange(len(theirs))
        ratings[rows.items[own]] = rows.values[own]
        distances = np.abs(ratings[rows.items[theirs]] - rows.values[theirs])
        agreed[theirs] += distances <= tolerance
        asked[theirs] += ~np.isnan(distances)
        ratings[rows.items[own]] = np.nan
    return agreed, asked


def _profile_trust(near: Neighbourhood, agreed: Floats, asked: Floats) -> Floats:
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
    return Gamma("item", lambda _: scores, lambda: summary)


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


def global_trust_deviation(near: Neighbourhood) -> Gamma:
    """Of the neighbour: the mean trust deviation with their own nearest users."""
    trust, values = trust_deviation(near).of_neighbours, np.zeros(near.rows.n_users)
    for user in range(len(values)):
        if len(neighbours := near.nearest(user)):
            values[user] = trust(user)[neighbours].mean()
    return Gamma.of_users(values)


def training_performance(near: Neighbourhood) -> Gamma:
    """Of the neighbour: how well Resnick's method predicts a fifth of their training ratings."""
    rows, seed = near.rows, derive_seed(near.evidence.seed, "neighbour validation")
    fold = validation_fold(Fold(rows, rows), Split(method="holdout"), seed)
    inner = Neighbourhood(Evidence(fold.train), near.options)
    sweep = Sweep(inner, k=(near.options.trust_neighbours,))
    [results] = sweep.measure(Judge(fold, Protocol(task="rating"))).values()
    errors = by_user(results["", "RMSE"], rows.n_users)
    return _ranked(-np.nan_to_num(errors, nan=float(np.nanmedian(errors))))


def _of_pairs(near: Neighbourhood, formula: Callable[[Floats32, Floats32], Array]) -> Gamma:
    """From the items shared and the distances on them. Users who share none score 0."""

    def of_neighbours(user: int) -> Floats32:
        counts, distances = compare_with_all(near.profiles, near.raters, user)
        return np.where(counts > 0, formula(counts, distances), 0).astype(np.float32)

    @functools.cache
    def summary() -> tuple[Floats, float]:
        # These scores are symmetric, so a user's own row holds their scores as a neighbour.
        rows = map(of_neighbours, range(near.rows.n_users))
        totals, pairs = np.array([(row.sum(dtype=float), np.count_nonzero(row)) for row in rows]).T
        return _ratio(totals, pairs, 0), float(totals.sum() / max(pairs.sum(), 1))

    return Gamma("pair", of_neighbours, summary)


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
        return np.maximum(1 - distances / (np.maximum(counts, 1) * near.rating_range), 0)

    return _of_pairs(near, trust)
