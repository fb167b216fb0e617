import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from cfmeta.algorithms import slim as slim_module
from cfmeta.algorithms.ease import EASE
from cfmeta.algorithms.kernels.dense_inverse import invert_in_place
from cfmeta.algorithms.kernels.elimination import eliminate
from cfmeta.algorithms.kernels.gram import item_gram
from cfmeta.algorithms.kernels.sparse_rows import Addends, SparseRows
from cfmeta.algorithms.knn import ItemKNN, UserKNN
from cfmeta.algorithms.models.product import ProductModel
from cfmeta.algorithms.rp3beta import RP3beta
from cfmeta.algorithms.slim import SLIM
from cfmeta.algorithms.state import from_state, to_state
from cfmeta.datasets.interactions import Interactions
from tests.synthetic import random_ratings

SHAPES = {
    "dense": (60, 40, 0.3),
    "dense and wide": (70, 150, 0.3),
    "many neighbours": (60, 600, 0.3),
    "sparse": (700, 450, 0.007),
    "sparse and wide": (400, 900, 0.006),
}


def make(shape):
    return random_ratings(0, *SHAPES[shape]).compact.rows


@pytest.fixture(params=SHAPES)
def train(request):
    return make(request.param)


def binary(train):
    return train.matrix(np.ones(len(train))).toarray()


def scores_of(algorithm, train):
    return algorithm.fit(train, 0).score_users(np.arange(train.n_users, dtype=np.int32))


def assert_votes(scores, expected, **tolerance):
    expected = np.where(expected > 0, expected, np.nan)
    np.testing.assert_allclose(scores, expected, **{"rtol": 1e-4, **tolerance})


def keep_top(similarities, k):
    similarities = similarities * (1 - np.eye(len(similarities)))
    dropped = np.argsort(-similarities, axis=1, kind="stable")[:, k:]
    np.put_along_axis(similarities, dropped, 0, axis=1)
    return similarities


def naive_neighbours(x, knn):
    # In float32, so that the same values tie.
    overlaps, counts = (x @ x.T).astype(np.float32), x.sum(axis=1)
    if knn.similarity == "jaccard":
        norms = np.add.outer(counts, counts).astype(np.float32) - overlaps
    else:
        powers = (1 - knn.asymmetry, knn.asymmetry)
        norms = np.outer(*((counts**power).astype(np.float32) for power in powers))
    return keep_top(overlaps / (norms + np.float32(knn.shrinkage)), knn.neighbours)


def naive_ease(x, regularisation):
    inverse = np.linalg.inv(x.T @ x + regularisation * np.eye(x.shape[1]))
    weights = -inverse / np.diag(inverse)
    np.fill_diagonal(weights, 0)
    return x @ weights


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"neighbours": 7, "shrinkage": 0},
        {"neighbours": 120, "asymmetry": 0.2},
        {"neighbours": 5, "similarity": "jaccard", "shrinkage": 2},
    ],
)
def test_knn_matches_dense_matrices(train, settings):
    x, by_items, by_users = binary(train), ItemKNN(**settings), UserKNN(**settings)
    lists = naive_neighbours(x.T, by_items)
    assert_votes(scores_of(by_items, train), x @ lists.T)
    assert_votes(scores_of(ItemKNN(**settings, chosen_by="voter"), train), x @ lists)
    assert_votes(scores_of(by_users, train), naive_neighbours(x, by_users) @ x)


@pytest.mark.parametrize("settings", [{"neighbours": 7}, {"similarity": "jaccard"}])
def test_user_knn_past_its_limit_is_exact_while_all_holders_are_proposed(train, settings):
    x, knn = binary(train), UserKNN(exact_limit=0, **settings)
    assert_votes(scores_of(knn, train), naive_neighbours(x, knn) @ x)
    assert knn.fit(train, 0).note == ""


def test_user_knn_compares_proposed_users_in_full():
    train, users = make("dense"), np.arange(60, dtype=np.int32)
    x, knn = binary(train), UserKNN(neighbours=5, exact_limit=59, proposals=8)
    model = knn.fit(train, 0)
    assert "an item proposes 8 of its users" in model.note
    assert np.diff(model.left.sampled.holders.rows.starts).mean() < 9 < train.item_counts.mean()
    lists = model.left.locate(users)[0].matrix().toarray()
    assert ((lists > 0).sum(axis=1) == 5).all()
    assert_votes(lists[lists > 0], naive_neighbours(x, UserKNN())[lists > 0])
    # Five users taken at random would hold a twelfth of the true neighbours.
    assert (lists[naive_neighbours(x, knn) > 0] > 0).mean() > 0.5
    assert_votes(model.score_users(users[::-7]), (lists @ x)[::-7])
    assert_votes(model.score_histories(train), lists @ x)
    np.testing.assert_allclose(model.score_sparsely(users).matrix().toarray(), lists @ x, 1e-5)
    assert model.score_users(users[:0]).shape == (0, train.n_items)
    assert_votes(from_state(*to_state(model)).score_users(users), lists @ x)
    at_the_limit = UserKNN(neighbours=5, exact_limit=60, proposals=8)
    assert_votes(scores_of(at_the_limit, train), naive_neighbours(x, knn) @ x)


