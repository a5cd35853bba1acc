"""From bins to whole points, by Chae's, S-MPM's or POSPOM's method, and from points to risk."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from risk_calibration.deriving.binning import MOST_BINS, Bins, as_given, optimal
from risk_calibration.deriving.choosing import FEWEST_PER_COEFFICIENT
from risk_calibration.deriving.columns import Column, Rows
from risk_calibration.deriving.plan import LeftOut
from risk_calibration.deriving.preparing import imputed
from risk_calibration.solver import Floats, Indices, Prior, expit, fit_logistic
from risk_scores.errors import InputError

POINTS_TO_DOUBLE_THE_ODDS = 5
RAREST = 0.001
CLASSES = ("low", "intermediate", "high")
_NO_CUT = "no cut of it parts higher from lower mortality"
_AGE_EDGES = np.arange(21.0, 97, 5)
_PRIOR_SD = 2.5
"""Of a bin's log odds: too wide to move a bin with deaths in it, and enough to keep one with none finite."""


class Factor(NamedTuple):
    bins: Bins
    coefficients: Floats
    """Log odds of each bin over the one of least risk."""

    points: Indices
    is_linear: bool
    """One slope runs through its bins, so a thin one borrows from the rest."""

    @property
    def name(self) -> str:
        return self.bins.column.name


class Procedure(NamedTuple):
    name: str
    rows: int
    deaths: int
    coefficient: float
    """Adjusted for the other features."""

    risk_class: str


class Points(NamedTuple):
    factors: Sequence[Factor]
    unrounded_risks: Floats
    """Of every row, under the regression from which the points were rounded."""

    coefficients: int
    left_out: LeftOut
    procedures: Sequence[Procedure] = ()


class _Term(NamedTuple):
    bins: Bins
    basis: Floats
    """A row of the regression's columns for each bin."""


class _Regression(NamedTuple):
    log_odds: list[Floats]
    """Of each term's bins."""

    risks: Floats
    first_error: float
    """The standard error of the first coefficient."""


def by_chae(columns: Sequence[Column], rows: Rows, seed: int) -> Points:
    affordable = int(rows.died[rows.training].sum()) // (FEWEST_PER_COEFFICIENT * len(columns))
    binned = [optimal(column, rows, min(MOST_BINS, 1 + affordable)) for column in columns]
    terms, left_out = _terms(binned)
    return _rounded(terms, _regression(terms, rows, seed), math.log(2) / POINTS_TO_DOUBLE_THE_ODDS, left_out)


def by_s_mpm(columns: Sequence[Column], procedure: Column, rows: Rows, seed: int) -> Points:
    terms, left_out = _terms([as_given(column, rows) for column in columns])
    procedures = _sorted_procedures(procedure, _design(terms, rows, seed), rows)
    classes = Bins(procedure, of_level=tuple(CLASSES.index(each.risk_class) for each in procedures))
    terms.append(_Term(classes, np.eye(len(CLASSES))))
    return _rounded(terms, _regression(terms, rows, seed), 1, left_out)._replace(procedures=procedures)


def by_pospom(columns: Sequence[Column], age: Column, rows: Rows, seed: int) -> Points:
    if age.levels:
        raise InputError(f"{age.name} must hold years of age as numbers.")
    terms, left_out = _terms([as_given(column, rows, RAREST) for column in columns])
    left_out |= {
        each.name: f"it is rarer than {RAREST:.1%}" for each in columns if each.levels and each.name in left_out
    }
    bands = Bins.at(age, _AGE_EDGES)
    terms.insert(0, _Term(bands, np.arange(len(bands), dtype=np.float64)[:, None]))
    fitted = _regression(terms, rows, seed)
    if not (five_years := float(fitted.log_odds[0][1])) > 2 * fitted.first_error:
        raise InputError(f"Risk does not clearly rise with {age.name} here, so five years of it cannot be one point.")
    return _rounded(terms, fitted, five_years, left_out)


def _terms(binned: Sequence[Bins]) -> tuple[list[_Term], LeftOut]:
    terms = [_Term(bins, np.eye(len(bins))[:, int(len(bins) == 2) :]) for bins in binned if len(bins) > 1]
    return terms, {bins.column.name: _NO_CUT for bins in binned if len(bins) == 1}


def _design(terms: Sequence[_Term], rows: Rows, seed: int) -> Floats:
    """An unknown value is shared among the bins in which the other features make it likely."""
    blocks = [bins.rows_of(basis) for bins, basis in terms]
    return imputed(np.hstack([np.empty((len(rows.died), 0)), *blocks]), rows.training, seed)


