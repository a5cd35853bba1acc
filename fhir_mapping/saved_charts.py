"""Turn a patient's folder into charts, decoding only the part that is asked for."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from fhir_mapping.chart import Chart, Directory
from fhir_mapping.deaths import is_deceased
from fhir_mapping.reader import LEGIBLE, Item, Reader
from fhir_mapping.resources import Condition, Contained, Drug, Encounter, Medication, Patient, Reference, each
from fhir_mapping.searchset import check_legible
from fhir_mapping.site import Site
from fhir_mapping.sorting import SHARED_TYPES, Folder, Gaps, Paper, Tally, entry_of
from fhir_mapping.sources import Source
from fhir_mapping.times import DAY, Between, When
from fhir_mapping.versions import newest
from risk_scores.entries import Entry

NO_FILE = "there is no {} file"

_IDENTIFYING = (Source.ENCOUNTERS, Source.PROCEDURES, Source.ORDERS, Source.APPOINTMENTS)
_HISTORY = (Source.CONDITIONS, Source.PRESCRIPTIONS, Source.MEDICATION_LIST, Source.ADMINISTRATIONS)
_MOST_SHARED_AT_HAND = 10_000
_ZONES_APART = 2 * DAY


class Common(NamedTuple):
    """What the files as a whole add to each chart."""

    gaps: Gaps
    anyones: list[Paper]
    without_a_file: Mapping[int, set[Source]]
    """For each file of Patients alone, or of several patients' lines. Any other with a Patient holds whole charts."""

    is_of_one_patient: bool

    @classmethod
    def of(
        cls,
        tally: Tally,
        places: Mapping[int, Path],
        incomplete: Mapping[Source, str],
        vouched_for: Mapping[Path, Collection[str]],
    ) -> Common:
        """`places` are the files' folders. By the manifests, some types lack something, and some lack nothing."""
        held = {file: types - {"OperationOutcome"} for file, types in tally.types.items()}
        with_patients = {file for file, types in held.items() if "Patient" in types}
        export_files = {
            file for file in with_patients if file in tally.mixed_files or held[file] <= {"Patient", "Bundle"}
        }
        whole_charts = with_patients - export_files
        offered = ((places.get(file, Path()), types) for file, types in held.items() if file not in whole_charts)
        exports = {file: places.get(file, Path()) for file in export_files}
        missing = _missing_from(set(exports.values()), (*vouched_for.items(), *offered))
        is_of_one_patient = len(tally.patients) == 1
        nameless = {
            source: "most name no patient"
            for source in Source
            if tally.unowned[source] > tally.owned[source] and source is not Source.APPOINTMENTS
        }
        gaps = Gaps(({} if is_of_one_patient else nameless) | dict(incomplete))
        gaps.update(tally.gaps)
        without_a_file = {file: missing[place] for file, place in exports.items()}
        return cls(gaps, list(tally.anyones.values()), without_a_file, is_of_one_patient)

    def unfiled(self, files: Iterable[int]) -> Gaps:
        """What none of the exports has that hold a Patient in these files."""
        lacking = set(Source).intersection(*(self.without_a_file.get(file, ()) for file in files))
        return Gaps({source: NO_FILE.format(source) for source in lacking})


def _missing_from(exports: set[Path], offered: Iterable[tuple[Path, Collection[str]]]) -> dict[Path, set[Source]]:
    """A type that is in none of an export's files may never have been asked for, whatever another export holds.

    Each folder of Patients is an export. Any other folder adds to the exports that are nearest to it.
    """
    seen: dict[Path, set[str]] = {place: set() for export in exports for place in (export, *export.parents)}
    for place, types in offered:
        if nearest := next((one for one in (place, *place.parents) if one in seen), None):
            seen[nearest].update(types)
    return {
        export: set(Source).difference(seen[export], *(seen[one] for one in export.parents if one not in exports))
        for export in exports
    }


class SavedCharts:
    def __init__(
        self, site: Site, value_sets: frozenset[str], common: Common, find_shared: Callable[[str], Paper | None]
    ) -> None:
        self.site = site
        self.common = common
        self._reader = Reader(site.vocabulary, value_sets | {LEGIBLE})
        self.shared = lru_cache(_MOST_SHARED_AT_HAND)(lambda key: self.read(filter(None, [find_shared(key)])))

    def read(self, papers: Iterable[Paper]) -> list[Item]:
        papers = list(papers)
        return newest(list(self._reader.read(map(entry_of, papers))), papers, self.site.calendar)

    def open(self, folder: Folder, nobodys: Folder | None, entries: Sequence[Entry]) -> SavedChart | None:
        """None for a folder with no Patient that can be read. What names nobody is of the input's only patient."""
        unnamed = nobodys.papers if nobodys and self.common.is_of_one_patient else []
        papers: defaultdict[str, list[Paper]] = defaultdict(list)
        for paper in (*folder.papers, *unnamed, *self.common.anyones):
            papers[paper[0]].append(paper)
        directory, patient = Directory(), None
        for item in self.read(paper for kind in ("Patient", *SHARED_TYPES) for paper in papers[kind]):
            directory.register(item)
            # Of copies that no date tells apart, one with a death is the later.
            if isinstance(item.resource, Patient) and (
                is_deceased(item.resource) or not (patient and is_deceased(patient))
            ):
                patient = item.resource
        gaps = Gaps()
        for some in (folder.gaps, self.common.gaps, self.common.unfiled(folder.files)):
            gaps.update(some)
        return SavedChart(self, patient, directory, papers, gaps, entries) if patient else None


