"""An appraisal's inputs as the form's questions, in the order in which a clinician should meet them."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from cards.policy import is_organ_donor
from cards.telling import results_of
from cards.wording import value_text
from cds_service.smart.pages.answers import NOT_KNOWN
from risk_scores.appraisal import Appraisal
from risk_scores.assessment import Assessment
from risk_scores.entries import Entries, Standing
from risk_scores.findings import UNKNOWN, Finding, Findings, State
from risk_scores.inputs import Choice, Input, is_absent_unless_charted
from risk_scores.numbers import Derived, Number
from risk_scores.published.chae import NMLPR_SCALE
from risk_scores.published.common import AGE, ASA
from risk_scores.published.saps3 import PAO2, PF_RATIO
from risk_scores.settling import confirmed_a_silence_that_is_gone, has_lapsed, is_overtaken
from risk_scores.span import NO, Span
from risk_scores.urgencies import URGENCIES

_OTHER_UNITS: Mapping[str, tuple[str, ...]] = {
    "mg/dL": ("µmol/L",),
    "g/dL": ("g/L",),
    "kg": ("lb",),
    "°C": ("°F",),
    "x10^9/L": ("x10^3/µL",),
}
"""Between them and the declared units, these cover SI and US custom."""

SET_BY_THE_SITE = NMLPR_SCALE

_GASES = frozenset({PAO2, PF_RATIO})
"""No other pressure is given in kPa."""


@dataclass(frozen=True, slots=True)
class Question:
    of: Input
    finding: Finding
    charted: Finding
    standing: Standing | None
    can_be_answered: bool
    """Some values are only ever worked out from others, or set by the site."""

    @classmethod
    def about(cls, of: Input, findings: Findings, charted: Findings, entries: Entries) -> Self:
        can_be_answered = of.name in charted and of is not SET_BY_THE_SITE
        return cls(of, _finding(of, findings), _finding(of, charted), entries.get(of.name), can_be_answered)

    @property
    def is_number(self) -> bool:
        return isinstance(self.of, Number)

    @property
    def is_event(self) -> bool:
        return is_absent_unless_charted(self.of)

    @property
    def rank(self) -> int:
        """The age, then measurements and classes, then the diagnoses that are there, and last those that are not."""
        return 0 if self.of is AGE else 1 if not self.is_event else 3 if self.charted.span == NO else 2

    @property
    def is_urgency(self) -> bool:
        return self.of in URGENCIES

    @property
    def units(self) -> tuple[str, ...]:
        assert isinstance(self.of, Number)
        units = self.of.units
        others = ("kPa",) if self.of in _GASES else _OTHER_UNITS.get(units.declared, ())
        return units.declared, *filter(units.conversion, others)

    @property
    def options(self) -> dict[str, str]:
        """What is sent, and what is shown."""
        levels = self.of.levels if isinstance(self.of, Choice) else ("no", "yes")
        return {level: value_text(self.of, self.of.read(level)) for level in levels} | {NOT_KNOWN: "not known"}

    @property
    def marked(self) -> str:
        """The option that stands now. None does while the value is open, unless someone said that it is not known."""
        if option := self._option_for(self.finding):
            return option
        entry = self.standing and not self.standing.lapsed and self.standing.entry
        return NOT_KNOWN if entry and entry.span is None else ""

    @property
    def marked_on_the_chart(self) -> str:
        return self._option_for(self.charted)

    def _option_for(self, finding: Finding) -> str:
        return self.of.show(finding.span) if finding.span and finding.span.is_point else ""

    @property
    def has_lapsed(self) -> bool:
        return self.standing is not None and has_lapsed(self.of, self.standing)

    @property
    def needs_confirming_again(self) -> bool:
        return self.standing is not None and confirmed_a_silence_that_is_gone(self.standing.entry, self.charted)

    @property
    def is_overtaken(self) -> bool:
        return self.standing is not None and is_overtaken(self.standing.entry, self.charted)

    def show(self, span: Span | None) -> str:
        """A number comes in both systems of units."""
        if span is None:
            return "not known"
        text = value_text(self.of, span)
        if isinstance(self.of, Number) and span.is_point:
            for unit in self.units[1:]:
                if (conversion := self.of.units.conversion(unit)) and conversion.factor != 1:
                    converted = span.low / conversion.factor + conversion.zero
                    text += f" ({converted:.{'3g' if converted < 999 else '0f'}}\N{NO-BREAK SPACE}{unit})"
        return text


class Questions(NamedTuple):
    open: list[Question]
    """Those that would settle the range. An answered one keeps its place, so that the form stays still."""

    unread: list[Question]
    """Diagnoses and events whose source could not be read."""

    absent: list[Question]
    of_the_operation: list[Question]
    others: list[Question]


def questions_of(appraisal: Appraisal, charted: Appraisal, entries: Entries, own_inputs: frozenset[str]) -> Questions:
    """`charted` is the appraisal as it was before any entry."""
    every = {
        of: Question.about(of, appraisal.findings, charted.findings, entries) for of in asked_of(appraisal, entries)
    }
    waiting = dict.fromkeys(
        of for one in (charted, appraisal) for told in results_of(one) for of in _open(told.assessment)
    )
    if not waiting.keys().isdisjoint(URGENCIES):
        finest = next((of for of in URGENCIES if of in every), URGENCIES[0])
        waiting = dict.fromkeys(finest if of in URGENCIES else of for of in waiting)
    questions = Questions([], [], [], [], [])
    for of in dict.fromkeys((*filter(every.__contains__, waiting), *every)):
        question = every[of]
        if question.is_event and question.charted.state is State.UNREAD:
            questions.unread.append(question)
        elif (of in waiting and question.can_be_answered) or question.is_overtaken:
            questions.open.append(question)
        elif of.name in own_inputs:
            questions.of_the_operation.append(question)
        elif question.is_event and question.charted.state is State.NOT_RECORDED and question.finding.span == NO:
            questions.absent.append(question)
        else:
            questions.others.append(question)
    return questions


def _finding(of: Input, findings: Findings) -> Finding:
    if (finding := findings.get(of.name, UNKNOWN)).span or not isinstance(of, Derived):
        return finding
    spans = {one.name: span for one in of.sources if (span := findings.get(one.name, UNKNOWN).span)}
    note = f"worked out from {', '.join(one.label for one in of.sources)}"
    return finding._replace(span=of.derive(spans) if len(spans) == len(of.sources) else None, note=note)


def asked_of(appraisal: Appraisal, answered: Container[str]) -> list[Input]:
    """The inputs of the scores that apply, and whatever rules the others out, since that may be wrong."""
    assessments = (*appraisal.assessments, *(appraisal.before.applicable if appraisal.before else ()))
    inputs = dict.fromkeys(of for each in assessments for of in _inputs(each))
    inputs |= dict.fromkeys([ASA] if is_organ_donor(appraisal) else [])
    every = (*(of for each in assessments for of in each.score.inputs), *URGENCIES, ASA)
    inputs |= dict.fromkeys(of for of in every if of.name in answered)
    return one_on_urgency(inputs, answered)


def one_on_urgency(inputs: Iterable[Input], answered: Container[str]) -> list[Input]:
    every = list(inputs)
    coarser = [of for of in URGENCIES if of in every][1:]
    return [of for of in every if of not in coarser or of.name in answered]


def _inputs(assessment: Assessment) -> Iterable[Input]:
    return assessment.score.inputs if assessment.findings else filter(None, [assessment.excluded_by])


def _open(assessment: Assessment) -> Iterator[Input]:
    yield from assessment.missing
    yield from assessment.local.missing if assessment.local else ()
    if assessment.total is None:
        unknown = (of for of in assessment.score.inputs if assessment.findings[of.name].span is None)
        yield from (of for of in unknown if not isinstance(of, Derived))
