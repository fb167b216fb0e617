"""The metalearners by name."""

import pkgutil
from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from cfmeta.errors import InputError
from cfmeta.registry import OpenRegistry, unknown_name
from cfmeta.settings import first_problem

if TYPE_CHECKING:
    from cfmeta.metalearning.models.base import Learner

_PATHS = {
    "AVG": "baselines:AverageRanking",
    "single-best": "baselines:SingleBest",
    "landmarkers": "baselines:Landmarkers",
    "corrected-landmarkers": "corrected:CorrectedLandmarkers",
    "KNN": "label_ranking:RankingNeighbours",
    "RT": "label_ranking:RankingTree",
    "RFR": "label_ranking:RankingForest",
    "CF4CF": "cf4cf:CF4CFFactors",
    "CF4CF-UBCF": "cf4cf:CF4CFNeighbours",
    "CF4CF-META": "cf4cf:CF4CFMetaNeighbours",
    "CF4CF-META-RT": "cf4cf:CF4CFMetaTree",
    "CF4CF-META-RFR": "cf4cf:CF4CFMetaForest",
    "prior": "prior:KernelPrior",
    "ALORS": "alors:ALORS",
    "ASLIB": "aslib:NeighbourRegressions",
    "ASLIB-linear": "aslib:LinearRegressions",
    "ASLIB-tree": "aslib:TreeRegressions",
    "ASLIB-forest": "aslib:ForestRegressions",
    "ASLIB-SVM": "aslib:SupportVectorRegressions",
    "ASLIB-xgboost": "aslib:BoostedRegressions",
    "majority": "classifiers:Majority",
    "kNN-classifier": "classifiers:NeighbourClassifier",
    "decision-tree": "classifiers:TreeClassifier",
    "random-forest": "classifiers:ForestClassifier",
    "SVM-linear": "classifiers:LinearSVM",
    "SVM-polynomial": "classifiers:PolynomialSVM",
    "SVM-radial": "classifiers:RadialSVM",
    "xgboost": "classifiers:BoostedClassifier",
}

LEARNERS: "OpenRegistry[type[Learner]]" = OpenRegistry(
    "learner",
    {name: f"cfmeta.metalearning.models.{path}" for name, path in _PATHS.items()},
    "cfmeta.learners",
    lambda plugin: pkgutil.resolve_name("cfmeta.metalearning.models.adopted:as_learner")(plugin),
)


def build_learner(name: str, parameters: Mapping[str, Any]) -> "Learner":
    """The named learner, with its parameters checked."""
    learner_type = LEARNERS[name]
    known = [field.name for field in fields(learner_type)]
    for parameter in parameters.keys() - set(known):
        raise unknown_name(f"{name} parameter", parameter, known)
    if not parameters:
        return learner_type()
    try:
        return TypeAdapter(learner_type).validate_python(dict(parameters))
    except ValidationError as error:
        raise InputError(f"{name}: {first_problem(error)[1]}") from None
