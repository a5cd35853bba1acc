"""The sample EHR as a CDS Hooks client. Each call is signed, and none has prefetch, so the service reads the chart."""

import time
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple
from uuid import uuid4

import requests
from joserfc import jwt

from cds_service.demo.authorising import CLIENT_ID, TOKEN_SECONDS, Authority, Launch, Permit
from cds_service.demo.charting import SamplePatient
from cds_service.demo.records import USER
from risk_scores.assessment import Json

_SCOPE = "patient/*.read"


class Advice(NamedTuple):
    service: str
    card: Json


class HookClient:
    def __init__(self, service_url: str, authority: Authority) -> None:
        self._url = service_url
        self.authority = authority

    def signing(self, patient: SamplePatient) -> list[Advice]:
        drafts = {
            "resourceType": "Bundle",
            "type": "collection",
            "entry": [{"resource": one} for one in patient.drafts],
        }
        return self._fire("order-sign", patient, {"draftOrders": drafts})

    def viewing(self, patient: SamplePatient) -> list[Advice]:
        return self._fire("patient-view", patient, {})

    def report(self, advice: Advice, outcome: str, details: Json) -> None:
        item = {"card": advice.card["uuid"], "outcome": outcome, "outcomeTimestamp": datetime.now(UTC).isoformat()}
        self._send("POST", f"/cds-services/{advice.service}/feedback", {"feedback": [item | details]})

    def authorization(self, path: str) -> str:
        now, key = int(time.time()), self.authority.key
        claims = {"iss": self.authority.issuer, "aud": self._url + path, "iat": now, "exp": now + 60}
        token = jwt.encode({"alg": "RS384", "kid": key.kid}, claims | {"jti": str(uuid4())}, key, ["RS384"])
        return f"Bearer {token}"

    @cached_property
    def _services(self) -> list[Json]:
        return list(self._send("GET", "/cds-services")["services"])

    def _fire(self, hook: str, patient: SamplePatient, context: Json) -> list[Advice]:
        tokens = self.authority.access_tokens
        token = tokens.keep(Permit(Launch(patient), _SCOPE))
        access = {"token_type": "Bearer", "expires_in": TOKEN_SECONDS, "scope": _SCOPE, "subject": CLIENT_ID}
        stay = {"encounterId": patient.encounter_id} if patient.encounter_id else {}
        call = {
            "hook": hook,
            "hookInstance": str(uuid4()),
            "fhirServer": self.authority.fhir_url,
            "fhirAuthorization": {"access_token": token, **access},
            "context": {"userId": USER, "patientId": patient.id, **stay, **context},
        }
        try:
            return [
                Advice(service["id"], card)
                for service in self._services
                if service["hook"] == hook
                for card in self._send("POST", f"/cds-services/{service['id']}", call)["cards"]
            ]
        finally:
            tokens.take(token)

    def _send(self, method: str, path: str, body: Json | None = None) -> Json:
        with requests.Session() as session:
            session.trust_env = False  # a proxy could not reach loopback
            headers = {"Authorization": self.authorization(path)}
            response = session.request(method, self._url + path, json=body, headers=headers, timeout=60)
        response.raise_for_status()
        return dict(response.json())
