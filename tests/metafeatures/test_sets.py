import json
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import InputError
from cfmeta.metafeatures.coratings import UserPairs
from cfmeta.metafeatures.profiles import RatingMatrix
from cfmeta.metafeatures.sets import SETS, describe, set_names
from tests.metafeatures import naive
from tests.metafeatures.shapes import SHAPES, scattered
from tests.synthetic import random_ratings

DATASETS = {**SHAPES, "popular items": random_ratings(7, users=90, items=12, density=0.5)}


def frame_of(rows):
    return pd.DataFrame({"user": rows.users, "item": rows.items, "rating": rows.values})


def plain_statistics(frame):
    """Values by `object.function`, and the features that are single numbers."""
    users, items = frame.user.nunique(), frame.item.nunique()
    density = len(frame) / users / items
    sizes = {"users": users, "items": items, "interactions": len(frame), "shape": users / items}
    sizes |= {"density": density, "sparsity": 1 - density}
    values = {"dataset.ratings": frame.rating}
    functions = {"count": "count", "mean": "mean", "sum": "sum", "variance": "var", "sd": "std"}
    for side in ("user", "item"):
        groups = frame.groupby(side).rating
        values |= {f"{side}.{name}": groups.agg(f) for name, f in functions.items()}
    scaled = ((frame.rating - frame.rating.min()) / (np.ptp(frame.rating) or 1)).round(9)
    values["item.entropy"] = scaled.groupby(frame.item).agg(
        lambda own: stats.entropy(np.histogram(own * 20, np.arange(21))[0])
    )
    weight = 1 + 4 * scaled
    rarity = np.log(users / frame.groupby("item").user.transform("count"))
    values["user.tfidf"] = (weight * rarity).groupby(frame.user).sum() / weight.groupby(
        frame.user
    ).sum()
    return values, {f"dataset.{name}": value for name, value in sizes.items()}


def pairwise_statistics(frame, is_explicit):
    table = frame.pivot(index="user", columns="item", values="rating")
    centred = table.sub(table.mean(axis=1), axis=0).round(12) if is_explicit else table
    vectors = dict(zip(table.index, centred.fillna(0).to_numpy(), strict=True))
    items = frame.groupby("user").item.agg(set).to_dict()
    links, jaccard, classes = nx.empty_graph(items), defaultdict(list), defaultdict(list)
    for a, b in combinations(items, 2):
        norms = np.linalg.norm(vectors[a]) * np.linalg.norm(vectors[b])
        if norms and round(cosine := vectors[a] @ vectors[b] / norms, 9) > 0.1:
            links.add_edge(a, b, cosine=cosine)
        for user in (a, b):
            jaccard[user].append(len(items[a] & items[b]) / len(items[a] | items[b]))
        classes[frozenset((len(items[a]), len(items[b])))].append(len(items[a] & items[b]))
    degree = dict(links.degree)
    return {
        "user.neighbours": degree.values(),
        "user.similarity": [s / degree[u] for u, s in links.degree(weight="cosine") if degree[u]],
        "user.clustering": [c for user, c in nx.clustering(links).items() if degree[user] > 1],
        "user.jaccard": [np.mean(own) for own in jaccard.values()],
        "classes.coratings": [np.mean(own) for own in classes.values()],
    }


@pytest.mark.parametrize("dataset", DATASETS)
def test_matrix_sets_match_pandas(dataset):
    rows = DATASETS[dataset]
    values, sizes = plain_statistics(frame_of(rows))
    values |= pairwise_statistics(frame_of(rows), rows.feedback == "explicit")
    for name in ("B", "C", "D", "E", "RM"):
        found, expected = SETS[name].extract(rows), {}
        for feature in found:
            stem, _, post = feature.rpartition(".")
            expected[feature] = (
                sizes[feature] if feature in sizes else naive.summarise(values[stem], post)
            )
        assert not naive.differences(found, expected)


