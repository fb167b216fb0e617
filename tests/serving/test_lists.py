"""What a fitted model answers from Python."""

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import cfmeta
from cfmeta.algorithms.ease import EASE
from cfmeta.algorithms.knn import ItemKNN
from cfmeta.algorithms.social import Personal
from cfmeta.datasets.options import ReadOptions
from cfmeta.errors import InputError
from tests.serving.shop import lists_of, orders

ORDERS = orders()
OWNS = pd.crosstab(ORDERS["user"], ORDERS["item"]).clip(upper=1)


@pytest.fixture(scope="module")
def model():
    return cfmeta.fit(ORDERS, EASE(regularisation=30), repeats="exclude")


@pytest.fixture(scope="module")
def weights():
    """EASE by its formula: items × items."""
    inverse = np.linalg.inv(OWNS.T @ OWNS + 30 * np.eye(OWNS.shape[1]))
    return pd.DataFrame(
        np.eye(len(inverse)) - inverse / inverse.diagonal(), OWNS.columns, OWNS.columns
    )


def best(weights, own, n, among=None):
    return list(
        weights.loc[list(own)]
        .sum()
        .drop(list(own))
        .filter(among or weights.index)
        .nlargest(n)
        .index
    )


def own_items(user):
    return set(ORDERS.query("user == @user")["item"])


@pytest.mark.parametrize("kind", ["int16", "int64", "str"])
def test_ids_come_back_in_the_type_that_they_had(kind, tmp_path):
    frame = ORDERS.astype({"user": kind, "item": kind})
    cfmeta.fit(pa.Table.from_pandas(frame), "MP").save(tmp_path)
    loaded = cfmeta.load(tmp_path)
    for table in (loaded.top(), loaded.top(users=[1001, "7"]), loaded.score(frame[:3])):
        assert (table.dtypes[["user", "item"]] == frame.dtypes[["user", "item"]]).all()


def test_lists_stay_full_among_the_items_in_stock(model, weights):
    stock = list(range(500, 560, 2))
    lists = lists_of(model.top(4, items=pd.Series([*stock, 9999])))
    assert lists == {user: best(weights, own_items(user), 4, stock) for user in OWNS.index}
    with pytest.raises(InputError, match="knows none"):
        model.top(items=[1])


def test_chosen_users_keep_their_order_and_lists_and_strangers_get_what_is_trending():
    late = pd.DataFrame({"user": range(1000, 1040), "item": 999, "timestamp": 1_710_000_001})
    model = cfmeta.fit(pd.concat([ORDERS, late]), "ItemKNN")
    lists = model.top(3, users=[1007, 5, 1002, 1007])
    assert lists["user"].unique().tolist() == [1007, 5, 1002]
    assert lists["source"].tolist() == ["model"] * 3 + ["trending"] * 3 + ["model"] * 3
    assert lists_of(lists)[1007] == lists_of(model.top(3))[1007]
    assert lists_of(lists)[5][0] == 999
    assert OWNS.sum().max() > len(late)
    assert model.top(users=[]).empty


def test_a_history_adds_to_the_stored_events(model, weights):
    new = min(set(OWNS.columns) - own_items(1003))
    today = pd.DataFrame({"user": [1003, 7, 7, 8], "item": [new, 502, 504, 123456]})
    lists = model.top(5, history=today)
    assert lists_of(lists)[1003] == best(weights, own_items(1003) | {new}, 5)
    assert lists_of(lists)[7] == best(weights, [502, 504], 5)
    assert dict(zip(lists["user"], lists["source"], strict=True)) == {
        1003: "model",
        7: "model",
        8: "trending",
    }
    assert model.top(5, history=[502, 504])["item"].tolist() == lists_of(lists)[7]
    for name in ("basket_id", "Order ID", "session"):
        assert model.top(5, history=today.rename(columns={"user": name}).assign(shop="a")).equals(
            lists
        )
    assert model.top(5, history=today, users=[1004, 7])["user"].unique().tolist() == [1004, 7]


