"""SGD for models in which a user's vector includes the sum of its items' implicit vectors.

Taken literally, every rating rebuilds that sum and rewrites all its terms. While one user's
ratings are visited in a row, all those terms change alike, so it is enough to follow the sum
and hand its change back at the end. The result is the same, in linear time.

A *group* is such a user and its *members* are its items, or the other way round.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cfmeta.algorithms.kernels.layout import KEEP, RATE
from cfmeta.algorithms.kernels.losses import Link, gradient
from cfmeta.algorithms.kernels.sgd import permutation
from cfmeta.arrays import Codes, Floats, Floats32, Indices, Unsigned
from cfmeta.jit import kernel
from cfmeta.simd import WIDTH, load, padded_zeros, prefetch, splat, store, total

_OWN_SHARE, _IMPLICIT_SHARE = 2, 3
"""Further rows of a group's rule: how a change of its vector is divided."""
_CURRENT, _FIRST, _KEPT = range(3)
"""Rows of scratch: a group's vector now and before its ratings, and what shrinking leaves."""


@dataclass(frozen=True, eq=False)
class Groups:
    """Ratings in visiting order: groups shuffled, and members shuffled within each."""

    codes: Indices
    starts: Unsigned
    members: Unsigned
    targets: Floats32

    @staticmethod
    def shuffled(
        random: np.random.Generator, groups: Codes, members: Codes, targets: Floats
    ) -> "Groups":
        """From each rating's group, member and target."""
        sizes = np.bincount(groups)
        codes = random.permutation(len(sizes))
        starts = np.concatenate(([0], np.cumsum(sizes[codes]))).astype(np.uint32)
        places = np.empty(len(codes), np.uint32)
        places[codes] = starts[:-1]
        order = np.empty(len(groups), np.int64)
        _deal(groups, permutation(random, len(groups)), places, order)
        return Groups(
            codes, starts, members[order].astype(np.uint32), targets[order].astype(np.float32)
        )

    def vectors(self, own: Floats32, implicit: Floats32) -> Floats32:
        """Each group's own row plus its members' implicit rows, summed and divided by √n."""
        vectors = padded_zeros(*own.shape)
        _pool_all(self.codes, self.starts, self.members, own, implicit, vectors)
        return vectors

    def descend(
        self,
        link: Link,
        own: Floats32,
        implicit: Floats32,
        partners: Floats32,
        rules: tuple[Floats32, Floats32],
    ) -> None:
        """One epoch, in place. A score is a group's vector times a member's row of `partners`.

        Args:
            rules: That of `group_rule`, and that of `partners`.
        """
        _epoch(
            self.codes,
            self.starts,
            self.members,
            self.targets,
            link.loss,
            np.float32(link.offset),
            own,
            implicit,
            partners,
            *rules,
            padded_zeros(3, own.shape[1]),
        )


def group_rule(own: Floats32, implicit: Floats32) -> Floats32:
    """The rule of a sum of two tables. In a column that both use, they must shrink alike."""
    rule = padded_zeros(4, own.shape[1])
    rule[KEEP] = np.minimum(own[KEEP], implicit[KEEP])
    rule[RATE] = own[RATE] + implicit[RATE]
    with np.errstate(invalid="ignore"):  # An absurd rate is reported as divergence.
        np.divide([own[RATE], implicit[RATE]], rule[RATE], rule[_OWN_SHARE:], where=rule[RATE] > 0)
    return rule


@kernel
def _deal(groups: Codes, rows: Indices, places: Unsigned, order: Indices) -> None:
    """A stable counting sort of `rows` by group, given each group's first place."""
    for row in rows:
        order[places[groups[row]]] = row
        places[groups[row]] += 1


@kernel
def _pool_all(
    codes: Indices,
    starts: Unsigned,
    members: Unsigned,
    own: Floats32,
    implicit: Floats32,
    vectors: Floats32,
) -> None:
    for place, group in enumerate(codes):
        start, stop = starts[place], starts[place + 1]
        for column in range(0, own.shape[1], WIDTH):
            pooled = splat(0)
            for row in range(np.uint64(start), np.uint64(stop)):
                pooled += load(implicit, members[row], column)
            store(vectors, group, column, load(own, group, column) + pooled * _weight(start, stop))


@kernel(inline=True)
def _weight(start: int, stop: int) -> Any:
    return np.float32(1) / np.sqrt(np.float32(stop - start))


@kernel
def _epoch(
    codes: Indices,
    starts: Unsigned,
    members: Unsigned,
    targets: Floats32,
    loss: int,
    offset: np.float32,
    own: Floats32,
    implicit: Floats32,
    partners: Floats32,
    rule: Floats32,
    partner_rule: Floats32,
    scratch: Floats32,
) -> None:
    width, one = own.shape[1], np.uint64(1)
    for place, group in enumerate(codes):
        start, stop = starts[place], starts[place + 1]
        rows = range(np.uint64(start), np.uint64(stop))
        products = splat(0)
        for column in range(0, width, WIDTH):
            keep, kept, pooled = load(rule, KEEP, column), splat(1), splat(0)
            for row in rows:
                prefetch(partners, members[row], column)
                pooled += load(implicit, members[row], column)
                kept *= keep
            vector = load(own, group, column) + pooled * _weight(start, stop)
            store(scratch, _CURRENT, column, vector)
            store(scratch, _FIRST, column, vector)
            store(scratch, _KEPT, column, kept)
            products += vector * load(partners, members[start], column)

        # The next score is linear in this gradient. Finding its two coefficients meanwhile
        # takes the slow sums across lanes out of the chain from one rating to the next.
        score, head = offset + total(products), load(scratch, _CURRENT, 0)
        for row in rows:
            step = gradient(loss, score, targets[row])
            member, following = members[row], members[min(row + one, np.uint64(stop) - one)]
            head, intercept, slope = _update(
                head, step, partners, member, following, rule, partner_rule, 0
            )
            column = WIDTH
            while column < width:
                vector, more_intercept, more_slope = _update(
                    load(scratch, _CURRENT, column),
                    step,
                    partners,
                    member,
                    following,
                    rule,
                    partner_rule,
                    column,
                )
                store(scratch, _CURRENT, column, vector)
                intercept += more_intercept
                slope += more_slope
                column += WIDTH
            score = (offset + total(intercept)) + step * total(slope)
        store(scratch, _CURRENT, 0, head)

        for column in range(0, width, WIDTH):
            kept = load(scratch, _KEPT, column)
            change = load(scratch, _CURRENT, column) - kept * load(scratch, _FIRST, column)
            own_change = change * load(rule, _OWN_SHARE, column)
            store(own, group, column, kept * load(own, group, column) + own_change)
            change *= load(rule, _IMPLICIT_SHARE, column) * _weight(start, stop)
            for row in rows:
                member = members[row]
                store(implicit, member, column, kept * load(implicit, member, column) + change)


@kernel(inline=True)
def _update(
    vector: Any,
    step: np.float32,
    partners: Floats32,
    member: int,
    following: int,
    rule: Floats32,
    partner_rule: Floats32,
    column: int,
) -> tuple[Any, Any, Any]:
    """Update one partner; return the group's new vector and the next score's coefficients."""
    partner, next_partner = load(partners, member, column), load(partners, following, column)
    pull = load(partner_rule, RATE, column) * vector
    store(partners, member, column, load(partner_rule, KEEP, column) * partner + step * pull)
    shrunk, direction = load(rule, KEEP, column) * vector, load(rule, RATE, column) * partner
    return shrunk + step * direction, shrunk * next_partner, direction * next_partner
