"""What `recommend` returns."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from cfmeta.algorithms.variants import Variant
from cfmeta.selection.race import Race

Evidence = Literal["predicted", "probed", "measured"]

# The standard deviations on each side of a 90% interval.
_HALF_WIDTH = 1.645
_TIE = 0.05
_SHARES = ("NDCG", "AUC", "Precision", "Recall", "F1", "MAP", "MRR", "HitRate", "HR", "coverage")
_RANGES = {
    **dict.fromkeys((*_SHARES, "CatalogueCoverage"), (0.0, 1.0)),
    **dict.fromkeys(("Pearson", "Spearman", "Kendall"), (-1.0, 1.0)),
    **dict.fromkeys(("RMSE", "MSE", "MAE", "NMAE"), (0.0, np.inf)),
}


@dataclass(frozen=True)
class Candidate:
    algorithm: str
    base: str
    parameters: dict[str, Any]
    evidence: Evidence
    """From other datasets alone; from a sample of this one too; or from all of it too."""
    estimate: float | None
    """None, like `low` and `high`, if it failed."""
    low: float | None
    high: float | None
    """`low` to `high` is a 90% interval for the score of a new evaluation: of five folds or,
    from 100,000 rows up, of one.
    """
    training_seconds: float
    failure: str = ""
    """Why it could not be run on this data, if it could not."""


@dataclass(frozen=True)
class Recommendation:
    task: str
    measure: str
    seconds: float
    budget: float
    single_best: str
    """What the knowledge would pick without seeing the data."""
    ranking: list[Candidate]
    """Every candidate, best first."""
    tied: list[str]
    """Those that have over a 5% chance of being better than the first."""
    similar: list[dict[str, str]]
    """The most similar known datasets, each with its best algorithm."""
    warnings: list[str]
    notes: list[str]
    interrupted: bool


def rank_candidates(race: Race, algorithms: list[Variant], measure: str) -> list[Candidate]:
    merits, training = race.belief.merits, race.costs.training
    variances = race.belief.merit_covariance.diagonal() + race.is_large * race.belief.fold_variances
    margins = _HALF_WIDTH * np.sqrt(np.maximum(variances, 0))
    scores = race.scale.score(merits + np.outer([-1, 0, 1], margins))
    scores = scores.clip(*_RANGES.get(measure.partition("@")[0], (-np.inf, np.inf)))
    failed = np.isin(np.arange(len(merits)), list(race.failures))
    low, estimate, high = (np.ma.array(row, mask=failed).tolist() for row in np.sort(scores, 0))
    measured = race.scored[[sample.level == 0 for sample in race.samples]].sum(axis=0) > 0
    probed = race.scored.sum(axis=0) > 0
    return [
        Candidate(
            algorithms[a].name,
            algorithms[a].base,
            algorithms[a].candidates[0].model_dump(mode="json"),
            "measured" if measured[a] else "probed" if probed[a] else "predicted",
            estimate[a],
            low[a],
            high[a],
            training[a].item(),
            race.failures.get(a, ""),
        )
        for a in race.order
    ]


def tied_with_leader(race: Race) -> list[int]:
    leader, *rivals = race.order
    chances = race.belief.chances_against(leader)
    return [a for a in rivals if chances[a] > _TIE and a not in race.failures]
