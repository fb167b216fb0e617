"""Static, dynamic and learnt ensembles of some recommenders, compared on one fold.

Every choice is made on validation rows, with models and predictors that have not seen them.
"""

import copy
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.stats import wilcoxon

from cfmeta.algorithms.base import Algorithm
from cfmeta.algorithms.shared import latest
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Floats
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Skipped
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.measures.base import Measured
from cfmeta.evaluation.trial import fit
from cfmeta.seeds import derive_seed
from cfmeta.users.correlation import pearson
from cfmeta.users.dynamic import Rule, choose_rule, shares
from cfmeta.users.evidence import evidence_of
from cfmeta.users.learnt import learn_weights
from cfmeta.users.mixing import MixedModel
from cfmeta.users.registry import PREDICTORS, TRAINING_PERFORMANCE
from cfmeta.users.regression import features
from cfmeta.users.sample import UserSample
from cfmeta.users.score_cache import rows_that_fit
from cfmeta.users.settings import EnsembleOptions
from cfmeta.users.utilities import Utilities, weight_grid

Measures = dict[tuple[str, str], Measured]

ORACLE = "oracle"
_ALONE, _BY = "alone:", "dynamic:"
_LEAST_VALIDATION_USERS = 200
# Weights need no more than an estimate of the clarities that sum over all items.
_CLARITY_ITEMS = 600


@dataclass(frozen=True, eq=False)
class Method:
    """One way to weight the members, and its results on the test rows by measure."""

    measured: dict[str, Measured]
    weights: Floats
    """One for each member, or the users of the comparison's sample × members."""
    rule: Rule | None = None


class PairedTest(NamedTuple):
    method: str
    baseline: str
    measure: str
    difference: float
    p_value: float
    users: int


class Condition(NamedTuple):
    """A member's performance, and a predictor's correlation with it over users."""

    algorithm: str
    predictor: str
    measure: str
    performance: float
    correlation: float


@dataclass(frozen=True, eq=False)
class EnsembleComparison:
    """The methods under one design."""

    methods: dict[str, Method]
    """`alone:NAME` for each member, equal, best_static, dynamic, learnt and oracle; and, if
    asked for, `dynamic:NAME` for each predictor."""
    measure: str
    """The measure that everything was chosen by."""
    sample: UserSample
    predictors: dict[str, Floats]
    """For each user of the sample."""

    def tests(self) -> Iterator[PairedTest]:
        """Each mix against every method before it; one predictor's against the static mixes."""
        for baseline, name in itertools.combinations(self.methods, 2):
            for measure, ours in self.methods[name].measured.items():
                theirs = self.methods[baseline].measured.get(measure)
                is_compared = not name.startswith(_ALONE) and measure != "coverage"
                is_compared &= not name.startswith(_BY) or baseline in ("equal", "best_static")
                if is_compared and theirs and len(ours.users):
                    difference = ours.value - theirs.value
                    yield PairedTest(name, baseline, measure, difference, *paired(ours, theirs))

    def conditions(self) -> Iterator[Condition]:
        """The thesis asks for members that perform alike and correlate differently."""
        for name, method in self.methods.items():
            if name.startswith(_ALONE) and (own := method.measured.get(self.measure)):
                performance = self.sample.column(own)
                for predictor, values in self.predictors.items():
                    member, r = name.removeprefix(_ALONE), pearson(values, performance)
                    yield Condition(member, predictor, self.measure, own.value, r)


def paired(first: Measured, second: Measured) -> tuple[float, int]:
    """The two-sided p of Wilcoxon's signed-rank test over the shared users, and their number."""
    _, left, right = np.intersect1d(first.users, second.users, return_indices=True)
    # Rounded, so that 0.3 − 0.2 ties with 0.1.
    differences = np.round(first.values[left] - second.values[right], 12)
    return (float(wilcoxon(differences).pvalue) if differences.any() else 1.0), len(left)


