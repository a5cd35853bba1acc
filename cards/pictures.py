"""What the app's two pictures show: where a risk comes from, and that risk among a crowd of people."""

import math
from typing import NamedTuple

from cards.wording import headcount, points_between
from risk_scores.assessment import Assessment
from risk_scores.span import Span


class Crowd(NamedTuple):
    """Of `people`, at least `sure` have the outcome, and `maybe` more might."""

    people: int
    sure: int
    maybe: int
    has_ceiling: bool
    """False where the paper says only "more than", so that nobody in the picture is known to be spared."""


def crowd(assessment: Assessment) -> Crowd | None:
    """By the very numbers that the card words, so never more exact than it."""
    if (ends := headcount(assessment)) is None:
        return None
    low, high = ends
    people = max(low.people, high.people)
    least, most = (end.number * people // end.people for end in ends)
    sure = 0 if low.qualifier == "fewer than" else least
    return Crowd(people, sure, max(0, most - sure), has_ceiling=high.qualifier != "more than")


class Bar(NamedTuple):
    label: str
    weight: Span
    text: str


def bars(assessment: Assessment) -> list[Bar]:
    """The terms that move the total, or might, the heaviest first."""
    score, studied = assessment.score, assessment.taken_as_normal
    weights = {term.label: assessment.components[term.label] for term in score.terms if term.inputs}
    return [
        Bar(f"{label} (not measured)" if label in studied else label, weight, _text(weight, score.has_points))
        for label, weight in sorted(weights.items(), key=lambda pair: (-pair[1].low, -pair[1].high))
        if any(weight) or score.low_is_bad
    ]


def _text(weight: Span, in_points: bool) -> str:
    odds = dict.fromkeys(f"\N{MULTIPLICATION SIGN}{math.exp(end):.2f}" for end in weight)
    return points_between(weight) if in_points else " to ".join(odds)
