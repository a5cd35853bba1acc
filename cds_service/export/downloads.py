"""Fetch the files of a listing, a few at a time, and check each before it gets its name."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

import requests

from cds_service.export.folder import draft
from cds_service.export.listing import Listed, Listing
from cds_service.export.ndjson import UNREADABLE, is_gzipped, lines_of, type_of
from cds_service.export.state import REPORT, File
from cds_service.export.transport import ATTEMPTS, RefusalError, TransferError, Transport, pieces, resolved

_NDJSON = {"Accept": "application/fhir+ndjson", "Accept-Encoding": "gzip"}
_FAILURES_OF_A_SERVER_THAT_IS_DOWN = 8


class Wanted(NamedTuple):
    name: str
    listed: Listed
    with_token: bool


def wanted_files(pages: Sequence[Listing], types: Collection[str]) -> list[Wanted]:
    """A name comes from the URL, less its query where that tells no two files apart: a signature changes."""
    found: dict[tuple[str, str], tuple[Listed, bool]] = {}
    for page in pages:
        for one in (*page.reports, *(one for one in page.output or () if one.type in {*types, REPORT})):
            found[one.type, one.url] = one, page.requires_access_token
    paths = Counter(url.partition("?")[0] for _, url in found)

    def name(kind: str, url: str) -> str:
        lasting = path if paths[path := url.partition("?")[0]] == 1 else url
        return f"{kind}.{hashlib.sha256(lasting.encode()).hexdigest()[:16]}.ndjson"

    return [Wanted(name(*key), *value) for key, value in found.items()]


class Downloads:
    def __init__(self, transport: Transport, folder: Path, on_bytes: Callable[[int], None]) -> None:
        self._transport = transport
        self._folder = folder
        self._on_bytes = on_bytes
        self._failures_in_a_row = 0
        self.fetched = 0
        self.links_lapsed = False

    def run(self, wanted: Sequence[Wanted], at_once: int) -> Generator[File]:
        """Each file as it is found here, fetched or given up."""
        with ThreadPoolExecutor(at_once) as pool:
            try:
                yield from (one.result() for one in as_completed([pool.submit(self._obtain, one) for one in wanted]))
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self._transport.close()
                raise

    def _obtain(self, wanted: Wanted) -> File:
        kind = wanted.listed.type
        here = (path for ending in ("", ".gz") if (path := self._folder / (wanted.name + ending)).exists())
        try:
            path = next(here, None) or self._fetch(wanted)
        except TransferError as error:
            self._failures_in_a_row += 1
            return File(wanted.name, kind, failure=self._explained(error, wanted))
        return File(path.name, kind, path.stat().st_size)

    def _fetch(self, wanted: Wanted) -> Path:
        take = partial(self._take, wanted)
        attempt = partial(self._transport.ask, self._url(wanted), take, _NDJSON, with_token=wanted.with_token)
        # Thousands of files must not each wait out a server that is down.
        is_down = self._failures_in_a_row >= _FAILURES_OF_A_SERVER_THAT_IS_DOWN
        path = self._transport.persist(attempt, 1 if is_down else ATTEMPTS)
        self._failures_in_a_row = 0
        self.fetched += 1
        return path

    def _url(self, wanted: Wanted) -> str:
        return resolved(f"{self._transport.server}/", wanted.listed.url)

    def _explained(self, error: TransferError, wanted: Wanted) -> str:
        if isinstance(error, RefusalError) and not error.may_pass:
            self.links_lapsed = True
            if wanted.with_token and (cause := self._transport.withheld(self._url(wanted))):
                return f"{error}, and {cause}"
        return str(error)

    def _take(self, wanted: Wanted, response: requests.Response) -> Path:
        if response.status_code != HTTPStatus.OK:
            raise RefusalError(response)
        with draft(self._folder, self._counted(response)) as path:
            _check(path, wanted.listed)
            return path.replace(self._folder / (wanted.name + (".gz" if is_gzipped(path) else "")))

    def _counted(self, response: requests.Response) -> Iterator[bytes]:
        for piece in pieces(response):
            self._on_bytes(len(piece))
            yield piece
        self._transport.wait(0)  # a read that we cut off ourselves looks like the end of the file


def _check(path: Path, listed: Listed) -> None:
    """Status 200 also comes with a sign-in page, and with a file that was cut off."""
    count, last = 0, b""
    try:
        for count, last in enumerate(lines_of(path), 1):
            if count == 1 and type_of(last) != listed.type:
                raise TransferError("it holds another type of resource")
        if count:
            type_of(last)
    except UNREADABLE:
        raise TransferError("it is not whole NDJSON", may_pass=True) from None
    if count < (listed.count or 0):
        raise TransferError("it holds fewer resources than the server listed", may_pass=True)
