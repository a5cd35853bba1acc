"""Lay clinicians' entries over what the chart gave."""

import math
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, timezone

from risk_scores.entries import Entries, Entry, Standing
from risk_scores.findings import UNKNOWN, Evidence, Finding, Findings, Rejection, State
from risk_scores.inputs import Input, is_absent_unless_charted
from risk_scores.published.common import ASA
from risk_scores.span import NO, YES, Span
from risk_scores.urgencies import URGENCIES, agreeing_with

ENTRY = "entry"
"""Stands for a resource in the evidence of an entry."""

_SAID_AGAIN = ("Observation/", "Condition/")
"""A later one of these is a new word on the patient. A later order or booking only repeats the earlier."""

_EARLIEST_ZONE = timezone(timedelta(hours=14))


def settled(inputs: Iterable[Input], charted: Findings, entries: Entries) -> Findings:
    """The findings of the chart, with the entries for these inputs in their place."""
    if not entries:
        return charted
    outdating = next(filter(None, (one.outdates for one in entries.values())), None)
    if outdating and (asa := charted.get(ASA.name)) and asa.span and _earliest(asa.evidence[0]) < outdating.time:
        charted = {
            **charted,
            ASA.name: Finding(State.UNKNOWN, rejected=(Rejection(asa.evidence[0], outdating.reason),)),
        }
    findings = dict(charted)
    for of in inputs:
        if of.name in entries and of.name in charted:
            findings[of.name] = _entered(of, charted[of.name], entries[of.name])
    return findings | dict(_one_urgency(findings, charted, entries))


def is_overtaken(entry: Entry, charted: Finding) -> bool:
    """Whether the chart has said something else since the entry was made."""
    if charted.state is not State.FOUND or charted.span is None or (entry.span and charted.span.holds(entry.span)):
        return False
    repeats = (one for one in charted.evidence if one.resource.startswith(_SAID_AGAIN))
    return charted.span != entry.charted or any(_earliest(one) > entry.at for one in repeats)


def confirmed_a_silence_that_is_gone(entry: Entry, charted: Finding) -> bool:
    """To confirm that a chart lacked a diagnosis says nothing of one that now leaves it open, or is unread."""
    return entry.span == entry.charted == NO and charted.span is None


def has_lapsed(of: Input, standing: Standing) -> bool:
    lapse = standing.lapsed
    return lapse is not None and (lapse.of_diagnoses or not _is_a_diagnosis(of, standing.entry))


def _is_a_diagnosis(of: Input, entry: Entry) -> bool:
    return is_absent_unless_charted(of) and entry.span == YES


def _entered(of: Input, charted: Finding, standing: Standing) -> Finding:
    entry, lapsed, _ = standing
    evidence = Evidence(ENTRY, f"entered by {entry.author_name or entry.author or 'this user'}", entry.written)
    shown = of.show(entry.span) if entry.span else "not known"
    if lapsed and has_lapsed(of, standing):
        # To forget a diagnosis would be to assume it absent.
        in_doubt = _is_a_diagnosis(of, entry) and charted.state is State.NOT_RECORDED
        rejected = Rejection(evidence._replace(value=shown), lapsed.reason, in_doubt), *charted.rejected
        return (UNKNOWN if in_doubt else charted)._replace(rejected=rejected)
    if confirmed_a_silence_that_is_gone(entry, charted):
        return charted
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
    latest = answers[answered[0]]
    for of, span in agreeing_with(words).items():
        known = None if span == of.limits else span
        if of.name in findings and findings[of.name].span != known:
            note = latest.note or f"follows from the entry for {answered[0].label}"
            yield of.name, Finding(State.ENTERED if known else State.UNKNOWN, known, latest.evidence[:1], note=note)


def _earliest(evidence: Evidence) -> float:
    try:
        moment = datetime.fromisoformat(evidence.date or "")
    except ValueError:  # undated, or only a year or a month
        return -math.inf
    return moment.replace(tzinfo=moment.tzinfo or _EARLIEST_ZONE).timestamp()
