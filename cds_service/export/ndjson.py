"""Look into an NDJSON file, plain or gzipped, without holding it."""

import gzip
import zlib
from collections.abc import Generator
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec

from fhir_mapping.reader import UNDECODABLE
from fhir_mapping.resources import Element

UNREADABLE = (OSError, EOFError, zlib.error, *UNDECODABLE)
BYTE_ORDER_MARK = b"\xef\xbb\xbf"

_LONGEST_LINE = 2**28


class _Typed(Element):
    resource_type: str


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def lines_of(path: Path) -> Generator[bytes]:
    with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
        lines = iter(partial(file.readline, _LONGEST_LINE), b"")
        yield from (line.removeprefix(BYTE_ORDER_MARK) for line in lines if not line.isspace())


def type_of(line: bytes) -> str:
    return msgspec.json.decode(line, type=_Typed).resource_type


def first_type_in(path: Path) -> str | None:
    try:
        with closing(lines_of(path)) as lines:
            return type_of(next(lines, b""))
    except UNREADABLE:
        return None
