"""The record that each run leaves of its config and its software."""

import json
import os
import platform
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata

from cfmeta.atomic import write_atomically
from cfmeta.stages.pipeline.order import STAGES
from cfmeta.stages.study import Study


def record_run(study: Study, stages: list[str]) -> None:
    """Write `history/<time>-<pid>.json`, with the defaults of the stages' sections spelt out."""
    started = datetime.now(UTC)
    config = study.config.model_dump(mode="json")
    for name in stages:
        if name in config and name != "datasets":
            config[name] = STAGES[name]().section(study).model_dump(mode="json")
    record = {
        "started": started.isoformat(timespec="seconds"),
        "command": ["cfmeta", *sys.argv[1:]],
        "config": config,
        "datasets": {dataset.name: dataset.summary.fingerprint for dataset in study.datasets},
        "versions": {"python": platform.python_version(), **_library_versions()},
    }
    path = study.folder / "history" / f"{started:%Y%m%dT%H%M%S}Z-{os.getpid()}.json"
    write_atomically(path, json.dumps(record, indent=2).encode())


def _library_versions() -> dict[str, str]:
    required = [re.split(r"[^\w.-]", line)[0] for line in metadata.requires("cfmeta") or ()]
    versions = {}
    for name in ("cfmeta", *sorted(required)):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
