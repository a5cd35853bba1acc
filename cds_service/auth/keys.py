"""An EHR's public keys, from its file or its URL. Both follow a rotation without a restart."""

import json
import logging
import math
import threading
import time
from pathlib import Path
from typing import Protocol

import requests
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from cds_service.fetching import Fetcher, FetchError
from cds_service.limits import MEGABYTE
from cds_service.settings import Ehr

FRESH_SECONDS = 300
STALE_SECONDS = 3600
"""While the URL is down, the last keys serve this long. After that a withdrawn key could still be among them."""

_BETWEEN_FETCHES = 1
_FETCH_SECONDS = 2

_log = logging.getLogger(__name__)


class KeysUnavailableError(Exception):
    pass


class Keys(Protocol):
    def current(self, kid: str | None = None) -> KeySet:
        """`kid` is the key that is wanted. Raises `KeysUnavailableError`."""


def keys_of(ehr: Ehr, session: requests.Session) -> Keys:
    return _FileKeys(ehr.jwks_file) if ehr.jwks_file else UrlKeys(ehr.jwks_url or "", session)


def _parsed(document: bytes) -> KeySet:
    try:
        return KeySet.import_key_set(json.loads(document))
    except JoseError, ValueError, TypeError, LookupError, AttributeError, RecursionError:
        raise KeysUnavailableError('it is not a JSON Web Key Set, which looks like {"keys": [...]}') from None


class _FileKeys:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._cached: tuple[bytes, KeySet] | None = None

    def current(self, kid: str | None = None) -> KeySet:
        try:
            document = self._path.read_bytes()
        except OSError as error:
            raise KeysUnavailableError(f"{self._path}: {error.strerror}") from None
        if (cached := self._cached) is None or cached[0] != document:
            cached = self._cached = document, _parsed(document)
        return cached[1]


class UrlKeys:
    def __init__(self, url: str, session: requests.Session) -> None:
        self._url = url
        self._session = session
        self._lock = threading.Lock()
        self._keys: KeySet | None = None
        self._fetched = self._tried = -math.inf
        self._failure: str | None = None

    def current(self, kid: str | None = None) -> KeySet:
        # Waiting for another's fetch holds a thread, so only a call that may gain by it does.
        may_wait = not (self._holds(kid) or self._failure)
        if self._is_due(kid) and self._lock.acquire(timeout=_FETCH_SECONDS if may_wait else 0):
            try:
                if self._is_due(kid):
                    self._refresh()
            finally:
                self._lock.release()
        if self._keys is None or time.monotonic() - self._fetched > STALE_SECONDS:
            raise KeysUnavailableError(self._failure or "they have not been fetched")
        return self._keys

    def _holds(self, kid: str | None) -> bool:
        return self._keys is not None and (kid is None or any(key.kid == kid for key in self._keys.keys))

    def _is_due(self, kid: str | None) -> bool:
        """Anyone can send a token with an unknown `kid`, so that may cause only so many fetches."""
        now = time.monotonic()
        return now - self._tried >= _BETWEEN_FETCHES and (now - self._fetched > FRESH_SECONDS or not self._holds(kid))

    def _refresh(self) -> None:
        is_first = self._keys is None
        fetcher = Fetcher(self._session, {"Accept": "application/json"}, _FETCH_SECONDS, MEGABYTE)
        try:
            with fetcher.watched():
                self._keys, self._fetched = _parsed(fetcher.get(self._url)), time.monotonic()
            self._failure, self._tried = None, -math.inf if is_first else self._fetched
        except (FetchError, KeysUnavailableError) as error:
            self._failure, self._tried = str(error), time.monotonic()
            _log.warning("an EHR's keys could not be fetched", extra={"facts": {"cause": self._failure}})
