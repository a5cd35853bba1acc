"""Read the chart for the app, by the hooks' own flows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from cds_service.clock import now_in
from cds_service.hooks.app_link import Target
from cds_service.hooks.flows import Candidate, Flow, Found, narrow_to_what_is_planned
from cds_service.hooks.gathering import Gatherer, PatientUnavailableError
from cds_service.hooks.services import SERVICES, Service
from cds_service.outcomes import Silence
from cds_service.smart.pages.banner import Banner
from cds_service.smart.pages.snapshot import Snapshot
from cds_service.smart.pages.state import PageState
from cds_service.smart.refusals import Refusal, RefusedError
from cds_service.smart.sessions import Session, Sessions
from fhir_mapping.catalogue import all_kinds
from fhir_mapping.deaths import has_died
from fhir_mapping.past_operations import past_operations
from fhir_mapping.reader import Reader
from fhir_mapping.rules.view import Scene
from fhir_mapping.site import Site
from fhir_mapping.sources import Search, searches
from fhir_mapping.stages import postoperative
from fhir_mapping.supposing import operation_of
from risk_scores.appraisal import Stage

_MOST_KEPT = 6
_PLANNED = "preop-patient-view"


class _Open(NamedTuple):
    gatherer: Gatherer
    scene: Scene
    reader: Reader
    banner: Banner


class ChartReading:
    def __init__(self, site: Site, sessions: Sessions) -> None:
        self._site = site
        self._sessions = sessions
        self._services = {name: service.at(site) for name, service in SERVICES.items()}
        self._searches = {name: service.searches(site) for name, service in self._services.items()}
        self._viewing = [one for one in self._services.values() if one.hook == "patient-view"]
        self._identifying = frozenset().union(*(one.identifying for one in self._viewing))
        self._value_sets = frozenset().union(*(one.value_sets for one in self._viewing))
        self._finding = searches(self._identifying - site.not_offered, self._value_sets, site.vocabulary)

    def choices(self, session: Session) -> PageState:
        """All that the `patient-view` services would find."""
        with self._opened(session, self._finding, self._value_sets) as (gatherer, scene, _, banner):
            if has_died(gatherer.collect(self._identifying), self._site, scene.now):
                return PageState(banner=banner, has_died=True)
            found = {service.id: Flow(gatherer, scene, service).find() for service in self._viewing}
        targets = (
            Target(scene.chart.patient.reference, service, one.label, one.time)
            for service, candidates in found.items()
            for one in _candidates(candidates)
        )
        unread = [f"{source.label} ({cause})" for source, cause in scene.chart.unread.items()]
        unread += ["the patient's location"] * (Silence.LOCATIONS_UNREAD in found.values())
        return PageState(banner=banner, choices=tuple(targets), unread=tuple(unread))

    def read(self, session: Session, target: Target | None, picked: Sequence[str] = ()) -> PageState:
        """The target, or the operation that was picked, or else the only choice. Failing those, the choices."""
        if not (target or picked):
            found = self.choices(session)
            return self.read(session, found.choices[0]) if len(found.choices) == 1 and not found.unread else found
        return self._read(session, target, picked) or replace(self.choices(session), is_lost=True)

    def _read(self, session: Session, target: Target | None, picked: Sequence[str]) -> PageState | None:
        service = self._services.get(target.service if target else _PLANNED) or self._services[_PLANNED]
        with self._opened(session, self._searches[service.id], service.value_sets, service) as opened:
            gatherer, scene, reader, banner = opened
            flow = Flow(gatherer, scene, service, in_full=True)
            found = _candidates(flow.find(target.read_drafts(reader, self._site) if target else None))
            if target is None:
                operation = operation_of([all_kinds()[one] for one in picked])
                scored = flow.before_surgery(operation, past_operations(scene.chart, self._site), ())
            elif chosen := [one for one in found if one.label == target.label]:
                scored = min(chosen, key=lambda one: one.time != target.time).score()
            else:
                return None
        if has_died(scene.chart, self._site, scene.now):
            return PageState(banner=banner, has_died=True)
        before = postoperative.COURSE.scores(self._site.scores) if scored.appraisal.before else ()
        return PageState(banner=banner, snapshot=Snapshot.of(scored, before), target=target, picked=tuple(picked))

    @contextmanager
    def _opened(
        self, session: Session, wanted: Sequence[Search], value_sets: frozenset[str], service: Service | None = None
    ) -> Iterator[_Open]:
        site, now = self._site, now_in(self._site.calendar.zone)
        reader = Reader(site.vocabulary, value_sets)
        with Gatherer(session.patient, {}, wanted, reader, self._sessions.client(session), site) as gatherer:
            narrow_to_what_is_planned(gatherer, now.when.start)
            # The other stages first need the anchor's time, by which they narrow their searches.
            is_planned = service is None or service.stage is Stage.BEFORE_SURGERY
            gatherer.start(service.identifying if service and not is_planned else (one.source for one in wanted))
            try:
                chart = gatherer.chart
            except PatientUnavailableError as error:
                raise RefusedError(Refusal.EHR_FAILED, str(error)) from None
            banner = Banner.of(gatherer.patient_as_read, session.patient)
            yield _Open(gatherer, Scene(chart, site, now, _MOST_KEPT), reader, banner)


def _candidates(found: Found) -> Sequence[Candidate]:
    return () if isinstance(found, Silence) else found
