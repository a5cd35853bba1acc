"""A risk in plain words, for the patient to take away."""

from typing import NamedTuple

from cards.pictures import Crowd, crowd
from cards.policy import is_not_elective, shown
from cards.wording import as_studied, frequency_text, listed, period_text, sentence_case, title_of
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment
from risk_scores.published import POSPOM

_PEOPLE = {
    Stage.BEFORE_SURGERY: "people of similar age and health who have this kind of operation",
    Stage.INTENSIVE_CARE: "people who are as ill when they come to intensive care",
    Stage.AFTER_SURGERY: "people of similar health who have had this kind of operation",
}


class Sheet(NamedTuple):
    title: str
    people: str
    figure: str
    """The card's own figure, band or bound."""

    crowd: Crowd
    remarks: list[str]


def sheets_of(appraisal: Appraisal) -> dict[str, Sheet]:
    """By score, the leading one first. Only a risk of death that still holds today is fit to hand over."""
    of_death = (each for each in shown(appraisal) if each.score.outcome_column and not each.score.overestimates)
    sheets = {each.score.id: sheet for each in of_death if (sheet := _sheet(appraisal, each))}
    gravest = max(sheets.values(), key=_least_share, default=None)
    for sheet in sheets.values():
        if gravest and not sheet.crowd.has_ceiling and _least_share(gravest) > _least_share(sheet):
            sheet.remarks.append(f"Another score, {gravest.title}, gives this: {gravest.figure}")
    return sheets


def _least_share(sheet: Sheet) -> float:
    return sheet.crowd.sure / sheet.crowd.people


def _sheet(appraisal: Appraisal, assessment: Assessment) -> Sheet | None:
    studied = as_studied(assessment)
    if (picture := crowd(assessment)) is None:
        return None
    figure = sentence_case(f"{picture.text} die {assessment.score.horizon}.")
    remarks = []
    if not picture.has_ceiling:
        remarks.append("The study behind this figure cannot say how many more. The risk may be much higher.")
    if studied.missing:
        missing = listed(one.label for one in studied.missing)
        remarks.append(f"Your team can be more exact once they know more about this: {missing}.")
    if assessment.taken_as_normal:
        remarks.append("Some tests were not done, and are counted as normal. The risk may be higher.")
    if appraisal.unread:
        remarks.append("A part of your record could not be read, so ask your team to check that nothing was missed.")
    if assessment.score.id == POSPOM.id and is_not_elective(appraisal):
        remarks.append("This figure does not allow for the operation being urgent. The risk may be higher.")
    if (fit := assessment.score.local) and assessment.local and (local := frequency_text(as_studied(assessment.local))):
        remarks.append(f"By this hospital's own results ({period_text(fit.update)}), it is {local}.")
    return Sheet(title_of(assessment.score), _PEOPLE[appraisal.stage], figure, picture, remarks)
