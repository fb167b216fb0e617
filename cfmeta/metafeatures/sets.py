"""The metafeature sets by name."""

from collections.abc import Iterator

from cfmeta.extras import library_version
from cfmeta.metafeatures.framework import MetafeatureSet
from cfmeta.metafeatures.landmarkers import FORMS
from cfmeta.registry import OpenRegistry, instance_of

_PATHS = {
    "B": "related_work:B",
    "C": "related_work:C",
    "D": "related_work:D",
    "E": "related_work:E",
    "RM": "rating_matrix:RM",
    "GR": "graph.features:GR",
}

SETS = OpenRegistry(
    "metafeature set",
    {name: f"cfmeta.metafeatures.{path}" for name, path in _PATHS.items()},
    "cfmeta.metafeatures",
    instance_of(MetafeatureSet, "make it a `MetafeatureSet`"),
)
"""The sets that need nothing but a dataset's rows."""

COMPREHENSIVE = ("RM", "SL", "GR")
"""The sets that CM selects from."""


def set_version(name: str) -> str:
    """The version of all the code behind a set of `SETS`."""
    library = library_version("scikit-network") if name == "GR" else ""
    # Stored results that name no release of the library are from this one.
    library = library.removesuffix(" on scikit-network 0.33.5")
    return f"{SETS[name].version}{library}{SETS.source_version(name)}"


def set_names() -> list[str]:
    """Also the sets that depend on a study's algorithms, or on its other datasets."""
    return [*SETS, *FORMS, "CM", "cf2vec"]


def describe() -> Iterator[tuple[str, str, str]]:
    """Every set's name, with each feature's name (or the pattern of them) and explanation."""
    for name in SETS:
        for feature, explanation in SETS[name].explanations().items():
            yield name, feature, explanation
    for name, form in FORMS.items():
        yield name, f"TASK.{form.subject}.MEASURE", form.explanation
    yield "CM", "*", "The features of RM, SL and GR that selection keeps inside each fold."
    yield "cf2vec", "*", "An embedding of the labels of a sample of the graph, learnt in each fold."
