"""A unit of work, its content key, and how it can end."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

Status = Literal["ok", "skipped", "diverged", "timeout", "out_of_memory", "crashed", "error"]
FAULTS = ("crashed", "error")
"""Statuses that make a run fail. Timeouts and divergence are results."""
FAILURES = (*FAULTS, "diverged", "timeout", "out_of_memory")


def content_key(value: Any) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Input:
    """Data that tasks share. A worker loads it once and keeps the latest few."""

    key: str
    """A hash of the content."""
    load: Callable[[], Any]
    """Picklable, and only ever called on the machine that holds the user's files."""


@dataclass(frozen=True)
class Task:
    """A call of `function(**parameters, **loaded inputs)`, whose result depends on nothing else.

    The function returns a dict. Its values are anything that JSON can hold, or, for bulky
    results, `pyarrow.Table`s. It may raise `Skipped` or `Diverged`.
    """

    labels: Mapping[str, str | int]
    """What the task is for, such as its stage, dataset and fold. Not part of the key."""
    function: str
    """As `module:name`, so that only workers need import it."""
    version: str
    """The version of the code that computes the result."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, Input] = field(default_factory=dict)
    seconds: float = 1.0
    """A guess at the time it takes, so that the longest start first."""
    bytes: float = 0.0
    """A guess at the memory that it needs."""
    group: str = ""
    """Tasks of one group share work that a worker caches, so they best run in a row."""
    timeout: float | None = None
    """Seconds that this task may take, in place of the run's `timeout`. Not part of the key."""
    preload: tuple[str, ...] = ()
    """Modules that the call would import, to load before its clock starts."""
    known_as: str = ""
    """The function's name in the key, if not `function`: moving it must not lose its results."""
    formerly: Mapping[str, Any] = field(default_factory=dict)
    """Other values of some parameters, under which an earlier release stored the same result."""

    @cached_property
    def key(self) -> str:
        inputs = {name: source.key for name, source in self.inputs.items()}
        return content_key([self.known_as or self.function, self.version, self.parameters, inputs])

    @property
    def input_keys(self) -> tuple[str, ...]:
        return tuple(source.key for source in self.inputs.values())

    @property
    def name(self) -> str:
        return " / ".join(str(label) for label in self.labels.values())


@dataclass(frozen=True)
class Outcome:
    """How a task ended. Only one that is `ok` has a result."""

    status: Status
    reason: str = ""
    result: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    """CPU seconds that the call took."""
    traceback: str = ""
    """For the log: where a failed task was, and the last that it printed."""
    limit: float | None = None
    """The seconds or bytes that a `timeout` or `out_of_memory` task was allowed, if set."""
