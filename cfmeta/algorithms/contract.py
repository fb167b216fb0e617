"""The tests that every algorithm must pass, for pytest.

class TestMine(AlgorithmContract):
    algorithm = Mine(factors=8)
"""

import json
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cfmeta.algorithms.base import Algorithm, Model, Size
from cfmeta.algorithms.state import NoState, from_state, to_state
from cfmeta.algorithms.training import train_model
from cfmeta.arrays import Array, Codes
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Skipped
from cfmeta.threads import map_blocks, use_threads

_USERS, _ITEMS = 80, 24


def _two_tastes() -> tuple[Interactions, Array, Array]:
    """Half-star ratings of two groups who each love their own half of the items.

    Returns the ratings, and users × items masks of what was rated and of what would be loved.
    """
    random = np.random.default_rng(0)
    loved = (np.arange(_USERS) % 2)[:, None] == np.arange(_ITEMS) % 2
    rated = random.random(loved.shape) < np.where(loved, 0.7, 0.45)
    users, items = np.nonzero(rated)
    ratings = np.where(loved[users, items], 4.0, 1.0) + random.integers(0, 3, len(users)) / 2
    rows = Interactions.from_codes(users, items, ratings)
    # A tenth of the pairs were rated before, a month earlier.
    again = np.repeat(np.arange(len(users)), 1 + (random.random(len(users)) < 0.1))
    rows, days = rows.take(again), random.integers(30, 100, len(users))[again]
    times = 86400.0 * (days - 30 * (np.diff(again, append=-1) == 0))
    events = replace(rows.events, times=times, links=_links(_USERS))
    return events.merged(), rated, loved


def _links(n_users: int) -> Codes:
    """For social algorithms: each user follows the next five of their own group."""
    sources, steps = np.divmod(np.arange(5 * n_users, dtype=np.int32), 5)
    links = np.column_stack((sources, sources + 2 * steps + 2))
    return links[links[:, 1] < n_users]


def _codes(count: int) -> Codes:
    return np.arange(count, dtype=np.int32)


