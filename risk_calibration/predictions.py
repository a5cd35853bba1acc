"""A score's predictions for a table, as published or under a local update, with what must be said of them."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from risk_calibration.reports.numbers import counted
from risk_calibration.sample import End, Layout, Sample, read_sample
from risk_calibration.solver import Floats, Indices, Mask
from risk_calibration.tables import Source
from risk_scores.assessment import Json
from risk_scores.declaration import OUTCOME_COLUMNS, Score
from risk_scores.design import INTERCEPT, design_of
from risk_scores.equations import Logistic
from risk_scores.errors import InputError
from risk_scores.inputs import snake_case
from risk_scores.local import Update

type Years = tuple[int, int]
"""The first and the last."""

_NAMES_DEATH = re.compile("died|dead|death|mort|surviv")


@dataclass(frozen=True)
class Predictions:
    sample: Sample
    update: Update | None = None
    """If there is one, the sample was scored with its coefficients, less the effects of subgroups."""

    @property
    def name(self) -> str:
        title = self.sample.score.title if self.sample.score else "The model"
        return f"{title}, updated" if self.update else title

    @property
    def has_risk(self) -> bool:
        return self.sample.score is None or self.sample.score.equation is not None

    def log_odds(self, end: End = "low") -> Floats:
        """Without an equation, the points in their place, signed so that they rise with risk."""
        sample = self.sample
        if (found := sample.logit(end)) is None:
            return (-1 if sample.score and sample.score.low_is_bad else 1) * sample.at(end).low
        if self.update and self.update.subgroup_effects:
            return found + _subgroup_effects(sample, self.update)
        return found

    def where(self, rows: Mask | Indices) -> Self:
        return replace(self, sample=self.sample.where(rows))

    def keeping(self, rows: Mask, others: str) -> Self:
        """Leave out the other rows, and say so. `others` says what they are."""
        if rows.all():
            return self
        if not rows.any():
            raise InputError(f"No row is left: all are {others}.")
        note = f"Left out, as {others}: {counted(int((~rows).sum()), 'row')}."
        return replace(self, sample=replace(self.sample.where(rows), notes=(*self.sample.notes, note)))

    @property
    def years(self) -> Years | None:
        years = self.sample.groups.get("year")
        return None if years is None else (int(years.min()), int(years.max()))

    def cautions(self) -> Iterator[str]:
        score, outcome, update = self.sample.score, self.sample.outcome_name, self.update
        if update:
            if snake_case(update.outcome) != snake_case(outcome):
                yield f"The update was fitted on {update.outcome}, and is judged here on {outcome}."
            fitted, judged = update.period, self.years
            if not fitted or not judged or (fitted[0] <= judged[1] and judged[0] <= fitted[1]):
                when = f" ({period_text(fitted)})" if fitted else ""
                yield f"An update looks its best on the rows that it was fitted on{when}. Judge it on later ones."
        elif score and (mismatch := other_outcome(score, outcome)):
            yield mismatch
        yield from self.sample.notes

    def facts(self) -> dict[str, str]:
        score, update = self.sample.score, self.update
        facts = {"Outcome column": self.sample.outcome_name}
        if score:
            equation = f", {score.equation_name} equation" if score.equation_name else ""
            facts["Score"] = f"{score.title}{equation} ({score.citation}), for {score.outcome} {score.horizon}"
        if update:
            when = f" of {period_text(update.period)}" if update.period else ""
            facts["Update"] = f"{update.method}, on {counted(update.rows, 'row')}{when}; version {update.version}"
        return facts | ({"Years": period_text(self.years)} if self.years else {})

    def as_json(self) -> Json:
        score = self.sample.score
        return {
            "score": score and score.id,
            "equation": score and score.equation_name,
            "update": self.update and self.update.version,
            "outcome": self.sample.outcome_name,
            "counts": self.sample.counts._asdict(),
        }


def period_text(years: Years) -> str:
    return " to ".join(map(str, dict.fromkeys(years)))


def other_outcome(score: Score, column: str) -> str | None:
    """What to say if the column is plainly not the outcome that the score was made for."""
    name = snake_case(column)
    made_for = f"{score.title} predicts {score.outcome} {score.horizon}"
    if name in OUTCOME_COLUMNS and score.outcome_column and name != score.outcome_column:
        return f"{made_for} ({score.outcome_column}), but is judged here on {column}, which is another outcome."
    if score.outcome == "death" or score.is_derived:
        return None
    if _NAMES_DEATH.search(name):
        return f"{made_for}, but is judged here on {column}, which is another outcome."
    return f'{made_for}, so "deaths" here are the rows in which {column} is yes.'


def read_predictions(
    table: Source,
    score: Score,
    outcome: str,
    *,
    update: Update | None = None,
    years: Years | None = None,
    layout: Layout | None = None,
    death: str | None = None,
    year: str | None = None,
    centre: str | None = None,
    subgroup: str | None = None,
    by: Iterable[str] = (),
) -> Predictions:
    """As `read_sample`. Where `years` or the update needs them, the columns default to `year` and `subgroup`."""
    sample = read_sample(
        table,
        _model(update, score) if update else score,
        outcome,
        layout=layout,
        death=death,
        year=year or ("year" if years else None),
        centre=centre,
        subgroup=subgroup or ("subgroup" if update and update.subgroups else None),
        by=by,
    )
    found = Predictions(sample, update)
    if years:
        within = (sample.groups["year"] >= years[0]) & (sample.groups["year"] <= years[1])
        found = found.keeping(within, f"outside {period_text(years)}")
    if update and update.subgroups:
        covered = _subgroup_effects(found.sample, update)
        found = found.keeping(~np.isnan(covered), f"outside the update's subgroups ({', '.join(update.subgroups)})")
    return found


def _subgroup_effects(sample: Sample, update: Update) -> Floats:
    """Each row's, or NaN where the update does not hold."""
    effects = {None: np.nan} | {name: update.subgroup_effects.get(name, 0) for name in update.subgroups}
    names, places = np.unique(sample.groups["subgroup"], return_inverse=True)
    found: Floats = np.array([effects[update.subgroup_of(name)] for name in names.tolist()], float)[places]
    return found


def _model(update: Update, score: Score) -> Score:
    """The updated score. It keeps its points where the update only moved the line from points to risk."""
    model = replace(update, subgroup_effects={}).model(score)
    if model.has_points or not score.has_points:
        return model
    design = design_of(score)
    largest = max(design.columns, key=lambda column: abs(column.coefficient))
    factor = update.coefficients[largest.name] / largest.coefficient
    in_step = (math.isclose(update.coefficients[each.name], factor * each.coefficient) for each in design.columns)
    if factor <= 0 or not all(in_step):
        return model
    intercept = update.coefficients[INTERCEPT] + factor * (design.equation.intercept - design.intercept)
    return replace(score, equation=Logistic(intercept, factor * design.equation.slope))
