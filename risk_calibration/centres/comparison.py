"""Each centre's effect, its interval, and whether it is an outlier."""

import math
from collections import Counter
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from risk_calibration.centres.mixed_model import MixedModel
from risk_calibration.distributions import poisson_quantile
from risk_calibration.documents import as_json
from risk_calibration.measures import FEWEST_TO_JUDGE, Interval, Measures, checked, intercept_fit, line_fit, tally
from risk_calibration.predictions import CHECK_DEATH, in_natural_order
from risk_calibration.sample import MOST_EMPTY_OUTCOMES
from risk_calibration.solver import Floats, expit, merge_equal
from risk_scores.assessment import Json
from risk_scores.errors import InputError, unknown_name

type Form = Literal["slope", "offset"]
"""Whether the score's slope is fitted again, so that no recalibration can change the comparison, or held at 1."""

type Side = Literal["high", "low"]

_SMALLEST_AVERAGE = 5
_Z = 1.96  # as the paper has it


class Centre(NamedTuple):
    centre: str
    n: int
    observed: int
    expected: float | None
    """By the score as it was given, if it gives a probability."""

    expected_at_average: float
    """By the score refitted to all centres together, so that these add up to the deaths observed."""

    effect: float
    """In log odds against the average centre, and drawn towards 0 where the centre has few patients."""

    cond_sd: float
    effect_ci: Interval
    outlier: Side | None


class Comparison(NamedTuple):
    form: Form
    fixed: tuple[float, ...]
    """The intercept, then the slope if it was fitted."""

    tau: float
    """The standard deviation between centres. At 0 they differ no more than chance would have it."""

    loglik: float
    dispersion: float
    """The variance of a number of deaths over its mean. It falls short of 1 as the risks grow."""

    centres: tuple[Centre, ...]
    doubted: tuple[str, ...] = ()
    """Centres that are not called outliers only because their empty outcomes could explain it."""

    def outliers(self, side: Side) -> list[str]:
        return [each.centre for each in self.centres if each.outlier == side]

    def without_expected(self) -> Comparison:
        """For a score that gives points, and so expects no number of deaths."""
        return self._replace(centres=tuple(each._replace(expected=None) for each in self.centres))

    def funnel_limit(self, expected: float, share: float) -> float:
        """The O/E below which chance puts this share of average centres that expect so many deaths.

        Poisson's, narrowed by the dispersion: left as they are, they would hide outliers where mortality is high.
        """
        return 1 + math.sqrt(self.dispersion) * (poisson_quantile(expected, share) / expected - 1)

    def as_json(self) -> Json:
        centres = [{name: value for name, value in as_json(each).items() if value is not None} for each in self.centres]
        return {**as_json(self), "singular": self.tau == 0, "centres": centres}


class Unfollowed(NamedTuple):
    """Patients whose outcome is empty, one to a row."""

    log_odds: Floats
    centre: NDArray[Any]


class _Rows(NamedTuple):
    log_odds: Floats
    deaths: Floats
    counts: Floats
    centre: NDArray[Any]


def fit_centres(
    log_odds: ArrayLike,
    deaths: ArrayLike,
    centre: ArrayLike,
    counts: ArrayLike | None = None,
    *,
    form: Form = "slope",
    unfollowed: Unfollowed | None = None,
) -> Comparison:
    """A row stands for `counts` patients (one by default) of one centre, of whom `deaths` died."""
    if form not in ("slope", "offset"):
        raise unknown_name("form", form, ("slope", "offset"))
    rows = _Rows(*checked(log_odds, deaths, counts), np.asarray(centre))
    found = _fit(rows, form)
    doubted = _doubted(found, rows, unfollowed) if unfollowed else []
    centres = (each._replace(outlier=None) if each.centre in doubted else each for each in found.centres)
    in_order = sorted(centres, key=lambda each: in_natural_order(each.centre))
    return found._replace(centres=tuple(in_order), doubted=tuple(doubted))


