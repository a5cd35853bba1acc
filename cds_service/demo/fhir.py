"""A FHIR server just large enough for the demo. A token opens one patient's chart."""

from http import HTTPStatus

import flask
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, Forbidden, HTTPException, NotFound, ServiceUnavailable, Unauthorized

from cds_service.demo.authorising import Authority, Permit
from cds_service.demo.records import PRACTITIONER
from cds_service.smart.scopes import may_create
from risk_scores.assessment import Json

_ISSUES = {400: "invalid", 401: "login", 403: "forbidden", 404: "not-found", 503: "transient"}


class FhirServer:
    def __init__(self, authority: Authority) -> None:
        self._authority = authority

    def register(self, app: flask.Flask) -> None:
        server = flask.Blueprint("fhir", __name__, url_prefix="/fhir")
        server.get("/<kind>/<identifier>")(self.read)
        server.get("/<kind>")(self.search)
        server.post("/RiskAssessment")(self.create)
        server.register_error_handler(HTTPException, _refused)
        app.register_blueprint(server)

    def read(self, kind: str, identifier: str) -> flask.Response:
        for resource in (*self._permit().launch.patient.resources, PRACTITIONER):
            if (resource["resourceType"], resource["id"]) == (kind, identifier):
                return _answer(resource)
        raise NotFound

    def search(self, kind: str) -> flask.Response:
        """It ignores what parameters it does not know, as a server may."""
        patient, asked = self._permit().launch.patient, flask.request.args
        if asked.get("patient", "").removeprefix("Patient/") != patient.id:
            raise Forbidden("A search must name the token's patient.")
        if kind in patient.unavailable:
            raise ServiceUnavailable("This part of the chart is out of order.")
        found = [{"resource": one} for one in patient.of_type(kind) if _is_named(one, asked.get("identifier"))]
        bundle = {"resourceType": "Bundle", "type": "searchset", "total": len(found)}
        return _answer(bundle | ({"entry": found} if found else {}))

    def create(self) -> flask.Response:
        from fhir.resources.R4B.riskassessment import RiskAssessment  # slow, and seldom needed

        allowed, sent = self._permit(), flask.request.get_json()
        patient = allowed.launch.patient
        try:
            subject = RiskAssessment.model_validate(sent).subject.reference
        except ValueError:
            raise BadRequest("This is not a valid RiskAssessment.") from None
        if not may_create(allowed.scope, "RiskAssessment") or subject != f"Patient/{patient.id}":
            raise Forbidden("The token does not allow this.")
        saved = patient.add("RiskAssessment", **sent)
        response = _answer(saved, HTTPStatus.CREATED)
        response.location = f"{self._authority.fhir_url}/RiskAssessment/{saved['id']}"
        return response

    def _permit(self) -> Permit:
        sent = flask.request.authorization
        if (found := self._authority.access_tokens.get(sent.token if sent else None)) is None or found.is_expired():
            raise Unauthorized("This needs a current access token.", www_authenticate=WWWAuthenticate("Bearer"))
        return found


def _refused(error: HTTPException) -> flask.Response:
    status = error.code or HTTPStatus.BAD_REQUEST
    issue = {"severity": "error", "code": _ISSUES.get(status, "processing"), "diagnostics": error.description}
    response = _answer({"resourceType": "OperationOutcome", "issue": [issue]}, status)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _is_named(resource: Json, token: str | None) -> bool:
    return not token or any(
        f"{one.get('system')}|{one.get('value')}" == token for one in resource.get("identifier", ())
    )


def _answer(resource: Json, status: int = HTTPStatus.OK) -> flask.Response:
    return flask.Response(flask.json.dumps(resource), status, content_type="application/fhir+json")