@pytest.mark.filterwarnings("ignore")
def test_item_knn_matches_implicit_on_unseen_items():
    from implicit.nearest_neighbours import CosineRecommender

    train = make("dense")
    x, peer = binary(train), CosineRecommender(K=train.n_items, num_threads=1)
    peer.fit(csr_matrix(x), show_progress=False)
    scores = scores_of(ItemKNN(shrinkage=0, asymmetry=0.5), train)
    assert_votes(scores[x == 0], (x @ peer.similarity)[x == 0])


def test_rp3beta_is_a_random_walk(train):
    x = binary(train)
    to_items, to_users = x / x.sum(axis=1, keepdims=True), x.T / x.sum(axis=0)[:, None]
    walks = to_users**0.8 @ to_items**0.8 / x.sum(axis=0) ** 0.4
    scores = scores_of(RP3beta(neighbours=1000, alpha=0.8, beta=0.4), train)
    assert_votes(scores, x @ keep_top(walks, 1000))

    # Rounding decides near ties, so compare what each item's kept votes add up to.
    for chooser, votes in (("voter", walks), ("candidate", walks.T)):
        model = RP3beta(neighbours=3, alpha=0.8, beta=0.4, chosen_by=chooser).fit(train, 0)
        kept = model.right.rows
        voters = np.repeat(np.arange(train.n_items), np.diff(kept.starts))
        sums = np.bincount(voters if chooser == "voter" else kept.codes, kept.values, len(votes))
        np.testing.assert_allclose(sums, keep_top(votes, 3).sum(axis=1), rtol=1e-4)


@pytest.mark.parametrize("regularisation", [1, 250])
def test_ease_matches_a_float64_inverse(train, regularisation):
    scores = scores_of(EASE(regularisation=regularisation), train)
    expected = naive_ease(binary(train), regularisation)
    np.testing.assert_allclose(np.nan_to_num(scores), expected, atol=3e-5)


@pytest.mark.parametrize("size", [1, 40, 1025, 1300])
def test_the_dense_inverse_is_numpys(size):
    owns = np.random.default_rng(0).random((2 * size, size)) < 0.3
    matrix = owns.T.astype(float) @ owns + np.eye(size)
    upper, expected = np.triu(matrix).astype(np.float32), np.linalg.inv(matrix)
    assert not invert_in_place(-upper)
    assert invert_in_place(upper)
    np.testing.assert_allclose(np.triu(-upper), np.triu(expected), atol=1e-4 * expected.max())


def test_sparse_data_is_mostly_eliminated_before_lapack():
    gram = item_gram(make("sparse"), 10_000)
    factors = eliminate(gram.overlaps, gram.diagonal + 1, 64)
    assert len(factors.pivots) >= 128
    assert len(factors.pivots) + len(factors.core) == len(gram.members)


@pytest.mark.parametrize("kind", [EASE, SLIM])
def test_max_items_models_the_most_popular_and_says_so(kind):
    train = make("sparse")
    kept = np.sort(np.argsort(-train.item_counts, kind="stable")[:100])
    alone = train.take(np.isin(train.items, kept)).compact
    scores = scores_of(kind(max_items=100), train)

    assert np.isnan(np.delete(scores, kept, axis=1)).all()
    assert np.isnan(scores[alone.user_codes < 0]).all()
    expected = scores_of(kind(), alone.rows)
    np.testing.assert_allclose(scores[alone.user_codes >= 0][:, kept], expected, atol=1e-6)
    assert f"100 most popular of {train.n_items}" in kind(max_items=100).fit(train, 0).note
    assert kind().fit(train, 0).note == ""


def test_ease_needs_no_cap_with_few_users():
    train = make("dense and wide")
    capped = EASE(max_items=train.n_users)
    assert capped.fit(train, 0).note == ""
    np.testing.assert_array_equal(scores_of(capped, train), scores_of(EASE(), train))


@pytest.mark.parametrize(
    ("shape", "ridge", "lasso"),
    [
        ("dense", 1, 0.1),
        ("many neighbours", 200, 0),
        ("many neighbours", 2, 0.5),
        ("sparse", 5, 0.5),
    ],
)
@pytest.mark.parametrize("by_residuals", [False, True])
def test_slim_matches_scikit_learn(shape, ridge, lasso, by_residuals, monkeypatch):
    from sklearn.linear_model import ElasticNet

    monkeypatch.setattr(slim_module, "_suits_residuals", lambda _: by_residuals)
    train = make(shape)
    x, total = binary(train), ridge + lasso
    scores = scores_of(SLIM(regularisation=ridge, sparsity=lasso, tolerance=1e-7), train)
    for item in range(0, 40, 4):
        others = np.delete(x, item, axis=1)
        peer = ElasticNet(
            alpha=total / len(x),
            l1_ratio=max(lasso / total, 1e-12),
            positive=True,
            fit_intercept=False,
            tol=1e-9,
            max_iter=50_000,
        )
        expected = peer.fit(others, x[:, item]).predict(others)
        np.testing.assert_allclose(np.nan_to_num(scores[:, item]), expected, atol=1e-4)


