"""Sort the resources of saved files by patient, still as bytes, and note what the files say of their own gaps."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from fhir_mapping.chart import Chart, Directory
from fhir_mapping.reader import LEGIBLE, UNDECODABLE, Head, Item, Malformed, Reader
from fhir_mapping.resources import NULL, Bundle, Entry, Patient, Record, Reference, Stray
from fhir_mapping.searchset import TOO_FEW, falls_short, heed
from fhir_mapping.site import Site
from fhir_mapping.sources import Source

type Paper = tuple[str, str | None, bytes, str | None]
"""A resource that matters: its type, its `effectiveDateTime`, its JSON and its `fullUrl`."""

NOBODY = ""
"""Stands for the patient of what names none."""

SHARED_TYPES = frozenset({"Medication", "Location"})

_BY_SUBJECT = frozenset(source.value for source in Source) - {Source.APPOINTMENTS}
_DEEPEST_NESTING = 4
_MOST_WAITING = 10_000


class _Head(Head):
    subject: msgspec.Raw = NULL


_decode_head = msgspec.json.Decoder(_Head).decode
_decode_subject = msgspec.json.Decoder(Reference | None).decode


def entry_of(paper: Paper) -> Entry:
    return Entry(msgspec.Raw(paper[2]), paper[3])


class Gaps(msgspec.Struct, array_like=True):
    """What is known to be lacking from a chart."""

    unread: dict[Source, str] = {}
    possibly_partial: set[Source] = set()
    has_blank_entries: bool = False

    def update(self, other: Gaps) -> None:
        self.unread = other.unread | self.unread
        self.possibly_partial |= other.possibly_partial
        self.has_blank_entries |= other.has_blank_entries

    def mark(self, chart: Chart) -> None:
        chart.unread = self.unread | chart.unread
        chart.possibly_partial |= self.possibly_partial
        if self.has_blank_entries:
            chart.malformed.append((Malformed(None), {}))


class Folder(msgspec.Struct, array_like=True):
    """What has been found of one patient."""

    papers: list[Paper] = []
    gaps: Gaps = msgspec.field(default_factory=Gaps)
    files: set[int] = set()
    """The numbers of the files that hold the Patient."""

    def update(self, later: Folder) -> None:
        self.papers += later.papers
        self.gaps.update(later.gaps)
        self.files |= later.files


@dataclass
class Tally:
    """What holds for all the patients. Those of several sorters add up."""

    types: dict[int, set[str]] = field(default_factory=dict)
    """By the number of the file."""

    mixed_files: set[int] = field(default_factory=set)
    """The NDJSON files whose lines are of several patients."""

    patients: set[str] = field(default_factory=set)
    """Two at most: all that matters is whether there is only one."""

    links: set[tuple[str, str]] = field(default_factory=set)
    """Pairs of Patients that are one person."""

    gaps: Gaps = field(default_factory=Gaps)
    anyones: dict[tuple[str, ...], Paper] = field(default_factory=dict)
    """Malformed resources that do not say whose they are: one for each type and meaning."""

    owned: Counter[str] = field(default_factory=Counter)
    unowned: Counter[str] = field(default_factory=Counter)
    """By type, how many resources name a patient, and how many name none."""

    def update(self, other: Tally) -> None:
        for file, types in other.types.items():
            self.types.setdefault(file, set()).update(types)
        self.mixed_files |= other.mixed_files
        self.add_patients(other.patients)
        self.links |= other.links
        self.gaps.update(other.gaps)
        self.anyones |= other.anyones
        self.owned += other.owned
        self.unowned += other.unowned

    def add_patients(self, patients: set[str]) -> None:
        self.patients = set(sorted(self.patients | patients)[:2])


class Sorter:
    """Whoever runs it may empty `folders` and `shared` at any time, so that it never holds much."""

    def __init__(self, site: Site, value_sets: frozenset[str]) -> None:
        self.site = site
        self.reader = Reader(site.vocabulary, value_sets | {LEGIBLE})
        self.folders: defaultdict[str, Folder] = defaultdict(Folder)
        self.shared: dict[str, Paper] = {}
        """Medications and Locations, by reference and by any `urn:` that stands for one."""

        self.tally = Tally()

    def add_bundle(self, bundle: Bundle, file: int) -> None:
        Part(self, file).add_bundle(bundle)


class Part:
    """One Bundle without those inside it, or one run of NDJSON lines."""

    def __init__(self, sorter: Sorter, file: int, outer: Part | None = None) -> None:
        self._sorter = sorter
        self._file = file
        self._depth: int = outer._depth + 1 if outer else 0
        self._directory: Directory = outer._directory if outer else Directory()
        self._types: set[str] = set()
        self._patients: set[str] = set()
        self._named: set[str] = set()
        self._is_bundle = False
        self._unowned: list[Paper] = []
        self._shared: list[Paper] = []
        self._remarks: list[Item] = []

    def add_bundle(self, bundle: Bundle) -> None:
        self._is_bundle = True
        self._remarks += self._sorter.reader.read(self.add(bundle.entry or ()))
        is_short = falls_short([bundle], self._remarks)
        self.close("the file holds only one page" if bundle.next_link else TOO_FEW if is_short else None)

    def add(self, entries: Iterable[Entry | Stray]) -> list[Entry]:
        """Returns the entries that are no resources."""
        kept = [(entry, head) for entry, head, _ in self._sorter.reader.sift(entries, _decode_head)]
        records, others = [], []
        for entry, head in kept:
            if head and head.resource_type in _BY_SUBJECT:
                records.append((entry, head))
            elif head:
                others.append((entry, head))
        # Patients go first, since a `urn:` may stand for one.
        for entry, head in sorted(others, key=lambda pair: pair[1].resource_type != "Patient"):
            self._add_other(entry, head.resource_type)
        self._add_records(records)
        if len(self._unowned) + len(self._shared) > _MOST_WAITING:
            self._place_the_unowned()
        return [entry for entry, head in kept if head is None]

    def close(self, failure: str | None = None) -> None:
        tally = self._sorter.tally
        self._place_the_unowned()
        self._types |= self._sorter.reader.take_types()
        tally.types.setdefault(self._file, set()).update(self._types)
        tally.add_patients(self._patients)
        if self._is_mixed:
            tally.mixed_files.add(self._file)
        if self._remarks or failure:
            only = self._only_patient
            (self._sorter.folders[only].gaps if only else tally.gaps).update(self._gaps_shown(failure))

    @property
    def _is_mixed(self) -> bool:
        return not self._is_bundle and len(self._patients | self._named) > 1

    @property
    def _only_patient(self) -> str | None:
        return next(iter(self._patients)) if len(self._patients) == 1 and not self._is_mixed else None

    def _add_records(self, records: list[tuple[Entry, _Head]]) -> None:
        """Nearly all that is kept of an export goes through here."""
        papers_of: dict[bytes, list[Paper]] = {}
        waiting = len(self._unowned)
        for entry, head in records:
            if (papers := papers_of.get(subject := bytes(head.subject))) is None:
                if (owner := self._owner(subject)) and len(self._named) < 2:
                    self._named.add(owner)
                papers = papers_of[subject] = self._sorter.folders[owner].papers if owner else self._unowned
            time = head.effective_date_time
            papers.append(
                (head.resource_type, time if type(time) is str else None, bytes(entry.resource), entry.full_url)
            )
        owned = self._sorter.tally.owned
        owned.update([head.resource_type for _, head in records])
        owned.subtract(paper[0] for paper in self._unowned[waiting:])

    def _owner(self, subject: bytes) -> str | None:
        try:
            named = _decode_subject(subject)
        except UNDECODABLE:
            return None
        return next(iter(self._directory.patients_of(Record(subject=named))), None)

    def _add_other(self, entry: Entry, kind: str) -> None:
        sorter = self._sorter
        [item] = sorter.reader.read([entry])
        resource, paper = item.resource, (kind, None, bytes(entry.resource), entry.full_url)
        if kind == "Patient":
            self._directory.register(item)
            self._patients.add(resource.reference)
            sorter.folders[resource.reference].update(Folder([paper], files={self._file}))
            linked = self._directory.linked_to(resource) if isinstance(resource, Patient) else {}
            sorter.tally.links.update((resource.reference, other) for other in linked)
        elif kind in SHARED_TYPES:
            Directory().register(item)  # gives an id to one that has only a `urn:`
            urn = [entry.full_url] if entry.full_url and entry.full_url.startswith("urn:") else []
            sorter.shared |= dict.fromkeys((resource.reference, *urn), paper)
            self._shared.append(paper)
        elif kind == Source.APPOINTMENTS:
            owners = self._directory.patients_of(resource) if isinstance(resource, Record) else []
            for papers in [sorter.folders[owner].papers for owner in owners] or [self._unowned]:
                papers.append(paper)
        elif isinstance(resource, Bundle) and self._depth < _DEEPEST_NESTING:
            self._types |= sorter.reader.take_types()
            Part(sorter, self._file, self).add_bundle(resource)
        else:
            self._remarks.append(item)

    def _place_the_unowned(self) -> None:
        """What names no patient is the only one's. If it is also malformed, it could be anyone's."""
        sorter, only = self._sorter, self._only_patient
        if only:
            # Their own copy of a Medication outweighs another Bundle's with the same id.
            sorter.folders[only].papers += self._unowned + self._shared
        for paper in () if only else self._unowned:
            [(resource, tags, _)] = sorter.reader.read([entry_of(paper)])
            if isinstance(resource, Malformed):
                sorter.tally.anyones[paper[0], *sorted(map(str, tags.items()))] = paper
            else:
                sorter.folders[NOBODY].papers.append(paper)
                sorter.tally.unowned[paper[0]] += 1
        self._unowned, self._shared = [], []

    def _gaps_shown(self, failure: str | None) -> Gaps:
        """It speaks for the one source that it holds, or for all if it is a whole chart or holds none."""
        held = [source for source in Source if source in self._types]
        chart = Chart(Patient())
        for source in held if len(held) == 1 and "Patient" not in self._types else Source:
            heed(chart, source, self._remarks, self._sorter.site)
            if failure:
                chart.mark_unread(source, failure)
        return Gaps(chart.unread, chart.possibly_partial, bool(chart.malformed))