@pytest.mark.parametrize("unit", ["s", "ms", "text"])
def test_a_history_is_the_same_as_a_frame_a_table_or_a_file(unit, tmp_path):
    model, today = cfmeta.fit(ORDERS, "ItemKNN(recency=1)"), orders(30, users=200, seed=1)
    expected = model.top(history=today)
    seconds = today["timestamp"]
    times = {"s": seconds, "ms": 1000 * seconds, "text": seconds.astype("M8[s]").astype(str)}
    today = today.assign(timestamp=times[unit])
    today.to_csv(tmp_path / "today.csv", index=False)
    for history in (today, pa.Table.from_pandas(today), tmp_path / "today.csv"):
        pd.testing.assert_frame_equal(model.top(history=history), expected)
    assert not model.top(history=today[["user", "item"]]).equals(expected)


@pytest.mark.parametrize("name", ["BuyAgain", "Mix(members=[NextItem])"])
def test_a_users_list_does_not_depend_on_the_dates_of_others_in_the_history(name):
    model, now = cfmeta.fit(ORDERS, name, repeats="allow"), ORDERS["timestamp"].max()
    today = pd.DataFrame({"user": [1003, 1004], "item": 502, "timestamp": [now + 60, 4 * 10**9]})
    pd.testing.assert_frame_equal(model.top(history=today)[:10], model.top(history=today[:1]))


def test_a_mix_without_repeats_is_followed_or_says_that_it_lists_none(caplog):
    model = cfmeta.fit(ORDERS, "Mix(members=[NextItem], repeats=false)")
    assert model.recipe.repeats == "exclude"
    model.changed(repeats="allow").top()
    assert "Mix(repeats=true)" in caplog.text


def test_events_that_are_stored_already_count_once():
    model = cfmeta.fit(ORDERS, "implicit.ItemItemRecommender", repeats="allow")
    model = cfmeta.fit(ORDERS, model.recipe.changed(parameters={"use_counts": True}))
    users = ORDERS[-50:]["user"].unique()
    pd.testing.assert_frame_equal(model.top(history=ORDERS[-50:]), model.top(users=users))


def test_a_low_rating_in_a_history_is_seen_and_no_taste():
    model = cfmeta.fit(orders(rated=True), "ItemKNN", repeats="exclude")
    liked = model.top(history=pd.DataFrame({"user": [1], "item": [502], "rating": [5]}))
    first = liked["item"][0]
    both = pd.DataFrame({"user": 1, "item": [502, first], "rating": [5, 1]})
    assert model.top(9, history=both)["score"].tolist() == liked["score"][1:].tolist()


def test_a_model_that_takes_no_history_is_trained_again_with_it():
    frame = orders(rated=True)
    today = pd.DataFrame({"user": 9000, "item": [500, 501, 503], "rating": [1, 5, 5]})
    whole = pd.concat([frame, today.assign(timestamp=2 * 10**9)])
    expected = cfmeta.fit(whole, "SlopeOne", repeats="exclude").top(users=[9000])
    lists = cfmeta.fit(frame, "SlopeOne", repeats="exclude").top(history=today)
    pd.testing.assert_frame_equal(lists, expected)


def test_own_items_are_candidates_where_users_come_back_for_them():
    def repeats(frame, **rule):
        return len(cfmeta.fit(frame, "MP", **rule).top().merge(frame))

    once = ORDERS.drop_duplicates(["user", "item"])
    assert repeats(ORDERS) > 0 == repeats(ORDERS, repeats="exclude")
    assert repeats(once, repeats="allow") > 0 == repeats(once)


def test_an_answer_brings_the_settings_that_it_was_measured_with():
    frame, options = orders(rated=True), ReadOptions(where="item<540")
    asked = {"positives": 2, "repeats": "exclude", "seed": 5, "options": options}
    answer = cfmeta.recommend(frame, budget=0, **asked)
    expected = cfmeta.fit(frame, answer.ranking[0].algorithm, **asked).top()
    pd.testing.assert_frame_equal(cfmeta.fit(frame, answer).top(), expected)
    assert expected["item"].max() < 540


