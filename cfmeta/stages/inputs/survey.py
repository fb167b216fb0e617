"""Finding a study's datasets, and reading those whose files are new."""

import hashlib
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from cfmeta.datasets.files import parts_of
from cfmeta.datasets.options import READER_VERSION
from cfmeta.datasets.refusals import blaming
from cfmeta.errors import InputError
from cfmeta.runner.store import Store
from cfmeta.runner.task import Outcome, Task, content_key
from cfmeta.stages.config.datasets import DatasetEntry
from cfmeta.stages.inputs.sources import Source, find_sources
from cfmeta.stages.inputs.summary import StudyDataset, Summary

# A smaller file is hashed in about the time that it takes to look its hash up.
_LARGE_BYTES = 10_000_000
# A file system's clock may be this coarse, and so miss a second write.
_SETTLED_SECONDS = 3
AS_KEY = " (in a config, `--some-option VALUE` is the dataset's key `some_option: VALUE`)"


@dataclass
class Survey:
    datasets: list[StudyDataset] = field(default_factory=list)
    """Those that can be used, by name."""
    problems: list[str] = field(default_factory=list)
    """Which file each of the others is, and what is wrong with it."""
    to_download: list[str] = field(default_factory=list)
    """The catalogue datasets that a read-only survey did not fetch."""


def survey(entries: Sequence[DatasetEntry], store: Store, *, read_only: bool) -> Survey:
    sources, problems = find_sources(entries)
    found, reader = Survey(problems=problems), _Reader(store, read_only)
    for source in sources:
        try:
            if source.catalogue and not _obtain(source.catalogue, read_only):
                found.to_download.append(source.name)
            else:
                found.datasets.append(StudyDataset(source, reader.summary(source)))
        except InputError as error:
            found.problems.append(f"{error}{AS_KEY * (' --' in str(error))}")
    found.datasets = _with_families(found.datasets)
    return found


def _with_families(datasets: list[StudyDataset]) -> list[StudyDataset]:
    """By default a dataset's own name, unless another has the same table or rows.

    Held out apart, two views of one file would teach a learner each other's answer.
    """
    families: dict[object, str] = {}
    settled = {}
    for dataset in sorted(datasets, key=lambda each: not each.family):
        source, options = dataset.source, dataset.source.options
        table = source.path.resolve(), options.sheet, options.table, options.member
        marks = table, dataset.summary.fingerprint
        family = source.family or next(filter(None, map(families.get, marks)), source.name)
        for mark in marks:
            families.setdefault(mark, family)
        settled[source.name] = replace(dataset, source=replace(source, family=family))
    return [settled[dataset.name] for dataset in datasets]


def file_hash(path: Path, described_as: str = "") -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {described_as or path}: {error.strerror}") from None


def _obtain(name: str, read_only: bool) -> bool:
    """Whether a catalogue dataset's files are there, after any download that is allowed."""
    from cfmeta.datasets import catalogue  # It imports the decoders, which few runs need.

    # Data behind a sign-up is never downloaded: `fetch` says how to get it.
    is_inert = read_only and not catalogue.entry(name).instructions
    files = catalogue.local_files(name) if is_inert else catalogue.fetch(name)
    return all(path.is_file() for path in (files.data, files.social) if path)


@dataclass(frozen=True)
class _Reader:
    """Reads only what the store has no record of."""

    store: Store
    read_only: bool

    def summary(self, source: Source) -> Summary:
        hashes = self._hashes(source)

        def read() -> dict[str, Any]:
            summary = Summary.of(source.read())
            if self._hashes(source) != hashes:
                raise source.changed()
            pa.default_memory_pool().release_unused()  # The workers will need it.
            return asdict(summary)

        parameters = {
            "files": hashes,
            "options": source.options.model_dump(mode="json"),
            "fields": [each.name for each in fields(Summary)],
        }
        return Summary(**self._remembered("summary", source.name, parameters, read))

    def _hashes(self, source: Source) -> dict[str, str]:
        files = {
            "data": source.path,
            "test": source.test,
            "validation": source.validation,
            "social": source.social,
        }
        return {role: self._hash_parts(path) for role, path in files.items() if path}

    def _hash_parts(self, path: Path) -> str:
        with blaming(path):
            parts = parts_of(path)
        if parts == [path]:
            return self._hash(path)
        # The names count too, as a folder's may hold a column's value.
        return content_key([[os.path.relpath(part, path), self._hash(part)] for part in parts])

    def _hash(self, path: Path) -> str:
        try:
            stat = path.stat()
        except OSError:
            return file_hash(path)  # Which names the cause.
        if stat.st_size < _LARGE_BYTES or time.time() < stat.st_ctime + _SETTLED_SECONDS:
            return file_hash(path)
        # `cp -p` and `touch` can set the modification time back, but not the change time.
        marks = [str(path), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        record = self._remembered(
            "hash", str(path), {"file": marks}, lambda: {"sha256": file_hash(path)}
        )
        return str(record["sha256"])

    def _remembered(
        self, kind: str, name: str, parameters: dict[str, Any], find: Callable[[], dict[str, Any]]
    ) -> dict[str, Any]:
        task = Task({"stage": "datasets", kind: name}, kind, str(READER_VERSION), parameters)
        if stored := self.store.get(task):
            return dict(stored.result)
        result = find()
        if not self.read_only:
            self.store.put(task, Outcome("ok", result=result))
        return result
