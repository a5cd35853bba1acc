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
from cds_service.export.transport import RefusalError, TransferError, Transport, decoded, resolved, retry_after
from cds_service.limits import MOST_PAGES

_JSON = {"Accept": "application/json"}
_LONGEST_BETWEEN_POLLS = 60
_MOST_LISTING_MEGABYTES = 256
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


def kick_off(transport: Transport, request: str, types: Sequence[str]) -> str:
    """Returns the address to poll."""

    def take(response: requests.Response) -> str:
        if response.status_code != HTTPStatus.ACCEPTED or not (address := response.headers.get("Content-Location")):
            raise TransferError("the answer was not that of a Bulk Data server")
        return resolved(response.url, address)

    headers = {"Accept": "application/fhir+json", "Prefer": "respond-async"}
    return transport.persist(lambda: transport.ask(f"{request}?_type={','.join(types)}", take, headers))


def await_listing(transport: Transport, status_url: str, on_progress: Callable[[int | None], None]) -> list[Listing]:
    """Its pages, of which there is usually one."""
    pages: list[Listing] = []
    url, pause = status_url, http.FIRST_WAIT_SECONDS
    while len(pages) < MOST_PAGES:
        answer = transport.persist(partial(_poll, transport, url))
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


def _poll(transport: Transport, url: str) -> Listing | _Pending:
    try:
        return transport.ask(url, _take_status, _JSON)
    except RefusalError as refusal:
        if refusal.status == HTTPStatus.TOO_MANY_REQUESTS:
            return _Pending(refusal.wait)
        if refusal.is_busy or refusal.status in _NOT_ABOUT_THE_JOB or (refusal.may_pass and not refusal.issues):
            raise
        raise JobLostError(refusal) from None


def _take_status(response: requests.Response) -> Listing | _Pending:
    if response.status_code != HTTPStatus.ACCEPTED:
        return decoded(response, Listing, "a Bulk Data manifest", _MOST_LISTING_MEGABYTES)
    percent = re.search(r"\b(\d{1,3})(?:\.\d+)? ?%", response.headers.get("X-Progress", "")[:200])
    return _Pending(retry_after(response), int(percent[1]) if percent else None)
