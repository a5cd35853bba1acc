"""Scores side by side on the same patients: each on its own rows would compare the patients, and not the scores."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from risk_calibration.distributions import Z, chi_square_tail
from risk_calibration.documents import as_json
from risk_calibration.measures import Interval, placements, tally
from risk_calibration.predictions import Predictions
from risk_calibration.reports.numbers import with_interval
from risk_calibration.solver import Floats, Mask
from risk_calibration.validation.results import Result, result_of
from risk_scores.assessment import Json


class Difference(NamedTuple):
    auc_difference: float
    auc_difference_ci: Interval
    p_value: float

    @property
    def in_words(self) -> str:
        return with_interval(self.auc_difference, self.auc_difference_ci, lambda value: f"{value:+.4f}")


class Paired(NamedTuple):
    name: str
    result: Result
    against_first: Difference | None

    def as_json(self) -> Json:
        return {"name": self.name, **self.result.measures.as_json(), "against_first": as_json(self.against_first)}


def on_shared_rows(scores: Sequence[Predictions]) -> tuple[Paired, ...]:
    """On the rows that are complete for every score. Empty if there are none, or the outcomes differ."""
    if len(scores) < 2 or len({each.sample.outcome_name for each in scores}) > 1:
        return ()
    usable = (each.sample.rows[each.sample.is_complete] for each in scores)
    shared = reduce(lambda rows, others: rows[np.isin(rows, others)], usable)
    alike = [each.where(np.isin(each.sample.rows, shared)) for each in scores]
    outcome = alike[0].sample.outcome
    if not (known := ~np.isnan(outcome)).any():
        return ()
    first, *others = (each.log_odds()[known] for each in alike)
    differences = (None, *(auc_difference(each, first, outcome[known] == 1) for each in others))
    return tuple(Paired(each.name, result_of(each), gap) for each, gap in zip(alike, differences, strict=True))


def auc_difference(one: Floats, other: Floats, died: Mask) -> Difference | None:
    """DeLong's test of two rankings of the same patients."""
    if min(died.sum(), (~died).sum()) < 2:
        return None
    gaps = _placed(one, died) - _placed(other, died)
    difference = float(gaps[died].mean())
    variance = float(sum(gaps[who].var(ddof=1) / who.sum() for who in (died, ~died)))
    if not variance:
        return None if difference else Difference(0, (0, 0), 1)
    half = Z * variance**0.5
    return Difference(difference, (difference - half, difference + half), chi_square_tail(difference**2 / variance, 1))


def _placed(log_odds: Floats, died: Mask) -> Floats:
    rows = tally(log_odds, died)
    places = np.searchsorted(rows.log_odds, log_odds)
    of_deaths, of_survivors = placements(rows)
    return np.where(died, of_deaths[places], of_survivors[places])
