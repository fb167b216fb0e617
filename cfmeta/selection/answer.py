"""What `recommend` returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from cfmeta.algorithms.variants import Variant
from cfmeta.datasets.options import ReadOptions
from cfmeta.evaluation.measures import find_measure
from cfmeta.selection.backtests import Period
from cfmeta.selection.comparison import ActivityGroup, Baseline

Evidence = Literal["predicted", "probed", "measured"]


@dataclass(frozen=True)
class Candidate:
    algorithm: str
    """A name that `predict` and a study accept."""
    base: str
    parameters: dict[str, Any]
    evidence: Evidence
    """From other datasets alone; from a sample of this one too; or from all of it too."""
    estimate: float | None
    """None, like `low` and `high`, if it failed."""
    low: float | None
    high: float | None
    """`low` to `high` is a 90% interval: for the period after the data ends or, with a random
    split, for a new evaluation of five folds or, from 100,000 rows up, of one.
    """
    training_seconds: float
    failure: str = ""
    """Why it could not be run on this data, if it could not."""

    @staticmethod
    def of(
        variant: Variant,
        evidence: Evidence,
        scores: Any,
        measure: str,
        seconds: float,
        failure: str = "",
    ) -> "Candidate":
        """`scores` are the estimate and the ends of its interval, in any order."""
        low, estimate, high = np.sort(scores).clip(*find_measure(measure).bounds).tolist()
        if failure:
            low = estimate = high = None
        parameters = variant.candidates[0].model_dump(mode="json")
        identity = variant.name, variant.base, parameters
        return Candidate(*identity, evidence, estimate, low, high, float(seconds), failure)


@dataclass(frozen=True)
class Findings:
    """What was found out on the data itself."""

    ranking: list[Candidate]
    """Every candidate: the pick, then the others from the best down."""
    tied: list[str]
    """Those that have over a 5% chance of being better than the pick."""
    budget: float
    baselines: list[Baseline] = field(default_factory=list)
    activity: list[ActivityGroup] = field(default_factory=list)
    """The scores of the pick and the baselines, by the size of the users' profiles."""
    periods: list[Period] = field(default_factory=list)
    """Those that were judged, in order of time."""
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False


@dataclass(frozen=True, kw_only=True)
class Recommendation(Findings):
    task: str
    measure: str
    split: Literal["temporal", "random"]
    split_reason: str
    horizon: float | None
    """The seconds that a period lasts."""
    repeats: bool
    """Whether a user's own items were candidates."""
    usually_repeats: bool
    """What `--repeats auto` decides for this data."""
    positives: str | float
    positive_rows: str
    """The same in words."""
    options: ReadOptions
    """How the data was read. It is no part of the JSON."""
    seed: int
    seconds: float
    single_best: str
    """What the knowledge would pick without seeing the data."""
    similar: list[dict[str, str]]
    """The most similar known datasets, each with its best algorithm."""
    warnings: list[str]
