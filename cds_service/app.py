"""The Flask application: its parts put together, its errors, and the endpoints for operators."""

import logging
import re
import secrets
import time
from http import HTTPStatus

import flask
from flask_cors import CORS
from prometheus_client import CONTENT_TYPE_LATEST
from werkzeug.exceptions import HTTPException

from cds_service.auth.callers import NotAuthenticatedError, OpenDoor, TokenCheck
from cds_service.fetching import pooled_session
from cds_service.hooks.routes import HookRoutes
from cds_service.logs import request_id
from cds_service.metrics import Metrics
from cds_service.settings import Settings
from cds_service.smart import blueprint as smart
from cds_service.smart.refusals import refusal_page
from cds_service.storage.database import StorageError
from cds_service.storage.store import Store
from cds_service.web import json_response
from risk_scores.errors import InputError

_OPERATORS_ROUTES = frozenset({"/health", "/ready", "/metrics"})
_TRY_AGAIN = frozenset({HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE})

_log = logging.getLogger(__name__)


def create_app(settings: Settings, store: Store, *, no_auth: bool = False) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    metrics, session = Metrics(), pooled_session(settings.ca_bundle)
    doorkeeper = OpenDoor() if no_auth else TokenCheck(settings, session, store)
    site = settings.site()
    HookRoutes(settings, site, doorkeeper, session, store, metrics).register(app)
    smart.register(app, settings, site, session, store, no_auth=no_auth)
    _add_operators_routes(app, store, metrics)
    _add_error_handlers(app, metrics)
    _add_logging(app, metrics)
    if settings.cors_origins:
        origins = [re.compile(rf"\A{re.escape(origin)}\Z") for origin in settings.cors_origins]
        CORS(
            app,
            resources="/cds-services.*",
            origins=origins,
            methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type"],
            always_send=False,
        )
    return app


def _add_operators_routes(app: flask.Flask, store: Store, metrics: Metrics) -> None:
    @app.get("/health")
    def health() -> flask.Response:
        return json_response({"status": "ok"})

    @app.get("/ready")
    def ready() -> flask.Response:
        store.check()
        return json_response({"status": "ready"})

    @app.get("/metrics")
    def prometheus() -> flask.Response:
        return flask.Response(metrics.text(), content_type=CONTENT_TYPE_LATEST)


def _add_error_handlers(app: flask.Flask, metrics: Metrics) -> None:
    def refusal(status: int, message: str | None) -> flask.Response:
        flask.g.facts["reason"] = message
        return refusal_page(status, message) if smart.is_for_the_app() else json_response({"error": message}, status)

    @app.errorhandler(NotAuthenticatedError)
    def not_authenticated(error: NotAuthenticatedError) -> flask.Response:
        flask.g.facts["reason"] = str(error)
        return flask.Response(status=HTTPStatus.UNAUTHORIZED, headers={"WWW-Authenticate": "Bearer"})

    @app.errorhandler(InputError)
    def malformed(error: InputError) -> flask.Response:
        return refusal(HTTPStatus.BAD_REQUEST, str(error))

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> flask.Response:
        response = refusal(error.code or HTTPStatus.BAD_REQUEST, error.description)
        response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
        return response

    @app.errorhandler(StorageError)
    def no_database(error: StorageError) -> flask.Response:
        metrics.storage_failures.labels("refused").inc()
        flask.g.facts["cause"] = str(error)
        return refusal(HTTPStatus.SERVICE_UNAVAILABLE, "The database is not available.")

    @app.errorhandler(Exception)
    def failed(error: Exception) -> flask.Response:
        _log.error("the call failed", exc_info=error)
        return refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "The service failed. Its log says where.")


def _add_logging(app: flask.Flask, metrics: Metrics) -> None:
    @app.before_request
    def begin() -> None:
        request_id.set(secrets.token_hex(8))
        flask.g.began, flask.g.facts = time.perf_counter(), {}

    @app.after_request
    def end(response: flask.Response) -> flask.Response:
        # The rule and not the path, which is the caller's own text.
        rule, status = flask.request.url_rule, response.status_code
        route, seconds = rule.rule if rule else "(other)", time.perf_counter() - flask.g.began
        response.headers.update({"X-Request-Id": request_id.get() or "", "Cache-Control": "no-store"})
        if status in _TRY_AGAIN:
            response.headers["Retry-After"] = "1"
        metrics.requests.labels(route, status).inc()
        metrics.seconds.labels(route).observe(seconds)
        if route not in _OPERATORS_ROUTES or status != HTTPStatus.OK:
            level = logging.INFO if status < HTTPStatus.BAD_REQUEST else logging.WARNING
            facts = {"route": route, "status": status, "ms": round(1000 * seconds, 1), **flask.g.facts}
            _log.log(level, "%s", facts.get("outcome") or HTTPStatus(status).phrase, extra={"facts": facts})
        return response
