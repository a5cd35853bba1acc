"""A score's predictions for a table, as published or under a local update, with what must be said of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from risk_calibration.gaps import unrecorded_deaths
from risk_calibration.models import Model, counts_deaths, other_outcome
from risk_calibration.periods import Years, is_within, period_of, period_text
from risk_calibration.reports.numbers import counted
from risk_calibration.sample import End, Layout, Sample, read_sample
from risk_calibration.solver import Floats, Indices, Mask
from risk_calibration.tables import Source
from risk_scores.assessment import Json
from risk_scores.errors import InputError
from risk_scores.inputs import snake_case
from risk_scores.local import Update

CHECK_DEATH = "Check which value of the outcome means death, and name it with --death."
"""The advice wherever risk runs backwards."""


@dataclass(frozen=True)
class Predictions:
    sample: Sample
    update: Update | None = None
    """If there is one, the sample was scored with its coefficients, less the effects of subgroups."""

    fitted_on: str | None = None
    """The outcome's column, for what a hospital fitted itself."""

    distinction: str = ""
    """What tells it from another of the same name."""

    @property
    def title(self) -> str:
        return self.sample.score.title if self.sample.score else "The model"

    @property
    def name(self) -> str:
        name = f"Updated {self.title}" if self.update else self.title
        return f"{name} ({self.distinction})" if self.distinction else name

    @property
    def event(self) -> str:
        """What the outcome's column counts."""
        return "death" if counts_deaths(self.sample.score, self.sample.outcome_name) else "event"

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

    def covered_by(self, updates: Sequence[Update]) -> Self:
        """The rows of the subgroups that any of these holds for."""
        covered = np.any([~np.isnan(_subgroup_effects(self.sample, each)) for each in updates], axis=0)
        names = dict.fromkeys(name for each in updates for name in each.subgroups)
        return self.keeping(covered, f"outside the update's subgroups ({', '.join(names)})")

    @property
    def equation(self) -> str | None:
        """As `--equation` takes it. For an update, the one that it started from."""
        if self.update:
            return self.update.equation
        return self.sample.score.equation_key if self.sample.score else None

    def cautions(self) -> Iterator[str]:
        score, outcome, update = self.sample.score, self.sample.outcome_name, self.update
        if self.fitted_on and snake_case(self.fitted_on) != snake_case(outcome):
            yield f"{self.name} was fitted on {self.fitted_on}, but is judged here on {outcome}."
        elif score and not self.fitted_on and (mismatch := other_outcome(score, outcome)):
            yield mismatch
        if update:
            fitted, judged = update.period, period_of(self.sample)
            if not fitted or not judged or (fitted[0] <= judged[1] and judged[0] <= fitted[1]):
                when = f" ({period_text(fitted)})" if fitted else ""
                yield f"An update looks its best on the rows that it was fitted on{when}. Judge it on later ones."
        elif self.fitted_on:
            yield "A derived score looks its best on the rows that it was made from. Judge it on others."
        if unrecorded := unrecorded_deaths(self.sample):
            yield unrecorded
        yield from self.sample.notes

    def facts(self) -> dict[str, str]:
        score, update = self.sample.score, self.update
        facts = {"Outcome column": self.sample.outcome_name}
        if score:
            equation = f", {score.equation_name} equation" if score.equation_name and not update else ""
            facts["Score"] = f"{score.title}{equation} ({score.citation}), for {score.prediction}"
        if update:
            when = f" of {period_text(update.period)}" if update.period else ""
            facts["Update"] = f"{update.method}, on {counted(update.rows, 'row')}{when}, version {update.version}"
        return facts | ({"Years": period_text(years)} if (years := period_of(self.sample)) else {})

    def as_json(self) -> Json:
        score = self.sample.score
        return {
            "name": self.name,
            "score": score and score.id,
            "equation": self.equation,
            "update": self.update and self.update.version,
            "outcome": self.sample.outcome_name,
            "counts": self.sample.counts._asdict(),
        }


def in_natural_order(label: object) -> list[str | int]:
    """A key that puts "Ward 2" before "Ward 10"."""
    parts = re.split(r"([0-9]{1,18})", str(label).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def read_predictions(
    table: Source,
    model: Model,
    outcome: str,
    *,
    years: Years | None = None,
    layout: Layout | None = None,
    death: str | None = None,
    year: str | None = None,
    centre: str | None = None,
    subgroup: str | None = None,
    by: Iterable[str] = (),
) -> Predictions:
    """As `read_sample`. Where `years` or the update needs them, the columns default to `year` and `subgroup`."""
    update = model.update
    sample = read_sample(
        table,
        model.scoring,
        outcome,
        layout=layout,
        death=death,
        year=year or ("year" if years else None),
        centre=centre,
        subgroup=subgroup or ("subgroup" if update and update.subgroups else None),
        by=by,
    )
    # Only a refit needs the design, which is most of what each group of rows would copy.
    found = Predictions(replace(sample, columns={}, coefficients=None), update, model.fitted_on)
    if years:
        found = found.keeping(is_within(sample, years), f"outside {period_text(years)}")
    return found.covered_by([update]) if update and update.subgroups else found


def _subgroup_effects(sample: Sample, update: Update) -> Floats:
    """Each row's, or NaN where the update does not hold."""
    effects = {None: np.nan} | {name: update.subgroup_effects.get(name, 0) for name in update.subgroups}
    names, places = np.unique(sample.groups["subgroup"], return_inverse=True)
    found: Floats = np.array([effects[update.subgroup_of(name)] for name in names.tolist()], float)[places]
    return found
