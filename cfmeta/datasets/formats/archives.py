"""What a compressed file or an archive holds."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa

from cfmeta.datasets.files import is_data_name
from cfmeta.datasets.formats.content import Content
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


def is_workbook(content: Content) -> bool:
    start = content.read(4)
    if start != b"PK\x03\x04":
        return start == b"\xd0\xcf\x11\xe0"
    with content.open() as stream, zipfile.ZipFile(stream) as archive:
        return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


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
                if is_workbook(content):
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
