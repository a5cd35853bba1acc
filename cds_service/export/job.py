"""The server's side of an export: start it, wait for its list of files, and let it go."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import NamedTuple

import requests

from cds_service.export import transport as http
from cds_service.export.listing import Listing
from cds_service.export.transport import RefusalError, TransferError, Transport, decoded, resolved
from cds_service.fetching import retry_after
from cds_service.limits import MOST_PAGES

_JSON = {"Accept": "application/json"}
_LONGEST_BETWEEN_POLLS = 60
_MOST_LISTING_MEGABYTES = 256
_NOT_UNDERSTOOD = frozenset({HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_CONTENT, HTTPStatus.NOT_IMPLEMENTED})
_NOT_ABOUT_THE_JOB = frozenset({HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN})


class JobLostError(TransferError):
    """It failed or has lapsed, so asking again is no use."""

    def __init__(self, refusal: RefusalError) -> None:
        self.body = refusal.body
        has_lapsed = refusal.status in {HTTPStatus.NOT_FOUND, HTTPStatus.GONE}
        fate = "the server no longer has this export" if has_lapsed else "the export failed on the server"
        super().__init__(f"{fate} (status {refusal.status})")


class _Pending(NamedTuple):
    wait: float | None
    percent: int | None = None


class Begun(NamedTuple):
    status_url: str
    by_name: bool
    """Whether the server took our list of types."""


def kick_off(transport: Transport, request: str, types: Sequence[str]) -> Begun:
    """A server need not support `_type`. One that objects to it as such is asked again without."""
    try:
        return Begun(_start(transport, f"{request}?_type={','.join(types)}"), by_name=True)
    except RefusalError as refusal:
        if refusal.status not in _NOT_UNDERSTOOD or b"_type" not in refusal.body or objected_to(refusal, types):
            raise
    return Begun(_start(transport, request), by_name=False)


def objected_to(refusal: RefusalError, types: Sequence[str]) -> list[str]:
    """The types that a refusal singles out. Patient does not count, since the request's path has that word too."""
    words = set(re.findall(r"\w+", refusal.body.decode(errors="replace")))
    named = [name for name in types if name in words]
    is_about_some = refusal.status in _NOT_UNDERSTOOD and len(named) < len(types)
    return [name for name in named if is_about_some and name != "Patient"]


def _start(transport: Transport, url: str) -> str:
    def take(response: requests.Response) -> str:
        if response.status_code != HTTPStatus.ACCEPTED or not (address := response.headers.get("Content-Location")):
            raise TransferError("the answer was not that of a Bulk Data server")
        return resolved(response.url, address)

    headers = {"Accept": "application/fhir+json", "Prefer": "respond-async"}
    return transport.persist(lambda: transport.ask(url, take, headers))


def await_listing(transport: Transport, status_url: str, on_progress: Callable[[int | None], None]) -> list[Listing]:
    """Its pages, of which there is usually one."""
    pages: list[Listing] = []
    url, pause = status_url, http.FIRST_WAIT_SECONDS
    while len(pages) < MOST_PAGES:
        answer = _status(transport, url)
        if isinstance(answer, _Pending):
            on_progress(answer.percent)
            transport.wait(pause if answer.wait is None else max(answer.wait, http.FIRST_WAIT_SECONDS))
            pause = min(1.5 * pause, _LONGEST_BETWEEN_POLLS)
            continue
        pages.append(answer)
        if not answer.next_page:
            return pages
        url = resolved(url, answer.next_page.url or "")
    raise TransferError(f"the list of files has more than {MOST_PAGES} pages")


def release(transport: Transport, status_url: str) -> None:
    """A courtesy: the server may now delete its copy, and take another job."""
    with suppress(TransferError):
        transport.ask(status_url, lambda _: None, _JSON, method="DELETE")


def _status(transport: Transport, url: str) -> Listing | _Pending:
    """FHIR counts an `exception` as transient, and servers also say it of a dead job: only one that lasts is that."""
    try:
        return transport.persist(partial(_poll, transport, url))
    except RefusalError as refusal:
        if refusal.is_busy or refusal.status in _NOT_ABOUT_THE_JOB or (refusal.may_pass and not refusal.issues):
            raise
        raise JobLostError(refusal) from None


def _poll(transport: Transport, url: str) -> Listing | _Pending:
    try:
        return transport.ask(url, _take_status, _JSON)
    except RefusalError as refusal:
        if refusal.status == HTTPStatus.TOO_MANY_REQUESTS:
            return _Pending(refusal.wait)
        raise


def _take_status(response: requests.Response) -> Listing | _Pending:
    if response.status_code != HTTPStatus.ACCEPTED:
        return decoded(response, Listing, "a Bulk Data manifest", _MOST_LISTING_MEGABYTES)
    percent = re.search(r"\b(\d{1,3})(?:\.\d+)? ?%", response.headers.get("X-Progress", "")[:200])
    return _Pending(retry_after(response.headers), int(percent[1]) if percent else None)
