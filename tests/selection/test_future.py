"""`recommend` on data with times, judged on what came after by plain pandas."""

import json
import shlex
import threading
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from cfmeta.algorithms.ease import EASE
from cfmeta.algorithms.mix.algorithm import Mix
from cfmeta.algorithms.training import fits_at_once, train_model
from cfmeta.algorithms.variants import variant_named
from cfmeta.datasets.reading import read_dataset
from cfmeta.errors import InputError
from cfmeta.evaluation.positives import positive_rows
from cfmeta.selection.backtests import Backtest
from cfmeta.selection.budget import Budget
from cfmeta.selection.page import answer_page
from cfmeta.selection.planning import plan_mix
from cfmeta.selection.question import Question
from cfmeta.selection.recommend import recommend
from cfmeta.selection.wording import question_lines
from cfmeta.serving.recommender import fit
from cfmeta.threads import map_blocks
from tests.commands import cfmeta
from tests.synthetic import shop_log

DAY = 86_400
LOG = shop_log(users=800, items=240, days=110, repeat=0.3)
CUT = LOG["timestamp"].min() + 100 * DAY
PAST, FUTURE = LOG[LOG["timestamp"] < CUT], LOG[LOG["timestamp"] >= CUT]


@pytest.fixture
def orders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PAST.to_csv("orders.csv", index=False)


@pytest.fixture(scope="module")
def answer():
    return recommend(PAST, horizon="10d", jobs=1)


def ndcg(lists):
    hits = lists.merge(FUTURE[["user", "item"]].drop_duplicates())
    wanted = FUTURE[FUTURE["user"].isin(PAST["user"])].groupby("user")["item"].nunique()
    ideal = np.cumsum(1 / np.log2(np.arange(2, 12)))[wanted.clip(upper=10) - 1]
    gains = (1 / np.log2(hits["rank"] + 1)).groupby(hits["user"]).sum()
    return (gains.reindex(wanted.index, fill_value=0) / ideal).mean()


