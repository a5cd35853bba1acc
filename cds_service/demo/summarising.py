"""A chart's resources as the lines that the sample EHR shows."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from cds_service.demo.charting import SamplePatient
from risk_scores.assessment import Json

_SECTIONS = {
    "Saved risk assessments": ("RiskAssessment",),
    "Orders": ("ServiceRequest",),
    "This stay": ("Encounter", "Procedure"),
    "Diagnoses": ("Condition",),
    "Medicines": ("MedicationRequest", "MedicationAdministration"),
    "Results": ("Observation",),
}
_TIMES = ("occurrenceDateTime", "effectiveDateTime", "onsetDateTime", "performedDateTime", "authoredOn")
_PERIODS = ("period", "performedPeriod", "effectivePeriod")


class Line(NamedTuple):
    name: str
    value: str
    time: str
    details: list[str]


def sections(patient: SamplePatient) -> Iterator[tuple[str, list[Line] | None]]:
    """None stands for the lines of a section that could not be read."""
    for title, kinds in _SECTIONS.items():
        shown = [one for one in patient.resources if one["resourceType"] in kinds and one not in patient.drafts]
        if patient.unavailable.intersection(kinds):
            yield title, None
        elif shown:
            yield title, [line(one) for one in sorted(shown, key=_newest_first)]


def line(resource: Json) -> Line:
    concept = resource.get("code") or resource.get("medicationCodeableConcept") or resource.get("method")
    name = _name(concept or next(iter(resource.get("type", ())), {}))
    risks = [f"{_name(one.get('outcome', {}))}: {one.get('rationale', '')}" for one in resource.get("prediction", ())]
    return Line(name, _value(resource), _time(resource), risks)


def _name(concept: Json) -> str:
    return str(concept.get("text") or next((one.get("display", "") for one in concept.get("coding", ())), ""))


def _value(resource: Json) -> str:
    match resource:
        case {"valueQuantity": quantity}:
            return f"{quantity['value']:g} {quantity.get('unit', '')}"
        case {"valueString": text}:
            return str(text)
        case {"resourceType": "ServiceRequest", "status": "completed"}:
            return "done"
        case {"priority": str(priority)}:
            return priority
    return ""


def _written_time(resource: Json) -> str | None:
    written = (*map(resource.get, _TIMES), *(resource.get(name, {}).get("start") for name in _PERIODS))
    return next(filter(None, written), None)


def _newest_first(resource: Json) -> float:
    return -datetime.fromisoformat(text).timestamp() if (text := _written_time(resource)) else 0


def _time(resource: Json) -> str:
    if not (text := _written_time(resource)):
        return ""
    time = datetime.fromisoformat(text).astimezone()
    return f"{time.day} {time:%b %H:%M}" if "T" in text else f"{time.day} {time:%b %Y}"
