"""A note for the record, in plain text."""

from collections.abc import Iterator

from cards.telling import Told, circumstances, results_of, unread_parts, why_no_result
from cards.wording import DISCLAIMER, date, moment, sentence_case, value_text
from risk_scores.appraisal import Anchor, Appraisal
from risk_scores.findings import Finding, State
from risk_scores.inputs import Flag, Input, is_absent_unless_charted
from risk_scores.span import NO, YES


def note(appraisal: Appraisal, *, patient: str, read_at: str) -> str:
    results = results_of(appraisal)
    heading = ", ".join((sentence_case(appraisal.anchor.label), *circumstances(appraisal)))
    unread = unread_parts(appraisal)
    blocks = (
        f"Perioperative risk assessment, from the chart as read on {moment(read_at)}\n{patient}\n{heading}",
        unread and f"Could not be read: {unread}.",
        "\n".join(map(_result, results)) or f"No score applies: {'; '.join(why_no_result(appraisal))}.",
        *_grounds(results, appraisal.anchor),
        "\n".join(appraisal.notes),
        DISCLAIMER,
    )
    return "\n\n".join(filter(None, blocks))


def _result(told: Told) -> str:
    result = f"{told.figure} ({told.beside}){told.depending and f', {told.depending}'}." if told.figure else told.beside
    parts = (f"- {told.title}, {told.assessment.score.prediction}: {result}", told.local and f"{told.local}.")
    return " ".join(filter(None, (*parts, *told.remarks)))


def _grounds(results: list[Told], anchor: Anchor) -> Iterator[str]:
    assessments = [told.assessment for told in results]
    findings = {one: each.findings[one.name] for each in assessments for one in each.score.factors}
    missing = dict.fromkeys(one for each in assessments for one in each.missing)
    absent = {one: finding for one, finding in findings.items() if _is_absent(one, finding)}
    counted = (
        _counted(one, finding, anchor) for one, finding in findings.items() if finding.span and one not in absent
    )
    for title, items in (
        ("Counted", list(counted)),
        ("Missing or uncertain", [one.label for one in missing]),
        ("Confirmed absent", [one.label for one, finding in absent.items() if finding.state is State.ENTERED]),
        ("Assumed absent", [one.label for one, finding in absent.items() if finding.state is State.NOT_RECORDED]),
    ):
        if items:
            yield f"{title}: {'; '.join(items)}."


def _is_absent(of: Input, finding: Finding) -> bool:
    return is_absent_unless_charted(of) and finding.span == NO


def _counted(of: Input, finding: Finding, anchor: Anchor) -> str:
    assert finding.span
    said = of.label if isinstance(of, Flag) and finding.span == YES else f"{of.label}: {value_text(of, finding.span)}"
    evidence = next((one for one in finding.evidence[:1] if one not in anchor.evidence), None)
    if not (evidence and evidence.date):
        return said
    author = f"{evidence.display}, " if finding.state is State.ENTERED else ""
    return f"{said} ({author}{date(evidence.date)})"