def test_rm_matches_the_published_movielens_1m(shared):
    """The published copy lacks two ratings, and its entropy is another statistic."""
    frame = pd.read_parquet(shared / "corpus/movielens-1m.parquet")
    codes = (pd.factorize(frame[side])[0] for side in ("user", "item"))
    found = SETS["RM"].extract(Interactions.from_codes(*codes, frame.rating))
    published = pd.read_csv(shared / "published/cunha/metafeatures.csv")
    published = published.query("dataset == 'movielens1m' and set == 'RM_all'")
    values = dict(zip(published.feature, published.value, strict=True))
    stems = {"ratings": "dataset.ratings"} | {
        f"{axis}{function.title()}s": f"{side}.{function}"
        for axis, side in (("row", "user"), ("col", "item"))
        for function in ("count", "mean", "sum")
    }
    for theirs, ours in stems.items():
        for post in ("max", "min", "mean", "sd", "median", "gini", "skewness", "kurtosis"):
            assert found[f"{ours}.{post}"] == pytest.approx(values[f"{theirs}_{post}"], rel=1e-3)


@pytest.mark.parametrize("name", list(SETS))
def test_row_order_and_ids_change_nothing(name):
    random = [random_ratings(1), random_ratings(2, explicit=False), scattered(3, 150, 150, 260)]
    for seed, rows in enumerate([*SHAPES.values(), *random]):
        found = SETS[name].extract(naive.renamed(rows, seed))
        assert not naive.differences(found, SETS[name].extract(rows), rel=1e-9)


@pytest.mark.parametrize("name", list(SETS))
def test_counts_are_not_ratings(name):
    rows = random_ratings(explicit=False)
    counts = replace(rows, values=np.arange(len(rows)) + 1.0, feedback="counts")
    assert SETS[name].extract(counts) == SETS[name].extract(rows)


@pytest.mark.parametrize("name", list(SETS))
def test_no_rows_is_an_input_error(name):
    with pytest.raises(InputError, match="at least one interaction"):
        SETS[name].extract(random_ratings().take(np.array([], int)))


def test_a_sample_of_users_estimates_all_of_them():
    matrix = RatingMatrix(random_ratings(users=500, density=0.4))
    sample, everyone = UserPairs(matrix, most_users=200), UserPairs(matrix)
    for name in ("neighbours", "similarity", "clustering", "jaccard"):
        assert len(getattr(sample, name)) == 200
        exact = np.nanmean(getattr(everyone, name))
        assert np.nanmean(getattr(sample, name)) == pytest.approx(exact, rel=0.1)


def test_every_feature_has_its_own_explanation():
    explained = defaultdict(dict)
    for name, feature, explanation in describe():
        explained[name][feature] = explanation
    assert list(explained) == set_names()
    sizes = {"B": 7, "C": 3, "D": 11, "E": 3, "RM": 74, "GR": 761}
    for name in SETS:
        assert list(explained[name]) == list(SETS[name].extract(SHAPES["chain"]))
        assert len(set(explained[name].values())) == sizes[name]
    assert explained["RM"]["user.count.sd"] == (
        "The standard deviation of the number of ratings of each user."
    )
    assert not explained["RM"].keys() & explained["GR"].keys()


def test_listing_and_the_cheap_sets_import_nothing_heavy():
    script = """
import sys
from cfmeta.metafeatures.sets import SETS, describe
from cfmeta.datasets.interactions import Interactions
rows = Interactions.from_codes([0, 0, 1], [0, 1, 1], [1, 2, 5])
list(describe())
[SETS[name].extract(rows) for name in ("B", "C", "D", "E", "RM")]
print(*{"numba", "pandas", "scipy.stats", "sknetwork"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


PINS = Path(__file__).with_name("pinned.json")


def pin(name):
    """On data that is large enough to be sampled."""
    values = SETS[name].extract(random_ratings(users=2200, items=30), seed=1)
    return {"version": SETS[name].version} | {k: v for k, v in values.items() if v is not None}


@pytest.mark.parametrize("name", list(SETS))
def test_outputs_are_pinned(name):
    """If these change, raise the set's version, and run this module with `python -m`."""
    assert pin(name) == pytest.approx(json.loads(PINS.read_text())[name], rel=1e-6, abs=1e-6)


if __name__ == "__main__":
    PINS.write_text(json.dumps({name: pin(name) for name in SETS}, indent=0) + "\n")
