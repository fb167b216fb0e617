"""The tasks of the user-level stages, which only workers import."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from cfmeta.algorithms.shared import latest
from cfmeta.algorithms.variants import contenders_from
from cfmeta.arrays import Floats
from cfmeta.datasets.dataset import Dataset
from cfmeta.errors import Diverged, Skipped
from cfmeta.evaluation.chance import chance
from cfmeta.evaluation.judge import Judge
from cfmeta.evaluation.protocol import Protocol
from cfmeta.evaluation.trial import evaluate_with, judge_for, tune
from cfmeta.users.correlation import correlations
from cfmeta.users.ensembles import ORACLE, EnsembleComparison, compare_ensembles
from cfmeta.users.evidence import evidence_of
from cfmeta.users.gammas import find_gamma
from cfmeta.users.neighbourhood import Neighbourhood
from cfmeta.users.neighbours import Sweep, goodness
from cfmeta.users.registry import TRAINING_PERFORMANCE
from cfmeta.users.sample import UserSample
from cfmeta.users.settings import Aggregation, EnsembleOptions, NeighbourOptions, Selection

Json = dict[str, Any]

_POOLED = "takes part (`max_ratings`)"


def _judge(dataset: Dataset, protocol: Json, fold: int) -> Judge:
    return judge_for(dataset, Protocol.model_validate(protocol), fold)


def _sample(judge: Judge, max_users: int | None) -> UserSample:
    return UserSample.of(judge.fold.train.n_users, max_users, judge.protocol.seed)


def _notes(sample: UserSample, role: str = "is judged (`max_users`)") -> list[str]:
    return [] if sample.is_whole else [f"only {sample} {role}"]


def predict(
    dataset: Dataset,
    names: list[str],
    validate: bool,
    max_users: int | None,
    protocol: Json,
    fold: int,
) -> Json:
    """The users' predictor values: `now`, and `before` the validation rows if asked."""
    judge = _judge(dataset, protocol, fold)
    sample, seed = _sample(judge, max_users), judge.protocol.seed
    now, skipped = evidence_of(dataset, judge.fold, seed, sample).predict(names)
    before: dict[str, Floats] = {}
    if validate:
        try:
            inner = sample.validation(sample.judge(judge, fold), fold).fold
            before = evidence_of(dataset, inner, seed, sample).predict(now)[0]
        except Skipped as reason:
            skipped["validation"] = str(reason)
    tables = {"users": {"user": dataset.user_ids.take(sample.users)}, "now": now, "before": before}
    remarks = {"skipped": skipped, "notes": _notes(sample)}
    return {name: pa.table(columns) for name, columns in tables.items()} | remarks


def perform(
    dataset: Dataset, algorithm: Json, depth: int, max_users: int | None, protocol: Json, fold: int
) -> Json:
    """The users' performance on test rows, and on `depth` nested sets of validation rows.

    A column's name is its place in `judged`, and its depth.
    """
    judge = _judge(dataset, protocol, fold)
    sample = _sample(judge, max_users)
    judge = sample.judge(judge, fold)
    best = tune(judge, contenders_from(algorithm), fold).best
    evaluation = evaluate_with(judge, best, fold)
    levels, skipped = [evaluation.per_user], evaluation.skipped
    try:
        for _ in range(depth):
            judge = sample.validation(judge, fold)
            levels.append(evaluate_with(judge, best, fold).per_user)
    except (Skipped, Diverged) as reason:
        if len(levels) == 1:
            skipped[TRAINING_PERFORMANCE] = str(reason)
    judged = [key for key, found in levels[0].items() if len(found.users) and key[1] != "coverage"]
    columns = {
        f"{index} {level}": sample.column(results[key])
        for index, key in enumerate(judged)
        for level, results in enumerate(levels)
        if key in results
    }
    return {
        "users": pa.table({"user": dataset.user_ids.take(sample.users)}),
        "judged": judged,
        "performance": pa.table(columns),
        "skipped": skipped,
        "notes": _notes(sample),
    }


