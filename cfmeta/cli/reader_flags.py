"""The reader's options as command-line flags."""

import functools
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from cfmeta.datasets.options import ReadOptions
from cfmeta.errors import InputError
from cfmeta.settings import first_problem


def reader_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add a flag for every reader option, and pass them all as one argument, `options`."""

    @functools.wraps(command)
    def with_options(*arguments: Any, **flags: Any) -> Any:
        given = {name: flags.pop(name) for name in ReadOptions.model_fields}
        try:
            options = ReadOptions(
                **{name: value for name, value in given.items() if value not in (None, ())}
            )
        except ValidationError as error:
            raise InputError(first_problem(error)[1]) from None
        return command(*arguments, options=options, **flags)

    for name, field in reversed(ReadOptions.model_fields.items()):
        _flag(name, field)(with_options)
    return with_options


def _flag(name: str, field: FieldInfo) -> Callable[[Callable[..., Any]], Any]:
    flag = name.replace("_", "-")
    kinds = (field.annotation, *get_args(field.annotation))
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    if bool in kinds:
        spelling = f"--{flag}/--no-{flag}" if field.default is None else f"--{flag}"
        return click.option(spelling, is_flag=True, default=None, help=field.description)
    return click.option(
        f"--{flag}",
        type=click.Choice(choices) if choices else int if int in kinds else str,
        multiple=field.default == (),
        help=field.description,
    )
