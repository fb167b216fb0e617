"""From a config's dataset entries to one named source for each dataset."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.files import data_files, dataset_name
from cfmeta.datasets.options import ReadOptions
from cfmeta.errors import InputError
from cfmeta.stages.config.datasets import DatasetEntry
from cfmeta.stages.folder import is_result
from cfmeta.stages.inputs.manifest import read_manifest


@dataclass(frozen=True)
class Source:
    """Where one dataset comes from."""

    name: str
    family: str
    """Empty if none is stated."""
    path: Path
    options: ReadOptions
    test: Path | None = None
    social: Path | None = None
    catalogue: str | None = None
    """Its name in the catalogue. Its files may not have been downloaded yet."""
    validation: Path | None = None

    def read(self) -> Dataset:
        from cfmeta.datasets.reading import read_dataset  # A run with nothing to do reads nothing.

        return read_dataset(
            self.path, self.options, test=self.test, validation=self.validation, social=self.social
        )

    def changed(self) -> InputError:
        return InputError(f"{self.path} changed during the run; run again")


def find_sources(entries: Sequence[DatasetEntry]) -> tuple[list[Source], list[str]]:
    """Every dataset that the entries name, sorted by name, and why any entry names none."""
    sources: dict[str, Source] = {}
    problems = []
    for entry in entries:
        try:
            found = list(_expand(entry))
        except InputError as error:
            problems.append(str(error))
            continue
        if len(found) > 1 and (entry.name or entry.test or entry.social):
            raise InputError(
                f"{entry.path or entry.manifest} holds {len(found)} datasets, "
                "so it cannot have one name, test or social file"
            )
        for source in found:
            if (other := sources.setdefault(source.name, source)) is not source:
                raise InputError(
                    f"{other.path} and {source.path} are both called {source.name!r}; "
                    "give one another `name`"
                )
    _refuse_misspelt_families(sources.values())
    return [sources[name] for name in sorted(sources)], problems


def _refuse_misspelt_families(sources: Iterable[Source]) -> None:
    """A family split in two would leak into validation that is meant to leave it out."""
    spellings: dict[str, str] = {}
    for source in sources:
        if source.family not in ("", source.name):
            key = normalize("NFKC", source.family).casefold().strip(" .")
            if (other := spellings.setdefault(key, source.family)) != source.family:
                raise InputError(
                    f"the families {other!a} and {source.family!a} are nearly the same;"
                    " spell them alike, or tell them apart"
                )


def _expand(entry: DatasetEntry) -> Iterator[Source]:
    def source(
        path: Path, name: str, family: str = "", social: Path | None = None, **options: Any
    ) -> Source:
        name = entry.name or name
        family = entry.family or family
        read_options, social = entry.read_options(**options), entry.social or social
        return Source(
            name, family, path, read_options, entry.test, social, entry.catalogue, entry.validation
        )

    if entry.path:
        found = [path for path in data_files(entry.path) if not is_result(path)]
        if not found:
            raise InputError(f"{entry.path}: only cfmeta's own results are there")
        # To give many files one name is to say that they are one dataset.
        for path in [entry.path] if entry.name and len(found) > 1 else found:
            yield source(path, dataset_name(path))
    elif entry.manifest:
        for row in read_manifest(entry.manifest, entry.select):
            options = {"feedback": row.feedback} if row.feedback else {}
            yield source(row.path, row.name, row.family, row.social, **options)
    elif entry.catalogue:
        from cfmeta.datasets import catalogue  # It imports the decoders, which few runs need.

        listed = catalogue.entry(entry.catalogue)
        files = catalogue.local_files(entry.catalogue)
        options = listed.options.model_dump(exclude_unset=True)
        yield source(files.data, entry.catalogue, listed.family, files.social, **options)
