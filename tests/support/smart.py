"""A stand-in EHR that launches SMART apps, and a plain HTTP browser to launch them with."""

import base64
import hashlib
import json
import secrets
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from html import escape
from urllib.parse import parse_qsl, urlencode, urlsplit

import requests
from werkzeug.serving import WSGIRequestHandler, make_server

from cds_service.app import create_app
from cds_service.settings import load_settings
from cds_service.storage.database import Database
from cds_service.storage.store import Store
from tests.support import signing
from tests.support.deployments import PATIENCE, write_settings
from tests.support.fhir_server import FhirServer, Request, _Handler
from tests.support.resources import bundle, outcome

CLIENT_ID = "periop"
USER = "Practitioner/doctor"
_WRITTEN = {"RiskAssessment", "DocumentReference"}


class SmartEhr(FhirServer):
    """It approves every launch, for the patient whose id is the `launch` value, and takes each refresh token once.

    `configuration`, `granted`, `refreshed` and `claims` change what it sends, and None leaves a field out.
    It keeps in `written` whatever is posted. A fault for a POST is keyed `POST kind`.
    """

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _SmartHandler
        self.origin = self.url.removesuffix("/fhir")
        self.configuration, self.granted, self.refreshed, self.claims = {}, {}, {}, {}
        self.authorizations, self.token_requests, self.written = [], [], []
        self.codes, self.access_tokens, self.refresh_tokens = {}, set(), set()

    def launch_url(self, app_url, patient="p1"):
        """With no patient, the launch is standalone."""
        return f"{app_url}/smart/launch?{urlencode(_present({'iss': self.url, 'launch': patient}))}"

    def framing(self, url):
        """A page of the EHR that shows `url` in a frame. To a browser, localhost and 127.0.0.1 are different sites."""
        return f"http://localhost:{self.server_port}/fhir/frame?{urlencode({'src': url})}"

    def issue(self, changes, **context):
        access, refresh = (f"{kind}-{secrets.token_hex(8)}" for kind in ("access", "refresh"))
        answer = {"access_token": access, "token_type": "Bearer", "expires_in": 3600, "refresh_token": refresh}
        answer = _present(answer | context | changes)
        self.access_tokens.add(access)
        self.refresh_tokens.add(answer.get("refresh_token"))
        return answer


def _present(fields):
    return {name: value for name, value in fields.items() if value is not None}


class _SmartHandler(_Handler):
    def do_GET(self):  # noqa: N802
        self.query, self.given = self.path.removeprefix("/fhir/"), dict(parse_qsl(urlsplit(self.path).query))
        kind = urlsplit(self.query).path.partition("/")[0]
        self.server.requests.append(Request(kind, self.query, self.headers["Authorization"]))
        with suppress(ConnectionError):
            self.server.faults.get(kind, _SmartHandler.answer)(self)

    def answer(self):
        ehr, path = self.server, urlsplit(self.query).path
        match path:
            case ".well-known/smart-configuration":
                usual = {"authorization_endpoint": f"{ehr.url}/authorize", "token_endpoint": f"{ehr.url}/token"}
                usual |= {"issuer": ehr.url, "jwks_uri": f"{ehr.url}/keys", "capabilities": ["permission-v2"]}
                return self.send(_present(usual | ehr.configuration))
            case ".well-known/openid-configuration":
                return self.send({"issuer": ehr.url, "jwks_uri": f"{ehr.url}/keys"})
            case "keys":
                return self.send(signing.key_set(signing.key("smart", "ES256")))
            case "authorize":
                return self._authorize()
            case "frame":
                frame = f'<iframe name="app" title="App" src="{escape(self.given["src"])}" width="900" height="700">'
                return self.send(f"<!doctype html>{frame}</iframe>".encode(), headers={"Content-Type": "text/html"})
        if not self._has_access():
            return self.send(outcome("error", "login"), 401)
        if path in _WRITTEN:  # it ignores `identifier`, as a server may
            return self.send(bundle(*(one for one in ehr.written if one["resourceType"] == path)))
        return super().answer()

    def _has_access(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ") in self.server.access_tokens

    def _authorize(self):
        code = secrets.token_hex(8)
        self.server.authorizations.append(self.given)
        self.server.codes[code] = self.given
        back = urlencode({"code": code, "state": self.given["state"]})
        self.send(b"", 302, {"Location": f"{self.given['redirect_uri']}?{back}"})

    def do_POST(self):  # noqa: N802
        self.kind, self.body = self.path.removeprefix("/fhir/"), self.rfile.read(int(self.headers["Content-Length"]))
        self.server.faults.get(f"POST {self.kind}", _SmartHandler.take)(self)

    def take(self):
        if self.kind == "token":
            return self._token(dict(parse_qsl(self.body.decode())))
        if not self._has_access():
            return self.send(outcome("error", "login"), 401)
        return self.send(b"", 201, {"Location": f"{self.server.url}/{self.keep()}/_history/1"})

    def keep(self):
        self.server.written.append(json.loads(self.body) | {"id": (identifier := secrets.token_hex(4))})
        return f"{self.kind}/{identifier}"

    def _token(self, form):
        ehr = self.server
        ehr.token_requests.append(form | _present({"basic": self.headers["Authorization"]}))
        if form["grant_type"] == "refresh_token" and form["refresh_token"] in ehr.refresh_tokens:
            answer = ehr.issue(ehr.refreshed)
            if "refresh_token" in answer:
                ehr.refresh_tokens.remove(form["refresh_token"])
            return self.send(answer)
        asked = ehr.codes.pop(form.get("code"), {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        proof = challenge.decode().rstrip("="), form.get("redirect_uri")
        if proof != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return self.send({"error": "invalid_grant"}, 400)
        claims = {"aud": asked["client_id"], "sub": "doctor", "fhirUser": f"{ehr.url}/{USER}", "name": "Dr Sample"}
        claims["signed_with"] = signing.key("smart", "ES256")
        id_token = signing.token("", ehr.url, **{"alg": "ES256"} | claims | ehr.claims)
        context = {"patient": asked.get("launch", "p1"), "scope": asked["scope"], "id_token": id_token}
        return self.send(ehr.issue(ehr.granted, **context))


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def running_app(folder, fhir_url, *, north=None, no_auth=False, prepare=None, **settings):
    """The service on loopback, in this process, with `url` and `store`. `prepare` may add to its Flask app."""
    server = make_server("127.0.0.1", 0, None, threaded=True, request_handler=_Quiet)
    server.url = f"http://127.0.0.1:{server.port}"
    north = {"fhir_servers": [fhir_url], "smart_client_id": CLIENT_ID} | (north or {})
    usual = {"public_url": server.url, "fhir_deadline_seconds": PATIENCE}
    with ExitStack() as stack:
        stack.callback(server.server_close)
        server.config = write_settings(folder, north=north, **usual | settings)
        server.settings = load_settings(server.config)
        server.database = stack.enter_context(closing(Database(server.settings.database_url)))
        server.database.upgrade()
        server.store = Store(server.database)
        server.app = create_app(server.settings, server.store, no_auth=no_auth)
        if prepare:
            prepare(server)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        stack.callback(server.shutdown)
        yield server


class Browser(requests.Session):
    """Like many clients, it sends no Secure cookie over http."""

    def __init__(self):
        super().__init__()
        self.trust_env = False

    def request(self, *arguments, **options):
        return super().request(*arguments, timeout=PATIENCE, **options)

    def step(self, url):
        return self.get(url, allow_redirects=False)
