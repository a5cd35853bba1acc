"""Decode only the resources that matter.

Most of a chart bears on no score. Each entry is first read for its type and the bytes of its code; a chart
repeats few codes, so one dictionary lookup then decides whether the rest is worth decoding.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import msgspec

from fhir_mapping import resources
from fhir_mapping.resources import NULL, Concept, Entry, Reference, Resource, Stray
from fhir_mapping.shipped import Role, Tags
from fhir_mapping.times import Between, Calendar
from fhir_mapping.vocabulary import ANSWERED, Vocabulary

UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

OPERATION = "(operation)"
UNCODED = "(uncoded)"
LEGIBLE = "(legible)"
"""Tags that no value set gives: an operation, and a diagnosis without and with a code that we can read."""

_KNOWN_BY_CODE = (resources.Observation, resources.Condition, resources.Procedure)
_DRUGS = (resources.MedicationRequest, resources.MedicationStatement, resources.MedicationAdministration)
_ALWAYS_READ = (
    resources.Patient,
    resources.Encounter,
    resources.ServiceRequest,
    resources.Appointment,
    resources.Medication,
    resources.Location,
    resources.OperationOutcome,
    resources.Bundle,
)
_DECODERS: dict[str, msgspec.json.Decoder[Resource]] = {
    kind.__name__: msgspec.json.Decoder(kind) for kind in (*_KNOWN_BY_CODE, *_DRUGS, *_ALWAYS_READ)
}
_LONGEST_REMEMBERED = 2000
_MOST_REMEMBERED = 20_000
_TYPES_KNOWN_BY_CODE = frozenset(kind.__name__ for kind in _KNOWN_BY_CODE)
_DRUG_TYPES = frozenset(kind.__name__ for kind in _DRUGS)


def operation_tag(tag: str) -> str:
    """The tag of a Procedure of which some kind has this tag in the catalogue."""
    return f"(operation: {tag})"


class Head(resources.Element):
    """What is read of every resource."""

    resource_type: str
    code: msgspec.Raw = NULL
    medication_codeable_concept: msgspec.Raw = NULL
    effective_date_time: object = None


class _Identity(resources.Element):
    id: str | None = None
    subject: Reference | None = None
    code: msgspec.Raw = NULL


_decode_head = msgspec.json.Decoder(Head).decode
_decode_concept = msgspec.json.Decoder(Concept | None).decode


class Malformed(NamedTuple):
    """What could still be told of a resource that did not decode."""

    type: str | None
    id: str | None = None
    subject: str | None = None
    code: Concept | None = None

    @property
    def reference(self) -> str:
        return f"{self.type or 'Resource'}/{self.id or 'unidentified'}"


class Item(NamedTuple):
    resource: Resource | Malformed
    tags: Tags
    full_url: str | None


class Reader:
    """Reads one chart, or one export. It keeps the resources that are in the `wanted` value sets."""

    def __init__(self, vocabulary: Vocabulary, wanted: frozenset[str]) -> None:
        self._vocabulary = vocabulary
        self._wanted = wanted | {OPERATION, UNCODED, ANSWERED}
        self._kept: dict[str, dict[bytes, Tags | None]] = {}
        """For each type and code met so far, its tags, or None where it does not matter."""

        self._is_of_interest: Callable[[object], bool] | None = None

        self.saw_legible_diagnosis = False

    def read(self, entries: Iterable[Entry | Stray]) -> Iterator[Item]:
        for entry, head, tags in self.sift(entries, _decode_head):
            if head is None:
                yield Item(_identify(None, entry.resource), tags, entry.full_url)
            elif (
                self._is_of_interest is None
                or head.resource_type != "Observation"
                or self._is_of_interest(head.effective_date_time)
            ):
                yield self._decode(head.resource_type, entry, tags)

    def sift[H: Head](
        self, entries: Iterable[Entry | Stray], decode_head: Callable[[msgspec.Raw], H]
    ) -> Iterator[tuple[Entry, H | None, Tags]]:
        """The entries that matter, still as bytes. One that is no resource at all has no head."""
        kept, drug_types = self._kept, _DRUG_TYPES
        for entry in entries:
            if type(entry) is not Entry:
                yield Entry(), None, {}
                continue
            try:
                head = decode_head(entry.resource)
            except UNDECODABLE:
                yield entry, None, {}
                continue
            kind = head.resource_type
            code = bytes(head.medication_codeable_concept if kind in drug_types else head.code)
            try:
                tags = kept[kind][code]
            except KeyError:
                tags = self._learn(kind, code)
            if tags is not None:
                yield entry, head, tags

    def narrow(self, between: Between, calendar: Calendar) -> None:
        """From now on, pass over Observations from other times: an ICU's chart has thousands."""
        self._is_of_interest = lambda time: (when := calendar.read(time)) is None or between.overlaps(when)

    def take_types(self) -> set[str]:
        """The types of resource met since this was last asked, whether they mattered or not."""
        types = set(self._kept)
        self._kept.clear()
        return types

    def _decode(self, kind: str, entry: Entry, tags: Tags) -> Item:
        try:
            resource = _DECODERS[kind].decode(entry.resource)
        except UNDECODABLE:
            return Item(_identify(kind, entry.resource), tags, entry.full_url)
        if ANSWERED in tags and isinstance(resource, resources.Observation):
            tags = {**tags, **self._vocabulary.answer_tags(resource)}
        return Item(resource, tags, entry.full_url)

    def _learn(self, kind: str, code: bytes) -> Tags | None:
        known = self._kept.setdefault(kind, {})
        if len(known) >= _MOST_REMEMBERED:  # free text makes an export's codes endless
            known.clear()
        tags = known[code] = self._tags_of(kind, code)
        return tags

    def _tags_of(self, kind: str, code: bytes) -> Tags | None:
        # A drug with no concept is named by a reference, which is followed only if a score asks.
        if kind not in _TYPES_KNOWN_BY_CODE and (kind not in _DRUG_TYPES or code == b"null"):
            return {} if kind in _DECODERS else None
        try:
            meaning = _meaning(self._vocabulary, kind, code)
        except UNDECODABLE:
            return {}  # kept, so that it is reported as malformed
        self.saw_legible_diagnosis |= LEGIBLE in meaning
        return None if self._wanted.isdisjoint(meaning) else meaning


