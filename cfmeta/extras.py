"""Optional dependencies."""

import shlex
from importlib.util import find_spec

from cfmeta.errors import InputError


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Unless `module` is installed, raise with the command that installs the extra.

    The command names the extra's own packages, so it works however cfmeta was installed.
    """
    if find_spec(module):
        return
    from importlib.metadata import requires

    lines = (line.partition(";") for line in requires("cfmeta") or ())
    packages = [package.strip() for package, _, marker in lines if f'"{extra}"' in marker]
    command = shlex.join(["pip", "install", *packages])
    raise InputError(f"{purpose} needs the extra {extra!r}; run: {command}")
