"""An outcome as bytes, the same on disk and on its way from a worker.

A checksum line, a line of JSON, then the Parquet bytes of each table.
"""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from cfmeta.runner.task import Outcome

_CHECKSUM_LENGTH = 9


class Damaged(OSError):
    """The bytes are not those that were written for this task."""


class _Result(Mapping[str, Any]):
    """A result whose tables take no memory until they are asked for."""

    def __init__(
        self, plain: dict[str, Any], spans: dict[str, list[int]], body: Callable[[], bytes]
    ) -> None:
        self.plain = plain
        """Every name in order, with None in place of a table."""
        self.spans = spans
        self.body = body

    def __getitem__(self, name: str) -> Any:
        if name not in self.spans:
            return self.plain[name]
        start, stop = self.spans[name]
        return pq.ParquetFile(pa.BufferReader(self.body()[start:stop])).read(use_threads=False)

    def __contains__(self, name: object) -> bool:
        return name in self.plain

    def __iter__(self) -> Iterator[str]:
        return iter(self.plain)

    def __len__(self) -> int:
        return len(self.plain)

    def __repr__(self) -> str:
        return repr(dict(self))


def encode(key: str, outcome: Outcome) -> bytes:
    result = outcome.result if isinstance(outcome.result, _Result) else _pack(outcome.result)
    fields = {**vars(outcome), "result": result.plain, "tables": result.spans}
    header = json.dumps(fields, default=_from_numpy).encode()
    content = b"".join([header, b"\n", result.body() if result.spans else b""])
    return _checksum(key, content) + content


def decode(key: str, data: bytes, read_again: Callable[[], bytes] | None = None) -> Outcome:
    """The outcome in `data`. With `read_again`, its tables' bytes are not kept in memory."""
    end = _verified_header_end(key, data)
    fields = json.loads(data[_CHECKSUM_LENGTH:end].decode())
    spans = fields.pop("tables")
    kept = data[end + 1 :] if read_again is None else b""

    def body() -> bytes:
        if read_again is None:
            return kept
        current = read_again()
        header_end = _verified_header_end(key, current)
        if json.loads(current[_CHECKSUM_LENGTH:header_end])["tables"] != spans:
            raise Damaged(f"the stored result {key} changed while in use")
        return current[header_end + 1 :]

    if spans:
        fields["result"] = _Result(fields["result"], spans, body)
    return Outcome(**fields)


def _verified_header_end(key: str, data: bytes) -> int:
    if data[:_CHECKSUM_LENGTH] != _checksum(key, memoryview(data)[_CHECKSUM_LENGTH:]):
        raise Damaged(f"the stored result {key} is damaged")
    return data.index(b"\n", _CHECKSUM_LENGTH)


def _checksum(key: str, content: bytes | memoryview) -> bytes:
    # Covering the key exposes a sound file under another task's name.
    return b"%08x\n" % zlib.crc32(content, zlib.crc32(key.encode()))


def _pack(result: Mapping[str, Any]) -> _Result:
    plain, spans, body = dict(result), {}, b""
    for name, value in result.items():
        if isinstance(value, pa.Table):
            buffer = pa.BufferOutputStream()
            pq.write_table(value, buffer, write_statistics=False)
            plain[name], spans[name] = None, [len(body), len(body) + buffer.tell()]
            body += buffer.getvalue().to_pybytes()
    return _Result(plain, spans, lambda: body)


def _from_numpy(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a task's result cannot hold type {type(value).__name__}")