def mix(
    dataset: Dataset, members: list[tuple[str, Json]], options: Json, protocol: Json, fold: int
) -> Json:
    """Compare the ways to weight some recommenders."""
    judge, settings = _judge(dataset, protocol, fold), EnsembleOptions.model_validate(options)
    sample = _sample(judge, settings.max_users)
    sampled = sample.judge(judge, fold)
    algorithms = {
        name: tune(sampled, contenders_from(definition), fold).best for name, definition in members
    }
    comparisons, skipped = compare_ensembles(dataset, judge, algorithms, settings, fold)
    result: Json = {"values": [], "tests": [], "conditions": [], "skipped": skipped}
    result["notes"] = _notes(sample)
    for design, comparison in comparisons.items():
        rule, own = comparison.methods["dynamic"].rule, {"design": design}
        result["values"] += [
            own | row | {"chance": chance(sampled).get((design, row["measure"]))}
            for row in _method_rows(comparison, settings)
        ]
        result["tests"] += [own | test._asdict() for test in comparison.tests()]
        for found in comparison.conditions():
            chosen = rule is not None and found.predictor in rule.predictors
            result["conditions"].append(own | found._asdict() | {"chosen": chosen})
    return result


def _method_rows(comparison: EnsembleComparison, options: EnsembleOptions) -> Iterator[Json]:
    for name, method in comparison.methods.items():
        weights = method.weights
        if weights.ndim == 2:
            judged = comparison.sample.places(method.measured[comparison.measure].users)
            weights = weights[judged].mean(axis=0)
        row = {
            "method": name,
            "uses_test": name == ORACLE,
            "normalisation": options.normalisation,
            "weights": ", ".join(f"{weight:.3g}" for weight in weights),
        }
        if rule := method.rule:
            row["predictor_normalisation"] = rule.normalisation
            if rule.weighting:
                row |= {"weighting": rule.weighting, "sign": rule.signs[0]}
                row["predictor"] = rule.predictors[0]
            else:
                signed = zip(rule.signs, rule.predictors, strict=True)
                row["weighting"] = "shares"
                row["predictor"] = ", ".join("-" * (sign < 0) + each for sign, each in signed)
        for measure, found in method.measured.items():
            yield row | {"measure": measure, "value": found.value}


def _neighbourhood(
    dataset: Dataset, judge: Judge, pool: UserSample, options: Json
) -> Neighbourhood:
    fold, seed = pool.alone(judge.fold), judge.protocol.seed
    evidence = latest(fold, "evidence", seed, lambda: evidence_of(dataset, fold, seed))
    return Neighbourhood(evidence, NeighbourOptions.model_validate(options))


def sweep(
    dataset: Dataset,
    gamma: str | None,
    methods: list[tuple[Selection, Aggregation]],
    options: Json,
    max_ratings: int | None,
    max_users: int | None,
    protocol: Json,
    fold: int,
) -> Json:
    """The measures at every k, for each way to use one γ."""
    judge = _judge(dataset, protocol, fold)
    pool = UserSample.holding(judge.fold.train, max_ratings, judge.protocol.seed)
    near, sample = _neighbourhood(dataset, judge, pool, options), _sample(judge, max_users)
    notes = _notes(pool, _POOLED) + (_notes(sample) if sample.size < pool.size else [])
    judge = sample.judge(judge, fold, among=pool)
    scores = find_gamma(gamma, near) if gamma else None
    values = [
        {"selection": selection, "aggregation": aggregation, "k": k}
        | {"design": design, "measure": measure, "value": found.value}
        | {"chance": chance(judge).get((design, measure))}
        for selection, aggregation in methods
        for k, results in Sweep(near, scores, selection, aggregation).measure(judge).items()
        for (design, measure), found in results.items()
    ]
    return {"values": values, "skipped": judge.skipped, "notes": notes}


def correlate(
    dataset: Dataset,
    gammas: list[str],
    options: Json,
    max_ratings: int | None,
    protocol: Json,
    fold: int,
) -> Json:
    """Each γ's correlation with neighbour goodness."""
    judge = _judge(dataset, protocol, fold)
    pool = UserSample.holding(judge.fold.train, max_ratings, judge.protocol.seed)
    near = _neighbourhood(dataset, judge, pool, options)
    true, counts = goodness(near, pool.alone(judge.fold).test), near.rows.user_counts.astype(float)
    rows, skipped = [], {}
    for name in gammas:
        try:
            scores = find_gamma(name, near).summary()[0]
        except Skipped as reason:
            skipped[name] = str(reason)
        else:
            rows += [{"gamma": name, **r._asdict()} for r in correlations(scores, true, counts)]
    return {"goodness": rows, "skipped": skipped, "notes": _notes(pool, _POOLED)}