class AlgorithmContract:
    """Subclass this under a name that starts with `Test`, and set `algorithm`."""

    algorithm: ClassVar[Algorithm]
    personalised: ClassVar[bool] = True
    """Set to False if the algorithm is not meant to tell two groups' tastes apart."""

    def _train(self) -> Interactions:
        ratings = _two_tastes()[0]
        return ratings if self.algorithm.task == "rating" else ratings.take(ratings.values > 3)

    def _fit(self) -> Model:
        return self.algorithm.fit(self._train(), 1)

    def test_scores_are_a_float32_block_without_infinities(self) -> None:
        scores = self._fit().score_users(_codes(5))
        assert scores.shape == (5, _ITEMS)
        assert scores.dtype == np.float32
        assert scores.flags.c_contiguous
        assert not np.isinf(scores).any()
        assert not np.isnan(scores).all()

    def test_the_same_seed_gives_the_same_scores(self) -> None:
        train = self._train()
        # The second fit may reuse shared work; the third may not.
        fits = [self.algorithm.fit(rows, 1) for rows in (train, train, self._train())]
        for model in fits[1:]:
            assert_array_equal(
                model.score_users(_codes(_USERS)), fits[0].score_users(_codes(_USERS))
            )

    def test_scores_do_not_depend_on_the_batch(self) -> None:
        model, some = self._fit(), np.array([7, 3, 41, 3], np.int32)
        expected = model.score_users(_codes(_USERS))[some]
        assert_allclose(model.score_users(some), expected, rtol=1e-4, atol=1e-5)

    def test_pairs_agree_with_blocks(self) -> None:
        model = self._fit()
        users, items = np.random.default_rng(0).integers(
            0, [[_USERS], [_ITEMS]], (2, 300), np.int32
        )
        expected = model.score_users(_codes(_USERS))[users, items]
        assert_allclose(model.score_pairs(users, items), expected, rtol=1e-4, atol=1e-5)

    def test_a_block_is_the_callers_to_change(self) -> None:
        model = self._fit()
        scores = model.score_users(_codes(_USERS))
        expected = scores.copy()
        scores[:] = -1
        assert_array_equal(model.score_users(_codes(_USERS)), expected)

    def test_fitting_leaves_the_data_unchanged(self) -> None:
        train, untouched = self._train(), self._train()
        self.algorithm.fit(train, 1).score_users(_codes(_USERS))
        for column in ("users", "items", "values", "times", "links"):
            assert_array_equal(getattr(train, column), getattr(untouched, column))
            assert_array_equal(getattr(train.events, column), getattr(untouched.events, column))

    def test_cold_users_and_items_change_nothing_and_raise_nothing(self) -> None:
        train = self._train()
        wider = replace(train, n_users=_USERS + 2, n_items=_ITEMS + 2)
        trained = train_model(self.algorithm, wider, 1)
        scores = trained.score_users(_codes(_USERS + 2))
        assert_array_equal(scores[:_USERS, :_ITEMS], self._fit().score_users(_codes(_USERS)))
        assert not np.isinf(scores).any()

    def test_awkward_data_is_fitted_or_skipped(self) -> None:
        everything = np.nonzero(np.ones((3, 4)))
        for users, items in (everything, ([0, 0, 0, 1], [0, 1, 2, 0]), ([0, 1], [0, 1])):
            ratings = np.resize([0.0, -1.5, 2.0], len(users))
            train = Interactions.from_codes(np.array(users), np.array(items), ratings)
            try:
                scores = self.algorithm.fit(train, 1).score_users(_codes(train.n_users))
            except Skipped:
                continue
            assert scores.shape == (train.n_users, train.n_items)
            assert not np.isinf(scores).any()

    def test_parameters_survive_json(self) -> None:
        settings = self.algorithm.model_dump(mode="json")
        assert type(self.algorithm).model_validate(settings) == self.algorithm

    def test_cost_is_a_positive_guess(self) -> None:
        cost = self.algorithm.cost(Size(users=1000, items=500, rows=20_000))
        assert cost.seconds > 0
        assert cost.bytes >= 0

    def test_unseen_items_of_a_users_own_group_come_first(self) -> None:
        self._assert_own_group_first(self._fit().score_users(_codes(_USERS)), slice(None))

    def test_a_new_history_gets_its_own_groups_items_first(self) -> None:
        train, new = self._train(), slice(_USERS - 16, None)
        model = self.algorithm.fit(train.take(train.users < new.start).compact.rows, 1)
        self._assert_own_group_first(
            _score_or_skip(model, train.of_users(_codes(_USERS)[new])), new
        )

    def test_a_historys_scores_do_not_depend_on_the_batch(self) -> None:
        model, train, some = self._fit(), self._train(), np.array([7, 3, 41, 3])
        scores = _score_or_skip(model, train.of_users(some))
        assert scores.shape == (len(some), _ITEMS)
        assert scores.dtype == np.float32
        assert_allclose(scores, model.score_histories(train)[some], rtol=1e-3, atol=1e-4)
        without_first = model.score_histories(train.take(train.users > 0))
        assert not np.isinf(without_first).any()

    def test_a_model_with_state_is_restored_from_it(self) -> None:
        model = self._fit()
        try:
            tree, arrays = to_state(model)
        except NoState:
            pytest.skip("the model is saved as its training rows")
        copies = {name: array.copy() for name, array in arrays.items()}
        restored = from_state(json.loads(json.dumps(tree, allow_nan=False)), copies)
        assert_array_equal(restored.score_users(_codes(_USERS)), model.score_users(_codes(_USERS)))

    def test_threads_change_no_score(self) -> None:
        users = _codes(_USERS)

        def scores(count: int) -> Array:
            with use_threads(count):
                model = self.algorithm.fit(self._train(), 1)
                size = 8 if model.thread_safe else _USERS
                return np.vstack(
                    map_blocks(lambda own: model.score_users(users[own]), _USERS, size)
                )

        assert_array_equal(scores(3), scores(1))

    def _assert_own_group_first(self, scores: Array, users: slice) -> None:
        if not self.personalised:
            pytest.skip("the algorithm is not personalised")
        rated, loved = (mask[users] for mask in _two_tastes()[1:])
        scores = np.nan_to_num(scores, nan=-np.inf)
        ahead = scores[:, :, None] > scores[:, None, :]
        compared = (loved & ~rated)[:, :, None] & (~loved & ~rated)[:, None, :]
        assert ahead[compared].mean() > 0.75


def _score_or_skip(model: Model, histories: Interactions) -> Array:
    try:
        return model.score_histories(histories)
    except Skipped as reason:
        pytest.skip(str(reason))
