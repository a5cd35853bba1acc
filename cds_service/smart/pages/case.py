"""One operation or stay as it now stands: the chart's snapshot, with the clinicians' entries laid over it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from cds_service.smart.pages.answers import Answers, Form, read_answers
from cds_service.smart.pages.questions import SET_BY_THE_SITE, Questions, questions_of
from cds_service.smart.pages.snapshot import Snapshot
from cds_service.smart.sessions import Launched
from fhir_mapping.times import When
from risk_scores.appraisal import Appraisal
from risk_scores.entries import Entry
from risk_scores.findings import State
from risk_scores.inputs import Flag
from risk_scores.local.in_use import ScoresInUse
from risk_scores.settling import settled
from risk_scores.span import NO, Span

_SILENT = frozenset({State.NOT_RECORDED, State.UNREAD})


class Case:
    def __init__(self, snapshot: Snapshot, in_use: ScoresInUse, entries: Sequence[Entry], refused: Form) -> None:
        self.snapshot = snapshot
        self.in_use = in_use
        self.inputs = {one.name: one for one in snapshot.inputs(in_use) if one.name in snapshot.charted}
        self._entries = snapshot.occasion.standing(entries)
        self.findings = settled(self.inputs.values(), snapshot.charted, self._entries)
        self.refused = refused
        self.faults = self.answers_in(refused).faults

    @cached_property
    def appraisal(self) -> Appraisal:
        return self.snapshot.appraise(self.in_use, self.findings, self.faults)

    @property
    def questions(self) -> Questions:
        charted = self.snapshot.appraise(self.in_use, self.snapshot.charted, {})
        return questions_of(self.appraisal, charted, self._entries, self.snapshot.occasion.own_inputs)

    def answers_in(self, form: Form) -> Answers:
        """With the buttons that answer: to keep an entry against a newer value, and to confirm many absences."""
        asked = [one for one in self.inputs.values() if one is not SET_BY_THE_SITE]
        answers = read_answers(form, asked, [one for one in asked if one.name == form.get("enter")])
        if standing := self._entries.get(form.get("keep", "")):
            answers.values.setdefault(self.inputs[standing.entry.input], standing.entry.span)
        for of in filter(None, map(self.inputs.get, form.get("confirm", "").split())):
            # The chart may have been read again since that list was shown.
            if isinstance(of, Flag) and self.findings[of.name].state in _SILENT:
                answers.values.setdefault(of, NO)
        return answers

    def entries_for(self, answers: Answers, withdrawn: str | None, by: Launched, now: When) -> Iterator[Entry]:
        def entry(name: str, span: Span | None) -> Entry:
            seen = self.snapshot.charted[name].span
            return Entry(self.snapshot.occasion.subject, name, span, seen, by.user, by.user_name, now.start, now.text)

        yield from (entry(of.name, span) for of, span in answers.values.items())
        if withdrawn in self._entries and withdrawn in self.inputs:
            yield entry(withdrawn, None)._replace(withdrawn=True)
