"""When a Procedure counts: as a past operation, or as a treatment before this one."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

from fhir_mapping.past_operations import TOOK_PLACE
from fhir_mapping.reader import operation_tag
from fhir_mapping.resources import Procedure
from fhir_mapping.rules.operation_view import OperationView
from fhir_mapping.rules.presence import ROLE_OBJECTIONS, Verdict, weightiest
from fhir_mapping.rules.view import Objection, OnOneSet, View
from fhir_mapping.sources import Source
from fhir_mapping.times import HOUR

_UNCERTAIN = frozenset({"stopped", "on-hold", "unknown", None})
_LEFT_OPEN_DAYS = 30
_ANAESTHETIC_ROOM = 3 * HOUR
"""What began this shortly before an operation may be part of its anaesthetic."""


def to_its_status(procedure: Procedure) -> Objection | None:
    if procedure.status in TOOK_PLACE:
        return None
    if procedure.status in _UNCERTAIN:
        return Objection("may not have been completed", in_doubt=True)
    return Objection("did not take place", routine=True)


@dataclass(frozen=True, slots=True)
class EarlierOperation:
    """An operation of a kind with this tag, before the one that is scored."""

    tag: str
    sources: tuple[Source, ...] = (Source.PROCEDURES,)

    @property
    def value_sets(self) -> tuple[str, ...]:
        return (operation_tag(self.tag),)

    def verdicts(self, view: OperationView) -> Iterator[Verdict]:
        own = {id(mention.resource) for mention in view.operation.mentions}
        for procedure, _ in view.chart.tagged(Procedure, operation_tag(self.tag)):
            if id(procedure) in own:
                continue
            when = view.read_date(procedure.date)
            if when and view.is_later(when):
                yield procedure, view.too_late("took place")
            elif view.in_hindsight and (when is None or view.may_be_later(when)):
                yield procedure, Objection("is not known to have come first", in_doubt=True)
            else:
                yield procedure, to_its_status(procedure)


@dataclass(frozen=True, slots=True)
class ThisOperation:
    """The operation that is scored is of a kind with this tag."""

    tag: str
    sources: tuple[Source, ...] = ()
    value_sets: tuple[str, ...] = ()

    def verdicts(self, view: OperationView) -> Iterator[Verdict]:
        for mention in view.operation.mentions:
            if any(self.tag in kind.tags for kind in mention.kinds):
                yield mention.resource, None


@dataclass(frozen=True, slots=True)
class Treatment(OnOneSet):
    """A treatment given in the last `days`."""

    _: KW_ONLY
    days: float
    or_this_stay: bool = False
    ongoing: bool = False
    """It must not have ended. With no end recorded, `days` decides."""

    @property
    def sources(self) -> tuple[Source, ...]:
        return (Source.PROCEDURES,)

    def verdicts(self, view: View) -> Iterator[Verdict]:
        for procedure, tags in view.chart.tagged(Procedure, self.value_set):
            objections = (
                self._to_its_timing(view, procedure),
                ROLE_OBJECTIONS[tags[self.value_set]],
                to_its_status(procedure),
            )
            yield procedure, weightiest(objections)

    def _to_its_timing(self, view: View, procedure: Procedure) -> Objection | None:
        under_way = procedure.status == "in-progress"
        if (began := view.read_date(procedure.date)) is None:
            return None if under_way and not view.in_hindsight else Objection("has no date", in_doubt=True)
        if view.is_later(began):
            return view.too_late("began")
        ended = view.read_date(procedure.end)
        if self.ongoing and ended and ended.end < view.cutoff:
            return Objection("has ended", routine=True)
        last_given = ended.end if ended else math.inf if under_way else began.end
        if last_given < view.window_start(self.days, or_this_stay=self.or_this_stay):
            return Objection("is from an earlier time", routine=True)
        if isinstance(view, OperationView) and view.has_passed and began.end > view.cutoff - _ANAESTHETIC_ROOM:
            return Objection("may be part of the operation or its anaesthetic", routine=True)
        if under_way and not ended and began.end < view.window_start(_LEFT_OPEN_DAYS, or_this_stay=True):
            return Objection("has been left open since long before", in_doubt=True)
        return None
