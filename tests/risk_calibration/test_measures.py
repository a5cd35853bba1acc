"""The measures, curves and tails against plain arithmetic and SciPy."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from risk_calibration import measures
from risk_calibration.curves import calibration_curve, decision_curve
from risk_calibration.distributions import chi_square_tail, poisson_limits, poisson_quantile, wilson_interval
from risk_calibration.measures import measure, tally
from risk_scores.errors import InputError

patients = st.lists(st.tuples(st.integers(-12, 6).map(lambda half: half / 2), st.booleans()), min_size=1, max_size=60)


def columns(rows):
    return np.array(rows, float).T


@given(patients)
def test_the_auc_is_the_share_of_pairs_ranked_rightly(rows):
    log_odds, died = columns(rows)
    pairs = np.subtract.outer(log_odds[died == 1], log_odds[died == 0])
    expected = pytest.approx((np.sign(pairs).mean() + 1) / 2) if pairs.size else None
    assert measures.auc(tally(log_odds, died)) == expected


@given(patients)
def test_the_aupr_is_the_mean_precision_at_each_death(rows):
    log_odds, died = columns(rows)
    precisions = [died[log_odds >= each].mean() for each in log_odds[died == 1]]
    expected = pytest.approx(np.mean(precisions)) if 0 < died.mean() < 1 else None
    assert measures.average_precision(tally(log_odds, died)) == expected


@given(patients)
def test_any_outcomes_give_figures_that_json_can_hold(rows):
    found = json.loads(json.dumps(measure(tally(*columns(rows))).as_json(), allow_nan=False))
    assert sum(found["hl_c"]["n"]) == sum(found["hl_h"]["n"]) == found["n"] == len(rows)


@given(patients)
def test_quantiles_of_merged_rows_are_those_of_the_rows(rows):
    log_odds, died = columns(rows)
    merged, shares = tally(log_odds, died), np.arange(11) / 10
    assert measures.quantiles(merged.log_odds, merged.counts, shares) == pytest.approx(np.quantile(log_odds, shares))


@given(patients)
def test_net_benefit_is_deaths_found_less_weighed_false_alarms(rows):
    log_odds, died = columns(rows)
    curve = decision_curve(tally(log_odds, died))
    gains = np.where(died == 1, 1, -(curve.threshold / (1 - curve.threshold))[:, None])
    assert curve.treat_all == pytest.approx(gains.mean(axis=1))
    assert curve.net_benefit == pytest.approx(
        (gains * (special.expit(log_odds) >= curve.threshold[:, None])).mean(axis=1)
    )


def test_a_row_with_a_count_is_that_many_rows():
    assert measure(tally([-2, -1, 0, 1], [1, 1, 2, 0], [4, 2, 3, 0])) == measure(
        tally([-2] * 4 + [-1] * 2 + [0] * 3, [1, 0, 0, 0, 1, 0, 1, 1, 0])
    )


@pytest.mark.parametrize("died", [[0, 0, 0, 0], [1, 1, 1, 1], [0, 0, 1, 1], [1, 1, 0, 0]])
def test_no_slope_is_given_where_none_exists(died):
    found = measure(tally([-3, -2, -1, 0], died))
    assert (found.slope, found.slope_ci, found.auc_ci) == (None, None, None)


@pytest.mark.parametrize(
    ("log_odds", "died"), [([0, 1], [0, np.nan]), ([0, np.nan], [0, 1]), ([0, 1], [1, 2]), ([0], [0, 1])]
)
def test_what_is_missing_is_refused_and_not_measured(log_odds, died):
    with pytest.raises(InputError):
        tally(log_odds, died)


def test_the_smoothed_curve_follows_a_bend_that_a_line_would_miss():
    log_odds, counts = np.linspace(-5, 1, 200), np.full(200, 5000)

    def truth(x):
        return special.expit(x - 0.5 + 0.8 * np.tanh(x + 2))

    curve = calibration_curve(tally(log_odds, (counts * truth(log_odds)).round(), counts))
    assert curve.observed == pytest.approx(truth(special.logit(curve.predicted)), rel=0.1)
    assert (curve.low < curve.observed).all()
    assert (curve.observed < curve.high).all()


def test_no_curve_is_smoothed_through_a_handful_of_deaths():
    assert calibration_curve(tally([-3, -2, -1], [4, 6, 9], [100, 100, 100])) is None


@given(st.floats(1e-6, 1200), st.integers(1, 400))
def test_the_chi_square_tail_is_scipys(statistic, degrees):
    assert chi_square_tail(statistic, degrees) == pytest.approx(
        special.chdtrc(degrees, statistic), rel=1e-9, abs=1e-300
    )


@pytest.mark.parametrize("count", [0, 1, 2, 9, 150, 40_000])
def test_poisson_limits_are_scipys(count):
    expected = special.gammaincinv(count, 0.025) if count else 0, special.gammaincinv(count + 1, 0.975)
    assert poisson_limits(count) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(("mean", "count"), [(0.5, 2), (12, 5), (900, 960)])
def test_a_funnels_edge_passes_through_the_exact_quantiles(mean, count):
    assert poisson_quantile(mean, special.pdtr(count, mean)) == pytest.approx(count)


def test_wilsons_interval_is_newcombes_worked_example():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=5e-5)
