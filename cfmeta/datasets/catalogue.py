"""Public datasets by name."""

import functools
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from cfmeta.atomic import write_atomically
from cfmeta.datasets.downloads import (
    Remote,
    data_folder,
    download,
    load_listing,
    workspace,
)
from cfmeta.datasets.load.archives import unpack
from cfmeta.datasets.load.content import Content
from cfmeta.datasets.options import ReadOptions
from cfmeta.datasets.refusals import blaming
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name


class File(Remote):
    member: str | None = None
    """The file inside the archive."""

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.member or urlsplit(self.url).path).name


class CatalogueEntry(File):
    name: str
    family: str
    credit: str
    licence: str
    options: ReadOptions = ReadOptions()
    social: File | None = None
    """Links between users. In the listing, it is in the same archive unless it has a `url`."""
    instructions: str | None = None
    """What to do at `url`, for data behind a sign-up."""
    checked: bool = False
    """Whether the options have been tried on a copy of the real file."""
    thesis: bool = False
    """Whether Cunha's thesis uses this dataset, in this release or an earlier one."""


@dataclass(frozen=True)
class Files:
    data: Path
    social: Path | None = None


def names() -> list[str]:
    return list(_listing())


def entry(name: str) -> CatalogueEntry:
    if name not in _listing():
        raise unknown_name("catalogue dataset", name, _listing())
    fields = {"name": name, **_listing()[name]}
    if "social" in fields and "url" not in fields["social"]:
        archive = {key: fields.get(key) for key in Remote.model_fields}
        fields["social"] = archive | fields["social"]
    return CatalogueEntry(**fields)


def local_files(name: str, folder: Path | None = None) -> Files:
    """Where a dataset's files are once it has been downloaded."""
    listed, home = entry(name), data_folder(folder) / name
    return Files(home / listed.file_name, home / listed.social.file_name if listed.social else None)


def fetch(name: str, folder: Path | None = None) -> Files:
    """A dataset's local files, downloaded unless they are already there."""
    listed, files = entry(name), local_files(name, folder)
    absent = [
        (file, path)
        for file, path in ((listed, files.data), (listed.social, files.social))
        if file and path and not path.is_file()
    ]
    if absent and listed.instructions:
        raise InputError(
            f"{name} needs a sign-up ({listed.url}). {listed.instructions}"
            f" Then save {listed.file_name} as {files.data}"
        )
    if absent:
        with workspace(files.data.parent) as scratch:
            for file, path in absent:
                _install(file, scratch, path)
    return files


def _install(file: File, scratch: Path, target: Path) -> None:
    try:
        downloaded = Content(download(file, scratch))
    except InputError as error:
        inside = f"its {file.member}" if file.member else "it"
        raise InputError(f"{error}; if you can get a copy, save {inside} as {target}") from None
    with blaming(file.url):
        [(_, inner), *_] = unpack(downloaded, file.member)  # This also tests what has no checksum.
    write_atomically(target, (inner if file.member else downloaded).blocks())


@functools.cache
def _listing() -> dict[str, dict[str, Any]]:
    return dict(load_listing(Path(__file__).with_suffix(".yaml")))
