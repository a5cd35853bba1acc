"""HTTP under a deadline that holds, however slowly the other side answers.

Failures are told in our own words. A server's text or a URL could hold patient data, so neither is passed on.
"""

import math
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from http import HTTPStatus
from http.cookiejar import DefaultCookiePolicy
from pathlib import Path
from typing import Any, NamedTuple, override

import requests
import urllib3
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

TIMED_OUT = "the server did not answer in time"

_CHUNK = 256 * 1024
_BUSY = frozenset({HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE})
_LONGEST_IDLE_SECONDS = 60
"""A firewall forgets an idle connection and tells neither end, so a request on it would wait out its deadline."""


class FetchError(Exception):
    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class _NoReplyError(FetchError):
    pass


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class _Watch:
    """The socket that each of a fetcher's threads waits on.

    A timeout is for each read, so only shutting the socket stops a server that drips its headers.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sockets: dict[int, socket.socket] = {}
        self.over = threading.Event()

    def add(self, awaited: socket.socket) -> None:
        with self._lock:
            if self.over.is_set():
                raise TimeoutError
            self._sockets[threading.get_ident()] = awaited

    def release(self) -> None:
        with self._lock:
            self._sockets.pop(threading.get_ident(), None)

    def shut_all(self) -> None:
        with self._lock:
            self.over.set()
            for one in self._sockets.values():
                with suppress(OSError):
                    socket.socket.shutdown(one, socket.SHUT_RDWR)  # beneath TLS, which another thread is using


_watch: ContextVar[_Watch] = ContextVar("watch")


class _Watched(HTTPConnection):
    idle_since = math.inf

    @override
    def getresponse(self) -> Any:
        if self.sock:
            _watch.get().add(self.sock)
        return super().getresponse()


class _WatchedTls(_Watched, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls: Any = _Watched

    @override
    def _get_conn(self, timeout: float | None = None) -> Any:
        conn: Any = super()._get_conn(timeout)
        if time.monotonic() - conn.idle_since > _LONGEST_IDLE_SECONDS:
            conn.close()  # its next request connects again
        return conn

    @override
    def _put_conn(self, conn: Any) -> None:
        if conn:
            conn.idle_since = time.monotonic()
        _watch.get().release()  # from here on, the connection may be another call's
        super()._put_conn(conn)


class _TlsPool(_Pool, urllib3.HTTPSConnectionPool):
    ConnectionCls = _WatchedTls


class _Session(requests.Session):
    @override
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when told not to follow a redirect, requests would read its whole body."""


def pooled_session(ca_bundle: Path | None = None) -> requests.Session:
    """One session serves every `Fetcher`, so it must remember nothing of any call."""
    session = _Session()
    session.trust_env = False  # neither a proxy nor a .netrc may see or replace the token
    session.verify = str(ca_bundle) if ca_bundle else True
    session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    adapter = HTTPAdapter(pool_connections=32, pool_maxsize=256)
    adapter.poolmanager.pool_classes_by_scheme = {"http": _Pool, "https": _TlsPool}
    for scheme in ("http://", "https://"):
        session.mount(scheme, adapter)
    return session


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds, whether it came as such or as a date."""
    try:
        return urllib3.Retry().parse_retry_after(headers["Retry-After"])
    except KeyError, ValueError, OverflowError, urllib3.exceptions.InvalidHeader:
        return None


class Fetcher:
    """Several threads may share one. It follows no redirect, so its headers go only where they are sent."""

    def __init__(self, session: requests.Session, headers: Mapping[str, str], seconds: float, most_bytes: int) -> None:
        self._session = session
        self._headers = dict(headers)
        self._deadline = time.monotonic() + seconds
        self._bytes_left = most_bytes
        self._counting = threading.Lock()
        self._watch = _Watch()

    @property
    def seconds_left(self) -> float:
        return max(0, self._deadline - time.monotonic())

    def abort(self) -> None:
        """Free every thread that still waits for an answer."""
        self._deadline = 0
        self._watch.shut_all()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """For a thread that fetches for itself, and so has no other to abort it at the deadline."""
        watchdog = threading.Timer(self.seconds_left, self.abort)
        watchdog.start()
        try:
            yield
        finally:
            watchdog.cancel()

    def get(self, url: str) -> bytes:
        """Sent again if the server closed a kept connection just then, or asks for a wait that there is time for."""
        try:
            reply = self.send(url)
        except _NoReplyError:
            reply = self.send(url)
        wait = retry_after(reply.headers) if reply.status in _BUSY else None
        if wait is not None and wait < self.seconds_left / 2:
            self._watch.over.wait(wait)
            reply = self.send(url)
        if reply.status != HTTPStatus.OK:
            raise FetchError(f"the server answered {reply.status}", reply.status)
        return reply.body

    def send(self, url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None) -> Reply:
        """A POST where there is a body. Any status is a reply, and the body of a failed GET is left unread."""
        if not (seconds := self.seconds_left):
            raise FetchError(TIMED_OUT)
        _watch.set(self._watch)
        try:
            with self._session.request(
                "GET" if body is None else "POST",
                url,
                data=body,
                headers={**self._headers, **(headers or {})},
                timeout=seconds,
                stream=True,
                allow_redirects=False,
            ) as response:
                is_wanted = body is not None or response.status_code == HTTPStatus.OK
                return Reply(response.status_code, response.headers, self._body(response) if is_wanted else b"")
        except requests.Timeout, urllib3.exceptions.TimeoutError:
            raise FetchError(TIMED_OUT) from None
        except requests.exceptions.SSLError:
            raise FetchError("the server's certificate is not trusted") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            kind = _NoReplyError if isinstance(error, requests.ConnectionError) else FetchError
            raise kind("the connection failed" if self.seconds_left else TIMED_OUT) from None

    def _body(self, response: requests.Response) -> bytes:
        chunks: list[bytes] = []
        while chunk := response.raw.read1(_CHUNK, decode_content=True):
            with self._counting:
                if len(chunk) > self._bytes_left:
                    self._bytes_left += sum(map(len, chunks))  # dropped, so the call's other reads may have the room
                    raise FetchError("the answer is too large")
                self._bytes_left -= len(chunk)
            chunks.append(chunk)
            if not self.seconds_left:
                raise FetchError(TIMED_OUT)
        return b"".join(chunks)
