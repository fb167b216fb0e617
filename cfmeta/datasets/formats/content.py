"""The bytes behind a path, unpacked and decoded."""

import codecs
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa

from cfmeta.datasets.files import is_data_name
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name

MAX_UNPACKED = 256 << 20
MAX_RATIO = 50
"""A packed file may grow to `MAX_UNPACKED` bytes or this many times its size, if that is more."""

_BLOCK = 1 << 18
_MAX_NESTING = 4
_CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x04\x22\x4d\x18": "lz4"}
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}


@dataclass(frozen=True)
class Content:
    """Bytes that can be read many times. A plain file stays on disk."""

    source: Path | bytes | bytearray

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
        with self.open() as stream:
            yield from iter(lambda: stream.read(_BLOCK), b"")

    def is_workbook(self) -> bool:
        start = self.read(4)
        if start != b"PK\x03\x04":
            return start == b"\xd0\xcf\x11\xe0"
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


def unpack(path: Path, member: str | None) -> Content:
    """The file itself, or what its compression and archive hold."""
    if path.is_dir():
        raise InputError("this is a folder; name a file in it")
    with path.open("rb") as stream:  # A pipe can be read only once.
        content = Content(path if path.is_file() else stream.read())
    limit = max(MAX_UNPACKED, MAX_RATIO * content.size())
    try:
        for _ in range(_MAX_NESTING):
            with _inner_stream(content, member, limit) as inner:
                if inner is None:
                    return content
                data = bytearray()
                while block := inner.read(_BLOCK):
                    data += block
                    _check_size(len(data), limit)
            content = Content(data)
    except _DAMAGE as error:
        raise InputError(f"the archive is cut off or damaged ({error})") from None
    except (RuntimeError, NotImplementedError) as error:  # zipfile: a password, a rare method
        raise InputError(f"unpack this archive first ({error})") from None
    raise InputError("too many archives inside one another; unpack it first")


def decode(content: Content, encoding: str | None) -> tuple[Content, str]:
    """The content as UTF-8, and the encoding that it had."""
    if encoding is None and _is_utf8(content):
        return content, "utf-8"
    data = content.read()
    if encoding is None and b"\0" not in data and re.search(rb"\xc3[\xa0-\xbf]", data):
        encoding = "utf-8"  # With a stray byte: any other reading would garble every accent.
    if encoding is None:
        import charset_normalizer

        # Separators are ASCII, so a table in a wide encoding has zero bytes.
        usual = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"] if b"\0" in data else ["cp1252"]
        # Ids look like noise, which the library would otherwise hold against every encoding.
        match = charset_normalizer.from_bytes(data, cp_isolation=usual, threshold=10).best()
        if match is None or "\0" in str(match) or (usual == ["cp1252"] and _is_other_script(data)):
            raise InputError("not a table in UTF-8, UTF-16 or Windows-1252; set --encoding")
        encoding = codecs.lookup(match.encoding).name
    try:
        return Content(data.decode(encoding).encode()), encoding
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"line {line}: not {encoding} text; set --encoding") from None


def _is_other_script(data: bytes) -> bool:
    """Western words have an accent here and there; other scripts have whole words past ASCII."""
    runs = [len(run[0]) for run in islice(re.finditer(rb"[\x80-\xff]+", data), 10_000)]
    return 2 * sum(length for length in runs if length > 3) > sum(runs)


def _is_utf8(content: Content) -> bool:
    """Checked block by block, as a large file must not be held in memory twice."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for block in content.blocks():
            if b"\0" in block:
                return False
            decoder.decode(block[:1] if block.isascii() else block)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


@contextmanager
def _inner_stream(content: Content, member: str | None, limit: int) -> Iterator[IO[bytes] | None]:
    start = content.read(512)
    codec = next((name for magic, name in _CODECS.items() if start.startswith(magic)), None)
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        codec = "bz2"
    with content.open() as stream:
        if codec:
            yield pa.CompressedInputStream(stream, codec)
        elif start.startswith(b"\xfd7zXZ"):
            with lzma.open(stream) as unpacked:
                yield unpacked
        elif start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
            with tarfile.open(fileobj=stream) as tar:
                files = {info.name: info for info in tar if info.isfile()}
                yield tar.extractfile(files[_choose(list(files), member)])
        elif start.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(stream) as archive:
                if content.is_workbook():
                    _check_size(sum(info.file_size for info in archive.infolist()), limit)
                    yield None
                else:
                    names = [name for name in archive.namelist() if not name.endswith("/")]
                    yield archive.open(_choose(names, member))
        else:
            yield None


def _choose(names: list[str], member: str | None) -> str:
    if member is None:
        found = [name for name in names if is_data_name(PurePosixPath(name).name)]
    elif member in names:
        return member
    else:
        found = [name for name in names if name.endswith(f"/{member}")]
        if not found:
            raise unknown_name("member", member, names)
    if len(found) != 1:
        raise InputError(f"the archive holds {found[:12]}; choose one with --member")
    return found[0]


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"it unpacks to more than {limit >> 20} MiB; unpack it first")
