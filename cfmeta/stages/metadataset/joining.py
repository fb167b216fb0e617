"""A study's own results and its imports, joined."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from cfmeta.errors import InputError
from cfmeta.evaluation.measures import find_measure
from cfmeta.runner.task import FAILURES
from cfmeta.selection.knowledge import MEASURES, SIZES, same_size, shipped_tables
from cfmeta.stages.baselevel.stage import BaselevelStage
from cfmeta.stages.baselevel.tables import BASELEVEL, RUNS
from cfmeta.stages.metadataset.imported_tables import (
    read_landmarkers,
    read_metafeatures,
    read_performance,
)
from cfmeta.stages.metafeatures.tables import LANDMARKERS, METAFEATURES
from cfmeta.stages.study import Study

log = logging.getLogger(__name__)

_OWN, _IMPORTED, _SHIPPED = range(3)
_SCORE_KEY = ["dataset", "task", "design", "algorithm", "measure"]
_FEATURE_KEY = ["dataset", "set", "feature"]


@dataclass(frozen=True)
class Gathered:
    scores: pd.DataFrame
    """The rows of `mean_scores`, with their `source`: the lower, the nearer to the study."""
    landmarkers: pd.DataFrame
    features: pd.DataFrame


def gather(study: Study) -> Gathered:
    scores, features, landmarkers = [], [], []
    if study.config.datasets:
        own = mean_over_folds(study.read(BASELEVEL).to_pandas(), study.read(RUNS).to_pandas())
        families = {dataset.name: dataset.family for dataset in study.datasets}
        scores.append(own.assign(family=own["dataset"].map(families), source=_OWN))
        features.append(study.read(METAFEATURES).to_pandas())
        landmarkers.append(study.read(LANDMARKERS).to_pandas())
    imports = study.config.imports
    paths = (entry.performance for entry in imports if entry.performance)
    scores += [read_performance(path).assign(source=_IMPORTED) for path in paths]
    twins: list[tuple[str, str]] = []
    if study.config.knowledge:
        shipped_scores, shipped_features, twins = _shipped(study, scores)
        scores.append(shipped_scores.assign(failed=False, source=_SHIPPED))
        features.append(shipped_features)
    joined = _join(scores, _SCORE_KEY, "score")
    # How much an algorithm can score says nothing of how good its scores are.
    joined = joined[joined["measure"] != "coverage"]
    for entry in imports:
        if entry.metafeatures:
            features.append(read_metafeatures(entry.metafeatures))
            for task, name in entry.landmarkers.items():
                rated = joined[joined["task"] == task]
                landmarkers.append(read_landmarkers(entry.metafeatures, features[-1], name, rated))
    directions = {name: _higher_is_better(study, name) for name in joined["measure"].unique()}
    joined = joined.assign(
        family=_families(joined, twins), higher_is_better=joined["measure"].map(directions)
    )
    return Gathered(
        joined,
        _join(landmarkers, _SCORE_KEY, "landmarker"),
        _join(features, _FEATURE_KEY, "metafeature"),
    )


def _shipped(
    study: Study, scores: list[pd.DataFrame]
) -> tuple[pd.DataFrame, pd.DataFrame, list[tuple[str, str]]]:
    """The shipped scores and metafeatures, without the datasets that the study has itself.

    Last come the study's names for those datasets, each with its shipped family.
    """
    datasets, performance, features = shipped_tables()
    family = dict(zip(datasets["dataset"], datasets["family"], strict=True))
    names = {name for frame in scores for name in frame["dataset"]}
    twins = {(name, name) for name in names | {own.name for own in study.datasets}}
    for own in study.datasets:
        sizes = [getattr(own.summary, size) for size in SIZES]
        alike = same_size(datasets[list(SIZES)].to_numpy(), sizes)
        twins |= {(own.name, twin) for twin in datasets["dataset"][alike]}
    dropped = {twin for _, twin in twins}
    if scores:
        _warn_if_apart(pd.concat(scores), performance)
    return (
        performance[~performance["dataset"].isin(dropped)],
        features[~features["dataset"].isin(dropped)],
        sorted((name, family[twin]) for name, twin in twins if twin in family),
    )


def _warn_if_apart(scores: pd.DataFrame, shipped: pd.DataFrame) -> None:
    key = ["task", "design", "measure", "algorithm"]
    shared = scores[key].drop_duplicates().merge(shipped[key].drop_duplicates())
    comparable = shared[shared.duplicated(key[:-1])]
    for task in sorted(set(scores["task"]) - set(comparable["task"])):
        log.warning(
            "metadataset: the shipped datasets say nothing of the study's %s results, as they "
            "share no measure of two algorithms; they have the `portfolio` algorithms and %s",
            task,
            ", ".join(MEASURES[task]),
        )


def mean_over_folds(baselevel: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Each algorithm's mean score, if it has one in every fold in which its rivals do.

    Otherwise it has failed if any of its runs did, and is left out if not.
    """
    contest, entrant = ["dataset", "task", "design", "measure"], ["dataset", "task", "algorithm"]
    means = baselevel.dropna(subset="value").groupby(_SCORE_KEY)["value"].agg(["mean", "size"])
    means = means.reset_index().rename(columns={"mean": "value"})
    complete = means[means["size"] == means.groupby(contest)["size"].transform("max")]
    failures = runs.loc[runs["status"].isin(FAILURES), entrant].drop_duplicates()
    failed = complete[contest].drop_duplicates().merge(failures)
    both = pd.concat([complete.assign(failed=False), failed.assign(failed=True)])
    return both.drop_duplicates(_SCORE_KEY)[[*_SCORE_KEY, "value", "failed"]]


