"""Judging many weightings of some models, which score each user once."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cfmeta.algorithms.models.mixed import MixedModel
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Codes, Floats, Floats32, Indices
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures.base import Measured
from cfmeta.users.sample import UserSample
from cfmeta.users.score_cache import ScoreCache
from cfmeta.users.settings import Normalisation

Measures = dict[tuple[str, str], Measured]


@dataclass(frozen=True, eq=False)
class _CachedMix(MixedModel):
    cache: ScoreCache = field(kw_only=True)

    def _stored_layers(self, users: Codes) -> tuple[Floats32, Indices]:
        return self.cache(users)


class MixTrials:
    """The judge must ask for no users but the sample's."""

    def __init__(
        self, judge: Judge, members: Sequence[Trained], method: Normalisation, sample: UserSample
    ) -> None:
        self._judge, self._sample, train = judge, sample, judge.fold.train
        terms = tuple((place, method) for place in range(len(members)))
        equal = MixedModel(tuple(members), terms, np.ones(len(terms)), train, judge.fold.seen_again)
        cache = ScoreCache(equal.layers, (train.n_users, len(terms), train.n_items))
        self._mix = _CachedMix(**vars(equal), cache=cache)

    def measure(self, weights: Floats, design: str | None = None) -> Measures:
        """With a weight for each member, or sampled users × members; under all designs, or one."""
        judge = copy.copy(self._judge)
        judge.designs = {k: v for k, v in judge.designs.items() if design in (k, None)}
        by_user = np.zeros((self._sample.n_users, weights.shape[-1]))
        by_user[self._sample.users] = weights
        return judge.measure(replace(self._mix, weights=by_user).score_users)
