"""Scoring users whom a model was not trained on, and the same values on any threads."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cfmeta.algorithms.base import Algorithm, Model
from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.algorithms.contract import AlgorithmContract
from cfmeta.algorithms.histories import HistoryRanker, Weighting
from cfmeta.algorithms.kernels import overlaps
from cfmeta.algorithms.state import NoState, from_state, to_state
from cfmeta.algorithms.training import train_model
from cfmeta.datasets.interactions import Interactions
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.trial import evaluate
from cfmeta.threads import use_threads
from tests.evaluation.tables import top
from tests.synthetic import dataset_of, random_ratings

TALL = random_ratings().compact.rows
WIDE = TALL.transposed
SOCIAL = ("PureSocial", "Personal")


@dataclass(frozen=True)
class ByItem(Weighting):
    is_even = False

    def weights(self, histories):
        return (1 / (1 + histories.items % 3)).astype(np.float32)


def everyone(train):
    return np.arange(train.n_users, dtype=np.int32)


def dense(rows, weights=None):
    return rows.matrix(np.ones(len(rows)) if weights is None else weights).toarray().astype(float)


def new_histories(train):
    users, items = np.nonzero(np.random.default_rng(1).random((7, train.n_items)) < 0.2)
    return Interactions.from_codes(users, items, shape=(7, train.n_items))


@pytest.fixture(params=[Weighting(), ByItem()], ids=["even", "uneven"])
def weighting(request, monkeypatch):
    monkeypatch.setattr(HistoryRanker, "weighting", lambda *_: request.param)
    return request.param


@pytest.mark.parametrize("name", list(BUILTIN))
def test_every_built_in_has_state_and_every_ranker_scores_histories(name):
    train = replace(TALL, links=np.array([[0, 1]], np.int32), times=np.arange(len(TALL)) * 1e4)
    model = BUILTIN[name]().fit(train, 0)
    restored = from_state(*to_state(model))
    if BUILTIN[name].task == "ranking" and name not in SOCIAL:
        assert_array_equal(restored.score_histories(train), model.score_histories(train))


@pytest.mark.parametrize("train", [TALL, WIDE])
@pytest.mark.parametrize("name", ["ItemKNN", "UserKNN", "RP3beta", "SLIM", "EASE"])
def test_training_users_are_one_case_of_histories(name, train, weighting):
    model = BUILTIN[name]().fit(replace(train), 0)
    assert_allclose(model.score_histories(train), model.score_users(everyone(train)), atol=2e-5)


@pytest.mark.parametrize("train", [TALL, WIDE])
def test_ease_scores_a_history_by_its_formula(train, weighting):
    owns, new = dense(train), new_histories(train)
    inverse = np.linalg.inv(owns.T @ owns + 20 * np.eye(train.n_items))
    expected = dense(new, weighting.weights(new)) @ (
        np.eye(train.n_items) - inverse / inverse.diagonal()
    )
    model = BUILTIN["EASE"](regularisation=20).fit(train, 0)
    assert_allclose(model.score_histories(new), expected, atol=2e-5)


def test_user_knn_finds_the_neighbours_of_a_history():
    owns, new = dense(TALL), dense(new_histories(TALL))
    cosines = new @ owns.T / np.sqrt(np.outer(new.sum(1), owns.sum(1)))
    model = BUILTIN["UserKNN"](neighbours=TALL.n_users, shrinkage=0).fit(TALL, 0)
    scores = np.nan_to_num(model.score_histories(new_histories(TALL)))
    assert_allclose(scores, cosines @ owns, rtol=1e-5)


def test_wrmf_solves_a_historys_least_squares(weighting):
    model, new = BUILTIN["WRMF"](alpha=5, regularisation=2).fit(TALL, 0), new_histories(TALL)
    items = model.item_vectors.astype(float)
    for shares, scores in zip(
        dense(new, weighting.weights(new)), model.score_histories(new), strict=True
    ):
        matrix = items.T * (1 + 5 * shares) @ items + 2 * np.eye(10)
        assert_allclose(scores, items @ np.linalg.solve(matrix, 6 * shares @ items), atol=3e-3)


@pytest.mark.parametrize("train", [TALL, WIDE])
def test_pure_svd_projects_a_history(train):
    basis, new = np.linalg.svd(dense(train))[2][:3], new_histories(train)
    model = BUILTIN["PureSVD"](factors=3, epochs=60).fit(train, 0)
    assert_allclose(model.score_histories(new), dense(new) @ basis.T @ basis, atol=2e-3)


@pytest.mark.parametrize("name", ["ItemKNN", "RP3beta", "RatingItemKNN", "SlopeOne"])
def test_a_user_with_the_whole_catalogue_links_no_items(name, monkeypatch):
    monkeypatch.setattr(overlaps, "_MOST_ITEMS", 10)
    users = np.append(np.repeat(np.arange(50), 2), np.full(100, 50))
    ratings = np.random.default_rng(0).integers(1, 6, 200)
    train = Interactions.from_codes(users, np.tile(np.arange(100), 2), ratings)
    model = BUILTIN[name]().fit(train, 0)
    assert model.note.endswith("over 40 of them: 1")
    scores, first = model.score_users(everyone(train)[:1])[0], everyone(train)[:1]
    unlinked = (
        model.centre.score_users(first)[0] if hasattr(model, "centre") else np.full(100, np.nan)
    )
    assert_array_equal(scores[2:], unlinked[2:])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["ALS", "PureSVD", "EASE", "SLIM", "RP3beta", "UserKNN", "SlopeOne"]
)
def test_many_blocks_on_threads_give_the_same_lists_and_measures(name):
    def run(count):
        rows = random_ratings(users=3000, items=700, density=0.04)
        task = BUILTIN[name].task
        with use_threads(count):
            items, scores = top(train_model(BUILTIN[name](), rows), rows, everyone(rows), 5)
            values = evaluate(dataset_of(rows), BUILTIN[name](), Protocol(task=task)).values
        return items.tobytes(), scores.tobytes(), values

    assert run(3) == run(1)


class Plain(Algorithm):
    def fit(self, train, seed):
        return PlainModel(dense(train))


class PlainModel(Model):
    def __init__(self, owns):
        self.scores = (owns @ owns.T @ owns).astype(np.float32)

    def score_users(self, users):
        return self.scores[users]


class TestAPluginWithOnlyFitAndScoreUsers(AlgorithmContract):
    algorithm = Plain()


def test_state_holds_plain_data_once_and_nothing_else():
    array = np.arange(3)
    value = {
        "a": [array, array],
        "b": (np.float32(0.1), float("inf"), np.True_, None),
        "c": Plain(),
    }
    tree, arrays = to_state(value)
    restored = from_state(tree, arrays)
    assert len(arrays) == 1
    assert restored["a"][0] is restored["a"][1]
    assert (repr(restored["b"]), restored["c"]) == (repr(value["b"]), Plain())
    for unfit in (print, np.array([print]), PlainModel(np.eye(2))):
        with pytest.raises(NoState):
            to_state([unfit])
    for name in ("subprocess:Popen", "os:system", "no_such_module:Thing"):
        with pytest.raises(NoState):
            from_state({"class": name, "fields": {}}, {})
