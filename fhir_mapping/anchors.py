"""The operations and ICU stays of a saved chart, and the moment from which each is scored.

Seen live, that is all of them, each as of its own time. Seen from a given time, it is those that were current then.
"""

from enum import Enum
from functools import cached_property
from typing import NamedTuple

from fhir_mapping.deaths import has_died
from fhir_mapping.evidence import cite, tidy
from fhir_mapping.icu_stays import Spell, icu_stays, marked_as_icu
from fhir_mapping.operation import Operation
from fhir_mapping.past_operations import index_operations, operations_done, past_operations
from fhir_mapping.reader import OPERATION
from fhir_mapping.rules.icu_view import NEARBY
from fhir_mapping.rules.view import Scene, View
from fhir_mapping.saved_charts import SavedChart
from fhir_mapping.stages import intensive_care, postoperative, preoperative
from fhir_mapping.stays import Stays
from fhir_mapping.times import DAY, AsOf, Between, When
from risk_scores.appraisal import Appraisal
from risk_scores.findings import Evidence


class Omission(Enum):
    NOT_FIRST = "not the first operation of its stay"
    LESSER = "an endoscopy or the like, in a stay that has another operation"
    UNDATED = "without a date"
    NO_TIME_OF_DAY = "without a time of admission"
    AFTER_DEATH = "dated after the patient's death"
    MALFORMED = "malformed"
    NOT_ENDED = "without a known day on which it ended"


class LeftOut(NamedTuple):
    evidence: Evidence
    omission: Omission


class Scored(NamedTuple):
    view: View
    appraisal: Appraisal


class Anchors:
    def __init__(self, saved: SavedChart, now: AsOf) -> None:
        self._saved = saved
        self._outline = saved.outline
        self._site = saved.site
        self._now = now

    @cached_property
    def past(self) -> list[Operation]:
        return past_operations(self._outline, self._site)

    @property
    def operations(self) -> list[Operation]:
        """The first of each stay."""
        return [operation for operation, omission in self._operations if omission is None]

    @property
    def operations_left_out(self) -> list[LeftOut]:
        done = operations_done(self._outline) if self._now.live else ()
        malformed = (one for one, tags in self._outline.malformed if OPERATION in tags and one.subject)
        return [
            *(LeftOut(operation.evidence[0], omission) for operation, omission in self._operations if omission),
            *(LeftOut(cite(one), Omission.UNDATED) for one in done if not self._site.calendar.read(one.date)),
            *(LeftOut(Evidence(one.reference), Omission.MALFORMED) for one in malformed),
        ]

    @property
    def icu_stays(self) -> list[Spell]:
        return [icu for icu in self._every_icu_stay if self._is_due(icu) and not self._follows_death(icu.began)]

    @property
    def icu_stays_left_out(self) -> list[LeftOut]:
        timed = self._every_icu_stay
        untimed = {
            spell.began: spell
            for spell in marked_as_icu(self._outline, self._site)
            if not any(spell.began.start <= icu.end and icu.began.start <= spell.began.end for icu in timed)
            and not spell.began.is_instant
        }
        omitted = [(spell, Omission.NO_TIME_OF_DAY) for spell in untimed.values()]
        omitted += ((icu, Omission.AFTER_DEATH) for icu in timed if self._follows_death(icu.began))
        return [
            LeftOut(Evidence(spell.encounter.reference, tidy(spell.name), tidy(spell.began.text)), omission)
            for spell, omission in omitted
            if self._is_due(spell)
        ]

    def before(self, operation: Operation) -> Scored:
        view = preoperative.view_of(self._scene, operation, self.past)
        return Scored(view, preoperative.appraise(view))

    def after(self, operation: Operation) -> Scored | None:
        """None while it has not ended."""
        is_looking_back = self._now.live and postoperative.has_ended(operation)
        if not (is_looking_back or postoperative.is_recent(operation, self._now)):
            return None
        scene = postoperative.at_one_week(self._scene, operation) if is_looking_back else self._scene
        view = postoperative.view_of(scene, operation, self.past)
        return Scored(view, postoperative.appraise(view, whatever_the_day=is_looking_back))

    def in_icu(self, icu: Spell) -> Scored:
        nearby = Between(icu.began.start - NEARBY, icu.began.start + NEARBY)
        scene = Scene(self._saved.observed(nearby), self._site, self._now)
        scene = intensive_care.a_day_later(scene, icu) if self._now.live else scene
        view = intensive_care.view_of(scene, icu, self._every_icu_stay, self.past)
        return Scored(view, intensive_care.appraise(view))

    @property
    def _scene(self) -> Scene:
        return Scene(self._saved.whole, self._site, self._now)

    @cached_property
    def _operations(self) -> list[tuple[Operation, Omission | None]]:
        first, others = index_operations(self.past, Stays(self._outline, self._site))
        judged = [(one, Omission.AFTER_DEATH if self._follows_death(one.when) else None) for one in first]
        judged += ((one, Omission.LESSER if one.gives_way else Omission.NOT_FIRST) for one in others)
        return [pair for pair in judged if self._now.live or self._is_current(pair[0])]

    @cached_property
    def _every_icu_stay(self) -> list[Spell]:
        return icu_stays(self._outline, self._site)

    @cached_property
    def _is_alive(self) -> bool:
        return not has_died(self._outline, self._site, self._now)

    def _follows_death(self, when: When | None) -> bool:
        """By over a day: to leave out a death whose time was merely rounded would flatter the hospital."""
        return when is not None and has_died(self._outline, self._site, AsOf.replaying(when.start - DAY))

    def _is_current(self, operation: Operation) -> bool:
        assert operation.when
        assert operation.ended
        began, now = operation.when.start, self._now.when.start
        last_day = operation.ended.end + (postoperative.LAST_OFFERED_DAY + 1) * DAY
        return now == began or (self._is_alive and began <= now <= last_day)

    def _is_due(self, icu: Spell) -> bool:
        """Its score is settled a day after admission, however soon the patient left the unit or died."""
        is_first_day = icu.began.start <= self._now.when.start <= icu.began.start + DAY
        return self._now.live or is_first_day or (self._is_alive and icu.is_current(self._now))
