"""Predicting each group of datasets from the others, with everything fitted inside the fold."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cfmeta.arrays import Array, Floats, Mask
from cfmeta.errors import InputError
from cfmeta.grids import grid_points
from cfmeta.metalearning.measures import CRITERIA
from cfmeta.metalearning.models.base import Grid, Learner
from cfmeta.metalearning.options import ValidationOptions
from cfmeta.metalearning.preprocessing import Preprocessor
from cfmeta.metalearning.targets import Target
from cfmeta.seeds import derive_seed

MIN_GROUPS = 3
"""The fewest datasets that can be compared, or families that can be tested."""

Parameters = dict[str, Any]


@dataclass(frozen=True)
class Metadata:
    """What a learner may know of some datasets, one a row."""

    ranks: Floats
    scores: Floats
    groups: Array
    """Datasets with one name here are held out together: their families, or their own names."""
    features: Floats
    landmarkers: Floats | None = None

    @classmethod
    def of(
        cls,
        target: Target,
        groups: Sequence[str],
        features: Floats | None = None,
        landmarkers: Floats | None = None,
    ) -> "Metadata":
        features = np.empty((len(groups), 0)) if features is None else features
        return cls(target.ranks, target.scores, np.array(groups, str), features, landmarkers)

    @property
    def hints(self) -> dict[str, Any]:
        """What `fit` takes besides features and ranks."""
        return {"scores": self.scores, "landmarkers": self.landmarkers, "groups": self.groups}

    def __getitem__(self, rows: Mask) -> "Metadata":
        return Metadata(*(None if part is None else part[rows] for part in vars(self).values()))  # type: ignore[arg-type]


@dataclass(frozen=True)
class HeldOutRankings:
    ranks: Floats
    parameters: list[Parameters]
    """What inner validation chose for each dataset."""


@dataclass(frozen=True)
class Validation(ValidationOptions):
    """Nested leave-one-group-out validation."""

    def predict(
        self,
        learner: Learner,
        data: Metadata,
        tuning: Grid | None = None,
        embed: Callable[[Mask], Floats] | None = None,
    ) -> HeldOutRankings:
        """Each dataset's ranking, as predicted without its group.

        Args:
            tuning: The parameters to choose inside each fold; by default, the learner's own.
            embed: Every dataset's features, as learnt from the given rows, in place of fixed ones.
        """
        names = sorted(set(data.groups.tolist()))
        if not can_hold_out(data.groups.tolist()):
            raise InputError("validation needs at least 2 datasets outside each group")
        ranks, chosen = np.empty(data.ranks.shape), {}
        for name in names:
            held_out = data.groups == name
            fold = replace(data, features=embed(~held_out)) if embed else data
            seeded = replace(
                learner, random_state=derive_seed(self.seed, name, learner.random_state)
            )
            chosen[name] = self.choose(seeded, fold[~held_out], tuning)
            [ranks[held_out]] = self.fit_predict(seeded, [chosen[name]], fold, held_out)
        return HeldOutRankings(ranks, [chosen[name] for name in data.groups])

    def choose(self, learner: Learner, data: Metadata, tuning: Grid | None = None) -> Parameters:
        """The parameters with the best mean over groups, each predicted without its own fold."""
        grid = dict(learner.tuning if tuning is None else tuning)
        candidates = grid_points(
            grid | {"selection": self.selection} if learner.uses_features else grid
        )
        if len(candidates) == 1 or len(set(data.groups)) < 2:
            return candidates[0]
        predicted = np.empty((len(candidates), *data.ranks.shape))
        for held_out in deal_folds(data.groups, self.inner_folds, self.seed):
            predicted[:, held_out] = self.fit_predict(learner, candidates, data, held_out)
        criterion = CRITERIA[learner.criterion]
        means = [group_mean(criterion(data.ranks, ranks), data.groups) for ranks in predicted]
        return candidates[int(np.argmax(np.round(means, 9)))]

    def fit_predict(
        self, learner: Learner, candidates: Sequence[Parameters], data: Metadata, held_out: Mask
    ) -> list[Floats]:
        """Each candidate's rankings of the held-out rows, learnt from the others."""
        train, test = data[~held_out], data[held_out]

        @functools.cache
        def prepared(selection: float | None) -> tuple[Floats, Floats]:
            preprocessor = Preprocessor(log=self.log, selection=selection).fit(train.features)
            return preprocessor.transform(train.features), preprocessor.transform(test.features)

        fitted: dict[str, Learner] = {}
        rankings = []
        for candidate in candidates:
            parameters = dict(candidate)
            known, new = prepared(parameters.pop("selection", None))
            key = repr([p for p in candidate.items() if p[0] not in learner.read_when_predicting])
            if key not in fitted:
                fitted[key] = replace(learner, **parameters).fit(known, train.ranks, **train.hints)
            model = fitted[key].set_params(**parameters)
            rankings.append(model.predict(new, landmarkers=test.landmarkers))
        return rankings


def can_hold_out(groups: Sequence[str]) -> bool:
    """Whether leaving any group out leaves two datasets. With one group left, nothing is tuned."""
    return len(groups) - max(Counter(groups).values(), default=0) >= 2


def deal_folds(groups: Array, folds: int, seed: int) -> list[Mask]:
    """The rows of each fold. Groups stay whole, and are dealt by their names and the seed."""
    names = sorted(set(groups.tolist()), key=lambda name: derive_seed(seed, "fold", name))
    if len(names) < 2:
        raise InputError("holding groups out needs datasets of at least two")
    fold_of = {name: number % folds for number, name in enumerate(names)}
    dealt = np.array([fold_of[name] for name in groups])
    return [dealt == fold for fold in range(min(folds, len(names)))]


def group_mean(values: Floats, groups: Array) -> float:
    """The mean of the groups' means, leaving out NaN."""
    known = np.isfinite(values)
    _, group, sizes = np.unique(groups[known], return_inverse=True, return_counts=True)
    return float((values[known] / sizes[group]).sum() / len(sizes)) if known.any() else np.nan
