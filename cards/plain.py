"""One assessment as plain text."""

from cards.wording import (
    as_studied,
    frequency_text,
    local_figure,
    points_between,
    points_text,
    risk_text,
    sentence_case,
    title_of,
    unmeasured_text,
)
from risk_scores.assessment import Assessment


def plain_text(assessment: Assessment) -> str:
    score, title = assessment.score, title_of(assessment.score)
    if assessment.total is None:
        return f"{title} gives no result: {assessment.reason}."
    lines = [f"{title}: {points_text(assessment)}" if assessment.points else title]
    if risk := risk_text(assessment):
        lines.append(f"{sentence_case(score.prediction)}: {risk} ({frequency_text(assessment)})")
    if unmeasured := unmeasured_text(assessment):
        studied = as_studied(assessment)
        lines.append(f"As in the study ({unmeasured}): {points_text(studied)}, {risk_text(studied)}")
    if assessment.points and not risk:
        lines[0] += f", on a scale of {points_between(score.scale)}" + ("; low is bad" if score.low_is_bad else "")
    if score.equation_name:
        lines.append(f"Equation: {score.equation_name}")
    lines += filter(None, (local_figure(assessment), score.remark, *assessment.caveats))
    if assessment.missing:
        lines.append("Missing, the one that matters most first:")
        lines += (f"  {each.name}: {each.accepts}" for each in assessment.missing)
    if absent := assessment.assumed_absent:
        lines.append(f"Assumed absent: {', '.join(each.name for each in absent)}")
    return "\n".join(lines)
