"""The part of a card's detail that says what is missing, what was counted, and what was set aside."""

from collections.abc import Sequence

from cards.markdown import escape
from cards.wording import date, sentence_case, value_text
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment
from risk_scores.findings import Evidence, Finding, Rejection, State
from risk_scores.inputs import Choice, Flag, Input
from risk_scores.published.common import EMERGENCY, FEMALE, URGENCY
from risk_scores.published.sort import NCEPOD_URGENCY
from risk_scores.span import YES

_MOST_SET_ASIDE = 6
_IN_THE_HEADING = frozenset({EMERGENCY, URGENCY, NCEPOD_URGENCY})


class Grounds:
    def __init__(self, appraisal: Appraisal, shown: Sequence[Assessment]) -> None:
        self._shown = shown
        self._anchor = appraisal.anchor
        factors = (factor for each in shown for factor in each.score.factors)
        self._findings = {factor: finding for factor in factors if (finding := appraisal.findings.get(factor.name))}
        self._missing = {one: self._findings[one] for each in shown for one in each.missing}
        self._is_icu = appraisal.stage is Stage.INTENSIVE_CARE
        self._told: set[Rejection] = set()

    def missing(self) -> list[str]:
        """Inputs with the same story share a line."""
        stories: dict[str, list[str]] = {}
        for of, finding in self._missing.items():
            stories.setdefault(self._story(of, finding), []).append(of.label)
        return [f"{sentence_case(', '.join(labels))}: {story}." for story, labels in stories.items()]

    def _story(self, of: Input, finding: Finding) -> str:
        if finding.span:
            source = "".join(f" ({_date(one)})" for one in finding.evidence[:1] if one.value)
            return f"known only as {_value(of, finding)}{source}" + (f"; {finding.note}" if finding.note else "")
        if finding.note:
            return finding.note
        if finding.rejected and not (rejection := finding.rejected[0]).routine:
            self._told.add(rejection)
            return f"{'to confirm' if isinstance(of, Flag) else 'none usable'}; {_rejected(rejection)}"
        if self._is_icu:
            return "not recorded for the time of admission"
        return "none from the time that counts" if finding.rejected else "not on the chart"

    def counted(self) -> list[str]:
        """What the patient and the anchor bring goes on one line; each other piece of evidence has its own."""
        plain = {self._anchor.patient, *(one.resource for one in self._anchor.evidence)}
        basics: list[str] = []
        others: dict[tuple[str, Input | None], list[str]] = {}
        for of, finding in self._findings.items():
            is_plain = all(one.resource in plain for one in finding.evidence)
            if (said := _said(of, finding)) is None or (is_plain and of in _IN_THE_HEADING):
                continue
            if is_plain:
                basics.append(said)
            else:  # one diagnosis may count in several scores
                others.setdefault((_source(of, finding), None if isinstance(of, Flag) else of), []).append(said)
        lines = [f"{sentence_case('; '.join(basics))}."] if basics else []
        return lines + [f"{sentence_case(', '.join(saids))} ({source})." for (source, _), saids in others.items()]

    def assumed_absent(self) -> str:
        labels = dict.fromkeys(one.label for each in self._shown for one in each.assumed_absent)
        return f"**Assumed absent**, as not on the chart: {', '.join(labels)}." if labels else ""

    def set_aside(self) -> list[str]:
        """Call it after `missing`, so that nothing is told twice."""
        told = {rejection.evidence.resource for rejection in self._told}
        lines = {
            rejection.evidence.resource: f"Not counted as {of.label}: {_rejected(rejection)}."
            for of, finding in reversed(self._findings.items())
            if not (isinstance(of, Flag) and finding.span == YES)
            for rejection in finding.rejected[:3]
            if not rejection.routine and rejection.evidence.resource not in told
        }
        unique = list(dict.fromkeys(lines.values()))
        more = [f"And {len(unique) - _MOST_SET_ASIDE} more."] if len(unique) > _MOST_SET_ASIDE else []
        return unique[:_MOST_SET_ASIDE] + more


def _said(of: Input, finding: Finding) -> str | None:
    if (
        finding.span is None
        or finding.span == of.limits
        or (isinstance(of, Flag) and finding.state is State.NOT_RECORDED)
    ):
        return None
    if isinstance(of, Flag):
        return of.label if finding.span == YES else "male sex" if of is FEMALE else None
    is_named = isinstance(of, Choice) and not of.graded
    return f"{of.label}{': ' if is_named else ' '}{_value(of, finding)}"


def _value(of: Input, finding: Finding) -> str:
    return value_text(of, finding.span) if finding.span else ""


def _source(of: Input, finding: Finding) -> str:
    """A measurement's own name says nothing new, but its value as charted may."""
    evidence = finding.evidence[0]
    if not evidence.value:
        source = cited(evidence) if evidence.display else _date(evidence)
    elif isinstance(of, Flag):
        source = cited(evidence)
    elif len(finding.evidence) > 1 or _bare(_value(of, finding)) == _bare(evidence.value):
        source = _date(evidence)
    else:
        source = f"charted as {cited(evidence)}"
    return f"{source}; {finding.note}" if finding.note else source


def _bare(value: str) -> str:
    """Where the number is the same, another spelling of the unit is no news."""
    return value.split()[0].removesuffix("%") if value[:1].isdigit() else value.replace(" ", "")


def _rejected(rejection: Rejection) -> str:
    evidence = rejection.evidence
    return f"{_name(evidence)} ({_date(evidence)}) {rejection.reason}"


def cited(evidence: Evidence) -> str:
    return f"{_name(evidence)}, {_date(evidence)}"


def _name(evidence: Evidence) -> str:
    return escape(evidence.value or evidence.display or evidence.resource)


def _date(evidence: Evidence) -> str:
    return escape(date(evidence.date)) if evidence.date else "undated"
