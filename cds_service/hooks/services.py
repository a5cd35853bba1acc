"""The services that we offer: one for each hook, since some clients know a service by its id alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fhir_mapping.site import Site
from fhir_mapping.sources import PATIENT_KEY, PATIENT_TEMPLATE, Search, Source, searches
from fhir_mapping.stages import postoperative
from fhir_mapping.stages.measured import PLANS
from fhir_mapping.stages.plan import Plan
from risk_scores.appraisal import Stage
from risk_scores.assessment import Json
from risk_scores.local.in_use import ScoresInUse

_TITLES = {
    Stage.BEFORE_SURGERY: "Risk of death from a planned operation",
    Stage.INTENSIVE_CARE: "SAPS 3 at ICU admission",
    Stage.AFTER_SURGERY: "Risk of death after surgery",
}


@dataclass(frozen=True, eq=False)
class Service:
    stage: Stage
    hook: str
    subject: str
    identifying: frozenset[Source]
    """The sources that tell what is to be scored."""

    scores: ScoresInUse = field(default_factory=ScoresInUse, repr=False)

    @cached_property
    def id(self) -> str:
        return f"{self.stage}-{self.hook}"

    def at(self, site: Site) -> Service:
        """With the sources and value sets of that site's scores."""
        return replace(self, scores=site.scores)

    @cached_property
    def sources(self) -> frozenset[Source]:
        return self.identifying.union(*(plan.sources(plan.scores(self.scores)) for plan in self._plans))

    @cached_property
    def value_sets(self) -> frozenset[str]:
        return frozenset().union(*(plan.value_sets(plan.scores(self.scores)) for plan in self._plans))

    @property
    def _plans(self) -> tuple[Plan[Any], ...]:
        return PLANS[self.stage], *([postoperative.COURSE] if self.stage is Stage.AFTER_SURGERY else [])

    def searches(self, site: Site) -> tuple[Search, ...]:
        own = self.at(site)
        return searches(own.sources - site.not_offered, own.value_sets, site.vocabulary)

    def describe(self, site: Site) -> Json:
        prefetch = {PATIENT_KEY: PATIENT_TEMPLATE} | {search.key: search.template for search in self.searches(site)}
        return {
            "id": self.id,
            "hook": self.hook,
            "title": _TITLES[self.stage],
            "description": f"Scores {self.subject}, and says what is missing.",
            "prefetch": prefetch,
        }


_PLANNED = frozenset({Source.ORDERS, Source.PROCEDURES})
_BOOKED = _PLANNED | {Source.APPOINTMENTS}
_STAYS = frozenset({Source.ENCOUNTERS})
_DONE = _PLANNED | _STAYS

SERVICES: Mapping[str, Service] = {
    service.id: service
    for service in (
        Service(Stage.BEFORE_SURGERY, "order-select", "the operation that is being ordered", _PLANNED),
        Service(Stage.BEFORE_SURGERY, "order-sign", "the operation whose order is being signed", _PLANNED),
        Service(Stage.BEFORE_SURGERY, "appointment-book", "the operation that is being booked", _PLANNED),
        Service(Stage.BEFORE_SURGERY, "patient-view", "the operation that is planned", _BOOKED),
        Service(Stage.INTENSIVE_CARE, "patient-view", "the current ICU stay", _STAYS),
        Service(Stage.INTENSIVE_CARE, "encounter-start", "the ICU stay that has just begun", _STAYS),
        Service(Stage.AFTER_SURGERY, "patient-view", "the operation of the last month", _DONE),
        Service(Stage.AFTER_SURGERY, "encounter-discharge", "the operation of the last month, at discharge", _DONE),
    )
}
