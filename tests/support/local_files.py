"""Made-up updates and derived scores, and files that hold them."""

import json

from risk_scores import SCORES
from risk_scores.design import design_of
from risk_scores.equations import Logistic
from risk_scores.local import DerivedScore, Feature, Method, Update

FEATURES = (
    Feature("age", (0, 2, 5), edges=(60, 75)),
    Feature("asa", (0, 1, 3, 6), levels=("1", "2", "3", "4")),
    Feature("copd", (0, 3), levels=("no", "yes")),
)


def update(score="euroscore-logistic", shift=-1.0, changed=None, **fields):
    """The score's own coefficients, with the intercept shifted and those in `changed` replaced."""
    score = SCORES[score] if isinstance(score, str) else score
    coefficients = design_of(score).coefficients
    defaults = {
        "score": score.id,
        "score_version": score.version,
        "equation": score.equation_key,
        "method": Method.INTERCEPT,
        "outcome": "died",
        "period": (2019, 2021),
        "rows": 5000,
        "deaths": 150,
        "coefficients": coefficients | {"intercept": coefficients["intercept"] + shift} | (changed or {}),
    }
    return Update(**defaults | fields)


def derived(*features, **fields):
    defaults = {
        "id": "made-up",
        "title": "Made-up score",
        "outcome": "death",
        "horizon": "within 30 days",
        "outcome_column": "died_30d",
        "population": "Made-up patients.",
        "method": "chae",
        "rows": 5000,
        "deaths": 150,
        "features": features or FEATURES,
        "equation": Logistic(-5, 0.4),
    }
    return DerivedScore(**defaults | fields)


def saved(folder, content):
    path = folder / f"{content.version}.json"
    path.write_text(json.dumps(content.to_json()), "utf-8")
    return path
