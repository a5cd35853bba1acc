"""How risks and lists are put into words."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from risk_scores.assessment import Assessment
from risk_scores.declaration import Quote, Score
from risk_scores.inputs import Input
from risk_scores.local import Subgroup, Update
from risk_scores.numbers import Derived
from risk_scores.published.common import URGENCY
from risk_scores.span import Span

DISCLAIMER = "Estimates for groups of similar patients. Not a certified medical device."

_LEAST_SHOWN = 0.0001
_URGENCIES = {URGENCY.span("urgent", "salvage"): "not elective", URGENCY.span("emergency", "salvage"): "emergency"}
_SUBGROUPS: Mapping[str, str] = {
    Subgroup.CABG: "isolated CABG",
    Subgroup.AVR: "isolated AVR",
    Subgroup.AVR_CABG: "AVR with CABG",
    Subgroup.OTHER: "heart surgery other than CABG and AVR",
}
_MOST_DEPENDED_ON = 3


class Headcount(NamedTuple):
    qualifier: Literal["fewer than", "about", "more than"]
    number: int
    people: int

    @property
    def text(self) -> str:
        return f"{self.qualifier} {self.number} in {self.people:,}"


def quotes(score: Score, total: Span | None) -> tuple[Quote, Quote] | None:
    """The least and the greatest risk as people are told them: for some scores a band, and not the equation's value."""
    low, high = map(score.quote, total) if total else (None, None)
    if not (low and high):
        return None
    is_falling = score.low_is_bad or (score.equation is not None and score.equation.slope < 0)
    return (high, low) if is_falling else (low, high)


def risk_at(score: Score, total: Span | None) -> str | None:
    """Such as "1.7%", "under 0.5% to about 4%" or "more than 7%"."""
    ends = quotes(score, total)
    return _between(percent(end, score.decimals) for end in ends) if ends else None


def risk_text(assessment: Assessment) -> str | None:
    return risk_at(assessment.score, assessment.total)


def headcount(assessment: Assessment) -> tuple[Headcount, Headcount] | None:
    ends = quotes(assessment.score, assessment.total)
    if ends is None:
        return None
    # Two published figures are easier to compare out of the same number of people.
    in_thousands = all(end.qualifier for end in ends) and any(map(_needs_a_thousand, ends))
    return _headcount(ends[0], in_thousands), _headcount(ends[1], in_thousands)


def frequency_text(assessment: Assessment) -> str | None:
    ends = headcount(assessment)
    return _between(end.text for end in ends) if ends else None


def local_figure(assessment: Assessment) -> str | None:
    """Such as "Local figure (isolated CABG, 2019-2021): 1.20%, about 1 in 100". Plain text, to be escaped."""
    if (fit := assessment.score.local) is None or (local := assessment.local) is None:
        return None
    update = fit.update
    scope = (
        fit.subgroup and _SUBGROUPS.get(fit.subgroup, fit.subgroup),
        period_text(update),
        # Nothing shows that such a column held the score's own outcome.
        None if assessment.score.outcome_column else f'fitted on "{update.outcome}"',
    )
    label = f"Local figure ({', '.join(filter(None, scope))})"
    if local.total is None:
        return f"{label}: none, because {local.reason}"
    studied = as_studied(local)
    further = "" if set(local.missing) <= set(assessment.missing) else depending(local)
    unassumed = f"; {risk_text(local)} if nothing is taken as normal" if local.taken_as_normal else ""
    return f"{label}: {risk_text(studied)}, {frequency_text(studied)}{further}{unassumed}"


def period_text(update: Update) -> str:
    return "-".join(map(str, dict.fromkeys(update.period))) if update.period else "period not recorded"


def date(time: str) -> str:
    return time[: len("2026-03-01")]


def moment(time: str) -> str:
    return time[: len("2026-03-01T08:00")].replace("T", " ")


def title_of(score: Score) -> str:
    """Plain text, to be escaped."""
    return f"{score.title} (local score)" if score.is_derived else score.title


