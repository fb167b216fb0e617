"""What the sections say of results whose answer is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from cfmeta.reports.charts.ranks import indistinguishable
from cfmeta.reports.parts import Figure, Results
from cfmeta.reports.sections.maps import leading_rankings, principal_plane
from cfmeta.stages.report.tasks import weigh_features
from tests.reports import studies
from tests.reports.studies import parts_of, read


def errors(by_dataset):
    """Rows of `baselevel` from each dataset's and algorithm's RMSE in each fold."""
    rows = [
        (dataset, algorithm, fold, value)
        for dataset, by_algorithm in by_dataset.items()
        for algorithm, values in by_algorithm.items()
        for fold, value in enumerate(values)
    ]
    frame = pd.DataFrame(rows, columns=["dataset", "algorithm", "fold", "value"])
    return frame.assign(task="rating", design="", measure="RMSE")


CLOSE = {"d": {"A": [1.00, 1.02, 0.98], "B": [1.02, 1.00, 1.01], "C": [1.50, 1.53, 1.49]}}


def test_one_dataset_is_judged_over_its_folds():
    text, tables, _ = read(studies.baselevel(errors(CLOSE)))
    assert "On d, A is the best of 3 algorithms with 1.000, then B with 1.010." in text
    assert text.endswith("not significantly ahead of B.")
    leads = tables["Paired tests over folds"].set_index(["first", "second"])["lead"]
    assert leads["A", "C"] == pytest.approx(0.50667, abs=1e-5)


def test_repeats_on_the_same_test_rows_claim_nothing():
    text, tables, _ = read(studies.baselevel(errors(CLOSE), folds_differ=False))
    assert "significant" not in text
    assert tables["Paired tests over folds"].empty


def test_one_algorithm_and_ties():
    assert "only A has a score" in read(studies.baselevel(errors({"d": {"A": [1, 2]}})))[0]
    assert "A and B tie" in read(studies.baselevel(errors({"d": {"A": [1], "B": [1]}})))[0]


def test_a_large_family_does_not_outvote_the_others():
    scores = {f"shop{k}": {"A": [1.0], "B": [1.1]} for k in range(8)}
    scores |= {name: {"A": [1.2], "B": [1.0]} for name in ("x", "y")}
    families = {f"shop{k}": "shops" for k in range(8)}
    text, tables, _ = read(studies.baselevel(errors(scores), families))
    assert "the best is A on 8 and B on 2. B comes closest overall: 3.3% from the best" in text
    assert "too few" in text
    assert tables["Algorithms"]["mean gap %"].tolist() == pytest.approx([10 / 3, 40 / 3])


@pytest.mark.parametrize("families", [1, 2])
def test_slices_of_few_families_show_nothing(families):
    datasets = studies.names("slice", 28)
    scores = studies.random_scores(datasets, studies.names("a", 5))
    results = studies.baselevel(
        scores, {name: f"f{k % families}" for k, name in enumerate(datasets)}
    )
    results = studies.with_metalevel(results, {"RM": 2}, {"L": 0})
    for section in ("Algorithms", "Algorithm selection"):
        text, tables, figures = read(results, section)
        assert f"{families} famil" in text
        assert min(rows["p"].min() for rows in tables.values() if "p" in rows) >= 0.5
        assert not [title for title in figures if title.startswith("Critical")]


def test_gaps_of_scores_stay_within_100_percent():
    scores = errors(
        {name: {"A": [1], "B": [low]} for name, low in zip("xyz", (0, 0, 0.9), strict=True)}
    )
    table = read(studies.baselevel(scores.assign(task="ranking", design="AR", measure="AUC")))[1]
    assert table["Algorithms"][["gap low", "gap high"]].to_numpy().tolist() == [[0, 0], [0, 100]]


@pytest.mark.parametrize("datasets", ["x", "xyz"])
def test_a_winner_below_chance_is_called_so(datasets):
    results = studies.baselevel(errors({name: {"A": [1.2], "B": [1.3]} for name in datasets}))
    results["baselevel"]["chance"] = 1.1
    assert "best is no better than chance" in read(results)[0]
    results["baselevel"]["chance"] = 1.25
    assert "no better than chance" not in read(results)[0]


def test_any_stored_measure_can_lead():
    scores = studies.random_scores(studies.names("d", 4), studies.names("a", 3))
    results = studies.with_metalevel(studies.baselevel(scores), {"RM": 2}, {"L": 1})
    assert read(results)[0].startswith("Ranking, AR, NDCG@10.")
    assert read(replace(results, featured=["AUC"]))[0].startswith("Ranking, AR, AUC.")


def test_cold_users_are_counted_and_left_out():
    results = studies.baselevel(errors({"d": {"A": [1.0], "B": [1.1]}}))
    results["baselevel"]["warm_value"] = [0.95, 0.9]
    counts = {"test_rows": 50, "cold_rows": 40, "test_users": 29, "cold_users": 19}
    counts |= {"test_items": 9, "cold_items": 1, "dataset": "d", "task": "rating", "split": "given"}
    results.tables["folds"] = pd.DataFrame([counts])
    text = read(results)[0]
    assert "19 of 29 test users and 1 of 9 test items have no training rows" in text
    assert "80% of the test rows cold. Without those, B is the best with 0.9000 (1.100 with" in text


def test_tuning_time_is_shown_apart():
    results = studies.baselevel(errors(CLOSE))
    results["runs"]["tune_seconds"] = (results["runs"]["algorithm"] == "B") * 0.05
    assert read(results)[1]["Algorithms"]["of which tuning"].tolist() == pytest.approx([0, 0.05, 0])


def test_a_failure_costs_the_worst_score_and_is_named():
    scores = {name: {"A": [1.0], "B": [1.1], "C": [1.9]} for name in "xyz"}
    results = studies.baselevel(errors(scores), failures=[("z", "A", "timeout")])
    gaps = read(results)[1]["Algorithms"].set_index("algorithm")["mean gap %"]
    assert gaps["A"] == pytest.approx(100 * 0.8 / 1.1 / 3)
    assert "1 of 9 tasks failed: A ran out of time on z." in read(results, "Failures")[0]


def test_everything_failed():
    results = studies.baselevel(errors(CLOSE), failures=[("d", a, "crashed") for a in "ABC"])
    assert read(results) == ("No algorithm has a score, so there is nothing to compare.", {}, [])
    assert "9 of 9 tasks failed: A, B and C crashed on d." in read(results, "Failures")[0]


def test_a_design_that_changes_the_winner():
    scores = errors({"d": {"MP": [0.3], "pLSA": [0.2]}}).assign(task="ranking", measure="AUC")
    both = pd.concat([scores.assign(design="AR"), scores.assign(design="P1R", value=[0.1, 0.2])])
    assert "winner by AUC: MP under AR; pLSA under P1R." in read(studies.baselevel(both))[0]


@pytest.mark.parametrize(
    ("datasets", "noise", "verdict"),
    [
        (14, 0, "beats the baseline significantly with 1 of 1 method: L on RM."),
        (14, 50, "does not beat the baseline. It is significantly worse with 1 method."),
        (5, 0, "does not beat the baseline significantly. With 5 datasets, no gain could be"),
    ],
)
def test_the_verdict_on_selection(datasets, noise, verdict):
    scores = studies.random_scores(studies.names("d", datasets), studies.names("a", 8))
    results = studies.with_metalevel(studies.baselevel(scores), {"RM": 2}, {"L": noise})
    assert verdict in read(results, "Algorithm selection")[0]


def test_classifiers_are_judged_by_their_first_pick():
    scores = studies.random_scores(studies.names("d", 6), studies.names("a", 4))
    results = studies.with_metalevel(studies.baselevel(scores), {"RM": 2}, {"L": 0})
    results["metalevel_runs"].replace({"base": {"KNN": "decision-tree"}}, inplace=True)
    assert "best algorithm with a hit rate of 1.00" in read(results, "Algorithm selection")[0]


def test_a_stronger_baseline_is_named():
    scores = studies.random_scores(studies.names("d", 8), studies.names("a", 6), ["rating"])
    results = studies.with_metalevel(studies.baselevel(scores), {"RM": 2}, {"L": 0, "M": 0})
    runs = results["metalevel_runs"]
    runs.loc[runs["learner"] == "M", ["base", "uses_features"]] = "majority", False
    expected = "Another baseline, M, reaches a Kendall's tau of 1.00, which no method beat"
    assert expected in read(results, "Algorithm selection")[0]


def test_a_landmarker_learner_does_not_stand_among_the_baselines():
    scores = studies.random_scores(studies.names("d", 4), studies.names("a", 3))
    results = studies.with_metalevel(studies.baselevel(scores), {"RM": 2}, {"L": 1, "M": 1})
    runs = results["metalevel_runs"]
    runs.loc[runs["learner"] == "M", ["base", "uses_features"]] = "CF4CF", False
    table = read(results, "Algorithm selection")[1]["Learners"].set_index("learner")
    assert table["features"].to_dict() == {"AVG": "", "L": "RM", "M": "landmarkers only"}


def test_baselines_alone():
    scores = studies.random_scores(studies.names("d", 4), studies.names("a", 3))
    results = studies.with_metalevel(studies.baselevel(scores), {"RM": 2}, {})
    assert "Only baselines ran." in read(results, "Algorithm selection")[0]
    assert read(results, "Metafeatures")[1]


def test_datasets_with_one_algorithm_are_no_evidence():
    scores = {name: {"A": [1.0], "B": [1.1]} for name in "xyz"} | {"w": {"B": [1.0]}}
    text = read(studies.baselevel(errors(scores)))[0]
    assert "Of 3 datasets, the best is A on 3." in text
    assert "over 3 datasets" in text


@pytest.mark.slow
def test_importance_finds_the_feature_that_decides():
    scores = {f"d{k:02}": {"A": [1 + k % 2], "B": [1.5], "C": [2 - k % 2]} for k in range(20)}
    results = studies.with_metalevel(studies.baselevel(errors(scores)), {"RM": 4}, {"L": 1})
    features = results["metadataset"]
    decisive = features["feature"] == "=1+1"
    features.loc[decisive, "value"] = features.loc[decisive, "dataset"].str[1:].astype(int) % 2
    results.tables["importance"] = pd.DataFrame(weigh_features(results)["importance"])
    rows = read(results, "Metafeatures")[1]["Importance of every feature kept: rating, RMSE"]
    rows = rows.set_index("feature")
    assert rows["tau alone"].idxmax() == rows["depth"].idxmin() == "=1+1"
    assert rows["fall when shuffled"].idxmax() == "=1+1"


def test_the_user_level():
    results = Results(studies.user_level(["d"], ["MP", "pLSA"], ["entropy", "trust"]))
    learnt = "static mix by Precision@10 under AR in 1 of 1 comparison (1 significantly)"
    assert learnt in read(results, "Ensembles")[0]
    assert "RMSE 0.9020 at k = 500. It is bettered by 0 of 2" in read(results, "Neighbours")[0]
    rows = results["predictors"].query("design == 'AR' and coefficient == 'pearson'")
    best = rows.loc[rows["value"].abs().idxmax()]
    expected = f"{best['predictor']} for {best['algorithm']}: r = {best['value']:.2f}"
    assert expected in read(results, "User predictors")[0]


def test_the_neighbours_finding_names_its_design_and_chance():
    rows = studies.user_level(["d"], ["MP", "pLSA"], ["trust"])["neighbours"]
    rows = rows.assign(task="ranking", measure="Precision@10", value=rows["value"] / 200)
    sampled = rows.assign(design="1R", chance=0.01)
    text = read(Results({"neighbours": sampled}), "Neighbours")[0]
    assert text.startswith("On d (ranking, 1R), neither similarity alone nor any of 1 other way")
    both = pd.concat([sampled, rows.assign(design="AR", chance=0.001)])
    assert "(ranking, AR), similarity alone" in read(Results({"neighbours": both}), "Neighbours")[0]


def test_the_ensembles_dots_are_the_tables_significant_rows():
    tables = studies.user_level(["d", "e"], ["MP", "pLSA"], ["trust"])
    tests = tables["ensemble_tests"].assign(p_value=[0.03, 0.001, 0.04, 0.2])
    equal = tests[:1].assign(method="best_static", baseline="equal", p_value=0.01)
    results = Results(tables | {"ensemble_tests": pd.concat([tests, equal])})
    table = read(results, "Ensembles")[1]["Tests between ensembles"]
    assert sorted(table["p_adjusted"]) == pytest.approx([0.002, 0.01, 0.06, 0.06, 0.2])
    [figure] = (part for part in parts_of(results, "Ensembles") if isinstance(part, Figure))
    [axes] = figure.drawing.axes
    names = [label.get_text() for label in axes.get_xticklabels()]
    dots = {(names[round(x)], y) for line in axes.lines for x, y in line.get_xydata()}
    assert dots == {("equal mix", 0), ("learnt", 0)}


def test_the_worst_predictor_and_the_gain_against_correlations():
    tables = studies.user_level(["d"], ["MP", "pLSA"], ["trust"])
    each = {"dynamic:a": 0.18, "dynamic:b": 0.2, "dynamic:c": 0.209}
    first = tables["ensembles"].iloc[[0] * 3].assign(method=list(each), value=each.values())
    tables["ensembles"] = pd.concat([tables["ensembles"], first])
    members = tables["ensemble_conditions"].iloc[[0, 1] * 3]
    correlations = [0.3, 0.3, 0.1, 0.2, 0.4, -0.1]
    tables["ensemble_conditions"] = members.assign(
        predictor=list("aabbcc"), correlation=correlations
    )
    text, found, _ = read(Results(tables), "Ensembles")
    assert "in 1 of 1 comparison with the best predictor, and in 0 with the worst" in text
    points = found["Gain with each predictor"][["difference in r", "gain %"]].to_numpy()
    assert points.ravel() == pytest.approx([0, -100 / 19, 0.1, 100 / 19, 0.5, 10])


def test_the_sweep_of_sparsity():
    scores = errors({"d": {"A": [0.3], "B": [0.2]}}).assign(task="ranking", measure="Precision@10")
    shares = {"AR": 1, "AR-50%": 0.5, "AR-5%": 0.05, "AR-tail": 0.4}
    rows = pd.concat(scores.assign(design=n, value=scores["value"] * s) for n, s in shares.items())
    text, _, figures = read(studies.baselevel(rows))
    assert "under AR from 0.3000 with 100% of the test rows to 0.01500 with 5%." in text
    assert {"Sparsity of the test rows", "Designs against popularity bias"} < {
        title.partition(":")[0] for title in figures
    }


def test_bars_join_only_those_within_the_critical_difference():
    assert indistinguishable(np.array([1, 1.5, 1.9, 2.7, 5]), 1) == [(0, 2), (2, 3)]


def test_the_plane_is_that_of_pca():
    values = np.random.default_rng(0).lognormal(size=(12, 5))
    logs = np.log1p(values)
    pca = PCA(2)
    expected = pca.fit_transform((logs - logs.mean(axis=0)) / logs.std(axis=0))
    plane, share = principal_plane(pd.DataFrame(values))
    assert np.abs(plane[["x", "y"]].to_numpy()) == pytest.approx(np.abs(expected), abs=1e-8)
    assert share == pytest.approx(pca.explained_variance_ratio_.sum())


def test_rankings_keep_their_ties_and_leave_out_the_missing():
    ranks = np.array([[1, 1, 2], [1, 1, 2], [2, np.nan, 1], [2, np.nan, 1]])
    assert leading_rankings(ranks, ["a", "b", "c"])[0] == ["a = b > c"] * 2 + ["c > a"] * 2


@pytest.mark.parametrize(
    ("section", "table"),
    [
        ("User predictors", "predictor_runs"),
        ("Ensembles", "ensemble_runs"),
        ("Neighbours", "neighbour_runs"),
    ],
)
def test_a_sample_of_users_is_disclosed_beside_its_results(section, table):
    notes = ["only a sample is judged (`max_users`)", ""]
    runs = pd.DataFrame({"dataset": ["big", "small"], "notes": notes})
    text = read(Results({table: runs}), section)[0]
    assert text == "In the results on big, only a sample is judged (max_users)."
    assert read(Results({table: runs.drop(columns="notes")}), section)[0] == ""
