"""The metafeature sets beside igraph and pandas, and against their own time limits.

`python -m benchmarks.metafeatures CORPUS` prints the errors that sampling causes instead.
"""

import sys
import tracemalloc
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from benchmarks.harness import Comparison, Timing, best_of
from cfmeta.arrays import Array
from cfmeta.datasets.interactions import Interactions
from cfmeta.datasets.reading import read_dataset
from cfmeta.metafeatures.coratings import UserPairs
from cfmeta.metafeatures.framework import Features
from cfmeta.metafeatures.graph.features import GR
from cfmeta.metafeatures.graph.measures import build_graph
from cfmeta.metafeatures.graph.paths import MOST_SOURCES
from cfmeta.metafeatures.profiles import RatingMatrix
from cfmeta.metafeatures.sets import SETS

SMALL, LARGE = "movielens-100k", "movielens-1m"
SLOWEST = "epinions"
"""The corpus dataset on which GR takes longest."""
SAMPLED = (
    "amazon-digital-music",
    "citeulike-a",
    "foursquare-stacp",
    "insteval",
    "movielens-1m",
    "yahoo-movies",
    "youshu-books",
)
"""The datasets on which the errors of sampling are measured."""
MATRIX_SETS = ("B", "C", "D", "E", "RM")
EXACT_GR = replace(GR, view=partial(build_graph, exact=True))


def run(corpus: Path) -> Iterator[Comparison]:
    data = {
        name: read_dataset(corpus / f"{name}.parquet").interactions
        for name in ("coat", SMALL, LARGE, SLOWEST)
    }
    _extract(data["coat"], *SETS)
    for name in (SMALL, LARGE):
        yield _against_pandas(name, data[name])
        yield _against_igraph(name, data[name])
    yield _against_limit(LARGE, data[LARGE], MATRIX_SETS, seconds=2)
    yield _against_limit(SLOWEST, data[SLOWEST], ("GR",), seconds=30)
    for sets in (MATRIX_SETS, ("GR",)):
        yield _growth(data[SMALL], data[LARGE], sets)


def _extract(rows: Interactions, *sets: str) -> Features:
    # A copy has none of the counts that an earlier repeat cached.
    return {key: value for name in sets for key, value in SETS[name].extract(replace(rows)).items()}


def _cost(rows: Interactions, sets: tuple[str, ...]) -> tuple[float, float]:
    """CPU seconds, and the peak megabytes of Python's and NumPy's allocations."""
    seconds, _ = best_of(lambda: _extract(rows, *sets), budget=1.0)
    tracemalloc.start()
    _extract(rows, *sets)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def _against_limit(
    name: str, rows: Interactions, sets: tuple[str, ...], seconds: float
) -> Comparison:
    ours, megabytes = _cost(rows, sets)
    timings = Timing("cfmeta", ours), [Timing("the limit", seconds)]
    return Comparison(", ".join(sets), name, *timings, target=1, note=f"{megabytes:.0f} MB")


def _growth(small: Interactions, large: Interactions, sets: tuple[str, ...]) -> Comparison:
    (seconds, megabytes), (more_seconds, more_megabytes) = _cost(small, sets), _cost(large, sets)
    return Comparison(
        f"{', '.join(sets)} on ten times the rows",
        LARGE,
        Timing("cfmeta", more_seconds),
        [Timing(f"12 × {SMALL}", 12 * seconds)],
        target=1,
        note=f"{more_megabytes / megabytes:.1f} times the memory",
    )


def _against_pandas(name: str, rows: Interactions) -> Comparison:
    frame = pd.DataFrame({"user": rows.users, "item": rows.items, "rating": rows.values})
    ours, features = best_of(lambda: _extract(rows, "RM"), repeats=10)
    theirs, expected = best_of(lambda: _pandas_rm(frame), repeats=10)
    key = "item.mean.gini"
    timings = Timing("cfmeta", ours, features[key]), [Timing("pandas", theirs, expected[key])]
    return Comparison("RM", name, *timings, measure=key)


def _pandas_rm(frame: pd.DataFrame) -> dict[str, float]:
    columns = {"dataset.ratings": frame["rating"]}
    for side in ("user", "item"):
        groups = frame.groupby(side, sort=False)["rating"].agg(["count", "mean", "sum"])
        columns |= {f"{side}.{name}": groups[name] for name in groups}
    users, items, rows = len(columns["user.sum"]), len(columns["item.sum"]), len(frame)
    features = {"users": users, "items": items, "rows": rows, "sparsity": 1 - rows / users / items}
    for name, x in columns.items():
        ordered, bins = np.sort(x), np.histogram(x, 20)[0] / len(x)
        found = {
            "max": x.max(),
            "min": x.min(),
            "mean": x.mean(),
            "sd": x.std(),
            "median": x.median(),
            "mode": x.mode()[0],
            "entropy": -bins[bins > 0] @ np.log(bins[bins > 0]),
            "gini": np.arange(1 - len(x), len(x), 2) @ ordered / len(x) / x.sum(),
            "skewness": x.skew(),
            "kurtosis": x.kurt(),
        }
        features |= {f"{name}.{post}": value for post, value in found.items()}
    return features


