"""What a chart gave for one operation or stay, in a form that a session can keep and score again."""

from collections.abc import Mapping, Sequence
from typing import Self

import msgspec

from cds_service.hooks.flows import Scored
from cds_service.storage.store import digest
from fhir_mapping.occasions import occasion_of
from fhir_mapping.rules.operation_view import OperationView, RecoveryView
from fhir_mapping.stages.postoperative import why_not_now
from risk_scores.appraisal import Anchor, Appraisal, Stage
from risk_scores.assessment import Assessment, Status
from risk_scores.declaration import Score
from risk_scores.entries import Occasion
from risk_scores.findings import UNKNOWN, Finding, Findings
from risk_scores.inputs import Input
from risk_scores.local.in_use import ScoresInUse
from risk_scores.published.common import ASA, URGENCY
from risk_scores.scoring import assess
from risk_scores.urgencies import URGENCIES


class Snapshot(msgspec.Struct, frozen=True, kw_only=True):
    stage: Stage
    anchor: Anchor
    occasion: Occasion
    scores: tuple[str, ...]
    charted: dict[str, Finding]
    """For every input of those scores, before any entry."""

    kinds: tuple[str, ...] = ()
    subgroup: str | None = None
    scores_before: tuple[str, ...] = ()
    not_now: dict[str, str] = {}
    """The scores that are for other days after surgery, with the reason."""

    unread: dict[str, str] = {}
    notes: tuple[str, ...] = ()
    provisional: bool = False
    day: int | None = None
    read_at: str = ""

    @classmethod
    def of(cls, scored: Scored, scores_before: Sequence[Score] = ()) -> Self:
        view, appraisal = scored
        scores = [each.score for each in appraisal.assessments]
        inputs = inputs_of([*scores, *scores_before])
        reasons = {one.id: why_not_now(view, one) for one in scores} if isinstance(view, RecoveryView) else {}
        return cls(
            stage=appraisal.stage,
            anchor=appraisal.anchor,
            occasion=occasion_of(view),
            scores=tuple(one.id for one in scores),
            charted={one.name: view.finding(one) for one in inputs if one in view.rules}
            | dict(appraisal.before.findings if appraisal.before else {}),
            kinds=tuple(one.id for one in view.operation.kinds) if isinstance(view, OperationView) else (),
            subgroup=(appraisal.before or appraisal).subgroup,
            scores_before=tuple(one.id for one in scores_before),
            not_now={score: reason for score, reason in reasons.items() if reason},
            unread=dict(appraisal.unread),
            notes=appraisal.notes,
            provisional=appraisal.provisional,
            day=appraisal.day,
            read_at=view.now.when.text,
        )

    @property
    def key(self) -> str:
        """Forms carry it, so that one from an older tab cannot answer for another operation."""
        return digest(self.stage, self.anchor.label, self.anchor.time)[:16]

    def suits(self, in_use: ScoresInUse) -> bool:
        """The settings may have changed since it was taken."""
        return self.scores == tuple(one.id for one in in_use.of(self.stage))

    def inputs(self, in_use: ScoresInUse) -> list[Input]:
        return inputs_of([in_use.named(one) for one in (*self.scores, *self.scores_before)])

    def appraise(self, in_use: ScoresInUse, findings: Findings, faults: Mapping[Input, str]) -> Appraisal:
        """A score gives no figure while an answer to one of its inputs stands refused."""
        findings = {URGENCY.name: UNKNOWN, **findings}

        def assessed(score_id: str) -> Assessment:
            score = in_use.named(score_id, self.subgroup)
            if reason := self.not_now.get(score_id):
                return Assessment(score, Status.NOT_APPLICABLE, reason)
            assessment = assess(score, findings)
            if assessment.status is Status.NOT_APPLICABLE or not (refused := faults.keys() & set(score.inputs)):
                return assessment
            reason = f"the answer for {min(one.label for one in refused)} was not accepted"
            return Assessment(score, Status.INSUFFICIENT_DATA, reason, findings=assessment.findings)

        earlier = tuple(map(assessed, self.scores_before))
        return Appraisal(
            self.stage,
            self.anchor,
            tuple(map(assessed, self.scores)),
            findings,
            self.unread,
            self.notes,
            provisional=self.provisional,
            day=self.day,
            before=Appraisal(Stage.BEFORE_SURGERY, self.anchor, earlier, findings, {}, ()) if earlier else None,
            subgroup=self.subgroup,
        )


def inputs_of(scores: Sequence[Score]) -> list[Input]:
    """With the urgency and the ASA class, which bear on a card whichever score applies."""
    return list(dict.fromkeys((*(one for score in scores for one in score.inputs), *URGENCIES, ASA)))
