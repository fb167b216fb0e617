"""Past the portfolio: tune the families that led the race, mix them, and judge on other folds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from cfmeta.algorithms.base import Size
from cfmeta.algorithms.variants import Variant, variant_named
from cfmeta.selection.backtests import MOST_USERS
from cfmeta.selection.comparison import PairedScores, Round
from cfmeta.selection.planning import named_mix
from cfmeta.selection.prober import LiveProber
from cfmeta.selection.probes import FOLDS, MOST_TEST_USERS, Sample
from cfmeta.selection.race import Race
from cfmeta.selection.tuning import at_edges, climb

_TUNED_FAMILIES = 3
# Of the time that the race left.
_TUNING_SHARE = 0.45
# A mix gains more than all else here, so the least one may pass the default effort by this much.
_MOST_OVERRUN = 20.0
# The least mix has the race's pick, and others that cost this share of it.
_COMPANY = 0.5
_MOST_PERIODS = 3
# A step must gain this many standard errors, or a search on few users would follow their noise.
_MARGIN = 0.7
# Beside its members, a mix takes about this long for each user whom it learns from or lists for.
_MIX_SECONDS_A_USER = 1.5e-4


@dataclass(eq=False)
class Finals:
    race: Race
    prober: LiveProber
    mix: dict[str, Any] | None
    """The parameters of Mix that are not its defaults; None leaves it out, and RatingMix too."""
    seconds: float
    """What is left of the default effort. With a budget, the clock counts instead."""
    variants: dict[str, Variant] = field(default_factory=dict)
    """The race's pick first."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        ranking = self.prober.protocol.ranking.model_copy(update={"max_test_users": MOST_USERS})
        protocol = self.prober.protocol.model_copy(update={"ranking": ranking})
        self.prober = replace(self.prober, protocol=protocol, rounds={})
        self._size = Size.of(self.prober.dataset.interactions)
        self._speeds: dict[str, float] = {}

    @property
    def rounds(self) -> list[Round]:
        """The folds on which all finalists were judged, and none was tuned."""
        rounds, measure = self.prober.rounds.copy(), self.race.prior.measure
        wanted = self.variants.keys()
        return [each for s, each in rounds.items() if s.fold and wanted <= each.of(measure).keys()]

    def run(self, on_step: Callable[[str], None]) -> None:
        leaders = self._family_leaders()
        if not leaders:
            return
        members, entrants = self._affordable(leaders), [leaders[0], *self._rating_mix(leaders[0])]
        # The finals must stay within reach, whatever tuning takes.
        needed = self._final_price(members) + sum(map(self._price, entrants))
        floor, tunable = max((1 - _TUNING_SHARE) * self.left, needed), members[:_TUNED_FAMILIES]
        for place, leader in enumerate(tunable):
            on_step(f"tuning {leader.name}")
            # The race's pick gets half of the time, the next family half of the rest, and so on.
            share = 1.0 if place == len(tunable) - 1 else 0.5
            members[place] = self._tuned(leader, self.left - share * (self.left - floor))
        members.sort(key=lambda variant: -(self._merit(variant) or -math.inf))
        self.variants = {variant.name: variant for variant in (*entrants, *members[:1])}
        price, members = sum(map(self._price, self.variants.values())), self._affordable(members)
        if len(members) > 1 and self._learns_mix:
            periods = int((self.left - price) / self._mix_price(members, 0)) - 1
            periods = min(max(periods, 1), _MOST_PERIODS)
            names = [member.name for member in members]
            mix = named_mix({"members": names, "periods": periods, **(self.mix or {})})
            self.variants[mix.name] = mix
            price += self._mix_price(members, periods)
        for fold in range(1, FOLDS if len(self.variants) > 1 else 1):
            if price > self.left and (fold > 1 or self.prober.budget.seconds):
                break
            on_step(f"judging {len(self.variants)} finalists on fold {fold + 1}")
            self.seconds -= price
            for variant in self.variants.values():
                self.prober.run(variant, Sample(0, fold))

    @property
    def left(self) -> float:
        return self.seconds if self.prober.budget.seconds is None else self.prober.budget.left

    @property
    def _left_for_a_mix(self) -> float:
        return self.left + _MOST_OVERRUN * (self.prober.budget.seconds is None)

    @property
    def _learns_mix(self) -> bool:
        return self.mix is not None and self.prober.protocol.task == "ranking"

    def _rating_mix(self, leader: Variant) -> list[Variant]:
        """If it applies, and there is time to judge it beside the leader."""
        if self.mix is None or self._learns_mix:
            return []
        mix = variant_named("RatingMix")
        self._speeds[mix.base] = self._speeds.get("BayesianMF", 1.0)
        return [mix] if self._price(leader) + self._price(mix) <= self._left_for_a_mix else []

    def _family_leaders(self) -> list[Variant]:
        race, rules = self.race, [rule.base for rule in self.prober.baselines]
        leaders: dict[str, Variant] = {}
        for place in race.order:
            variant = self.prober.algorithms[place]
            if place not in race.failures and variant.base not in leaders:
                leaders[variant.base] = variant
                guess = self._guess(variant, MOST_TEST_USERS)
                self._speeds[variant.base] = race.costs.probes[0, place] / guess
        first, *_ = ranked = list(leaders.values())
        if first.base in rules or not race.scored.any():
            return []
        rivals = [variant for variant in ranked if variant.base not in rules]
        return rivals if self._learns_mix else rivals[:2]

    def _affordable(self, leaders: list[Variant]) -> list[Variant]:
        """As many as leave time for one fold of the finals, in their order."""
        seconds = self.left
        if self._learns_mix and leaders:
            least = self._price(leaders[0]) + (1 + _COMPANY) * self._mix_price(leaders[:1], 1)
            seconds = min(max(seconds, least), self._left_for_a_mix)
        chosen: list[Variant] = []
        for leader in leaders:
            if self._final_price([*chosen, leader]) <= seconds:
                chosen.append(leader)
        return chosen

    def _tuned(self, start: Variant, floor: float) -> Variant:
        def measured(variant: Variant) -> bool:
            if self._merit(variant) is None and self.left - self._price(variant) >= floor:
                self.seconds -= self._price(variant)
                self.prober.run(variant, Sample(0, 0))
            return self._merit(variant) is not None

        def is_better(step: Variant, best: Variant) -> bool:
            if not (measured(best) and measured(step)):
                return False
            results = self.prober.rounds[Sample(0, 0)]
            pair = {name: results.results[name] for name in (step.name, best.name)}
            table = PairedScores([replace(results, results=pair)], self.race.prior.measure)
            gaps = table.sign * (table.values[step.name] - table.values[best.name])
            return bool(table.mean(gaps) > _MARGIN * table.variance(gaps) ** 0.5)

        best = climb(start, is_better)
        if edges := at_edges(best.candidates[0], start.candidates[0]):
            self.notes.append(
                f"tuning took {start.base} to the edge of a range: {', '.join(edges)}"
            )
        return best

    def _merit(self, variant: Variant) -> float | None:
        results = self.prober.rounds.get(Sample(0, 0))
        measured = results.of(self.race.prior.measure).get(variant.name) if results else None
        return self.race.prior.scale.sign * measured.value if measured else None

    def _guess(self, variant: Variant, users: int) -> float:
        size, cost = self._size, variant.candidates[0].cost(self._size)
        scores = size.scores(self.prober.protocol.task, users)
        return cost.seconds + cost.seconds_per_score * scores + 1e-7 * size.rows

    def _price(self, variant: Variant) -> float:
        """Of one fit and its judging, at the speed that the knowledge expects of its family."""
        return self._speeds[variant.base] * self._guess(variant, MOST_USERS)

    def _mix_price(self, members: list[Variant], periods: int) -> float:
        users = min(self._size.users, MOST_USERS)
        return (1 + periods) * (sum(map(self._price, members)) + _MIX_SECONDS_A_USER * users)

    def _final_price(self, members: list[Variant]) -> float:
        is_mixed = len(members) > 1 and self._learns_mix
        return sum(map(self._price, members[:1])) + is_mixed * self._mix_price(members, 1)