def test_a_ranker_scores_pairs(model, weights):
    scored = model.score(pd.DataFrame({"user": [1001, 1, 1001, 1000], "item": [510, 510, 2, 503]}))
    expected = [(OWNS @ weights).loc[1001, 510], np.nan, np.nan, (OWNS @ weights).loc[1000, 503]]
    np.testing.assert_allclose(scored["score"], expected, atol=1e-5)
    assert scored["known"].tolist() == [True, False, False, True]


def test_an_explanation_is_the_largest_term(model, weights):
    for row in model.top(3, explain=True).itertuples():
        assert row.because == weights.loc[list(own_items(row.user)), row.item].idxmax()
        assert row.rule == "own item"
    lists = model.changed(repeats="allow").top(users=[1000, 1], explain=True)
    is_own = lists["item"].isin(own_items(1000)) & (lists["user"] == 1000)
    assert (lists["rule"] == "repeat").tolist() == is_own.tolist() != [False] * 20
    assert set(lists.query("user == 1")["rule"]) == {"popular"}


def test_a_mix_names_the_member_or_rule_that_counts_most():
    model = cfmeta.fit(ORDERS, "Mix(members=ItemKNN)", repeats="allow")
    mix = model.fitted.trained.model
    member = cfmeta.fit(ORDERS, "ItemKNN", repeats="allow").top(60, explain=True)
    for signal, rule in (
        ("Trending: 3", "popular"),
        ("BuyAgain: own", "repeat"),
        ("ItemKNN: root", "own item"),
    ):
        mix.weights[:] = 0
        mix.weights[0, mix.panel.names.index(signal)] = 1
        lists = model.changed(repeats="exclude" if rule == "own item" else "allow").top(
            1, explain=True
        )
        assert set(lists["rule"]) == {rule}
    assert len(lists.merge(member, on=["user", "item", "because"])) == len(lists)


def test_similar_items_follow_the_model(model, weights):
    lists = lists_of(model.similar(3), "item", "similar")
    assert lists == {item: best(weights, [item], 3) for item in weights.index}


@pytest.mark.parametrize("name", ["PureSVD", "MP", "UIB"])
def test_similar_items_share_a_taste(name):
    frame = orders(rated=True)
    recipe = cfmeta.fit(frame, name).recipe.changed(
        parameters={"factors": 3} if name == "PureSVD" else {}
    )
    near = cfmeta.fit(frame, recipe).similar(3)
    assert (near["item"] != near["similar"]).all()
    assert (near["item"] % 2 == near["similar"] % 2).mean() > 0.9


def test_a_social_algorithm_gets_the_links(tmp_path):
    frame = pd.DataFrame({"user": [0, 1, 2, 3], "item": [0, 1, 2, 2]})
    cfmeta.fit(frame, Personal(contributors=1), social=nx.Graph([(0, 1)])).save(tmp_path)
    first = cfmeta.load(tmp_path).top_table(1).to_pylist()[0]
    assert first == {"user": 0, "rank": 1, "item": 1, "score": 0.5}


def test_lists_do_not_depend_on_how_many_users_are_ranked_at_once(monkeypatch):
    model, shares = cfmeta.fit(ORDERS, ItemKNN()), []
    whole = model.top_table()
    monkeypatch.setattr("cfmeta.serving.fitted._USERS_AT_ONCE", 7)
    assert model.top_table(on_progress=shares.append).equals(whole)
    assert shares[:2] == [0, 7 / len(OWNS)]


def test_a_mix_follows_fashion_in_a_stock_that_misses_its_shortlists():
    random = np.random.default_rng(0)
    days = random.integers(0, 110, 20_000)
    items = 25 * days + random.geometric(1 / 300, len(days))
    log = pd.DataFrame({"user": random.integers(0, 1200, len(days)), "item": items, "time": days})
    hits = [
        len(cfmeta.fit(log[days < 100], name).top(items=range(0, 4000, 50)).merge(log[days >= 100]))
        for name in ("Mix(members=[RP3beta-recent])", "Trending")
    ]
    assert hits[0] > 0.7 * hits[1] > 0
