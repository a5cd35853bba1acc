"""The solver against arithmetic and statsmodels."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from risk_calibration.solver import Prior, expit, fit_logistic, merge_equal


def patients(seed, n=600):
    random = np.random.default_rng(seed)
    x = np.column_stack([np.ones(n), random.integers(1, 9, n), random.random((n, 2)) < 0.3])
    return x, (random.random(n) < expit(x @ [-2, 0.2, 0.7, -0.4])).astype(float)


def test_a_fit_with_an_offset_agrees_with_statsmodels():
    from statsmodels.discrete.discrete_model import Logit

    x, died = patients(1)
    offset = np.linspace(-1, 1, len(died))
    ours, theirs = fit_logistic(x, died, offset=offset), Logit(died, x, offset=offset).fit(disp=False)
    assert ours.converged
    assert ours.coefficients == pytest.approx(theirs.params, abs=1e-9)
    assert ours.standard_errors == pytest.approx(theirs.bse, abs=1e-8)
    assert ours.log_likelihood == pytest.approx(theirs.llf, abs=1e-9)


@given(st.integers(0, 1000))
def test_merging_equal_rows_changes_nothing(seed):
    x, died = patients(seed)
    merged = merge_equal(x.T)
    assert len(merged.rows) == len(np.unique(x, axis=0))
    assert (x[merged.rows][merged.group] == x).all()
    whole, short = fit_logistic(x, died), fit_logistic(x[merged.rows], merged.total(died), merged.total())
    assert short.coefficients == pytest.approx(whole.coefficients)
    assert short.log_likelihood == pytest.approx(whole.log_likelihood)


def test_rows_that_differ_only_in_the_first_of_many_columns_stay_apart():
    x = np.zeros((2, 200))
    x[1, 0] = 1
    assert len(merge_equal(x.T).rows) == 2


@pytest.mark.parametrize("offset", [-30, 0, 30])
def test_the_optimum_is_found_from_far_away(offset):
    fit = fit_logistic(np.ones((1, 1)), np.array([20]), np.array([100]), offset=offset)
    assert fit.converged
    assert fit.coefficients[0] + offset == pytest.approx(math.log(20 / 80))


def test_at_the_mode_the_prior_pulls_as_hard_as_the_data():
    x, died = patients(2)
    mean = np.array([-1.0, 0, 0, 1])
    mode = fit_logistic(x, died, prior=Prior(mean, 0.5)).coefficients
    assert x.T @ (died - expit(x @ mode)) == pytest.approx((mode - mean) / 0.25)


@pytest.mark.parametrize("outcome", [0, 1])
def test_a_factor_whose_carriers_share_one_outcome_is_named_as_separated(outcome):
    x, died = patients(3)
    died[x[:, 3] == 1] = outcome
    fit, others = fit_logistic(x, died), x[:, 3] == 0
    assert not fit.converged
    assert fit.separated.tolist() == [False, False, False, True]
    assert fit.coefficients[:3] == pytest.approx(fit_logistic(x[others, :3], died[others]).coefficients, abs=1e-7)


def test_separation_by_a_threshold_is_found():
    x, _ = patients(4)
    fit = fit_logistic(x[:, :2], x[:, 1] > 4)
    assert not fit.converged
    assert fit.separated.all()


def test_a_repeated_column_is_aliased_and_keeps_its_start():
    x, died = patients(5)
    fit = fit_logistic(np.column_stack([x, x[:, 2]]), died, start=np.array([0, 0, 0, 0, 0.3]))
    assert fit.aliased.tolist() == [False, False, False, False, True]
    assert fit.coefficients[[2, 4]] == pytest.approx([fit_logistic(x, died).coefficients[2] - 0.3, 0.3])


def test_a_value_that_is_not_a_number_never_converges():
    x, died = patients(6)
    assert not fit_logistic(x, died, offset=np.full(len(died), np.nan)).converged
    x[0, 1] = np.nan
    assert not fit_logistic(x, died).converged
