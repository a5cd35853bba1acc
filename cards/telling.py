"""An appraisal in plain text, piece by piece, for the app's pages and for the note."""

from typing import NamedTuple

from cards.policy import is_organ_donor, shown
from cards.results import remarks
from cards.wording import (
    as_studied,
    date,
    depending,
    direction_of,
    frequency_text,
    listed,
    local_figure,
    moment,
    place_on_scale,
    points_text,
    risk_text,
    sentence_case,
    title_of,
    unmeasured_text,
    urgency_text,
)
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment
from risk_scores.published.common import URGENCY


class Told(NamedTuple):
    """One score's result."""

    assessment: Assessment
    title: str
    figure: str | None
    """The card's own figure, band or bound. Points, where there is no equation."""

    beside: str
    """The same in other terms, or why there is no figure."""

    depending: str = ""
    local: str | None = None
    remarks: tuple[str, ...] = ()


def results_of(appraisal: Appraisal) -> list[Told]:
    """The leading score first, and those from before surgery last."""
    if not (assessments := shown(appraisal)):
        return []
    before = results_of(appraisal.before) if appraisal.before else []
    return [
        *(_told(appraisal, each) for each in assessments),
        *(one._replace(title=f"Before surgery: {one.title}") for one in before),
    ]


def figures_of(appraisal: Appraisal) -> dict[str, str | None]:
    return {told.title: told.figure for told in results_of(appraisal)}


def why_no_result(appraisal: Appraisal) -> list[str]:
    if is_organ_donor(appraisal):
        return ["the ASA class is VI, a brain-dead organ donor"]
    return list(dict.fromkeys(each.reason for each in appraisal.assessments if each.reason))


def unread_parts(appraisal: Appraisal) -> str:
    return "; ".join(f"{part} ({cause})" for part, cause in appraisal.unread.items())


def circumstances(appraisal: Appraisal) -> list[str]:
    """What stands beside the name of the operation or stay."""
    time = appraisal.anchor.time
    facts = [moment(time) if appraisal.stage is Stage.INTENSIVE_CARE else date(time)] if time else []
    if appraisal.stage is Stage.BEFORE_SURGERY:
        facts.append(urgency_text(appraisal.findings[URGENCY.name].span))
    elif appraisal.day is not None:
        facts.append(f"now day {appraisal.day}")
    return facts


def _told(appraisal: Appraisal, assessment: Assessment) -> Told:
    score = assessment.score
    if assessment.total is None:
        return Told(assessment, title_of(score), None, f"No figure, because {assessment.reason}.")
    studied, said = as_studied(assessment), remarks(appraisal, assessment)
    if figure := risk_text(studied):
        beside = "; ".join(filter(None, (frequency_text(studied), points_text(studied))))
    else:
        figure = points_text(studied)
        beside = direction_of(score) if score.bands else f"{place_on_scale(studied)}; {direction_of(score)}"
    if unmeasured := unmeasured_text(assessment):
        assumed = f"{sentence_case(unmeasured)}, as in the study: {listed(assessment.taken_as_normal)}."
        said.insert(0, f"{assumed} Without that assumption: {risk_text(assessment)}.")
    if score.equation_name:
        beside += f"; {score.equation_name} equation"
    waiting = depending(studied).removeprefix(", ")
    return Told(assessment, title_of(score), figure, beside, waiting, local_figure(assessment), tuple(said))
