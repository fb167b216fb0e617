"""Slow, plain versions of the metafeatures, which share no code with the package."""

import math
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
from scipy import stats

from cfmeta.datasets.interactions import Interactions

GRAPH_SUMMARIES = ("mean", "variance", "skewness", "entropy")


def summarise(values, name):
    x = np.array([value for value in values if not math.isnan(value)], float)
    if not len(x):
        return math.nan
    is_constant = np.ptp(x) <= 1e-10 * max(abs(x).max(), 1e-3)
    sd = math.nan if len(x) < 2 else 0.0 if is_constant else x.std(ddof=1)
    match name:
        case "sd" | "variance":
            return sd if name == "sd" else sd**2
        case "skewness":
            return stats.moment(x, 3) / sd**3 if sd > 0 else math.nan
        case "kurtosis":
            return stats.moment(x, 4) / sd**4 - 3 if sd > 0 else math.nan
        case "mode":
            return stats.mode(x.round(9)).mode
        case "gini":
            is_defined = x.min() >= 0 and x.sum() > 0
            return abs(x[:, None] - x).mean() / (2 * x.mean()) if is_defined else math.nan
        case "entropy":
            if is_constant:
                return 0.0
            scaled = (20 * (x - x.min()) / np.ptp(x)).round(7)
            return stats.entropy(np.histogram(scaled, np.arange(21))[0])
    return getattr(np, name)(x)


def differences(found, expected, rel=1e-6):
    """The features that disagree. None in `found` agrees with NaN or None in `expected`."""
    assert found.keys() == expected.keys()
    values = np.array([(found[name], expected[name]) for name in found], float)
    assert [value is None for value in found.values()] == (~np.isfinite(values[:, 0])).tolist()
    agree = np.isclose(*values.T, rtol=rel, atol=rel / 1000, equal_nan=True)
    return {name: pair for name, pair, same in zip(found, values, agree, strict=True) if not same}


def renamed(rows, seed):
    """The same ratings, in another order and under other codes, some of them unused."""
    random = np.random.default_rng(seed)
    shape = rows.n_users + 3, rows.n_items + 2
    users, items, order = (random.permutation(size) for size in (*shape, len(rows)))
    ratings = rows.values[order] if rows.feedback == "explicit" else None
    codes = users[rows.users[order]], items[rows.items[order]]
    return Interactions.from_codes(*codes, ratings, shape=shape)


def rating_graph(rows):
    """Users are ("user", code) and items are ("item", code)."""
    span = np.ptp(rows.values)
    weights = 1 + 4 * (rows.values - rows.values.min()) / span if span else np.ones(len(rows))
    graph = nx.Graph()
    for user, item, weight in zip(rows.users.tolist(), rows.items.tolist(), weights, strict=True):
        graph.add_edge(("user", user), ("item", item), weight=weight)
    return graph


def node_measures(graph):
    """Each measure's value by node."""
    adjacency = nx.to_numpy_array(graph)
    eigenvalues, vectors = np.linalg.eigh(adjacency)
    leading = vectors[:, eigenvalues > eigenvalues[-1] - 1e-9]
    vector = leading @ leading.sum(axis=0)
    eigenvector = dict(zip(graph, vector / vector.max(), strict=True))
    alpha = 0.85 / eigenvalues[-1]
    walk = adjacency / adjacency.sum(axis=0)
    pagerank = np.linalg.solve(
        np.eye(len(walk)) - 0.85 * walk, np.full(len(walk), 0.15 / len(walk))
    )
    weights = {node: [edge["weight"] for edge in graph[node].values()] for node in graph}
    return {
        "alpha": nx.katz_centrality_numpy(graph, alpha, normalized=False, weight="weight"),
        "authority": eigenvector,
        "closeness": nx.closeness_centrality(graph, wf_improved=False),
        "constraint": nx.constraint(graph, nodes=list(graph), weight="weight"),
        "coreness": nx.core_number(graph),
        "degree": dict(graph.degree),
        "diversity": {
            node: stats.entropy(own, base=len(own)) if len(own) > 1 else math.nan
            for node, own in weights.items()
        },
        "eccentricity": {node: max(hops.values()) for node, hops in nx.shortest_path_length(graph)},
        "eigenvector": eigenvector,
        "hub": eigenvector,
        "knn": nx.average_neighbor_degree(graph, weight="weight"),
        "neighbours": {node: len(graph[node]) for node in graph},
        "scan": {node: graph.subgraph([node, *graph[node]]).size() for node in graph},
        "pagerank": dict(zip(graph, pagerank, strict=True)),
        "strength": dict(graph.degree(weight="weight")),
    }


def pairwise_rows(graph, nodes):
    """Each node's comparisons with the other given nodes."""
    similarity = {node: [] for node in nodes}
    for a, b, jaccard in nx.jaccard_coefficient(graph, list(combinations(nodes, 2))):
        similarity[a].append(jaccard)
        similarity[b].append(jaccard)
    hops = dict(nx.shortest_path_length(graph))
    distance = [[hops[a][b] for b in nodes if b != a and b in hops[a]] for a in nodes]
    return {"similarity": list(similarity.values()), "distance": distance}


def graph_features(graph, communities, components):
    """All of GR, for the given lists of node sets."""
    measures = node_measures(graph)
    girth = nx.girth(graph)
    features = {
        "graph.density": nx.density(graph),
        "graph.girth": math.nan if math.isinf(girth) else girth,
        "graph.order": graph.order(),
        "graph.size": graph.size(),
        "graph.radius": min(measures["eccentricity"].values()),
    }
    values = {}
    for side in ("graph", "user", "item"):
        nodes = [node for node in graph if side in ("graph", node[0])]
        for name, by_node in measures.items():
            values[f"{side}.{name}"] = [by_node[node] for node in nodes]
        for name, rows in pairwise_rows(graph, nodes).items():
            values[f"{side}.{name}.sum"] = [sum(row) for row in rows]
            values[f"{side}.{name}.count"] = [np.count_nonzero(row) for row in rows]
            for inner in ("mean", "variance"):
                values[f"{side}.{name}.{inner}"] = [summarise(row, inner) for row in rows]
    for kind, parts in {"communities": communities, "components": components}.items():
        described = [node_measures(nx.Graph(graph.subgraph(part))) for part in parts]
        for name in measures:
            for inner in GRAPH_SUMMARIES:
                summaries = [summarise(part[name].values(), inner) for part in described]
                values[f"{kind}.{name}.{inner}"] = summaries
    for name, found in values.items():
        features |= {f"{name}.{outer}": summarise(found, outer) for outer in GRAPH_SUMMARIES}
    return features


def label_counts(graph, depth):
    """For each round of networkx's relabelling, the sorted sizes of its classes."""
    start = {node: f"{node[0]} {degree}" for node, degree in graph.degree}
    nx.set_node_attributes(graph, start, "start")
    hashes = nx.weisfeiler_lehman_subgraph_hashes(
        graph, node_attr="start", iterations=depth, include_initial_labels=True
    )
    return [sorted(Counter(round_).values()) for round_ in zip(*hashes.values(), strict=True)]
