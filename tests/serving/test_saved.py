"""What was measured is what ships, and what was saved is what loads."""

import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cfmeta
from cfmeta.algorithms.builtin import BUILTIN
from cfmeta.algorithms.histories import Weighting
from cfmeta.algorithms.lookup import algorithm_names, build_algorithm
from cfmeta.algorithms.training import train_model
from cfmeta.errors import InputError
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol, Split
from cfmeta.evaluation.splits import make_fold
from cfmeta.serving.folder import ARCHIVE, DESCRIPTION
from tests import commands
from tests.algorithms.test_histories import Plain
from tests.serving.shop import lists_of, orders

RATED = orders(rated=True)
FRIENDS = nx.gnp_random_graph(120, 0.1, seed=0)
DATASET = cfmeta.read_dataset(RATED, social=nx.relabel_nodes(FRIENDS, lambda user: user + 1000))
NAMES = [
    name if name in BUILTIN else pytest.param(name, marks=pytest.mark.slow)
    for name in algorithm_names()
]


def ndcg(lists, liked):
    discounts = 1 / np.log2(np.arange(2, 12))
    return np.mean(
        [
            np.isin(lists[user], items)
            @ discounts[: len(lists[user])]
            / discounts[: len(items)].sum()
            for user, items in liked.items()
        ]
    )


def liked_in(rows, dataset):
    liked = rows.take(rows.values > 3)
    ids = dataset.typed_user_ids.take(liked.users), dataset.typed_item_ids.take(liked.items)
    return lists_of(pd.DataFrame(dict(zip(("user", "item"), ids, strict=True))))


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_models_lists_score_what_evaluation_reports(name, tmp_path):
    algorithm = build_algorithm(name, {})
    for repeats, seen_again, candidates in (("allow", "allow", "all"), ("exclude", "drop", "test")):
        split = Split(method="temporal", seen_again=seen_again, test_share=0.05)
        fold = make_fold(DATASET, split, 0, 0)
        judge = Judge(fold, Protocol(ranking={"candidates": candidates}), seed=4)
        reported = judge.measure(train_model(algorithm, judge.training_rows(algorithm), seed=4))

        earlier = replace(DATASET, events=fold.train.events)
        cfmeta.fit(earlier, algorithm, repeats=repeats, seed=4).save(tmp_path)
        model = cfmeta.load(tmp_path)
        stock = DATASET.item_ids.filter(fold.test.item_counts > 0) if candidates == "test" else None
        shipped = ndcg(lists_of(model.top(items=stock)), liked_in(fold.test, DATASET))
        assert shipped == pytest.approx(reported["AR", "NDCG@10"].value, abs=1e-12)
    assert len(model.top(3, history=[500, 502], explain=True)) == 3
    assert model.similar(2)["item"].nunique() > 40
    assert model.score(RATED[:5])["known"].all()


