"""What a card may suggest ordering."""

from typing import NamedTuple

from cards.policy import Policy, is_organ_donor, leading
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment
from risk_scores.findings import State
from risk_scores.inputs import Input
from risk_scores.published.chae import ALBUMIN_DAY5, CHAE_1MONTH, LYMPHOCYTES_DAY5, NEUTROPHILS_DAY5, PLATELETS_DAY5
from risk_scores.published.common import CREATININE
from risk_scores.scoring import suppose
from risk_scores.span import Span

ANAESTHETIC_REVIEW = "anaesthetic_review"

_LABORATORY_TESTS = (CREATININE,)
_DAYS_TO_ORDER_ON = (5, 6)
_DAY_FIVE_TESTS = {
    "blood_count": ("Order a blood count with differential", (NEUTROPHILS_DAY5, LYMPHOCYTES_DAY5, PLATELETS_DAY5)),
    "albumin": ("Order albumin", (ALBUMIN_DAY5,)),
}


class Advice(NamedTuple):
    order: str
    """What to order, by the name under which the service can draft it."""

    label: str
    reason: str
    placed_within_days: int = 30
    """An open order that is this new makes the advice needless."""


def advice_for(appraisal: Appraisal, policy: Policy) -> list[Advice]:
    if appraisal.stage is Stage.AFTER_SURGERY:
        return _due_on_day_five(appraisal)
    return (
        []
        if appraisal.stage is Stage.INTENSIVE_CARE or is_organ_donor(appraisal)
        else _before_surgery(appraisal, policy)
    )


def _due_on_day_five(appraisal: Appraisal) -> list[Advice]:
    if appraisal.day not in _DAYS_TO_ORDER_ON or all(one.score.id != CHAE_1MONTH.id for one in appraisal.applicable):
        return []
    return [
        Advice(order, label, "the 1-month score needs it from day 5", placed_within_days=1)
        for order, (label, results) in _DAY_FIVE_TESTS.items()
        if any(appraisal.findings[one.name].state is State.UNKNOWN for one in results)
    ]


def _before_surgery(appraisal: Appraisal, policy: Policy) -> list[Advice]:
    lead = leading(appraisal)
    threshold = f"{100 * policy.warning_threshold:g}%"
    advice = [
        Advice(test.name, f"Order {test.label}", f"its result could carry {lead.score.title} across {threshold}")
        for test in _LABORATORY_TESTS
        if _is_absent(lead, test) and _could_cross(lead, test, policy.warning_threshold)
    ]
    if policy.high_risks(appraisal):
        advice.append(
            Advice(ANAESTHETIC_REVIEW, "Refer for anaesthetic review", f"the risk of death is over {threshold}")
        )
    return advice


def _is_absent(assessment: Assessment, test: Input) -> bool:
    """Where its source was not read, the test may well have been done."""
    return test in assessment.missing and assessment.findings[test.name].state is State.UNKNOWN


def _could_cross(assessment: Assessment, test: Input, threshold: float) -> bool:
    """Whether the range spans the threshold, and some result would put all of it on one side."""

    def spans_threshold(risk: Span | None) -> bool:
        return risk is not None and risk.low <= threshold < risk.high

    extremes = (suppose(assessment, test, Span.point(end)) for end in test.limits)
    return spans_threshold(assessment.risk) and not all(spans_threshold(each.risk) for each in extremes)
