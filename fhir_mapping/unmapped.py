"""Find the codes and units on a chart that nothing maps, and guess what each may be. A guess is never applied."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from fhir_mapping.evidence import charted_value, tidy
from fhir_mapping.likely import likely_meaning, likely_system
from fhir_mapping.reader import UNDECODABLE
from fhir_mapping.resources import (
    Bundle,
    Concept,
    Condition,
    Encounter,
    Entry,
    Location,
    MedicationAdministration,
    MedicationRequest,
    MedicationStatement,
    Observation,
    Procedure,
    Reference,
    ServiceRequest,
    each,
)
from fhir_mapping.shipped import Role
from fhir_mapping.site import Site
from fhir_mapping.stages.measured import MEASURED
from fhir_mapping.values import NO_UNIT, read_value
from risk_scores.errors import InputError
from risk_scores.numbers import Number

type _Coded = Observation | Condition | Procedure | ServiceRequest
type _Drug = MedicationRequest | MedicationStatement | MedicationAdministration
type _Surveyed = _Coded | _Drug | Encounter | Location

_decode = msgspec.json.Decoder[_Surveyed | Bundle](_Surveyed | Bundle).decode
_UNDERSTOOD = frozenset(
    f"http://terminology.hl7.org/CodeSystem/{name}"
    for name in ("v3-ActCode", "v3-ActPriority", "admit-source", "discharge-disposition")
)
"""The systems that FHIR itself gives for an Encounter's fields."""

_LONGEST_EXAMPLE = 40
_A_GRADE = re.compile(r"(?:ASA |NYHA |class )?(?:[IV]{1,3}|\d{1,3}(?:\.\d+)?) ?E?", re.IGNORECASE)
_FEWEST_FOR_AN_ALIAS = 3


class Row(NamedTuple):
    """One line of the file to fill in. The first five columns are those of a code file."""

    system: str
    code: str
    answer: str = ""
    unit: str = ""
    maps_to: str = ""
    likely: str = ""
    seen: int = 0
    resource: str = ""
    display: str = ""
    units_seen: str = ""
    example: str = ""


@dataclass(slots=True)
class _Tally:
    resource: str
    display: str
    likely: str = ""
    maps_to: str = ""
    seen: int = 0
    example: str = ""
    units: Counter[str] = field(default_factory=Counter)


