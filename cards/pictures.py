"""What the app's two pictures show: where a risk comes from, and that risk among a crowd of people."""

import math
from typing import NamedTuple

from cards.wording import as_studied, frequency_text, headcount, points_between
from risk_scores.assessment import Assessment
from risk_scores.span import Span


class Crowd(NamedTuple):
    """Of `people`, at least `sure` have the outcome, and `maybe` more might."""

    text: str
    people: int
    sure: int
    maybe: int
    has_ceiling: bool
    """False where the paper says only "more than", so that nobody in the picture is known to be spared."""


def crowd(assessment: Assessment) -> Crowd | None:
    """By the very numbers that the card words, so never more exact than it."""
    studied = as_studied(assessment)
    if not ((ends := headcount(studied)) and (text := frequency_text(studied))):
        return None
    low, high = ends
    people = max(low.people, high.people)
    least, most = (end.number * people // end.people for end in ends)
    sure = 0 if low.qualifier == "fewer than" else least
    return Crowd(text, people, sure, max(0, most - sure), has_ceiling=high.qualifier != "more than")


class Stretch(NamedTuple):
    """In hundredths of the chart's width."""

    start: float
    width: float


class Bar(NamedTuple):
    label: str
    text: str
    sure: Stretch
    """From nought to the nearer end of the term's weight."""

    maybe: Stretch


def bars(assessment: Assessment) -> list[Bar]:
    """The terms that move the total, or might, the heaviest first."""
    score = assessment.score
    every = {term.label: assessment.components[term.label] for term in score.terms if term.inputs or score.has_points}
    weights = {label: weight for label, weight in every.items() if any(weight) or score.low_is_bad}
    ends = [0, *(end for weight in weights.values() for end in weight)]
    least, width = min(ends), max(ends) - min(ends) or 1

    def stretch(*between: float) -> Stretch:
        return Stretch(
            round(100 * (min(between) - least) / width, 1), round(100 * (max(between) - min(between)) / width, 1)
        )

    return [
        Bar(
            f"{label} (not measured)" if label in assessment.taken_as_normal else label,
            _text(weight, score.has_points),
            stretch(0, min(max(0, weight.low), weight.high)),
            stretch(*weight),
        )
        for label, weight in sorted(weights.items(), key=lambda pair: (-pair[1].low, -pair[1].high))
    ]


def _text(weight: Span, in_points: bool) -> str:
    odds = dict.fromkeys(f"\N{MULTIPLICATION SIGN}{math.exp(end):.2f}" for end in weight)
    return points_between(weight) if in_points else " to ".join(odds)
