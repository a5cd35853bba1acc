"""Draw cards and explanations in a terminal. Chart text goes in as `Text`, so it is never read as markup."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import Group
from rich.markdown import Markdown
from rich.panel import Panel
from rich.text import Text

from cds_service.cli.terminal import console, plain
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Json
from risk_scores.findings import NOT_RECORDED, Evidence, Finding

if TYPE_CHECKING:
    from cds_service.replay import Result

_MOST_LISTED = 8
_STAGES = {
    Stage.BEFORE_SURGERY: "before surgery",
    Stage.INTENSIVE_CARE: "in the ICU",
    Stage.AFTER_SURGERY: "after surgery",
}
_COLOURS = {"info": "blue", "warning": "yellow"}


def print_markdown(text: str) -> None:
    console().print(Markdown(text))


def print_card(card: Json) -> None:
    suggestions = [Text(f"Suggested: {one['actions'][0]['description']}") for one in card.get("suggestions", ())]
    body = Group(
        Text(card["summary"], "bold"), "", Markdown(card["detail"]), *([""] if suggestions else []), *suggestions
    )
    indicator = card["indicator"]
    console().print(Panel(body, title=indicator, title_align="left", border_style=_COLOURS[indicator]))


def print_result(result: Result) -> None:
    out = console()
    out.rule(plain(result.patient))
    for stage, appraisal, card, silence in result.consultations:
        if appraisal and (card or stage is not Stage.AFTER_SURGERY):
            out.print(plain(f"{appraisal.anchor.label}: {', '.join(map(_cited, appraisal.anchor.evidence))}"))
        if card:
            print_card(card)
        if silence:
            out.print(f"No card {_STAGES[stage]}: {silence.value}.")
        if appraisal:
            reasons = (
                f"  {one.score.title}: {one.status.replace('_', ' ')}: {one.reason}."
                for one in appraisal.assessments
                if one.reason
            )
            for line in (*reasons, *(_inputs(appraisal) if card else ()), ""):
                out.print(plain(line), soft_wrap=True)
    for one in result.left_out:
        out.print(plain(f"Left out, as {one.omission.value}: {_cited(one.evidence)}"))


def _inputs(appraisal: Appraisal) -> Iterator[str]:
    silent = []
    for one in dict.fromkeys(one for each in appraisal.applicable for one in each.score.inputs):
        if (finding := appraisal.findings.get(one.name)) == NOT_RECORDED:
            silent.append(one.name)
        elif finding:
            value = f"{one.show(finding.span)}, " if finding.span else ""
            yield f"  {one.name}: {value}{finding.state.replace('_', ' ')}"
            yield from (f"      {reason}" for reason in _reasons(finding))
    if silent:
        yield f"  Not recorded, so taken as absent: {', '.join(silent)}"


def _reasons(finding: Finding) -> Iterator[str]:
    if finding.note:
        yield finding.note
    used = [_cited(one) for one in finding.evidence]
    rejected = [f"set aside, {one.reason}: {_cited(one.evidence)}" for one in finding.rejected]
    for lines in (used, rejected):
        yield from lines[:_MOST_LISTED]
        if len(lines) > _MOST_LISTED:
            yield f"and {len(lines) - _MOST_LISTED} more, which --json lists"


def _cited(evidence: Evidence) -> str:
    facts = ", ".join(filter(None, (evidence.display, evidence.value, evidence.date)))
    return f"{facts} [{evidence.resource}]".lstrip()
