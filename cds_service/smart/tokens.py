"""A session's tokens, and a FHIR client that renews them."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Self, override

import msgspec
import requests
from urllib3.util import Url

from cds_service.fetching import Reply
from cds_service.fhir_client import FhirClient
from cds_service.smart.oauth import TokenAnswer
from cds_service.smart.refusals import Refusal, RefusedError

_MARGIN_SECONDS = 30


class Tokens(msgspec.Struct, frozen=True):
    access: str
    refresh: str | None
    issued_at: float
    lifetime: float | None

    @classmethod
    def of(cls, answer: TokenAnswer, before: Self | None = None) -> Self:
        """The answer to a refresh may hold nothing but the new access token."""
        refresh = answer.refresh_token or (before.refresh if before else None)
        return cls(answer.access_token, refresh, time.time(), answer.expires_in)

    @property
    def seconds_left(self) -> float:
        return math.inf if self.lifetime is None else self.issued_at + self.lifetime - time.time()

    @property
    def is_due(self) -> bool:
        """Early enough that it does not lapse while a chart is being read."""
        return self.seconds_left <= min(_MARGIN_SECONDS, (self.lifetime or 0) / 2)

    def __repr__(self) -> str:
        return "Tokens(...)"


class RenewingClient(FhirClient):
    """A token may lapse unannounced. The first 401 renews it, and the request is sent again.

    Some servers answer 401 for a type that is out of scope, so only the Patient's shows that access has ended.
    """

    def __init__(
        self, http: requests.Session, base: Url, token: str, seconds: float, renew: Callable[[], str | None]
    ) -> None:
        super().__init__(http, base, None, seconds)
        self._token = token
        self._renew: Callable[[], str | None] | None = renew
        self._renewing = threading.Lock()

    @override
    def send(self, url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None) -> Reply:
        token = self._token
        reply = super().send(url, body, {**(headers or {}), "Authorization": f"Bearer {token}"})
        if reply.status != HTTPStatus.UNAUTHORIZED:
            return reply
        with self._renewing:
            if self._renew:
                self._token, self._renew = self._renew() or token, None
        if self._token != token:
            return self.send(url, body, headers)
        if url.startswith(f"{self._root}Patient/"):
            raise RefusedError(Refusal.ACCESS_LAPSED, "the FHIR server no longer takes the token")
        return reply
