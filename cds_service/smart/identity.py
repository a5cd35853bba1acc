"""Who launched the app, by the EHR's signed `id_token`."""

import json
import re
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

import msgspec
import requests
from authlib.oidc.core import CodeIDToken
from joserfc import jws
from joserfc.errors import ClaimError, JoseError

from cds_service.auth import MALFORMED
from cds_service.auth.callers import CLOCK_SKEW, SIGNATURES
from cds_service.auth.keys import KeysUnavailableError, UrlKeys
from cds_service.auth.users import is_patient_or_related
from cds_service.fetching import FetchError
from cds_service.fhir_client import FhirClient
from cds_service.smart.oauth import OAuth, TokenAnswer
from cds_service.smart.refusals import Refusal, RefusedError
from cds_service.smart.registrations import Registration
from fhir_mapping.evidence import tidy
from fhir_mapping.reader import UNDECODABLE
from fhir_mapping.resources import Reference
from risk_scores.assessment import Json

_NAME_SECONDS = 2
_USER = re.compile(r"(?:\A|/)((?:Practitioner|PractitionerRole|Person)/\w[\w.:~+=@-]*)(?:/_history/[^/]+)?\Z")


class User(NamedTuple):
    reference: str | None = None
    name: str | None = None


class _OpenIdConfiguration(msgspec.Struct):
    jwks_uri: str


class HumanName(msgspec.Struct):
    use: str | None = None
    text: str | None = None
    prefix: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    family: str = ""

    @property
    def written(self) -> str:
        return self.text or " ".join((*self.prefix, *self.given, self.family))


class _Named(msgspec.Struct):
    name: tuple[HumanName, ...] = ()
    practitioner: Reference | None = None


class Identities:
    def __init__(self, oauth: OAuth, http: requests.Session) -> None:
        self._oauth = oauth
        self._http = http
        self._keys_at = lru_cache(maxsize=256)(partial(UrlKeys, session=http))

    def user(self, registration: Registration, answer: TokenAnswer) -> User:
        """No `id_token` is no user. One that does not verify ends the launch, since it might name a patient."""
        claims = self._verified(registration, answer.id_token) if answer.id_token else {}
        # `profile` is SMART 1's name for the claim. Some servers put it beside the token instead.
        named = [str(one) for one in (claims.get("fhirUser"), claims.get("profile"), answer.fhir_user) if one]
        if any(map(is_patient_or_related, named)):
            raise RefusedError(Refusal.NOT_A_CLINICIAN)
        reference = next((found[1] for one in named if (found := _USER.search(one))), None)
        name = claims["name"] if isinstance(claims.get("name"), str) else None
        if reference and not name:
            name = _name_of(reference, FhirClient(self._http, registration.base, answer.access_token, _NAME_SECONDS))
        return User(reference, tidy(name))

    def _verified(self, registration: Registration, id_token: str) -> Json:
        base, configuration = registration.base, self._oauth.configuration(registration.base)
        try:
            signed = jws.extract_compact(id_token.encode(), registry=SIGNATURES)
            claims, header = json.loads(signed.payload), signed.headers()
            # Before SMART 2.1 only the token named its issuer. It came from the token endpoint, and not the browser.
            issuer = configuration.issuer or claims["iss"]
            discovery = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
            jwks_uri = configuration.jwks_uri or self._oauth.document(base, discovery, _OpenIdConfiguration).jwks_uri
            keys = self._keys_at(self._oauth.endpoint(base, jwks_uri)).current(header.get("kid"))
            if jws.validate_compact(signed, keys, registry=SIGNATURES):
                expected = {"client_id": registration.client.client_id}
                CodeIDToken(claims, header, {"iss": {"value": issuer}}, expected).validate(leeway=CLOCK_SKEW)
                return dict(claims)
            cause = "its signature does not verify"
        except KeysUnavailableError as error:
            cause = f"its issuer's keys are not available: {error}"
        except ClaimError as error:
            cause = f"{error.error}: {error.claim}"
        except JoseError as error:
            cause = error.error
        except MALFORMED:
            cause = "it is malformed"
        raise RefusedError(Refusal.EHR_FAILED, f"the id_token was refused: {cause}")


def _name_of(reference: str, client: FhirClient) -> str | None:
    """The scope `fhirUser` allows this read. A name is only a courtesy, so the launch goes on without one."""
    with suppress(FetchError, *UNDECODABLE), client.watched():
        user = msgspec.json.decode(client.read(reference), type=_Named)
        names = (one.written for one in user.name)
        return next(names, user.practitioner.display if user.practitioner else None)
    return None