def depending(assessment: Assessment) -> str:
    """Such as ", depending on ASA class", or nothing."""
    labels = [one.label for one in assessment.missing]
    if len(labels) > _MOST_DEPENDED_ON + 1:
        labels[_MOST_DEPENDED_ON:] = [f"{len(labels) - _MOST_DEPENDED_ON} more"]
    return f", depending on {listed(labels)}" if labels else ""


def value_text(of: Input, span: Span) -> str:
    return of.show(span).replace("_", " ").replace("cabg", "CABG").replace("icu", "ICU")


def urgency_text(urgency: Span | None) -> str:
    return _URGENCIES.get(urgency) or URGENCY.show(urgency) if urgency else "urgency not known"


def points_text(assessment: Assessment) -> str | None:
    if (points := assessment.points) is None:
        return None
    total = points_between(points)
    groups = _between(band.name for end in points if (band := assessment.score.band(end)) and band.name)
    return f"{total} point{'' if total == '1' else 's'}" + (f", {groups}" if groups else "")


def points_between(points: Span) -> str:
    return _between(f"{end:g}" for end in points)


def thirds_of_scale(assessment: Assessment) -> tuple[int, int]:
    """The third, from 0, in which each end of the total lies."""
    assert assessment.total
    scale = assessment.score.scale
    low, high = (min(2, math.floor(3 * (end - scale.low) / scale.width)) for end in assessment.total)
    return low, high


def place_on_scale(assessment: Assessment) -> str:
    thirds = " or ".join(dict.fromkeys(("lower", "middle", "upper")[third] for third in thirds_of_scale(assessment)))
    place = "in any part" if thirds == "lower or upper" else f"in the {thirds} third"
    return f"{place} of its scale of {points_between(assessment.score.scale)}"


def direction_of(score: Score) -> str:
    return f"{'fewer' if score.low_is_bad else 'more'} points mean a higher risk"


def as_studied(assessment: Assessment) -> Assessment:
    """With unmeasured values taken as normal, for a score whose study did that."""
    if not assessment.taken_as_normal:
        return assessment
    normal = [one for term in assessment.score.terms if term.label in assessment.taken_as_normal for one in term.inputs]
    normal += [source for one in normal if isinstance(one, Derived) for source in one.sources]
    missing = tuple(one for one in assessment.missing if one not in normal)
    return replace(assessment, total=assessment.study_total, missing=missing)


def unmeasured_text(assessment: Assessment) -> str | None:
    unmeasured, every = len(assessment.taken_as_normal), len(assessment.score.normal_if_unmeasured)
    return f"{unmeasured} of {every} not measured, taken as normal" if unmeasured else None


def percent(quote: Quote, decimals: int | None = None) -> str:
    probability, qualifier = quote
    if qualifier:
        return f"{qualifier} {100 * probability:g}%"
    if probability < _LEAST_SHOWN:
        return f"under {100 * _LEAST_SHOWN:g}%"
    if decimals is None:
        decimals = 0 if probability >= 0.0995 else 1 if probability >= 0.00995 else 2
    return f"{probability:.{decimals}%}"


def _needs_a_thousand(quote: Quote) -> bool:
    """A published "1.5%" must not turn into "2 in 100"."""
    return quote.probability < 0.0095 or bool(quote.qualifier and round(1000 * quote.probability) % 10)


def _headcount(quote: Quote, in_thousands: bool) -> Headcount:
    probability, qualifier = quote
    if probability < 0.00095:
        return Headcount("fewer than", 1, 1000)
    if probability >= 0.995:
        return Headcount("more than", 99, 100)
    people = 1000 if in_thousands or _needs_a_thousand(quote) else 100
    number = math.floor(probability * people + 0.5)
    return Headcount("fewer than" if qualifier == "under" else qualifier or "about", number, people)


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def sentence_case(text: str) -> str:
    """A word such as pH stays as it is."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def _between(ends: Iterable[str]) -> str:
    return " to ".join(dict.fromkeys(ends))
