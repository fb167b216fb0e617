"""A study's own results and its imports, joined."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from cfmeta.errors import InputError
from cfmeta.evaluation.measures import find_measure
from cfmeta.selection.knowledge import SIZES, same_size, shipped_tables
from cfmeta.stages.baselevel import BASELEVEL, RUNS
from cfmeta.stages.imported_tables import read_landmarkers, read_metafeatures, read_performance
from cfmeta.stages.metafeatures import LANDMARKERS, METAFEATURES
from cfmeta.stages.state import FAILURES

if TYPE_CHECKING:
    from cfmeta.stages.study import Study

_SCORE_KEY = ["dataset", "task", "design", "algorithm", "measure"]
_FEATURE_KEY = ["dataset", "set", "feature"]


@dataclass(frozen=True)
class Gathered:
    scores: list[dict[str, Any]]
    """The rows of `mean_scores`, and whether each is the study's `own`."""
    landmarkers: list[dict[str, Any]]
    features: pd.DataFrame


def gather(study: "Study") -> Gathered:
    scores, features, landmarkers = [], [], []
    if study.config.datasets:
        own = mean_over_folds(study.read(BASELEVEL), study.read(RUNS))
        families = {dataset.name: dataset.family for dataset in study.datasets}
        scores.append(own.assign(family=own["dataset"].map(families), own=True))
        features.append(study.read(METAFEATURES))
        landmarkers.append(study.read(LANDMARKERS))
    imports = study.config.imports
    scores += [read_performance(e.performance).assign(own=False) for e in imports if e.performance]
    if study.config.knowledge:
        shipped_scores, shipped_features = _shipped(study, scores)
        scores.append(shipped_scores.assign(failed=False, own=False))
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
        family=_families(joined), higher_is_better=joined["measure"].map(directions)
    )
    return Gathered(
        _records(joined),
        _records(_join(landmarkers, _SCORE_KEY, "landmarker")),
        _join(features, _FEATURE_KEY, "metafeature"),
    )


def _shipped(study: "Study", scores: list[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The shipped scores and metafeatures, without the datasets that the study has itself."""
    datasets, performance, features = shipped_tables()
    sizes = datasets[list(SIZES)].to_numpy()
    taken = {name for frame in scores for name in frame["dataset"]}
    for own in study.datasets:
        twins = same_size(sizes, [getattr(own.summary, size) for size in SIZES])
        taken |= {own.name, *datasets["dataset"][twins]}
    return performance[~performance["dataset"].isin(taken)], features[
        ~features["dataset"].isin(taken)
    ]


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
    joined = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=key)
    if len(repeated := joined[joined.duplicated(key)]):
        names = ", ".join(f"{column} {repeated[column].iloc[0]!r}" for column in key)
        raise InputError(f"two sources give the {kind} of {names}; rename or drop one dataset")
    return joined


def _families(scores: pd.DataFrame) -> pd.Series:
    """Each row's family: the one that any row of its dataset states, or else the dataset's name."""
    stated = scores.dropna(subset="family").groupby("dataset")["family"].unique()
    for dataset, names in stated.items():
        if len(names) > 1:
            raise InputError(
                f"dataset {dataset!r} is in two families, {names[0]!r} and {names[1]!r}"
            )
    family = {dataset: names[0] for dataset, names in stated.items()}
    return scores["dataset"].map(lambda dataset: family.get(dataset, dataset))


def _higher_is_better(study: "Study", measure: str) -> bool:
    declared = {e.directions[measure] for e in study.config.imports if measure in e.directions}
    try:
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


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return cast(list[dict[str, Any]], frame.to_dict("records"))
