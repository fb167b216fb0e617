"""The base of every typed group of parameters."""

import math
import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from cfmeta.errors import InputError
from cfmeta.registry import unknown_name

T = TypeVar("T")
OneOrMore = Annotated[
    tuple[T, ...],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
]
"""A list, which may be given as its only member."""

_UNIT_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}


def parse_seconds(text: str | float) -> float:
    """The seconds in a positive duration such as 90, "90s", "5m" or "2h"."""
    parts = re.fullmatch(r"([\d.]+(?:e[+-]?\d+)?) *([a-z]*)", str(text).strip().lower())
    try:
        seconds = float(parts[1]) * _UNIT_SECONDS[parts[2]] if parts else 0.0
    except (KeyError, ValueError):
        seconds = 0.0
    if not 0 < seconds < math.inf:
        raise InputError(f"expected a positive duration such as 90s, 2h or 28d, not {text!r}")
    return seconds


Seconds = Annotated[float, BeforeValidator(parse_seconds)]


def added(default: Any, **limits: Any) -> Any:
    """A field that is left out of task keys at its default, so that stored results stay valid."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


class Settings(BaseModel):
    """Immutable, refuses unknown keys, and documents each field by its docstring."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, values: Any) -> Any:
        if isinstance(values, dict) and cls.model_config.get("extra") == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in values:
                if key not in known and key not in cls.model_fields:
                    context = {"key": key, "text": str(unknown_name("key", str(key), known))}
                    raise PydanticCustomError("unknown_key", "{text}", context)
        return values


def first_problem(error: ValidationError) -> tuple[tuple[str | int, ...], str]:
    """Where the first problem of a failed validation lies, and what it is, in one line."""
    problems = error.errors(include_url=False)
    problem = problems[0]
    if problem["type"] == "unknown_key":
        return (*problem["loc"], problem["ctx"]["key"]), problem["msg"]
    if problem["type"] == "value_error":
        return problem["loc"], str(problem["ctx"]["error"])
    location, messages = problem["loc"], [problem["msg"]]
    if problem["type"] == "missing":
        return location, f"{location[-1]!r} is required"
    # A union reports once for each member, under the member's type name.
    members = [
        other["msg"].removeprefix("Input should be ")
        for other in problems[1:]
        if other["loc"][:-1] == location[:-1] and other["input"] is problem["input"]
    ]
    if members:
        location, messages = location[:-1], messages + members
    key = next((f"{part}: " for part in reversed(location) if isinstance(part, str)), "")
    text = (
        " or ".join(messages).replace("valid tuple", "list").replace("valid dictionary", "mapping")
    )
    text = text.partition(" or instance of")[0]
    return location, f"{key}{text[0].lower()}{text[1:]}, not {problem['input']!r:.60}"
