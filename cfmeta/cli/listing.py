"""`cfmeta list`."""

import inspect
from collections.abc import Iterator
from typing import Any

import click


def _algorithms() -> Iterator[str]:
    from cfmeta.algorithms.lookup import algorithm_names, find_algorithm
    from cfmeta.algorithms.ranges import Range, ranges_of
    from cfmeta.algorithms.variants import GROUPS, group_variants
    from cfmeta.errors import InputError

    for name in algorithm_names():
        try:
            algorithm = find_algorithm(name).algorithm_type
        except InputError as error:
            yield f"{name}: {error}"
            continue
        yield f"{name} ({algorithm.task}): {_summary(algorithm)}"
        ranges = ranges_of(algorithm, timed=True)
        for parameter, field in algorithm.model_fields.items():
            default = field.get_default(call_default_factory=True)
            shown = (
                default.model_dump(exclude_none=True) if hasattr(default, "model_dump") else default
            )
            value = "(required)" if field.is_required() else repr(shown)
            if span := ranges.get(parameter):
                when = ", under a split by time" * (isinstance(span, Range) and span.timed)
                value += f"  [tune: {span}{when}]"
            yield f"    {parameter} = {value}  {' '.join((field.description or '').split())}"
    for group in GROUPS:
        for task in ("rating", "ranking"):
            yield f"\n`algorithms: {group}` for {task}:"
            for variant in group_variants(group, task):
                stated = variant.candidates[0].model_dump(exclude_unset=True)
                call = ", ".join(f"{key}={value}" for key, value in stated.items())
                yield f"    {variant.name}" + (f" = {variant.base}({call})" if stated else "")


def _measures() -> Iterator[str]:
    from cfmeta.evaluation.measures import describe

    yield from describe()


def _metafeatures() -> Iterator[str]:
    from cfmeta.metafeatures.sets import describe

    for set_name, feature, explanation in describe():
        yield f"{set_name}  {feature}: {explanation}"


def _learners() -> Iterator[str]:
    from cfmeta.metalearning.learners import LEARNERS

    for name in LEARNERS:
        yield f"{name}: {_summary(LEARNERS[name])}"
        for parameter in inspect.signature(LEARNERS[name]).parameters.values():
            yield f"    {parameter.name} = {parameter.default!r}"


def _predictors() -> Iterator[str]:
    from cfmeta.users.registry import GAMMAS, OF_AN_ALGORITHM, PREDICTORS

    yield from (f"{name}: {_summary(PREDICTORS[name])}" for name in PREDICTORS)
    yield from (f"{name}: {description}" for name, description in OF_AN_ALGORITHM.items())
    yield "\nScores of neighbours (`gammas`), besides any predictor but `combined`:"
    yield from (f"{name}: {_summary(GAMMAS[name])}" for name in GAMMAS)


def _summary(documented: Any) -> str:
    return " ".join((inspect.getdoc(documented) or "").partition("\n\n")[0].split())


_LISTS = {
    "algorithms": _algorithms,
    "measures": _measures,
    "metafeatures": _metafeatures,
    "learners": _learners,
    "predictors": _predictors,
}


@click.command("list")
@click.argument("kind", type=click.Choice(list(_LISTS)))
def command(kind: str) -> None:
    """Show what exists, with parameters, their defaults and their ranges."""
    for line in _LISTS[kind]():
        click.echo(line.rstrip())
