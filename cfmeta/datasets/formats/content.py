"""A file's bytes, and their text."""

import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from cfmeta.datasets.table import ASSUMED_ENCODING
from cfmeta.errors import InputError

MAX_LINE = 4 << 20
"""The longest line, in characters."""

_BLOCK = 1 << 20
# Among more, a few ids are too little text to tell one legacy encoding from another.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


@dataclass(frozen=True)
class Content:
    """Bytes that can be read many times. A plain file stays on disk."""

    source: Path | bytes | bytearray

    @classmethod
    def join(cls, blocks: Iterable[bytes]) -> "Content":
        """As `bytes.join`, which would hold everything twice."""
        data = bytearray()
        for block in blocks:
            data += block
        return cls(data)

    def open(self) -> pa.NativeFile:
        if isinstance(self.source, Path):
            return pa.OSFile(os.fsencode(self.source))
        return pa.BufferReader(self.source)

    def read(self, size: int | None = None) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(size))

    def size(self) -> int:
        with self.open() as stream:
            return int(stream.size())

    def blocks(self) -> Iterator[bytes]:
        """All the bytes, cut between lines."""
        with io.BufferedReader(self.open()) as stream:
            while block := stream.read(_BLOCK):
                yield block + stream.readline()

    def lines(self, skip: int = 0) -> Iterator[str]:
        """The lines of UTF-8 content."""
        with io.TextIOWrapper(self.open(), "utf-8-sig", newline=None) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    limit = MAX_LINE >> 20
                    raise InputError(f"line {number}: longer than {limit} million characters")
                if number > skip:
                    yield line


def decode(content: Content, encoding: str | None, *, is_companion: bool) -> tuple[Content, str]:
    """The content as UTF-8, and the encoding that it had.

    Args:
        is_companion: The encoding was named for another file, so Unicode outranks it.
    """
    sample = next((b for b in content.blocks() if not b.isascii() or b"\0" in b), b"")
    if not (sample or encoding):
        return content, "utf-8"  # Plain ASCII.
    name = encoding or _detect(sample) or "utf-8"
    if encoding and is_companion and sample and (found := _detect(sample)) != "cp1252":
        name = found or name
    is_kept = name in ("utf-8", "utf-8-sig")  # A large file then stays on disk.
    decoded = bytearray()
    with io.TextIOWrapper(content.open(), name, newline="") as stream:
        try:
            while text := stream.read(_BLOCK):
                decoded += b"" if is_kept else text.encode()
        except UnicodeError:
            line = content.read().decode(name, "replace").partition("\ufffd")[0].count("\n") + 1
            raise InputError(f"line {line}: not {name} text; set --encoding") from None
    label = ASSUMED_ENCODING if name == "cp1252" and not encoding else name.removesuffix("-sig")
    return content if is_kept else Content(decoded), label


def _detect(sample: bytes) -> str | None:
    import chardet

    found = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=_ENCODINGS, compat_names=False
    )
    return found["encoding"]
