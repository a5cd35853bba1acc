"""Read one file, or a stretch of one. Its content tells what it is: JSON or NDJSON, plain or gzipped, or not FHIR."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from cds_service.hooks.request import HookRequest, parse_request
from fhir_mapping.reader import UNDECODABLE
from fhir_mapping.resources import Bundle, Element, Entry
from fhir_mapping.sources import Source
from risk_scores.errors import InputError

LONGEST_DOCUMENT = 1 << 29
"""In bytes, of one line or one JSON file, since each is held whole."""

PIECE_SIZE = 1 << 26

_BLOCK = 1 << 18
_SAMPLED_LINES = 20
_USUAL_COMPRESSION = 12
_GZIP = b"\x1f\x8b"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_TYPE_KEY = b'"resourceType"'
_OPENS_AS_JSON = re.compile(rb"\s*+(?:\[\s*+)?\{")
_NAMED_FOR_A_TYPE = re.compile("|".join(["Patient", "Medication", "Location", *Source]), re.IGNORECASE)

type Lines = list[bytes]


class _Top(Element):
    resource_type: str | None = None
    hook: object = None


class Piece(NamedTuple):
    """A file, or the lines that begin between two of its bytes."""

    file: int
    start: int
    stop: int | None
    path: Path
    weight: int
    """About how many bytes it unpacks to."""

    def place_of(self, line: int) -> str:
        """Where a line of this piece, counted from 1, is in its file."""
        before = 0
        if self.start:
            with _opened(self.path) as file:
                while left := min(_BLOCK, self.start - 1 - file.tell()):
                    before += file.read(left).count(b"\n")
            before += 1
        return f"{self.path}: line {before + line}"


def pieces_of(path: Path, number: int) -> list[Piece]:
    """Only plain NDJSON can be read from the middle."""
    with _naming(path):
        size = path.stat().st_size
    if size:  # a pipe has none, and can be read only once
        with _opened(path) as file:
            if isinstance(file, gzip.GzipFile):
                size *= _USUAL_COMPRESSION
            elif size > PIECE_SIZE and _is_ndjson(path, _opening(file, path)):
                starts = range(0, size, PIECE_SIZE)
                return [Piece(number, one, one + PIECE_SIZE, path, min(PIECE_SIZE, size - one)) for one in starts]
    return [Piece(number, 0, None, path, size)]


def contents(piece: Piece) -> Iterator[Lines | Bundle | HookRequest]:
    """One document, or NDJSON in blocks of lines. A file that is not FHIR gives nothing."""
    path = piece.path
    with _opened(path) as file:
        if piece.stop is not None:
            yield from _blocks(file, piece.start, piece.stop)
            return
        opening = _opening(file, path)
        if _is_ndjson(path, opening):
            yield io.BytesIO(opening).readlines()
            yield from _blocks(file)
        elif _is_json(path, opening) and (document := parse_document(_short(opening + file.read(LONGEST_DOCUMENT)))):
            yield document


def parse_document(content: bytes) -> HookRequest | Bundle | None:
    """None for JSON that is neither FHIR nor a hook request."""
    try:
        top = msgspec.json.decode(content, type=_Top | list[msgspec.Raw])
        if isinstance(top, list):
            return Bundle(entry=[Entry(raw) for raw in top]) if _TYPE_KEY in content else None
        if top.resource_type == "Bundle":
            return msgspec.json.decode(content, type=Bundle)
    except UNDECODABLE as error:
        raise InputError(f"it cannot be read as FHIR JSON in UTF-8 ({error}).") from None
    if top.resource_type:
        return Bundle(entry=[Entry(msgspec.Raw(content))])
    return None if top.hook is None else parse_request(content)


def entries_of(lines: Lines) -> Iterator[Entry]:
    return map(Entry, map(msgspec.Raw, lines))


def is_resource(line: bytes) -> bool:
    return bool((top := _top(line)) and top.resource_type)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedIOBase]:
    with _naming(path), path.open("rb") as file:
        if file.peek().startswith(_GZIP):
            with gzip.open(file) as unpacked:
                yield unpacked
        else:
            yield file


def _opening(file: io.BufferedIOBase, path: Path) -> bytes:
    """The first lines, whole where they may be JSON."""
    opening = file.read(_BLOCK).removeprefix(_BYTE_ORDER_MARK)
    return _to_the_end_of_the_line(file, opening) if _is_json(path, opening) or _TYPE_KEY in opening else opening


def _blocks(file: io.BufferedIOBase, start: int = 0, stop: int | None = None) -> Iterator[Lines]:
    if start:
        file.seek(start - 1)
        file.readline(LONGEST_DOCUMENT)
    elif stop is not None and file.read(len(_BYTE_ORDER_MARK)) != _BYTE_ORDER_MARK:
        file.seek(0)
    while block := file.read(_BLOCK if stop is None else max(0, min(_BLOCK, stop - file.tell()))):
        lines = io.BytesIO(block).readlines()
        lines[-1] = _to_the_end_of_the_line(file, lines[-1])
        yield lines


def _to_the_end_of_the_line(file: io.BufferedIOBase, begun: bytes) -> bytes:
    return begun if begun.endswith(b"\n") else _short(begun + file.readline(LONGEST_DOCUMENT))


def _short(content: bytes) -> bytes:
    if len(content) > LONGEST_DOCUMENT:
        raise InputError(f"a JSON file or a line is over {LONGEST_DOCUMENT >> 20} MB. Save it as NDJSON.")
    return content


def _is_ndjson(path: Path, opening: bytes) -> bool:
    sample = list(islice((line for line in io.BytesIO(opening) if not line.isspace()), _SAMPLED_LINES))
    if _suffix(path) in {".ndjson", ".jsonl"}:
        # A client's log is no chart, but an error that was saved in place of a type's file must not pass for one.
        is_other_json = all((top := _top(line)) and not top.resource_type for line in sample)
        return bool(sample) and not (is_other_json and not _NAMED_FOR_A_TYPE.search(path.name))
    return len(sample) > 1 and 2 * sum(map(is_resource, sample)) >= len(sample)


def _is_json(path: Path, opening: bytes) -> bool:
    if _suffix(path) == ".json":
        return True
    is_ours = _TYPE_KEY in opening or b'"hook"' in opening or (b"\n" not in opening and len(opening) > _BLOCK // 2)
    return is_ours and bool(_OPENS_AS_JSON.match(opening))


def _top(line: bytes) -> _Top | None:
    try:
        return msgspec.json.decode(line, type=_Top)
    except UNDECODABLE:
        return None


def _suffix(path: Path) -> str:
    return Path(path.name.casefold().removesuffix(".gz")).suffix
