"""One patient's inputs and result as the cells of a row, in a form that reads back the same. It needs no extra."""

from collections.abc import Iterable

from risk_scores.assessment import Assessment
from risk_scores.findings import Findings, State
from risk_scores.inputs import Flag, Input
from risk_scores.numbers import Number
from risk_scores.span import STRICT_STEP, Span

RESULT_COLUMNS = ("status", "points_low", "points_high", "risk_low", "risk_high", "missing")

LIST_SEPARATOR = ", "

RECORD_COLUMNS = ("score", "reason", "unread", "in_doubt")
"""What a chart said that the inputs' cells cannot hold."""


def cell(of: Input, span: Span | None) -> str | None:
    """A value in the declared unit, with every digit. None where it is unknown."""
    if span is None or (isinstance(of, Flag) and not span.is_point):
        return None
    if not isinstance(of, Number):
        return of.show(span)
    if span.is_point:
        return _digits(span.low)
    if span.low == of.limits.low and (bound := round(span.high, 4)) - STRICT_STEP == span.high:
        return f"<{_digits(bound)}"
    if span.high == of.limits.high and (bound := round(span.low, 4)) + STRICT_STEP == span.low:
        return f">{_digits(bound)}"
    return f"{_digits(span.low)} to {_digits(span.high)}"


def result_cells(assessment: Assessment) -> dict[str, str | float | None]:
    points = map(int, assessment.points) if assessment.points else (None, None)
    risk = assessment.risk or (None, None)
    missing = listed(each.name for each in assessment.missing)
    return dict(zip(RESULT_COLUMNS, (assessment.status.value, *points, *risk, missing), strict=True))


def record_cells(assessment: Assessment, findings: Findings) -> dict[str, str | None]:
    """`findings` are those of every input that the row holds."""
    unread = (name for name, finding in findings.items() if finding.state is State.UNREAD)
    in_doubt = (
        name
        for name, finding in findings.items()
        if finding.span is None
        and (finding.state is State.NOT_OFFERED or any(rejection.in_doubt for rejection in finding.rejected))
    )
    cells = (assessment.score.id, assessment.reason, listed(unread), listed(in_doubt))
    return dict(zip(RECORD_COLUMNS, cells, strict=True))


def listed(names: Iterable[str]) -> str | None:
    return LIST_SEPARATOR.join(names) or None


def _digits(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
