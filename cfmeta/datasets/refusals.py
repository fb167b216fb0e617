"""How the reader refuses a file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from cfmeta.errors import InputError


class OptionNeeded(InputError):
    """A file that cannot be read as it is, and the options, if any, that would each settle it."""

    def __init__(self, problem: str, *options: str) -> None:
        super().__init__(problem, *options)
        self.problem, self.options = problem, options

    def __str__(self) -> str:
        text = self.problem + f"; set {' or '.join(self.options)}" * bool(self.options)
        return re.sub(r"[\0-\x1f\x7f-\x9f]", lambda control: repr(control[0])[1:-1], text)


def source_name(source: object) -> str:
    if not isinstance(source, str | Path):
        return "the table"
    return "standard input" if str(source) == "-" else str(source)


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Put a file's name, unless it is empty, before every problem, the system's and Arrow's too."""
    name = source_name(source)
    try:
        yield
    except (InputError, OSError, pa.ArrowException) as error:
        if not name:
            raise
        if isinstance(error, OptionNeeded):
            raise OptionNeeded(f"{name}: {error.problem}", *error.options) from None
        problem = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"{name}: {problem}") from None