def test_the_saved_pick_keeps_its_promise_and_beats_the_rules(orders):
    asked = ("orders.csv", "--horizon", "10d", "--save", "model", "--json")
    said = json.loads(cfmeta("recommend", *asked).stdout)
    cfmeta("predict", "--model", "model", "-o", "top.csv")
    got, pick = ndcg(pd.read_csv("top.csv")), said["ranking"][0]
    assert (said["split"], said["horizon"], said["repeats"]) == ("temporal", 10 * DAY, True)
    assert pick["low"] < got < pick["high"]
    assert got == pytest.approx(pick["estimate"], rel=0.1)
    assert [each["algorithm"].split("-")[0] for each in said["baselines"]] == [
        "Trending",
        "BuyAgain",
    ]
    for baseline in said["baselines"]:
        cfmeta("predict", "orders.csv", "-a", baseline["algorithm"], "-o", "rule.csv")
        assert 1 < baseline["lift_low"] < baseline["lift"] < baseline["lift_high"]
        assert got / ndcg(pd.read_csv("rule.csv")) == pytest.approx(baseline["lift"], rel=0.2)
    cfmeta("predict", "orders.csv", "-a", pick["algorithm"], "-o", "again.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv("top.csv"))


def test_the_periods_are_the_latest_horizons_and_count_returning_users(answer):
    first = PAST["timestamp"].min()
    days = [((each.start - first) / DAY, (each.end - first) / DAY) for each in answer.periods]
    assert days == [(70, 79), (80, 89), (90, 99)]
    users = PAST.loc[PAST["timestamp"] >= first + 70 * DAY].query("timestamp < @first + 80 * @DAY")
    known = (
        users["user"].drop_duplicates().isin(PAST.query("timestamp < @first + 70 * @DAY")["user"])
    )
    assert answer.periods[0].users == known.sum()
    assert answer.periods[0].new_users == pytest.approx(1 - known.mean())


def test_the_answer_is_the_same_on_any_threads_and_in_any_row_order(answer):
    def untimed(found):
        ranking = [replace(each, training_seconds=0) for each in found.ranking]
        return asdict(replace(found, seconds=0, ranking=ranking))

    again = recommend(PAST.sample(frac=1, random_state=0), horizon="10d", jobs=3)
    assert untimed(again) == untimed(answer)


def test_events_after_a_cut_change_nothing_before_it(answer):
    late = PAST["timestamp"] >= answer.periods[-1].start
    changed = PAST.assign(item=PAST["item"].mask(late, PAST["item"] * 7 % 240))
    found = recommend(changed, horizon="10d", repeats="allow")
    ours, theirs = ([[*p.scores.values()] for p in each.periods] for each in (answer, found))
    assert ours[:-1] == theirs[:-1]
    assert ours[-1] != theirs[-1]


def test_a_backtest_judges_the_very_mix_that_fitting_before_the_cut_gives():
    question = Question("ranking", "NDCG@10", "liked", horizon=10 * DAY, repeats=True)
    mix = Mix(members=("NextItem", "ALS-recent"), horizon=10 * DAY, repeats=True)
    variants = [*map(variant_named, mix.members), replace(variant_named("Mix"), candidates=(mix,))]
    backtest = Backtest(read_dataset(PAST), question, seed=3)
    backtest.run(variants, [0])
    _, judge = backtest._cut(0)
    alone = judge.measure(train_model(mix, judge.fold.train, 3))["AR", "NDCG@10"]
    np.testing.assert_array_equal(
        backtest.done[0][1].results["Mix"]["NDCG@10"].values, alone.values
    )


def test_where_only_fashion_counts_the_answer_is_the_baseline():
    random = np.random.default_rng(0)
    days = random.integers(0, 100, 6000)
    items = days // 25 * 40 + random.geometric(0.05, 6000)
    log = pd.DataFrame({"user": random.integers(0, 2000, 6000), "item": items, "timestamp": days})
    found = recommend(log, repeats="exclude")
    [baseline] = found.baselines
    assert found.ranking[0].algorithm == baseline.algorithm
    assert (found.ranking[0].base, baseline.lift) == ("Trending", 1)
    assert "nothing clearly beats" in found.notes[-1]


@pytest.mark.parametrize("days_late", [[27_000], range(60, 600, 60)])
def test_a_mistyped_year_or_a_quiet_tail_stretches_neither_horizon_nor_half_lives(days_late):
    on_time = PAST.sort_values("timestamp", ignore_index=True)
    late = on_time.copy()
    late.loc[late.index[-len(days_late) :], "timestamp"] += DAY * np.array(days_late)
    found, expected = (recommend(log, budget=1e-3) for log in (late, on_time))
    assert (found.horizon, found.periods) == (expected.horizon, expected.periods)
    assert f"({len(days_late)}) were moved back" in found.notes[0]
    pd.testing.assert_frame_equal(*(fit(log, "Trending").top() for log in (late, on_time)))


def test_a_mix_is_named_for_the_repeats_it_was_measured_with():
    liked = ~PAST.duplicated(["user", "item"], keep=False)
    rows = positive_rows(read_dataset(PAST.assign(rating=1 + 4 * liked)).interactions, "liked")
    question = Question("ranking", "NDCG@10", "liked", "", 10 * DAY, (0,), repeats=True)
    assert plan_mix({}, question, rows, None).variants[-1].name == "Mix(repeats=True)"


def test_times_that_only_number_the_rows_are_not_called_hours():
    numbered = PAST.assign(timestamp=PAST["timestamp"].rank(method="first") * 100)
    for budget, span in ((1e-3, "70,000 units of time"), (0, "period")):
        lines = question_lines(recommend(numbered, horizon=70_000, budget=budget))
        assert f"for the next {span} by" in next(lines)


def test_items_that_live_for_a_day_call_for_a_shorter_horizon():
    news = PAST.assign(item=PAST["timestamp"] // DAY * 5 + PAST["item"] % 5)
    assert "shorter horizon" in recommend(news, single=True).warnings[0]


@pytest.mark.slow
def test_ratings_are_backtested_too_and_drift_is_found():
    random = np.random.default_rng(0)
    log = shop_log(users=1500, items=60, fashion=False, taste=1)
    slopes = random.choice([-1.5, 1.5], 60)[log["item"]]
    ratings = (
        3 + slopes * (2 * log["timestamp"].rank(pct=True) - 1) + random.normal(0, 0.5, len(log))
    )
    found = recommend(log.assign(rating=ratings.round().clip(1, 5)), task="rating")
    assert (found.split, found.ranking[0].base) == ("temporal", "Drifting")
    mean, averages = found.baselines
    assert averages.lift_low > 1.3
    assert mean.lift_low > 1


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (PAST.assign(timestamp=CUT), "the same time"),
        (
            PAST.assign(user=PAST["timestamp"] // DAY * 3 + PAST["user"] % 3),
            "too few users come back",
        ),
        (
            PAST.assign(timestamp=[f"0{1 + d % 9}/0{1 + d % 7}/2020" for d in range(len(PAST))]),
            "day",
        ),
    ],
)
def test_times_that_support_no_backtest_get_a_random_split_and_the_reason(changed, reason):
    found = recommend(changed, budget=0)
    assert (found.split, found.horizon, found.repeats) == ("random", None, False)
    assert reason in found.split_reason
    with pytest.raises(InputError, match=reason):
        recommend(changed, split="temporal", budget=0)


def test_with_no_budget_backtests_of_other_logs_predict():
    found = recommend(PAST, budget=0)
    assert (found.split, found.ranking[0].algorithm, found.baselines) == ("temporal", "Mix", [])
    assert {each.evidence for each in found.ranking} == {"predicted"}
    assert "Mix" not in {each.base for each in recommend(PAST, budget=0, single=True).ranking}


def test_the_smallest_budget_still_measures_the_pick():
    found = recommend(PAST, budget=1e-3)
    assert (found.ranking[0].base, found.ranking[0].evidence) == ("BuyAgain", "measured")
    assert found.notes == ["only the baselines could be measured"]


def test_a_budget_too_small_for_a_mix_goes_to_single_algorithms(monkeypatch):
    monkeypatch.setattr(Budget, "left", 1.0)
    found = recommend(PAST, repeats="exclude", budget=1)
    evidence = {each.base: each.evidence for each in found.ranking}
    assert evidence["Mix"] == "predicted"
    assert found.baselines[0].lift_low > 1


def test_a_budget_abandons_work_which_then_stops():
    blocks, release, ended = [], threading.Event(), threading.Event()

    def work():
        try:
            map_blocks(lambda block: (blocks.append(block), release.wait()), 5, 1)
        finally:
            ended.set()

    with pytest.raises(TimeoutError):
        Budget(0.2, jobs=1).run(work)
    release.set()
    assert ended.wait(60)
    assert len(blocks) <= 1


def test_an_algorithm_that_overruns_the_budget_is_not_waited_for(monkeypatch):
    def stuck(*arguments):
        started.set()
        release.wait()
        raise TimeoutError

    started, release = threading.Event(), threading.Event()
    monkeypatch.setattr(Mix, "blend", stuck)
    monkeypatch.setattr(Budget, "left", property(lambda _: -1 if started.is_set() else 1e6))
    found = recommend(PAST, budget=1e6)
    release.set()
    evidence = {each.base: each.evidence for each in found.ranking}
    assert (found.ranking[0].base, evidence["Mix"]) == ("BuyAgain", "predicted")


def test_the_first_lines_say_what_was_asked_and_the_last_one_runs(orders):
    asked = ("orders.csv", "--repeats", "exclude", "--single", "--horizon", "10d")
    lines = cfmeta("recommend", *asked).stdout.splitlines()
    assert "next 10 days by backtests" in lines[0]
    assert lines[1].endswith("2024-02-13 to 2024-02-22.")
    assert "own items are left out" in lines[3]
    cfmeta(*shlex.split(lines[-1])[2:])
    assert pd.read_csv("top-10.csv").merge(PAST).empty


def test_the_page_is_offline_and_shows_each_period_beside_the_baselines(answer):
    page = answer_page(answer, "<b>&.csv").decode()
    assert "&lt;b&gt;&amp;.csv" in page
    assert "http" not in page.replace("http-equiv", "")
    for name in (answer.ranking[0].algorithm, *(each.algorithm for each in answer.baselines)):
        for part in (*answer.periods, *answer.activity):
            assert f"</i>{part.scores[name]:.4f}<" in page
    assert all(f"{each.lift_low:.3f} to {each.lift_high:.3f}" in page for each in answer.baselines)
    assert "Higher is better." in page
    assert "Lower is better." in answer_page(replace(answer, measure="ARP"), "").decode()


def test_the_page_keeps_a_picks_parameters_out_of_its_heading_and_bars(answer):
    page = answer_page(answer, "orders.csv").decode()
    assert "<h1>orders.csv: use Mix</h1>" in page
    assert "<code>Mix(horizon=10d)</code>" in page
    assert page.count("<span>Mix</span>") == len(answer.periods) + len(answer.activity)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--split random --horizon 7d", "neither a horizon"),
        ("--horizon 200d", "as long as the data"),
        ("--horizon soon", "duration"),
        ("--report orders.csv", "must end in .html"),
        ("--save orders.csv", "needs a folder"),
        ("--positives best", "positives must be"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(orders, arguments, message):
    assert message in cfmeta("recommend", "orders.csv", *arguments.split(), code=2).stderr


def test_only_our_own_algorithms_are_fitted_side_by_side_and_within_memory():
    class Foreign(Mix):
        pass

    rows, members = read_dataset(PAST).interactions, [variant_named("NextItem").candidates[0]] * 2
    assert fits_at_once(members, rows) >= 2
    assert fits_at_once([*members, Foreign()], rows) == 1
    wide = replace(rows, n_users=10**5, n_items=10**5)
    assert fits_at_once([*members, EASE(dense_limit=60_000, max_items=30_000)], wide) == 1
