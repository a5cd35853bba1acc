"""Everything under /smart, and what holds for all of it: its headers, its limits and its refusals."""

from collections.abc import Iterable
from contextlib import ExitStack
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

import flask
import requests
from werkzeug.exceptions import TooManyRequests

from cds_service.limits import MOST_FORM_BYTES, Capacity
from cds_service.settings import Settings
from cds_service.smart import pages
from cds_service.smart.identity import Identities
from cds_service.smart.launching import LaunchRoutes
from cds_service.smart.oauth import OAuth
from cds_service.smart.refusals import RefusedError, refused
from cds_service.smart.registrations import Registrations
from cds_service.smart.sealing import service_seal
from cds_service.smart.sessions import Sessions
from cds_service.storage.store import Store
from cds_service.web import json_response
from fhir_mapping.site import Site

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors "
)
_HEADERS = {"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
_OPEN_TO_ALL = frozenset({"smart.launch", "smart.callback", "smart.calculator"})


def register(
    app: flask.Flask, settings: Settings, site: Site, http: requests.Session, store: Store, *, no_auth: bool
) -> None:
    blueprint = flask.Blueprint(
        "smart", __name__, url_prefix="/smart", static_folder="static", template_folder="templates"
    )
    registrations, oauth = Registrations(settings, no_auth=no_auth), OAuth(http, loopback_only=no_auth)
    seal = service_seal(settings, store)
    sessions = Sessions(settings, registrations, oauth, http, seal, store)
    identities = Identities(oauth, http)
    LaunchRoutes(settings, registrations, oauth, identities, sessions, seal, store.leases).register(blueprint)
    pages.register(blueprint, site, settings.policy(), sessions, store)

    @blueprint.get("/jwks.json")
    def public_keys() -> flask.Response:
        return json_response({"keys": registrations.public_keys()})

    app.register_error_handler(RefusedError, refused)
    _add_headers(blueprint, registrations.frame_origins())
    _add_limits(blueprint, settings.max_concurrent_calls)
    app.register_blueprint(blueprint)
    if prefix := urlsplit(settings.public_url or "").path.rstrip("/"):
        _mount(app, prefix)


def is_for_the_app() -> bool:
    """By its path, since an address that matches no route belongs to no blueprint."""
    return f"{flask.request.path}/".startswith("/smart/")


def _add_headers(blueprint: flask.Blueprint, frame_origins: Iterable[str]) -> None:
    framed_by = " ".join(("'self'", *frame_origins))

    @blueprint.after_app_request
    def protect(response: flask.Response) -> flask.Response:
        if is_for_the_app():
            # A refusal holds no data and no control, and must be seen even in an EHR that is not set up.
            policy = _POLICY + ("*" if flask.g.get("is_refusal") else framed_by)
            response.headers.update(_HEADERS | {"Content-Security-Policy": policy})
        return response


def _add_limits(blueprint: flask.Blueprint, most_at_once: int) -> None:
    """What anyone can ask for has its own share of the threads, and the sessions' pages another."""
    anyones, pages = (Capacity(most_at_once, TooManyRequests) for _ in range(2))

    @blueprint.before_request
    def admit() -> None:
        flask.request.max_content_length = MOST_FORM_BYTES
        flask.g.held = ExitStack()
        flask.g.held.enter_context((anyones if flask.request.endpoint in _OPEN_TO_ALL else pages).taking())

    @blueprint.teardown_request
    def release(_: BaseException | None) -> None:
        if held := flask.g.pop("held", None):
            held.close()


def _mount(app: flask.Flask, prefix: str) -> None:
    """The proxy takes the path of `public_url` off each request, and every link and cookie needs it back."""
    inner = app.wsgi_app

    def mounted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return inner(environ | {"SCRIPT_NAME": prefix}, start_response)

    app.wsgi_app = mounted  # type: ignore[method-assign]
