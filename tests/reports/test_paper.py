"""What goes into a paper: users' scores, their tests, the main table and the protocol."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cfmeta.evaluation.protocol import Protocol
from cfmeta.reports.comparisons import compare_users
from cfmeta.reports.formats import latex_text
from cfmeta.reports.parts import Table
from cfmeta.stages.baselevel import user_scores
from tests.commands import cfmeta, write_ratings
from tests.reports import studies
from tests.reports.studies import AWKWARD, parts_of, read

LEVELS = {"Best": 0.30, "Mine": 0.20, "Near": 0.2001, "Weak": 0.05}


def study(levels=LEVELS, datasets=("d",), folds=1, focus="", failures=()):
    """Each user's score is their own ease, plus the algorithm's level, plus noise."""
    random = np.random.default_rng(0)
    users = studies.grid(dataset=datasets, algorithm=levels, fold=range(folds), user=range(60))
    noise = random.normal(0, 0.03, len(users)).reshape(-1, 60)
    noise -= noise.mean(axis=1, keepdims=True)
    value = users["algorithm"].map(levels) + (users["user"] - 29.5) / 2000 + noise.ravel()
    users = users.assign(task="ranking", design="AR", measure="NDCG@10", value=value)
    means = users.groupby(list(users.columns.drop(["user", "value"])))["value"].mean()
    results = studies.baselevel(means.reset_index(), failures=failures, folds_differ=False)
    results = replace(results, focus=focus, tables={**results.tables, "user_scores": users})
    results.tables["comparisons"] = compare_users(results)
    return results


def main_table(results):
    return next(p for p in parts_of(results) if isinstance(p, Table) and p.latex).latex.decode()


def test_comparisons_are_scipys_paired_tests_of_users_means():
    results = study(folds=3, focus="Mine")
    users = results["user_scores"].sample(frac=0.6, random_state=0)
    results.tables["user_scores"] = users
    found, wide = compare_users(results), users.pivot_table("value", "user", "algorithm")
    assert list(found["rival"]) == ["Best", "Near", "Weak"]
    for row in found.itertuples():
        pair = wide[[row.algorithm, row.rival]].dropna()
        test = stats.ttest_rel(pair["Mine"], pair[row.rival])
        assert row.p == pytest.approx(test.pvalue, rel=1e-9, abs=0)
        assert (row.low, row.high) == pytest.approx(test.confidence_interval())
        assert (row.difference, row.users) == pytest.approx((-np.diff(pair).mean(), len(pair)))
    ordered = found.sort_values("p")
    assert list(ordered["p_adjusted"] / ordered["p"]) == pytest.approx([3, 2, 1])


def test_a_leader_picked_on_the_test_rows_is_corrected_for_all_pairs():
    found = study()["comparisons"].sort_values("p")
    assert set(found["algorithm"]) == {"Best"}
    assert found["p_adjusted"].iloc[0] / found["p"].iloc[0] == pytest.approx(6)
    assert "Paired over 60 users, Best beats every other" in read(study())[0]


def test_the_main_table_by_hand():
    results = study(datasets=("d", "e"), focus="Mine", failures=[("e", "Weak", "timeout")])
    best, near = r"\textbf{0.3000}\rlap{\textsuperscript{\dag{}}}", r"\underline{0.2001}"
    assert main_table(results).splitlines()[3:-2] == [
        r" & \multicolumn{1}{c}{d} & \multicolumn{1}{c}{e} \\",
        r"\cmidrule(lr){2-2}\cmidrule(lr){3-3}",
        r" & NDCG@10 & NDCG@10 \\",
        r"\midrule",
        r"Weak & 0.0500\rlap{\textsuperscript{{*}}} & failed \\",
        rf"Near & {near} & {near} \\",
        rf"Best & {best} & {best} \\",
        r"Mine & 0.2000 & 0.2000 \\",
    ]
    expected = "On d it significantly beats Weak; it does not clearly differ from Near; it is "
    assert expected + "significantly behind Best." in read(results)[0]


def test_scores_that_print_alike_share_their_place():
    assert main_table(study({"A": 0.20001, "B": 0.20002})).count(r"\textbf{0.2000}") == 2


def test_missing_users_scores_are_named():
    results = study()
    results.tables["user_scores"] = results["user_scores"].query("algorithm != 'Weak'")
    assert "No users' scores are stored for Weak on d" in read(results)[0]


def test_the_protocol_claims_nothing_of_how_imported_rankings_were_tuned():
    results = replace(study(), protocols=[Protocol()])
    results["runs"].loc[results["runs"]["algorithm"] == "Best", "base"] = "imported"
    text = parts_of(results, "Protocol")[0].text
    assert "The rankings of Best are made by other software" in text
    assert "The other algorithms are not tuned." in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.slow
def test_the_main_table_compiles(tmp_path):
    names = [name for name in AWKWARD if name != "推荐系统"] + ["[x]", "*y", "a--b & c"]
    levels = {name: k / 20 for k, name in enumerate(names)}
    (tmp_path / "table.tex").write_text(main_table(study(levels, names, focus="=1+1")), "utf-8")
    body = rf"\input{{table}} {latex_text(' '.join(names))}"
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}"
    (tmp_path / "paper.tex").write_text(document + r"\end{document}", "utf-8")
    command = [
        "pdflatex",
        "-no-shell-escape",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "paper",
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert run.returncode == 0, run.stdout[-800:]


CONFIG = """
datasets: [{path: d.csv, min_item: 2}]
baselevel:
  split: {method: kfold, folds: 2}
  ranking:
    algorithms: [Random, MP, {name: EASE, grid: {regularisation: [1, 500]}, tune: true}]
    measures: [NDCG@10, Recall@5]
