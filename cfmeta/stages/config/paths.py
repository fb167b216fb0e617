"""Paths in a config, which are relative to the config file."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo

from cfmeta.plugins import search_in


def config_folder(info: ValidationInfo) -> Path:
    """The folder of the config being validated; for one made in Python, the current one."""
    return Path((info.context or {}).get("folder", ".")).absolute()


def _resolve(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError(f"{str(path)!r} is not a path; put backslashes in single quotes")
    # Unlike pathlib's, this leaves a name such as ~old.csv alone.
    return config_folder(info) / os.path.expanduser(path)  # noqa: PTH111


ConfigPath = Annotated[Path, AfterValidator(_resolve)]


def find_plugins(value: Any, info: ValidationInfo) -> Any:
    """If this is an import path, let it be found beside the config."""
    if isinstance(value, str) and ":" in value:
        search_in(config_folder(info))
    return value


Pluggable = Annotated[str, AfterValidator(find_plugins)]
"""The name of a built-in or of an entry point, or `your.module:name`."""
