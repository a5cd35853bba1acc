"""One patient's resources, indexed for the rules, with a record of what could not be read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import cast

from fhir_mapping.reader import Item, Malformed
from fhir_mapping.resources import (
    Appointment,
    Drug,
    Encounter,
    Location,
    Medication,
    Patient,
    Record,
    Reference,
    ServiceRequest,
)
from fhir_mapping.shipped import Tags
from fhir_mapping.sources import Source
from risk_scores.entries import Entry


class Directory:
    """Follows references, be they relative, absolute, versioned or `urn:uuid:`. An export's charts share one."""

    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}
        self.medications: dict[str, Medication] = {}
        self.locations: dict[str, Location] = {}

    def register(self, item: Item) -> None:
        resource = item.resource
        if item.full_url and item.full_url.startswith("urn:") and not isinstance(resource, Malformed):
            resource.id = resource.id or item.full_url.rpartition(":")[2]
            self._aliases[item.full_url] = resource.reference
        if isinstance(resource, Medication):
            self.medications[resource.reference] = resource
        elif isinstance(resource, Location):
            self.locations[resource.reference] = resource

    def key(self, reference: str, expected_type: str) -> str:
        """`Type/id`."""
        if reference.startswith("urn:") or "/" not in reference:
            return self._aliases.get(reference) or f"{expected_type}/{reference.rpartition(':')[2]}"
        return "/".join(reference.partition("/_history/")[0].rstrip("/").rsplit("/", 2)[-2:])

    def follow[T](self, reference: Reference | None, expected_type: type[T], among: dict[str, T]) -> T | None:
        if reference is None or not reference.reference:
            return None
        return among.get(self.key(reference.reference, expected_type.__name__))

    def patients_of(self, resource: Record | Malformed) -> list[str]:
        """A search, such as `Patient?identifier=7`, names nobody whom we can find."""
        subjects = [resource.subject] if isinstance(resource, Malformed) else resource.subjects
        return [self.key(subject, "Patient") for subject in subjects if subject and "?" not in subject]

    def linked_to(self, patient: Patient) -> dict[str, object]:
        """The other records of the same person, as after a merge, each with the type of its link."""
        linked = {}
        for link in patient.link if isinstance(patient.link, list) else [patient.link]:
            match link:
                case {"other": {"reference": str(other)}, **rest} if "?" not in other:
                    linked[self.key(other, "Patient")] = rest.get("type")
        return linked


class Chart:
    def __init__(self, patient: Patient, directory: Directory | None = None) -> None:
        self.patient = patient
        self.directory = directory or Directory()
        self.encounters: dict[str, Encounter] = {}
        self.orders: dict[str, ServiceRequest] = {}
        self.appointments: dict[str, Appointment] = {}
        self.drugs_by_reference: list[Drug] = []
        self.malformed: list[tuple[Malformed, Tags]] = []
        self.strangers = 0
        """How many resources were another patient's, and were left out."""

        self.unread: dict[Source, str] = {}
        """Each source that could not be read in full, with the cause."""

        self.possibly_partial: set[Source] = set()
        """Sources of which the server said that more may exist elsewhere."""

        self.entries: Sequence[Entry] = ()
        """What clinicians entered in the app for this patient, the oldest first."""

        self._own = patient.reference
        self._tagged: defaultdict[tuple[type[Record], str], dict[object, tuple[Record, Tags]]] = defaultdict(dict)

    def add(self, items: Iterable[Item]) -> None:
        """A resource that comes twice, as on two pages, counts once."""
        for item in items:
            self.directory.register(item)
            resource, tags, _ = item
            if not isinstance(resource, Record | Malformed):
                continue
            if not self.owns(resource):
                self._leave_out(resource)
            elif isinstance(resource, Malformed):
                self.malformed.append((resource, tags))
            elif tags:
                for name in tags:
                    self._tagged[type(resource), name][resource.id or id(resource)] = (resource, tags)
            else:
                self._add_untagged(resource)

    def owns(self, resource: Record | Malformed) -> bool:
        """A resource that names no patient is taken to be of the one whose chart it came in."""
        if isinstance(subject := resource.subject, Reference) and subject.reference == self._own:
            return True
        patients = self.directory.patients_of(resource)
        return not patients or self._own in patients

    def _leave_out(self, resource: Record | Malformed) -> None:
        self.strangers += 1
        kind = resource.reference.partition("/")[0]
        if kind in Source and self.directory.linked_to(self.patient).keys() & self.directory.patients_of(resource):
            self.mark_unread(Source(kind), "some are under a linked patient's id")

    def _add_untagged(self, resource: Record) -> None:
        key = resource.reference if resource.id else f"{resource.reference}-{id(resource)}"
        match resource:
            case Encounter():
                self.encounters[key] = resource
            case ServiceRequest():
                self.orders[key] = resource
            case Appointment():
                self.appointments[key] = resource
            case Drug():
                self.drugs_by_reference.append(resource)

    def tagged[T: Record](self, kind: type[T], value_set: str) -> Sequence[tuple[T, Tags]]:
        found = self._tagged.get((kind, value_set))
        return cast("list[tuple[T, Tags]]", list(found.values())) if found else ()

    def encounter(self, reference: Reference | None) -> Encounter | None:
        return self.directory.follow(reference, Encounter, self.encounters)

    def location(self, reference: Reference) -> Location | None:
        return self.directory.follow(reference, Location, self.directory.locations)

    def order(self, reference: Reference) -> ServiceRequest | None:
        return self.directory.follow(reference, ServiceRequest, self.orders)

    def mark_unread(self, source: Source, cause: str) -> None:
        self.unread.setdefault(source, cause)
