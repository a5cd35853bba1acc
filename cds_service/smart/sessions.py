"""One session for each launch. Its id is in the address and its secret in a cookie, and it takes both to open it."""

import hmac
import secrets
from dataclasses import asdict, dataclass
from http import HTTPStatus

import flask
import msgspec
import requests
from werkzeug import Response

from cds_service.fhir_client import FhirClient
from cds_service.settings import Settings
from cds_service.smart.cookies import Cookies
from cds_service.smart.oauth import REQUEST_SECONDS, OAuth, TokenAnswer
from cds_service.smart.refusals import Refusal, RefusedError
from cds_service.smart.registrations import Registrations
from cds_service.smart.scopes import may_create
from cds_service.smart.sealing import Seal
from cds_service.smart.tokens import RenewingClient, Tokens
from cds_service.storage.store import Store, digest

CSRF_FIELD = "csrf"

_COOKIE = "periop-session"


@dataclass(kw_only=True, repr=False)
class Launched:
    """What the EHR said at the launch. None of it changes afterwards."""

    fhir_base: str
    patient: str
    """A bare id, as is `encounter`."""

    encounter: str | None
    user: str | None
    """A relative reference."""

    user_name: str | None
    app_context: str | None
    needs_banner: bool
    scope: str

    def may_write(self, resource_type: str) -> bool:
        return may_create(self.scope, resource_type)


@dataclass(kw_only=True, repr=False)
class Session(Launched):
    id: str
    issuer: str
    owner: str
    """Of the patient's id, and so of the entries."""

    csrf: str
    """Every form sends it back, in the field `CSRF_FIELD`."""

    kept: bytes | None
    """The page's own state."""

    tokens: Tokens
    seal: Seal


class Sessions:
    """Its methods raise `RefusedError`, which the blueprint shows as a page."""

    def __init__(
        self,
        settings: Settings,
        registrations: Registrations,
        oauth: OAuth,
        http: requests.Session,
        seal: Seal,
        store: Store,
    ) -> None:
        self._settings = settings
        self._cookies = Cookies(settings)
        self._registrations = registrations
        self._oauth = oauth
        self._http = http
        self._seal = seal.derive("sessions")
        self._rows = store.sessions
        self._leases = store.leases

    def begin(self, launched: Launched, answer: TokenAnswer) -> Response:
        """Gives the browser its cookie, and sends it to the session's page."""
        session_id, secret = secrets.token_urlsafe(18), secrets.token_urlsafe()
        seal = self._seal.derive(session_id).derive(secret)
        self._rows.add(digest(session_id), *(_sealed(seal, one) for one in (launched, Tokens.of(answer))))
        response = flask.redirect(_path(session_id), HTTPStatus.SEE_OTHER)
        self._cookies.write(response, _COOKIE, secret, _path(session_id))
        return response

    def open(self, session_id: str) -> Session:
        """For the request under way, which counts as activity."""
        if (secret := self._cookies.read(_COOKIE)) is None:
            raise RefusedError(Refusal.ANOTHER_BROWSER, "the session's cookie was not sent")
        if (row := self._rows.live(digest(session_id))) is None:
            raise RefusedError(Refusal.SESSION_OVER)
        seal = self._seal.derive(session_id).derive(secret)
        launched, tokens = _opened(seal, row.launched, Launched), _opened(seal, row.tokens, Tokens)
        csrf, request = seal.token("csrf"), flask.request
        if request.method not in {"GET", "HEAD"}:
            _check_form(request.form.get(CSRF_FIELD, ""), csrf)
        issuer = flask.g.facts["issuer"] = self._registrations.of(launched.fhir_base).issuer
        self._rows.touch(digest(session_id))
        kept = row.kept and seal.open(row.kept)
        owner = self._settings.owners_of_ids(issuer, launched.fhir_base)[0]
        return Session(
            **asdict(launched),
            id=session_id,
            issuer=issuer,
            owner=owner,
            csrf=csrf,
            kept=kept,
            tokens=tokens,
            seal=seal,
        )

    def keep(self, session: Session, state: bytes) -> None:
        self._rows.change(digest(session.id), kept=session.seal.close(state))
        session.kept = state

    def end(self, session: Session) -> None:
        self._rows.delete(digest(session.id))

    def client(self, session: Session, seconds: float | None = None) -> FhirClient:
        """Its deadline runs from now. Its reads, too, may raise `RefusedError`."""
        if session.tokens.is_due:
            try:
                self._renew(session)
            except RefusedError as error:
                if error.refusal is not Refusal.EHR_FAILED or session.tokens.seconds_left <= 0:
                    raise
        if not session.tokens.refresh and session.tokens.seconds_left <= 0:
            raise self._lapsed(session, "the token has expired, and the EHR gave no refresh token")
        base, token = self._registrations.of(session.fhir_base).base, session.tokens.access
        seconds = seconds or self._settings.fhir_deadline_seconds
        return RenewingClient(self._http, base, token, seconds, lambda: self._renew(session))

    def _renew(self, session: Session) -> str | None:
        """One worker at a time, since a server may take a refresh token only once."""
        key, stale = digest(session.id), session.tokens
        if not stale.refresh:
            return None
        with self._leases.holding(key, 3 * REQUEST_SECONDS):
            if (row := self._rows.live(key)) is None:
                raise RefusedError(Refusal.ACCESS_LAPSED, "the session ended meanwhile")
            session.tokens = _opened(session.seal, row.tokens, Tokens)
            if session.tokens == stale:
                session.tokens = Tokens.of(self._refreshed(session, stale.refresh), stale)
                self._rows.change(key, tokens=_sealed(session.seal, session.tokens))
        return session.tokens.access

    def _refreshed(self, session: Session, refresh_token: str) -> TokenAnswer:
        registration = self._registrations.of(session.fhir_base)
        try:
            answer = self._oauth.token(registration, "refresh_token", refresh_token=refresh_token)
        except RefusedError as error:
            if error.refusal is Refusal.DENIED:
                raise self._lapsed(session, error.cause) from None
            raise
        if answer.patient and answer.patient.removeprefix("Patient/") != session.patient:
            raise self._lapsed(session, "the new token is for another patient")
        return answer

    def _lapsed(self, session: Session, cause: str | None) -> RefusedError:
        self.end(session)
        return RefusedError(Refusal.ACCESS_LAPSED, cause)


def _path(session_id: str) -> str:
    return f"{flask.request.script_root}/smart/app/{session_id}"


def _check_form(sent: str, expected: str) -> None:
    if not hmac.compare_digest(sent.encode(errors="replace"), expected.encode()):
        raise RefusedError(Refusal.FOREIGN_FORM)


def _sealed(seal: Seal, content: object) -> bytes:
    return seal.close(msgspec.json.encode(content))


def _opened[T](seal: Seal, sealed: bytes, shape: type[T]) -> T:
    if (content := seal.open(sealed)) is None:
        raise RefusedError(Refusal.ANOTHER_BROWSER, "the cookie is not this session's, or the session_key differs")
    return msgspec.json.decode(content, type=shape)
