import json
import math

import numpy as np
import pandas as pd
import pytest

from cfmeta.algorithms.variants import variant_named
from cfmeta.selection.recommend import recommend
from cfmeta.selection.tuning import at_edges, climb
from cfmeta.selection.wording import stem
from cfmeta.serving.recommender import fit
from tests.commands import cfmeta
from tests.synthetic import shop_log


def closer_to(regularisation, dropout):
    def distance(variant):
        [ease] = variant.candidates
        return abs(math.log(ease.regularisation / regularisation)) + abs(ease.dropout - dropout)

    return lambda step, best: distance(step) < distance(best)


def test_a_climb_ends_near_the_peak_under_a_name_that_says_where():
    best = climb(variant_named("EASE-100"), closer_to(5, 0.4))
    [ease] = best.candidates
    assert (ease.regularisation, ease.dropout) == (
        pytest.approx(5, rel=0.5),
        pytest.approx(0.4, abs=0.05),
    )
    assert best.name == f"EASE(regularisation={ease.regularisation}, dropout={ease.dropout})"
    assert at_edges(ease, variant_named("EASE-100").candidates[0]) == []


def test_a_peak_outside_a_range_is_reported():
    start = variant_named("EASE-100")
    [ease] = climb(start, closer_to(1e6, 0)).candidates
    assert at_edges(ease, start.candidates[0]) == ["regularisation=10000"]


def test_a_tuned_algorithm_is_not_shown_as_the_plain_one():
    names = "EASE-100", "EASE(dropout=0.4)", "Mix(horizon=7d)"
    assert [stem(name) for name in names] == ["EASE-100", "EASE(...)", "Mix"]


def test_tuned_members_keep_their_parameters_inside_a_mixs_name():
    names = ["EASE(regularisation=5.0, dropout=0.4)", "ALS-64"]
    [mix] = variant_named(f"Mix(members={names}, timed=False)").candidates
    assert (list(mix.members), mix.timed) == (names, False)


@pytest.mark.slow
def test_without_times_every_finalist_is_measured_and_runs_as_it_stands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop_log(users=500).to_csv("orders.csv", index=False)
    said = json.loads(cfmeta("recommend", "orders.csv", "--split", "random", "--json").stdout)
    [mix] = (each for each in said["ranking"] if each["base"] == "Mix")
    assert (mix["evidence"], mix["parameters"]["timed"]) == ("measured", False)
    [rule], estimates = said["baselines"], {c["algorithm"]: c["estimate"] for c in said["ranking"]}
    assert rule["lift_low"] > 1
    assert rule["estimate"] == pytest.approx(estimates["MP"])
    gap = estimates[said["ranking"][0]["algorithm"]] - estimates["MP"]
    assert gap == pytest.approx(rule["estimate"] * (rule["lift"] - 1))
    for each in (*said["ranking"][:2], mix):
        cfmeta("predict", "orders.csv", "-a", each["algorithm"], "-o", "top.csv")
        assert (pd.read_csv("top.csv").groupby("user").size() == 10).all()
    single = recommend("orders.csv", split="random", single=True, budget=3)
    assert not np.isin("Mix", [each.base for each in single.ranking])


@pytest.mark.slow
def test_a_mix_of_rating_predictors_is_measured_unless_left_out():
    random = np.random.default_rng(0)
    tastes = random.normal(size=(80, 2)) @ random.normal(size=(2, 40))
    users, items = np.nonzero(random.random(tastes.shape) < 0.6)
    marks = np.clip(random.normal(3 + tastes[users, items], 0.3).round(), 1, 5)
    ratings = pd.DataFrame({"user": users, "item": items, "rating": marks})

    def measured(**options):
        answer = recommend(ratings, task="rating", **options)
        return {each.base: each.estimate for each in answer.ranking if each.evidence == "measured"}

    assert measured()["RatingMix"] < 0.7 * marks.std()
    assert "RatingMix" not in measured(single=True)


@pytest.mark.slow
def test_the_prior_cannot_pull_a_measured_estimate_away_from_its_folds():
    # Factors gain far more on these ratings than on any known ones.
    random = np.random.default_rng(0)
    tastes = random.normal(size=(300, 2)) @ random.normal(size=(2, 150))
    users, items = np.nonzero(random.random(tastes.shape) < 0.3)
    marks = random.normal(3 + tastes[users, items], 0.3)
    ratings = pd.DataFrame({"user": users, "item": items, "rating": marks})
    pick = recommend(ratings, task="rating", single=True).ranking[0]

    train, test = ratings[ratings.index % 5 > 0], ratings[::5]
    errors = fit(train, pick.algorithm).score(test)["rating"] - test["rating"].to_numpy()
    assert pick.estimate == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.05)
