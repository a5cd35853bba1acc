"""A score as a regression: named columns, each with a coefficient on the logit scale.

Each table has one reference case, and every other case is a column that holds 0 or 1. A slope is one column. A
score that is logistic in the logarithm of its total, as SAPS 3 is, has the one column `log_score`.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from risk_scores.declaration import Score
from risk_scores.equations import Equation, Logistic, LogScore
from risk_scores.inputs import Choice, Criterion, Flag, snake_case
from risk_scores.terms import Case, Slope, Table, Term, bands

INTERCEPT = "intercept"
LOG_SCORE = "log_score"


class Column(NamedTuple):
    """For a table, 1 where one of `cases` holds. For a slope, `max(1, value - origin)`. With no term, it is
    `log_score`: `ln(total + shift)`."""

    name: str
    coefficient: float
    term: Term | None = None
    cases: tuple[Case, ...] = ()


@dataclass(frozen=True, slots=True)
class Design:
    score: Score
    equation: Equation
    """The published one. Where there is none, a point stands in as one unit of the logit, in the direction of risk:
    that ranks patients, and gives no probability until it has been fitted."""

    intercept: float
    columns: tuple[Column, ...]

    @property
    def is_published(self) -> bool:
        return self.score.equation is not None

    @property
    def coefficients(self) -> dict[str, float]:
        """The intercept first."""
        return {INTERCEPT: self.intercept} | {column.name: column.coefficient for column in self.columns}

    def model(self, coefficients: Mapping[str, float]) -> Score:
        """An ordinary score with these coefficients, and none of the published bands or remarks."""
        plain = replace(self.score, bands=(), remark=None, overestimates=False, equations={}, local=None)
        if isinstance(self.equation, LogScore):
            equation = self.equation._replace(intercept=coefficients[INTERCEPT], slope=coefficients[LOG_SCORE])
            return replace(plain, equation=equation)
        terms = tuple(self._reweighted(term, coefficients) for term in self.score.terms)
        return replace(
            plain, terms=terms, has_points=False, low_is_bad=False, equation=Logistic(coefficients[INTERCEPT])
        )

    def _reweighted(self, term: Term, coefficients: Mapping[str, float]) -> Term:
        own = [column for column in self.columns if column.term is term]
        if isinstance(term, Slope):
            return _with_slope(term, coefficients[own[0].name])
        weights = {id(case): coefficients[column.name] for column in own for case in column.cases}
        return Table(term.label, tuple(replace(case, weight=weights.get(id(case), 0)) for case in term.cases))


def design_of(score: Score) -> Design:
    equation = score.equation or Logistic(0, -1 if score.low_is_bad else 1)
    if isinstance(equation, LogScore):
        return Design(score, equation, equation.intercept, (Column(LOG_SCORE, equation.slope),))
    baseline = sum(reference_of(term).weight for term in score.terms if isinstance(term, Table))
    columns = tuple(column for term in score.terms for column in _columns(term, equation.slope))
    return Design(score, equation, equation.intercept + equation.slope * baseline, columns)


def reference_of(table: Table) -> Case:
    """The case that has no column: the first with no name of its own whose weight is nearest to nothing."""
    return min(table.cases, key=lambda case: (case.name is not None, abs(case.weight)))


def _columns(term: Term, logit_per_unit: float) -> Iterator[Column]:
    if isinstance(term, Slope):
        yield Column(term.input.name, logit_per_unit * term.per_unit, term)
        return
    reference = reference_of(term)
    # A case that only widens a named factor's definition has its weight, and shares its column.
    names = {case.weight: case.name for case in term.cases if case.name}
    by_name: dict[str, list[Case]] = {}
    for case in term.cases:
        if case is not reference:
            by_name.setdefault(case.name or names.get(case.weight) or _name(case), []).append(case)
    for name, cases in by_name.items():
        yield Column(name, logit_per_unit * (cases[0].weight - reference.weight), term, tuple(cases))


def _name(case: Case) -> str:
    """Such as `asa_iii`, `age_from_65_under_80` or `no_dialysis_creatinine_clearance_to_50`."""
    words: list[str] = []
    for criterion in case.criteria:
        of = criterion.input
        if isinstance(of, Flag):
            words.append(of.name if criterion.start > 0 else f"no_{of.name}")
        else:
            words += [_bound(criterion)] if of.name in words else [of.name, _bound(criterion)]
    return "_".join(words)


def _bound(criterion: Criterion) -> str:
    is_lower = math.isfinite(criterion.start)
    padded = criterion.start if is_lower else criterion.stop
    edge = round(padded, 7) + 0.0
    of = criterion.input
    value = snake_case(of.levels[int(edge) - 1]) if isinstance(of, Choice) else f"{edge:.15g}"
    if is_lower and math.isfinite(criterion.stop):
        return value
    words = ("over", "from") if is_lower else ("to", "under")
    return f"{words[padded <= edge]}_{value}"


def _with_slope(term: Slope, per_unit: float) -> Term:
    """A `Slope` only rises. One that falls is written out for each whole unit, since a table finds its least weight
    wherever that lies."""
    if per_unit >= 0:
        return replace(term, per_unit=per_unit)
    units = range(2, math.ceil(term.input.limits.high - term.origin) + 1)
    return bands(term.input, below=per_unit, starting={term.origin + unit: per_unit * unit for unit in units})
