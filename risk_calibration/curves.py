"""The curves of a validation: smoothed calibration, net benefit and the ROC curve."""

from typing import NamedTuple

import numpy as np

from risk_calibration.distributions import Z
from risk_calibration.measures import Tally, quantiles
from risk_calibration.solver import Floats, expit, fit_logistic

_FEWEST_TO_SMOOTH, _FEWEST_RISKS = 20, 6
_KNOTS = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95), 5: (0.05, 0.275, 0.5, 0.725, 0.95)}  # Harrell's


class CalibrationCurve(NamedTuple):
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


def calibration_curve(rows: Tally) -> CalibrationCurve | None:
    """A restricted cubic spline in the log odds, over all but the outer 0.5% of patients at each end.

    It bends more as there are more of the rarer outcome, and needs twenty of those and six distinct risks.
    """
    rarer = min(rows.deaths.sum(), rows.survivors.sum())
    if rarer < _FEWEST_TO_SMOOTH or len(rows.counts) < _FEWEST_RISKS:
        return None
    # Deaths weigh as much as survivors: by patients alone, no knot would fall among the high risks.
    weights = rows.deaths * (rows.survivors.sum() / rows.deaths.sum()) + rows.survivors
    knots = np.unique(quantiles(rows.log_odds, weights.round(), _KNOTS[3 if rarer < 100 else 4 if rarer < 500 else 5]))
    fit = fit_logistic(_spline(rows.log_odds, knots), rows.deaths, rows.counts)
    if not fit.converged or fit.aliased.any():
        return None
    lowest, highest = quantiles(rows.log_odds, rows.counts, (0.005, 0.995))
    grid = np.linspace(lowest, highest, 60)
    x = _spline(grid, knots)
    fitted, half = x @ fit.coefficients, Z * np.sqrt(np.abs(((x @ fit.covariance) * x).sum(axis=1)))
    return CalibrationCurve(expit(grid), expit(fitted), expit(fitted - half), expit(fitted + half))


def _spline(x: Floats, knots: Floats) -> Floats:
    """Cubic between the knots and straight beyond them."""
    cubes = np.maximum(x - knots[:, None], 0) ** 3
    bends = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.column_stack([np.ones_like(x), x, *(bends[:-1] - bends[-1:])])


class DecisionCurve(NamedTuple):
    """Net benefit: deaths found for each patient, less false alarms weighed by the odds of the threshold."""

    threshold: Floats
    net_benefit: Floats
    """Of acting on those whose risk is at or above the threshold."""

    treat_all: Floats


def decision_curve(rows: Tally) -> DecisionCurve:
    threshold = np.arange(1, 101) / 200
    first = np.searchsorted(rows.risk, threshold)
    odds, patients = threshold / (1 - threshold), rows.counts.sum()
    found, alarms = _at_or_above(rows.deaths), _at_or_above(rows.survivors)
    return DecisionCurve(
        threshold, (found[first] - alarms[first] * odds) / patients, (found[0] - alarms[0] * odds) / patients
    )


def roc_curve(rows: Tally) -> tuple[Floats, Floats]:
    """The shares of survivors and of deaths at or above each prediction."""
    return _at_or_above(rows.survivors) / rows.survivors.sum(), _at_or_above(rows.deaths) / rows.deaths.sum()


def _at_or_above(patients: Floats) -> Floats:
    return np.append(patients[::-1].cumsum()[::-1], 0)