class Survey:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._vocabulary = site.vocabulary
        self._tallies: dict[tuple[str, str], _Tally] = {}

    def add(self, bundle: Bundle) -> None:
        bundles = [bundle]
        while bundles:
            for entry in bundles.pop().entry or ():
                try:
                    resource = _decode(entry.resource) if isinstance(entry, Entry) else None
                except UNDECODABLE:
                    continue  # another type, or malformed, which `periop assess` reports
                if isinstance(resource, Bundle):
                    bundles.append(resource)
                elif resource:
                    self._add(resource)

    def rows(self) -> list[Row]:
        """The most frequent first."""
        rows = [self._row(system, code, tally) for (system, code), tally in self._tallies.items()]
        return sorted([*rows, *self._aliases(rows)], key=lambda row: (-row.seen, row.system, row.code))

    def _add(self, resource: _Surveyed) -> None:
        vocabulary = self._vocabulary
        match resource:
            case Observation():
                for part in [resource.part(one) for one in each(resource.component)] or [resource]:
                    self._add_observation(part)
            case Encounter():
                self._add_encounter(resource)
            case Location(name=name):
                if not vocabulary.place_tags(Reference(), resource) and (name or resource.id):
                    self._count("location", name or resource.id or "", "Location", name)
            case Condition(code=concept):
                self._count_untagged(concept, "Condition")
            case Procedure(code=concept) | ServiceRequest(code=concept):
                if not (vocabulary.tags(concept, of_procedure=True) or vocabulary.operation(concept)):
                    self._count_concept(concept, type(resource).__name__)
            case _:
                if (drug := resource.medication_codeable_concept) and not vocabulary.drug_tags(drug):
                    self._count_concept(drug, type(resource).__name__)

    def _add_encounter(self, encounter: Encounter) -> None:
        details = encounter.hospitalization
        fields = (
            ("class", Concept(encounter.class_)),
            ("priority", encounter.priority),
            ("admitSource", details and details.admit_source),
            ("dischargeDisposition", details and details.discharge_disposition),
            *(("type", one) for one in each(encounter.type)),
        )
        for name, concept in fields:
            systems = (one.system for one in each(concept and concept.coding))
            if _UNDERSTOOD.isdisjoint(systems):
                self._count_untagged(concept, f"Encounter.{name}")

    def _add_observation(self, observation: Observation) -> None:
        tags = self._vocabulary.tags(observation.code)
        quantity = observation.value_quantity
        unit = (quantity.code or quantity.unit or "") if quantity else ""
        tally = None if tags else self._count_concept(observation.code, "Observation")
        for name, role in tags.items():
            if role is Role.INCLUDE and quantity and quantity.value is not None and (of := MEASURED.get(name)):
                tally = tally or self._count_bad_unit(observation, name, of, unit)
        if tally:
            tally.units[unit] += 1
            tally.example = tally.example or _example(observation)

    def _count_bad_unit(self, observation: Observation, value_set: str, of: Number, unit: str) -> _Tally | None:
        try:
            read_value(observation, of, self._site)
        except InputError as error:
            if str(error) == NO_UNIT and (tally := self._count_concept(observation.code, "Observation", mapped=True)):
                tally.maps_to, tally.likely = value_set, "fill in the unit"
                return tally
            if unit and of.units.conversion(self._vocabulary.unit(unit, None) or "") is None:
                tally = self._count("unit", unit, "Observation", f"a unit of {of.label}")
                tally.likely = of.units.declared
                return tally
        return None

    def _count_untagged(self, concept: Concept | None, resource: str) -> None:
        if not self._vocabulary.tags(concept):
            self._count_concept(concept, resource)

    def _count_concept(self, concept: Concept | None, resource: str, *, mapped: bool = False) -> _Tally | None:
        if concept is None or (self._vocabulary.is_own(concept) and not mapped):
            return None
        coding = next((one for one in each(concept.coding) if one.system and one.code), None)
        return coding and self._count(coding.system or "", coding.code or "", resource, coding.display or concept.text)

    def _count(self, system: str, code: str, resource: str, display: str | None) -> _Tally:
        if (tally := self._tallies.get((system, code))) is None:
            tally = self._tallies[system, code] = _Tally(resource, tidy(display) or "")
        tally.seen += 1
        return tally

    def _row(self, system: str, code: str, tally: _Tally) -> Row:
        units = [unit for unit, _ in tally.units.most_common() if unit]
        likely = tally.likely or likely_meaning(tally.resource, tally.display or code, units)
        return Row(
            system,
            code,
            "",
            "",
            tally.maps_to,
            likely,
            tally.seen,
            tally.resource,
            tally.display,
            " | ".join(units),
            tally.example,
        )

    def _aliases(self, rows: Iterable[Row]) -> Iterator[Row]:
        """One row can map a whole system, where it is a standard one under another address."""
        by_system: dict[tuple[str, str], list[Row]] = {}
        for row in rows:
            if row.resource in {"Condition", "Procedure"} and not self._vocabulary.knows_system(row.system):
                by_system.setdefault((row.system, row.resource), []).append(row)
        for (system, resource), own in by_system.items():
            if len(own) >= _FEWEST_FOR_AN_ALIAS and (likely := likely_system(resource, [row.code for row in own])):
                seen = sum(row.seen for row in own)
                yield Row(system, "*", likely=likely, seen=seen, resource=resource, display="every code of this system")


def _example(observation: Observation) -> str:
    """Never free text, which may name the patient: the list is made to be passed around."""
    answer = observation.value_codeable_concept
    if answer and (coding := next(iter(each(answer.coding)), None)):
        return (tidy(coding.display or coding.code) or "")[:_LONGEST_EXAMPLE]
    value = tidy(charted_value(observation)) or ""
    return "" if (answer or observation.value_string) and not _A_GRADE.fullmatch(value) else value[:_LONGEST_EXAMPLE]
