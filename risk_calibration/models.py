"""What a user names for judging: a published score, a derived one, or a local update of either."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from risk_scores import InputError, Score, score_named
from risk_scores.design import INTERCEPT, design_of
from risk_scores.equations import Logistic
from risk_scores.inputs import snake_case
from risk_scores.local import DerivedScore, Update

type Named = str | Score | DerivedScore | Update

_NAMES_DEATH = re.compile("died|dead|death|mort|surviv")
_NAMES_DAYS = re.compile(r"(\d+)_?d(?:ays?)?(?![a-z])|days?_?(\d+)")


class Model(NamedTuple):
    score: Score
    """As it was published or derived."""

    update: Update | None = None
    fitted_on: str | None = None
    """The outcome's column, for what a hospital fitted itself."""

    @property
    def own_outcome(self) -> str:
        if column := self.fitted_on or self.score.outcome_column:
            return column
        raise InputError(f"{self.score.id} predicts {self.score.outcome}. Name that column with --outcome.")

    @property
    def scoring(self) -> Score:
        """What scores the rows, less the effects of subgroups. It keeps the points if an update only moved the line
        from points to risk."""
        if self.update is None:
            return self.score
        score, coefficients = self.score, self.update.coefficients
        updated = replace(self.update, subgroup_effects={}).model(score)
        if updated.has_points or not score.has_points:
            return updated
        design = design_of(score)
        largest = max(design.columns, key=lambda column: abs(column.coefficient))
        factor = coefficients[largest.name] / largest.coefficient
        in_step = (math.isclose(coefficients[each.name], factor * each.coefficient) for each in design.columns)
        if factor <= 0 or not all(in_step):
            return updated
        intercept = coefficients[INTERCEPT] + factor * (design.equation.intercept - design.intercept)
        return replace(score, equation=Logistic(intercept, factor * design.equation.slope))


def models_of(named: Named | Sequence[Named], update: Update | None = None) -> list[Model]:
    """Each once, and each update before the score that it started from. `update` must be for a score that is named."""
    given = [named] if isinstance(named, str | Score | DerivedScore | Update) else list(named)
    plain = [_plain(each) for each in given if not isinstance(each, Update)]
    by_id = {each.score.id: each for each in plain}
    if not given:
        raise InputError("Name a score.")
    if update and update.score not in (*by_id, *(each.score for each in given if isinstance(each, Update))):
        raise InputError(f"The update is for {update.score}, which is not the score that is named.")
    updates = [each for each in (update, *given) if isinstance(each, Update)]
    starts = [_start(each, by_id.get(each.score)) for each in updates]
    updated = (Model(start.score, each, each.outcome) for each, start in zip(updates, starts, strict=True))
    distinct = {
        (each.score.id, each.score.version, each.score.equation_key, each.update and each.update.version): each
        for each in (*updated, *starts, *plain)
    }
    return list(distinct.values())


def _plain(named: str | Score | DerivedScore) -> Model:
    if isinstance(named, DerivedScore):
        return Model(named.score, fitted_on=named.outcome_column)
    return Model(score_named(named) if isinstance(named, str) else named)


def _start(update: Update, named: Model | None) -> Model:
    if named is None and isinstance(update.score_version, str):
        raise InputError(f"The update is for the derived score {update.score}. Name that score's file too.")
    start = named or _plain(update.score)
    try:
        update.model(start.score, next(iter(update.subgroups), None))
    except InputError as error:
        raise InputError(f"The update {update.version} cannot be used. {error}") from None
    return start._replace(score=start.score.using(update.equation)) if update.equation else start


def counts_deaths(score: Score | None, column: str) -> bool:
    return score is None or score.outcome == "death" or bool(_NAMES_DEATH.search(snake_case(column)))


def other_outcome(score: Score, column: str) -> str | None:
    """What to say if the column's name shows that it is not the outcome that the score was made for."""
    made_for, horizon = f"{score.title} predicts {score.prediction}", _horizon(snake_case(column))
    if score.outcome_column and horizon and horizon != score.outcome_column:
        return f"{made_for} ({score.outcome_column}), but is judged here on {column}, which is another outcome."
    if score.outcome == "death":
        return None
    if counts_deaths(score, column):
        return f"{made_for}, but is judged here on {column}, which is another outcome."
    return f'{made_for}. In tables and plots, "deaths" are the rows in which {column} is yes.'


def _horizon(name: str) -> str | None:
    """A cohort's name for it. One such as `died_in_hospital_or_30d` has no single horizon."""
    found = {f"died_{int(before or after)}d" for before, after in _NAMES_DAYS.findall(name)}
    found |= {"died_in_hospital"} if "hosp" in name else set()
    return found.pop() if len(found) == 1 else None
