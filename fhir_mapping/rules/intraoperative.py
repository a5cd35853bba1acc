"""What was measured, and what happened, while an operation was under way."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from fhir_mapping.resources import Condition
from fhir_mapping.rules.diagnoses import to_its_standing
from fhir_mapping.rules.observations import Result, SetAside, conclude, sift
from fhir_mapping.rules.operation_view import RecoveryView
from fhir_mapping.rules.physiology import worst
from fhir_mapping.rules.presence import BAD_DATE, ROLE_OBJECTIONS, Verdict, weightiest
from fhir_mapping.rules.view import Objection, OnOneSet
from fhir_mapping.sources import Source
from fhir_mapping.times import DAY, HOUR, Between, When, as_billed
from risk_scores.findings import Finding
from risk_scores.inputs import Input
from risk_scores.published.surgical_apgar import LOWEST_HEART_RATE
from risk_scores.span import Span

_LONGEST_GAP_MINUTES = 15
_TOTAL_WRITTEN_WITHIN = 6 * HOUR
_SLOWEST_SINUS_RATE = 40

_ANOTHER_TIME = Objection("is not from the operation", routine=True)
_UNPLACED = Objection("may or may not be from the operation", in_doubt=True)


def _period(view: RecoveryView, then: float = 0) -> Between:
    began = as_billed(view.day, view.ended)
    return Between(began.start, max(began.end, view.ended.end) + then)


def _is_timed(view: RecoveryView) -> bool:
    return view.day.is_instant and view.ended.is_instant and view.ended.end > view.day.start


def _during(
    view: RecoveryView, period: Between, of: Input, value_set: str, panel: str | None = None
) -> tuple[list[Result], SetAside]:
    def timing(when: When) -> Objection | None:
        return None if period.holds(when) else _UNPLACED if period.overlaps(when) else _ANOTHER_TIME

    results, set_aside = sift(view, of, value_set, timing, panel)
    return results, [pair for pair in set_aside if pair[1] is not _ANOTHER_TIME]


def _has_unusable(view: RecoveryView, value_sets: tuple[str, ...], set_aside: SetAside) -> bool:
    return bool(view.malformed(*value_sets)) or any(objection.in_doubt for _, objection in set_aside)


@dataclass(frozen=True, slots=True)
class LowestDuring:
    """A record with gaps, or with a value that cannot be used, only shows that the lowest was no higher."""

    value_set: str
    panel: str | None = None
    sources: tuple[Source, ...] = (Source.OBSERVATIONS,)

    @property
    def value_sets(self) -> tuple[str, ...]:
        return (self.value_set, self.panel) if self.panel else (self.value_set,)

    def find(self, view: RecoveryView, of: Input) -> Finding:
        if not _is_timed(view):
            return conclude(view, self.value_sets, None, (), [], "the operation's start and end are not both timed")
        period = _period(view)
        results, set_aside = _during(view, period, of, self.value_set, self.panel)
        span, ranked = worst(results, "lowest")
        times = (period.start, *(one.when.start for one in results), period.end)
        note = None
        if span and max(later - earlier for earlier, later in pairwise(times)) > 60 * _LONGEST_GAP_MINUTES:
            note = f"the record has a gap of over {_LONGEST_GAP_MINUTES} minutes"
        elif span and _has_unusable(view, self.value_sets, set_aside):
            note = "a reading could not be used"
        if span and note:
            span = Span(of.limits.low, span.high)
        return conclude(view, self.value_sets, span, (one.observation for one in ranked[:1]), set_aside, note)


@dataclass(frozen=True, slots=True)
class TotalDuring(OnOneSet):
    """Several entries may be parts or a running total, so they give the span from the greatest to their sum."""

    sources: tuple[Source, ...] = (Source.OBSERVATIONS,)

    def find(self, view: RecoveryView, of: Input) -> Finding:
        results, set_aside = _during(view, _period(view, then=_TOTAL_WRITTEN_WITHIN), of, self.value_set)
        span, ranked = worst(results, "highest")
        note = None
        if span and _has_unusable(view, self.value_sets, set_aside):
            span, note = Span(span.low, of.limits.high), "another entry could not be used"
        elif span and len(results) > 1:
            span = Span(span.low, min(sum(one.span.high for one in results), of.limits.high))
            note = "its entries may be parts, or a running total"
        return conclude(view, self.value_sets, span, (one.observation for one in ranked), set_aside, note)


@dataclass(frozen=True, slots=True)
class OnsetDuring(OnOneSet):
    """A diagnosis that began during the operation. One that is only written down by the next day is a question."""

    sources: tuple[Source, ...] = (Source.CONDITIONS,)

    def verdicts(self, view: RecoveryView) -> Iterator[Verdict]:
        for condition, tags in view.chart.tagged(Condition, self.value_set):
            role = ROLE_OBJECTIONS[tags[self.value_set]]
            yield condition, weightiest((role, to_its_standing(condition), _to_its_onset(view, condition)))


def _to_its_onset(view: RecoveryView, condition: Condition) -> Objection | None:
    recorded = view.read_date(condition.recorded_date)
    if recorded and view.known.precedes(recorded):
        return view.not_yet_known("was recorded")
    if began := view.read_date(condition.onset):
        if _is_timed(view) and _period(view).holds(began):
            return None
        return _UNPLACED if _period(view).overlaps(began) else _ANOTHER_TIME
    if recorded and recorded.end < view.cutoff:
        return _ANOTHER_TIME
    if recorded and _period(view, then=DAY).overlaps(recorded):
        return _UNPLACED
    if view.is_of_another_stay(condition.encounter):
        return _ANOTHER_TIME
    return BAD_DATE if condition.date and not recorded else _UNPLACED


class VerySlowPulse:
    """A rate that is seldom sinus rhythm, or a reading such as 0 that cannot be used, raises the question."""

    sources = (Source.OBSERVATIONS,)
    value_sets = ("heart_rate",)

    def verdicts(self, view: RecoveryView) -> Iterator[Verdict]:
        doubt = Objection("may be a pathological rhythm", in_doubt=True)
        results, set_aside = _during(view, _period(view), LOWEST_HEART_RATE, "heart_rate")
        yield from ((one.observation, doubt) for one in results if one.span.low < _SLOWEST_SINUS_RATE)
        yield from ((one, doubt) for one, objection in set_aside if objection.in_doubt and objection is not _UNPLACED)
