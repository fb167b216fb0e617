from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import entropy

from cfmeta.datasets.interactions import Events, Interactions
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.trial import judge_for
from cfmeta.users import kernel_clarity, social
from cfmeta.users.evidence import Evidence, evidence_of
from cfmeta.users.registry import PREDICTORS
from tests.users.data import dense, links, ratings, timed_dataset


def kl(model, background):
    assert np.sum(model) == pytest.approx(1)
    return entropy(0.6 * np.asarray(model) + 0.4 * background, background, base=2)


def shares(weights):
    return np.asarray(weights) / np.sum(weights)


def gaussian(vectors):
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.exp(-((unit[:, None] - unit) ** 2).sum(axis=2) / (2 * 0.9**2))


def naive_rating_predictors(matrix):
    rated = ~np.isnan(matrix)
    gave = np.array([matrix == value for value in np.unique(matrix[rated])], float)
    near_users, near_items = gaussian(np.nan_to_num(matrix)), gaussian(np.nan_to_num(matrix).T)
    items, values = shares(rated.sum(axis=0)), shares(gave.sum(axis=(1, 2)))
    for user, own in enumerate(matrix):
        habit = shares(gave[:, user].sum(axis=1))
        sums = {
            "User": np.einsum("v,rvi->ir", near_users[user], gave),
            "Item": np.einsum("ij,rj->ir", near_items, gave[:, user]),
            "UserItem": np.einsum(
                "v,ij,rvj->ir", near_users[user], near_items, gave, optimize=True
            ),
        }
        simple = sum(p * shares(gave[r].sum(axis=0)) for r, p in enumerate(habit))
        chosen = sum(p * shares(sums["Item"][:, r]) for r, p in enumerate(habit) if p)
        found = {
            "count": rated[user].sum(),
            "mean": np.nanmean(own),
            "std": np.nanstd(own),
            "entropy": entropy(0.6 * shares(rated[user]) + 0.4 * items, base=2),
            "Frequency": kl(shares(rated[user]), items),
            "ItemSimple": kl(simple, items),
            "ItemUser": kl(chosen, items),
        }
        for side, table in sums.items():
            if side != "UserItem":
                model = sum(p * shares(row) for p, row in zip(chosen, table, strict=True))
                found[f"Rat{side}"] = kl(model, values)
            bits = []
            for row, counts in zip(table, gave.sum(axis=1).T, strict=True):
                had = counts > 0
                bits.append(kl(shares(row[had]), shares(counts[had])) if row[had].any() else 0)
            found[f"IR{side}"] = np.mean(bits)
        yield found


def assert_same(evidence, expected):
    values, skipped = evidence.predict(expected[0])
    assert not skipped
    for name, found in values.items():
        assert_allclose(
            found, [each[name] for each in expected], rtol=2e-4, atol=2e-7, err_msg=name
        )


@pytest.mark.parametrize("items", [25, pytest.param(75, marks=pytest.mark.slow)])
def test_rating_predictors_match_their_dense_definitions(items):
    rows = ratings(users=70, items=items, density=0.2)  # More than one block of users.
    assert_same(Evidence(rows), list(naive_rating_predictors(dense(rows))))


def test_frequency_clarity_by_hand():
    rows = Interactions.from_codes([0, 1, 1], [0, 0, 1], [1, 1, 2])
    values, _ = Evidence(replace(rows, feedback="counts")).predict(["Frequency", "average_count"])
    # The background is (1/2, 1/2), and the smoothed models (0.8, 0.2) and (0.4, 0.6).
    assert_allclose(values["Frequency"], [0.278072, 0.029049], atol=1e-6)
    assert_allclose(values["average_count"], [1, 1.5])


def test_log_predictors_match_their_dense_definitions():
    dataset = timed_dataset("log", users=20, items=12)
    events = dataset.events
    assert len(events) < 500  # No time counts as a stray.
    periods = np.minimum((events.times - events.times.min()) / np.ptp(events.times) * 50, 49)
    cube = np.zeros((events.n_users, events.n_items, 50))
    np.add.at(cube, (events.users, events.items, periods.astype(int)), 1)
    popularity, expected = shares(cube.sum(axis=(0, 2))), []
    for own in cube:
        pairs = zip(own, cube.sum(axis=0), strict=True)
        bits = [kl(shares(mine), shares(all_)) if mine.any() else 0 for mine, all_ in pairs]
        centred = shares(own.sum(axis=0)) - 1 / 50
        expected.append(
            {
                "Frequency": kl(shares(own.sum(axis=1)), popularity),
                "entropy": entropy(0.6 * shares(own.sum(axis=1)) + 0.4 * popularity, base=2),
                "TimeSimple": kl(shares(own.sum(axis=0)), shares(cube.sum(axis=(0, 1)))),
                "ItemTime": np.mean(bits),
                "ItemPriorTime": popularity @ bits,
                "autocorrelation": centred[1:] @ centred[:-1] / (centred @ centred),
                "average_count": own.sum() / own.any(axis=1).sum(),
            }
        )
    assert_same(Evidence(dataset.interactions), expected)