def _join(frames: list[pd.DataFrame], key: list[str], kind: str) -> pd.DataFrame:
    joined = (
        pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=[*key, "value"])
    )
    if len(repeated := joined[joined.duplicated(key)]):
        names = ", ".join(f"{column} {repeated[column].iloc[0]!r}" for column in key)
        raise InputError(f"two sources give the {kind} of {names}; rename or drop one dataset")
    return joined


def _families(scores: pd.DataFrame, twins: Iterable[tuple[str, str]]) -> pd.Series:
    """Each row's family: the one that any row of its dataset states, or else the dataset's name.

    A family split in two would leak into validation that is meant to leave it out. So names that
    differ only in case are one, and the family of a shipped dataset's twin joins the shipped one.
    """
    stated = scores.dropna(subset="family").groupby("dataset")["family"].unique()
    for dataset, names in stated.items():
        if len(names) > 1:
            raise InputError(
                f"dataset {dataset!r} is in two families, {names[0]!r} and {names[1]!r}"
            )
    family = {dataset: dataset for dataset in scores["dataset"].unique()}
    family |= {dataset: names[0] for dataset, names in stated.items()}
    kin = [(family[dataset], shipped) for dataset, shipped in twins if dataset in family]
    spelt = sorted({*family.values(), *(shipped for _, shipped in kin)})
    usual = {name.casefold(): name for name in spelt}
    united = {name: usual[name.casefold()] for name in spelt}
    for own, shipped in kin:
        united = {name: united[shipped] if to == united[own] else to for name, to in united.items()}
    return scores["dataset"].map(family).map(united)


def _higher_is_better(study: Study, measure: str) -> bool:
    declared = {e.directions[measure] for e in study.config.imports if measure in e.directions}
    tasks = BaselevelStage().section(study).tasks if ":" in measure else []
    try:
        # A table from elsewhere must not choose what is imported and run.
        if ":" in measure and not any(measure in task.measures for task in tasks):
            raise InputError("which is not among the study's own")
        declared.add("higher" if find_measure(measure).higher_is_better else "lower")
    except InputError as error:
        if not declared:
            raise InputError(
                f"an import has the measure {measure!r} ({error}); say which values are better "
                f"with `directions: {{{measure}: higher}}` or `lower` in that import"
            ) from None
    if len(declared) > 1:
        raise InputError(f"`directions` contradicts another import or cfmeta's own {measure!r}")
    return declared == {"higher"}
