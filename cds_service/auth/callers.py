"""Tell who is calling, and which FHIR servers that caller may send us to."""

import json
import math
import time
from collections.abc import Collection
from typing import Any, NamedTuple, Protocol

import requests
from joserfc import jws, jwt
from joserfc.errors import ClaimError, JoseError
from urllib3.util import Url, parse_url
from werkzeug.exceptions import Forbidden

from cds_service.addresses import is_loopback, is_same, parse_address
from cds_service.auth import MALFORMED
from cds_service.auth.keys import Keys, KeysUnavailableError, keys_of
from cds_service.settings import Settings
from cds_service.storage.store import Store
from risk_scores.errors import InputError

ALGORITHMS = ("ES384", "RS384", "ES256", "RS256")

CLOCK_SKEW = 60
"""Seconds by which a token may seem to come from the future. None is allowed past its expiry."""

_LONGEST_TOKEN = 16_384


EXAMPLE_SETTINGS = """\
public_url = "https://cds.example.org"

[[ehr]]
issuer = "https://ehr.example.org"
jwks_file = "ehr-keys.json"    # or jwks_url
fhir_servers = ["https://ehr.example.org/fhir"]"""


class NotAuthenticatedError(Exception):
    """The message is for the log alone, and holds nothing of the token."""


class Caller(NamedTuple):
    issuer: str
    fhir_servers: tuple[Url, ...] | None
    """None for a caller who is not authenticated."""

    def fhir_server(self, address: str | None) -> Url | None:
        """Where to read the chart, if anywhere."""
        if address is None:
            return None
        url = parse_address(address)
        if self.fhir_servers is None:
            return url if url and is_loopback(url.host) else None
        if listed := next((one for one in self.fhir_servers if url and is_same(url, one)), None):
            return listed
        raise Forbidden("`fhirServer` is not one of the fhir_servers that are set for this issuer.")


class Doorkeeper(Protocol):
    @property
    def issuers(self) -> Collection[str]: ...

    def admit(self, authorization: str | None, *paths: str) -> Caller:
        """`paths` are those that the token's audience may name."""


class OpenDoor:
    """For `--no-auth`."""

    issuers = ("(unsigned)",)

    def admit(self, authorization: str | None, *paths: str) -> Caller:
        return Caller(self.issuers[0], None)


def require_ehrs(settings: Settings) -> None:
    if not (settings.ehr and settings.public_url):
        lacking = "no public_url" if settings.ehr else "no [[ehr]]"
        raise InputError(
            f"The settings have {lacking}, so no call could be verified. Write this in a file, with your own "
            f"addresses, and pass it with --config:\n\n{EXAMPLE_SETTINGS}\n\nTo try things out, use --no-auth."
        )


class _Registry(jws.JWSRegistry):
    max_header_length = _LONGEST_TOKEN  # room for a certificate chain


SIGNATURES = _Registry(algorithms=ALGORITHMS, strict_check_header=False)


class TokenCheck:
    """Verifies the CDS Hooks JWT. Keys come from the settings alone: a token's own `jku` or `jwk` is never used."""

    def __init__(self, settings: Settings, session: requests.Session, store: Store) -> None:
        require_ehrs(settings)
        self._public_url = (settings.public_url or "").rstrip("/")
        self._store = store
        self._known: dict[str, tuple[Caller, Keys]] = {
            ehr.issuer: (Caller(ehr.issuer, tuple(map(parse_url, ehr.fhir_servers))), keys_of(ehr, session))
            for ehr in settings.ehr
            if ehr.calls_hooks
        }

    @property
    def issuers(self) -> Collection[str]:
        return self._known.keys()

    def admit(self, authorization: str | None, *paths: str) -> Caller:
        """Raises `NotAuthenticatedError`, or `StorageError` where a replay cannot be ruled out."""
        scheme, _, token = (authorization or "").partition(" ")
        if scheme.casefold() != "bearer" or not 0 < len(token) <= _LONGEST_TOKEN:
            raise NotAuthenticatedError("there is no bearer token")
        try:
            caller, claims = self._verified(token.strip())
            self._check(claims, [self._public_url + path for path in paths])
        except KeysUnavailableError as error:
            raise NotAuthenticatedError(f"the issuer's keys are not available: {error}") from None
        except ClaimError as error:
            raise NotAuthenticatedError(f"{error.error}: {error.claim}") from None
        except JoseError as error:
            raise NotAuthenticatedError(error.error or "the token is not valid") from None
        except MALFORMED:
            raise NotAuthenticatedError("the token is malformed") from None
        if not self._store.use_token(caller.issuer, claims["jti"], claims["exp"]):
            raise NotAuthenticatedError("its jti has been used before")
        return caller

    def _verified(self, token: str) -> tuple[Caller, dict[str, Any]]:
        signed = jws.extract_compact(token.encode(), registry=SIGNATURES)
        claims, header = json.loads(signed.payload), signed.headers()
        if claims.get("iss") not in self._known:
            raise NotAuthenticatedError("its iss is not a listed issuer")
        if header["alg"] not in ALGORITHMS:
            raise NotAuthenticatedError(f"its alg is not one of {', '.join(ALGORITHMS)}")
        if header.get("typ", "JWT").upper() != "JWT":
            raise NotAuthenticatedError("its typ is not JWT")
        caller, keys = self._known[claims["iss"]]
        if not jws.validate_compact(signed, keys.current(header.get("kid")), registry=SIGNATURES):
            raise NotAuthenticatedError("its signature does not verify")
        return caller, claims

    def _check(self, claims: dict[str, Any], audiences: list[str]) -> None:
        essential: jwt.ClaimsOption = {"essential": True}
        audience: jwt.ClaimsOption = {"essential": True, "values": [*audiences]}
        jwt.JWTClaimsRegistry(leeway=CLOCK_SKEW, aud=audience, exp=essential, iat=essential, jti=essential).validate(
            claims
        )
        if not (math.isfinite(claims["exp"]) and claims["exp"] > time.time()):
            raise NotAuthenticatedError("it has expired (exp)")
        if not (isinstance(claims["jti"], str) and claims["jti"]):
            raise NotAuthenticatedError("its jti is not text")
