"""Write a made-up patient's chart in few words. Times are reckoned from now, so it never goes stale."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import uuid4

from fhir_mapping.systems import LOINC_URL, SNOMED_URL
from risk_scores.assessment import Json

_HL7 = "http://terminology.hl7.org/CodeSystem"
_TESTS = {  # LOINC, UCUM, and the unit as people write it
    "Albumin": ("1751-7", "g/dL", "g/dL"),
    "Arterial pH": ("2744-1", "[pH]", ""),
    "Bilirubin": ("1975-2", "mg/dL", "mg/dL"),
    "Creatinine": ("2160-0", "mg/dL", "mg/dL"),
    "Ejection fraction": ("10230-1", "%", "%"),
    "FiO2": ("3150-0", "%", "%"),
    "Glasgow Coma Scale": ("9269-2", "{score}", ""),
    "Haemoglobin": ("718-7", "g/dL", "g/dL"),
    "Heart rate": ("8867-4", "/min", "/min"),
    "Lymphocytes": ("731-0", "10*9/L", "x10^9/L"),
    "Mean platelet volume": ("32623-1", "fL", "fL"),
    "Neutrophils": ("751-8", "10*9/L", "x10^9/L"),
    "PaO2": ("2703-7", "mm[Hg]", "mmHg"),
    "Platelets": ("777-3", "10*9/L", "x10^9/L"),
    "Pulmonary systolic pressure": ("8440-0", "mm[Hg]", "mmHg"),
    "Systolic pressure": ("8480-6", "mm[Hg]", "mmHg"),
    "Temperature": ("8310-5", "Cel", "°C"),
    "Weight": ("29463-7", "kg", "kg"),
    "White cells": ("6690-2", "10*9/L", "x10^9/L"),
}
_GRADINGS = {"ASA class": "97816-3", "NYHA class": "88020-3"}


def _concept(system: str, code: str, display: str | None = None) -> Json:
    return {"coding": [{"system": system, "code": code}]} | ({"text": display} if display else {})


def _reference(resource: Json) -> Json:
    return {"reference": f"{resource['resourceType']}/{resource['id']}"}


@dataclass
class SamplePatient:
    key: str
    """In the EHR's addresses. The FHIR id is new each time, so the service remembers nothing of an earlier copy."""

    name: str
    gender: str
    age: int
    case: str
    story: str
    hint: str
    now: datetime
    unavailable: frozenset[str] = frozenset()
    """Resource types whose search fails."""

    id: str = field(default_factory=lambda: f"made-up-{uuid4().hex[:8]}")
    resources: list[Json] = field(default_factory=list)
    encounter_id: str | None = None

    def __post_init__(self) -> None:
        given, family = self.name.split()
        self.born = self.ago(days=365.25 * self.age + 120).date()
        self.resources.append(
            {
                "resourceType": "Patient",
                "id": self.id,
                "name": [{"text": f"{self.name} (made up)", "given": [given], "family": family}],
                "gender": self.gender,
                "birthDate": self.born.isoformat(),
            }
        )

    def of_type(self, kind: str) -> list[Json]:
        return [one for one in self.resources if one["resourceType"] == kind]

    @property
    def drafts(self) -> list[Json]:
        return [one for one in self.of_type("ServiceRequest") if one["status"] == "draft"]

    def ago(self, days: float = 0, hours: float = 0) -> datetime:
        return (self.now - timedelta(days=days, hours=hours)).replace(second=0, microsecond=0)

    def on(self, day: int, hour: int) -> datetime:
        """`day` counts from today."""
        return self.ago(days=-day).replace(hour=hour, minute=0)

    def add(self, kind: str, **fields: object) -> Json:
        """It belongs to the hospital stay, once one has begun."""
        link = "context" if kind == "MedicationAdministration" else "encounter"
        stay = {link: {"reference": f"Encounter/{self.encounter_id}"}} if self.encounter_id else {}
        owner = {"subject": {"reference": f"Patient/{self.id}"}} | ({} if kind == "Encounter" else stay)
        resource: Json = {**owner, **fields, "resourceType": kind, "id": f"{self.id}-{len(self.resources)}"}
        self.resources.append(resource)
        return resource

    def diagnosis(self, code: str, display: str, onset: datetime) -> None:
        self.add(
            "Condition",
            clinicalStatus=_concept(f"{_HL7}/condition-clinical", "active"),
            code=_concept(SNOMED_URL, code, display),
            onsetDateTime=onset.isoformat() if self.encounter_id else onset.date().isoformat(),
        )

    def takes(self, *drugs: str) -> None:
        for drug in drugs:
            named = {"medicationCodeableConcept": {"text": drug}, "authoredOn": self.ago(60).date().isoformat()}
            self.add("MedicationRequest", status="active", intent="order", **named)

    def infusion(self, drug: str, since: datetime) -> None:
        given = {"medicationCodeableConcept": {"text": drug}, "effectivePeriod": {"start": since.isoformat()}}
        self.add("MedicationAdministration", status="in-progress", **given)

    def results(self, taken: datetime, values: dict[str, float | str]) -> None:
        for name, value in values.items():
            if isinstance(value, str):
                code, answer = _GRADINGS[name], dict[str, object](valueString=value)
            else:
                code, ucum, unit = _TESTS[name]
                quantity = {"value": value, "system": "http://unitsofmeasure.org", "code": ucum}
                answer = {"valueQuantity": quantity | ({"unit": unit} if unit else {})}
            coded = _concept(LOINC_URL, code, name)
            self.add("Observation", status="final", code=coded, effectiveDateTime=taken.isoformat(), **answer)

    def admitted(self, since: datetime, *, as_emergency: bool) -> None:
        priority, text = ("EM", "Emergency admission") if as_emergency else ("EL", "Elective admission")
        urgency = _concept(f"{_HL7}/v3-ActPriority", priority)
        self.encounter_id = self._stay(since, type=[{"text": text}], priority=urgency)["id"]

    def moved_to_icu(self, since: datetime) -> None:
        kind = _concept(SNOMED_URL, "305351004", "Intensive care")
        self._stay(since, type=[kind], partOf={"reference": f"Encounter/{self.encounter_id}"})

    def order(self, code: str, display: str, when: datetime, priority: str = "routine", status: str = "draft") -> Json:
        return self.add(
            "ServiceRequest",
            status=status,
            intent="order",
            priority=priority,
            category=[_concept(SNOMED_URL, "387713003", "Surgical procedure")],
            code=_concept(SNOMED_URL, code, display),
            occurrenceDateTime=when.isoformat(),
        )

    def operation(self, code: str, display: str, start: datetime, hours: float, priority: str) -> None:
        order = self.order(code, display, start, priority, "completed")
        period = {"start": start.isoformat(), "end": (start + timedelta(hours=hours)).isoformat()}
        self.add(
            "Procedure", status="completed", code=order["code"], performedPeriod=period, basedOn=[_reference(order)]
        )

    def transfusion(self, when: datetime) -> None:
        code = _concept(SNOMED_URL, "116863004", "Red cells, one unit")
        self.add("Procedure", status="completed", code=code, performedDateTime=when.isoformat())

    def ventilated(self, since: datetime) -> None:
        code = _concept(SNOMED_URL, "1258985005", "Invasive mechanical ventilation")
        self.add("Procedure", status="in-progress", code=code, performedPeriod={"start": since.isoformat()})

    def _stay(self, since: datetime, **fields: object) -> Json:
        inpatient = {"class": {"system": f"{_HL7}/v3-ActCode", "code": "IMP"}}
        return self.add("Encounter", status="in-progress", period={"start": since.isoformat()}, **inpatient, **fields)
