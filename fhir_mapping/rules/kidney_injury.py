"""Acute kidney injury in the week after surgery, by the two creatinine rules."""

from collections.abc import Callable, Iterator
from operator import attrgetter

from fhir_mapping.rules.measurements import Latest
from fhir_mapping.rules.observations import Result, conclude, hull, sift
from fhir_mapping.rules.operation_view import RecoveryView
from fhir_mapping.rules.view import Objection
from fhir_mapping.times import DAY, When
from risk_scores.findings import Finding
from risk_scores.published.common import CREATININE
from risk_scores.span import EDGE_TOLERANCE, NO, YES, Span

LAST_DAY = 7

_BASELINE = Latest("creatinine", days=61)
_RISE, _RISE_WITHIN_DAYS = 0.3, 2
_FACTOR = 1.5
_NOT_IN_THE_WEEK = Objection("is not from the week after surgery", routine=True)

type _End = Callable[[Span], float]
_LOW: _End = attrgetter("low")
_HIGH: _End = attrgetter("high")


def acute_kidney_injury(view: RecoveryView) -> Finding:
    def timing(when: When) -> Objection | None:
        is_in_the_week = (
            view.is_later(when) and when.start < view.ended.end + 9 * DAY and view.day_number(when) <= LAST_DAY
        )
        return None if is_in_the_week else _NOT_IN_THE_WEEK

    latest, _ = _BASELINE.choose(view, CREATININE)
    baseline = latest[0]._replace(span=span) if (span := hull(one.span for one in latest)) else None
    week, others = sift(view, CREATININE, "creatinine", timing)
    set_aside = [pair for pair in others if pair[1] is not _NOT_IN_THE_WEEK]

    def finding(span: Span | None, note: str, *results: Result) -> Finding:
        return conclude(view, ("creatinine",), span, (one.observation for one in results), set_aside, note)

    if certain := next(_rises(view, baseline, week, before=_HIGH, after=_LOW), None):
        rule, earlier, later = certain
        return finding(YES, f"creatinine rose {rule}, from {CREATININE.show(earlier.span)}", later, earlier)
    if view.today <= LAST_DAY:
        return finding(None, f"none so far, and its absence is not known until day {LAST_DAY} has passed")
    if baseline is None or not week:
        return finding(None, f"there is no creatinine from {'after' if baseline else 'before'} the operation")
    is_unusable = view.malformed("creatinine") or any(one.in_doubt for _, one in set_aside)
    if is_unusable or any(_rises(view, baseline, week, before=_LOW, after=_HIGH)):
        return finding(None, "a creatinine is only a bound, or could not be used")
    return finding(NO, "creatinine met neither rule", max(week, key=lambda one: one.span.high), baseline)


def _rises(
    view: RecoveryView, baseline: Result | None, week: list[Result], *, before: _End, after: _End
) -> Iterator[tuple[str, Result, Result]]:
    """The value before surgery stands for the operation's own day, however long before it was taken."""
    lows: list[Result] = []  # of the last two days, each lower than all that followed it
    reference = baseline
    for later in week:
        lows = [one for one in lows if later.when.start - one.when.start <= _RISE_WITHIN_DAYS * DAY]
        recent = lows[:1] + ([baseline] if baseline and view.day_number(later.when) <= _RISE_WITHIN_DAYS else [])
        for earlier in recent:
            if after(later.span) - before(earlier.span) >= _RISE - EDGE_TOLERANCE:
                yield "by 0.3 mg/dL or more within 2 days", earlier, later
        if reference and after(later.span) >= _FACTOR * before(reference.span) - EDGE_TOLERANCE:
            yield "by half or more within 7 days", reference, later
        lows = [one for one in lows if before(one.span) < before(later.span)] + [later]
        reference = baseline or min(filter(None, (reference, later)), key=lambda one: before(one.span))
