"""What became of the patient after an operation or ICU admission. None is unknown, and is never survival."""

import math
from datetime import date, timedelta
from typing import NamedTuple

from fhir_mapping.chart import Chart
from fhir_mapping.deaths import DIED, ended_in_death, times_of_death
from fhir_mapping.resources import Concept, Encounter
from fhir_mapping.site import Site
from fhir_mapping.sources import Source
from fhir_mapping.stays import NEVER_BEGAN, UNDER_WAY, Stay, Stays
from fhir_mapping.times import DAY, HOUR, When, as_billed

_HANDOVER = HOUR
_WRITTEN_UP_WITHIN = DAY
_LONGEST_STAY = 365 * DAY
"""An Encounter that lasts longer was most likely never closed, and may span many stays and a death at home."""


class Outcomes(NamedTuple):
    died_in_hospital: bool | None
    died_7d: bool | None
    died_30d: bool | None


class FollowUp:
    """`deaths_known_until` is the last day up to which every death is on record, wherever it took place."""

    def __init__(self, chart: Chart, site: Site, deaths_known_until: date | None = None) -> None:
        self._chart = chart
        self._site = site
        self._stays = Stays(chart, site)
        # An Encounter that was not read may be the only record of the death.
        is_any_malformed = any(one.type == Source.ENCOUNTERS for one, _ in chart.malformed)
        self._has_every_stay = Source.ENCOUNTERS not in chart.unread and not is_any_malformed
        self._known_until = (self._has_every_stay and deaths_known_until) or date.min
        records = times_of_death(chart, site)
        self._has_died = bool(records)
        self._death = _most_exact([when for when in records if when])
        self._begun = [one for one in chart.encounters.values() if one.status not in NEVER_BEGAN]

    def outcomes(self, began: When, stay: Stay | None) -> Outcomes:
        if stay and stay.end is not None and stay.end < began.start - DAY:  # such as the clinic that booked it
            stay = self._stays.at(began.start)
        in_hospital = stay and self._died_in_hospital(self._last_leg(stay))
        return Outcomes(in_hospital, self._died_within(7, began), self._died_within(30, began))

    def has_unmapped_disposition(self, stay: Stay) -> bool:
        """How it ended is in codes among which we know none for death."""
        return bool(_disposition(stay.encounter)) and not self._is_discharge_told(stay)

    def _died_within(self, days: int, began: When) -> bool | None:
        """In calendar days, of which the operation's or the admission's own is day 0."""
        calendar = self._site.calendar
        soonest, latest = (day + timedelta(days) for day in calendar.days(began))
        if death := self._death:
            first = calendar.day_beside(death, began)
            if (first if death.is_instant else calendar.days(death)[1]) <= soonest:
                return True
            if first > latest:
                return False
        elif not self._has_died and self._known_until >= latest:
            return False
        # Who is seen on the last day may yet die on it, unless no death is on record at all.
        seen = (calendar.day_beside(when, began) for when in self._sightings())
        return False if any(day > latest or (day == latest and not self._has_died) for day in seen) else None

    def _sightings(self) -> list[When]:
        """An end counts only once the Encounter is finished: until then it may be a plan."""
        periods = [(one.period, one.status) for one in self._begun if one.period]
        dates = [period.start for period, _ in periods]
        dates += (period.end for period, status in periods if status == "finished")
        return [when for when in map(self._site.calendar.read, dates) if when]

    def _last_leg(self, stay: Stay) -> Stay:
        """Theatre, the emergency room and the ward may each have an Encounter, with nothing to link them."""
        for other in sorted(self._stays.in_hospital, key=lambda one: one.start or -math.inf):
            if self._is_discharge_told(stay) or stay.end is None:
                break
            if other.start and other.end and other.start - _HANDOVER <= stay.end < other.end:
                lasted_until = other.end if math.isfinite(other.end) else stay.end
                stay = self._stays.whole(other.encounter) if lasted_until - other.start <= _LONGEST_STAY else stay
        return stay

    def _died_in_hospital(self, stay: Stay) -> bool | None:
        encounter, death = stay.encounter, self._death
        fatal = (one for one in self._begun if ended_in_death(one, self._site))
        if any(self._stays.whole(one).encounter is encounter for one in fatal):
            return True
        ended = self._site.calendar.read(encounter.period and encounter.period.end)
        ended = ended and as_billed(ended, None)
        is_soon = death and death.start - (stay.start or death.start) <= _LONGEST_STAY
        if self._is_discharge_told(stay):
            is_contradicted = death and ended and is_soon and death.end + _WRITTEN_UP_WITHIN < ended.start
            return None if is_contradicted else False
        is_over = encounter.status == "finished" or (ended and encounter.status in {"unknown", None})
        if death and ended and death.start <= ended.end:
            # Only a disposition could tell a death at home on the day of discharge from one on the ward.
            is_sure = death.end <= ended.start or max(death.end - death.start, ended.end - ended.start) < 2 * DAY
            return True if is_sure and is_soon else None
        if death and ended and death.start <= ended.end + _HANDOVER:  # two clocks, or a time that was rounded
            return None
        if not is_over or encounter.part_of or not self._has_every_stay:  # the rest of the stay is not on the chart
            return None
        if not self._has_died or (death and ended):
            return False
        return False if ended and any(one.start > ended.end + _WRITTEN_UP_WITHIN for one in self._sightings()) else None

    def _is_discharge_told(self, stay: Stay) -> bool:
        """While a stay lasts, its disposition is only a plan."""
        is_under_way = stay.encounter.status in UNDER_WAY
        return not is_under_way and self._site.vocabulary.would_show(_disposition(stay.encounter), DIED)


def _disposition(encounter: Encounter) -> Concept | None:
    return encounter.hospitalization and encounter.hospitalization.discharge_disposition


def _most_exact(records: list[When]) -> When | None:
    """The Patient's own date comes first, unless it is only a month or a year: a stay may be closed late."""
    return min(records, key=lambda when: when.end - when.start > 2 * DAY, default=None)
