"""Put a CDS Hooks card together."""

from collections.abc import Mapping
from uuid import uuid4

from cards.alerts import override_reasons, topic
from cards.detail import detail
from cards.policy import Policy, leading
from cards.suggestions import Advice
from cards.summary import summary
from risk_scores.appraisal import Appraisal
from risk_scores.assessment import Json

ASSESSMENTS = "periop-cds.assessments"


def build_card(appraisal: Appraisal, policy: Policy, orders: Mapping[Advice, Json]) -> Json:
    """`orders` holds the resource for each suggestion to make. At least one score must apply."""
    lead = leading(appraisal)
    before = appraisal.before
    card: Json = {
        "uuid": str(uuid4()),
        "summary": summary(appraisal, lead, policy.high_risks(appraisal)),
        "indicator": policy.indicator(appraisal),
        "detail": detail(appraisal),
        "source": {"label": "periop-cds", "topic": topic(appraisal)},
        "overrideReasons": override_reasons(),
        "extension": {ASSESSMENTS: appraisal.assessments_json() + (before.assessments_json() if before else [])},
    }
    if orders:
        card["suggestions"] = [_suggestion(advice, resource) for advice, resource in orders.items()]
        card["selectionBehavior"] = "any"  # the only one that Epic takes
    return card


def _suggestion(advice: Advice, resource: Json) -> Json:
    # Epic takes one action for each suggestion, and shows its description in place of the label.
    action = {"type": "create", "description": f"{advice.label}: {advice.reason}", "resource": resource}
    return {"uuid": str(uuid4()), "label": advice.label, "actions": [action]}
