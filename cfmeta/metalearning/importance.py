"""Which metafeatures matter. Each method gives a value a column of `data.features`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cfmeta.arrays import Floats
from cfmeta.metalearning.measures import CRITERIA
from cfmeta.metalearning.models.base import Learner
from cfmeta.metalearning.models.label_ranking import RankingForest, RankingNeighbours
from cfmeta.metalearning.preprocessing import Preprocessor
from cfmeta.metalearning.problems import Problem
from cfmeta.metalearning.validation import Metadata, Validation, deal_folds, group_mean

FEWEST_DATASETS = 8
FOLDS = 5
_MOST_FEATURES = 60


def by_every_method(problem: Problem, features: pd.DataFrame) -> pd.DataFrame:
    """For features that do not repeat each other. Choosing them takes no account of the target."""
    values = features.to_numpy(float)
    for threshold in np.linspace(0.7, 0.1, 13):
        kept = Preprocessor(selection=threshold).fit(values).kept_
        if len(kept) <= _MOST_FEATURES:
            break
    groups = problem.families if len(set(problem.families)) > 2 else problem.datasets
    data = Metadata.of(problem.target, groups, values[:, kept])
    columns = {
        "feature": features.columns[kept],
        "tau alone": single_feature(RankingNeighbours(k=5), data, FOLDS),
        "depth": tree_depth(data, None),
        "fall when shuffled": permutation(RankingForest(), data, None, FOLDS, repeats=3),
    }
    return pd.DataFrame(columns).sort_values("depth", kind="stable")


def single_feature(learner: Learner, data: Metadata, folds: int = 10, seed: int = 1) -> Floats:
    """The learner's criterion on held-out groups, when it is given that feature alone."""
    validation, dealt = Validation(), deal_folds(data.groups, folds, seed)
    importance = np.empty(data.features.shape[1])
    for column in range(len(importance)):
        alone = replace(data, features=data.features[:, [column]])
        predicted = np.empty(data.ranks.shape)
        for held_out in dealt:
            [predicted[held_out]] = validation.fit_predict(learner, [{}], alone, held_out)
        importance[column] = _quality(learner, data, predicted)
    return importance


def tree_depth(data: Metadata, selection: float | None = 0.7, seed: int = 1) -> Floats:
    """The mean level at which a ranking forest first splits on the feature; lower matters more.

    The root is level 1. NaN for a feature that selection drops.
    """
    preprocessor = Preprocessor(selection=selection).fit(data.features)
    model = RankingForest(random_state=seed).fit(preprocessor.transform(data.features), data.ranks)
    depths = np.full(data.features.shape[1], np.nan)
    depths[preprocessor.kept_] = model.forest_.mean_depths()
    return depths


def permutation(
    learner: Learner,
    data: Metadata,
    selection: float | None = 0.7,
    folds: int = 10,
    repeats: int = 5,
    seed: int = 1,
) -> Floats:
    """How far the criterion falls on held-out groups when the feature is another dataset's."""
    count, columns = data.features.shape
    random = np.random.default_rng(seed)
    donors = [random.permutation(count) for _ in range(repeats)]
    intact = np.empty(data.ranks.shape)
    spoilt = np.empty((columns, repeats, *data.ranks.shape))
    for held_out in deal_folds(data.groups, folds, seed):
        train, test = data[~held_out], data[held_out]
        preprocessor = Preprocessor(selection=selection).fit(train.features)
        features = preprocessor.transform(data.features)
        model = replace(learner).fit(features[~held_out], train.ranks, **train.hints)
        intact[held_out] = model.predict(features[held_out], landmarkers=test.landmarkers)
        spoilt[:, :, held_out] = intact[held_out]
        landmarkers = None if test.landmarkers is None else np.tile(test.landmarkers, (repeats, 1))
        for position, column in enumerate(preprocessor.kept_):
            swapped = np.tile(features[held_out], (repeats, 1))
            swapped[:, position] = features[np.concatenate([d[held_out] for d in donors]), position]
            ranks = model.predict(swapped, landmarkers=landmarkers)
            spoilt[column][:, held_out] = ranks.reshape(repeats, *test.ranks.shape)
    quality = _quality(learner, data, intact)
    return np.array(
        [np.mean([quality - _quality(learner, data, ranks) for ranks in tries]) for tries in spoilt]
    )


def _quality(learner: Learner, data: Metadata, predicted: Floats) -> float:
    return group_mean(CRITERIA[learner.criterion](data.ranks, predicted), data.groups)
