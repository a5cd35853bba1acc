"""What the app writes to a chart, built with `fhir.resources`. The figures and the words are handed to it."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from fhir_mapping.systems import LOINC_URL
from risk_scores.assessment import Json
from risk_scores.declaration import Score

IDENTIFIER_SYSTEM = "urn:periop-cds:record"

_SCORE_SYSTEM = "urn:periop-cds:score"
_PROGRESS_NOTE = {"system": LOINC_URL, "code": "11506-3", "display": "Progress note"}
_CLINICAL_NOTE = {
    "system": "http://hl7.org/fhir/us/core/CodeSystem/us-core-documentreference-category",
    "code": "clinical-note",
    "display": "Clinical Note",
}


class Cited(NamedTuple):
    """With no reference, something that is not a resource on the chart: an unsigned order, or an entry."""

    reference: str | None
    display: str | None = None


class Prediction(NamedTuple):
    outcome: str
    rationale: str
    low: Decimal | None = None
    """A percentage, as FHIR defines it. A bound has only one end."""

    high: Decimal | None = None


class Heading(NamedTuple):
    identifier: str
    title: str
    patient: str
    encounter: str | None
    author: Cited
    at: datetime
    is_final: bool

    @property
    def status(self) -> str:
        return "final" if self.is_final else "preliminary"


def risk_assessment(
    heading: Heading, scores: Sequence[Score], predictions: Sequence[Prediction], basis: Sequence[Cited], note: str
) -> bytes:
    from fhir.resources.R4B.riskassessment import RiskAssessment  # slow, and seldom needed

    methods = (f"{score.title}, version {score.version} ({score.citation})" for score in scores)
    fields = _common(heading) | {
        "status": heading.status,
        "code": {"text": heading.title},
        "method": {
            "coding": [{"system": _SCORE_SYSTEM, "code": score.id, "display": score.title} for score in scores],
            "text": "; ".join(methods),
        },
        "encounter": _reference(Cited(heading.encounter)),
        "occurrenceDateTime": heading.at,
        "performer": _reference(heading.author),
        "basis": [_reference(one) for one in basis] or None,
        "prediction": [_prediction(one) for one in predictions],
        # An annotation is Markdown, in which indented lines stay as they are.
        "note": [{"text": "From periop-cds:\n\n" + "\n".join(f"    {line}" for line in note.splitlines())}],
    }
    return str(RiskAssessment.model_validate(fields).model_dump_json()).encode()


def document_reference(heading: Heading, note: str) -> bytes:
    from fhir.resources.R4B.documentreference import DocumentReference

    author, encounter = _reference(heading.author), _reference(Cited(heading.encounter))
    text = {"contentType": "text/plain;charset=utf-8", "data": b64encode(note.encode(errors="replace"))}
    fields = _common(heading) | {
        "status": "current",
        "docStatus": heading.status,
        "type": {"coding": [_PROGRESS_NOTE]},
        "category": [{"coding": [_CLINICAL_NOTE]}],
        "date": heading.at,
        "author": author and [author],
        "description": heading.title,
        "content": [{"attachment": text | {"title": heading.title, "creation": heading.at}}],
        "context": {"encounter": encounter and [encounter], "period": {"start": heading.at, "end": heading.at}},
    }
    return str(DocumentReference.model_validate(fields).model_dump_json()).encode()


def _common(heading: Heading) -> Json:
    identifier = {"system": IDENTIFIER_SYSTEM, "value": heading.identifier}
    return {"identifier": [identifier], "subject": {"reference": heading.patient}}


def _reference(cited: Cited) -> Json | None:
    return cited._asdict() if any(cited) else None


def _prediction(prediction: Prediction) -> Json:
    outcome, rationale, low, high = prediction
    fields: Json = {"outcome": {"text": outcome}, "rationale": rationale}
    if low == high:
        return fields | {"probabilityDecimal": low}
    return fields | {"probabilityRange": {"low": _percentage(low), "high": _percentage(high)}}


def _percentage(value: Decimal | None) -> Json | None:
    return None if value is None else {"value": value, "unit": "%", "system": "http://unitsofmeasure.org", "code": "%"}
