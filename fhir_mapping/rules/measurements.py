"""Inputs that are the latest usable Observation in a window, and unknown without one."""

from dataclasses import KW_ONLY, dataclass
from itertools import islice

from fhir_mapping.rules.observations import Candidate, Result, SetAside, candidates, conclude, hull, value_of
from fhir_mapping.rules.operation_view import OperationView
from fhir_mapping.rules.view import Objection, OnOneSet
from fhir_mapping.sources import Source
from risk_scores.findings import Finding
from risk_scores.inputs import Input

_SUPERSEDED = Objection("is superseded by a newer one", routine=True)


def _recency(candidate: Candidate) -> tuple[float, int, str]:
    return candidate.when.start, candidate.standing, candidate.observation.issued or ""


@dataclass(frozen=True, slots=True)
class Latest(OnOneSet):
    """A value that cannot be used is set aside, and does not displace an older one that can.

    Values that tie for the latest, as two on one bare date do, give the span that holds them all.
    """

    _: KW_ONLY
    days: int

    @property
    def sources(self) -> tuple[Source, ...]:
        return (Source.OBSERVATIONS,)

    def find(self, view: OperationView, of: Input) -> Finding:
        chosen, set_aside = self.choose(view, of)
        used = (one.observation for one in chosen)
        return conclude(view, (self.value_set,), hull(one.span for one in chosen), used, set_aside)

    def choose(self, view: OperationView, of: Input) -> tuple[list[Result], SetAside]:
        dated, set_aside = candidates(view, self.value_set)
        dated.sort(key=_recency, reverse=True)
        days = view.site.look_back_days.get(of.name, self.days)
        chosen: list[Result] = []
        for place, candidate in enumerate(dated):
            if chosen and _recency(candidate) != _recency(dated[place - 1]):
                set_aside += ((older.observation, _SUPERSEDED) for older in islice(dated[place:], view.most_kept))
                break
            value = self._to_its_timing(view, candidate, days) or value_of(view, of, candidate)
            if isinstance(value, Objection):
                set_aside.append((candidate.observation, value))
            else:
                chosen.append(Result(*candidate, value))
        return chosen, set_aside

    def _to_its_timing(self, view: OperationView, candidate: Candidate, days: int) -> Objection | None:
        when = candidate.when
        if view.is_later(when):
            return view.too_late("was taken")
        if view.may_be_later(when):
            return Objection("is dated the day of the operation, and may follow it")
        if when.start < view.window_start(days + (not when.is_instant)):
            return Objection(f"is over {days} day{'s' * (days > 1)} old")
        return None
