"""One case of the study: every method fitted on a window of years, and tested on the year after."""

from collections.abc import Mapping
from typing import NamedTuple

from risk_calibration.measures import Measures, measure
from risk_calibration.periods import Years
from risk_calibration.solver import Floats
from risk_calibration.updating.methods import Fitted, Refit
from risk_calibration.updating.patients import Patients, tally_under
from risk_calibration.updating.refusals import Flaw, flaws
from risk_scores.assessment import Json

ALL = "all"
"""Stands beside the subgroups for every row."""


class Window(NamedTuple):
    years: int
    test_year: int

    @property
    def fitted(self) -> Years:
        return self.test_year - self.years, self.test_year - 1

    @property
    def tested(self) -> Years:
        return self.test_year, self.test_year

    def as_json(self) -> Json:
        return {"window": self.years, "train_years": list(self.fitted), "test_year": self.test_year}


class Trial(NamedTuple):
    fitted: Fitted
    flaws: list[Flaw]
    """Why `update` would refuse it. It is fitted and tested all the same."""

    measures: Measures


class Case(NamedTuple):
    subgroup: str
    window: Window
    rows: int
    deaths: int
    tested_on: Patients
    terms: tuple[str, ...]
    fixed_terms: list[str]
    separated_terms: list[str]
    trials: Mapping[str, Trial]
    """By method, after the published score if it has an equation."""

    def as_json(self) -> Json:
        return {
            "subgroup": self.subgroup,
            **self.window.as_json(),
            "n_train": self.rows,
            "deaths_train": self.deaths,
            "n_test": self.tested_on.size,
            "deaths_test": self.tested_on.dead,
            "fixed_terms": self.fixed_terms,
            "separated_terms": self.separated_terms,
            "methods": {
                method: {
                    **measures.in_brief(),
                    "flaws": found,
                    "coefficients": dict(zip(self.terms, fitted.coefficients.tolist(), strict=True)),
                    **{name: fitted.details[name] for name in ("chosen", "factor") if name in fitted.details},
                }
                for method, (fitted, found, measures) in self.trials.items()
            },
        }


def measured(patients: Patients, coefficients: Floats) -> Measures:
    return measure(tally_under([(patients, coefficients)]))


def run_case(subgroup: str, window: Window, refit: Refit, tested_on: Patients) -> Case:
    start, trials = refit.start, {}
    # The closed test repeats another model, and shrinkage often does.
    seen: dict[bytes, Measures] = {}
    for method in start.models:
        fitted = refit.by(method)
        key = fitted.coefficients.round(12).tobytes()
        seen[key] = seen.get(key) or measured(tested_on, fitted.coefficients)
        trials[method] = Trial(fitted, flaws(refit, method), seen[key])
    fitted_on, fixed = refit.patients, start.named(~refit.varies)
    return Case(
        subgroup, window, fitted_on.size, fitted_on.dead, tested_on, start.terms, fixed, refit.separated_terms, trials
    )
