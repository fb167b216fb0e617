import json

import numpy as np
import pandas as pd
import pytest

from benchmarks import replay
from cfmeta.algorithms.variants import group_variants
from cfmeta.datasets.dataset import Dataset
from cfmeta.evaluation.protocol import Split
from cfmeta.metafeatures.sets import SETS
from cfmeta.selection import SHIPPED, probes
from cfmeta.selection.knowledge import MEASURES, load_knowledge
from tests.synthetic import random_ratings


@pytest.mark.parametrize("task", MEASURES)
def test_the_shipped_tables_are_of_todays_portfolio_and_versions(task):
    listed = pd.read_parquet(SHIPPED / "algorithms.parquet").query("task == @task")
    shipped = dict(zip(listed["algorithm"], map(json.loads, listed["definition"]), strict=True))
    versions = {"probe": probes.PROBE_VERSION, "RM": SETS["RM"].version}
    current = {v.name: v.definition | versions for v in group_variants("portfolio", task)}
    assert shipped == current, "run `make knowledge`"


def test_the_shipped_tables_are_small_and_credit_every_dataset():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6
    datasets = pd.read_parquet(SHIPPED / "datasets.parquet")
    assert set(datasets["dataset"]) == set(pd.read_parquet(SHIPPED / "trials.parquet")["dataset"])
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


@pytest.mark.parametrize("budget", [0.0, 0.05, 1.0])
def test_a_race_keeps_its_budget(budget):
    knowledge = load_knowledge("rating", "RMSE")
    for index in (0, 17, 40):
        _, spent, answer = replay.ours(replay.Case(knowledge, index), budget)
        assert spent <= budget + 1e-9
        assert all(candidate.low < candidate.estimate < candidate.high for candidate in answer)
        assert [c.estimate for c in answer] == sorted(c.estimate for c in answer)


def test_a_sample_keeps_whole_profiles_and_items_popular_in_training():
    dataset = Dataset.from_interactions(random_ratings(users=400, explicit=False))
    rows = probes._sample_users(dataset, 0.25, seed=1).interactions
    kept = rows.user_counts > 0
    assert 90 < kept.sum() <= 100
    np.testing.assert_array_equal(rows.user_counts[kept], dataset.interactions.user_counts[kept])
    fold = probes.make_fold(dataset, Split(), 0, seed=1)
    cut = probes._keep_popular_items(fold, 10)
    assert sorted(cut.train.item_counts) == sorted(fold.train.item_counts)[-10:]
