"""Lay clinicians' entries over what the chart gave."""

from collections.abc import Iterable, Iterator, Sequence

from risk_scores.entries import Entries, Entry, Standing
from risk_scores.findings import Evidence, Finding, Findings, Rejection, State
from risk_scores.inputs import Flag, Input
from risk_scores.published.common import EMERGENCY, URGENCY
from risk_scores.published.sort import NCEPOD_URGENCY
from risk_scores.span import NO, YES, Span

ENTRY = "entry"
"""Stands for a resource in the evidence of an entry."""

URGENCIES: tuple[Input, ...] = (URGENCY, NCEPOD_URGENCY, EMERGENCY)
"""One question, which the scores ask in three ways."""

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


def settled(inputs: Iterable[Input], charted: Findings, entries: Entries) -> Findings:
    """The findings of the chart, with the entries for these inputs in their place."""
    if not entries:
        return charted
    findings = dict(charted)
    for of in inputs:
        if of.name in entries and of.name in charted:
            findings[of.name] = _entered(of, charted[of.name], entries[of.name])
    return findings | dict(_one_urgency(findings, charted, entries))


def is_overtaken(entry: Entry, charted: Finding) -> bool:
    """Whether the chart has given another value since the entry was made."""
    if charted.state is not State.FOUND or charted.span is None or charted.span == entry.charted:
        return False
    return entry.span is None or not _holds(charted.span, entry.span)


def has_lapsed(of: Input, standing: Standing) -> bool:
    """A diagnosis never does, since to forget it would be to assume it absent."""
    is_a_diagnosis = isinstance(of, Flag) and of.absent_unless_charted and standing.entry.span == YES
    return bool(standing.lapsed) and not is_a_diagnosis


def _entered(of: Input, charted: Finding, standing: Standing) -> Finding:
    entry, lapsed = standing
    evidence = Evidence(ENTRY, f"entered by {entry.author_name or entry.author or 'this user'}", entry.written)
    shown = of.show(entry.span) if entry.span else "not known"
    if lapsed and has_lapsed(of, standing):
        return charted._replace(rejected=(Rejection(evidence._replace(value=shown), lapsed), *charted.rejected))
    if not is_overtaken(entry, charted):
        is_corrected = charted.state is State.FOUND and charted.span != entry.span
        corrected = (Rejection(one, "was corrected in the app") for one in charted.evidence[:1] if is_corrected)
        if entry.span is None:
            return Finding(State.UNKNOWN, None, (evidence,), tuple(corrected), "entered as not known")
        return Finding(State.ENTERED, entry.span, (evidence,), tuple(corrected))
    assert charted.span
    if entry.span is None:
        return charted
    # Either may be right, so the result covers both until someone chooses.
    both = Span(min(entry.span.low, charted.span.low), max(entry.span.high, charted.span.high))
    note = f"entered as {shown}, but the chart has since given {of.show(charted.span)}"
    if both == of.limits:
        newer = (Rejection(one, "is newer than the entry", in_doubt=True) for one in charted.evidence[:1])
        return Finding(State.UNKNOWN, None, (evidence,), tuple(newer), note)
    return Finding(State.ENTERED, both, (evidence, *charted.evidence), note=note)


def _one_urgency(findings: Findings, charted: Findings, entries: Entries) -> Iterator[tuple[str, Finding]]:
    """An answer to one of the three settles the others as far as it can. The latest has the last word."""
    answered = [of for of in URGENCIES if of.name in entries and not entries[of.name].lapsed]
    if not answered:
        return
    answered.sort(key=lambda of: -entries[of.name].entry.at)
    answers = {of: findings.get(of.name) or _entered(of, Finding(State.UNKNOWN), entries[of.name]) for of in answered}
    words = [(of, answer.span) for of, answer in answers.items()]
    if all(span and span.is_point for _, span in words):  # an open answer is not closed by the chart
        words += ((of, charted[of.name].span) for of in URGENCIES if of.name in charted)
    rows: Sequence[tuple[Span, ...]] = _AGREEING
    for of, span in words:
        rows = [row for row in rows if span is None or _holds(span, row[URGENCIES.index(of)])] or rows
    latest = answers[answered[0]]
    for of, column in zip(URGENCIES, zip(*rows, strict=True), strict=True):
        span = Span(min(column).low, max(column).high)
        known = None if span == of.limits else span
        if of.name in findings and findings[of.name].span != known:
            note = latest.note or f"follows from the entry for {answered[0].label}"
            yield of.name, Finding(State.ENTERED if known else State.UNKNOWN, known, latest.evidence[:1], note=note)


def _holds(outer: Span, inner: Span) -> bool:
    return outer.low <= inner.low and inner.high <= outer.high
