"""The parts of FHIR R4 that we read, as slim structs. Anything else in a resource is skipped unparsed.

These accept what real EHRs send and strict models refuse: long ids, missing required fields, and one object
where R4 wants a list. Dates stay text here; `times` reads them.
"""

from collections.abc import Iterator
from typing import Annotated, final

import msgspec


class Element(msgspec.Struct, rename="camel", gc=False):
    pass


type _Integer = Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)]
type Many[T] = tuple[T, ...] | T | None


def each[T: Element](many: Many[T]) -> tuple[T, ...]:
    return many if isinstance(many, tuple) else () if many is None else (many,)


@final
class Coding(Element):
    system: str | None = None
    code: str | None = None
    display: str | None = None


@final
class Concept(Element):
    coding: Many[Coding] = None
    text: str | None = None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.text, *(coding.display for coding in each(self.coding))) if name]

    @property
    def display(self) -> str | None:
        return next(iter(self.names), None) or next((one.code for one in each(self.coding) if one.code), None)


def codes(concepts: Many[Concept]) -> set[str]:
    """The bare codes of a field that FHIR binds to one code system, such as a status."""
    return {coding.code for concept in each(concepts) for coding in each(concept.coding) if coding.code}


@final
class Reference(Element):
    reference: str | None = None
    display: str | None = None


@final
class Period(Element):
    start: str | None = None
    end: str | None = None


class Quantity(Element):
    value: float | _Integer | None = None
    comparator: str | None = None
    unit: str | None = None
    code: str | None = None


class Range(Element):
    low: Quantity | None = None
    high: Quantity | None = None


@final
class Timing(Element):
    event: tuple[str, ...] = ()


class Extension(Element):
    url: str | None = None
    value_code: str | None = None


class Resource(Element, tag_field="resourceType", tag=True):
    id: str | None = None

    @property
    def reference(self) -> str:
        return f"{type(self).__name__}/{self.id or 'unidentified'}"


class Patient(Resource):
    # Of any type, since a bad value here should cost one input and not the whole call.
    birth_date: object = None
    gender: object = None
    deceased_boolean: object = None
    deceased_date_time: str | None = None
    link: object = None
    extension: Many[Extension] = None


class Record(Resource):
    """A resource that belongs to one patient."""

    status: str | None = None
    subject: Reference | None = None
    encounter: Reference | None = None

    @property
    def subjects(self) -> Iterator[str]:
        if self.subject and self.subject.reference:
            yield self.subject.reference


class Component(Element):
    code: Concept | None = None
    value_quantity: Quantity | None = None
    value_range: Range | None = None
    value_codeable_concept: Concept | None = None
    value_string: str | None = None
    value_integer: _Integer | None = None


class Observation(Record):
    code: Concept | None = None
    component: Many[Component] = None
    specimen: Reference | None = None
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: Period | None = None
    issued: str | None = None
    value_quantity: Quantity | None = None
    value_range: Range | None = None
    value_codeable_concept: Concept | None = None
    value_string: str | None = None
    value_integer: _Integer | None = None

    def part(self, component: Component) -> Observation:
        """A component, as an Observation of its own."""
        return msgspec.structs.replace(self, component=None, **msgspec.structs.asdict(component))

    @property
    def date(self) -> str | None:
        period = self.effective_period
        return (
            self.effective_date_time
            or self.effective_instant
            or (period and (period.start or period.end))
            or self.issued
        )


class Condition(Record):
    code: Concept | None = None
    clinical_status: Concept | None = None
    verification_status: Concept | None = None
    onset_date_time: str | None = None
    onset_period: Period | None = None
    onset_string: str | None = None
    onset_age: Quantity | None = None
    onset_range: Range | None = None
    abatement_date_time: str | None = None
    abatement_period: Period | None = None
    abatement_string: str | None = None
    abatement_age: Quantity | None = None
    recorded_date: str | None = None

    @property
    def onset(self) -> str | None:
        period = self.onset_period
        return self.onset_date_time or (period and (period.start or period.end))

    @property
    def abatement(self) -> str | None:
        period = self.abatement_period
        return self.abatement_date_time or (period and (period.end or period.start))

    @property
    def date(self) -> str | None:
        return self.onset or self.recorded_date


class Procedure(Record):
    code: Concept | None = None
    based_on: Many[Reference] = None
    performed_date_time: str | None = None
    performed_period: Period | None = None

    @property
    def date(self) -> str | None:
        period = self.performed_period
        return self.performed_date_time or (period and (period.start or period.end))

    @property
    def end(self) -> str | None:
        return self.performed_period and self.performed_period.end


class ServiceRequest(Record):
    code: Concept | None = None
    category: Many[Concept] = None
    intent: str | None = None
    priority: str | None = None
    do_not_perform: bool | None = None
    order_detail: Many[Concept] = None
    reason_code: Many[Concept] = None
    authored_on: str | None = None
    occurrence_date_time: str | None = None
    occurrence_period: Period | None = None
    occurrence_timing: Timing | None = None

    @property
    def date(self) -> str | None:
        period, timing = self.occurrence_period, self.occurrence_timing
        return (
            self.occurrence_date_time
            or (period and (period.start or period.end))
            or (timing and next(iter(timing.event), None))
        )


