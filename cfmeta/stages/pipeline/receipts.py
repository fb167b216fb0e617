"""A stage's files, and the receipt that says what they were made from."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from cfmeta.atomic import write_atomically
from cfmeta.errors import InputError
from cfmeta.runner.table_format import is_foreign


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
        for name, expected in receipt.files.items():
            path = self.folder / name
            if not path.is_file() or _hash(path.read_bytes()) != expected:
                return f"{name} is missing or was changed"
        return ""

    def write(self, files: Mapping[str, bytes], stamp: str, datasets: str) -> None:
        earlier = self.receipt()
        for name, data in files.items():
            path = self.folder / name
            is_new = earlier is None or name not in earlier.files
            if is_foreign(path) or (is_new and _is_foreign_page(path, data)):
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
        if receipt := self.receipt():
            for name in receipt.files.keys() - keep.keys():
                if not is_foreign(self.folder / name):
                    (self.folder / name).unlink(missing_ok=True)


def _is_foreign_page(path: Path, page: bytes) -> bool:
    """Every report starts alike, up to its title."""
    start = page.partition(b"<title>")[0]
    return path.suffix == ".html" and path.is_file() and not path.read_bytes().startswith(start)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
