"""The failures that cfmeta expects, each with a message fit to show a user."""


class InputError(ValueError):
    """Bad usage, config or data. The message is one line that names the cause."""


class Locked(RuntimeError):
    """Another run holds the results folder."""


class Skipped(Exception):
    """The work does not apply to this data; the message says why."""


class Diverged(ArithmeticError):
    """Training produced numbers that are not finite."""
