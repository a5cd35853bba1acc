"""A call of each hook, for a made-up chart of any size."""

import json
from typing import NamedTuple
from uuid import uuid4

from charts import SNOMED, MadeUpChart, concept, searchset

_CABG = concept(SNOMED, "232717009", "Coronary artery bypass grafting")
_CHOLECYSTECTOMY = concept(SNOMED, "45595009", "Laparoscopic cholecystectomy")
_COLECTOMY = concept(SNOMED, "43075005", "Partial resection of colon")
_RED_CELLS = concept(SNOMED, "116863004", "Transfusion of red blood cells")
_DAYS_OF_RESULTS = {"preop": 1095, "icu": 8, "postop": 30}


class Call(NamedTuple):
    service: dict
    context: dict
    patient: dict
    resources: list[dict]

    @property
    def path(self) -> str:
        return f"/cds-services/{self.service['id']}"

    def with_prefetch(self) -> bytes:
        prefetch = {
            key: searchset([one for one in self.resources if template.startswith(f"{one['resourceType']}?")])
            for key, template in self.service["prefetch"].items()
        }
        return self._body(prefetch=prefetch | {"patient": self.patient})

    def reading_from(self, fhir_url: str) -> bytes:
        return self._body(fhirServer=fhir_url)

    def _body(self, **fields: object) -> bytes:
        context = {"userId": "Practitioner/1", "patientId": self.patient["id"], **self.context}
        request = {"hook": self.service["hook"], "hookInstance": str(uuid4()), "context": context}
        return json.dumps(request | fields).encode()


def call_of(service: dict, seed: int, size: int) -> Call:
    """`service` is as discovery gives it."""
    stage = service["id"].partition("-")[0]
    chart = MadeUpChart(seed, size, hours=24 * _DAYS_OF_RESULTS[stage])
    context, others = {"preop": _planned, "icu": _in_intensive_care, "postop": _recovering}[stage](
        chart, service["hook"]
    )
    return Call(service, context, chart.patient, chart.observations + chart.conditions + others)


def _planned(chart: MadeUpChart, hook: str) -> tuple[dict, list[dict]]:
    """Heart surgery, which has the most to score, is what is signed."""
    code = _CABG if hook == "order-sign" else _CHOLECYSTECTOMY
    order = chart.resource("ServiceRequest", status="draft", intent="order", priority="routine", code=code)
    if hook == "patient-view":
        return {}, [order | {"status": "active", "occurrenceDateTime": chart.ago(-200)}]
    if hook == "appointment-book":
        booking = {"resourceType": "Appointment", "id": order["id"], "status": "proposed", "serviceType": [code]}
        booking |= {"start": chart.ago(-200), "participant": [{"actor": chart.subject, "status": "accepted"}]}
        return {"appointments": searchset([booking])}, []
    selections = {"selections": [f"ServiceRequest/{order['id']}"]} if hook == "order-select" else {}
    return {"draftOrders": searchset([order])} | selections, []


def _in_intensive_care(chart: MadeUpChart, _hook: str) -> tuple[dict, list[dict]]:
    stay = chart.resource("Encounter", status="in-progress", period={"start": chart.ago(200)})
    stay["class"] = {"code": "IMP"}
    icu = stay | {
        "id": "icu",
        "type": [concept(SNOMED, "305351004", "Admission to intensive care unit")],
        "partOf": {"reference": f"Encounter/{stay['id']}"},
        "period": {"start": chart.ago(60)},
    }
    return {"encounterId": "icu"}, [stay, icu]


def _recovering(chart: MadeUpChart, _hook: str) -> tuple[dict, list[dict]]:
    period = {"start": chart.ago(6 * 24), "end": chart.ago(6 * 24 - 3)}
    return {"encounterId": "stay"}, [
        chart.resource("Procedure", status="completed", code=_COLECTOMY, performedPeriod=period),
        chart.resource("Procedure", status="completed", code=_RED_CELLS, performedDateTime=chart.ago(6 * 24 - 1)),
    ]
