"""The OAuth side of a launch. Authlib words each request, and our `Fetcher` sends it under a deadline."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from http import HTTPStatus
from typing import Annotated
from urllib.parse import urljoin

import msgspec
import requests
from authlib.oauth2.client import DEFAULT_HEADERS
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from urllib3.util import Url, parse_url

from cds_service.addresses import checked_address, is_loopback
from cds_service.auth.keys import FRESH_SECONDS
from cds_service.fetching import Fetcher, FetchError
from cds_service.limits import MEGABYTE
from cds_service.smart.refusals import Refusal, RefusedError
from cds_service.smart.registrations import Registration
from fhir_mapping.reader import UNDECODABLE

REQUEST_SECONDS = 10

_REFUSING = frozenset({HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN})
_STANDARD_ERRORS = frozenset(
    {"access_denied", "server_error", "temporarily_unavailable", "login_required", "unauthorized_client"}
    | {f"invalid_{what}" for what in ("request", "client", "grant", "scope")}
    | {f"unsupported_{what}_type" for what in ("grant", "response")}
)


class Configuration(msgspec.Struct):
    """A server's `.well-known/smart-configuration`."""

    authorization_endpoint: str
    token_endpoint: str
    issuer: str | None = None
    jwks_uri: str | None = None
    capabilities: list[str] | None = None
    authorization_response_iss_parameter_supported: bool | None = None


class TokenAnswer(msgspec.Struct):
    access_token: Annotated[str, msgspec.Meta(pattern=r"\A[!-~]+\Z")]
    expires_in: float | None = None
    scope: str | None = None
    refresh_token: str | None = None
    id_token: str | None = None
    patient: str | None = None
    encounter: str | None = None
    need_patient_banner: bool | None = None
    app_context: str | None = msgspec.field(default=None, name="appContext")
    fhir_user: str | None = msgspec.field(default=None, name="fhirUser")

    def __repr__(self) -> str:
        return "TokenAnswer(...)"


class _Failure(msgspec.Struct):
    error: str


class OAuth:
    """Its methods raise `RefusedError`: `DENIED` where the EHR said no, and otherwise `EHR_FAILED`."""

    def __init__(self, http: requests.Session, *, loopback_only: bool) -> None:
        self._http = http
        self._loopback_only = loopback_only
        self._remembered = lru_cache(maxsize=256)(self._fetch)

    def document[T](self, base: Url, address: str, shape: type[T]) -> T:
        """Fetched once in five minutes, however many launches ask."""
        body = self._remembered(self.endpoint(base, address), time.monotonic() // FRESH_SECONDS)
        return _decoded(body, shape, "its configuration")

    def configuration(self, base: Url) -> Configuration:
        return self.document(base, ".well-known/smart-configuration", Configuration)

    def endpoint(self, base: Url, address: str) -> str:
        """A server elsewhere may not send us to this machine, nor any server to plain http."""
        with suppress(ValueError):
            url = checked_address(urljoin(f"{base.url.rstrip('/')}/", address))
            if is_loopback(base.host) if is_loopback(parse_url(url).host) else not self._loopback_only:
                return url
        raise RefusedError(Refusal.EHR_FAILED, "its configuration names an address that we may not call")

    def authorization_url(
        self, registration: Registration, scopes: Collection[str], verifier: str, **parameters: str | None
    ) -> str:
        url = self.endpoint(registration.base, self.configuration(registration.base).authorization_endpoint)
        pkce = {"code_challenge": create_s256_code_challenge(verifier), "code_challenge_method": "S256"}
        client_id = registration.client.client_id or ""
        return prepare_grant_uri(url, client_id, "code", scope=" ".join(scopes), **pkce, **parameters)

    def token(self, registration: Registration, grant_type: str, **parameters: str) -> TokenAnswer:
        url = self.endpoint(registration.base, self.configuration(registration.base).token_endpoint)
        form = prepare_token_request(grant_type, **parameters)
        url, headers, form = registration.client.prepare("POST", url, dict(DEFAULT_HEADERS), form)
        with self._reaching("its token endpoint") as fetcher:
            reply = fetcher.send(url, form.encode(), headers)
        if reply.status == HTTPStatus.OK:
            return _decoded(reply.body, TokenAnswer, "its token")
        error = None
        with suppress(*UNDECODABLE):
            error = msgspec.json.decode(reply.body, type=_Failure).error
        refusal = Refusal.DENIED if reply.status in _REFUSING else Refusal.EHR_FAILED
        raise RefusedError(refusal, f"its token endpoint answered {reply.status}, with {error_name(error)}")

    def _fetch(self, url: str, _period: float) -> bytes:
        with self._reaching("its configuration") as fetcher:
            return fetcher.get(url)

    @contextmanager
    def _reaching(self, what: str) -> Iterator[Fetcher]:
        fetcher = Fetcher(self._http, {"Accept": "application/json"}, REQUEST_SECONDS, MEGABYTE)
        try:
            with fetcher.watched():
                yield fetcher
        except FetchError as error:
            raise RefusedError(Refusal.EHR_FAILED, f"{what} could not be reached: {error}") from None


def error_name(error: str | None) -> str:
    """Any other text is the sender's own, and is neither shown nor logged."""
    return f"the error {error}" if error in _STANDARD_ERRORS else "no standard error"


def _decoded[T](body: bytes, shape: type[T], what: str) -> T:
    try:
        return msgspec.json.decode(body, type=shape, strict=False)  # some servers put numbers in quotes
    except UNDECODABLE:
        raise RefusedError(Refusal.EHR_FAILED, f"{what} is not as SMART App Launch requires") from None
