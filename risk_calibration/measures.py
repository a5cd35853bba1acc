"""How well predictions fit outcomes. Every measure reads a `Tally`, so the rows are sorted and merged only once.

A measure that these outcomes cannot give, such as an AUC where nobody died, is None.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from risk_calibration.distributions import Z, chi_square_tail, poisson_limits
from risk_calibration.documents import as_json
from risk_calibration.solver import Fit, Floats, expit, fit_logistic, log_likelihood
from risk_scores.assessment import Json
from risk_scores.errors import InputError

type Interval = tuple[float, float]

FEWEST_TO_JUDGE = 10
"""Of patients with each outcome: with fewer, nothing is judged, fitted or compared."""

ENOUGH_TO_BE_PRECISE = 100
"""Of patients with each outcome, in a validation (Vergouwe 2005)."""

DEATHS_PER_COEFFICIENT = 10
"""What a regression with no prior needs, or its coefficients come out too extreme."""

_IN_BRIEF = ("n", "deaths", "auc", "auc_ci", "aupr", "citl", "slope", "oe", "brier", "log_loss")
_TENTHS = np.arange(11) / 10


class Tally(NamedTuple):
    """Patients and deaths at each distinct prediction, from the lowest up."""

    log_odds: Floats
    """For the measures of ranking alone, any total will do."""

    deaths: Floats
    counts: Floats

    @property
    def risk(self) -> Floats:
        return expit(self.log_odds)

    @property
    def survivors(self) -> Floats:
        return self.counts - self.deaths

    @property
    def has_both_outcomes(self) -> bool:
        return bool(0 < self.deaths.sum() < self.counts.sum())


def checked(log_odds: ArrayLike, deaths: ArrayLike, counts: ArrayLike | None) -> tuple[Floats, Floats, Floats]:
    """As arrays, refusing what would pass through the arithmetic and come out as a wrong figure."""
    predicted, died = np.asarray(log_odds, np.float64), np.asarray(deaths, np.float64)
    patients = np.ones_like(died) if counts is None else np.asarray(counts, np.float64)
    if predicted.ndim != 1 or not predicted.shape == died.shape == patients.shape:
        raise InputError("Predictions and outcomes must be lists of the same length.")
    if not np.isfinite(predicted).all():
        raise InputError("A prediction is missing or infinite.")
    if not ((died >= 0) & (died <= patients) & (died == died.round())).all():
        raise InputError(
            "An outcome is missing, or is not a count of that row's patients. An empty one is not survival."
        )
    return predicted, died, patients


def tally(log_odds: ArrayLike, deaths: ArrayLike, counts: ArrayLike | None = None) -> Tally:
    """A row stands for `counts` patients (one by default), of whom `deaths` died."""
    log_odds, deaths, patients = checked(log_odds, deaths, counts)
    levels, rows = np.unique(log_odds, return_counts=True)

    def total(values: Floats) -> Floats:
        some = np.flatnonzero(values)  # deaths are few, and placing only them is far quicker than ranking every row
        return np.bincount(np.searchsorted(levels, log_odds[some]), values[some], len(levels)).astype(np.float64)

    patients = rows.astype(np.float64) if counts is None else total(patients)
    kept = patients > 0
    return Tally(levels[kept], total(deaths)[kept], patients[kept])


def auc(rows: Tally) -> float | None:
    """The chance that a patient who died ranks above one who survived. A tie counts half."""
    if not rows.has_both_outcomes:
        return None
    return float(rows.deaths @ _share_below(rows.survivors) / rows.deaths.sum())


def auc_interval(rows: Tally) -> Interval | None:
    """DeLong's. It has no width when the ranking is perfect or constant, and is then not given."""
    if (area := auc(rows)) is None or min(rows.deaths.sum(), rows.survivors.sum()) < 2:
        return None
    outcomes = zip((rows.deaths, rows.survivors), placements(rows), strict=True)
    variance = sum(who @ np.square(placed - area) / (who.sum() - 1) / who.sum() for who, placed in outcomes)
    half = Z * math.sqrt(variance)
    return (max(0.0, area - half), min(1.0, area + half)) if half > 1e-12 else None


