"""Generated result tables, in the layouts that the stages write."""

import io
import itertools
import json
from unittest import mock

import numpy as np
import pandas as pd
from matplotlib.layout_engine import ConstrainedLayoutEngine

from cfmeta.metalearning.problems import Problem
from cfmeta.metalearning.ranks import order_by
from cfmeta.metalearning.validation import HeldOutRankings
from cfmeta.reports.charts.style import chart_style
from cfmeta.reports.page import SECTIONS
from cfmeta.reports.parts import Figure, Finding, Results, Table
from cfmeta.runner.task import Outcome
from cfmeta.stages.baselevel.tables import BASELEVEL, RUNS
from cfmeta.stages.datasets import DATASETS
from cfmeta.stages.metadataset.tables import MEAN_SCORES, METADATASET, METATARGETS
from cfmeta.stages.metafeatures.tables import METAFEATURE_RUNS
from cfmeta.stages.metalearn.assembly import LearnerRun, tables_of
from cfmeta.stages.metalearn.tasks import task_result
from cfmeta.stages.report.assembly import own_scores
from cfmeta.stages.user_level import tables as user_tables

AWKWARD = ["../x", "<script>alert(1)</script>", "=1+1", "$a_b$", "50%", "Zoë", "推荐系统", "_a\nb"]
MEASURES = {"ranking": ("NDCG@10", "AUC"), "rating": ("RMSE",)}


def parts_of(results, section="Algorithms"):
    with chart_style():
        return list(SECTIONS[section](results))


def read(results, section="Algorithms"):
    """A section's findings as one text, its tables by title, and its figures' titles."""
    with mock.patch.object(ConstrainedLayoutEngine, "execute"):  # Slow, and only for the eye.
        parts = parts_of(results, section)
    return (
        " ".join(part.text for part in parts if isinstance(part, Finding)),
        {part.title: part.rows for part in parts if isinstance(part, Table)},
        [part.title for part in parts if isinstance(part, Figure)],
    )


def stored(rows_by_table):
    """The frames that reading the tables' files would give."""
    return {
        table.name: pd.read_parquet(io.BytesIO(table.encode(rows)))
        for table, rows in rows_by_table.items()
    }


def grid(**columns):
    return pd.DataFrame(itertools.product(*columns.values()), columns=list(columns))


def names(stem, number, first=()):
    return [*first, *(f"{stem}-{k}" for k in range(number))][:number]


def baselevel(scores, families=None, failures=(), folds_differ=True):
    """From rows of `baselevel`, and (dataset, algorithm, status) for runs without a score."""
    random = np.random.default_rng(0)
    for dataset, algorithm, _ in failures:
        lost = (scores["dataset"] == dataset) & (scores["algorithm"] == algorithm)
        scores = scores.assign(value=scores["value"].mask(lost))
    runs = scores[["dataset", "task", "algorithm", "fold"]].drop_duplicates()
    seconds = {
        name: 0.02 * 3 ** (k % 7) + random.random()
        for k, name in enumerate(runs["algorithm"].unique())
    }
    runs = runs.assign(split="kfold", design="", status="ok", reason="", base="", parameters="")
    runs = runs.assign(fit_seconds=runs["algorithm"].map(seconds), score_seconds=0.01, notes="")
    runs = runs.assign(tune_seconds=0.0, tuned=None)
    for dataset, algorithm, status in failures:
        lost = (runs["dataset"] == dataset) & (runs["algorithm"] == algorithm)
        runs.loc[lost, ["status", "reason"]] = status, "<b>because</b>"
    sizes = {"users": 1200, "items": 90, "interactions": 30_000}
    datasets = [
        {"dataset": name, "family": (families or {}).get(name, name), **sizes}
        for name in scores["dataset"].unique()
    ]
    tables = stored({BASELEVEL: scores.dropna().to_dict("records"), RUNS: runs, DATASETS: datasets})
    shares = dict.fromkeys(zip(scores["task"], scores["design"], strict=True), 0.2)
    return Results(
        tables | {"own_scores": own_scores(tables)},
        [measure for measures in MEASURES.values() for measure in measures],
        shares if folds_differ else {},
    )


