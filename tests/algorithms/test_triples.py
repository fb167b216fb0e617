import itertools

import numpy as np
import pytest
from scipy.stats import chisquare

from cfmeta.algorithms.kernels.triples import (
    OTHER,
    OWN,
    USER,
    build_sampler,
    draw_triples,
    empty_batch,
)
from cfmeta.datasets.interactions import Interactions
from tests.synthetic import random_ratings

SAMPLINGS = ["uniform", "popularity"]


def weights(counts, sampling):
    return counts if sampling == "popularity" else np.ones_like(counts)


@pytest.mark.parametrize(("users", "others"), list(itertools.product(SAMPLINGS, repeat=2)))
def test_triples_follow_the_distribution_of_redrawing(users, others):
    owns = np.array(
        [
            [1, 0, 0, 0, 0, 0, 0],
            [1, 1, 1, 1, 1, 1, 1],
            [1, 1, 1, 0, 1, 1, 1],
            [0, 1, 0, 0, 1, 0, 1],
            [1, 1, 0, 0, 0, 1, 0],
        ]
    )
    user_chances = weights(owns.sum(axis=1), users) * ~owns.all(axis=1)
    other_weights = (1 - owns) * weights(owns.sum(axis=0), others)
    expected = np.einsum(
        "u,ui,uj->uij",
        user_chances / user_chances.sum(),
        owns / owns.sum(axis=1, keepdims=True),
        other_weights / np.maximum(other_weights.sum(axis=1, keepdims=True), 1),
    )

    size = 200_000
    batch = empty_batch(size)
    sampler = build_sampler(Interactions.from_codes(*owns.nonzero()), users, others)
    draw_triples(sampler, np.uint64(0), batch, size)
    counts = np.zeros(expected.shape)
    np.add.at(counts, (batch[USER], batch[OWN], batch[OTHER]), 1)
    assert not counts[expected == 0].any()
    assert chisquare(counts[expected > 0], size * expected[expected > 0]).pvalue > 1e-3


@pytest.mark.parametrize("others", SAMPLINGS)
@pytest.mark.parametrize("density", [0.03, 0.3, 3])
@pytest.mark.parametrize("seed", range(3))
def test_cells_hold_each_free_slot_exactly_once(others, density, seed):
    train = random_ratings(seed, 50, 90, density).compact.rows
    sampler = build_sampler(train, "uniform", others)
    for user, (_, _, free_slots, first_cell, size) in enumerate(sampler.profiles.astype(int)):
        cell, offset = np.divmod(np.arange(free_slots), max(size, 1))
        start, length, second_start = sampler.cells[first_cell + cell].astype(int).T
        slots = np.where(offset < length, start + offset, second_start + offset - length)
        is_own = np.isin(sampler.item_pool, train.items[train.users == user])
        assert sorted(slots) == np.flatnonzero(~is_own).tolist()


def test_a_batch_continues_where_the_last_one_stopped():
    sampler = build_sampler(random_ratings().compact.rows, "uniform", "uniform")
    whole, second_half = empty_batch(200), empty_batch(100)
    draw_triples(sampler, np.uint64(7), whole, 200)
    draw_triples(sampler, np.uint64(7 + 2 * 100), second_half, 100)
    np.testing.assert_array_equal(whole[:, 100:], second_half)
