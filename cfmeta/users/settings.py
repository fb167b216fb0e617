"""The options of the user-level methods."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cfmeta.registry import unknown_name
from cfmeta.settings import Settings, added
from cfmeta.users.registry import GAMMAS, OF_AN_ALGORITHM, PREDICTORS, TRAINING_PERFORMANCE

Normalisation = Literal["rank", "minmax"]
Weighting = Literal["fixed_weight", "one_minus"]
Selection = Literal["similarity", "gamma", "weight", "above_mean"]
Aggregation = Literal["similarity", "gamma", "product", "mean", "harmonic"]
Size = Annotated[int, Field(ge=1, le=1_000_000_000)]


def _among(kind: str, *known: str) -> AfterValidator:
    def check(names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in known:
                raise unknown_name(kind, name, known)
        return tuple(dict.fromkeys(names))

    return AfterValidator(check)


_ALL_PREDICTORS = (*PREDICTORS, *OF_AN_ALGORITHM)
_ENSEMBLE_PREDICTORS = (*PREDICTORS, TRAINING_PERFORMANCE)


class PredictorOptions(Settings):
    names: Annotated[tuple[str, ...], _among("predictor", *_ALL_PREDICTORS)] = _ALL_PREDICTORS
    """`count` is always among them, since partial correlations control for it."""
    max_users: Size | None = 20_000
    """Of more users, a seeded sample is judged. Models and predictors still see all rows."""


class EnsembleOptions(Settings):
    predictors: Annotated[tuple[str, ...], _among("predictor", *_ENSEMBLE_PREDICTORS)] = Field(
        _ENSEMBLE_PREDICTORS, min_length=1
    )
    """Those that may set the weights."""
    normalisation: Normalisation = "minmax"
    """Of each recommender's scores, for each user."""
    weightings: tuple[Weighting, ...] = Field(("one_minus", "fixed_weight"), min_length=1)
    """The ways to turn a predictor into the weights of a pair; validation picks one."""
    each_predictor: bool = added(False)
    """Also judge a pair's dynamic weights from every predictor, not only from the best."""
    max_users: Size | None = 20_000
    """Of more users, a seeded sample is judged. Models and predictors still see all rows."""


class NeighbourOptions(Settings):
    k: Annotated[tuple[Size, ...], AfterValidator(lambda k: tuple(sorted(set(k))))] = Field(
        (5, 10, 20, 50, 100, 200), min_length=1
    )
    """The neighbourhood sizes."""
    among: Literal["raters", "users"] = "raters"
    """Whether the k are the best of those who rated the item, or the best of all users."""
    trust_neighbours: Size = 50
    """The size of the neighbourhoods in which trust and goodness are measured."""


GammaNames = Annotated[tuple[str, ...], _among("neighbour score", *GAMMAS, *PREDICTORS)]
