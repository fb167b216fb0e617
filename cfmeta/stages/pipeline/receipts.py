"""A stage's files, and the receipt that says what they were made from."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from cfmeta.atomic import write_atomically
from cfmeta.errors import InputError
from cfmeta.runner.table_format import stored_version


@dataclass(frozen=True)
class Receipt:
    stamp: str
    """A hash of everything that the files depend on."""
    datasets: str
    """A hash of the study's datasets."""
    files: dict[str, str]
    """Each file's hash, by its path within the results folder."""


@dataclass(frozen=True)
class Outputs:
    folder: Path
    stage: str

    @property
    def _receipt_path(self) -> Path:
        return self.folder / "store" / "receipts" / f"{self.stage}.json"

    def receipt(self) -> Receipt | None:
        try:
            receipt = Receipt(**json.loads(self._receipt_path.read_bytes()))
            # Receipts name files to delete, so they must not reach outside the folder.
            root = self.folder.resolve()
            inside = all((root / name).resolve().is_relative_to(root) for name in receipt.files)
        except (OSError, ValueError, TypeError):
            return None
        return receipt if inside else None

    def why_stale(self, stamp: str) -> str:
        """Empty if the files are whole and were made from `stamp`."""
        receipt = self.receipt()
        if receipt is None:
            return "its files have not been written"
        if receipt.stamp != stamp:
            return "its files were made from other datasets, settings or results"
        for name in receipt.files:
            if not self._is_intact(name, receipt):
                return f"{name} is missing or was changed"
        return ""

    def write(self, files: Mapping[str, bytes], stamp: str, datasets: str) -> None:
        earlier = self.receipt()
        # The store may have been deleted, and the receipt with it.
        own = {*(earlier.files if earlier else ()), *self._earlier_page(files)}
        for name in files:
            path = self.folder / name
            version = stored_version(path)
            if os.path.lexists(path) and not (name in own if version is None else version):
                raise InputError(
                    f"{path} was not written by cfmeta; "
                    "move it or choose another folder with --results"
                )
        self._delete(keep=files)
        receipt = Receipt(stamp, datasets, {name: _hash(data) for name, data in files.items()})
        # The receipt goes first, so that it names every file that an interrupted run wrote.
        contents = {self._receipt_path: json.dumps(asdict(receipt)).encode()}
        for path, data in (contents | {self.folder / n: d for n, d in files.items()}).items():
            write_atomically(path, data)

    def remove(self) -> None:
        """Delete the files. The store keeps the outcomes that they were made from."""
        self._delete(keep={})
        self._receipt_path.unlink(missing_ok=True)

    def _delete(self, keep: Mapping[str, bytes]) -> None:
        """Leave a file that was changed since, which is no longer ours."""
        if receipt := self.receipt():
            for name in receipt.files.keys() - keep.keys():
                if self._is_intact(name, receipt):
                    (self.folder / name).unlink()

    def _is_intact(self, name: str, receipt: Receipt) -> bool:
        path = self.folder / name
        return path.is_file() and _hash(path.read_bytes()) == receipt.files[name]

    def _earlier_page(self, files: Mapping[str, bytes]) -> Iterator[str]:
        """A page that starts as ours do, up to its title, and the files that it links to."""
        for name, data in files.items():
            path = self.folder / name
            if path.suffix == ".html" and path.is_file():
                page = path.read_bytes()
                if page.startswith(data.partition(b"<title>")[0]):
                    links = re.findall(r'href="([^"]+)"', page.decode(errors="replace"))
                    yield from (name, *(str(Path(name).parent / link) for link in links))


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
