"""What keeps a card welcome: its band of risk, by which an override is remembered, and the reasons to give."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from cards.policy import credible, leading
from cards.wording import thirds_of_scale
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment, Json
from risk_scores.span import Span

BAND_EDGES = (0.01, 0.05, 0.10, 0.25, 0.50)

OVERRIDE_REASONS = {
    "already-known": "I know this risk already",
    "wrong-operation": "This is not the operation",
    "wrong-data": "The chart data is wrong or out of date",
    "not-my-decision": "I am not the one to decide",
    "not-useful": "Not useful for this patient",
}

_SYSTEM = "urn:periop-cds"


class RiskBand(NamedTuple):
    """Where the two ends of the risk lie, from 1. A card with no figure is in band 0."""

    low: int
    high: int

    def is_above(self, other: RiskBand) -> bool:
        return self.low > other.low or self.high > other.high


def risk_band(appraisal: Appraisal) -> RiskBand:
    """The low end is that of the gravest score, as for a warning; the high end is the leading score's."""
    lead = leading(appraisal)
    if lead.total is None:
        return RiskBand(0, 0)
    if lead.risk is None:
        return RiskBand(*sorted(3 - third if lead.score.low_is_bad else 1 + third for third in thirds_of_scale(lead)))
    leads = _risks([lead, lead.local])
    gravest = max(risk.low for risk in _risks(credible(appraisal)) or leads)
    highest = max(gravest, *(risk.high for risk in leads))
    return RiskBand(*(1 + bisect_right(BAND_EDGES, end) for end in (gravest, highest)))


def band_of(card: Json) -> RiskBand:
    """The band that a card of ours gave as its topic."""
    low, high = card["source"]["topic"]["code"].partition("Risk")[2].split("to")
    return RiskBand(int(low), int(high))


def could_reach(appraisal: Appraisal, least_risk: float) -> bool:
    """Whether the high end of any score does. What is unknown, unread or local never hides a card."""
    scored = [each for each in appraisal.assessments if each.total]
    published = _risks(each for each in scored if not (each.score.overestimates or each.score.is_derived))
    local = _risks([*(each.local for each in scored), *(each for each in scored if each.score.is_derived)])
    return (
        not published
        or bool(appraisal.unread)
        or leading(appraisal).total is None
        or any(risk.high >= least_risk for risk in published + local)
    )


def subject_of(appraisal: Appraisal) -> tuple[str | None, ...]:
    """What a card is about. A draft, its order and its booking have three ids, so an operation goes by its kinds."""
    anchor = appraisal.anchor
    match appraisal.stage:
        case Stage.BEFORE_SURGERY:
            return appraisal.stage, anchor.patient, anchor.label
        case Stage.INTENSIVE_CARE:
            return appraisal.stage, anchor.patient, anchor.time
        case Stage.AFTER_SURGERY:
            return appraisal.stage, anchor.patient, anchor.label, anchor.time, leading(appraisal).score.id


def topic(appraisal: Appraisal) -> Json:
    """Epic remembers an override by this code, which may hold only letters and digits."""
    band = risk_band(appraisal)
    return {"system": f"{_SYSTEM}:topic", "code": f"{appraisal.stage}Risk{band.low}to{band.high}"}


def override_reasons() -> list[Json]:
    system = f"{_SYSTEM}:override-reason"
    return [{"system": system, "code": code, "display": display} for code, display in OVERRIDE_REASONS.items()]


def _risks(assessments: Iterable[Assessment | None]) -> list[Span]:
    return [risk for each in assessments if each and (risk := each.risk)]
