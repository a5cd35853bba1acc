"""A result for values that are only supposed, in a what-if or the calculator. The form holds them, and nothing else."""

from collections.abc import Iterable
from functools import cached_property

from msgspec.structs import replace

from cds_service.smart.pages.answers import PICKERS, Form, picked_kinds, read_answers
from cds_service.smart.pages.questions import Question, asked_of, one_on_urgency
from cds_service.smart.pages.snapshot import Snapshot
from fhir_mapping.catalogue import all_kinds
from fhir_mapping.rules.subgroups import subgroup_of
from fhir_mapping.site import Site
from fhir_mapping.supposing import findings_of, operation_of
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.entries import Entry, Standing
from risk_scores.findings import Findings
from risk_scores.inputs import Input
from risk_scores.local.in_use import ScoresInUse
from risk_scores.settling import settled


class Supposition:
    def __init__(
        self,
        snapshot: Snapshot,
        known: Findings,
        in_use: ScoresInUse,
        site: Site,
        form: Form,
        required: Iterable[Input] = (),
    ) -> None:
        self.takes_an_operation = snapshot.stage is Stage.BEFORE_SURGERY
        self._kinds = picked_kinds(form) if self.takes_an_operation else []
        if self._kinds:
            if form.get(PICKERS[0]):
                operation = operation_of(self._kinds)
            else:  # a part is added to what is planned
                planned = [all_kinds()[one] for one in snapshot.kinds]
                operation = operation_of([*planned, *self._kinds], partial=not snapshot.anchor.recognised)
            anchor = snapshot.anchor._replace(label=operation.label)
            snapshot = replace(snapshot, anchor=anchor, subgroup=subgroup_of(operation))
            known = {**known, **{name: one for name, one in findings_of(operation, site).items() if name in known}}
        self._snapshot, self._known, self._in_use = snapshot, known, in_use
        self._inputs = [one for one in snapshot.inputs(in_use) if one.name in known]
        self._values, self.faults = read_answers(form, self._inputs, required)
        self._entries = {
            of.name: Standing(Entry(snapshot.occasion.subject, of.name, span, known[of.name].span, None, None, 0, ""))
            for of, span in self._values.items()
        }

    @cached_property
    def appraisal(self) -> Appraisal:
        findings = settled(self._inputs, self._known, self._entries)
        return self._snapshot.appraise(self._in_use, findings, self.faults)

    @property
    def changes(self) -> list[str]:
        operation = [self._snapshot.anchor.label] if self._kinds else []
        return operation + [f"{one.of.label} {one.show(self._values[one.of])}" for one in self._questions(self._values)]

    def relevant_questions(self) -> list[Question]:
        return self._questions(asked_of(self.appraisal, self._entries.keys() | {of.name for of in self.faults}))

    def questions_on(self, inputs: Iterable[Input]) -> list[Question]:
        return self._questions(one_on_urgency(inputs, self._entries))

    def _questions(self, inputs: Iterable[Input]) -> list[Question]:
        questions = (Question.about(of, self.appraisal.findings, self._known, self._entries) for of in inputs)
        return sorted(questions, key=lambda one: (one.of.name in self._snapshot.occasion.own_inputs, one.rank))