@dataclass(eq=False)
class _Side:
    """The members and predictors of the test fold, or of its validation fold."""

    dataset: Dataset
    judge: Judge
    members: Mapping[str, Algorithm]
    options: EnsembleOptions
    fold: int
    sample: UserSample

    @cached_property
    def _trained(self) -> list[Trained]:
        return [
            self.sample.narrowed(fit(self.judge, member, self.fold))
            for member in self.members.values()
        ]

    @cached_property
    def alone(self) -> dict[str, Measures]:
        return dict(zip(self.members, map(self.judge.measure, self._trained), strict=True))

    @cached_property
    def _mix(self) -> MixedModel:
        fold = self.judge.fold
        return MixedModel.of(self._trained, fold.train, self.options.normalisation, fold.seen_again)

    def measure(self, judge: Judge, weights: Floats) -> Measures:
        """The mix with a weight for each member, or with the sample's users × members."""
        by_user = np.zeros(self._mix.weights.shape)
        by_user[self.sample.users] = weights
        return judge.measure(replace(self._mix, weights=by_user).score_users)

    def predictors(self) -> tuple[dict[str, Floats], dict[str, str]]:
        seed = self.judge.protocol.seed
        evidence = evidence_of(self.dataset, self.judge.fold, seed, self.sample, _CLARITY_ITEMS)
        return evidence.predict(name for name in self.options.predictors if name in PREDICTORS)

    def validation(self) -> "_Side":
        return replace(self, judge=self.sample.validation(self.judge, self.fold))

    def utilities(self, measure: str) -> dict[str, Utilities]:
        """By design. Where not all users' scores fit in memory, a sample of users chooses."""
        judge, grid = self.judge, weight_grid(len(self.members))
        train, protocol = judge.fold.train, judge.protocol
        most = max(rows_that_fit(len(self.members), train.n_items), _LEAST_VALIDATION_USERS)
        most = min(most, protocol.ranking.max_test_users or most)
        ranking = protocol.ranking.model_copy(update={"max_test_users": most})
        protocol = protocol.model_copy(update={"ranking": ranking, "measures": (measure,)})
        sampled = Judge(judge.fold, protocol, derive_seed(protocol.seed, "mix", self.fold))
        results = [self.measure(sampled, weights) for weights in grid]
        del self._mix  # Frees its scores.
        sign = judge.measures[measure].sign
        found = {}
        for (design, name), first in results[0].items():
            if name == measure and len(first.users):
                places = self.sample.places(first.users)
                columns = [self.sample.column(each[design, name])[places] for each in results]
                values = sign * np.nan_to_num(np.column_stack(columns))
                found[design] = Utilities(grid, places, values, first.weights / first.weights.sum())
        return found


def compare_ensembles(
    dataset: Dataset,
    judge: Judge,
    members: Mapping[str, Algorithm],
    options: EnsembleOptions,
    fold: int = 0,
) -> tuple[dict[str, EnsembleComparison], dict[str, str]]:
    """The comparison under each of the judge's designs, and why designs or predictors are not."""
    sample = UserSample.of(judge.fold.train.n_users, options.max_users, judge.protocol.seed)
    judge, measure = sample.judge(judge, fold), judge.protocol.measures[0]
    test = _Side(dataset, judge, members, options, fold, sample)
    validation = test.validation()
    (before, skipped_before), (now, skipped_now) = (
        latest(judge, name, (options.predictors, fold), side.predictors)
        for name, side in (("before", validation), ("now", test))
    )
    utilities = validation.utilities(measure)
    skipped = judge.skipped | skipped_before | skipped_now
    # Training performance is measured one level further in: on the validation fold's own.
    past: list[dict[str, Measures]] = []
    if TRAINING_PERFORMANCE in options.predictors:
        try:
            # Rebinding frees one side's models before the next side's are fitted.
            outer, validation = validation.alone, validation.validation()
            past = [validation.alone, outer]
        except Skipped as reason:
            skipped[TRAINING_PERFORMANCE] = str(reason)
    del validation
    comparisons = {}
    for design in judge.designs:
        tested = all((design, measure) in results for results in test.alone.values())
        if design not in utilities or not tested:
            skipped[design] = f"{design} gives no {measure} for users on validation or test rows"
            continue
        inputs = [{n: side[n] for n in now if n in before} for side in (before, now)]
        if past and all((design, measure) in each for side in past for each in side.values()):
            for values, side in zip(inputs, past, strict=True):
                for name, results in side.items():
                    performance = sample.column(results[design, measure])
                    values[f"{TRAINING_PERFORMANCE}:{name}"] = performance
        if not inputs[0]:
            raise Skipped("no predictor applies: " + "; ".join(dict.fromkeys(skipped.values())))
        methods = _methods(test, design, utilities[design], *inputs)
        comparisons[design] = EnsembleComparison(methods, measure, sample, inputs[1])
    return comparisons, skipped


def _methods(
    test: _Side,
    design: str,
    utilities: Utilities,
    before: dict[str, Floats],
    now: dict[str, Floats],
) -> dict[str, Method]:
    judge, count = copy.copy(test.judge), len(test.members)
    judge.designs = {design: judge.designs[design]}
    measure, sample = judge.protocol.measures[0], test.sample

    def method(results: Measures, weights: Floats, rule: Rule | None = None) -> Method:
        own = {name: found for (under, name), found in results.items() if under == design}
        return Method(own, weights, rule)

    methods = {
        _ALONE + name: method(results, weights)
        for (name, results), weights in zip(test.alone.items(), np.eye(count), strict=True)
    }
    true = np.column_stack([sample.column(each.measured[measure]) for each in methods.values()])
    if not judge.measures[measure].higher_is_better:
        true = true.max(axis=1, keepdims=True) - true
    rule = choose_rule(utilities, before, test.options.weightings)
    then, today = (features(side.values(), sample.size) for side in (before, now))
    weightings = {
        "equal": np.full(count, 1 / count),
        "best_static": utilities.best_static(),
        "dynamic": rule.weights(now),
        "learnt": learn_weights(utilities, then, today, judge.protocol.seed),
        ORACLE: shares(np.nan_to_num(true)),
    }
    rules = {"dynamic": rule}
    for name in before if test.options.each_predictor and count == 2 else ():
        rules[_BY + name] = choose_rule(utilities, {name: before[name]}, test.options.weightings)
        weightings[_BY + name] = rules[_BY + name].weights(now)
    for name, weights in weightings.items():
        methods[name] = method(test.measure(judge, weights), weights, rules.get(name))
    return methods