def _doubted(found: Comparison, rows: _Rows, unfollowed: Unfollowed) -> list[str]:
    """Outliers that would be none if their empty outcomes fell the other way.

    A centre that records its deaths and not its survivors looks deadly, however few rows of the table that is.
    """
    empty = Counter(map(str, unfollowed.centre.tolist()))
    often = [each for each in found.centres if empty[each.centre] > MOST_EMPTY_OUTCOMES * (empty[each.centre] + each.n)]
    doubted: list[str] = []
    for side, outcome in (("high", 0), ("low", 1)):
        if suspects := [each.centre for each in often if each.outlier == side]:
            theirs = np.isin(unfollowed.centre.astype(str), suspects)
            ones = np.ones(theirs.sum())
            filled = _Rows(unfollowed.log_odds[theirs], outcome * ones, ones, unfollowed.centre[theirs])
            again = _fit(_Rows(*map(np.concatenate, zip(rows, filled, strict=True))), found.form)
            doubted += (each.centre for each in again.centres if each.centre in suspects and each.outlier != side)
    return doubted


def _fit(given: _Rows, form: Form) -> Comparison:
    log_odds, deaths, counts, centre = given
    used = counts > 0
    names, codes = np.unique(centre[used], return_inverse=True)
    merged = merge_equal([codes, log_odds[used]])
    codes, log_odds = codes[merged.rows], log_odds[used][merged.rows]
    deaths, counts = merged.total(deaths[used]), merged.total(counts[used])

    if len(names) < 2:
        raise InputError(f"A comparison needs at least two centres, and these rows hold {len(names)}.")
    if counts.sum() < _SMALLEST_AVERAGE * len(names):
        raise InputError(f"These {counts.sum():,.0f} rows name {len(names):,} centres. Is it the right column?")
    if min(deaths.sum(), (counts - deaths).sum()) < FEWEST_TO_JUDGE:
        raise InputError(
            f"A comparison needs at least {FEWEST_TO_JUDGE} deaths and as many survivors, and these "
            f"{counts.sum():,.0f} rows hold {deaths.sum():,.0f} deaths. Use a longer period."
        )
    together = tally(log_odds, deaths, counts)
    if Measures.of_ranking(together).is_backwards:
        raise InputError(
            f"The score ranks these patients backwards, which would turn the best centre into the worst. {CHECK_DEATH}"
        )
    if (pooled := (line_fit if form == "slope" else intercept_fit)(together)) is None:
        raise InputError(
            "The score's slope cannot be fitted: it is constant, or parts the deaths from the survivors. "
            "`periop compare --form offset` needs no slope."
        )
    ones = np.ones_like(counts)
    columns, offset = (np.array([ones, log_odds]), 0.0) if form == "slope" else (np.array([ones]), log_odds)
    found = MixedModel(columns, offset, deaths, counts, np.bincount(codes)).fit(pooled.coefficients)

    at_average = expit(offset + pooled.coefficients @ columns)
    dispersion = float(np.average(1 - at_average, weights=counts * at_average))
    by_row = counts, deaths, counts * expit(log_odds), counts * at_average
    totals = (np.bincount(codes, each).tolist() for each in by_row)
    rows = zip(names.tolist(), *totals, found.effects.tolist(), found.effect_sd.tolist(), strict=True)
    centres = tuple(_centre(*row) for row in rows)
    tau = math.sqrt(found.variance)
    return Comparison(form, tuple(found.fixed.tolist()), tau, found.log_likelihood, dispersion, centres)


def _centre(
    name: object, n: float, observed: float, expected: float, average: float, effect: float, sd: float
) -> Centre:
    low, high = effect - _Z * sd, effect + _Z * sd
    outlier: Side | None = "high" if low > 0 else "low" if high < 0 else None
    return Centre(str(name), int(n), int(observed), expected, average, effect, sd, (low, high), outlier)
