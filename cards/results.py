"""The part of a card's detail that gives each score's result, with its own outcome and horizon."""

from collections.abc import Iterator, Sequence

from cards.markdown import bullets, escape
from cards.policy import is_not_elective
from cards.wording import (
    as_studied,
    depending,
    direction_of,
    frequency_text,
    listed,
    local_figure,
    place_on_scale,
    points_text,
    risk_at,
    risk_text,
    sentence_case,
    title_of,
    unmeasured_text,
)
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.assessment import Assessment
from risk_scores.inputs import Flag
from risk_scores.published import POSPOM
from risk_scores.published.cardiac import NOT_HEART_SURGERY
from risk_scores.published.common import AGE, ASA, CARDIAC_PROCEDURE
from risk_scores.scoring import totals_by_level
from risk_scores.span import NO
from risk_scores.terms import Term

_GO_WITHOUT_SAYING = frozenset({None, CARDIAC_PROCEDURE, NOT_HEART_SURGERY, AGE})
_MOST_DRIVERS = 5


def before_surgery(appraisal: Appraisal, shown: Sequence[Assessment]) -> Iterator[str]:
    lines = [_line(appraisal, each) for each in shown]
    excluded = (one for one in appraisal.assessments if one.excluded_by not in _GO_WITHOUT_SAYING)
    lines += (f"**{escape(title_of(each.score))}** does not apply: {each.reason}." for each in excluded)
    yield bullets(lines)
    if waiting := [one for each in shown for one in (each, each.local) if one and ASA in one.missing]:
        yield _by_asa_class(waiting)


def in_intensive_care(appraisal: Appraisal, shown: Sequence[Assessment]) -> Iterator[str]:
    assessment, *others = shown
    title = _title(assessment)
    if assessment.score.equation_name:
        title += f", by the {assessment.score.equation_name} equation"
    if assessment.total is None:
        yield f"{title}: {_result(assessment)}"
        yield bullets(_line(appraisal, each) for each in others)
        return
    lines = [f"{title}: {_figures(as_studied(assessment))}."]
    if unmeasured := unmeasured_text(assessment):
        lines.append(f"{sentence_case(unmeasured)}, as in the study: {listed(assessment.taken_as_normal)}.")
        lines.append(f"Without that assumption: {risk_text(assessment)} ({points_text(assessment)}).")
    lines += filter(None, (_local(assessment), _drivers(as_studied(assessment)), *remarks(appraisal, assessment)))
    yield bullets([*lines, *(_line(appraisal, each) for each in others)])


def after_surgery(appraisal: Appraisal, shown: Sequence[Assessment]) -> Iterator[str]:
    """The course so far."""
    before = appraisal.before
    lines = [f"Before surgery: {_line(before, each)}" for each in before.applicable] if before else []
    for each in appraisal.assessments:
        assert each.score.offer
        moment = each.score.offer.moment
        if each in shown:
            lines.append(f"{moment}: {_line(appraisal, each)}")
        else:
            lines.append(f"{moment}: {_title(each)}: not given, as {each.reason}.")
    yield bullets(lines)


def remarks(appraisal: Appraisal, assessment: Assessment) -> list[str]:
    """What must be said with a result, as plain text."""
    if assessment.total is None:
        return []
    score = assessment.score
    said = [score.remark, *assessment.caveats]
    if score.id == POSPOM.id and is_not_elective(appraisal):
        said.append("It has no input for urgency, and this case is not elective: the risk may be higher.")
    if appraisal.stage is Stage.INTENSIVE_CARE and appraisal.provisional:
        said.append("The first hour is still open, so the score may yet change.")
    if appraisal.provisional and score.offer and (day := score.offer.provisional_through_day):
        said.append(f"Provisional until day {day} has passed.")
    return list(filter(None, said))


def _title(assessment: Assessment) -> str:
    return f"**{escape(title_of(assessment.score))}**, {escape(assessment.score.prediction)}"


def _line(appraisal: Appraisal, assessment: Assessment) -> str:
    drivers = _drivers(assessment) if assessment.total and assessment.score.offer else None
    parts = [f"{_title(assessment)}:", _result(assessment), drivers, *remarks(appraisal, assessment)]
    return " ".join(filter(None, [*parts, _local(assessment)]))


def _local(assessment: Assessment) -> str | None:
    figure = local_figure(assessment)
    return figure and f"{escape(figure)}."


def _result(assessment: Assessment) -> str:
    score = assessment.score
    if assessment.total is None:
        return f"no figure, because {assessment.reason}."
    risk = risk_text(assessment)
    if score.overestimates:
        return f"{risk or points_text(assessment)}."
    if risk is None:
        place = f"{place_on_scale(assessment)}{depending(assessment)}"
        direction = sentence_case(direction_of(score))
        return f"**{points_text(assessment)}**, {place}. {direction}; we have no published equation for a probability."
    # Without the ASA class, the table that follows says more than two far-apart frequencies would.
    return f"{risk if ASA in assessment.missing else _figures(assessment)}{depending(assessment)}."


def _figures(assessment: Assessment) -> str:
    points = points_text(assessment)
    return f"**{risk_text(assessment)}**, {frequency_text(assessment)}" + (f" ({points})" if points else "")


def _drivers(assessment: Assessment) -> str | None:
    """The terms that are settled and move the total most. Where points are good, a term that gives none is news."""
    settled = [
        (_driver(term, assessment), weight.low)
        for term in assessment.score.terms
        if term.inputs
        and (weight := assessment.components[term.label]).is_point
        and (weight.low or assessment.score.low_is_bad)
    ]
    largest = sorted(settled, key=lambda pair: -abs(pair[1]))[:_MOST_DRIVERS]
    return f"Points from: {', '.join(f'{label} {points:+g}' for label, points in largest)}." if largest else None


def _driver(term: Term, assessment: Assessment) -> str:
    """Some scores give points for an absence."""
    is_absent = all(isinstance(one, Flag) and assessment.findings[one.name].span == NO for one in term.inputs)
    return f"no {term.label}" if is_absent else term.label


def _by_asa_class(assessments: Sequence[Assessment]) -> str:
    titles = (escape(f"{sentence_case(title_of(each.score))}, {each.score.prediction}") for each in assessments)
    rows = [("ASA class", *titles), ("---",) * (len(assessments) + 1)]
    totals = [(each.score, totals_by_level(each, ASA)) for each in assessments]
    rows += (
        (level, *(risk_at(score, by_level.get(level)) or "" for score, by_level in totals))
        for level in ASA.levels[:-1]  # an organ donor has no risk to give
    )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
