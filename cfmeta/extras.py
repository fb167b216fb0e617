"""Which libraries are installed."""

import functools
import shlex
from importlib.metadata import distributions, requires
from importlib.util import find_spec

from cfmeta.errors import InputError


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Unless `module` is installed, raise with the command that installs the extra.

    The command names the extra's own packages, so it works however cfmeta was installed.
    """
    if find_spec(module):
        return
    lines = (line.partition(";") for line in requires("cfmeta") or ())
    packages = [package.strip() for package, _, marker in lines if f'"{extra}"' in marker]
    command = shlex.join(["pip", "install", *packages])
    raise InputError(f"{purpose} needs the extra {extra!r}; run: {command}")


@functools.cache
def library_version(name: str) -> str:
    """An installed library's part of a task's version. xgboost's CPU build has another name."""
    found = (each for known in (name, f"{name}-cpu") for each in distributions(name=known))
    return next((f" on {name} {each.version}" for each in found), "")
