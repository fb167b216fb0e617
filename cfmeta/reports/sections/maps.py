"""Datasets in the plane of their metafeatures: algorithm footprints, and whole rankings."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from cfmeta.arrays import Floats
from cfmeta.metalearning.preprocessing import Preprocessor
from cfmeta.metalearning.problems import Problem
from cfmeta.reports.charts.scatter import scatter_plot
from cfmeta.reports.charts.style import COLOURS, Key
from cfmeta.reports.parts import Figure, Part, Table

_FEWEST_DATASETS = 5
_MOST_ALGORITHMS = 8
_LONGEST_RANKING = 5
_OTHER = Key("other", "#b8b8b8", "o")
_PLANE = "Each point is a dataset, placed by the first two principal components of"
_NUMBERS = "The table of places says which dataset a number stands for."


def maps(name: str, problem: Problem, sets: Mapping[str, pd.DataFrame]) -> Iterator[Part]:
    if len(problem.datasets) < _FEWEST_DATASETS or not sets:
        return
    planes = {key: principal_plane(features) for key, features in sets.items()}
    rankings, keys = leading_rankings(problem.target.ranks, problem.algorithms)
    yield Figure(
        f"Map of rankings: {name}",
        f"{_PLANE} a set of metafeatures, and marked by how its true ranking begins. A set is "
        "useful if like marks gather. The percentage is the variance that the plane shows. "
        f"A point has its name where there is room, or else its number. {_NUMBERS}",
        scatter_plot(
            {
                f"{key} ({share:.0%})": plane.assign(key=rankings, name=plane.index)
                for key, (plane, share) in planes.items()
            },
            keys,
            columns=2,
        ),
    )
    best, (plane, _) = next(iter(planes.items()))
    ranks = pd.DataFrame(problem.target.ranks, plane.index, problem.algorithms)
    merit = pd.DataFrame({"losses": -(ranks == 1).sum(), "rank": ranks.mean()})
    leaders = merit.sort_values(["losses", "rank"], kind="stable").index[:_MOST_ALGORITHMS]
    measure, performance = next(iter(problem.target.measures.items()))
    scores = pd.DataFrame(performance.scores(), plane.index, problem.algorithms)
    good = Key.numbered("its best quarter of datasets", 0)
    places = [Key.numbered(label, k) for k, label in enumerate(("first", "second", "third"))]
    footprints = (
        (
            "score",
            f"where the algorithm's {measure} is among its own best. Panels that look alike show "
            "which datasets are easy, not which algorithm to pick.",
            [good],
            (scores >= scores.quantile(0.75)).map(lambda top: good.label if top else _OTHER.label),
        ),
        (
            "rank",
            "the algorithm's place there. A region of first places is one in which to pick it.",
            places,
            ranks.map(lambda rank: places[int(rank) - 1].label if rank <= 3 else _OTHER.label),
        ),
    )
    for kind, meaning, marks, labels in footprints:
        panels = {each: plane.assign(key=labels[each])[ranks[each].notna()] for each in leaders}
        yield Figure(
            f"Footprints by {kind}: {name}",
            f"The algorithms that win most often. {_PLANE} {best}. Marks show {meaning} {_NUMBERS}",
            scatter_plot(panels, [*marks, _OTHER], columns=3 if len(panels) in (5, 6) else 4),
        )
    places_table = pd.concat(
        {key: plane.assign(ranking=rankings) for key, (plane, _) in planes.items()},
        names=["set", "dataset"],
    )
    yield Table(
        f"Places on the maps: {name}",
        "To find a dataset among the points.",
        places_table.reset_index(),
    )


def principal_plane(features: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Each row's `x`, `y` and `number`, and the plane's share of the standardised variance."""
    # Columns of zeros give even a single feature a plane.
    standard = np.pad(Preprocessor(selection=None).fit_transform(features), ((0, 0), (0, 2)))
    components = PCA(2, svd_solver="full")
    plane = pd.DataFrame(components.fit_transform(standard).round(9), features.index, ["x", "y"])
    share = float(components.explained_variance_ratio_.sum())
    return plane.assign(number=range(1, len(plane) + 1)), share


def leading_rankings(ranks: Floats, algorithms: list[str]) -> tuple[list[str], list[Key]]:
    """Each row's label: as many of its first places as let a few labels cover most rows."""
    rankings = [
        [
            " = ".join(np.compress(row == rank, algorithms))
            for rank in np.unique(row[np.isfinite(row)])
        ]
        for row in ranks
    ]
    for depth in range(_LONGEST_RANKING, 0, -1):
        labels = [" > ".join(ranking[:depth]) for ranking in rankings]
        common = dict(Counter(labels).most_common(len(COLOURS)))
        if sum(size for size in common.values() if size > 1) >= 0.7 * len(labels):
            break
    keys = [Key.numbered(label, number) for number, label in enumerate(common)]
    rest = [_OTHER] if sum(common.values()) < len(labels) else []
    return [label if label in common else _OTHER.label for label in labels], keys + rest