def _against_igraph(name: str, rows: Interactions) -> Comparison:
    ours, features = best_of(lambda: _extract(rows, "GR"), budget=1.0)
    theirs, measures = best_of(lambda: _igraph_measures(rows), budget=1.0)
    for measure, values in measures.items():
        # igraph has no sweep for the outlying nodes, so its sampled eccentricities fall short.
        tolerance = 0.1 if measure == "eccentricity" else 0.01
        if abs(np.nanmean(values) / features[f"graph.{measure}.mean"] - 1) > tolerance:
            raise RuntimeError(f"igraph finds another {measure} on {name}")
    note = "Both exact. igraph's time leaves out the post-functions."
    if max(rows.n_users, rows.n_items) > MOST_SOURCES:
        note = (
            f"cfmeta samples nothing here (by default it takes {ours:.2g} s); igraph takes "
            f"distances from {MOST_SOURCES} nodes a side, and skips the post-functions."
        )
        ours, features = best_of(lambda: EXACT_GR.extract(replace(rows)), repeats=1)
    return Comparison(
        "GR",
        name,
        Timing("cfmeta", ours, features["graph.closeness.mean"]),
        [Timing("igraph", theirs, float(measures["closeness"].mean()))],
        target=10,
        measure="mean closeness",
        note=note,
    )


def _igraph_measures(rows: Interactions) -> dict[str, Array]:
    """Does GR's work with igraph, nothing twice, and returns the whole graph's node measures."""
    graph = igraph.Graph(edges=np.column_stack((rows.users, rows.items + rows.n_users)))
    graph.es["weight"] = RatingMatrix(rows).weights.tolist()
    graph.vs["is_item"] = [False] * rows.n_users + [True] * rows.n_items
    measures = _igraph_nodes(graph)
    graph.density(), graph.girth()
    sides = range(rows.n_users), range(rows.n_users, graph.vcount())
    pairs = [np.array(graph.similarity_jaccard(side, loops=False)) for side in sides]
    measures["similarity.sum"] = np.concatenate([side.sum(axis=1) - 1 for side in pairs])
    for parts in (graph.community_multilevel("weight"), graph.connected_components()):
        for nodes in sorted(parts, key=len, reverse=True)[:10] if len(parts) > 1 else ():
            _igraph_nodes(graph.induced_subgraph(nodes))
    return measures


def _igraph_nodes(graph: Any) -> dict[str, Array]:
    """One search from each source serves closeness, eccentricity and distance."""
    size, is_item = graph.vcount(), np.array(graph.vs["is_item"])
    reached, total, eccentricity = np.zeros((3, size))
    for side in (np.flatnonzero(~is_item), np.flatnonzero(is_item)):
        sources = np.random.default_rng(0).permutation(side)[:MOST_SOURCES]
        hops = np.nan_to_num(np.array(graph.distances(sources.tolist()), np.float32), posinf=0)
        reached += (hops > 0).sum(axis=0) * len(side) / len(sources)
        total += hops.sum(axis=0) * len(side) / len(sources)
        eccentricity = np.maximum(eccentricity, hops.max(axis=0))
    eigenvector, eigenvalue = graph.eigenvector_centrality(weights="weight", return_eigenvalue=True)
    # igraph's Python interface has no alpha centrality.
    ends, weights = np.array(graph.get_edgelist()).T, graph.es["weight"]
    half = csr_array((0.85 / eigenvalue * np.array(weights), tuple(ends)), shape=(size, size))
    system = LinearOperator(half.shape, lambda x: x - half @ x - half.T @ x, dtype=float)
    degree = np.array(graph.degree())
    return {
        "alpha": cg(system, np.ones(size), rtol=1e-10)[0],
        "closeness": reached / total,
        "constraint": np.array(graph.constraint(weights="weight")),
        "coreness": np.array(graph.coreness()),
        "degree": degree,
        "diversity": np.where(degree > 1, graph.diversity(weights="weight"), np.nan),
        "eccentricity": eccentricity,
        "eigenvector": np.array(eigenvector),
        "knn": np.array(graph.knn(weights="weight")[0]),
        "pagerank": np.array(graph.pagerank(weights="weight")),
        "strength": np.array(graph.strength(weights="weight")),
    }


def sampling_errors(rows: Interactions, seeds: range) -> Iterator[tuple[str, float]]:
    """The kind and the error of each feature that sampling can move, for each seed.

    Errors are relative, except those of skewness and entropy, which have no unit.
    """
    matrix = RatingMatrix(rows)
    everyone = UserPairs(matrix, most_users=matrix.users)
    names = ("neighbours", "similarity", "clustering", "jaccard")
    pairwise = {name: np.nanmean(getattr(everyone, name)) for name in names}
    exact = EXACT_GR.extract(rows)
    for seed in seeds:
        found = SETS["D"].extract(rows, seed)
        for name, value in pairwise.items():
            yield f"D {name} | mean", abs(found[f"user.{name}.mean"] / value - 1)
        for feature, estimate in GR.extract(rows, seed).items():
            function, post, value = feature.split(".")[1], feature.split(".")[-1], exact[feature]
            is_sampled = function in ("closeness", "eccentricity", "distance", "similarity")
            if is_sampled and value and estimate is not None:
                scale = 1 if post in ("skewness", "entropy") else abs(value)
                yield f"GR {function} | {post}", abs(estimate - value) / scale


if __name__ == "__main__":
    errors = defaultdict(list)
    for name in SAMPLED:
        rows = read_dataset(Path(sys.argv[1]) / f"{name}.parquet").interactions
        for kind, error in sampling_errors(rows, range(3)):
            errors[kind].append(error)
    print("| Function | Last post-function | Median | 95th percentile | Largest |")
    for kind, found in sorted(errors.items()):
        print("|", kind, *(f"| {q:.2g}" for q in np.quantile(found, (0.5, 0.95, 1))), "|")