def random_scores(datasets, algorithms, tasks=("ranking",), designs=("AR",), folds=3):
    """Earlier algorithms are better, more so on earlier datasets."""
    random, frames = np.random.default_rng(1), []
    for task in tasks:
        rows = grid(
            task=[task],
            design=designs if task == "ranking" else [""],
            measure=MEASURES[task],
            dataset=datasets,
            algorithm=algorithms,
            fold=range(folds),
        )
        place, row = (pd.factorize(rows[key])[0] for key in ("algorithm", "dataset"))
        loss = place / len(algorithms) * (1 - row / len(datasets))
        loss += np.repeat(random.normal(0, 0.1, len(rows) // folds), folds)
        loss += random.normal(0, 0.01, len(rows))
        frames.append(rows.assign(value=0.4 - 0.2 * loss if task == "ranking" else 0.9 + loss / 5))
    return pd.concat(frames, ignore_index=True)


def with_metalevel(results, sets, noises, validations=("leave-one-family-out",)):
    """Adds metafeatures, and learners that see the truth through noise.

    Args:
        sets: The number of features of each.
        noises: For each learner, in standard deviations of the scores.
    """
    random, scores = np.random.default_rng(2), results["own_scores"]
    datasets = list(dict.fromkeys(results["baselevel"]["dataset"]))
    targets, runs = [], []
    for (task, design), rows in scores.groupby(["task", "design"]):
        problem = Problem.of(rows, MEASURES[task])
        target = problem.target
        labels = {"task": task, "design": design}
        labels["target"] = "pareto" if len(target.measures) > 1 else MEASURES[task][0]
        cells = grid(dataset=problem.datasets, algorithm=problem.algorithms)
        cells = cells.assign(rank=target.ranks.ravel(), score=target.scores.ravel(), family="")
        targets.append(cells.assign(**labels, measures=json.dumps(MEASURES[task])))
        average = order_by(np.tile(np.nanmean(target.scores, axis=0), (len(target.scores), 1)))
        for features, learner, validation in itertools.product(sets, ["AVG", *noises], validations):
            noise = random.normal(0, np.nanstd(target.scores), average.shape)
            ranks = (
                order_by(target.scores + noises[learner] * noise) if learner in noises else average
            )
            result = task_result(target, HeldOutRankings(ranks, [{}] * len(ranks)), average)
            method = {"features": features, "learner": learner, "validation": validation}
            base = "KNN" if learner in noises else learner
            outcome = Outcome("ok", result=result)
            runs.append(LearnerRun(labels | method, problem, base, {}, learner in noises, outcome))
    features = pd.concat(
        grid(set=[name], feature=names("user.count", size, AWKWARD), dataset=datasets)
        for name, size in sets.items()
    )
    costs = grid(dataset=datasets, set=sets, status=["ok"], reason=[""])
    tables = {
        MEAN_SCORES: scores,
        METATARGETS: pd.concat(targets).dropna(),
        METADATASET: features.assign(value=random.normal(size=len(features))),
        METAFEATURE_RUNS: costs.assign(seconds=random.lognormal(-2, 2, len(costs))),
        **tables_of(runs),
    }
    return Results({**results.tables, **stored(tables)}, results.measures, results.test_shares)


def user_level(datasets, algorithms, predictors):
    random = np.random.default_rng(3)

    def correlations(**columns):
        rows = grid(dataset=datasets, fold=[0], users=[500], **columns)
        value = random.uniform(-0.4, 0.6, len(rows))
        return rows.assign(value=value, low=value - 0.1, high=value + 0.1)

    case = {"dataset": datasets, "ensemble": ["+".join(algorithms[:2])], "design": ["AR"]}
    case |= {"measure": ["Precision@10"], "fold": [0]}
    scores = {"best_static": 0.2, "equal": 0.19, "dynamic": 0.18, "learnt": 0.22, "oracle": 0.3}
    ensembles = grid(**case, method=[*(f"alone:{name}" for name in algorithms[:2]), *scores])
    ensembles = ensembles.assign(value=ensembles["method"].map(scores).fillna(0.15))
    tests = grid(**case, method=["dynamic", "learnt"], baseline=["best_static"], difference=[0.0])
    tests = tests.assign(p_value=tests["method"].map({"dynamic": 0.3, "learnt": 1e-4}))
    conditions = grid(**case, algorithm=algorithms[:2], predictor=predictors[:1], chosen=[True])
    curves = grid(
        dataset=datasets,
        task=["rating"],
        design=[""],
        gamma=["none", *predictors],
        selection=["similarity"],
        aggregation=["product"],
        k=[5, 10, 50, 100, 500],
        measure=["RMSE"],
        fold=[0],
    )
    offsets = pd.factorize(curves["gamma"])[0] / 100
    return stored(
        {
            user_tables.PREDICTORS: correlations(
                task=["ranking"],
                design=["AR", "1R"],
                algorithm=algorithms,
                predictor=["count", *predictors],
                measure=["Precision@10"],
                coefficient=["pearson", "partial_pearson"],
            ),
            user_tables.ENSEMBLES: ensembles.to_dict("records"),
            user_tables.ENSEMBLE_TESTS: tests.to_dict("records"),
            user_tables.ENSEMBLE_CONDITIONS: conditions.assign(performance=0.15, correlation=0.3),
            user_tables.NEIGHBOURS: curves.assign(
                chance=np.nan, value=0.9 + 1 / curves["k"] + offsets
            ),
            user_tables.NEIGHBOUR_GOODNESS: correlations(gamma=predictors, coefficient=["pearson"]),
        }
    )
