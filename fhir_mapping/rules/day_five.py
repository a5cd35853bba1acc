"""The values of the fifth day after surgery."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial

from fhir_mapping.rules.observations import Result, SetAside, conclude, hull, sift
from fhir_mapping.rules.operation_view import RecoveryView
from fhir_mapping.rules.view import Objection, OnOneSet
from fhir_mapping.sources import Source
from fhir_mapping.times import DAY, When
from risk_scores import units
from risk_scores.findings import UNKNOWN, Finding
from risk_scores.inputs import Input
from risk_scores.published.chae import LYMPHOCYTES_DAY5, MPV_DAY5, NEUTROPHILS_DAY5, PLATELETS_DAY5
from risk_scores.published.saps3 import LEUKOCYTES
from risk_scores.span import Span

_DAYS = (5, 6, 4)
"""In order of preference. Day 4 stands in only once day 5 has passed, so that until then a test is asked for."""

_ANOTHER_DAY = Objection("is not from day 5", routine=True)
_A_BETTER_ONE = Objection("gave way to another from about day 5", routine=True)
_SHARE = replace(NEUTROPHILS_DAY5, units=units.SHARE, plausible=Span(0.1, 100))
_COUNTS: dict[Input, str] = {
    NEUTROPHILS_DAY5: "neutrophils",
    LYMPHOCYTES_DAY5: "lymphocytes",
    PLATELETS_DAY5: "platelets",
    MPV_DAY5: "mpv",
}
_IN_A_BLOOD_COUNT: dict[str, Input] = {value_set: of for of, value_set in _COUNTS.items()} | {
    "neutrophils_percent": _SHARE,
    "lymphocytes_percent": _SHARE,
    "leukocytes": LEUKOCYTES,
}


def _to_its_timing(view: RecoveryView, when: When) -> Objection | None:
    if not 2 * DAY < when.start - view.ended.start < 8 * DAY or when.end - when.start > 2 * DAY:
        return _ANOTHER_DAY
    return None if view.day_number(when) in (_DAYS if view.today > _DAYS[0] else _DAYS[:1]) else _ANOTHER_DAY


def _preference(view: RecoveryView, result: Result) -> tuple[int, float]:
    return -_DAYS.index(view.day_number(result.when)), result.when.start


def _note(view: RecoveryView, result: Result) -> str | None:
    return None if (day := view.day_number(result.when)) == _DAYS[0] else f"from day {day}"


@dataclass(frozen=True, slots=True)
class OnDayFive(OnOneSet):
    sources: tuple[Source, ...] = (Source.OBSERVATIONS,)

    def find(self, view: RecoveryView, of: Input) -> Finding:
        results, set_aside = sift(view, of, self.value_set, partial(_to_its_timing, view))
        best = max((_preference(view, one) for one in results), default=None)
        chosen = [one for one in results if _preference(view, one) == best]
        set_aside += ((one.observation, _A_BETTER_ONE) for one in results if one not in chosen)
        note = _note(view, chosen[0]) if chosen else None
        used = (one.observation for one in chosen)
        return conclude(view, self.value_sets, hull(one.span for one in chosen), used, set_aside, note)


class GivenDirectly(OnDayFive):
    """A derived input that a laboratory may report itself. Without that it is worked out, so it has no finding."""

    def find(self, view: RecoveryView, of: Input) -> Finding:
        finding = super().find(view, of)
        return finding if finding.span else UNKNOWN


class BloodCount:
    """The rule for the four parts of NMLPR, which must all come from one sample."""

    sources = (Source.OBSERVATIONS,)
    value_sets = tuple(_IN_A_BLOOD_COUNT)

    def find(self, view: RecoveryView, of: Input) -> Finding:
        return view.shared(_blood_count)[of]


type _Sample = dict[str, Result]


def _blood_count(view: RecoveryView) -> dict[Input, Finding]:
    samples: defaultdict[object, _Sample] = defaultdict(dict)
    set_aside: dict[str, SetAside] = {}
    for value_set, of in _IN_A_BLOOD_COUNT.items():
        results, set_aside[value_set] = sift(view, of, value_set, partial(_to_its_timing, view))
        for result in results:
            samples[result.sample][value_set] = result

    def merit(sample: _Sample) -> tuple[int, tuple[int, float]]:
        return sum(_count(sample, name)[0] is not None for name in _COUNTS.values()), _preference(
            view, next(iter(sample.values()))
        )

    best = max(samples.values(), key=merit, default={})
    findings = {}
    for of, name in _COUNTS.items():
        span, used = _count(best, name)
        others = set_aside[name] + set_aside.get(f"{name}_percent", [])
        others += (
            (one[name].observation, Objection("is from another sample"))
            for one in samples.values()
            if one is not best and name in one
        )
        note = _note(view, used[0]) if used else None
        findings[of] = conclude(view, (name,), span, (one.observation for one in used), others, note)
    return findings


def _count(sample: _Sample, name: str) -> tuple[Span | None, list[Result]]:
    """The absolute count, or else its share of the same sample's white count."""
    if absolute := sample.get(name):
        return absolute.span, [absolute]
    share, white = sample.get(f"{name}_percent"), sample.get("leukocytes")
    if share and white and white.span.low > 0:
        return Span(share.span.low * white.span.low / 100, share.span.high * white.span.high / 100), [share, white]
    return None, []
