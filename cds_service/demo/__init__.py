"""The demo: the real service and a small sample EHR, on one loopback port. `periop serve` never imports it.

The two share nothing but HTTP: the EHR signs its hook calls, and the service reads charts with the EHR's tokens.
"""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import flask
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

from cds_service.app import create_app
from cds_service.demo.authorising import CLIENT_ID, Authority
from cds_service.demo.calling import HookClient
from cds_service.demo.fhir import FhirServer
from cds_service.demo.pages import Pages
from cds_service.demo.records import Records
from cds_service.server import claim_port
from cds_service.settings import Ehr, Settings
from cds_service.storage.database import Database
from cds_service.storage.store import Store
from risk_scores.assessment import Json

_HOST = "127.0.0.1"
_EHR_PATH = "/ehr"


@dataclass(frozen=True)
class Demo:
    url: str
    records: Records
    hooks: HookClient

    def first_card(self) -> tuple[str, Json]:
        """The first patient's story and card. The order stays a draft, for the visitor to sign."""
        patient = next(iter(self.records.patients.values()))
        [advice] = self.hooks.signing(patient)
        return f"{patient.name}, {patient.age}, is made up. {patient.story} A surgeon signs her order:", advice.card

    def wait(self) -> None:
        with suppress(KeyboardInterrupt):
            threading.Event().wait()


@contextmanager
def running_demo(port: int) -> Iterator[Demo]:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    claim_port(_HOST, port)
    ehr = flask.Flask(__name__)
    ehr.config.update(TRUSTED_HOSTS=[_HOST, "localhost"], MAX_CONTENT_LENGTH=2**20)
    with make_server(_HOST, port, ehr, threaded=True) as server, closing(Database(None)) as database:
        url = f"http://{_HOST}:{server.port}"
        records = Records()
        authority = Authority(url + _EHR_PATH, f"{url}/smart/callback", records)
        hooks = HookClient(url, authority)
        authority.register(ehr)
        FhirServer(authority).register(ehr)
        Pages(url, records, authority, hooks).register(ehr)
        service = create_app(_settings(url, authority), Store(database))
        server.app = _welcoming(DispatcherMiddleware(service, {_EHR_PATH: ehr}), hooks)
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield Demo(url, records, hooks)
        finally:
            server.shutdown()


def _settings(url: str, authority: Authority) -> Settings:
    """Built without reading `PERIOP_*` variables, which may be those of a real site."""
    ehr = Ehr(
        issuer=authority.issuer,
        jwks_url=authority.keys_url,
        fhir_servers=(authority.fhir_url,),
        smart_client_id=CLIENT_ID,
    )
    return Settings.model_construct(public_url=url, ehr=(ehr,), fhir_deadline_seconds=20)


def _welcoming(app: WSGIApplication, hooks: HookClient) -> WSGIApplication:
    """The bare address opens the EHR, which also signs for a visitor who looks at discovery."""

    def welcome(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        match environ["PATH_INFO"]:
            case "/":
                return flask.redirect(f"{_EHR_PATH}/")(environ, start_response)
            case "/cds-services" as path:
                environ.setdefault("HTTP_AUTHORIZATION", hooks.authorization(path))
        return app(environ, start_response)

    return welcome
