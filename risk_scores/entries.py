"""What clinicians entered in the app, and which operation or ICU stay each entry belongs to.

A draft, its order, its booking and the Procedure have four ids, so an entry goes by the kinds of operation and by
time. Entries are only ever added: the latest word on an input stands, and may be its withdrawal.
"""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from risk_scores.span import Span
from risk_scores.urgencies import rules_out_elective


class Subject(NamedTuple):
    """What an entry was made for."""

    names: frozenset[str]
    """The kinds of an operation, or its names on the chart where no kind is known."""

    began: float | None
    """None for an operation that was still planned."""


class Entry(NamedTuple):
    subject: Subject
    input: str
    span: Span | None
    """None says that the value is not known, whatever the chart has."""

    charted: Span | None
    """What the chart gave at the time, by which a newer value is noticed."""

    author: str | None
    """A reference. `author_name` is for people to read."""

    author_name: str | None
    at: float
    written: str
    """The same time as the author's clock showed it."""

    withdrawn: bool = False


class Lapse(NamedTuple):
    """An entry that was made before `time` no longer holds, for this reason."""

    time: float
    reason: str
    of_diagnoses: bool = False
    """It also casts doubt on an entry that a diagnosis is present, since some pass."""


class Standing(NamedTuple):
    entry: Entry
    lapsed: Lapse | None = None
    outdates: Lapse | None = None
    """An entry that the case is not elective does this to an ASA class on the chart."""


type Entries = Mapping[str, Standing]
"""The latest entry for each input, by its name."""


class Occasion(NamedTuple):
    """An operation or ICU stay, with all that it takes to tell its entries without the chart."""

    subject: Subject
    leeway: float
    """How far a corrected start may lie from the one that an entry saw."""

    planned_from: float = -math.inf
    planned_until: float = math.inf
    """An entry for a planned operation outside these times was for another of its kind, such as the other knee."""

    lapses: tuple[Lapse, ...] = ()
    if_not_elective: Lapse | None = None
    is_charted_as_not_elective: bool = False
    own_inputs: frozenset[str] = frozenset()
    """Those that describe the operation itself, and so change when a part is added or dropped."""

    def standing(self, entries: Iterable[Entry], known_until: float = math.inf) -> Entries:
        """`entries` are one patient's, the oldest first."""
        latest = {one.input: one for one in entries if one.at <= known_until and self._owns(one)}
        made = [one for one in latest.values() if not one.withdrawn]
        urgent = {
            one.input: Standing(one, outdates=self.if_not_elective)
            for one in made
            if rules_out_elective(one.input, one.span) and not self._lapse_of(one, self.lapses)
        }
        lapses = (*self.lapses, self.if_not_elective) if urgent or self.is_charted_as_not_elective else self.lapses
        return {one.input: Standing(one, self._lapse_of(one, lapses)) for one in made} | urgent

    def _owns(self, entry: Entry) -> bool:
        names, began = entry.subject
        if names.isdisjoint(self.subject.names):
            return False
        if entry.input in self.own_inputs and names != self.subject.names:
            return False
        if began is None:
            return self.planned_from < entry.at <= self.planned_until
        return self.subject.began is not None and abs(began - self.subject.began) <= self.leeway

    def _lapse_of(self, entry: Entry, lapses: Iterable[Lapse | None]) -> Lapse | None:
        if entry.input in self.own_inputs:
            return None
        return next((lapse for lapse in lapses if lapse and entry.at < lapse.time), None)
