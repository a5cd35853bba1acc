"""The service with a probe beside the app's pages, which shows a session as a page gets it."""

import logging
import time
from contextlib import ExitStack
from itertools import count

import flask
import pytest

from cds_service.fetching import pooled_session
from cds_service.smart.oauth import OAuth
from cds_service.smart.registrations import Registrations
from cds_service.smart.sealing import service_seal
from cds_service.smart.sessions import Sessions
from tests.support.browser import chromium, page  # noqa: F401
from tests.support.resources import patient
from tests.support.smart import Browser, SmartEhr, running_app

_SHOWN = ("issuer", "fhir_base", "patient", "encounter", "user", "user_name", "app_context", "needs_banner", "csrf")


def _add_probe(service, http, no_auth):
    """Its `Sessions` shares only the database and the settings with the service's, as another worker's would."""
    settings, oauth = service.settings, OAuth(http, loopback_only=no_auth)
    registrations, seal = Registrations(settings, no_auth=no_auth), service_seal(settings, service.store)
    sessions = service.sessions = Sessions(settings, registrations, oauth, http, seal, service.store)

    @service.app.route("/smart/app/<session_id>/probe", methods=["GET", "POST"])
    def probe(session_id):
        session, given = sessions.open(session_id), flask.request.values
        service.opened = session
        if "keep" in given:
            sessions.keep(session, given["keep"].encode())
        if "read" in given:
            sessions.client(session).read(given["read"])
        return {name: getattr(session, name) for name in _SHOWN} | {"kept": session.kept and session.kept.decode()}


@pytest.fixture
def ehr():
    with SmartEhr() as running:
        running.resources = [patient(), patient(45, id="p2", name=[{"family": "Invented"}])]
        yield running


@pytest.fixture
def start(ehr, tmp_path, caplog):
    """Starts the service with these settings."""
    caplog.set_level(logging.INFO, "cds_service")
    numbers = count()
    with ExitStack() as stack:
        http = stack.enter_context(pooled_session())

        def started(fhir_url=ehr.url, no_auth=False, **settings):
            options = {"no_auth": no_auth, "prepare": lambda service: _add_probe(service, http, no_auth)}
            return stack.enter_context(running_app(tmp_path / f"site-{next(numbers)}", fhir_url, **options, **settings))

        yield started


@pytest.fixture
def service(start):
    return start()


@pytest.fixture
def browser():
    with Browser() as opened:
        yield opened


@pytest.fixture
def callback_url(browser, ehr):
    """Goes as far as the EHR's redirect back."""

    def reach(service, patient="p1"):
        return browser.step(browser.step(ehr.launch_url(service.url, patient)).headers["Location"]).headers["Location"]

    return reach


@pytest.fixture
def launch(browser, callback_url):
    """Completes a launch, and gives the address of its probe."""

    def launched(service, patient="p1"):
        response = browser.step(callback_url(service, patient))
        assert response.status_code == 303, response.text
        return f"{service.url}{response.headers['Location']}/probe"

    return launched


@pytest.fixture
def minutes_pass(monkeypatch):
    def advance(minutes):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + minutes * 60)

    return advance


@pytest.fixture
def rows():
    def of(service, table):
        with service.database.connection() as connection:
            return connection.exec_driver_sql(f"SELECT * FROM {table}").all()

    return of
