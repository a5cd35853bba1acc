"""SMART Backend Services: access tokens for a signed assertion, as often as they lapse."""

import math
import re
import threading
import time
from collections.abc import Sequence
from typing import Annotated, NamedTuple
from urllib.parse import parse_qsl, urlencode

import msgspec

from cds_service.auth.signing import SigningKey
from cds_service.export.transport import RefusalError, TransferError, Transport, decoded, resolved

NOT_GRANTED = "the server did not grant access to it"

_JSON = {"Accept": "application/json"}
_SHARE_OF_LIFE_USED = 0.8
_READING_SCOPE = re.compile(r"system/(?P<type>\w+|\*)\.(?:read|\*|c?ru?d?s?)(?P<filter>\?.*)?")
_ADVICE = {
    b"invalid_client": "it does not know this client id and key",
    b"invalid_scope": "it refuses the scopes; see --scope and --without",
    b"unauthorized_client": "this client is not registered for backend services",
}


class Client(NamedTuple):
    id: str
    key: SigningKey
    token_url: str | None = None
    scope: str | None = None


class _Configuration(msgspec.Struct):
    token_endpoint: str
    capabilities: list[str] = []


class _Grant(msgspec.Struct):
    access_token: Annotated[str, msgspec.Meta(pattern=r"\A[!-~]+\Z")]
    expires_in: float = 300
    scope: str | None = None


class BackendTokens:
    def __init__(self, transport: Transport, client: Client, types: Sequence[str]) -> None:
        self._transport = transport
        self._client = client
        self._types = types
        self._lock = threading.Lock()
        self._grant, self._renew_at = _Grant(""), -math.inf
        found = _Configuration(client.token_url) if client.token_url else transport.persist(self._discover)
        self._url = resolved(f"{transport.server}/", found.token_endpoint)
        rights = "rs" if "permission-v2" in found.capabilities else "read"
        self._scope = client.scope or " ".join(f"system/{name}.{rights}" for name in types)

    def current(self) -> str:
        with self._lock:
            if (now := time.monotonic()) >= self._renew_at:
                self._grant = self._fetch()
                self._renew_at = now + _SHARE_OF_LIFE_USED * self._grant.expires_in
            return self._grant.access_token

    def discard(self, token: str) -> None:
        with self._lock:
            if token == self._grant.access_token:
                self._renew_at = -math.inf

    def not_granted(self) -> dict[str, str]:
        """A server leaves out in silence what the token does not cover, and that must not pass for empty."""
        self._transport.persist(self.current)
        scopes = [
            found for one in (self._grant.scope or self._scope).split() if (found := _READING_SCOPE.fullmatch(one))
        ]
        whole = {one["type"] for one in scopes if not one["filter"]}
        some = {one["type"] for one in scopes}
        if not scopes or "*" in whole:  # a vendor's own words for scopes tell us nothing
            return {}
        return {
            name: "the server granted access to only some" if some & {name, "*"} else NOT_GRANTED
            for name in self._types
            if name not in whole
        }

    def _discover(self) -> _Configuration:
        url = f"{self._transport.server}/.well-known/smart-configuration"
        try:
            return self._transport.ask(url, lambda one: decoded(one, _Configuration, "a SMART configuration"), _JSON)
        except TransferError as error:
            cause = f"the token endpoint was not found, as {error}; --token-url can name it"
            raise TransferError(cause, may_pass=error.may_pass) from None

    def _fetch(self) -> _Grant:
        asked = urlencode({"grant_type": "client_credentials", "scope": self._scope})
        _, _, signed = self._client.key.client_auth(self._client.id).prepare("POST", self._url, {}, asked)
        form = dict(parse_qsl(signed))
        try:
            return self._transport.ask(
                self._url,
                lambda one: decoded(one, _Grant, "a token"),
                _JSON,
                method="POST",
                form=form,
                with_token=False,
            )
        except RefusalError as refusal:
            cause = next((advice for code, advice in _ADVICE.items() if code in refusal.body), str(refusal))
            raise TransferError(f"the server gave no token: {cause}", may_pass=refusal.may_pass) from None
