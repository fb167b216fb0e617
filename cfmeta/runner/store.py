"""The outcomes of finished tasks, one file for each content key."""

import functools
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from cfmeta.atomic import write_atomically
from cfmeta.runner.encoding import Damaged, decode, encode
from cfmeta.runner.task import Outcome, Task

_UNSET = object()


class Store:
    """Only `put` writes, and its caller holds the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journal = folder / "journal.jsonl"

    def get(self, task: Task) -> Outcome | None:
        """None if the outcome is missing or damaged."""
        read = functools.partial(self._read, task.key)
        try:
            return decode(task.key, read(), read)
        except (FileNotFoundError, Damaged):
            if not task.formerly:
                return None
            return self.get(
                replace(task, parameters={**task.parameters, **task.formerly}, formerly={})
            )

    def put(self, task: Task, outcome: Outcome) -> None:
        # The checksum exposes what a power cut damages, so there is no need to wait for the disk.
        write_atomically(self.folder / task.key, encode(task.key, outcome), durable=False)
        # Each entry starts its own line, so that one cut short by a crash spoils no other.
        with self._journal.open("ab") as journal:
            journal.write(b"\n" + _entry(task))
        vars(self).pop("_last_entries", None)

    def why_pending(self, task: Task) -> str:
        """What sets a task that `get` does not find apart from the last of the same labels."""
        if (self.folder / task.key).exists():
            return "stored result is damaged"
        entry = _entry(task)
        try:
            before, now = json.loads(self._last_entries[_labels_of(entry)]), json.loads(entry)
        except (KeyError, ValueError):
            return "new"
        reasons = [
            f"input {name} changed" for name, _, _ in _changes(before["inputs"], now["inputs"])
        ]
        reasons += [
            f"parameter {name} changed from {_shown(old)} to {_shown(new)}"
            for name, old, new in _changes(before["parameters"], now["parameters"])
        ]
        if before["code"] != now["code"]:
            reasons.append("code version changed")
        if len(reasons) > 3:
            reasons[3:] = [f"and {len(reasons) - 3} more"]
        return "; ".join(reasons) or "stored result is missing"

    def _read(self, key: str) -> bytes:
        # Joining with pathlib would take longer than the read itself.
        with open(f"{self.folder}/{key}", "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()

    @functools.cached_property
    def _last_entries(self) -> dict[bytes, bytes]:
        """Unparsed, since the journal grows every night and few of its entries are asked for."""
        try:
            with self._journal.open("rb") as journal:
                return {_labels_of(entry): entry for entry in journal}
        except FileNotFoundError:
            return {}


def _entry(task: Task) -> bytes:
    definition = {
        "labels": dict(task.labels),
        "code": [task.known_as or task.function, task.version],
        "parameters": task.parameters,
        "inputs": {name: source.key for name, source in task.inputs.items()},
    }
    return json.dumps(definition).encode()


def _labels_of(entry: bytes) -> bytes:
    return entry.partition(b', "code": ')[0]


def _changes(before: dict[str, Any], now: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """The dotted name, old value and new value of each leaf that differs."""
    for name in before | now:
        old, new = before.get(name, _UNSET), now.get(name, _UNSET)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from ((f"{name}.{inner}", a, b) for inner, a, b in _changes(old, new))
        elif repr(old) != repr(new):  # Unlike the values, tells 1 from 1.0, as the key does.
            yield name, old, new


def _shown(value: Any) -> str:
    text = "unset" if value is _UNSET else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:57]}..."