class Participant(Element):
    actor: Reference | None = None


class Appointment(Record):
    service_category: Many[Concept] = None
    service_type: Many[Concept] = None
    appointment_type: Concept | None = None
    reason_code: Many[Concept] = None
    description: str | None = None
    based_on: Many[Reference] = None
    participant: Many[Participant] = None
    created: str | None = None
    start: str | None = None
    requested_period: Many[Period] = None

    @property
    def subjects(self) -> Iterator[str]:
        for participant in each(self.participant):
            reference = participant.actor and participant.actor.reference
            if reference and ("Patient/" in reference or reference.startswith("urn:")):
                yield reference

    @property
    def date(self) -> str | None:
        return self.start or next((period.start for period in each(self.requested_period)), None)


class Whereabouts(Element):
    location: Reference | None = None
    status: str | None = None
    period: Period | None = None


@final
class Hospitalization(Element):
    admit_source: Concept | None = None
    discharge_disposition: Concept | None = None


class EncounterDiagnosis(Element):
    condition: Reference | None = None
    use: Concept | None = None


@final
class Encounter(Record):
    class_: Coding | None = msgspec.field(default=None, name="class")
    priority: Concept | None = None
    period: Period | None = None
    part_of: Reference | None = None
    service_provider: Reference | None = None
    type: Many[Concept] = None
    location: Many[Whereabouts] = None
    hospitalization: Hospitalization | None = None
    reason_code: Many[Concept] = None
    reason_reference: Many[Reference] = None
    diagnosis: Many[EncounterDiagnosis] = None


class Location(Resource):
    name: str | None = None
    type: Many[Concept] = None


class Identifier(Element):
    system: str | None = None
    value: str | None = None


class Ingredient(Element):
    item_codeable_concept: Concept | None = None
    item_reference: Reference | None = None


class Medication(Resource):
    identifier: Many[Identifier] = None
    code: Concept | None = None
    ingredient: Many[Ingredient] = None


class Contained(Element):
    """An inline resource of any type. Only a Medication is ever looked up."""

    id: str | None = None
    code: Concept | tuple[object, ...] | str | None = None
    ingredient: Many[Ingredient] = None


class Dosage(Element):
    text: str | None = None
    route: Concept | None = None
    dose: Quantity | None = None
    rate_quantity: Quantity | None = None
    as_needed_boolean: bool | None = None
    as_needed_codeable_concept: Concept | None = None


@final
class DispenseRequest(Element):
    validity_period: Period | None = None


class Drug(Record):
    """What the three resources that tell of a patient's drugs have in common."""

    medication_codeable_concept: Concept | None = None
    medication_reference: Reference | None = None
    contained: Many[Contained] = None
    category: Many[Concept] = None
    context: Reference | None = None
    dosage: Many[Dosage] = None
    effective_date_time: str | None = None
    effective_period: Period | None = None

    @property
    def dosages(self) -> tuple[Dosage, ...]:
        return each(self.dosage)

    @property
    def period(self) -> Period:
        return self.effective_period or Period(self.effective_date_time)

    @property
    def date(self) -> str | None:
        return self.period.start


class MedicationAdministration(Drug):
    pass


class MedicationStatement(Drug):
    date_asserted: str | None = None

    @property
    def date(self) -> str | None:
        return self.period.start or self.date_asserted


class MedicationRequest(Drug):
    do_not_perform: bool | None = None
    authored_on: str | None = None
    dosage_instruction: Many[Dosage] = None
    dispense_request: DispenseRequest | None = None

    @property
    def dosages(self) -> tuple[Dosage, ...]:
        return each(self.dosage_instruction)

    @property
    def period(self) -> Period:
        return (self.dispense_request and self.dispense_request.validity_period) or Period()

    @property
    def date(self) -> str | None:
        return self.period.start or self.authored_on


class Issue(Element):
    severity: str | None = None
    code: str | None = None
    details: Concept | None = None
    diagnostics: str | None = None


class OperationOutcome(Resource):
    issue: Many[Issue] = None


NULL = msgspec.Raw(b"null")


class Entry(Element):
    """The resource stays as bytes until its code shows that it matters."""

    resource: msgspec.Raw = NULL
    full_url: str | None = None


class Link(Element):
    relation: str | None = None
    url: str | None = None


type Stray = str | float | bool | list[object] | None
"""What may stand in a list of entries and is not one."""


class Bundle(Resource):
    type: str | None = None
    total: int | None = None
    link: Many[Link] = None
    entry: list[Entry | Stray] | None = None

    @property
    def next_link(self) -> Link | None:
        return next((link for link in each(self.link) if link.relation == "next"), None)
