"""The ASA and NYHA classes, each of which has a rule of its own."""

from dataclasses import dataclass

from fhir_mapping.evidence import cite
from fhir_mapping.resources import Observation
from fhir_mapping.rules.diagnoses import Diagnosis
from fhir_mapping.rules.measurements import Latest
from fhir_mapping.rules.observations import Candidate
from fhir_mapping.rules.operation_view import OperationView
from fhir_mapping.rules.urgency import ELECTIVE, charted_urgency
from fhir_mapping.rules.view import Objection
from fhir_mapping.sources import Source
from fhir_mapping.times import DAY, HOUR, Between, When
from fhir_mapping.values import read_class
from risk_scores.errors import InputError
from risk_scores.findings import Evidence, Finding, State
from risk_scores.inputs import Input
from risk_scores.published.common import ASA
from risk_scores.span import Span

URGENT_DAYS = 3


@dataclass(frozen=True, slots=True)
class AsaClass(Latest):
    """It belongs to one anaesthetic: it must follow any earlier operation, and be new if this one is urgent."""

    @property
    def sources(self) -> tuple[Source, ...]:
        return (Source.OBSERVATIONS, Source.PROCEDURES, Source.ENCOUNTERS)

    def marked_emergency(self, view: OperationView) -> list[Evidence]:
        """The class in use, if it carries an "E"."""
        chosen = self.choose(view, ASA)[0] if view.chart.tagged(Observation, self.value_set) else []
        return [cite(one.observation) for one in chosen if _is_marked_emergency(view, one.observation)]

    def _to_its_timing(self, view: OperationView, candidate: Candidate, days: int) -> Objection | None:
        when = candidate.when
        if not _belongs_to_the_anaesthetic(view, when) and (objection := super()._to_its_timing(view, candidate, days)):
            return objection
        if any(earlier.ended and when.start <= earlier.ended.end for earlier in view.earlier_operations):
            return Objection("was given for an earlier operation")
        if when.end >= view.window_start(URGENT_DAYS, or_this_stay=True):
            return None
        if charted_urgency(view).span != ELECTIVE or _is_marked_emergency(view, candidate.observation):
            return Objection(f"is from before this stay and the last {URGENT_DAYS} days, and the case may be urgent")
        if view.gap(Source.PROCEDURES):
            return Objection("may be for an earlier operation, and procedures could not be read")
        return None


def _belongs_to_the_anaesthetic(view: OperationView, when: When) -> bool:
    """A class is settled before the anaesthetic, so one that bears a time within the operation is not later."""
    began, ended = view.operation.when, view.operation.ended
    return bool(
        began and ended and Between(began.start, ended.end).overlaps(when) and when.end - when.start <= DAY + HOUR
    )


def _is_marked_emergency(view: OperationView, observation: Observation) -> bool:
    try:
        return read_class(observation, ASA, view.site).emergency
    except InputError:
        return False


@dataclass(frozen=True, slots=True)
class NyhaClass(Latest):
    """An Observation, or failing that an open diagnosis that states the class."""

    @property
    def value_sets(self) -> tuple[str, ...]:
        return (self.value_set, *(f"{self.value_set}_{level}" for level in range(1, 5)))

    def find(self, view: OperationView, of: Input) -> Finding:
        observed = super().find(view, of)
        if observed.span or view.gap(Source.OBSERVATIONS, Source.CONDITIONS):
            return observed
        stated = [
            (level, condition)
            for level, value_set in enumerate(self.value_sets[1:], 1)
            for condition in Diagnosis(value_set).counted(view)
            if (when := view.read_date(condition.recorded_date or condition.onset)) is None
            or when.end >= view.window_start(view.site.look_back_days.get(of.name, self.days))
        ]
        if not stated:
            return observed
        evidence = tuple(cite(condition) for _, condition in stated[: view.most_kept])
        return Finding(State.FOUND, Span(stated[0][0], stated[-1][0]), evidence, observed.rejected)
