"""A file's bytes, and their text."""

import io
import json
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


def decode(content: Content, encoding: str | None) -> tuple[Content, str]:
    """The content as UTF-8, and the encoding that it had."""
    # JSON's test for the Unicode encodings suits any text that starts with a BOM or with ASCII.
    name = encoding or json.detect_encoding(content.read(4)).removesuffix("-sig")
    if name == "utf-8" and all(map(_is_utf8, content.blocks())):
        return content, name
    is_assumed = name == "utf-8" and not encoding
    name = "cp1252" if is_assumed else name
    decoded = bytearray()
    with io.TextIOWrapper(content.open(), name, newline="") as stream:
        try:
            while text := stream.read(_BLOCK):
                decoded += text.encode()
        except UnicodeError:
            line = content.read().decode(name, "replace").partition("\ufffd")[0].count("\n") + 1
            raise InputError(f"line {line}: not {name} text; set --encoding") from None
    return Content(decoded), ASSUMED_ENCODING if is_assumed else name


def _is_utf8(block: bytes) -> bool:
    return block.isascii() or block.decode(errors="ignore").encode() == block
