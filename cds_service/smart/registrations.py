"""The FHIR servers that may launch the app, and who we are to each."""

from collections.abc import Sequence
from typing import NamedTuple

import flask
from authlib.oauth2 import ClientAuth
from urllib3.util import Url, parse_url

from cds_service.addresses import is_loopback, is_same, origin_of, parse_address
from cds_service.auth.callers import OpenDoor
from cds_service.auth.signing import SigningKey
from cds_service.settings import Ehr, Settings
from cds_service.smart.refusals import Refusal, RefusedError
from risk_scores.assessment import Json

_UNLISTED = Ehr(issuer=OpenDoor.issuers[0], fhir_servers=("http://localhost",), smart_client_id="periop")
"""Who we are, under `--no-auth`, to a server on loopback that the settings do not list."""

_LOOPBACK_ORIGINS = ("http://localhost:*", "http://*.localhost:*", "http://127.0.0.1:*")


class Registration(NamedTuple):
    issuer: str
    """As that EHR's hook calls are recorded."""

    base: Url
    client: ClientAuth
    scopes: str | None


class Registrations:
    def __init__(self, settings: Settings, *, no_auth: bool) -> None:
        """Raises `InputError` for a key file that cannot be used."""
        self._no_auth = no_auth
        self._ehrs = [ehr for ehr in settings.ehr if ehr.launches_app]
        self._keys = {
            ehr.issuer: SigningKey(ehr.smart_key_file, ehr.smart_key_id) for ehr in self._ehrs if ehr.smart_key_file
        }

    def of(self, address: str) -> Registration:
        """Anyone can write a launch URL, so nothing is fetched from its `iss` before this has passed it."""
        if url := parse_address(address):
            listed = ((ehr, base) for ehr in self._ehrs for base in map(parse_url, ehr.fhir_servers))
            ehr, base = next((one for one in listed if is_same(one[1], url)), (None, url))
            if self._no_auth and is_loopback(base.host):
                return self._registration(_UNLISTED.issuer, ehr or _UNLISTED, base)
            if ehr and not self._no_auth:
                return self._registration(ehr.issuer, ehr, base)
        allowed = "on loopback" if self._no_auth else "among the fhir_servers of an [[ehr]] with a smart_client_id"
        raise RefusedError(Refusal.NOT_SET_UP, f"the launch's iss is not {allowed}")

    def _registration(self, issuer: str, ehr: Ehr, base: Url) -> Registration:
        assert ehr.smart_client_id
        if ehr.smart_key_file:
            client = self._keys[ehr.issuer].client_auth(ehr.smart_client_id)
        elif ehr.smart_client_secret:
            client = ClientAuth(ehr.smart_client_id, ehr.smart_client_secret.get_secret_value(), "client_secret_basic")
        else:
            client = ClientAuth(ehr.smart_client_id, None, "none")
        return Registration(issuer, base._replace(query=None, fragment=None), client, ehr.smart_scopes)

    def public_keys(self) -> list[Json]:
        """Each once, since SMART has a server refuse an assertion whose `kid` matches several."""
        return list({repr(one.public): one.public for one in self._keys.values()}.values())

    def frame_origins(self) -> list[str]:
        ehrs = [_UNLISTED, *self._ehrs] if self._no_auth else self._ehrs
        return list(dict.fromkeys(origin for ehr in ehrs for origin in frame_origins(ehr)))


def frame_origins(ehr: Ehr) -> Sequence[str]:
    """Those that are set, or else the EHR's own. One on loopback may show its pages on any port."""
    own = [url for url in map(parse_address, (ehr.issuer, *ehr.fhir_servers)) if url]
    local = _LOOPBACK_ORIGINS if any(is_loopback(url.host) for url in own) else ()
    return ehr.smart_frame_origins or list(dict.fromkeys([*(origin_of(url.url) for url in own), *local]))


def launch_url(settings: Settings, issuer: str) -> str | None:
    """For the `smart` link on a card to this issuer, or None where no app is set up for it."""
    is_set_up = issuer == _UNLISTED.issuer or any(ehr.issuer == issuer and ehr.launches_app for ehr in settings.ehr)
    root = public_root(settings) if is_set_up else None
    return root and f"{root}/smart/launch"


def public_root(settings: Settings) -> str | None:
    """With no `public_url`, as under `--no-auth`, it is the loopback address that is being called."""
    if settings.public_url:
        return settings.public_url.rstrip("/")
    url = parse_address(flask.request.host_url) if flask.has_request_context() else None
    return origin_of(url.url) if url and is_loopback(url.host) else None