report: {focus: EASE}
"""


@pytest.mark.slow
def test_from_a_config_to_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = write_ratings("d.csv")
    rows = rows.assign(user="=" + rows["user"].astype(str))
    rows.to_csv("d.csv", index=False)
    Path("cfmeta.yaml").write_text(CONFIG)
    cfmeta("run", "--jobs", 1)
    users, means, tests = (
        pd.read_parquet(f"results/{name}.parquet")
        for name in ("user_scores", "baselevel", "comparisons")
    )
    key = list(users.columns[:-1])
    assert users.equals(users.sort_values(key).drop_duplicates(key))
    assert set(users["user"]) <= set(rows["user"])
    found = users.groupby(key[:-1])["value"].mean()
    assert list(found) == pytest.approx(list(means.query("measure != 'coverage'")["value"]))
    wide = users.query("measure == 'Recall@5'").pivot_table("value", "user", "algorithm")
    p = tests.set_index(["measure", "algorithm", "rival"])["p"]["Recall@5", "EASE", "MP"]
    assert p == pytest.approx(stats.ttest_rel(wide["EASE"], wide["MP"]).pvalue)
    ratings = rows["rating"]
    protocol = Path("results/report/texts/protocol-ranking.txt").read_text()
    for fact in (
        "the items with at least 2 users",
        "into 2 folds",
        f"Ratings of {ratings[ratings > (ratings.min() + ratings.max()) / 2].min():g} or more",
        "candidates are all items, less",
        "EASE tries 2 configurations (regularisation in {1, 500}), and chooses regularisation = ",
    ):
        assert fact in protocol

    cfmeta("report", "--set", "report.focus=MP", "--set", "report.measures=Recall@5")
    assert set(pd.read_parquet("results/comparisons.parquet")["algorithm"]) == {"MP"}
    assert Path("results/report/figures/accuracy-against-time-ranking-recall-5.pdf").exists()
    for setting, message in (("focus=Mp", "nearest is 'MP'"), ("measures=AUC", "stored measure")):
        assert message in cfmeta("report", "--set", f"report.{setting}", code=2).stderr

    monkeypatch.setattr(user_scores, "_MOST_ROWS", 10)
    for wanted, expected in (("auto", 0), ("true", len(users)), ("false", 0)):
        Path("results/user_scores.parquet").unlink()
        cfmeta("baselevel", "--jobs", 1, "--set", f"baselevel.per_user={wanted}")
        assert len(pd.read_parquet("results/user_scores.parquet")) == expected
