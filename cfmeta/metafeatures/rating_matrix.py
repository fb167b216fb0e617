"""RM: Cunha's systematic metafeatures of the rating matrix."""

from cfmeta.metafeatures.framework import MetafeatureSet, attributes
from cfmeta.metafeatures.post_functions import post_functions
from cfmeta.metafeatures.profiles import (
    COUNT,
    DATASET,
    ITEM,
    MEAN,
    RATINGS,
    SPARSITY,
    SUM,
    USER,
    RatingMatrix,
)

_SUMMARIES = post_functions(
    "max", "min", "mean", "sd", "median", "mode", "entropy", "gini", "skewness", "kurtosis"
)
_SIZES = attributes(
    users="the number of users", items="the number of items", interactions="the number of ratings"
)

RM = MetafeatureSet(
    version=1,
    view=RatingMatrix,
    families=[
        [[DATASET], [*_SIZES, SPARSITY]],
        [[DATASET], [RATINGS], *_SUMMARIES],
        [[USER, ITEM], [COUNT, MEAN, SUM], *_SUMMARIES],
    ],
)
