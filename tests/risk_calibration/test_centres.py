"""The comparison of centres on made-up patients."""

import numpy as np
import pytest
from scipy import special

from risk_calibration.centres import fit_centres
from risk_scores.errors import InputError


def made_up(seed, effects, each=400):
    random = np.random.default_rng(seed)
    centre = np.repeat(np.arange(len(effects)), each)
    log_odds = random.normal(-2, 1, len(centre)).round(1)
    return log_odds, random.random(len(centre)) < special.expit(log_odds + np.take(effects, centre)), centre


def laplace(log_odds, died, centre, intercept, slope, tau):
    """The definition, with each mode found by bisection."""
    low, high = np.full(centre.max() + 1, -30.0), np.full(centre.max() + 1, 30.0)
    for _ in range(45):
        mode = (low + high) / 2
        risk = special.expit(intercept + slope * log_odds + mode[centre])
        rises = np.bincount(centre, died - risk) > mode / tau**2
        low, high = np.where(rises, mode, low), np.where(rises, high, mode)
    determinant = np.log1p(tau**2 * np.bincount(centre, risk * (1 - risk))).sum()
    return np.log(np.where(died, risk, 1 - risk)).sum() - (mode @ mode / tau**2 + determinant) / 2


@pytest.mark.parametrize("seed", range(12))
def test_the_fit_is_the_peak_of_laplaces_likelihood(seed):
    random = np.random.default_rng(seed)
    centres = random.choice([2, 5, 40])
    rows = made_up(seed, random.normal(0, random.choice([0.1, 0.7, 2.5]), centres), each=400 // centres)
    found = fit_centres(*rows)
    best = np.array([*found.fixed, max(found.tau, 1e-4)])
    assert found.loglik == pytest.approx(laplace(*rows, *best), abs=1e-4)
    for nudge in (*np.eye(3) / 50, *np.eye(3) / -50):
        assert laplace(*rows, *best + nudge) < found.loglik


def test_the_outliers_that_were_planted_are_found():
    found = fit_centres(*made_up(1, [1, 0, 0, 0, 0, 0, 0, -1], each=800))
    assert (found.centres[0].outlier, found.centres[-1].outlier) == ("high", "low")
    assert [each.effect for each in found.centres] == pytest.approx([1, 0, 0, 0, 0, 0, 0, -1], abs=0.3)


def test_no_recalibration_changes_the_comparison():
    log_odds, died, centre = made_up(2, [0.6, 0, 0, -0.3])
    before, after = (fit_centres(each, died, centre).centres for each in (log_odds, 30 + 12 * log_odds))
    assert [each.effect for each in after] == pytest.approx([each.effect for each in before], abs=1e-5)


def test_a_centre_with_no_deaths_has_a_finite_effect():
    last = fit_centres(*made_up(3, [0, 0, 0, 0, -50])).centres[-1]
    assert (last.observed, last.outlier) == (0, "low")
    assert -10 < last.effect < -1


@pytest.mark.parametrize(
    ("effects", "each", "cause"),
    [([0], 400, "two centres"), ([-5, -5], 400, "10 deaths"), ([0] * 300, 1, "right column")],
)
def test_too_little_to_compare_is_refused(effects, each, cause):
    with pytest.raises(InputError, match=cause):
        fit_centres(*made_up(4, effects, each))
