"""Fill a chart from prefetch, and from the FHIR server for whatever prefetch leaves out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from http import HTTPStatus
from typing import Self
from urllib.parse import quote

import msgspec

from cds_service.fetching import TIMED_OUT, FetchError
from cds_service.fhir_client import FhirClient
from cds_service.hooks.prefetch import Prefetch
from cds_service.hooks.request import Prefetched, Unusable
from cds_service.limits import MOST_REFERENCES, MOST_SEARCHES_AT_ONCE
from fhir_mapping.chart import Chart
from fhir_mapping.reader import Reader
from fhir_mapping.resources import Entry, Patient, Stray
from fhir_mapping.searchset import Answer, add_answer
from fhir_mapping.site import Site
from fhir_mapping.sources import Search, Source
from fhir_mapping.times import Between

_NO_SERVER = "not in prefetch as a whole, and there is no FHIR server that we may ask"
_FIRST_PAGE_ONLY = "prefetch held only its first page"
_NO_PATIENT = "The Patient of context.patientId is neither in prefetch nor on a FHIR server that we may ask."


class PatientUnavailableError(Exception):
    """The one thing without which there is no answer."""


class Gatherer:
    """Searches run in parallel from `start`, and reach the chart in `collect`. Each call has its own threads,
    so a server that hangs holds up nobody else."""

    def __init__(
        self,
        patient_id: str,
        prefetch: Mapping[str, Prefetched | Unusable],
        searches: Sequence[Search],
        reader: Reader,
        client: FhirClient | None,
        site: Site,
    ) -> None:
        self._patient_id = patient_id
        self._prefetch = Prefetch(prefetch, searches, self._patient_id)
        self._waiting = list(searches)
        self._running: dict[Search, tuple[Answer, Future[None] | None]] = {}
        self._reader = reader
        self._client = client
        self._site = site
        self._between: dict[Source, Between] = {}
        self._threads: ThreadPoolExecutor | None = None
        self._chart = next(filter(None, map(self._chart_from, self._prefetch.patients())), None)
        self._patient_read: Future[bytes] | None = None
        if client and self._chart is None:
            self._patient_read = self._submit(client.read, f"Patient/{quote(self._patient_id, safe='')}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._threads and self._client:
            self._threads.shutdown(wait=False, cancel_futures=True)
            self._client.abort()

    @property
    def chart(self) -> Chart:
        if self._chart is None and self._patient_read:
            try:
                self._chart = self._chart_from([Entry(msgspec.Raw(self._result(self._patient_read)))])
            except FetchError as error:
                raise PatientUnavailableError(f"The Patient could not be read: {error}.") from None
        if self._chart is None:
            raise PatientUnavailableError(_NO_PATIENT)
        return self._chart

    @property
    def patient_as_read(self) -> bytes:
        """The whole resource, of which the chart keeps only a little. For a call with no prefetch."""
        assert self._patient_read
        return self._patient_read.result()

    def narrow(self, source: Source, between: Between) -> None:
        """Only this time matters, so no more is asked for or decoded."""
        self._between[source] = between
        if source is Source.OBSERVATIONS:
            self._reader.narrow(between, self._site.calendar)

    def start(self, sources: Iterable[Source]) -> None:
        wanted = frozenset(sources)
        for search in [search for search in self._waiting if search.source in wanted]:
            self._waiting.remove(search)
            self._running[search] = self._begin(search)

    def collect(self, sources: Iterable[Source]) -> Chart:
        wanted = frozenset(sources)
        self.start(wanted)
        for search in [search for search in self._running if search.source in wanted]:
            answer, future = self._running.pop(search)
            try:
                if future:
                    self._result(future)
            except FetchError as error:
                if not (search.one_vendor and error.status == HTTPStatus.BAD_REQUEST and not answer.pages):
                    answer = Answer(list(answer.pages), str(error))  # a copy, since its thread may still run
            if answer.failure:
                self.chart.add(self._reader.read(self._prefetch.fragments(search.source)))
            add_answer(self.chart, self._reader, search.source, answer, self._site)
        return self.chart

    def resolve(self, references: Sequence[str]) -> None:
        """Read Medications or Locations. One that cannot be read stays unresolved, which the rules allow for."""
        if self._client is None:
            return
        reads = [
            self._submit(self._client.read, f"{kind}/{quote(identifier, safe='')}")
            for kind, _, identifier in (one.partition("/") for one in references[:MOST_REFERENCES])
            if kind in {"Medication", "Location"} and identifier.strip(".")
        ]
        for read in reads:
            try:
                items = list(self._reader.read([Entry(msgspec.Raw(self._result(read)))]))
            except FetchError:
                continue
            for item in items:
                self.chart.directory.register(item)

    def _chart_from(self, found: Patient | list[Entry | Stray]) -> Chart | None:
        if isinstance(found, Patient):
            return _new_chart(found) if found.id == self._patient_id else None
        for item in self._reader.read(found):
            if isinstance(item.resource, Patient) and item.resource.id == self._patient_id:
                chart = _new_chart(item.resource)
                chart.add([item])
                return chart
        return None

    def _begin(self, search: Search) -> tuple[Answer, Future[None] | None]:
        answer = self._prefetch.answer(search)
        if answer and not (answer.pages and answer.pages[-1].next_link):
            return answer, None
        if self._client is None:
            return Answer(answer.pages, _FIRST_PAGE_ONLY) if answer else Answer(failure=_NO_SERVER), None
        # A search of the hours that matter is far shorter than the rest of a lifetime's pages.
        if answer is None or (search.source is Source.OBSERVATIONS and search.source in self._between):
            answer = Answer()
        return answer, self._submit(self._search, self._client, search, answer)

    def _search(self, client: FhirClient, search: Search, answer: Answer) -> None:
        between = self._between.get(search.source)
        try:
            client.search(search.query(self._patient_id, between), answer)
        except FetchError as error:
            may_lack_the_date = between and not search.earliest and error.status == HTTPStatus.BAD_REQUEST
            if answer.pages or not may_lack_the_date:
                raise
            client.search(search.query(self._patient_id), answer)

    def _submit[**P, T](self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        self._threads = self._threads or ThreadPoolExecutor(MOST_SEARCHES_AT_ONCE)
        return self._threads.submit(function, *args, **kwargs)

    def _result[T](self, future: Future[T]) -> T:
        try:
            return future.result(self._client.seconds_left if self._client else 0)
        except TimeoutError:
            raise FetchError(TIMED_OUT) from None


def _new_chart(patient: Patient) -> Chart:
    chart = Chart(patient)
    if "replaced-by" in chart.directory.linked_to(patient).values():
        for source in Source:
            chart.mark_unread(source, "this patient's record was replaced by another")
    return chart
