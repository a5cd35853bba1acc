"""The two steps of a launch: to the EHR's authorisation server, and back.

A launch under way lives in its cookie and not in the database, so strangers' launches leave nothing behind.
"""

import secrets
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress

import flask
import msgspec
from werkzeug import Response

from cds_service.hooks.request import Context
from cds_service.settings import Settings
from cds_service.smart.cookies import Cookies
from cds_service.smart.identity import Identities
from cds_service.smart.oauth import OAuth, TokenAnswer, error_name
from cds_service.smart.refusals import Refusal, RefusedError
from cds_service.smart.registrations import Registration, Registrations, public_root
from cds_service.smart.scopes import wanted_scopes
from cds_service.smart.sealing import Seal
from cds_service.smart.sessions import Launched, Sessions
from cds_service.storage.leases import Leases
from cds_service.storage.store import digest

LAUNCH_SECONDS = 600


class _Pending(msgspec.Struct, array_like=True):
    fhir_base: str
    verifier: str
    expires_at: float


class LaunchRoutes:
    def __init__(
        self,
        settings: Settings,
        registrations: Registrations,
        oauth: OAuth,
        identities: Identities,
        sessions: Sessions,
        seal: Seal,
        leases: Leases,
    ) -> None:
        self._settings = settings
        self._registrations = registrations
        self._oauth = oauth
        self._identities = identities
        self._sessions = sessions
        self._seal = seal.derive("launches")
        self._leases = leases
        self._cookies = Cookies(settings)

    def register(self, blueprint: flask.Blueprint) -> None:
        blueprint.get("/launch")(self.launch)
        blueprint.get("/callback")(self.callback)

    def launch(self) -> Response:
        iss, launch = (flask.request.args.get(name) or None for name in ("iss", "launch"))
        if iss is None:
            raise RefusedError(
                Refusal.NO_EHR_NAMED, "the address has no iss parameter, which is the FHIR server's base URL"
            )
        registration = self._registration(iss)
        state, verifier = secrets.token_urlsafe(), secrets.token_urlsafe(48)
        scopes = ["launch" if launch else "launch/patient", *self._scopes(registration)]
        parameters = {"redirect_uri": self._redirect_uri(), "state": state, "aud": iss, "launch": launch}
        response = flask.redirect(self._oauth.authorization_url(registration, scopes, verifier, **parameters))
        pending = _Pending(registration.base.url, verifier, time.time() + LAUNCH_SECONDS)
        sealed = self._seal.derive(state).close(msgspec.json.encode(pending))
        self._set_cookie(response, state, urlsafe_b64encode(sealed).decode().rstrip("="), LAUNCH_SECONDS)
        return response

    def callback(self) -> Response:
        state = flask.request.args.get("state", "")
        pending, used = self._pending(state), digest("state", state)
        flask.after_this_request(lambda response: self._set_cookie(response, state, "", 0))
        if not self._leases.take(used, 2 * LAUNCH_SECONDS):
            raise RefusedError(Refusal.LAUNCH_OVER, "its state has been used")
        try:
            return self._complete(pending)
        except RefusedError:
            self._leases.release(used)  # its cookie goes all the same
            raise

    def _complete(self, pending: _Pending) -> Response:
        registration, given = self._registration(pending.fhir_base), flask.request.args
        if "error" in given or not given.get("code"):
            raise RefusedError(Refusal.DENIED, f"it sent no code, and {error_name(given.get('error'))}")
        server = self._oauth.configuration(registration.base)
        sender = given.get("iss", None if server.authorization_response_iss_parameter_supported else server.issuer)
        if server.issuer and sender not in {server.issuer, pending.fhir_base}:  # RFC 9207
            raise RefusedError(Refusal.EHR_FAILED, "the code came from another authorisation server")
        proof = {"code": given["code"], "code_verifier": pending.verifier, "redirect_uri": self._redirect_uri()}
        answer = self._oauth.token(registration, "authorization_code", **proof)
        user = self._identities.user(registration, answer)
        launched = Launched(
            fhir_base=pending.fhir_base,
            patient=_patient_id(answer),
            encounter=answer.encounter.removeprefix("Encounter/") if answer.encounter else None,
            user=user.reference,
            user_name=user.name,
            app_context=answer.app_context or None,
            needs_banner=answer.need_patient_banner is not False,
            scope=" ".join(self._scopes(registration)) if answer.scope is None else answer.scope,
        )
        return self._sessions.begin(launched, answer)

    def _registration(self, address: str) -> Registration:
        registration = self._registrations.of(address)
        flask.g.facts["issuer"] = registration.issuer
        return registration

    def _scopes(self, registration: Registration) -> list[str]:
        capabilities = self._oauth.configuration(registration.base).capabilities
        return wanted_scopes(self._settings, registration.scopes, capabilities or ())

    def _redirect_uri(self) -> str:
        if (root := public_root(self._settings)) is None:
            raise RefusedError(Refusal.NOT_SET_UP, "with no public_url, the app answers only on loopback")
        return f"{root}/smart/callback"

    def _pending(self, state: str) -> _Pending:
        if (cookie := self._cookies.read(_cookie_name(state))) is None:
            if self._leases.is_held(digest("state", state)):
                raise RefusedError(Refusal.LAUNCH_OVER, "its state has been used")
            raise RefusedError(Refusal.NO_COOKIE, "no cookie came back with this launch")
        with suppress(ValueError):
            if opened := self._seal.derive(state).open(urlsafe_b64decode(f"{cookie}==")):
                pending = msgspec.json.decode(opened, type=_Pending)
                if time.time() < pending.expires_at:
                    return pending
        raise RefusedError(Refusal.LAUNCH_OVER, "its cookie has lapsed, or was made with another session_key")

    def _set_cookie[R: Response](self, response: R, state: str, value: str, seconds: int) -> R:
        self._cookies.write(response, _cookie_name(state), value, flask.url_for("smart.callback"), seconds)
        return response


def _cookie_name(state: str) -> str:
    return f"periop-launch-{digest(state)[:16]}"


def _patient_id(answer: TokenAnswer) -> str:
    try:
        return msgspec.convert({"patientId": answer.patient}, Context).patient_id
    except msgspec.ValidationError:
        raise RefusedError(Refusal.NO_PATIENT, "the token came with no usable patient") from None
