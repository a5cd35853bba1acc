"""Logistic regression by Newton's method, with an offset, a Gaussian prior and counts for merged rows."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]

_MOST_STEPS = 100
_SETTLED = 1e-8
"""A step that moves no row's log odds further than this ends the search."""

_NO_GAIN, _STILL_MOVING = 1e-9, 0.01
"""Log odds that keep moving while the likelihood gains nothing are on their way to infinity."""


class Prior(NamedTuple):
    """Independent normal priors. An infinite `sd` leaves its coefficient free."""

    mean: Floats
    sd: Floats | float


@dataclass(frozen=True, slots=True)
class Fit:
    coefficients: Floats
    covariance: Floats
    """The inverse of the information, the prior's included. NaN for aliased columns."""

    log_likelihood: float
    """Of the single outcomes, so that merging rows does not change it. The prior is no part of it."""

    converged: bool
    """A finite optimum was reached. Never so under separation."""

    separated: Mask
    """Columns with no finite estimate. The other coefficients and the likelihood are at their limits."""

    aliased: Mask
    """Columns that earlier ones determine. They keep their starting values."""

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.abs(np.diag(self.covariance)))


class Merged(NamedTuple):
    """Groups of equal rows."""

    rows: Indices
    """One row of each group."""

    group: Indices
    """The group of each row."""

    def total(self, values: NDArray[Any] | None = None) -> Floats:
        """Each group's sum of `values`, or its number of rows."""
        return np.bincount(self.group, values, len(self.rows)).astype(np.float64)


@contextmanager
def one_thread() -> Iterator[None]:
    """Our matrices are so thin that BLAS's threads mostly wait for each other. Also a decorator."""
    with threadpool_limits(1, "blas"):
        yield


def merge_equal(columns: Iterable[NDArray[Any]]) -> Merged:
    """Group the rows that agree in every column, in sorted order. For a matrix, pass its transpose."""
    key: Any = np.int64(0)
    size = 1
    for column in columns:
        codes, levels = _codes(column)
        if size * levels >= 2**63:
            key, size = _ranks(key)
        key, size = key * levels + codes, size * levels
    group, groups = _ranks(key)
    rows = np.empty(groups, np.intp)
    rows[group] = np.arange(len(group))
    return Merged(rows, group)


def _codes(column: NDArray[Any]) -> tuple[NDArray[Any], int]:
    if column.dtype.kind in "biuf" and ((ones := column == 1) | (column == 0)).all():
        return ones, 2
    return _ranks(column)


def _ranks(column: NDArray[Any]) -> tuple[Indices, int]:
    levels, ranks = np.unique(column, return_inverse=True)
    return ranks, len(levels)


def expit(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700)))


def log_likelihood(log_odds: Floats, deaths: Floats, counts: Floats) -> Any:
    """Summed over the last axis, so `log_odds` may hold a row for each of several models."""
    return log_odds @ deaths - (np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))) @ counts


def fit_logistic(
    x: Floats,
    deaths: Floats,
    counts: Floats | None = None,
    *,
    offset: Floats | float = 0.0,
    prior: Prior | None = None,
    start: Floats | None = None,
) -> Fit:
    """Fit `logit p = offset + x @ coefficients`, where a row stands for `counts` patients of whom `deaths` died.

    No intercept is added: give `x` a column of ones. Check `converged` before trusting the coefficients.
    """
    deaths = np.asarray(deaths, np.float64)
    counts = np.ones(len(deaths)) if counts is None else np.asarray(counts, np.float64)
    columns = np.ascontiguousarray(x.T, np.float64)
    size = len(columns)
    mean, sd = prior or Prior(np.zeros(size), np.inf)
    precision = np.ones(size) / np.square(sd)
    coefficients = np.array(mean if start is None else start, np.float64)

    free = _independent((columns * counts) @ columns.T + np.diag(precision))
    if not free.all():
        offset, columns = offset + coefficients[~free] @ columns[~free], columns[free]
    found = _Posterior(columns, deaths, counts, offset, mean[free], precision[free]).climb(coefficients[free])

    coefficients[free] = found.coefficients
    covariance, separated = np.full((size, size), np.nan), np.zeros(size, np.bool_)
    covariance[np.ix_(free, free)], separated[free] = found.covariance, found.separated
    return Fit(coefficients, covariance, found.log_likelihood, found.converged, separated, ~free)


def _independent(gram: Floats) -> Mask:
    """Sweep the columns in order, and keep each that the earlier ones leave something of."""
    lengths, kept = np.diag(gram).copy(), np.zeros(len(gram), np.bool_)
    for column, length in enumerate(lengths):
        if (left := gram[column, column]) > 1e-11 * length:
            kept[column] = True
            gram = gram - np.outer(gram[column], gram[column] / left)
    return kept


class _Posterior(NamedTuple):
    columns: Floats
    deaths: Floats
    counts: Floats
    offset: Floats | float
    mean: Floats
    precision: Floats

    def heights(self, coefficients: Floats, log_odds: Floats) -> tuple[float, float]:
        """The log likelihood, and the same with the prior."""
        likelihood = float(log_likelihood(log_odds, self.deaths, self.counts))
        return likelihood, likelihood - float(self.precision @ np.square(coefficients - self.mean)) / 2

    def climb(self, coefficients: Floats) -> Fit:
        nowhere = np.zeros(len(coefficients), np.bool_)
        covariance, separated, converged = np.full((len(coefficients),) * 2, np.nan), nowhere, False
        log_odds = self.offset + coefficients @ self.columns
        likelihood, height = self.heights(coefficients, log_odds)
        for _ in range(_MOST_STEPS):
            risk = expit(log_odds)
            expected = self.counts * risk
            gradient = self.columns @ (self.deaths - expected) - self.precision * (coefficients - self.mean)
            information = (self.columns * (expected * (1 - risk))) @ self.columns.T + np.diag(self.precision)
            try:
                covariance = np.linalg.inv(information)
            except np.linalg.LinAlgError:
                break
            step = covariance @ gradient
            move = step @ self.columns
            reach = np.abs(move).max(initial=0)
            if reach < _SETTLED:
                coefficients, converged = coefficients + step, bool(np.isfinite(height))
                break
            if gradient @ step < _NO_GAIN and reach > _STILL_MOVING:
                separated = np.abs(step) * np.abs(self.columns).max(axis=1) > 1e-3 * reach
                break
            # Far from the optimum a full step overshoots, so it is cut back until it gains.
            share = min(1, max(5, np.abs(log_odds).max()) / reach)
            floor = height - 1e-12 * abs(height)
            while (tried := self.heights(coefficients + share * step, log_odds + share * move))[1] < floor:
                share /= 2
            coefficients, log_odds = coefficients + share * step, log_odds + share * move
            likelihood, height = tried
        return Fit(coefficients, covariance, likelihood, converged, separated, nowhere)
