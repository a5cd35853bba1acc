"""Which score leads a card, and when the card warns."""

from dataclasses import dataclass

from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment
from risk_scores.published import EUROSCORE_II, POSPOM, S_MPM
from risk_scores.published.common import ASA, URGENCY


@dataclass(frozen=True, slots=True)
class Policy:
    warning_threshold: float = 0.05

    def high_risks(self, appraisal: Appraisal) -> list[Assessment]:
        """Judged on the low end, so that missing data alone never warns."""
        if appraisal.stage is not Stage.BEFORE_SURGERY or is_organ_donor(appraisal):
            return []
        return [each for each in credible(appraisal) if (risk := each.risk) and risk.low > self.warning_threshold]

    def indicator(self, appraisal: Appraisal) -> str:
        if appraisal.stage is Stage.INTENSIVE_CARE:
            return "info"  # SAPS 3 informs and audits, and must not interrupt
        return "warning" if appraisal.unread or self.high_risks(appraisal) else "info"


def credible(appraisal: Appraisal) -> list[Assessment]:
    """The results that may warn: those of published scores of death, and their local figures.

    A local figure stands beside the published one, so an update can add a warning and can never take one away.
    """
    of_death = [each for each in appraisal.assessments if each.score.outcome_column and not each.score.is_derived]
    local = (each.local for each in of_death)
    return [
        each
        for each in (*of_death, *local)
        if each and each.total and each.score.equation and not each.score.overestimates
    ]


def shown(appraisal: Appraisal) -> list[Assessment]:
    """The scores that apply, the leading one first."""
    if not appraisal.applicable or is_organ_donor(appraisal):
        return []
    lead = leading(appraisal)
    return sorted(
        appraisal.applicable, key=lambda each: (each is not lead, each.score.is_derived, each.score.overestimates)
    )


def leading(appraisal: Appraisal) -> Assessment:
    """A derived score leads only where no published one applies."""
    applicable = [each for each in appraisal.applicable if not each.score.is_derived] or appraisal.applicable
    if appraisal.stage is Stage.AFTER_SURGERY:  # the score that starts latest knows most
        return max(applicable, key=lambda each: each.score.offer.days.low if each.score.offer else 0)
    by_id = {each.score.id: each for each in applicable}
    # POSPOM has no input for urgency. S-MPM has, but says little without the ASA class.
    if S_MPM.id in by_id and is_not_elective(appraisal) and appraisal.findings[ASA.name].span:
        return by_id[S_MPM.id]
    return by_id.get(EUROSCORE_II.id) or by_id.get(POSPOM.id) or applicable[0]


def is_not_elective(appraisal: Appraisal) -> bool:
    span = appraisal.findings[URGENCY.name].span
    return span is not None and span.low > URGENCY.span("elective").high


def is_organ_donor(appraisal: Appraisal) -> bool:
    """Not every score asks for the ASA class, but no risk of death means anything at class VI."""
    finding = appraisal.findings.get(ASA.name)
    return finding is not None and finding.span == ASA.span("VI")
