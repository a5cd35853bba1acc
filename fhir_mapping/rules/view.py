"""A chart as seen from one moment, and what a rule is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, cast

from fhir_mapping.chart import Chart
from fhir_mapping.resources import Reference
from fhir_mapping.shipped import Role, Tags
from fhir_mapping.site import Site
from fhir_mapping.sources import Source
from fhir_mapping.stays import Stay, Stays
from fhir_mapping.times import DAY, AsOf, When
from risk_scores.appraisal import Anchor
from risk_scores.findings import Evidence, Finding, Rejection, State
from risk_scores.inputs import Input


class Objection(NamedTuple):
    """Why a candidate does not count. The fields are those of a `Rejection`."""

    reason: str
    in_doubt: bool = False
    routine: bool = False


class Rule[V: View](Protocol):
    @property
    def sources(self) -> tuple[Source, ...]: ...

    @property
    def value_sets(self) -> tuple[str, ...]: ...

    def find(self, view: V, of: Input) -> Finding: ...


@dataclass(frozen=True, slots=True)
class OnOneSet:
    """A rule that reads the codes of one value set."""

    value_set: str

    @property
    def value_sets(self) -> tuple[str, ...]:
        return (self.value_set,)


@dataclass(frozen=True, slots=True)
class Computed[V: View]:
    """A rule that is one function."""

    function: Callable[[V], Finding]
    sources: tuple[Source, ...] = ()
    value_sets: tuple[str, ...] = ()

    def find(self, view: V, of: Input) -> Finding:
        return self.function(view)


class Scene(NamedTuple):
    """What every view of one chart shares."""

    chart: Chart
    site: Site
    now: AsOf
    most_kept: int | None = None
    """How many pieces of evidence, and of rejected candidates, a finding keeps. None for all."""


class View(ABC):
    """Nothing that happened after `as_of` counts, nor anything that was recorded after `known`."""

    event: str
    """What the view is from, for a sentence."""

    def __init__(self, scene: Scene, rules: Mapping[Input, Rule[Any]], as_of: AsOf, known: AsOf) -> None:
        self.scene = scene
        self.chart, self.site, self.now, self.most_kept = scene
        self.as_of = as_of
        self.known = known
        self.cutoff = as_of.when.start
        self.stays = Stays(self.chart, self.site)
        self.read_date = self.site.calendar.read
        self.rules = rules
        self._findings: dict[Input, Finding] = {}
        self._shared: dict[object, object] = {}

    @property
    @abstractmethod
    def anchor(self) -> Anchor: ...

    @property
    @abstractmethod
    def has_passed(self) -> bool:
        """Whether the operation has begun, or the patient has reached the ICU."""

    @property
    @abstractmethod
    def day(self) -> When:
        """What age and "recent" are reckoned from."""

    @property
    @abstractmethod
    def stay(self) -> Stay | None: ...

    @property
    def in_hindsight(self) -> bool:
        """Whether the chart may hold the event's own complications."""
        return self.has_passed

    @property
    def reasons(self) -> Sequence[tuple[Evidence, Tags, Objection | None]]:
        """The diagnoses that the event itself gives as its reason."""
        return ()

    @property
    def cited_conditions(self) -> frozenset[str]:
        """The Conditions that the event names as its reason, and so are known to belong to it."""
        return frozenset()

    @cached_property
    def entries_until(self) -> float:
        """What a clinician entered after this time does not count."""
        return math.inf if self.known.live else self.known.when.start

    def shared[T](self, work: Callable[[Self], T]) -> T:
        """Work that several inputs draw on, done once."""
        if work not in self._shared:
            self._shared[work] = work(self)
        return cast("T", self._shared[work])

    def finding(self, of: Input) -> Finding:
        """What the chart alone gives."""
        if (finding := self._findings.get(of)) is None:
            finding = self._findings[of] = self.rules[of].find(self, of)
        return finding

    def is_later(self, when: When) -> bool:
        return self.as_of.precedes(when)

    def may_be_later(self, when: When) -> bool:
        """For a bare date on the day of an event that has passed."""
        return self.has_passed and not when.is_instant and when.end > self.cutoff

    def too_late(self, happened: str) -> Objection:
        if self.has_passed:
            return Objection(f"{happened} after the start of the {self.event}", routine=True)
        return self.not_yet_known(happened)

    def not_yet_known(self, happened: str) -> Objection:
        if self.known.live:
            return Objection(f"{happened} in the future")
        return Objection(f"{happened} after the time of this assessment", routine=True)

    def window_start(self, days: float, *, or_this_stay: bool = False) -> float:
        start = self.cutoff - days * DAY
        return min(start, self.stay.start) if or_this_stay and self.stay and self.stay.start else start

    def malformed(self, *value_sets: str) -> list[Rejection]:
        """The resources that might have counted for one of these, had they been readable."""
        return [
            Rejection(Evidence(resource.reference), "is malformed", in_doubt=True)
            for resource, tags in self.chart.malformed
            if any(tags.get(name, Role.EXCLUDE) is not Role.EXCLUDE for name in value_sets)
        ]

    def is_of_another_stay(self, encounter: Reference | None) -> bool:
        """For certain: what names no stay may be of this one."""
        stay = self.stays.of(encounter)
        return bool(stay and self.stay and stay.encounter is not self.stay.encounter)

    def gap(self, *sources: Source) -> Finding | None:
        """The finding for an input of these sources, if one of them cannot be taken as whole."""
        if not (self.chart.unread or self.site.not_offered):
            return None
        for source in sources:
            if source not in self.site.not_offered and (cause := self.chart.unread.get(source)):
                return Finding(State.UNREAD, note=f"{source.label} could not be read ({cause})")
        absent = (source for source in sources if source in self.site.not_offered)
        return next(
            (Finding(State.NOT_OFFERED, note=f"this EHR does not share its {one.label}") for one in absent), None
        )
