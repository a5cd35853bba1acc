"""Who the patient is, for the top of each page. The scores never read a name."""

from typing import NamedTuple, Self

import msgspec

from cds_service.smart.identity import HumanName
from fhir_mapping.evidence import tidy
from fhir_mapping.reader import UNDECODABLE
from fhir_mapping.resources import Concept, Element, codes


class _Identifier(Element):
    type: Concept | None = None
    value: str | None = None


class _Person(Element):
    name: tuple[HumanName, ...] = ()
    birth_date: str | None = None
    gender: str | None = None
    identifier: tuple[_Identifier, ...] = ()


class Banner(NamedTuple):
    name: str
    facts: str

    @classmethod
    def of(cls, resource: bytes, patient_id: str) -> Self:
        try:
            person = msgspec.json.decode(resource, type=_Person)
        except UNDECODABLE:
            person = _Person()
        current_first = sorted(person.name, key=lambda one: one.use not in {"usual", "official"})
        name = next(filter(None, (tidy(one.written) for one in current_first)), "Name not given")
        number = next((one.value for one in person.identifier if "MR" in codes(one.type)), None)
        facts = (person.birth_date and f"born {person.birth_date}", person.gender)
        identity = f"record no. {number}" if number else f"id {patient_id}"
        return cls(name, ", ".join(filter(None, map(tidy, (*facts, identity)))))
