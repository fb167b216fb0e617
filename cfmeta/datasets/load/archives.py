"""What a compressed file or an archive holds."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import IO

import pyarrow as pa

from cfmeta.datasets.column import listed
from cfmeta.datasets.files import are_parts, is_data_name
from cfmeta.datasets.load.content import Content
from cfmeta.datasets.refusals import OptionNeeded
from cfmeta.errors import InputError
from cfmeta.registry import unknown_name

MAX_UNPACKED = 256 << 20
MAX_RATIO = 50
"""A packed file may grow to `MAX_UNPACKED` bytes or this many times its size, if that is more."""

_MAX_NESTING = 3
_CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x04\x22\x4d\x18": "lz4"}
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}


def unpack(content: Content, member: str | None) -> list[tuple[str, Content]]:
    """The content itself, or the files that it holds, each after its name in the archive."""
    limit = max(MAX_UNPACKED, MAX_RATIO * content.size())
    files = [("", content)]
    try:
        for _ in range(_MAX_NESTING + 1):
            inner: list[tuple[str, Content]] = []
            room = limit
            for outer, packed in files:
                before = len(inner)
                for name, stream in _streams(packed, member, limit):
                    inner.append((name or outer, Content.join(_blocks(stream, room, limit))))
                    room -= inner[-1][1].size()
                inner += [(outer, packed)] * (len(inner) == before)
            if room == limit and inner == files:
                return files
            files = inner
    except _DAMAGE as error:
        raise InputError(f"the archive is cut off or damaged ({error})") from None
    except (RuntimeError, NotImplementedError) as error:  # zipfile: a password, a rare method
        raise InputError(f"unpack this archive first ({error})") from None
    raise InputError("too many archives inside one another; unpack it first")


def choose(names: list[str], wanted: str | None, option: str, *, can_join: bool) -> list[str]:
    """The members, sheets or tables that an option names, or the only one."""
    if wanted is None:
        if len(names) == 1 or are_parts([PurePosixPath(name).name for name in names]):
            return names
        options = [f"--{option} to one", *[f"--{option} '*' to join them"] * can_join]
        raise OptionNeeded(f"it holds the {option}s {listed(names, 12) or '(none)'}", *options)
    if wanted in names:
        return [wanted]
    if "*" in wanted and (found := [name for name in names if fnmatchcase(name, wanted)]):
        return found
    if found := [name for name in names if name.endswith(f"/{wanted}")]:
        return choose(found, None, option, can_join=False)
    raise unknown_name(option, wanted, names)


def _streams(content: Content, member: str | None, limit: int) -> Iterator[tuple[str, IO[bytes]]]:
    def chosen(names: list[str]) -> list[str]:
        if member is None or "*" in member:
            names = [name for name in names if is_data_name(PurePosixPath(name).name)]
        return choose(sorted(names), member, "member", can_join=False)

    start = content.read(512)
    codec = next((name for magic, name in _CODECS.items() if start.startswith(magic)), None)
    with content.open() as stream:
        if codec or (start.startswith(b"BZh") and start[4:10] == b"1AY&SY"):
            yield "", pa.CompressedInputStream(stream, codec or "bz2")
        elif start.startswith(b"\xfd7zXZ"):
            with lzma.open(stream) as unpacked:
                yield "", unpacked
        elif start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:257]:
            with tarfile.open(fileobj=stream) as tar:
                for name in chosen([info.name for info in tar if info.isfile()]):
                    yield name, tar.extractfile(name) or stream
        elif start.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(stream) as archive:
                names = [name for name in archive.namelist() if not name.endswith("/")]
                if not _WORKBOOK_PARTS.isdisjoint(names):
                    if sum(info.file_size for info in archive.infolist()) > limit:
                        raise _too_large(limit)
                elif names and all(name.endswith(".npy") for name in names):
                    kind = "a SciPy matrix" if "format.npy" in names else "NumPy arrays"
                    raise InputError(f"this is {kind}; save a table of user, item and rating")
                else:
                    yield from ((name, archive.open(name)) for name in chosen(names))


def _blocks(stream: IO[bytes], room: int, limit: int) -> Iterator[bytes]:
    while block := stream.read(1 << 18):
        if (room := room - len(block)) < 0:
            raise _too_large(limit)
        yield block


def _too_large(limit: int) -> InputError:
    return InputError(f"it unpacks to more than {limit >> 20} MiB; unpack it first")
