import json
import shlex

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from cfmeta.algorithms.variants import group_names
from cfmeta.errors import InputError
from cfmeta.selection import SHIPPED
from cfmeta.selection.prober import LiveProber
from cfmeta.selection.race import Result
from cfmeta.selection.recommend import recommend
from tests.commands import cfmeta, write_ratings
from tests.synthetic import shop_log


@pytest.fixture
def ratings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_ratings("ratings.csv", users=300, items=80)


def answer(*arguments):
    return json.loads(cfmeta("recommend", *arguments, "--json").stdout)


@pytest.mark.parametrize(("task", "measure"), [("ranking", "NDCG@10"), ("rating", "RMSE")])
def test_with_no_budget_the_prior_ranks_the_whole_portfolio(ratings, task, measure):
    found = answer("ratings.csv", "--task", task, "--budget", 0)
    assert (found["task"], found["measure"]) == (task, measure)
    assert {c["algorithm"] for c in found["ranking"]} == set(group_names("portfolio", task))
    assert found["single_best"] in group_names("portfolio", task)
    assert {c["evidence"] for c in found["ranking"]} == {"predicted"}
    assert all(c["low"] < c["estimate"] < c["high"] for c in found["ranking"])


def test_an_unmeasured_pick_with_rivals_points_to_the_budget(ratings):
    assert "A --budget above 0s" in cfmeta("recommend", "ratings.csv", "--budget", 0).stdout


@pytest.mark.slow
def test_probes_find_what_the_prior_cannot_know():
    """Each user has a run of neighbouring items on a ring, so popularity is useless."""
    starts = np.random.default_rng(0).integers(0, 400, 1500)
    items = (starts[:, None] + np.arange(8)).ravel() % 400
    clicks = pd.DataFrame({"user": np.arange(1500).repeat(8), "item": items})
    before, after = (recommend(clicks, budget=budget).ranking[0] for budget in (0, 60))
    assert after.evidence == "measured"
    assert after.low > max(0.6, before.estimate)
    assert after.high - after.low < before.high - before.low


def test_scaling_the_ratings_scales_the_expected_error(ratings):
    wide = ratings.assign(rating=20 * ratings["rating"] - 50)
    first, second = (recommend(data, task="rating", budget=0).ranking for data in (ratings, wide))
    assert [c.algorithm for c in first] == [c.algorithm for c in second]
    assert second[0].estimate == pytest.approx(20 * first[0].estimate)


def test_the_printed_next_command_runs(ratings, tmp_path):
    ratings.rename(columns={"user": "who's"}).to_csv("my data.csv", index=False)
    output = cfmeta("recommend", "my data.csv", "--budget", 0, "--user", "who's").stdout
    cfmeta(*shlex.split(output.splitlines()[-1])[2:])
    assert pd.read_csv("top-10.csv")["user"].nunique() == ratings["user"].nunique()


def test_an_interrupt_gives_the_answer_so_far(ratings):
    def interrupt(share, leader):
        raise KeyboardInterrupt

    found = recommend(ratings, budget=60, on_probe=interrupt)
    assert found.interrupted
    assert sum(candidate.evidence != "predicted" for candidate in found.ranking) == 1


@pytest.mark.parametrize(("measure", "least"), [("AUC", 0), ("Kendall", -1)])
def test_under_a_measure_that_is_not_known_only_probed_algorithms_lead(ratings, measure, least):
    def stop_after_three(share, leader):
        leaders.append(leader)
        if len(leaders) == 3:
            raise KeyboardInterrupt

    leaders = []
    found = recommend(ratings, measure=measure, budget=60, on_probe=stop_after_three)
    unprobed = [c.evidence == "predicted" for c in found.ranking if not c.failure]
    assert unprobed == sorted(unprobed)
    assert set(unprobed) == {False, True}
    assert all(least <= c.low <= c.high <= 1 for c in found.ranking)
    assert f"has no {measure}" in found.warnings[0]


