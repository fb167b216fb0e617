import numpy as np
import pytest
from numpy.testing import assert_allclose

from cfmeta.algorithms import graph_filters
from cfmeta.algorithms.graph_filters import GFCF, ChebyCF
from cfmeta.algorithms.kernels.graph import Graph, leading_eigenvectors
from cfmeta.datasets.interactions import Interactions
from tests.synthetic import random_ratings


def all_scores(algorithm, train):
    return algorithm.fit(train, 0).score_users(np.arange(train.n_users, dtype=np.int32))


def spectrum(train):
    """X, the items' degrees, and A's eigenvalues and eigenvectors, strongest first."""
    x = train.matrix(np.ones(len(train))).toarray()
    r = x / np.sqrt(np.outer(x.sum(axis=1), x.sum(axis=0)))
    values, vectors = np.linalg.eigh(r.T @ r)
    return x, x.sum(axis=0), values[::-1], vectors[:, ::-1]


@pytest.fixture(params=[(270, 70), (70, 270)], ids=["tall", "wide"])
def train(request):
    return random_ratings(0, *request.param, density=0.15).compact.rows


def test_gf_cf_follows_its_formula(train):
    x, degrees, values, vectors = spectrum(train)
    ideal = vectors[:, :9] @ vectors[:, :9].T
    expected = x @ (vectors * values) @ vectors.T + 0.3 * (x / degrees**0.5) @ ideal * degrees**0.5
    assert_allclose(all_scores(GFCF(factors=9), train), expected, atol=1e-4)


@pytest.mark.parametrize(("order", "flatness"), [(1, 1), (2, 3), (5, 0.5), (8, 1.5), (20, 15)])
@pytest.mark.parametrize("factors", [0, 9])
def test_chebycf_follows_its_formula(train, order, flatness, factors):
    x, degrees, values, vectors = spectrum(train)
    steps = np.arange(order + 1)
    points = np.cos(np.pi * steps / order).round(12)
    heights = np.where(points < 0, 1 + abs(points) ** flatness, 1 - abs(points) ** flatness) / 2
    nodes = np.cos(np.pi * (steps + 0.5) / (order + 1))
    # Lagrange's form of the polynomial through these points.
    response = sum(
        height * np.prod([(1 - 2 * values - n) / (node - n) for n in nodes if n != node], axis=0)
        for node, height in zip(nodes, heights, strict=True)
    )
    response[:factors] += 0.2
    expected = (x / degrees**0.4) @ (vectors * response) @ vectors.T * degrees**0.4
    scores = all_scores(ChebyCF(order=order, flatness=flatness, factors=factors), train)
    assert_allclose(np.nan_to_num(scores), expected, atol=1e-4)


@pytest.mark.parametrize(("shape", "density"), [((500, 400), 0.2), ((400, 700), 0.004)])
def test_iteration_finds_nearly_the_leading_eigenvectors(shape, density):
    train = random_ratings(1, *shape, density=density).compact.rows
    _, _, values, vectors = spectrum(train)
    found = leading_eigenvectors(Graph.of(train, np.ones(len(train), np.float32)), 64)
    assert_allclose(found.T @ found, np.eye(64), atol=1e-3)
    assert values @ np.square(vectors.T @ found).sum(axis=1) > 0.98 * values[:64].sum()


@pytest.mark.parametrize("algorithm", [GFCF(), ChebyCF()])
@pytest.mark.parametrize("shape", [(3, 4), (100, 90), (90, 100)])
def test_items_that_no_chain_reaches_are_not_scored(algorithm, shape):
    owns = np.kron(np.eye(4), np.ones(shape))
    scores = all_scores(algorithm, Interactions.from_codes(*owns.nonzero()))
    assert (np.isnan(scores) == (owns == 0)).all()
    assert_allclose(scores[owns == 1], scores[0, 0], rtol=1e-3)


def test_variants_share_their_eigenvectors(train, monkeypatch):
    counts = []

    def counted(graph, count):
        counts.append(count)
        return leading_eigenvectors(graph, count)

    monkeypatch.setattr(graph_filters, "leading_eigenvectors", counted)
    for algorithm in (GFCF(factors=8), ChebyCF(factors=64), ChebyCF(low_pass=0)):
        algorithm.fit(train, 0)
    assert counts == [64]
