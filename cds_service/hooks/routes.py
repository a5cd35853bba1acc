"""The CDS Hooks endpoints. Each verifies its caller before it reads a byte of the body."""

from functools import partial

import flask
import requests
from werkzeug import exceptions

from cds_service.auth.callers import Caller, Doorkeeper
from cds_service.clock import now_in
from cds_service.fhir_client import FhirClient
from cds_service.hooks.alerting import Alerting
from cds_service.hooks.consulting import App, Consultant, Consultation
from cds_service.hooks.feedback import parse_feedback
from cds_service.hooks.gathering import PatientUnavailableError
from cds_service.hooks.request import HookRequest, count_entries, parse_request
from cds_service.hooks.services import SERVICES, Service
from cds_service.limits import MOST_BODY_BYTES, MOST_ENTRIES, MOST_FEEDBACK_BYTES, Capacity
from cds_service.metrics import Metrics
from cds_service.outcomes import SHOWN, Silence
from cds_service.settings import Settings
from cds_service.smart.registrations import launch_url
from cds_service.storage.store import Store
from cds_service.web import json_response, request_body
from fhir_mapping.site import Site


class HookRoutes:
    def __init__(
        self,
        settings: Settings,
        site: Site,
        doorkeeper: Doorkeeper,
        session: requests.Session,
        store: Store,
        metrics: Metrics,
    ) -> None:
        self._settings = settings
        self._doorkeeper = doorkeeper
        self._session = session
        self._store = store
        self._metrics = metrics
        self._consultant = Consultant(site, settings.policy())
        self._alerting = Alerting(settings, store, metrics)
        self._discovery = {
            "services": [one.describe(site) for one in SERVICES.values() if settings.mode(one.id) != "off"]
        }
        # Each EHR has its own share of the threads, so one whose server hangs starves no other.
        self._shares = {
            issuer: Capacity(settings.max_concurrent_calls, exceptions.TooManyRequests) for issuer in doorkeeper.issuers
        }

    def register(self, app: flask.Flask) -> None:
        app.get("/cds-services")(self.discover)
        app.post("/cds-services/<service_id>")(self.call)
        app.post("/cds-services/<service_id>/feedback")(self.feedback)

    def discover(self) -> flask.Response:
        self._admit()
        return json_response(self._discovery)

    def call(self, service_id: str) -> flask.Response:
        caller, service = self._admit(), _service(service_id)
        with self._shares[caller.issuer].taking(), request_body(flask.request, MOST_BODY_BYTES) as body:
            request = _checked(parse_request(body), service)
            try:
                consultation = self._consult(service, caller, request)
            except PatientUnavailableError as error:
                flask.g.facts["outcome"] = self._alerting.record(service, caller.issuer, Silence.PATIENT_UNAVAILABLE)
                raise exceptions.PreconditionFailed(str(error)) from None
            outcome = self._alerting.settle(service, caller.issuer, request.context.user_id, consultation)
        flask.g.facts["outcome"] = outcome
        if consultation.appraisal and consultation.appraisal.unread:
            flask.g.facts["unread"] = consultation.appraisal.unread
        return json_response({"cards": [consultation.card] if outcome == SHOWN else []})

    def feedback(self, service_id: str) -> flask.Response:
        # The standard does not show whether the audience ends in /feedback, so both are taken.
        caller, service = self._admit(f"/cds-services/{service_id}"), _service(service_id)
        with self._shares[caller.issuer].taking(), request_body(flask.request, MOST_FEEDBACK_BYTES) as body:
            items, fault = parse_feedback(body)
            self._store.add_feedback(caller.issuer, items)
        for item in items:
            self._metrics.feedback.labels(service.id, item.outcome).inc()
        if fault:
            raise exceptions.BadRequest(f"{fault} Every sound item was kept.")
        return json_response({})

    def _admit(self, *other_paths: str) -> Caller:
        request = flask.request
        caller = self._doorkeeper.admit(request.headers.get("Authorization"), request.path, *other_paths)
        flask.g.facts["issuer"] = caller.issuer
        return caller

    def _consult(self, service: Service, caller: Caller, request: HookRequest) -> Consultation:
        base, settings = caller.fhir_server(request.fhir_server), self._settings
        if settings.mode(service.id) == "off":
            return Consultation(service.stage, silence=Silence.SERVICE_OFF)
        token = request.fhir_authorization.access_token if request.fhir_authorization else None
        client = FhirClient(self._session, base, token, settings.fhir_deadline_seconds) if base else None
        url = launch_url(settings, caller.issuer)
        app = App(url, partial(self._alerting.entries_of, caller.issuer, request.fhir_server)) if url else None
        return self._consultant.consult(service, request, client, now_in(settings.timezone), app)


def _service(service_id: str) -> Service:
    if (service := SERVICES.get(service_id)) is None:
        raise exceptions.NotFound("There is no such service. GET /cds-services lists them.")
    flask.g.facts["service"] = service.id
    return service


def _checked(request: HookRequest, service: Service) -> HookRequest:
    if request.hook != service.hook:
        raise exceptions.BadRequest(f"`hook` must be {service.hook} for this service.")
    if count_entries(request) > MOST_ENTRIES:
        raise exceptions.RequestEntityTooLarge(f"The call holds more than {MOST_ENTRIES:,} resources.")
    return request