@pytest.mark.parametrize("neighbours", [None, 700])
def test_slim_matches_scikit_learn_where_few_users_have_long_profiles(neighbours):
    from sklearn.linear_model import ElasticNet

    x = 1.0 * (np.random.default_rng(0).random((6, 700)) < 0.5)
    x = x[:, x.any(axis=0)]
    train = Interactions.from_codes(*np.nonzero(x))
    slim = SLIM(regularisation=200, tolerance=1e-5, neighbours=neighbours)
    weights = slim.fit(train, 0).right.rows.transposed()
    assert np.median(np.diff(weights.starts)) > 200
    for item in range(0, 40, 4):
        peer = ElasticNet(200.5 / 6, l1_ratio=0.5 / 200.5, positive=True, fit_intercept=False)
        expected = peer.set_params(tol=1e-9).fit(np.delete(x, item, axis=1), x[:, item]).coef_
        own = slice(weights.starts[item], weights.starts[item + 1])
        found = np.bincount(weights.codes[own], weights.values[own], train.n_items)
        np.testing.assert_allclose(np.delete(found, item), expected, atol=1e-5)


@pytest.mark.parametrize("max_items", [None, 333])
def test_slims_two_solvers_agree(max_items, monkeypatch):
    # Two groups of users without a common item, so that half of the scores have no evidence.
    owns = np.kron(np.eye(2), np.random.default_rng(0).random((30, 250)) < 0.3)
    train = Interactions.from_codes(*np.nonzero(owns)).compact.rows
    slim = SLIM(sparsity=0, tolerance=1e-5, max_items=max_items)
    assert slim_module._suits_residuals(train)
    scores, note = scores_of(slim, train), slim.fit(train, 0).note
    monkeypatch.setattr(slim_module, "_suits_residuals", lambda _: False)
    np.testing.assert_allclose(scores, scores_of(slim, train), atol=1e-4)
    assert note == slim.fit(train, 0).note


def test_slim_with_one_neighbour_is_a_shrunk_simple_regression():
    train = Interactions.from_codes([0, 0, 0, 1, 1, 2, 2, 3], [0, 1, 2, 0, 1, 0, 1, 1])
    scores = scores_of(SLIM(regularisation=2, sparsity=0.5, neighbours=1), train)
    # Item 0 keeps item 1, which has 4 users and shares 3; user 0's item 2 adds nothing.
    np.testing.assert_allclose(scores[[0, 3], 0], (3 - 0.5) / (4 + 2), rtol=1e-6)


RANKERS = [ItemKNN, UserKNN, RP3beta, EASE, SLIM]


@pytest.mark.parametrize("kind", RANKERS)
def test_an_item_without_evidence_cannot_be_scored(kind):
    train = Interactions.from_codes([0, 0, 1, 2, 3], [0, 1, 0, 2, 2])
    scores = scores_of(kind(), train)
    assert scores[1, 1] > 0
    assert np.isnan(scores[1, 2])


def test_results_do_not_depend_on_what_ran_before():
    variants = [
        ItemKNN(neighbours=5),
        ItemKNN(neighbours=50),
        UserKNN(neighbours=50),
        UserKNN(neighbours=50, shrinkage=1),
        SLIM(),
        EASE(regularisation=5),
        EASE(),
        EASE(max_items=50),
        SLIM(max_items=50),
    ]
    train = make("sparse")
    for variant in variants:
        np.testing.assert_array_equal(scores_of(variant, train), scores_of(variant, make("sparse")))


@pytest.mark.parametrize("kind", [ItemKNN, UserKNN, RP3beta])
def test_memory_stays_sparse(kind):
    users = np.repeat(np.arange(60_000), 2)
    items = np.random.default_rng(0).integers(0, 30_000, len(users))
    train = Interactions.from_codes(users, items).compact.rows
    scores_of(kind(), make("dense"))
    tracemalloc.start()
    kind().fit(train, 0).score_users(np.arange(10, dtype=np.int32))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize("binary", [False, True])
def test_a_product_of_full_and_sparse_rows_matches_numpy(binary):
    random = np.random.default_rng(0)
    left = random.random((40, 30)) * (random.random((40, 30)) < np.linspace(0, 1, 40)[:, None])
    right = 1.0 * (random.random((30, 101)) < random.choice([0.02, 0.5], (30, 1)))
    right *= 1 if binary else random.random(right.shape)
    first, second = (
        SparseRows.of(rows.indptr, rows.indices, rows.data, rows.shape[1])
        for rows in map(csr_matrix, (left, right))
    )
    model, users = ProductModel(first, Addends.of(second), None), np.arange(40, dtype=np.int32)
    assert bool(len(model.right.marks)) == binary
    np.testing.assert_allclose(np.nan_to_num(model.score_users(users)), left @ right, rtol=1e-5)
    np.testing.assert_allclose(model.score_sparsely(users).matrix().toarray(), left @ right, 1e-5)
