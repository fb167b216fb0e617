"""What does and does not make a stored result stale."""

import pandas as pd
import pytest

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.unpersonalised import MostPopular, Random
from cfmeta.algorithms.variants import variant_named
from cfmeta.datasets.reading import read_dataset
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.trial import evaluate
from cfmeta.runner.store import Store
from cfmeta.runner.task import Outcome, Task, content_key
from cfmeta.stages.config.top_level import load_config
from cfmeta.stages.pipeline.order import STAGES
from cfmeta.stages.study import Study
from tests.commands import cfmeta, write_ratings

CONFIG = """
datasets: [a.csv]
baselevel:
  split: {method: holdout}
  ranking:
    algorithms: [MP, {name: tuned, base: EASE, grid: {regularisation: [1, 9]}, tune: true}]
    measures: [Recall@5, AUC, NDCG@10]
    designs: [TR, AR]
metafeatures: {sets: [RM, SL]}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_ratings("a.csv")
    (tmp_path / "cfmeta.yaml").write_text(CONFIG)
    return tmp_path


def plan(folder, stage, *changes):
    config = load_config(folder / "cfmeta.yaml", [f"baselevel.ranking.{c}" for c in changes])
    return STAGES[stage]().plan(Study(config))


def keys(*arguments):
    return {task.name: task.key for task in plan(*arguments)}


@pytest.mark.parametrize("stage", ["baselevel", "metafeatures", "predictors", "neighbours"])
def test_the_order_of_measures_and_designs_changes_no_key(folder, stage):
    reordered = keys(folder, stage, "measures=[AUC, NDCG@10, Recall@5]", "designs=[AR, TR]")
    assert reordered == keys(folder, stage)


def test_the_objective_reruns_only_what_is_tuned(folder):
    before = keys(folder, "baselevel")
    assert keys(folder, "baselevel", "objective=NDCG@10") == before
    for objective in ("AUC", "MRR"):
        after = keys(folder, "baselevel", f"objective={objective}")
        assert [name.split(" / ")[3] for name in before if before[name] != after[name]] == ["tuned"]


def test_a_misspelt_objective_gives_its_line(folder):
    (folder / "cfmeta.yaml").write_text(CONFIG.replace("designs: [TR, AR]", "objective: RMSE"))
    assert "line 8: RMSE measures the rating task" in cfmeta("status", code=2).stderr


def test_tuning_follows_the_objective_even_if_it_is_not_reported():
    rows = pd.read_csv("a.csv")
    rows[rows["item"] < 5 + rows["user"]][["user", "item"]].to_csv("a.csv", index=False)
    dataset, candidates = read_dataset("a.csv"), [MostPopular(), Random()]
    chosen = [
        evaluate(dataset, candidates, Protocol(measures=["AUC"], objective=objective)).chosen
        for objective in (None, "Popularity@5")
    ]
    assert chosen == [0, 1]


def test_results_stored_in_the_configs_order_are_found_unless_tuned_otherwise(folder):
    plain, tuned = plan(folder, "baselevel")
    store = Store(folder / "store")
    for task in (plain, tuned):
        protocol = {**task.parameters["protocol"], "measures": ["Recall@5", "AUC", "NDCG@10"]}
        protocol["ranking"] = {**protocol["ranking"], "designs": ["TR", "AR"]}
        parameters = {**task.parameters, "protocol": protocol}
        earlier = Task(
            {}, "cfmeta.stages.baselevel:run_trial", task.version, parameters, task.inputs
        )
        store.put(earlier, Outcome("ok"))
    assert (store.get(plain), store.get(tuned)) == (Outcome("ok"), None)


def test_a_default_trial_without_ratings_has_the_key_that_0_2_0_gave_it(folder):
    write_ratings("a.csv")[["user", "item"]].to_csv("a.csv", index=False)
    [task] = plan(folder, "baselevel", "algorithms=[MP]", "measures=[NDCG@10]", "designs=[AR]")
    split = {"method": "holdout", "folds": 5, "test_share": 0.2, "least_train_share": 0.2}
    ranking = {"designs": ["AR"], "positives": "liked", "relevant_from": None, "candidates": "all"}
    parameters = {
        "algorithm": {"base": "MP", "version": "1", "parameters": {}},
        "fold": 0,
        "protocol": {
            "task": "ranking",
            "split": split | {"repeats": 1, "seen_again": "drop"},
            "measures": ["NDCG@10"],
            "ranking": ranking | {"max_test_users": None, "negatives": 99, "popularity_groups": 10},
            "seed": 1,
        },
    }
    inputs = {"dataset": read_dataset("a.csv").fingerprint}
    assert task.parameters == parameters
    assert task.key == content_key(["cfmeta.stages.baselevel:run_trial", "1", parameters, inputs])


class Sociable(Algorithm):
    """As any plug-in, it might read the links."""

    task = "rating"

    def fit(self, train, seed):
        raise NotImplementedError


@pytest.mark.parametrize(
    ("name", "reads_links"),
    [
        ("Drifting(member=RatingMix)", False),
        (f"Drifting(member='{__name__}:Sociable')", True),
        (f"RatingMix(members=['{__name__}:Sociable'], weights=[1])", True),
        ("Mix", False),
        ("Mix(members=[MP, PureSocial])", True),
    ],
)
def test_links_matter_to_an_algorithm_if_they_do_to_a_member(name, reads_links):
    assert variant_named(name).reads_links == reads_links