def _count(terms: Sequence[_Term]) -> int:
    return sum(min(len(bins) - 1, basis.shape[1]) for bins, basis in terms)


def _regression(terms: Sequence[_Term], rows: Rows, seed: int) -> _Regression:
    if not terms:
        raise InputError(f"No feature is left to give points to: for each, {_NO_CUT}.")
    if (deaths := int(rows.died[rows.training].sum())) < (needed := FEWEST_PER_COEFFICIENT * _count(terms)):
        raise InputError(
            f"Too few deaths: the training rows hold {deaths:,}, and these features have {_count(terms)} "
            f"coefficients, which need {needed:,}. Name fewer features, or merge their levels."
        )
    x = np.column_stack([_design(terms, rows, seed), np.ones(len(rows.died))])
    prior = Prior(np.zeros(x.shape[1]), np.append(np.full(x.shape[1] - 1, _PRIOR_SD), np.inf))
    fit = fit_logistic(x[rows.training], rows.died[rows.training], prior=prior)
    assert fit.converged  # the prior leaves one finite optimum
    *parts, _ = np.split(fit.coefficients, np.cumsum([term.basis.shape[1] for term in terms]))
    log_odds = [term.basis @ part for term, part in zip(terms, parts, strict=True)]
    return _Regression(log_odds, expit(x @ fit.coefficients), float(fit.standard_errors[0]))


def _rounded(terms: Sequence[_Term], fitted: _Regression, unit: float, left_out: LeftOut) -> Points:
    factors = [
        Factor(bins, own - own.min(), np.rint((own - own.min()) / unit).astype(np.intp), basis.shape[1] < len(bins) - 1)
        for (bins, basis), own in zip(terms, fitted.log_odds, strict=True)
    ]
    pointless = {each.name: "its weight rounds to no points" for each in factors if not each.points.any()}
    if len(pointless) == len(factors):
        raise InputError("No feature weighs enough to be given a point.")
    kept = [each for each in factors if each.points.any()]
    return Points(kept, fitted.risks, _count(terms), left_out | pointless)


def _sorted_procedures(procedure: Column, others: Floats, rows: Rows) -> list[Procedure]:
    used = rows.training & procedure.is_known
    places, died, size = procedure.values[used].astype(np.intp), rows.died[used], len(procedure.levels)
    if (seen := len(np.unique(places))) < len(CLASSES):
        raise InputError(f"Three classes need at least three procedures, and {procedure.name} holds {seen}.")
    x = sparse.hstack([sparse.eye_array(size, format="csr")[places], sparse.csr_array(others[used])], format="csr")
    # With a column for each of thousands of procedures the matrix must stay sparse, which our own solver's does not.
    model = LogisticRegression(alpha=_PRIOR_SD**-2, solver="newton-cholesky", tol=1e-8).fit(x, died)
    risks, coefficients = model.predict_proba(x)[:, 1], model.coef_[0][:size]
    precisions = np.bincount(places, risks * (1 - risks), size) + _PRIOR_SD**-2
    coefficients -= np.average(coefficients, weights=precisions)
    classes = _three_classes(coefficients, precisions)
    counts, deaths = np.bincount(places, None, size), np.bincount(places, died, size)
    # A procedure that would not have had one death even in the class above was not shown to be safe.
    above = np.average(coefficients[classes == 1], weights=precisions[classes == 1])
    is_untried = np.bincount(places, risks, size) * np.exp(above - coefficients) < 1
    if ((classes == 0) & ~is_untried).any():
        classes[(classes == 0) & is_untried] = 1
    return [
        Procedure(name, int(counts[place]), int(deaths[place]), float(coefficients[place]), CLASSES[classes[place]])
        for place, name in enumerate(procedure.levels)
    ]


def _three_classes(coefficients: Floats, precisions: Floats) -> Indices:
    """The two cuts that leave the least spread within the classes, a coefficient counting by its precision."""
    order = np.argsort(coefficients, kind="stable")
    weights, sums = (
        np.cumulative_sum(each[order], include_initial=True) for each in (precisions, precisions * coefficients)
    )
    first, second = (cuts + 1 for cuts in np.triu_indices(len(order) - 1, 1))
    between = sum(
        (sums[stop] - sums[start]) ** 2 / (weights[stop] - weights[start])
        for start, stop in ((0, first), (first, second), (second, len(order)))
    )
    cuts = np.argmax(between)
    return np.digitize(np.argsort(order), [first[cuts], second[cuts]])
