"""The metafeature sets by name."""

from collections.abc import Iterator

from cfmeta.metafeatures.framework import MetafeatureSet
from cfmeta.registry import Registry

_PATHS = {
    "B": "related_work:B",
    "C": "related_work:C",
    "D": "related_work:D",
    "E": "related_work:E",
    "RM": "rating_matrix:RM",
    "GR": "graph.features:GR",
}

SETS: Registry[MetafeatureSet] = Registry(
    "metafeature set", {name: f"cfmeta.metafeatures.{path}" for name, path in _PATHS.items()}
)
"""The sets that need nothing but a dataset's rows."""

COMPREHENSIVE = ("RM", "SL", "GR")
"""The sets that CM selects from."""


def set_names() -> list[str]:
    """Also the sets that depend on a study's algorithms, or on its other datasets."""
    from cfmeta.metafeatures.landmarkers import FORMS

    return [*SETS, *FORMS, "CM", "cf2vec"]


def describe() -> Iterator[tuple[str, str, str]]:
    """Every set's name, with each feature's name (or the pattern of them) and explanation."""
    from cfmeta.metafeatures.landmarkers import FORMS

    for name in SETS:
        for feature, explanation in SETS[name].explanations().items():
            yield name, feature, explanation
    for name, form in FORMS.items():
        yield name, f"TASK.{form.subject}.MEASURE", form.explanation
    yield "CM", "*", "The features of RM, SL and GR that selection keeps inside each fold."
    yield "cf2vec", "*", "An embedding of the labels of a sample of the graph, learnt in each fold."
