"""One question, how urgent the operation is, which the scores ask in three ways."""

from collections.abc import Iterable, Sequence

from risk_scores.inputs import Input
from risk_scores.published.common import EMERGENCY, URGENCY
from risk_scores.published.sort import NCEPOD_URGENCY
from risk_scores.span import NO, YES, Span

URGENCIES: tuple[Input, ...] = (URGENCY, NCEPOD_URGENCY, EMERGENCY)
"""The finest first."""

_AGREEING = tuple(
    (URGENCY.span(urgency), NCEPOD_URGENCY.span(ncepod), emergency)
    for urgency, ncepod, emergency in (
        ("elective", "elective", NO),
        ("urgent", "expedited", NO),
        ("emergency", "urgent", YES),
        ("emergency", "immediate", YES),
        ("salvage", "immediate", YES),
    )
)


def agreeing_with(words: Iterable[tuple[Input, Span | None]]) -> dict[Input, Span]:
    """What these words leave open of each. One that contradicts those before it is passed over."""
    rows: Sequence[tuple[Span, ...]] = _AGREEING
    for of, span in words:
        rows = [row for row in rows if span is None or span.holds(row[URGENCIES.index(of)])] or rows
    columns = zip(URGENCIES, zip(*rows, strict=True), strict=True)
    return {of: Span(min(column).low, max(column).high) for of, column in columns}


def rules_out_elective(name: str, span: Span | None) -> bool:
    return not agreeing_with((of, span) for of in URGENCIES if of.name == name)[URGENCY].holds(URGENCY.span("elective"))
