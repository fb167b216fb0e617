"""Paths in a config, which are relative to the config file."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo


def config_folder(info: ValidationInfo) -> Path:
    """The folder of the config being validated; for one made in Python, the current one."""
    return Path((info.context or {}).get("folder", ".")).absolute()


ConfigPath = Annotated[
    Path, AfterValidator(lambda path, info: config_folder(info) / path.expanduser())
]
