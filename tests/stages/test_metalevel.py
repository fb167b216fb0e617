import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from cfmeta.errors import InputError
from cfmeta.selection.knowledge import shipped_tables
from cfmeta.stages.config.metalearn import LearnerEntry
from cfmeta.stages.config.top_level import load_config
from cfmeta.stages.metadataset.imported_tables import read_metafeatures, read_performance
from cfmeta.stages.metadataset.joining import mean_over_folds
from cfmeta.stages.metadataset.stage import METADATASET_VERSION
from cfmeta.stages.metalearn.stage import METALEARN_VERSION, MetalearnStage
from cfmeta.stages.pipeline.run import Pipeline
from cfmeta.stages.study import Study
from tests.commands import cfmeta, write_ratings

BOTH = ["leave-one-family-out", "leave-one-dataset-out"]
OWN = {"imports": [], "datasets": [{"path": "clicks.csv"}]}
IMPORT = {"performance": "p.csv", "metafeatures": "m.csv", "landmarkers": {"ranking": "probes"}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current folder, with tables of nine datasets from four families."""
    monkeypatch.chdir(tmp_path)
    Path("results").mkdir()
    random = np.random.default_rng(0)
    scores, features = [], []
    for number, family in enumerate("aaaabbccd"):
        dataset, size = f"d{number}", number % 2 + random.random() / 2
        features += [(dataset, "size", "rows", size), (dataset, "noise", "x", random.random())]
        for algorithm, slope in {"A": 0.2, "B.1": 0, "C": -0.1}.items():
            for measure in ("NDCG@10", "AUC"):
                value = 0.5 + slope * (size - 0.75) + random.normal(scale=0.03)
                scores.append((dataset, family, "ranking", algorithm, measure, value))
                features.append((dataset, "probes", f"{algorithm}.{measure}", value / 2))
    columns = ["dataset", "family", "task", "algorithm", "measure", "value"]
    pd.DataFrame(scores, columns=columns).to_csv("p.csv", index=False)
    pd.DataFrame(features, columns=["dataset", "set", "feature", "value"]).to_csv(
        "m.csv", index=False
    )


def configure(**keys):
    Path("cfmeta.yaml").write_text(yaml.safe_dump({"jobs": 1, "imports": [IMPORT], **keys}))
    return Study(load_config(Path("cfmeta.yaml")))


def run(*stages, **keys):
    """Run stages in this process, since a worker takes longer to start than they do."""
    study = configure(**keys)
    for name in stages or ("metadataset", "metalearn"):
        Pipeline(study, name).run()
    return study


def table(name):
    return pd.read_parquet(f"results/{name}.parquet")


def edit(path, change):
    change(pd.read_csv(path)).to_csv(path, index=False)


@pytest.mark.slow
def test_imports_alone_give_every_table():
    run(metalearn={"learners": ["AVG", "KNN", "landmarkers"], "validation": BOTH})
    assert set(table("metatargets")["target"]) == {"AUC", "NDCG@10", "pareto"}
    runs = table("metalevel_runs")
    assert runs["status"].tolist() == ["ok"] * (3 * 3 * 3 * 2)

    one = "target == 'AUC' and features == 'size' and validation == 'leave-one-family-out'"
    values, summary = table("metalevel").query(one), table("metalevel_summary").query(one)
    assert (values.query("learner == 'landmarkers' and measure == 'tau'")["value"] == 1).all()
    taus = values.query("learner == 'KNN' and measure == 'tau'").set_index("dataset")
    assert taus["threshold"].isna().all()
    means = summary.query("learner == 'KNN' and measure == 'tau'").set_index("over")
    assert means.loc["datasets", "mean"] == pytest.approx(taus["value"].mean())
    assert means.loc["families", "mean"] == pytest.approx(
        taus.groupby("family")["value"].mean().mean()
    )
    average = values.query("learner == 'AVG' and measure == 'tau'")["value"].mean()
    assert means.loc["datasets", "difference"] == pytest.approx(taus["value"].mean() - average)
    lift = summary.query("learner == 'landmarkers' and measure == 'lift' and threshold == 1")
    assert lift["mean"].tolist() == pytest.approx([100, 100])

    predictions = table("metalevel_predictions").query(f"{one} and learner == 'KNN'")
    for dataset, rows in predictions.groupby("dataset"):
        expected = rows["predicted_rank"].corr(rows["true_rank"], "kendall")
        assert taus.loc[dataset, "value"] == pytest.approx(np.nan_to_num(expected))
        assert json.loads(rows["chosen"].iloc[0]).keys() == {"k", "selection"}

    tests = table("metalevel_tests").query(
        "target == 'AUC' and validation == 'leave-one-family-out' and over == 'families'"
    )
    for _, rows in tests.groupby("measure"):
        assert sorted(rows["features"]) == ["", "", "noise", "probes", "size"]
        assert rows.query("learner == 'landmarkers'")["mean_rank"].item() == rows["mean_rank"].min()

    assert (METADATASET_VERSION, METALEARN_VERSION) == (2, 2), "pin the new version's results"
    first = summary.query("learner == 'KNN' and over == 'families' and not threshold > 1")
    pinned = {"tau": 0.8333, "spearman": 0.875, "impact": 0.5893, "headroom": 0.0532, "regret": 0}
    found = first.set_index("measure")["mean"][list(pinned)].to_dict()
    assert found == pytest.approx(pinned, abs=1e-4), "raise the version"


@pytest.mark.slow
def test_a_family_s_scores_change_none_of_its_own_predictions():
    def predictions():
        learners = ["single-best", "CF4CF-META"]
        run(metadataset={"targets": "AUC"}, metalearn={"features": "size", "learners": learners})
        return table("metalevel_predictions").set_index("family")[["predicted_rank", "chosen"]]

    before = predictions()
    edit("p.csv", lambda t: t.assign(value=t["value"].mask(t["family"] == "a", 1 - t["value"])))
    after = predictions()
    assert before.loc["a"].equals(after.loc["a"])
    assert not before.drop("a").equals(after.drop("a"))


def test_families_that_differ_in_case_are_held_out_together():
    edit("p.csv", lambda t: t.assign(family=t["family"].mask(t["dataset"] == "d0", "A")))
    run("metadataset")
    assert set(table("metatargets")["family"]) == set("abcd")


@pytest.mark.slow
def test_the_shipped_knowledge_alone_is_a_metadataset():
    run(imports=[], knowledge="builtin", metadataset={"targets": "RMSE"})
    datasets = shipped_tables()[0].query("feedback == 'explicit'")
    families = table("metalevel").groupby("dataset")["family"].first()
    assert families.to_dict() == datasets.set_index("dataset")["family"].to_dict()
    assert table("metalevel_runs")["status"].tolist() == ["ok", "ok"]


@pytest.mark.slow
def test_a_twin_replaces_its_shipped_dataset_and_brings_its_family_to_the_shipped_one():
    twin = shipped_tables()[0].set_index("dataset").loc["xmarket-in"]
    rows = np.arange(twin["interactions"])
    ratings = {"user": rows % twin["users"], "item": rows % twin["items"], "rating": 1 + rows % 4}
    pd.DataFrame(ratings).to_csv("copy.csv", index=False)
    write_ratings("sibling.csv")
    run(
        "baselevel",
        "metafeatures",
        "metadataset",
        imports=[],
        knowledge="builtin",
        datasets=[{"path": path, "family": "shop"} for path in ("copy.csv", "sibling.csv")],
        baselevel={"split": {"method": "holdout"}, "rating": {"algorithms": ["GA", "UIB", "UA"]}},
        metafeatures={"sets": ["RM"]},
    )
    targets = table("metatargets").query("target == 'RMSE'")
    assert "xmarket-in" not in {*targets["dataset"], *table("metadataset")["dataset"]}
    families = targets.groupby("dataset")["family"].first()
    assert families["copy"] == families["sibling"] == families["xmarket-jp"] != families["coat"]
    having = targets.groupby("algorithm")["dataset"].agg(set)
    assert having["UA"] == {"copy", "sibling"}
    assert having["BayesianMF"] == having["GA"] - having["UA"] != set()


def test_a_set_that_neither_side_has_is_refused_before_anything_runs():
    with pytest.raises(InputError, match="uses the features 'B'"):
        run("metalearn", **OWN, knowledge="builtin", metalearn={"features": ["RM", "B"]})


def test_imports_keep_their_own_fronts_beside_the_shipped_knowledge(caplog):
    run("metadataset", knowledge="builtin")
    fronts = table("metatargets").query("task == 'ranking' and target == 'pareto'")
    assert set(fronts["dataset"]) == {f"d{number}" for number in range(9)}
    assert "say nothing of the study's ranking results" in caplog.text


def test_tasks_are_keyed_on_only_what_they_use():
    def keys():
        study = run("metadataset", metalearn={"features": ["size", "noise"], "validation": BOTH})
        return {tuple(task.labels.values()): task.key for task in MetalearnStage().plan(study)}

    def changed_by(path, change):
        before = keys()
        edit(path, change)
        return [labels for labels, key in keys().items() if before[labels] != key]

    noise = changed_by("m.csv", lambda t: t.assign(value=t["value"] + (t["set"] == "noise")))
    assert {labels[4:6] for labels in noise} == {("noise", "KNN")}
    auc = changed_by("p.csv", lambda t: t.assign(value=t["value"] + (t["measure"] == "AUC")))
    assert {labels[3] for labels in auc} == {"AUC", "pareto"}
    family = changed_by("p.csv", lambda t: t.replace({"family": {"d": "c"}}))
    assert {labels[6] for labels in family} == {"leave-one-family-out"}
    assert not changed_by("p.csv", lambda t: t[::-1])


@pytest.mark.slow
def test_too_few_datasets_is_an_error_when_asked_for_and_a_note_otherwise():
    edit("p.csv", lambda t: t[t["dataset"].isin(["d0", "d5"])])
    configure()
    assert "too few datasets" in cfmeta("run").output
    assert Path("results/report/index.html").is_file()
    assert "too few datasets" in cfmeta("metalearn", code=2).output
    assert not Path("results/metalevel.parquet").exists()


@pytest.mark.slow
def test_nothing_to_rank_leaves_the_metalevel_out():
    write_ratings("clicks.csv", explicit=False).drop(columns="rating").to_csv(
        "clicks.csv", index=False
    )
    stages = ("baselevel", "metafeatures", "metadataset", "metalearn")
    with pytest.raises(InputError, match="too few datasets"):
        run(*stages, **OWN, baselevel={"rating": {"algorithms": ["GA"]}})
    with pytest.raises(InputError, match="there are no scores"):
        run("metalearn", imports=[{"metafeatures": "m.csv"}])


@pytest.mark.slow
def test_a_single_family_needs_the_other_validation():
    edit("p.csv", lambda t: t.assign(family="one"))
    with pytest.raises(InputError, match=r"too few families.*leave-one-dataset-out"):
        run()
    run(metalearn={"features": "size", "validation": BOTH})
    assert table("metalevel_runs").groupby("validation")["status"].unique().map(list).to_dict() == {
        "leave-one-family-out": ["skipped"],
        "leave-one-dataset-out": ["ok"],
    }
    assert set(table("metalevel_tests")["over"]) == {"datasets"}


@pytest.mark.slow
def test_learners_without_their_inputs_say_so():
    run(imports=[{"performance": "p.csv"}], metalearn={"learners": ["AVG", "KNN", "CF4CF"]})
    reasons = table("metalevel_runs").groupby("learner")["reason"].first()
    assert reasons["AVG"] == ""
    assert "needs metafeatures" in reasons["KNN"]
    assert "needs landmarkers" in reasons["CF4CF"]


@pytest.mark.slow
def test_a_study_of_its_own_datasets_with_landmarkers_cm_and_cf2vec():
    for number in range(4):
        write_ratings(f"d{number}.csv", seed=number, users=40 + 10 * number)
    run(
        "baselevel",
        "metafeatures",
        "metadataset",
        "metalearn",
        imports=[],
        datasets=[{"path": "d?.csv"}],
        baselevel={"split": {"method": "holdout"}, "rating": {"algorithms": ["GA", "IA", "UA"]}},
        metafeatures={"sets": ["CM", "cf2vec"], "sample_share": 0.5, "delta": [1, 2]},
        metalearn={"learners": ["CF4CF-META"]},
    )
    runs = table("metalevel_runs")
    assert set(runs["features"]) == {"CM", "GR", "RM", "SL", "cf2vec(delta=1)", "cf2vec(delta=2)"}
    assert set(runs["status"]) == {"ok"}
    scores = table("baselevel").query("measure == 'RMSE'")
    expected = scores.groupby("dataset")["value"].rank(method="min")
    assert table("metatargets")["rank"].tolist() == expected.tolist()
    assert set(table("metatargets")["design"]) == {""}


def test_a_failure_in_any_fold_fails_and_a_skip_is_missing():
    statuses = {
        "A": ["ok", "ok"],
        "B": ["ok", "timeout"],
        "C": ["ok", "skipped"],
        "D": ["error"] * 2,
    }
    runs = pd.DataFrame(
        {"dataset": "d", "task": "ranking", "algorithm": name, "fold": fold, "status": status}
        for name, folds in statuses.items()
        for fold, status in enumerate(folds)
    )
    scores = runs[runs["status"] == "ok"].assign(design="AR", measure="AUC", value=[0.2, 0.4, 1, 1])
    means = mean_over_folds(scores, runs).set_index("algorithm")
    assert means["failed"].to_dict() == {"A": False, "B": True, "D": True}
    assert means["value"].dropna().to_dict() == pytest.approx({"A": 0.3})


def test_an_unknown_measure_needs_a_direction():
    edit("p.csv", lambda t: t.replace({"measure": {"AUC": "latency"}}))
    with pytest.raises(InputError, match=r"directions: \{latency: higher\}"):
        run("metadataset")
    run("metadataset", imports=[IMPORT | {"directions": {"latency": "lower"}}])
    best = table("metatargets").query("target == 'latency' and rank == 1")
    fastest = pd.read_csv("p.csv").query("measure == 'latency'").groupby("dataset")["value"].min()
    assert (-best["score"]).tolist() == pytest.approx(fastest.tolist())


def test_a_row_about_users_and_movies_is_no_header():
    Path("m.csv").write_text("dataset,set,feature,value\nmovies,RM,users,\nbooks,RM,users,1 200\n")
    assert read_metafeatures(Path("m.csv"))["value"].fillna(0).tolist() == [0, 1200]


def test_tables_as_people_save_them_read_alike():
    Path("clean.csv").write_text(
        "dataset,task,algorithm,measure,fold,value,status\n"
        "007,rating,NA,RMSE,0,0.5,ok\n007,rating,NA,RMSE,1,1.5,ok\n"
        "007,rating,B,RMSE,0,,diverged\n007,rating,C,RMSE,0,NA,\n"
    )
    text = Path("clean.csv").read_text().replace(",", " ; ").replace(".", ",")
    Path("excel.csv").write_text(
        "Results\n\n" + text.replace("dataset", "Dataset") + ";;;;;;\n", "utf-16"
    )
    clean = read_performance(Path("clean.csv"))
    assert clean[["dataset", "algorithm", "failed"]].to_numpy().tolist() == [
        ["007", "B", True],
        ["007", "NA", False],
    ]
    assert clean["value"].iloc[1] == 1
    pd.testing.assert_frame_equal(read_performance(Path("excel.csv")), clean)
    pd.read_csv("p.csv").to_parquet("p.parquet")
    pd.testing.assert_frame_equal(
        *(read_performance(Path(f"p.{end}")) for end in ("csv", "parquet"))
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="task"), "p.csv: no column 'task'"),
        (lambda t: t.assign(task="rank"), "unknown task 'rank'; use one of .*ranking"),
        (lambda t: t.assign(status="failed"), "unknown status 'failed'; use one of .*error"),
        (lambda t: t.assign(value="1,023"), "fraction or thousands; save the table .* points$"),
        (lambda t: t[["dataset"]], "only one field; save the table .* points$"),
        (lambda t: t.assign(value="high"), "line 2: 'high' in 'value' is not a number"),
        (lambda t: t.assign(value=None), "no row has a value"),
        (lambda t: t.assign(dataset=None), "line 2: no dataset"),
        (lambda t: pd.concat([t, t[:1]]), "line 56: an earlier row has the same"),
        (lambda t: t.assign(family=t["algorithm"]), "'d0' is in two families"),
        (lambda t: t.assign(algorithm="x" + t["algorithm"]), "landmarkers are named like"),
    ],
)
def test_a_bad_import_names_the_cause(change, message):
    edit("p.csv", change)
    with pytest.raises(InputError, match=message):
        run("metadataset")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"imports": [{"performance": "gone.csv"}]}, "cannot read the import"),
        ({"imports": [IMPORT, IMPORT]}, "two sources give the score"),
        ({"imports": [{"metafeatures": "m.csv"}]}, "there are no scores"),
        ({"imports": [IMPORT | {"directions": {"AUC": "lower"}}]}, "contradicts"),
        ({"metadataset": {"targets": ["NDCG"]}}, "the nearest is 'NDCG@10'"),
        (OWN | {"metadataset": {"targets": ["RMES"]}}, "the nearest is 'RMSE'"),
        ({"metalearn": {"features": ["sise"]}}, "the nearest is 'size'"),
        ({"metalearn": {"learners": [{"name": "AVG", "task": "rating"}]}}, "no learner is for"),
        ({"metalearn": {"learners": ["RFF"]}}, "line .*the nearest is 'RFR'"),
        ({"metalearn": {"learners": ["KNN", {"base": "KNN"}]}}, "2 entries are called"),
        ({"metalearn": {"learners": [{"name": "KNN", "grid": {"k": [0]}}]}}, "greater than"),
        ({"metalearn": {"features": [{"name": "size", "sigma": 3}]}}, "apply only to"),
    ],
)
def test_a_bad_config_names_the_cause(keys, message):
    with pytest.raises(InputError, match=message):
        run(**keys)


def test_grids_expand_unless_tuned():
    def variants(**entry):
        return {v.name: v.tuning for v in LearnerEntry(name="KNN", **entry).variants()}

    assert variants(grid={"k": [1, 2]}) == {"KNN(k=1)": {}, "KNN(k=2)": {}}
    assert variants(grid={"k": [1, 2]}, tune=True) == {"KNN": {"k": [1, 2]}}
    assert variants(tune=False) == variants(parameters={"k": 4}) == {"KNN": {}}
    assert "k" in variants()["KNN"]


def test_an_untuned_learner_has_nothing_to_choose():
    study = run("metadataset", metalearn={"learners": [{"name": "KNN", "tune": False}]})
    parameters = MetalearnStage().plan(study)[0].parameters
    assert (parameters["learner"]["tuning"], parameters["validation"]["selection"]) == ({}, [0.7])


@pytest.mark.slow
def test_the_published_pareto_targets_and_reference_figures(shared):
    source = shared / "published" / "cunha"
    tables = {name: str(source / f"{name}.csv") for name in ("performance", "metafeatures")}
    run(
        imports=[tables | {"landmarkers": {"ranking": "SL_IR_all", "rating": "SL_RP_all"}}],
        metadataset={"targets": ["pareto"]},
        metalearn={"features": "RM_all", "learners": ["AVG", "landmarkers"], "validation": BOTH},
    )
    key = ["dataset", "task", "algorithm"]
    fronts = pd.read_csv(source / "metatargets.csv").set_index(key)["front"].dropna()
    assert table("metatargets").set_index(key)["rank"].to_dict() == fronts.to_dict()
    assert len(fronts.groupby(["dataset", "task"])) == 76

    index = ["task", "learner", "validation", "over", "measure"]
    means = table("metalevel_summary").set_index(index)["mean"].to_dict()
    for labels, expected in {
        ("ranking", "AVG", BOTH[1], "datasets"): (0.687, 0.82, 0.154),
        ("ranking", "AVG", BOTH[0], "families"): (0.459, 0.60, 0.311),
        ("rating", "AVG", BOTH[1], "datasets"): (0.661, 0.79, 0.111),
        ("ranking", "landmarkers", BOTH[1], "datasets"): (0.904, 0.97, 0.029),
        ("rating", "landmarkers", BOTH[0], "families"): (0.493, 0.36, 0.121),
    }.items():
        found = [means[*labels, measure] for measure in ("tau", "hit", "regret")]
        assert found == pytest.approx(expected, abs=0.005)


def test_cf2vec_says_that_it_needs_gensim_before_anything_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "gensim", None)
    write_ratings("a.csv")
    sections = "metafeatures: {sets: [cf2vec]}\nmetalearn: {features: [cf2vec]}"
    (tmp_path / "cfmeta.yaml").write_text(f"datasets: [a.csv]\n{sections}")
    assert "cf2vec needs gensim" in cfmeta("run", code=2).stderr
    assert not list(tmp_path.glob("results/*.parquet"))
