"""HTTP that outlasts a busy server: it waits as told, tries again, and shows the token only where the user allows.

Failures are told in our own words, since a URL may be signed and a server's text may name a patient.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Protocol
from urllib.parse import urljoin

import msgspec
import requests
import urllib3
from requests.adapters import HTTPAdapter

from cds_service.addresses import is_loopback, is_within, origin_of, parse_address
from cds_service.fetching import TIMED_OUT, pooled_session, retry_after
from cds_service.limits import MEGABYTE
from fhir_mapping.reader import UNDECODABLE
from fhir_mapping.resources import OperationOutcome, each

ATTEMPTS = 6
FIRST_WAIT_SECONDS = 1.0
MOST_AT_ONCE = 16

_LONGEST_WAIT_SECONDS = 3600
_TIMEOUTS = (15, 120)
_MOST_REDIRECTS = 5
_PASSING_STATUSES = frozenset({408, 429, 502, 503, 504})
_PASSING_ISSUES = frozenset({"transient", "throttled", "timeout", "lock-error", "no-store"})


class TransferError(Exception):
    def __init__(self, cause: str, *, may_pass: bool = False) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


class RefusalError(TransferError):
    def __init__(self, response: requests.Response) -> None:
        self.status, self.wait = response.status_code, retry_after(response.headers)
        self.body = next(response.iter_content(MEGABYTE), b"")
        self.issues: set[str | None] = set()
        with suppress(*UNDECODABLE):
            self.issues = {one.code for one in each(msgspec.json.decode(self.body, type=OperationOutcome).issue)}
        self.is_busy = self.status in _PASSING_STATUSES or bool(self.issues & _PASSING_ISSUES)
        super().__init__(f"the server answered {self.status}", may_pass=self.is_busy or self.status >= 500)


class Tokens(Protocol):
    def current(self) -> str: ...
    def discard(self, token: str) -> None: ...


class Transport:
    """Several threads may share one."""

    def __init__(self, server: str, other_hosts: Iterable[str], ca_bundle: Path | None) -> None:
        self.server = server.rstrip("/")
        self.tokens: Tokens | None = None
        self._origins = [urllib3.util.parse_url(origin_of(one)) for one in (server, *other_hosts)]
        self._session = pooled_session(ca_bundle)
        for scheme in ("http://", "https://"):  # a download has no deadline to be watched for
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=MOST_AT_ONCE))
        self._not_before = 0.0
        self._stopped = threading.Event()
        self._reading: set[requests.Response] = set()

    def close(self) -> None:
        """Also frees the threads that wait or read."""
        self._stopped.set()
        for response in self._reading.copy():
            with suppress(OSError, ValueError, RuntimeError):
                response.raw.shutdown()
        self._session.close()

    def wait(self, seconds: float) -> None:
        if seconds > _LONGEST_WAIT_SECONDS:
            raise TransferError("the server asks for a wait of over an hour")
        if self._stopped.wait(max(0, seconds)):
            raise TransferError("the export was stopped")

    def persist[T](self, attempt: Callable[[], T], attempts: int = ATTEMPTS) -> T:
        for failures in range(attempts - 1):
            try:
                return attempt()
            except TransferError as error:
                if not error.may_pass:
                    raise
                told = error.wait if isinstance(error, RefusalError) else None
                self.wait(max(FIRST_WAIT_SECONDS * 2**failures, told or 0))
        return attempt()

    def ask[T](
        self,
        url: str,
        take: Callable[[requests.Response], T],
        headers: Mapping[str, str],
        *,
        method: str = "GET",
        form: Mapping[str, str] | None = None,
        with_token: bool = True,
    ) -> T:
        """One attempt. `take` reads an answer that succeeded."""
        try:
            if not (self.tokens and with_token and self._is_trusted(url)):
                return self._follow(method, url, take, headers, form, None)
            token = self.tokens.current()
            try:
                return self._follow(method, url, take, headers, form, token)
            except RefusalError as refusal:
                if refusal.status != HTTPStatus.UNAUTHORIZED:
                    raise
            self.tokens.discard(token)
            return self._follow(method, url, take, headers, form, self.tokens.current())
        except requests.Timeout, urllib3.exceptions.TimeoutError:
            raise TransferError(TIMED_OUT, may_pass=True) from None
        except requests.exceptions.SSLError:
            raise TransferError("the server's certificate is not trusted") from None
        except requests.RequestException, urllib3.exceptions.HTTPError:
            raise TransferError("the connection failed", may_pass=True) from None

    def withheld(self, url: str) -> str | None:
        """Why a request that needs the token went without it, if it did."""
        if self.tokens and not self._is_trusted(url):
            return f"the token goes to another host only with --trust {origin_of(url)}"
        return None

    def _is_trusted(self, url: str) -> bool:
        return any(is_within(url, origin) for origin in self._origins)

    def _follow[T](
        self,
        method: str,
        url: str,
        take: Callable[[requests.Response], T],
        headers: Mapping[str, str],
        form: Mapping[str, str] | None,
        token: str | None,
    ) -> T:
        for _ in range(_MOST_REDIRECTS + 1):
            self._check(url)
            self.wait(self._not_before - time.monotonic())
            sent = {**headers, **({"Authorization": f"Bearer {token}"} if token else {})}
            with self._session.request(
                method, url, data=form, headers=sent, timeout=_TIMEOUTS, stream=True, allow_redirects=False
            ) as response:
                if not response.is_redirect or method != "GET":
                    return self._read(response, take)
                url, token = resolved(url, response.headers["Location"]), None
        raise TransferError("the server redirects without end")

    def _read[T](self, response: requests.Response, take: Callable[[requests.Response], T]) -> T:
        self._reading.add(response)
        try:
            self.wait(0)
            if response.status_code < HTTPStatus.MULTIPLE_CHOICES:
                return take(response)
            refusal = RefusalError(response)
        finally:
            self._reading.discard(response)
        if refusal.status == HTTPStatus.TOO_MANY_REQUESTS:  # the limit is on the client, so every thread holds back
            self._not_before = max(self._not_before, time.monotonic() + (refusal.wait or 0))
        raise refusal

    def _check(self, address: str) -> None:
        url = parse_address(address)
        if url is None or not (is_loopback(self._origins[0].host) if is_loopback(url.host) else url.scheme == "https"):
            raise TransferError("the server gave an address that is not a remote https one")


def resolved(base: str, link: str) -> str:
    try:
        return urljoin(base, link)
    except ValueError:
        raise TransferError("the server gave an address that is not one") from None


def pieces(response: requests.Response) -> Iterator[bytes]:
    return response.iter_content(MEGABYTE // 4)


def decoded[T](response: requests.Response, kind: type[T], what: str, most_megabytes: int = 1) -> T:
    body = bytearray()
    for piece in pieces(response):
        body += piece
        if len(body) > most_megabytes * MEGABYTE:
            raise TransferError(f"{what} is over {most_megabytes} MB")
    try:
        return msgspec.json.decode(body, type=kind, strict=False)
    except UNDECODABLE:
        raise TransferError(f"the answer was not {what}") from None