def test_an_interrupt_never_passes_one_measure_off_as_another(ratings, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(LiveProber, "__call__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        recommend(ratings, measure="AUC", budget=60)


def test_a_fold_with_nothing_relevant_is_no_algorithms_failure():
    """With four liked rows, one of five folds must have none."""
    users, items = np.divmod(np.arange(40), 8)
    liked = np.isin(np.arange(40), [0, 9, 16, 25])
    frame = pd.DataFrame(
        {"user": users, "item": items + users, "rating": np.where(liked, 5, 1 + items % 2)}
    )
    found = recommend(frame, budget=60)
    assert found.ranking[0].evidence == "measured"
    assert [c.failure for c in found.ranking if c.failure] == []


def test_a_failed_algorithm_comes_last_and_has_no_score(ratings, monkeypatch):
    probe = LiveProber.__call__

    def fail_once(self, algorithm, sample, limit):
        monkeypatch.setattr(LiveProber, "__call__", probe)
        return Result(None, 0.0, "it diverged")

    monkeypatch.setattr(LiveProber, "__call__", fail_once)
    *others, last = recommend(ratings, single=True).ranking
    assert (last.failure, last.estimate, last.low, last.high) == ("it diverged", None, None, None)
    assert all(candidate.estimate > 0 for candidate in others)


def test_strange_data_gets_a_warning():
    clicks = pd.DataFrame({"user": np.arange(40_000) % 3, "item": np.arange(40_000)})
    assert "unlike any known dataset" in recommend(clicks, budget=0).warnings[0]


def test_a_known_dataset_is_left_out_of_its_own_prior(shared):
    frame = pd.read_parquet(shared / "corpus" / "filmtrust.parquet")
    found = recommend(frame.assign(user="u" + frame["user"].astype(str)), budget=0)
    assert "left out filmtrust" in found.notes[0]
    assert "filmtrust" not in [known["dataset"] for known in found.similar]


@pytest.mark.slow
def test_a_results_folder_serves_as_knowledge_with_its_own_algorithms(ratings, tmp_path):
    for seed in range(4):
        write_ratings(f"known-{seed}.csv", seed, users=80 + 30 * seed)
    (tmp_path / "cfmeta.yaml").write_text(
        "datasets: [known-*.csv]\n"
        "baselevel:\n"
        "  split: {folds: 2}\n"
        "  rating: {algorithms: [GA, {name: Mine, base: UIB, parameters: {epochs: 3}}]}\n"
    )
    cfmeta("baselevel", "--jobs", 1)
    asking = ("ratings.csv", "--task", "rating", "--knowledge", "results")
    assert "cfmeta metafeatures" in cfmeta("recommend", *asking, code=2).stderr
    cfmeta("metafeatures", "--jobs", 1)
    assert {c["algorithm"] for c in answer(*asking, "--budget", 0)["ranking"]} == {"GA", "Mine"}
    assert {c["algorithm"]: c["evidence"] for c in answer(*asking)["ranking"]}["Mine"] == "measured"

    # Mine now has results only on the dataset that is left out.
    runs = pq.read_table("results/runs.parquet")
    kept = [r["algorithm"] == "GA" or r["dataset"] == "known-0" for r in runs.to_pylist()]
    pq.write_table(runs.filter(kept), "results/runs.parquet")
    ranking = answer(*asking, "--leave-out", "known-0", "--budget", 0)["ranking"]
    assert len(ranking) == 2
    assert all(0 < c["training_seconds"] < 60 for c in ranking)


@pytest.mark.slow
def test_scores_among_sampled_items_are_not_taken_for_those_among_all(ratings, tmp_path):
    for seed in range(3):
        write_ratings(f"known-{seed}.csv", seed, users=80 + 30 * seed, items=300)
    (tmp_path / "cfmeta.yaml").write_text(
        "datasets: [known-*.csv]\n"
        "metafeatures: {sets: [RM]}\n"
        "baselevel:\n"
        "  split: {folds: 2}\n"
        "  ranking: {algorithms: [MP, EASE], designs: [1R], measures: [NDCG@10]}\n"
    )
    for stage in ("baselevel", "metafeatures"):
        cfmeta(stage, "--jobs", 1)
    with pytest.raises(InputError, match="no NDCG@10 under design AR"):
        recommend(ratings, knowledge="results", budget=0)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [({"cfmeta.format_version": "2"}, "format version 2.*upgrade"), (None, "not a table of")],
)
def test_knowledge_in_another_format_is_refused(ratings, tmp_path, metadata, message):
    datasets = pq.read_table(SHIPPED / "datasets.parquet")
    pq.write_table(datasets.replace_schema_metadata(metadata), "datasets.parquet")
    with pytest.raises(InputError, match=message):
        recommend(ratings, knowledge=tmp_path, budget=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--split temporal", "no times"),
        ("--measure RMSE --task ranking", "not the ranking task"),
        ("--measure NDCG@3 --budget 0", "must be measured"),
        ("--budget soon", "duration"),
        ("--leave-out movielenz", "nearest is 'movielens'"),
        ("--task rating --rating none", "needs ratings"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(ratings, arguments, message):
    assert message in cfmeta("recommend", "ratings.csv", *arguments.split(), code=2).stderr


def test_a_known_measure_is_found_under_its_other_name(ratings):
    assert recommend(ratings, measure="HR@10", budget=0).measure == "HitRate@10"


@pytest.mark.slow
def test_with_one_row_a_user_the_answer_is_the_best_sellers_and_says_why():
    items = np.random.default_rng(0).geometric(0.02, 3000)
    found = recommend(pd.DataFrame({"user": np.arange(3000), "item": items}))
    assert (found.ranking[0].algorithm, found.ranking[0].evidence) == ("MP", "measured")
    assert "nothing can be personalised" in found.warnings[0]


@pytest.mark.slow
def test_knowledge_of_another_split_is_said_to_be_so(ratings, tmp_path):
    for seed in range(3):
        shop_log(seed, users=100 + 30 * seed).to_csv(f"known-{seed}.csv", index=False)
    (tmp_path / "cfmeta.yaml").write_text(
        "datasets: [known-*.csv]\n"
        "metafeatures: {sets: [RM]}\n"
        "baselevel:\n"
        "  split: {method: rolling, periods: 2, horizon: 10d}\n"
        "  ranking: {algorithms: [MP, NextItem, 'Mix(members=[NextItem])']}\n"
    )
    for stage in ("baselevel", "metafeatures"):
        cfmeta(stage, "--jobs", 1)
    assert "is of backtests" in recommend(ratings, knowledge="results", budget=0).warnings[-1]
    found = recommend(shop_log(), knowledge="results")
    assert (found.ranking[0].algorithm, found.warnings) == ("Mix(members=[NextItem])", [])