@pytest.mark.slow
def test_a_studys_winner_ships_as_it_was_measured(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train, test = RATED[:2000], RATED[2000:].drop_duplicates(["user", "item"], keep="last")
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    Path("cfmeta.yaml").write_text(
        "datasets: [{path: train.csv, test: test.csv}]\nbaselevel:\n  split: {method: given}\n"
        "  ranking: {algorithms: [MP, {name: EASE, grid: {regularisation: [20, 200]}}]}\n"
    )
    commands.cfmeta("baselevel", "--jobs", 1)
    results = pd.read_parquet("results/baselevel.parquet").query("measure == 'NDCG@10'")
    winner = results.loc[results["value"].idxmax()]
    name = winner["algorithm"].partition("(")
    recipe = "-a", name[0], *(["-p", name[2][:-1]] if name[2] else [])
    commands.cfmeta("predict", "train.csv", *recipe, "--repeats", "exclude", "--save", "model")
    commands.cfmeta("predict", "--model", "model", "-o", "top.csv")
    new = test.merge(train[["user", "item"]].drop_duplicates(), how="left_anti")
    shipped = ndcg(lists_of(pd.read_csv("top.csv")), lists_of(new.query("rating > 3")))
    assert shipped == pytest.approx(winner["value"])


@pytest.fixture
def saved(tmp_path):
    cfmeta.fit(RATED, "ItemKNN").save(tmp_path / "model")
    return tmp_path / "model"


def test_loading_does_not_train_unless_the_algorithm_has_changed(saved, monkeypatch, caplog):
    weighting = Weighting()
    expected, fits, plain = cfmeta.load(saved).top(), [], BUILTIN["ItemKNN"].fit
    monkeypatch.setattr(BUILTIN["ItemKNN"], "fit", lambda *given: fits.append(1) or plain(*given))
    cfmeta.load(saved)
    assert not fits
    monkeypatch.delattr("cfmeta.algorithms.histories.Weighting")  # As if it had moved.
    monkeypatch.setattr(BUILTIN["ItemKNN"], "weighting", lambda *_: weighting)
    pd.testing.assert_frame_equal(cfmeta.load(saved).top(), expected)
    assert fits == [1]


def test_a_plugin_with_only_fit_and_score_users_is_saved_as_its_rows(tmp_path):
    model = cfmeta.fit(RATED, Plain(), repeats="exclude")
    model.save(tmp_path)
    loaded = cfmeta.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.top(), model.top())
    assert set(loaded.top(history=[500, 502], explain=True)["rule"]) == {"model"}


def test_a_model_of_format_1_opens():
    folder = Path(__file__).with_name("format-1")
    lists = cfmeta.load(folder).top(2)
    pd.testing.assert_frame_equal(lists, pd.read_csv(folder / "top.csv"), check_dtype=False)


def test_damage_anywhere_is_refused_in_one_line_or_harmless(saved):
    whole, expected, refused = (saved / ARCHIVE).read_bytes(), cfmeta.load(saved).top_table(), 0
    places = np.random.default_rng(0).integers(0, len(whole), 40).tolist()
    changed = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in places]
    for content in (b"", whole[:-30], whole[: len(whole) // 2], *changed):
        (saved / ARCHIVE).write_bytes(content)
        try:
            assert cfmeta.load(saved).top_table().equals(expected)
        except InputError as error:
            refused += "damaged" in str(error) and "\n" not in str(error)
    assert refused > 35
    cfmeta.fit(RATED, "MP").save(saved)
    assert cfmeta.load(saved).recipe.name == "MP"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda described: json.dumps(described | {"format_version": 2}), "newer format 2"),
        (lambda described: json.dumps({"layers": 3}), "not a model that cfmeta saved"),
        (lambda described: json.dumps(described)[:40], "damaged"),
    ],
)
def test_a_newer_or_foreign_model_is_refused(saved, change, message):
    (saved / DESCRIPTION).write_text(change(json.loads((saved / DESCRIPTION).read_text())))
    assert message in commands.cfmeta("predict", "--model", saved, "-o", "-", code=2).stderr


def test_pickles_are_refused(saved):
    np.savez(saved / ARCHIVE, about=np.array([print]))
    with pytest.raises(InputError, match="damaged"):
        cfmeta.load(saved)


def test_saving_replaces_nothing_foreign(tmp_path):
    (tmp_path / DESCRIPTION).write_text("{}")
    with pytest.raises(InputError, match="holds other files"):
        cfmeta.fit(RATED, "MP").save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


KILLED = """
import os, signal, sys, cfmeta
model = cfmeta.load(sys.argv[1]).changed(repeats="exclude")
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
model.save(sys.argv[1])
"""


@pytest.mark.slow
def test_a_kill_while_saving_leaves_the_old_model_whole(saved, tmp_path):
    before = shutil.copytree(saved, tmp_path / "before")
    assert subprocess.run([sys.executable, "-c", KILLED, saved]).returncode == -signal.SIGKILL
    assert len(list(saved.iterdir())) == 3
    assert cfmeta.load(saved).top_table().equals(cfmeta.load(before).top_table())