@pytest.mark.parametrize("density", [0.02, 0.1])
def test_social_predictors_match_networkx(density):
    rows = ratings()
    pairs = links(rows.n_users, density=density)
    graph = nx.empty_graph(rows.n_users)
    graph.add_edges_from(pairs.tolist())
    leading = np.abs(np.linalg.eigh(nx.to_numpy_array(graph))[1][:, -1])
    columns = {
        "degree": graph.degree,
        "neighbour_degree": nx.average_neighbor_degree(graph),
        "betweenness": nx.betweenness_centrality(graph),
        "PageRank": nx.pagerank(graph, tol=1e-12, max_iter=1000),
        "HITS": shares(leading),
        "two_hop": [len(nx.ego_graph(graph, user, 2)) - 1 for user in graph],
        "ego_components": [nx.number_connected_components(graph.subgraph(graph[u])) for u in graph],
    }
    if density > 0.05:
        columns["clustering"] = nx.clustering(graph)
    expected = [{name: column[user] for name, column in columns.items()} for user in graph]
    assert_same(Evidence(replace(rows, links=pairs)), expected)


def test_sampled_items_and_sources_estimate_the_exact_values(monkeypatch):
    rows = ratings(users=300, items=300, density=0.15)
    names, pairs = ["IRItem", "RatItem", "betweenness"], links(rows.n_users, density=0.01)
    exact, _ = Evidence(replace(rows, links=pairs)).predict(names)
    monkeypatch.setattr(social, "_MOST_LINK_VISITS", 1)
    sampled, _ = Evidence(replace(rows, links=pairs), most_items=128).predict(names)
    for name in names:
        assert 0.95 < np.corrcoef(exact[name], sampled[name])[0, 1] < 1 - 1e-12
        assert sampled[name].mean() == pytest.approx(exact[name].mean(), rel=0.1)


def test_fewer_items_estimate_the_two_sided_clarity(monkeypatch):
    rows = ratings(users=300, items=300, density=0.15)
    exact = Evidence(rows).values_of("IRUserItem")
    monkeypatch.setattr(kernel_clarity, "_MOST_PRODUCTS", 1)
    assert 0.95 < np.corrcoef(exact, Evidence(rows).values_of("IRUserItem"))[0, 1] < 1 - 1e-12


@pytest.mark.parametrize("feedback", ["explicit", "log"])
@pytest.mark.parametrize("method", ["holdout", "temporal"])
def test_no_predictor_changes_with_the_test_rows(feedback, method):
    dataset = timed_dataset(feedback)
    judge = judge_for(dataset, Protocol(split=Split(method=method)))
    values, skipped = evidence_of(dataset, judge.fold).predict(PREDICTORS)
    assert len(values) >= 17
    # The training events alone, under codes with room for other test users and items.
    events, train = dataset.events, judge.fold.train
    if method == "temporal":
        events = events.take(events.times <= train.times.max())
    else:
        events = events.take(~np.isnan(dense(train)[events.users, events.items]))
    shape = 2 * events.n_users, 2 * events.n_items
    alone = Events(
        2 * events.users, 2 * events.items, events.values, *shape, feedback, events.times
    )
    wider = np.vstack((2 * dataset.links, [[0, 1], [1, 4]]))
    others, reasons = Evidence(replace(alone.merged(), links=wider)).predict(PREDICTORS)
    assert reasons == skipped
    for name, column in values.items():
        assert_array_equal(others[name][::2], column, err_msg=name)
        assert np.isnan(others[name][1::2]).all()


def test_a_predictor_without_its_data_is_skipped_with_the_reason():
    rows = ratings()
    values, skipped = Evidence(Interactions.from_codes(rows.users, rows.items)).predict(PREDICTORS)
    assert set(values) == {"count", "entropy", "Frequency"}
    assert "needs ratings" in skipped["IRUser"]
    assert "no times" in skipped["ItemTime"]
    assert "no social links" in skipped["PageRank"]
    assert "same for every user" in skipped["std"]


@pytest.mark.parametrize("values", [[0.0], [-1, 0, 1], np.linspace(-10, 10, 97)])
def test_any_rating_scale_gives_finite_values(values):
    rows = ratings()
    found, _ = Evidence(replace(rows, values=np.resize(values, len(rows)) * 1.0)).predict(
        PREDICTORS
    )
    assert len(found) >= 3
    assert np.isfinite(list(found.values())).all()
