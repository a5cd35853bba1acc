"""Oxygenation at ICU admission: each arterial gas, with the FiO2 and the ventilation of its own time."""

from typing import NamedTuple

from fhir_mapping.evidence import cite
from fhir_mapping.resources import Observation
from fhir_mapping.rules.icu_view import IcuView
from fhir_mapping.rules.observations import Result, SetAside, conclude, sift
from fhir_mapping.rules.physiology import in_window, to_its_timing, worth_telling
from fhir_mapping.rules.support import VENTILATION_SETS, Support, anaesthetics, ventilation
from fhir_mapping.rules.view import Objection
from fhir_mapping.sources import Source
from fhir_mapping.times import HOUR, MINUTE, Between, When
from risk_scores.findings import NOT_RECORDED, Finding, Rejection, State
from risk_scores.inputs import Input
from risk_scores.published.saps3 import FIO2, OXYGENATION, PAO2, PF_RATIO, VENTILATED
from risk_scores.span import YES, Span

_CHARTED_LATE = 15 * MINUTE
"""A setting, or a ventilator, charted this soon after a gas is taken to have been in use for it."""


class _Gas(NamedTuple):
    pao2: Result
    fio2: Result | None
    ventilated: Finding

    @property
    def severity(self) -> tuple[float, float, float]:
        spans = {
            PAO2.name: self.pao2.span,
            FIO2.name: self.fio2.span if self.fio2 else FIO2.limits,
            VENTILATED.name: self.ventilated.span or VENTILATED.limits,
        }
        spans[PF_RATIO.name] = PF_RATIO.derive(spans)
        points = OXYGENATION.weight(spans)
        return points.high, points.low, -self.pao2.span.low


class Oxygenation:
    """The rule for all three inputs, which must come from the one worst gas."""

    sources = (Source.OBSERVATIONS, Source.PROCEDURES)
    value_sets = ("pao2", "po2", "arterial_sample", "fio2", *VENTILATION_SETS)

    def find(self, view: IcuView, of: Input) -> Finding:
        return view.shared(_oxygenation)[of]


def _oxygenation(view: IcuView) -> dict[Input, Finding]:
    support = ventilation(view)
    pao2s, set_aside = _arterial(view)
    around = Between(view.window.start - HOUR, view.window.end + _CHARTED_LATE)

    def timing(when: When) -> Objection | None:
        return None if around.holds(when) else to_its_timing(view, when)

    fio2s, other_fio2s = sift(view, FIO2, "fio2", timing)
    with_anaesthetics = support + anaesthetics(view)
    gases = [
        _Gas(
            one,
            _fio2_of(one, fio2s),
            _ventilated(view, with_anaesthetics if one.when.start < view.admitted else support, _time_of(one)),
        )
        for one in pao2s
    ]
    gas = max(gases, key=lambda one: one.severity, default=None)
    pao2, fio2 = (gas.pao2, gas.fio2) if gas else (None, None)
    set_aside += ((one.observation, Objection("is not the worst", routine=True)) for one in pao2s if one is not pao2)
    other_fio2s += (
        (one.observation, Objection("is not from the time of the gas", routine=True))
        for one in fio2s
        if one is not fio2
    )
    return {
        PAO2: _finding(view, "pao2", pao2, set_aside),
        FIO2: _finding(view, "fio2", fio2, worth_telling(other_fio2s) if gas else []),
        VENTILATED: gas.ventilated if gas else _ventilated(view, support, view.window),
    }


def _time_of(gas: Result) -> Between:
    return Between(gas.when.start, gas.when.start + _CHARTED_LATE)


def _finding(view: IcuView, value_set: str, result: Result | None, set_aside: SetAside) -> Finding:
    span: Span | None = result.span if result else None
    return conclude(view, (value_set,), span, [result.observation] if result else [], set_aside)


def _arterial(view: IcuView) -> tuple[list[Result], SetAside]:
    """A gas whose code names no vessel counts only where its specimen is recorded as arterial."""
    arterial, set_aside = in_window(view, PAO2, "pao2")
    unspecified, others = in_window(view, PAO2, "po2")
    specimens = {one.specimen.reference for one, _ in view.chart.tagged(Observation, "arterial_sample") if one.specimen}
    coded = {id(one.observation) for one in arterial}
    for result in unspecified:
        if result.sample in specimens:
            arterial.append(result)
        elif id(result.observation) not in coded:
            set_aside.append((result.observation, Objection("is not known to be arterial")))
    return arterial, set_aside + [(one, objection._replace(in_doubt=False)) for one, objection in others]


def _fio2_of(gas: Result, fio2s: list[Result]) -> Result | None:
    """That of its own sample; else the setting in force, charted within the hour; else the one charted next."""
    time = gas.when.start
    own = [one for one in fio2s if one.sample == gas.sample]
    before = [one for one in fio2s if time - HOUR <= one.when.start <= time]
    after = [one for one in fio2s if time < one.when.start <= time + _CHARTED_LATE]
    return next(iter(own or before[-1:] or after), None)


def _ventilated(view: IcuView, support: list[Support], during: Between) -> Finding:
    overlapping = [one for one in support if one.during.start <= during.end and one.during.end >= during.start]
    if certain := [one for one in overlapping if one.certain]:
        return Finding(State.FOUND, YES, (cite(certain[0].resource),))
    reason = "may or may not be mechanical ventilation at that time"
    doubts = tuple(dict.fromkeys(Rejection(cite(one.resource), reason, in_doubt=True) for one in overlapping))
    doubts += tuple(view.malformed(*VENTILATION_SETS))
    if gap := view.gap(Source.PROCEDURES):
        return gap._replace(rejected=doubts)
    return Finding(State.UNKNOWN, rejected=doubts[: view.most_kept]) if doubts else NOT_RECORDED
