import numpy as np
import pytest
from scipy import stats

from cfmeta.evaluation.measures.base import Measured
from cfmeta.selection.comparison import PairedScores, Round
from cfmeta.selection.promise import promise


def round_of(measure="NDCG@10", **values):
    def measured(own):
        value = np.sqrt(np.mean(own**2)) if measure == "RMSE" else own.mean()
        return {measure: Measured(value, np.arange(len(own)), own, np.ones(len(own)))}

    return Round(np.ones(10_000, int), {name: measured(own) for name, own in values.items()})


@pytest.mark.parametrize("measure", ["NDCG@10", "RMSE"])
def test_a_lifts_interval_is_that_of_a_paired_bootstrap(measure):
    random = np.random.default_rng(0)
    rule = random.gamma(2, size=2000)
    ours = rule * random.gamma(20, 0.055, 2000)
    table = PairedScores([round_of(measure, ours=ours, rule=rule)], measure)

    def lift(ours, rule):
        return (
            np.sqrt((rule**2).mean() / (ours**2).mean())
            if measure == "RMSE"
            else ours.mean() / rule.mean()
        )

    interval = stats.bootstrap(
        (ours, rule),
        lift,
        paired=True,
        confidence_level=0.9,
        n_resamples=2000,
        method="percentile",
        rng=0,
    ).confidence_interval
    found = table.lift(table.values["ours"], table.values["rule"])
    assert found == pytest.approx((lift(ours, rule), *interval), abs=0.002)


def test_a_user_who_is_judged_twice_counts_once():
    once = round_of(ours=np.random.default_rng(0).random(500))
    single, double = (PairedScores([once] * count, "NDCG@10") for count in (1, 2))
    expected = stats.sem(single.values["ours"]) ** 2
    assert double.variance(double.values["ours"]) == pytest.approx(expected)


def test_the_best_of_many_equals_is_not_promised_its_luck():
    plain, promised, picks = [], [], []
    for seed in range(100):
        random = np.random.default_rng(seed)
        names = [f"rival {number}" for number in range(30)]
        values = {name: random.random(100) for name in (*names, "rule")}
        table = PairedScores([round_of(**values)], "NDCG@10")
        verdict = table.verdict(names, [["rule"]])
        plain.append(values[verdict.leader].mean())
        promised.append(table.mean(verdict.values[verdict.leader]))
        picks.append(verdict.pick)
    assert np.mean(plain) > 0.55
    assert np.mean(promised) == pytest.approx(0.5, abs=0.015)
    assert picks.count("rule") >= 80


@pytest.mark.parametrize("drift", [0.05, 0.12])
def test_nine_promises_in_ten_hold_under_drift(drift):
    held = []
    for seed in range(300):
        random = np.random.default_rng(seed)
        future, *past = (random.random(400) < 0.3 * random.lognormal(0, drift) for _ in range(4))
        table = PairedScores([round_of(ours=1.0 * hits) for hits in past], "NDCG@10", 0.7)
        low, _, high = promise(table, table.values["ours"], "ranking", 400)
        held.append(low < future.mean() < high)
    assert 0.82 < np.mean(held) < 0.98


def test_a_measure_of_all_lists_together_gives_the_pick_its_own_score():
    nobody = np.empty(0, int), np.empty(0), np.empty(0)
    scores = {"first": 0.6, "best": 0.4, "rule": 0.9, "best rule": 0.8}
    results = {name: {"Gini@10": Measured(score, *nobody)} for name, score in scores.items()}
    table = PairedScores([Round(np.ones(5, int), results)] * 2, "Gini@10")
    verdict = table.verdict(["first", "best"], [["rule", "best rule"]])
    assert (verdict.pick, table.mean(verdict.values["best"])) == ("best", pytest.approx(0.4))
    assert verdict.baselines[0].lift == pytest.approx(2)
    assert table.by_activity(verdict.values) == []