class SavedChart:
    """Every chart that it gives holds the same objects, so an operation found on one can be scored on another."""

    def __init__(
        self,
        charts: SavedCharts,
        patient: Patient,
        directory: Directory,
        papers: Mapping[str, list[Paper]],
        gaps: Gaps,
        entries: Sequence[Entry],
    ) -> None:
        self.site = charts.site
        self.patient = patient
        self._charts = charts
        self._directory = directory
        self._papers = papers
        self._gaps = gaps
        self._entries = entries

    @cached_property
    def outline(self) -> Chart:
        """Enough to find operations, stays and deaths, and never enough to score."""
        return self._chart(self._identifying)

    @cached_property
    def whole(self) -> Chart:
        return self._chart(self._identifying, self._history, self._charts.read(self._papers[Source.OBSERVATIONS]))

    def observed(self, between: Between) -> Chart:
        """Without the Observations of other times, as a hook call has it: an ICU's chart has thousands."""
        roughly = Between(between.start - _ZONES_APART, between.end + _ZONES_APART)
        near = (times for day, times in self._times_by_day if day is None or roughly.overlaps(day))
        read = self.site.calendar.read
        # An Observation whose time cannot be read may be of any.
        wanted = {time for times in near for time in times if not (when := read(time)) or between.overlaps(when)}
        papers = [paper for paper in self._papers[Source.OBSERVATIONS] if paper[1] in wanted]
        return self._chart(self._identifying, self._history, self._charts.read(papers))

    @cached_property
    def _times_by_day(self) -> list[tuple[When | None, list[str | None]]]:
        """By the day as it was written, so that most times need never be read."""
        by_day: defaultdict[str | None, list[str | None]] = defaultdict(list)
        for time in {paper[1] for paper in self._papers[Source.OBSERVATIONS]}:
            by_day[time and time.partition("T")[0]].append(time)
        return [(self.site.calendar.read(day), times) for day, times in by_day.items()]

    @cached_property
    def _identifying(self) -> list[Item]:
        return self._read(_IDENTIFYING)

    @cached_property
    def _history(self) -> list[Item]:
        return self._read(_HISTORY)

    def _read(self, sources: Iterable[Source]) -> list[Item]:
        items = self._charts.read(paper for source in sources for paper in self._papers[source])
        self._bring(_references(items), set())
        return items

    def _bring(self, references: Iterable[tuple[str, str]], asked: set[tuple[str, str]]) -> None:
        """Put in the directory the Medications and Locations that are referred to, and their ingredients."""
        directory, found = self._directory, list[Item]()
        for reference, kind in (new := set(references) - asked):
            key = directory.key(reference, kind)
            if key not in directory.medications and key not in directory.locations:
                found += (reference.startswith("urn:") and self._charts.shared(reference)) or self._charts.shared(key)
        for item in found:
            directory.register(item)
        if new:
            self._bring(_ingredients(directory.medications.values()), asked | new)

    def _chart(self, *parts: list[Item]) -> Chart:
        chart = Chart(self.patient, self._directory)
        for items in parts:
            chart.add(items)
        check_legible(chart, saw_legible=bool(chart.tagged(Condition, LEGIBLE)))
        self._gaps.mark(chart)
        chart.entries = self._entries
        return chart


def _references(items: Iterable[Item]) -> Iterator[tuple[str, str]]:
    for resource, _, _ in items:
        if isinstance(resource, Drug):
            yield from _named("Medication", [resource.medication_reference])
            if resource.contained:
                yield from _ingredients(each(resource.contained))
        elif isinstance(resource, Encounter):
            yield from _named("Location", [one.location for one in each(resource.location)])


def _ingredients(medications: Iterable[Medication | Contained]) -> list[tuple[str, str]]:
    return _named("Medication", [part.item_reference for one in medications for part in each(one.ingredient)])


def _named(kind: str, references: list[Reference | None]) -> list[tuple[str, str]]:
    return [(one.reference, kind) for one in references if one and one.reference]
