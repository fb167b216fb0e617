import json

import numpy as np
import pandas as pd
import pytest

from benchmarks import replay
from cfmeta.algorithms.variants import group_variants
from cfmeta.evaluation.protocol import Split
from cfmeta.metafeatures.sets import SETS
from cfmeta.selection import SHIPPED, SHIPPED_BACKTESTS, probes
from cfmeta.selection.backtests import BACKTEST_VERSION
from cfmeta.selection.knowledge import MEASURES, load_knowledge
from tests.synthetic import dataset_of, random_ratings


@pytest.mark.parametrize("task", MEASURES)
@pytest.mark.parametrize(
    ("folder", "group", "version"),
    [(SHIPPED, "portfolio", probes.PROBE_VERSION), (SHIPPED_BACKTESTS, "timed", BACKTEST_VERSION)],
)
def test_the_shipped_tables_are_of_todays_algorithms_and_versions(task, folder, group, version):
    listed = pd.read_parquet(folder / "algorithms.parquet").query("task == @task")
    shipped = dict(zip(listed["algorithm"], map(json.loads, listed["definition"]), strict=True))
    versions = {"probe": version, "RM": SETS["RM"].version}
    current = {v.name: v.definition | versions for v in group_variants(group, task)}
    assert shipped == current, "run `make knowledge`"


@pytest.mark.parametrize("folder", [SHIPPED, SHIPPED_BACKTESTS])
def test_the_shipped_tables_are_small_and_credit_every_dataset(folder):
    assert sum(path.stat().st_size for path in folder.iterdir()) < 5e6
    datasets = pd.read_parquet(folder / "datasets.parquet")
    assert set(datasets["dataset"]) == set(pd.read_parquet(folder / "trials.parquet")["dataset"])
    assert (datasets["original_publisher"].str.len() > 0).all()


def test_neither_its_truth_nor_its_family_changes_the_answer_for_a_dataset():
    def answers():
        case = replay.Case(knowledge, index)
        return replay.ours(case, None), replay.cf4cf_meta(case, 5.0), case.prior.single_best()

    knowledge = load_knowledge("ranking", "NDCG@10")
    index = list(knowledge.datasets).index("movielens-100k")
    before = answers()
    family = knowledge.families == "movielens"
    relatives = family & (knowledge.datasets != "movielens-100k")
    for trials, hidden in ((knowledge.truth, family), (knowledge.probes, relatives)):
        for array in vars(trials).values():
            array[hidden] = 100 * array[hidden][..., ::-1]
    for relative in np.flatnonzero(relatives):
        knowledge.features[relative] = knowledge.features[0]
    assert answers() == before


@pytest.mark.parametrize("index", [0, 17, 40])
def test_without_a_budget_a_slow_machine_gets_the_same_measured_pick(index):
    quick, slow = (replay.Case(load_knowledge("ranking", "NDCG@10"), index) for _ in range(2))
    slow.seconds = 50 * quick.seconds
    (_, spent, answer), (_, slow_spent, slow_answer) = (replay.ours(c, None) for c in (quick, slow))
    assert answer == slow_answer
    assert slow_spent == pytest.approx(50 * spent)
    assert answer[0].evidence == "measured"


def test_a_sample_keeps_whole_profiles_and_items_popular_in_training():
    dataset = dataset_of(random_ratings(users=400, explicit=False))
    rows = probes._sample_users(dataset, 0.25, seed=1).interactions
    kept = rows.user_counts > 0
    assert 90 < kept.sum() <= 100
    np.testing.assert_array_equal(rows.user_counts[kept], dataset.interactions.user_counts[kept])
    fold = probes.make_fold(dataset, Split(), 0, seed=1)
    cut = probes._keep_popular_items(fold, 10)
    assert sorted(cut.train.item_counts) == sorted(fold.train.item_counts)[-10:]
