"""How a method does on rows that it was not fitted to."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from risk_calibration.measures import ENOUGH_TO_BE_PRECISE, Measures, measure
from risk_calibration.solver import Indices
from risk_calibration.updating.bayes import Bayes
from risk_calibration.updating.methods import ORIGINAL, Refit, Start
from risk_calibration.updating.patients import Patients, Pool, tally_under
from risk_scores.assessment import Json
from risk_scores.local import Method

_FOLDS = 5
_RIVALS = {ORIGINAL: "published", Method.INTERCEPT: "intercept_update", Method.RECALIBRATION: "recalibration"}
"""The simplest first, each with its key in the file."""


class Split(NamedTuple):
    fitted_on: Patients
    tested_on: Patients


class Performance(NamedTuple):
    test_year: int | None
    """None for cross-validation."""

    updated: Measures
    rivals: Mapping[str, Measures]
    """On the same rows: the published score, and the simpler updates that the score allows."""

    @property
    def held_out(self) -> str:
        if self.test_year is None:
            return f"{_FOLDS}-fold cross-validation"
        return f"fitted on the years before {self.test_year} and tested on {self.test_year}"

    @property
    def lost_to(self) -> list[str]:
        """The rivals with a lower log loss, by more than rounding: a closed test may end in that very model."""
        ours = self.updated.log_loss or 0
        return [name for name, rival in self.rivals.items() if (rival.log_loss or 0) < ours - 1e-10]

    def as_json(self) -> Json:
        return {
            "held_out": self.held_out,
            **self.updated.in_brief(),
            **{_RIVALS[name]: measures.in_brief() for name, measures in self.rivals.items()},
            "intercept_did_better": Method.INTERCEPT in self.lost_to,
        }


def performance(start: Start, pool: Pool, years: Indices | None, method: Method, bayes: Bayes) -> Performance:
    """On the last year, as an update is used, if there are enough deaths. Otherwise on every row in turn."""
    test_year, splits = None, None
    if years is not None:
        last = int(years.max())
        by_time = Split(pool.where(years < last), pool.where(years == last))
        if min(part.events for part in by_time) >= ENOUGH_TO_BE_PRECISE:
            test_year, splits = last, [by_time]
    refits = [(Refit(start, fitted_on, bayes), tested_on) for fitted_on, tested_on in splits or _folds(pool.everyone)]

    def measured(name: str) -> Measures:
        return measure(tally_under((tested_on, refit.by(name).coefficients) for refit, tested_on in refits))

    rivals = {name: measured(name) for name in _RIVALS if name != method and name in start.models}
    return Performance(test_year, measured(method), rivals)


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
