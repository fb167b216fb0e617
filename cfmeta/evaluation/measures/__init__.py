"""Measures by name. A new one is a `Measure` in a file of this package, and a line here."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from cfmeta.errors import InputError
from cfmeta.evaluation.measures.base import Measure
from cfmeta.registry import OpenRegistry, instance_of, unknown_name

_PATHS = {
    "RMSE": "rating:rmse",
    "MSE": "rating:mse",
    "MAE": "rating:mae",
    "NMAE": "rating:nmae",
    "Pearson": "rating:pearson",
    "Spearman": "rating:spearman",
    "Kendall": "rating:kendall",
    "NDCG": "ranking:ndcg",
    "GradedNDCG": "ranking:graded_ndcg",
    "AUC": "ranking:auc",
    "Precision": "ranking:precision",
    "Recall": "ranking:recall",
    "F1": "ranking:f1",
    "MAP": "ranking:average_precision",
    "MRR": "ranking:reciprocal_rank",
    "HitRate": "ranking:hit_rate",
    "ARHR": "ranking:reciprocal_hit_rank",
    "ARP": "ranking:relative_position",
    "HalfLifeUtility": "ranking:half_life_utility",
    "coverage": "lists:coverage",
    "CatalogueCoverage": "lists:catalogue_coverage",
    "Gini": "lists:gini",
    "LongTail": "lists:long_tail",
    "Hamming": "lists:hamming",
    "IntraListSimilarity": "lists:intra_list_similarity",
    "Popularity": "lists:popularity",
    "Surprisal": "lists:surprisal",
    "EPC": "lists:popularity_complement",
}
_ALIASES = {"HR": "HitRate"}

MEASURES = OpenRegistry(
    "measure",
    {name: f"{__name__}.{path}" for name, path in _PATHS.items()},
    "cfmeta.measures",
    instance_of(Measure, "put `@measure(...)` above its function"),
)


def find_measure(name: str, task: str | None = None) -> Measure:
    """The measure with a name such as `RMSE` or `NDCG@10`, which must suit `task` if given."""
    stem, at, cutoff = name.partition("@")
    stem = _ALIASES.get(stem, stem)
    if stem not in MEASURES:
        suitable = (known for known in MEASURES if MEASURES[known].suits(task))
        raise unknown_name("measure", stem, suitable)
    measure = MEASURES[stem]
    if not measure.suits(task):
        raise InputError(f"{name} measures the {measure.task} task, not the {task} task")
    if not at:
        if measure.cutoff == "required":
            raise InputError(f"{name} needs the length of the list, as in {name}@10")
        return measure
    if measure.cutoff == "never":
        raise InputError(f"{stem} takes no @K; write {stem!r}, not {name!r}")
    if not (cutoff.isdecimal() and len(cutoff) < 10 and int(cutoff) > 0):
        raise InputError(f"the K of {name!r} must be a positive whole number, as in {stem}@10")
    return replace(measure, k=int(cutoff))


def source_version(names: Iterable[str]) -> str:
    """The part of a task's version that the plug-ins among these measures make up."""
    stems = {name.partition("@")[0] for name in names} - _ALIASES.keys()
    return "".join(map(MEASURES.source_version, sorted(stems)))


def describe() -> Iterator[str]:
    """A line for each measure: how it is written, its task, its direction and what it is."""
    suffixes = {"never": "", "optional": "[@K]", "required": "@K"}
    for name in MEASURES:
        measure = MEASURES[name]
        better = "higher" if measure.higher_is_better else "lower"
        kind = f"{measure.task or 'rating and ranking'}; {better} is better"
        yield f"{name}{suffixes[measure.cutoff]} ({kind}): {measure.description}"
