"""A file's bytes, and their text."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.errors import InputError
from cfmeta.threads import map_each

MAX_LINE = 4 << 20
"""The longest line, in characters."""

_BLOCK = 1 << 20
_DETECTED_BYTES = 32 << 20
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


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
            return bytes(stream.read(size and min(size, stream.size())))

    def size(self) -> int:
        with self.open() as stream:
            return int(stream.size())

    def spans(self, size: int = _BLOCK) -> Iterator[range]:
        """The positions of all the bytes, cut between lines after each `size` or more."""
        start, end = 0, self.size()
        with io.BufferedReader(self.open()) as stream:
            while start < end:
                stop = stream.seek(min(start + size, end)) + len(stream.readline())
                yield range(start, stop)
                start = stop

    def blocks(self) -> Iterator[bytes]:
        """All the bytes, cut between lines."""
        with self.open() as stream:
            for span in self.spans():
                yield stream.read_at(len(span), span.start)

    def any_block(self, test: Callable[[bytes], object]) -> bool:
        """Tests all of the `blocks`, on every thread."""
        with self.open() as stream:
            spans = list(self.spans())
            return any(map_each(lambda at: test(stream.read_at(len(at), at.start)), spans))

    def lines(self, skip: int = 0) -> Iterator[str]:
        """The lines of UTF-8 content."""
        with io.TextIOWrapper(self.open(), "utf-8-sig", newline=None) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    limit = MAX_LINE >> 20
                    raise InputError(f"line {number}: longer than {limit} million characters")
                if number > skip:
                    yield line


def decode(content: Content, legacy: str | None) -> tuple[Content, str]:
    """The content as UTF-8, and the encoding that it had. `legacy` is for what is not Unicode."""
    if not (legacy or content.any_block(lambda block: b"\0" in block or not block.isascii())):
        return content, "utf-8"
    import chardet  # Plain text is spared its start, which outlasts a small file's reading.

    # A few ids are too little text to tell one legacy encoding from another.
    found = chardet.detect(
        content.read(_DETECTED_BYTES),
        max_bytes=_DETECTED_BYTES,
        include_encodings=("ascii", "cp1252", *_UNICODE),
        compat_names=False,
    )
    name = found["encoding"]
    if name is None and b"\0" in content.read(4096):
        kind = found["mime_type"]
        raise InputError(f"not a table in a format that cfmeta reads ({kind}); export it as CSV")
    if name is None or name not in _UNICODE:
        name = legacy or ("cp1252" if name == "cp1252" else "utf-8")
    with io.TextIOWrapper(content.open(), name, newline="") as stream:
        try:
            if not name.startswith("utf-8"):
                return Content.join(map(str.encode, iter(lambda: stream.read(_BLOCK), ""))), name
            # Only checked, so that a large file stays on disk.
            content.any_block(lambda block: not block.decode())
        except UnicodeError:
            line = content.read().decode(name, "replace").partition("\ufffd")[0].count("\n") + 1
            raise OptionNeeded(f"line {line}: not {name} text", "--encoding") from None
    return content, "utf-8"