def placements(rows: Tally) -> tuple[Floats, Floats]:
    """At each prediction: the share of survivors ranked below it, and the share of deaths ranked above it."""
    return _share_below(rows.survivors), 1 - _share_below(rows.deaths)


def _share_below(patients: Floats) -> Floats:
    return (patients.cumsum() - patients / 2) / float(patients.sum())


def average_precision(rows: Tally) -> float | None:
    """The area under the precision-recall curve, in steps: interpolating would flatter it."""
    if not rows.has_both_outcomes:
        return None
    deaths, counts = rows.deaths[::-1], rows.counts[::-1]
    return float(deaths @ (deaths.cumsum() / counts.cumsum()) / deaths.sum())


def intercept_fit(rows: Tally) -> Fit | None:
    """`logit p = citl + log_odds`."""
    if not rows.has_both_outcomes:
        return None
    fit = fit_logistic(np.ones((len(rows.counts), 1)), rows.deaths, rows.counts, offset=rows.log_odds)
    return fit if fit.converged else None


def line_fit(rows: Tally) -> Fit | None:
    """`logit p = intercept + slope * log_odds`. There is none if one cut parts the deaths from the survivors."""
    died, survived = np.flatnonzero(rows.deaths), np.flatnonzero(rows.survivors)
    if not rows.has_both_outcomes or died[0] >= survived[-1] or survived[0] >= died[-1]:
        return None
    x = np.column_stack([np.ones_like(rows.counts), rows.log_odds])
    start = np.array([0.0, float(np.abs(rows.log_odds).max() < 20)])  # a bare total can be far from any log odds
    fit = fit_logistic(x, rows.deaths, rows.counts, start=start)
    return fit if fit.converged and not fit.aliased.any() else None


def _estimate(fit: Fit | None) -> tuple[float, float, Interval] | tuple[None, None, None]:
    """The last coefficient, its standard error and its interval."""
    if fit is None:
        return None, None, None
    value, error = float(fit.coefficients[-1]), float(fit.standard_errors[-1])
    return value, error, (value - Z * error, value + Z * error)


def brier(rows: Tally) -> float:
    risk = rows.risk
    return float((rows.deaths @ np.square(1 - risk) + rows.survivors @ np.square(risk)) / rows.counts.sum())


def log_loss(rows: Tally) -> float:
    return float(-log_likelihood(rows.log_odds, rows.deaths, rows.counts) / rows.counts.sum())


def ratio_interval(observed: int, expected: float) -> Interval:
    """Of observed over expected deaths."""
    low, high = poisson_limits(observed)
    return low / expected, high / expected


class HosmerLemeshow(NamedTuple):
    chi2: float
    groups: int
    p_value: float
    """On as many degrees of freedom as groups, since the predictions were not fitted to these patients."""

    n: list[int]
    observed: list[int]
    expected: list[float]


def hosmer_lemeshow(rows: Tally, breaks: Floats) -> HosmerLemeshow:
    """Each group holds its upper break, and the first its lower one too. Empty groups are dropped."""
    risk = rows.risk
    group = np.searchsorted(np.unique(breaks)[1:-1], risk)
    by_group = [np.bincount(group, each) for each in (rows.counts, rows.deaths, rows.counts * risk)]
    patients, observed, expected = (each[by_group[0] > 0] for each in by_group)
    variance = np.maximum(expected * (1 - expected / patients), 1e-200)
    chi2 = float((np.square(observed - expected) / variance).sum())
    groups, n, deaths = len(patients), patients.astype(int).tolist(), observed.astype(int).tolist()
    return HosmerLemeshow(chi2, groups, chi_square_tail(chi2, groups), n, deaths, expected.tolist())


