"""The sample EHR's SMART authorisation server, on Authlib. Its one user is always signed in."""

import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast, override

import flask
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2 import OAuth2Error, OAuth2Request
from authlib.oauth2.rfc6749 import AuthorizationCodeMixin, ClientMixin, InvalidRequestError, TokenMixin, grants
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oidc.core import OpenIDToken, UserInfo
from joserfc.jwk import RSAKey
from werkzeug import Response

from cds_service.demo.charting import SamplePatient
from cds_service.demo.records import USER, USER_NAME, Recent, Records
from risk_scores.assessment import Json

CLIENT_ID = "periop"
TOKEN_SECONDS = 300

_GRANT_TYPES = ("authorization_code", "refresh_token")
_CAPABILITIES = (
    "launch-ehr launch-standalone client-public sso-openid-connect context-banner context-ehr-patient "
    "context-ehr-encounter context-standalone-patient permission-online permission-patient permission-v2"
)


class Launch(NamedTuple):
    patient: SamplePatient
    app_context: str | None = None


@dataclass
class Permit(AuthorizationCodeMixin, TokenMixin):
    """What a code or a token stands for."""

    launch: Launch
    scope: str
    redirect_uri: str | None = None
    code_challenge: str | None = None
    code_challenge_method: str = "S256"
    issued: float = field(default_factory=time.time)

    @override
    def get_scope(self) -> str:
        return self.scope

    @override
    def get_redirect_uri(self) -> str | None:
        return self.redirect_uri

    @override
    def check_client(self, client: object) -> bool:
        return True  # there is only one

    @override
    def is_expired(self) -> bool:
        return time.time() > self.issued + TOKEN_SECONDS


@dataclass
class _Client(ClientMixin):
    redirect_uri: str

    @override
    def get_client_id(self) -> str:
        return CLIENT_ID

    @override
    def get_default_redirect_uri(self) -> None:
        """SMART requires it in each request."""

    @override
    def get_allowed_scope(self, scope: str | None) -> str:
        return scope or ""

    @override
    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return redirect_uri == self.redirect_uri

    @override
    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return method == "none"

    @override
    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    @override
    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in _GRANT_TYPES


type _Request = OAuth2Request[_Client, Launch]


class Authority(AuthorizationServer[_Client, Launch]):
    def __init__(self, issuer: str, redirect_uri: str, records: Records) -> None:
        super().__init__()
        self.issuer, self.fhir_url, self.keys_url = issuer, f"{issuer}/fhir", f"{issuer}/keys.json"
        self.key = RSAKey.generate_key(2048, auto_kid=True)
        self.launches = Recent[Launch]()
        self.codes, self.access_tokens, self.refresh_tokens = Recent[Permit](), Recent[Permit](), Recent[Permit]()
        self._client = _Client(redirect_uri)
        self._records = records
        lives = dict.fromkeys(_GRANT_TYPES, TOKEN_SECONDS)
        self.load_config({"OAUTH2_REFRESH_TOKEN_GENERATOR": True, "OAUTH2_TOKEN_EXPIRES_IN": lives})
        self.register_grant(_CodeGrant, [_OnlyS256(), _Identity(issuer)])
        self.register_grant(_RefreshGrant)

    def register(self, app: flask.Flask) -> None:
        app.get("/fhir/.well-known/smart-configuration")(self._configuration)
        app.get("/keys.json", endpoint="keys")(lambda: {"keys": [self.key.as_dict(private=False)]})
        app.get("/authorize")(self._authorize)
        app.post("/token")(self.create_token_response)

    @override
    def query_client(self, client_id: str) -> _Client | None:
        return self._client if client_id == CLIENT_ID else None

    @override
    def resolve_jwks(self) -> RSAKey:
        return self.key

    @override
    def save_token(self, token: Json, request: _Request) -> None:
        """Also adds the launch's context to the answer."""
        launch = cast(Launch, request.user)
        permit = Permit(launch, token.get("scope", ""))
        self.access_tokens.keep(permit, token["access_token"])
        self.refresh_tokens.keep(permit, token["refresh_token"])
        context = {"patient": launch.patient.id, "encounter": launch.patient.encounter_id}
        token.update({name: value for name, value in (context | {"appContext": launch.app_context}).items() if value})

    def _configuration(self) -> Json:
        return {
            "issuer": self.issuer,
            "jwks_uri": self.keys_url,
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": f"{self.issuer}/token",
            "grant_types_supported": _GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "capabilities": _CAPABILITIES.split(),
        }

    def _authorize(self) -> Response | str:
        asked = flask.request.args
        try:
            grant = self.get_consent_grant()
        except OAuth2Error as error:
            return self.handle_error_response(None, error)
        if asked.get("aud") != self.fhir_url:
            return self.create_authorization_response(
                grant=grant, error=InvalidRequestError("'aud' is not our server.")
            )
        if "launch" in asked:
            return self.create_authorization_response(grant=grant, grant_user=self.launches.take(asked["launch"]))
        if patient := self._records.patients.get(asked.get("chosen", "")):
            return self.create_authorization_response(grant=grant, grant_user=Launch(patient))
        return flask.render_template("choosing.html", patients=self._records.patients.values())


class _Ours:
    server: Any
    TOKEN_ENDPOINT_AUTH_METHODS = ["none"]  # noqa: RUF012

    @property
    def authority(self) -> Authority:
        return cast(Authority, self.server)

    def authenticate_user(self, permit: Permit, /) -> Launch:
        return permit.launch


class _CodeGrant(_Ours, grants.AuthorizationCodeGrant[_Client, Launch, Permit]):
    @override
    def save_authorization_code(self, code: str, request: _Request) -> None:
        asked = request.payload.data
        permit = Permit(cast(Launch, request.user), request.scope or "", asked["redirect_uri"], asked["code_challenge"])
        self.authority.codes.keep(permit, code)

    @override
    def query_authorization_code(self, code: str, client: _Client) -> Permit | None:
        permit = self.authority.codes.take(code)
        return None if permit is None or permit.is_expired() else permit

    @override
    def delete_authorization_code(self, authorization_code: Permit) -> None:
        """It went when it was looked up."""


class _RefreshGrant(_Ours, grants.RefreshTokenGrant[_Client, Launch, Permit]):
    INCLUDE_NEW_REFRESH_TOKEN = True

    @override
    def authenticate_refresh_token(self, refresh_token: str) -> Permit | None:
        return self.authority.refresh_tokens.take(refresh_token)

    @override
    def revoke_old_credential(self, refresh_token: Permit) -> None:
        """It went when it was looked up."""


class _OnlyS256(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012


class _Identity(OpenIDToken[_Client, Launch]):
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer

    @override
    def get_client_claims(self, client: _Client) -> Json:
        return {"iss": self._issuer}

    @override
    def get_authorization_code_claims(self, authorization_code: object) -> Json:
        return {}

    @override
    def generate_user_info(self, user: Launch, scope: str, claims: Json | None) -> UserInfo:
        return UserInfo(sub=USER, fhirUser=USER, name=USER_NAME)
