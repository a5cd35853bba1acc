"""How a method does on rows that it was not fitted to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from risk_calibration.documents import as_json
from risk_calibration.measures import Measures, Tally, measure, tally
from risk_calibration.solver import Floats, Indices
from risk_calibration.updating.bayes import Bayes
from risk_calibration.updating.methods import ORIGINAL, Refit, Start
from risk_calibration.updating.patients import Patients, Pool
from risk_scores.assessment import Json
from risk_scores.local import Method

_FOLDS = 5
_DEATHS_TO_TEST_ON = 100
"""The usual least for an external validation. The years before need as many."""


class Split(NamedTuple):
    fitted_on: Patients
    tested_on: Patients


class Performance(NamedTuple):
    test_year: int | None
    """None for cross-validation."""

    updated: Measures
    intercept: Measures | None
    """The intercept update on the same rows, if it is another method that the score allows."""

    original: Measures | None

    @property
    def held_out(self) -> str:
        if self.test_year is None:
            return f"{_FOLDS}-fold cross-validation"
        return f"fitted on the years before {self.test_year} and tested on {self.test_year}"

    @property
    def intercept_did_better(self) -> bool:
        return self.lost_to(self.intercept)

    def lost_to(self, rival: Measures | None) -> bool:
        """In log loss, by more than rounding: a closed test may end in that very model."""
        ours, theirs = self.updated.log_loss, rival.log_loss if rival else None
        return ours is not None and theirs is not None and theirs < ours - 1e-10

    def as_json(self) -> Json:
        others = {"intercept_update": self.intercept, "published": self.original}
        return {
            "held_out": self.held_out,
            **brief(self.updated),
            **{name: brief(measures) for name, measures in others.items() if measures},
            "intercept_did_better": self.intercept_did_better,
        }


def brief(measures: Measures) -> Json:
    names = ("n", "deaths", "auc", "auc_ci", "citl", "slope", "oe", "brier", "log_loss")
    return {name: as_json(getattr(measures, name)) for name in names}


def performance(start: Start, pool: Pool, years: Indices | None, method: Method, bayes: Bayes) -> Performance:
    """On the last year, as an update is used, if there are enough deaths. Otherwise on every row in turn."""
    test_year, splits = None, None
    if years is not None:
        last = int(years.max())
        by_time = Split(pool.where(years < last), pool.where(years == last))
        if min(part.events for part in by_time) >= _DEATHS_TO_TEST_ON:
            test_year, splits = last, [by_time]
    refits = [(Refit(start, fitted_on, bayes), tested_on) for fitted_on, tested_on in splits or _folds(pool.everyone)]

    def measured(name: str) -> Measures:
        return measure(_pooled([(tested_on, refit.by(name).coefficients) for refit, tested_on in refits]))

    has_rival = start.is_published and method is not Method.INTERCEPT
    intercept = measured(Method.INTERCEPT) if has_rival else None
    return Performance(test_year, measured(method), intercept, measured(ORIGINAL) if start.is_published else None)


def _pooled(predictions: Sequence[tuple[Patients, Floats]]) -> Tally:
    """Several sets of patients, each under its own coefficients."""
    parts = ((each.log_odds(coefficients), each.deaths, each.counts) for each, coefficients in predictions)
    return tally(*map(np.concatenate, zip(*parts, strict=True)))


def _folds(patients: Patients) -> Iterator[Split]:
    """Deaths and survivors are each dealt out evenly. The deal is seeded, and the table's order has no part in it."""
    random, kinds = np.random.default_rng(0), np.arange(len(patients.counts))
    dead, alive = (
        random.permutation(kinds.repeat(each.astype(np.intp)))
        for each in (patients.deaths, patients.counts - patients.deaths)
    )
    for fold in range(_FOLDS):
        deaths, survivors = (np.bincount(each[fold::_FOLDS], minlength=len(kinds)) * 1.0 for each in (dead, alive))
        counts = deaths + survivors
        rest = patients.recounted(patients.deaths - deaths, patients.counts - counts)
        yield Split(rest, patients.recounted(deaths, counts))
