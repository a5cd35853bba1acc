"""When a Condition counts."""

import re
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

from fhir_mapping.resources import Condition, codes
from fhir_mapping.rules.presence import BAD_DATE, ROLE_OBJECTIONS, Verdict, weightiest
from fhir_mapping.rules.view import Objection, OnOneSet, View
from fhir_mapping.shipped import Role, Tags
from fhir_mapping.sources import Source
from fhir_mapping.times import DAY, When

LONG_STANDING = "long_standing"
"""The value set of codes that cannot be a complication, within diseases whose other codes can."""

_WRITTEN_UP_WITHIN = DAY
_VOID = frozenset({"refuted", "entered-in-error"})
_NOT_YET_A_DIAGNOSIS = frozenset({"unconfirmed", "provisional", "differential"})
_COME_BACK = frozenset({"recurrence", "relapse"})
_OVER = frozenset({"inactive", "remission", "resolved"})
_DISOWNED = re.compile(
    r"^\W*(?:rule[ -]out|r/o|family history|fhx?|screening for|no history of)\b|\bruled[ -]out\W*$", re.IGNORECASE
)
_HEDGED = re.compile(r"^\W*(?:suspected|possible|probable|query)\b|^\?|\((?:suspected|possible)\)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Diagnosis(OnOneSet):
    _: KW_ONLY
    ever: bool = False
    """It counts even once it has resolved."""

    long_standing: bool = False
    """It cannot be a complication, so it counts even where the chart cannot show that it came first."""

    left_by_surgery: bool = False
    """An operation leaves it behind, so one dated at this operation's start tells of this very one."""

    @property
    def sources(self) -> tuple[Source, ...]:
        return (Source.CONDITIONS,)

    def verdicts(self, view: View) -> Iterator[Verdict]:
        for condition, tags in view.chart.tagged(Condition, self.value_set):
            yield condition, weightiest(self._objections(view, condition, tags))
        for evidence, tags, objection in view.reasons:
            if self.value_set in tags:
                yield evidence, weightiest((ROLE_OBJECTIONS[tags[self.value_set]], objection))

    def counted(self, view: View) -> Iterator[Condition]:
        return (one for one, objection in self.verdicts(view) if isinstance(one, Condition) and not objection)

    def _objections(self, view: View, condition: Condition, tags: Tags) -> Iterator[Objection | None]:
        yield ROLE_OBJECTIONS[tags[self.value_set]]
        yield to_its_standing(condition)
        if condition.reference in view.cited_conditions:
            return
        yield _to_its_timing(view, condition, self.long_standing or tags.get(LONG_STANDING) is Role.INCLUDE)
        if (
            self.left_by_surgery
            and view.has_passed
            and (began := view.read_date(condition.date))
            and began.end >= view.cutoff
        ):
            yield Objection("describes this operation", routine=True)
        if not self.ever:
            yield _to_its_being_over(view, condition)
        yield self._to_its_age(view, condition)

    def _to_its_age(self, view: View, condition: Condition) -> Objection | None:
        return None


@dataclass(frozen=True, slots=True, kw_only=True)
class AcuteDiagnosis(Diagnosis):
    """A state that passes. Problem lists keep such entries open for years, so it must also be new."""

    days: float
    or_this_stay: bool = True
    may_persist: bool = False
    """An older one that is still open is a question."""

    def _to_its_age(self, view: View, condition: Condition) -> Objection | None:
        began, earliest = _began(view, condition), view.window_start(self.days, or_this_stay=self.or_this_stay)
        if began is None or began.start >= earliest:
            is_from_an_earlier_stay = (
                began and view.in_hindsight and not condition.date and not _is_of_this_stay(view, condition)
            )
            return (
                Objection("is from an earlier stay, and may have passed", in_doubt=True)
                if is_from_an_earlier_stay
                else None
            )
        in_doubt = self.may_persist or began.end >= earliest
        return Objection(f"began too long before the {view.event}", in_doubt, routine=not in_doubt)


@dataclass(frozen=True, slots=True, kw_only=True)
class ActiveWithin(Diagnosis):
    """A disease that counts for so many days after it has resolved."""

    days: int
    ever: bool = True

    def _to_its_age(self, view: View, condition: Condition) -> Objection | None:
        if (is_over := _to_its_being_over(view, condition)) is None:
            return None
        earliest = view.window_start(self.days)
        if ended := view.read_date(condition.abatement):
            return None if ended.start >= earliest else Objection("resolved too long ago", ended.end >= earliest)
        began = view.read_date(condition.onset)
        return None if began and began.start >= earliest else is_over._replace(in_doubt=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class RecentEvent(Diagnosis):
    """An event within so many calendar days of the operation or admission."""

    days: int
    ever: bool = True

    def _to_its_age(self, view: View, condition: Condition) -> Objection | None:
        if (began := _began(view, condition)) is None:
            return Objection("has no date", in_doubt=True)
        (first, last), (soonest, latest) = view.site.calendar.days(began), view.site.calendar.days(view.day)
        if (ended := view.read_date(condition.abatement)) and ended.end < began.start:
            first, last = view.site.calendar.days(ended)  # it was over before it was written down
        if (latest - first).days <= self.days:
            is_dated_otherwise = not condition.onset and (
                condition.onset_string or condition.onset_age or condition.onset_range
            )
            return (
                Objection("began at a time that is not given as a date", in_doubt=True) if is_dated_otherwise else None
            )
        if (soonest - last).days <= self.days:
            return Objection(f"may or may not be within {self.days} days of the {view.event}", in_doubt=True)
        return Objection(f"over {self.days} days before the {view.event}")


def _began(view: View, condition: Condition) -> When | None:
    if when := view.read_date(condition.date):
        return when
    encounter = view.chart.encounter(condition.encounter)
    return view.read_date(encounter and encounter.period and encounter.period.start)


def _is_of_this_stay(view: View, condition: Condition) -> bool:
    stay = view.stays.of(condition.encounter)
    return bool(stay and view.stay and stay.encounter is view.stay.encounter)


def to_its_standing(condition: Condition) -> Objection | None:
    verification = codes(condition.verification_status)
    text = (condition.code and condition.code.text) or ""
    if void := verification & _VOID:
        return Objection(f"is {min(void)}".replace("-", " "))
    if _DISOWNED.search(text):
        return Objection("is, by its text, not this patient's diagnosis")
    if unsure := verification & _NOT_YET_A_DIAGNOSIS:
        return Objection(f"is {min(unsure)}", in_doubt=True)
    return Objection("is, by its text, only suspected", in_doubt=True) if _HEDGED.search(text) else None


def _to_its_timing(view: View, condition: Condition, long_standing: bool) -> Objection | None:
    """Evidence must precede the operation, both in its onset and in when it was recorded."""
    began, recorded = view.read_date(condition.onset), view.read_date(condition.recorded_date)
    if began and view.is_later(began):
        return view.too_late("began")
    if recorded and view.known.precedes(recorded):
        return view.not_yet_known("was recorded")
    if (first := began or recorded) is None:
        if view.in_hindsight and condition.date and not long_standing:
            return BAD_DATE
        return _to_its_stay(view, condition, long_standing)
    if first.start > view.cutoff + _WRITTEN_UP_WITHIN:
        return view.too_late("was recorded")
    is_unsure = view.is_later(first) or view.may_be_later(first)
    is_unsure |= recorded is not None and view.known is view.as_of and view.may_be_later(recorded)
    if is_unsure and not long_standing:
        return Objection(f"is from the day of the {view.event}, and could be a complication", in_doubt=True)
    return None


def _to_its_stay(view: View, condition: Condition, long_standing: bool) -> Objection | None:
    """An undated diagnosis, such as a discharge code, is placed by its stay."""
    if view.as_of.live and not view.in_hindsight:
        return None
    stay = view.stays.of(condition.encounter)
    if stay and not _is_of_this_stay(view, condition):
        if stay.start is not None and stay.start > view.cutoff:
            return Objection("is from a later stay", routine=True)
        if (last_known := stay.end or stay.start) is not None and last_known <= view.cutoff:
            return None
    if stay is None and condition.encounter and view.gap(Source.ENCOUNTERS):
        return Objection("has no date, and its stay could not be read", in_doubt=True)
    if long_standing or not view.in_hindsight:
        return None
    return Objection("has no date, and could be a complication")


def _to_its_being_over(view: View, condition: Condition) -> Objection | None:
    if codes(condition.clinical_status) & _COME_BACK:
        return (
            Objection("has come back, at a time that is not known", in_doubt=True)
            if view.in_hindsight and condition.abatement
            else None
        )
    if ended := view.read_date(condition.abatement):
        return None if view.is_later(ended) or view.may_be_later(ended) else Objection("has resolved")
    if codes(condition.clinical_status) & _OVER or condition.abatement_string or condition.abatement_age:
        if view.in_hindsight:
            return Objection(f"has resolved, before or after the {view.event}", in_doubt=True)
        return Objection("is no longer active")
    return None