def drug_meaning(vocabulary: Vocabulary, concept: Concept) -> Tags:
    """Remembered from chart to chart, since a hospital's patients share one formulary."""
    return _meaning(vocabulary, resources.MedicationRequest.__name__, msgspec.json.encode(concept))


def _meaning(vocabulary: Vocabulary, kind: str, code: bytes) -> Tags:
    return (_remembered_meaning if len(code) <= _LONGEST_REMEMBERED else _work_out_meaning)(vocabulary, kind, code)


def _work_out_meaning(vocabulary: Vocabulary, kind: str, code: bytes) -> Tags:
    concept = _decode_concept(code)
    if kind in _DRUG_TYPES:
        return vocabulary.drug_tags(concept or Concept())
    if kind == "Condition":
        is_legible = vocabulary.is_legible_diagnosis(concept)
        return {**vocabulary.tags(concept), LEGIBLE: Role.INCLUDE} if is_legible else {UNCODED: Role.INCLUDE}
    tags = vocabulary.tags(concept, of_procedure=kind == "Procedure")
    if kind == "Procedure" and (recognised := vocabulary.operation(concept)):
        of_its_kinds = (operation_tag(tag) for one in recognised.match.kinds for tag in one.tags)
        return {**tags, **dict.fromkeys((OPERATION, *of_its_kinds), Role.INCLUDE)}
    return tags


_remembered_meaning = lru_cache(10_000)(_work_out_meaning)


def _identify(kind: str | None, raw: msgspec.Raw) -> Malformed:
    try:
        identity = msgspec.json.decode(raw, type=_Identity)
    except UNDECODABLE:
        return Malformed(kind)
    malformed = Malformed(kind, identity.id, identity.subject and identity.subject.reference)
    try:
        return malformed._replace(code=_decode_concept(identity.code))
    except UNDECODABLE:
        return malformed