def quantiles(values: Floats, counts: Floats, shares: ArrayLike) -> Floats:
    """As `numpy.quantile` would give were each of the sorted values repeated `counts` times."""
    ends = counts.cumsum()
    place = np.round((ends[-1] - 1) * np.asarray(shares), 6)  # 0.3 * 10 must not fall just short of a patient
    below, above = (values[np.searchsorted(ends, each, "right")] for each in (np.floor(place), np.ceil(place)))
    found: Floats = below + (above - below) * (place % 1)
    return found


def tenths_of_risk(rows: Tally) -> HosmerLemeshow:
    """The C statistic's groups. Patients with the same risk are never parted, so there may be fewer than ten."""
    return hosmer_lemeshow(rows, quantiles(rows.risk, rows.counts, _TENTHS))


@dataclass(frozen=True, kw_only=True)
class Measures:
    """Those after `aupr` need a probability, so they are None for a score that gives only points."""

    n: int
    deaths: int
    auc: float | None
    auc_ci: Interval | None
    aupr: float | None
    expected: float | None = None
    oe: float | None = None
    oe_ci: Interval | None = None
    citl: float | None = None
    citl_se: float | None = None
    citl_ci: Interval | None = None
    slope: float | None = None
    slope_se: float | None = None
    slope_ci: Interval | None = None
    slope_intercept: float | None = None
    brier: float | None = None
    scaled_brier: float | None = None
    log_loss: float | None = None
    yates_slope: float | None = None
    hl_c: HosmerLemeshow | None = None
    hl_h: HosmerLemeshow | None = None

    @classmethod
    def of_ranking(cls, rows: Tally, **others: Any) -> Self:
        n, deaths = int(rows.counts.sum()), int(rows.deaths.sum())
        return cls(n=n, deaths=deaths, auc=auc(rows), auc_ci=auc_interval(rows), aupr=average_precision(rows), **others)

    @property
    def can_judge(self) -> bool:
        return min(self.deaths, self.n - self.deaths) >= FEWEST_TO_JUDGE

    @property
    def is_backwards(self) -> bool:
        """Clearly worse than chance: the mark of an outcome column in which 1 means survival."""
        highest = self.auc_ci[1] if self.auc_ci else self.auc
        return self.can_judge and highest is not None and highest < 0.5

    @property
    def beats_chance(self) -> bool:
        """Whether the ranking is clearly better than a coin's."""
        lowest = self.auc_ci[0] if self.auc_ci else self.auc
        return lowest is not None and lowest > 0.5

    def as_json(self) -> Json:
        return {name: as_json(value) for name, value in vars(self).items()}

    def in_brief(self) -> Json:
        """What a file keeps of a test on held-out rows."""
        return {name: as_json(getattr(self, name)) for name in _IN_BRIEF}


def measure(rows: Tally) -> Measures:
    """Every measure."""
    if not len(rows.counts):
        return Measures.of_ranking(rows)
    risk, observed, line = rows.risk, int(rows.deaths.sum()), line_fit(rows)
    expected, rate, squared = float(rows.counts @ risk), observed / float(rows.counts.sum()), brier(rows)
    found: dict[str, Any] = {}
    found["citl"], found["citl_se"], found["citl_ci"] = _estimate(intercept_fit(rows))
    found["slope"], found["slope_se"], found["slope_ci"] = _estimate(line)
    if rows.has_both_outcomes:
        found["scaled_brier"] = 1 - squared / (rate * (1 - rate))
        found["yates_slope"] = float(np.average(risk, weights=rows.deaths) - np.average(risk, weights=rows.survivors))
    return Measures.of_ranking(
        rows,
        expected=expected,
        oe=observed / expected,
        oe_ci=ratio_interval(observed, expected),
        slope_intercept=float(line.coefficients[0]) if line else None,
        brier=squared,
        log_loss=log_loss(rows),
        hl_c=tenths_of_risk(rows),
        hl_h=hosmer_lemeshow(rows, _TENTHS),
        **found,
    )
