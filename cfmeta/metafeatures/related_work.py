"""B, C, D and E: the four earlier sets, as Cunha adapts them to whole datasets."""

import numpy as np

from cfmeta.arrays import Floats
from cfmeta.metafeatures.coratings import LEAST_SIMILARITY, UserPairs, class_coratings
from cfmeta.metafeatures.framework import MetafeatureSet, Step, attributes
from cfmeta.metafeatures.post_functions import post_functions
from cfmeta.metafeatures.profiles import (
    COUNT,
    DATASET,
    ITEM,
    MEAN,
    RATINGS,
    SPARSITY,
    USER,
    RatingMatrix,
)


def _tfidf(matrix: RatingMatrix) -> Floats:
    rarity = np.log(matrix.users / matrix.item.count)[matrix.rows.items]
    return matrix.user.total(matrix.weights * rarity) / matrix.user.total(matrix.weights)


_DENSITY, _SHAPE, _VARIANCE, _SD, _ENTROPY = attributes(
    density="the share of user-item pairs that have a rating",
    shape="the number of users per item",
    variance="the variance of the ratings of {}",
    sd="the standard deviation of the ratings of {}",
    entropy="the entropy of the ratings of {}",
)
_TFIDF = Step(
    "user.tfidf", "each user's rating-weighted mean of log(users / an item's users)", _tfidf
)
_PAIRWISE = attributes(
    neighbours=f"the number of neighbours (similarity above {LEAST_SIMILARITY}) of {{}}",
    similarity="the mean similarity to the neighbours of {}",
    clustering="the share of linked pairs among the neighbours of {}",
    jaccard="the mean Jaccard index between the items of {} and of another",
)
_CORATINGS = Step(
    "classes.coratings",
    "the mean number of items that two users share, for each pair of profile sizes",
    class_coratings,
)
_AVERAGE = post_functions("mean")

B = MetafeatureSet(
    version=1,
    view=RatingMatrix,
    families=[
        [[DATASET], [_DENSITY, _SHAPE]],
        [[DATASET], [RATINGS], *post_functions("variance")],
        [[USER, ITEM], [COUNT], *post_functions("gini", "skewness")],
    ],
)
"""Adomavicius and Zhang (2012)."""

C = MetafeatureSet(
    version=1, view=RatingMatrix, families=[[[USER], [COUNT, MEAN, _VARIANCE], *_AVERAGE]]
)
"""Ekstrand and Riedl (2012)."""

D = MetafeatureSet(
    version=1,
    view=RatingMatrix,
    families=[
        [[USER], [COUNT, MEAN, _SD], *_AVERAGE],
        [[ITEM], [COUNT, MEAN, _ENTROPY], *_AVERAGE],
        [[_TFIDF], *_AVERAGE],
        [[Step("user", "each user", UserPairs)], _PAIRWISE, *_AVERAGE],
    ],
)
"""Griffith, O'Riordan and Sorensen (2012)."""

E = MetafeatureSet(
    version=1,
    view=RatingMatrix,
    families=[[[DATASET], [SPARSITY]], [[_CORATINGS], *post_functions("gini", "entropy")]],
)
"""Matuszyk and Spiliopoulou (2014)."""
