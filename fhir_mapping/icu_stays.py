"""ICU stays. One starts when the patient reaches the unit, never when the hospital admits them."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fhir_mapping.chart import Chart
from fhir_mapping.resources import Concept, Encounter, Reference, each
from fhir_mapping.site import Site
from fhir_mapping.stays import NEVER_BEGAN, UNDER_WAY
from fhir_mapping.times import HOUR, AsOf, When

ICU = "icu"

_CHANGE_OF_BED = HOUR


class Spell(NamedTuple):
    """A time that the patient spent in one place."""

    encounter: Encounter
    began: When
    end: float
    """Infinite while it lasts."""

    place: frozenset[str]
    """The value sets of its kind of place; empty where that is not known."""

    name: str | None = None

    def is_current(self, as_of: AsOf) -> bool:
        if as_of.precedes(self.began):
            return False
        return as_of.when.start <= self.end and not (as_of.live and self.encounter.status == "finished")


def spells(encounter: Encounter, chart: Chart, site: Site) -> list[Spell]:
    """The Encounter's dated locations, in order. One with no end lasts until the next."""
    visited = [one for one in each(encounter.location) if one.location and one.status not in {"planned", "reserved"}]
    found: list[Spell] = []
    for whereabouts in visited:
        assert whereabouts.location
        # Only an Encounter's sole location can take its dates from the Encounter.
        period = whereabouts.period or (encounter.period if len(visited) == 1 else None)
        if period and (began := site.calendar.read(period.start)):
            location = chart.location(whereabouts.location)
            place = frozenset(site.vocabulary.place_tags(whereabouts.location, location))
            ended = site.calendar.read(period.end)
            end = (
                ended.end if ended else began.end if whereabouts.status == "completed" else _end(encounter, began, site)
            )
            found.append(
                Spell(
                    encounter, began, end, place, whereabouts.location.display or (location.name if location else None)
                )
            )
    found.sort(key=lambda spell: spell.began.start)
    next_starts = [*(spell.began.start for spell in found[1:]), math.inf]
    return [
        spell._replace(end=start) if math.isinf(spell.end) and start > spell.began.start else spell
        for spell, start in zip(found, next_starts, strict=False)
    ]


def icu_stays(chart: Chart, site: Site) -> list[Spell]:
    """Earliest first. One with no time of day has no first hour, and is left out."""
    # Of two that begin together, the ICU's own Encounter goes before the admission that it is part of.
    ordered = sorted(marked_as_icu(chart, site), key=lambda spell: (spell.began.start, spell.encounter.part_of is None))
    return list(_joined(spell for spell in ordered if spell.began.is_instant))


def marked_as_icu(chart: Chart, site: Site) -> list[Spell]:
    return [spell for encounter in chart.encounters.values() for spell in _in_icu(encounter, chart, site)]


def unresolved_locations(encounters: Iterable[Encounter], chart: Chart, site: Site) -> list[str]:
    """The Locations that must be read to tell what kind of place they are, as `Location/id`."""
    references: Iterator[Reference | None] = (
        one.location for encounter in encounters for one in each(encounter.location)
    )
    unknown = (
        one for one in references if one and not chart.location(one) and not site.vocabulary.place_tags(one, None)
    )
    return list(dict.fromkeys(chart.directory.key(one.reference, "Location") for one in unknown if one.reference))


def _in_icu(encounter: Encounter, chart: Chart, site: Site) -> list[Spell]:
    if encounter.status in NEVER_BEGAN:
        return []
    vocabulary = site.vocabulary
    if vocabulary.own.icu_classes:
        is_icu = encounter.class_ is not None and (encounter.class_.code or "").upper() in vocabulary.own.icu_classes
    elif in_icu := [spell for spell in spells(encounter, chart, site) if ICU in spell.place]:
        return in_icu
    else:
        is_icu = ICU in vocabulary.included(Concept(encounter.class_), *each(encounter.type))
    began = site.calendar.read(encounter.period and encounter.period.start) if is_icu else None
    return [Spell(encounter, began, _end(encounter, began, site), frozenset({ICU}))] if began else []


def _end(encounter: Encounter, began: When, site: Site) -> float:
    if ended := site.calendar.read(encounter.period and encounter.period.end):
        return ended.end
    return math.inf if encounter.status in UNDER_WAY or encounter.status in {"unknown", None} else began.end


def _joined(ordered: Iterable[Spell]) -> Iterator[Spell]:
    """A change of bed is no new stay, nor is one stay told twice: by its own Encounter and by the admission's."""
    stay = None
    for spell in ordered:
        if stay and _continues(stay, spell):
            own = spell.encounter if spell.encounter.part_of and not stay.encounter.part_of else stay.encounter
            stay = stay._replace(encounter=own, end=max(stay.end, spell.end))
            continue
        if stay:
            yield stay
        stay = spell
    if stay:
        yield stay


def _continues(stay: Spell, spell: Spell) -> bool:
    if spell.encounter is stay.encounter:
        return spell.began.start <= stay.end + _CHANGE_OF_BED
    return spell.began.start < stay.end and spell.began.start - stay.began.start <= _CHANGE_OF_BED
