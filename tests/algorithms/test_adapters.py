import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.sparse import csr_matrix

from cfmeta.algorithms.adapters.surprise import surprise
from cfmeta.algorithms.lookup import build_algorithm, find_algorithm
from cfmeta.algorithms.training import train_model
from cfmeta.datasets.interactions import Interactions
from cfmeta.errors import Diverged, InputError, Skipped
from tests.synthetic import random_ratings


def all_scores(name, train, **parameters):
    trained = train_model(build_algorithm(name, parameters), train, seed=3)
    return trained.score_users(np.arange(train.n_users, dtype=np.int32))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("SVD", {"random_state": 3}),
        ("SVDpp", {"random_state": 3}),
        ("NMF", {"random_state": 3}),
        ("BaselineOnly", {"verbose": False}),
        ("KNNBaseline", {"verbose": False}),
        ("KNNWithMeans", {"verbose": False}),
    ],
)
def test_scores_equal_surprises_own_predictions(name, arguments):
    # User 0 has every item, so that Surprise numbers the items as we do.
    rated = np.random.default_rng(0).random((20, 12)) < 0.5
    rated[0] = rated[:, 0] = True
    users, items = np.nonzero(rated)
    train = Interactions.from_codes(users, items, (users * items % 9 + 1) / 2)
    frame = pd.DataFrame({"user": train.users, "item": train.items, "rating": train.values})
    trainset = surprise.Dataset.load_from_df(frame, surprise.Reader()).build_full_trainset()
    model = getattr(surprise, name)(**arguments).fit(trainset)
    expected = [[model.predict(u, i, clip=False).est for i in range(12)] for u in range(20)]
    np.testing.assert_allclose(all_scores(f"surprise.{name}", train), expected, atol=1e-4)


def test_slope_one_keeps_half_stars():
    train = Interactions.from_codes([0, 0, 1], [0, 1, 0], [4.0, 4.5, 2.0])
    assert all_scores("surprise.SlopeOne", train)[1, 1] == 2.5


@pytest.mark.parametrize(
    ("name", "ratings", "parameters", "reason"),
    [
        ("CoClustering", [1 / 3, 1, 2, 3], {}, "truncate"),
        ("NMF", [-1, 1, 2, 3], {}, "negative"),
        ("KNNBasic", [0, 0, 1, 3], {"sim_options": {"name": "cosine"}}, "divides by zero"),
        ("KNNBasic", [1, 1, 2, 3], {"max_users": 1}, "max_users"),
    ],
)
def test_data_that_surprise_would_misread_is_skipped(name, ratings, parameters, reason):
    train = Interactions.from_codes([0, 0, 1, 1], [0, 1, 0, 1], ratings)
    with pytest.raises(Skipped, match=reason):
        all_scores(f"surprise.{name}", train, **parameters)


def test_divergence_is_not_clipped_into_a_score():
    with pytest.raises(Diverged):
        all_scores("surprise.SVD", random_ratings(), lr_all=50)


def test_the_item_limit_applies_and_says_so():
    train = random_ratings().compact.rows
    trained = train_model(build_algorithm("surprise.SlopeOne", {"max_items": 5}), train)
    scores = trained.score_users(np.arange(train.n_users, dtype=np.int32))
    scored = ~np.isnan(scores).all(axis=0)
    assert scored.sum() == 5
    assert train.item_counts[scored].min() >= train.item_counts[~scored].max()
    assert "5 most popular" in trained.model.note


@pytest.mark.parametrize("parameters", [{"kk": 5}, {"sim_options": {"nam": "cosine"}}])
def test_misspelt_parameters_are_refused(parameters):
    with pytest.raises(ValidationError, match="unknown key"):
        build_algorithm("surprise.KNNBasic", parameters)


def test_an_unknown_algorithm_names_the_nearest():
    with pytest.raises(InputError, match=r"surprise\.SVDpp"):
        find_algorithm("surprise.SVDp")


@pytest.mark.filterwarnings("ignore:Method expects CSR")
@pytest.mark.parametrize("name", ["AlternatingLeastSquares", "BM25Recommender"])
def test_scores_equal_implicits_own_recommendations(name):
    train = random_ratings(explicit=False).compact.rows
    seeded = {"random_state": 3} if name == "AlternatingLeastSquares" else {}
    model = find_algorithm(f"implicit.{name}").algorithm_type.library_type(num_threads=1, **seeded)
    matrix = csr_matrix(train.matrix())
    model.fit(matrix, show_progress=False)
    items, expected = model.recommend(4, matrix[4], N=5)
    np.testing.assert_allclose(all_scores(f"implicit.{name}", train)[4, items], expected, atol=1e-4)


def test_implicit_never_reads_ratings_as_confidence():
    rated = random_ratings()
    shifted = Interactions.from_codes(rated.users, rated.items, rated.values - 10, shape=(60, 40))
    name = "implicit.AlternatingLeastSquares"
    np.testing.assert_array_equal(all_scores(name, rated), all_scores(name, shifted))


def test_importing_surprise_leaves_the_home_folder_alone(tmp_path):
    environment = {k: v for k, v in os.environ.items() if k != "SURPRISE_DATA_FOLDER"}
    command = [sys.executable, "-c", "import cfmeta.algorithms.adapters.surprise"]
    subprocess.run(command, env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not (tmp_path / ".surprise_data").exists()


def test_implicits_neighbours_do_not_score_an_item_without_votes():
    train = Interactions.from_codes([0, 1, 1, 2], [0, 0, 1, 2])
    scores = all_scores("implicit.CosineRecommender", train)[0]
    assert scores[1] == pytest.approx(0.5**0.5)
    assert np.isnan(scores[2])
