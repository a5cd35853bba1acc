"""For each stage: find what could be scored, and for one of those read what its scores need and appraise it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cds_service.hooks.drafts import Drafts
from cds_service.hooks.gathering import Gatherer
from cds_service.hooks.services import Service
from cds_service.outcomes import Silence
from fhir_mapping.deaths import has_died
from fhir_mapping.evidence import tidy
from fhir_mapping.icu_stays import Spell, icu_stays, unresolved_locations
from fhir_mapping.operation import Operation
from fhir_mapping.past_operations import index_operations, past_operations
from fhir_mapping.planned_operations import LAPSES_AFTER_DAYS, planned_operations
from fhir_mapping.rules.drugs import unresolved_medications
from fhir_mapping.rules.icu_view import ICU_LABEL
from fhir_mapping.rules.view import Scene, View
from fhir_mapping.sources import Source
from fhir_mapping.stages import intensive_care, postoperative, preoperative
from fhir_mapping.stays import Stays
from fhir_mapping.times import DAY, HOUR, Between, When
from risk_scores.appraisal import Appraisal, Stage

_INFUSIONS_SINCE = 14 * DAY
"""One that is still running may have begun well before the day that counts."""


class Scored(NamedTuple):
    view: View
    appraisal: Appraisal


class Candidate(NamedTuple):
    """An operation or ICU stay. Nothing more is read for it until `score` is called."""

    label: str
    time: str | None
    score: Callable[[], Scored]


type Found = list[Candidate] | Silence
"""The likeliest first."""


class Flow:
    def __init__(self, gatherer: Gatherer, scene: Scene, service: Service, *, in_full: bool = False) -> None:
        """`in_full` reads for every score, as an entry may bring back one that the operation seems to rule out."""
        self._gatherer = gatherer
        self._scene = scene
        self._service = service
        self._in_full = in_full or bool(scene.chart.entries)

    def find(self, drafts: Drafts | None = None) -> Found:
        self._gatherer.collect(self._service.identifying)
        finders: Mapping[Stage, Callable[[], Found]] = {
            Stage.BEFORE_SURGERY: partial(self._planned, drafts),
            Stage.INTENSIVE_CARE: self._in_intensive_care,
            Stage.AFTER_SURGERY: self._recent,
        }
        return finders[self._service.stage]()

    def _planned(self, drafts: Drafts | None) -> Found:
        chart, site, now, _ = self._scene
        chart.add(drafts.items if drafts else ())
        past = past_operations(chart, site)
        planned = planned_operations(chart, site, now, past, drafts.requests if drafts else ())
        found = []
        for operation in (one for one in planned if drafts is None or drafts.are_about(one)):
            whole = replace(operation, has_unread_part=True) if drafts and drafts.has_malformed_operation else operation
            others = [one for one in planned if one is not operation]
            found.append(Candidate(whole.label, _time(whole.when), partial(self.before_surgery, whole, past, others)))
        return found or self._nothing_found(Silence.NO_OPERATION, Source.ORDERS, Source.APPOINTMENTS)

    def before_surgery(self, operation: Operation, past: Sequence[Operation], others: Sequence[Operation]) -> Scored:
        view, plan = preoperative.view_of(self._scene, operation, past), preoperative.PLAN
        self._read(self._service.sources if self._in_full else plan.sources(plan.in_play(view)))
        return Scored(view, preoperative.appraise(view, self._service.identifying, others))

    def _in_intensive_care(self) -> Found:
        chart, site, now, _ = self._scene
        stays = Stays(chart, site)
        current, encounters = stays.current(now), chart.encounters.values()
        present = [one for one in encounters if current and stays.whole(one).encounter is current.encounter]
        present += (one.encounter for one in stays.under_way(now))
        if locations := unresolved_locations(present, chart, site):
            self._gatherer.start(self._service.sources - {Source.OBSERVATIONS})
            self._gatherer.resolve(locations)
        every = icu_stays(chart, site)
        if icu := next((one for one in reversed(every) if one.is_current(now)), None):
            return [Candidate(ICU_LABEL, _time(icu.began), partial(self._at_admission, icu, every))]
        if unresolved_locations(present, chart, site):
            return Silence.LOCATIONS_UNREAD
        return self._nothing_found(Silence.NO_ICU_STAY, Source.ENCOUNTERS)

    def _at_admission(self, icu: Spell, every: Sequence[Spell]) -> Scored:
        scene, admitted = self._scene, icu.began.start
        self._gatherer.narrow(Source.OBSERVATIONS, intensive_care.observed_between(icu))
        self._gatherer.narrow(Source.ADMINISTRATIONS, Between(admitted - _INFUSIONS_SINCE, admitted + 2 * HOUR))
        self._read(self._service.sources)
        view = intensive_care.view_of(scene, icu, every, past_operations(scene.chart, scene.site))
        return Scored(view, intensive_care.appraise(view, self._service.identifying))

    def _recent(self) -> Found:
        chart, site, now, _ = self._scene
        past = past_operations(chart, site)
        recent = [one for one in index_operations(past, Stays(chart, site)).first if postoperative.is_recent(one, now)]
        recent.sort(key=lambda one: not one.gives_way)
        found = [Candidate(one.label, _time(one.when), partial(self._after_surgery, one, past)) for one in recent[::-1]]
        return found or self._nothing_found(Silence.NO_OPERATION, Source.PROCEDURES)

    def _after_surgery(self, operation: Operation, past: Sequence[Operation]) -> Scored:
        view = postoperative.view_of(self._scene, operation, past)
        if self._in_full or postoperative.PLAN.in_play(view):
            self._gatherer.narrow(Source.OBSERVATIONS, postoperative.observed_between(view))
            given = Between(view.cutoff - _INFUSIONS_SINCE, view.ended.end + DAY)
            self._gatherer.narrow(Source.ADMINISTRATIONS, given)
            self._read(self._service.sources)
        return Scored(view, postoperative.appraise(view))

    def _read(self, sources: frozenset[Source]) -> None:
        self._gatherer.resolve(unresolved_medications(self._gatherer.collect(sources)))

    def _nothing_found(self, silence: Silence, *sources: Source) -> Silence:
        chart, site, now, _ = self._scene
        if has_died(chart, site, now):
            return Silence.PATIENT_DIED
        return silence if chart.unread.keys().isdisjoint(sources) else Silence.SOURCE_UNREAD


def _time(when: When | None) -> str | None:
    """As its anchor gives it."""
    return tidy(when.text) if when else None


def narrow_to_what_is_planned(gatherer: Gatherer, now: float) -> None:
    gatherer.narrow(Source.APPOINTMENTS, Between(now - (LAPSES_AFTER_DAYS + 2) * DAY))
    gatherer.narrow(Source.ADMINISTRATIONS, Between(now - _INFUSIONS_SINCE))
