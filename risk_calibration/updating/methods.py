"""The six methods of Siregar (2016), on one set of patients. They fit whatever they are given: see `refusals`."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from risk_calibration.distributions import chi_square_tail
from risk_calibration.solver import Fit, Floats, Mask, Prior, fit_logistic
from risk_calibration.updating.bayes import Bayes, Posterior, posterior_moments
from risk_calibration.updating.patients import Patients
from risk_scores.local import Method

ORIGINAL = "original"
"""Stands beside the methods for the published score, left as it is."""

_IN_WORDS: dict[str, str] = {
    ORIGINAL: "the published score",
    Method.INTERCEPT: "the intercept update",
    Method.RECALIBRATION: "recalibration",
    Method.REVISION: "revision",
    Method.SHRINKAGE: "revision with shrinkage",
    Method.CLOSED_TEST: "the closed test",
    Method.BAYES: "Bayesian updating",
}
_ALPHA = 0.05


def in_words(model: str) -> str:
    return _IN_WORDS[model]


def short_name(model: str) -> str:
    """For a table or a legend. A method is named as `--method` takes it."""
    return "published" if model == ORIGINAL else str(model)


class Start(NamedTuple):
    """The model that is updated."""

    terms: tuple[str, ...]
    """The intercept first."""

    coefficients: Floats
    is_published: bool = True
    """If not, the coefficients are points, which rank patients and give no probability."""

    @property
    def methods(self) -> tuple[Method, ...]:
        """Points have no published slope for an intercept update to keep."""
        return tuple(method for method in Method if self.is_published or method is not Method.INTERCEPT)

    @property
    def models(self) -> tuple[str, ...]:
        """The methods, after the published score if it gives a probability."""
        return (*[ORIGINAL] * self.is_published, *map(str, self.methods))

    def named(self, chosen: Mask) -> list[str]:
        return [term for term, is_chosen in zip(self.terms, chosen, strict=True) if is_chosen]


@dataclass(frozen=True)
class Fitted:
    coefficients: Floats
    """One for each term, the fixed ones included."""

    converged: bool = True
    details: dict[str, Any] = field(default_factory=dict)
    """What the method reports of itself."""


class Refit:
    """Each method is fitted when it is first asked for, and those that build on others share their fits.

    A factor that is the same for every patient keeps its coefficient in all of them.
    """

    def __init__(self, start: Start, patients: Patients, bayes: Bayes | None = None) -> None:
        self.start, self.patients, self._bayes = start, patients, bayes or Bayes()
        self.varies = np.ptp(patients.columns, axis=1) > 0
        self.varies[0] = True

    def by(self, method: str) -> Fitted:
        fitted: Fitted = getattr(self, method.replace("-", "_"))
        return fitted

    @cached_property
    def original(self) -> Fitted:
        """Points are first put on the scale of log odds, and the other methods start from there."""
        return Fitted(self.start.coefficients) if self.start.is_published else self.recalibration

    @cached_property
    def intercept(self) -> Fitted:
        coefficients, fit = self._shifted(self.original.coefficients)
        shift = {"shift": float(fit.coefficients[0]), "shift_se": float(fit.standard_errors[0])}
        return Fitted(coefficients, fit.converged, shift)

    @cached_property
    def recalibration(self) -> Fitted:
        patients, published = self.patients, self.start.coefficients
        log_odds = patients.log_odds(published)
        # Points that nobody here has are scaled like the rest: as they stand, they are not log odds.
        scaled = self.varies if self.start.is_published else np.ones_like(self.varies)
        overall = np.log((patients.dead + 0.5) / (patients.size - patients.dead + 0.5))
        fit = self._fit(np.stack([patients.columns[0], log_odds]), start=np.array([overall, 0]))
        alpha, slope = fit.coefficients.tolist()
        coefficients = np.where(scaled, slope * published, published)
        coefficients[0] += alpha + (slope - 1) * (published[~scaled] @ patients.columns[~scaled, 0])
        alpha_se, slope_se = fit.standard_errors.tolist()
        line = {"alpha": alpha, "alpha_se": alpha_se, "slope": slope, "slope_se": slope_se}
        return Fitted(coefficients, fit.converged and not fit.aliased.any(), line)

    @cached_property
    def revision(self) -> Fitted:
        fit = self._revision
        errors = {"standard_errors": self._by_term(fit.standard_errors)}
        return Fitted(self._with_fixed(fit.coefficients), fit.converged, errors)

    @cached_property
    def shrinkage(self) -> Fitted:
        """Steyerberg (2004): from recalibration towards revision, by the share of the gain that is not chance."""
        recalibrated, revised = self.recalibration, self.revision
        gain, degrees = self._gain_over(recalibrated), self._revised_terms - 2
        factor = 1 - degrees / gain if gain > degrees > 0 else 0.0
        blend = recalibrated.coefficients + factor * (revised.coefficients - recalibrated.coefficients)
        coefficients, fit = self._shifted(blend)
        converged = fit.converged and recalibrated.converged and (revised.converged or not factor)
        return Fitted(coefficients, converged, {"chi2": gain, "df": max(degrees, 0), "factor": factor})

    @cached_property
    def closed_test(self) -> Fitted:
        """Vergouwe (2017): the simplest model that revision does not significantly improve on."""
        steps = (ORIGINAL, Method.INTERCEPT.value, Method.RECALIBRATION.value)
        tests = {}
        for fitted_terms, step in enumerate(steps):
            if self.start.is_published or step == Method.RECALIBRATION:
                gain, degrees = self._gain_over(self.by(step)), max(self._revised_terms - fitted_terms, 0)
                tests[step] = {"chi2": gain, "df": degrees, "p_value": chi_square_tail(gain, degrees)}
        chosen = next((step for step, test in tests.items() if test["p_value"] >= _ALPHA), Method.REVISION.value)
        model = self.by(chosen)
        return Fitted(model.coefficients, model.converged, {"chosen": chosen, "tests": tests, **model.details})

    @cached_property
    def bayes(self) -> Fitted:
        bayes, free = self._bayes, self._free
        prior = bayes.prior(self.original.coefficients[self.varies])
        fit = self._fit(free.columns, offset=self._offset, prior=prior, start=self.intercept.coefficients[self.varies])
        estimates, spread = fit.coefficients, fit.standard_errors
        if bayes.posterior is Posterior.MEAN and fit.converged:
            estimates, spread = posterior_moments(free, self._offset, prior, fit)
        details = {
            "posterior": bayes.posterior.value,
            "prior_width": bayes.width,
            "prior_sd": bayes.sd,
            "free_intercept": bayes.free_intercept,
            "posterior_sd": self._by_term(spread),
        }
        return Fitted(self._with_fixed(estimates), fit.converged and self.original.converged, details)

    @property
    def separated_terms(self) -> list[str]:
        """Those that have no finite estimate in a revision."""
        return [term for term, is_separated in self._by_term(self._revision.separated).items() if is_separated]

    @property
    def aliased_terms(self) -> list[str]:
        """Those that a revision cannot tell from the others, and so leaves as they were."""
        return [term for term, is_aliased in self._by_term(self._revision.aliased).items() if is_aliased]

    @cached_property
    def _revision(self) -> Fit:
        return self._fit(self._free.columns, offset=self._offset, start=self.intercept.coefficients[self.varies])

    @property
    def _revised_terms(self) -> int:
        return int((~self._revision.aliased).sum())

    @cached_property
    def _free(self) -> Patients:
        return self.patients._replace(columns=self.patients.columns[self.varies])

    @cached_property
    def _offset(self) -> Floats:
        offset: Floats = self.original.coefficients[~self.varies] @ self.patients.columns[~self.varies]
        return offset

    def _fit(
        self, columns: Floats, *, offset: Floats | float = 0.0, prior: Prior | None = None, start: Floats | None = None
    ) -> Fit:
        _, deaths, counts = self.patients
        return fit_logistic(columns.T, deaths, counts, offset=offset, prior=prior, start=start)

    def _shifted(self, coefficients: Floats) -> tuple[Floats, Fit]:
        fit = self._fit(self.patients.columns[:1], offset=coefficients @ self.patients.columns)
        return np.concatenate([coefficients[:1] + fit.coefficients, coefficients[1:]]), fit

    def _gain_over(self, simpler: Fitted) -> float:
        return max(0.0, self.patients.deviance(simpler.coefficients) + 2 * self._revision.log_likelihood)

    def _with_fixed(self, estimates: Floats) -> Floats:
        coefficients = self.original.coefficients.copy()
        coefficients[self.varies] = estimates
        return coefficients

    def _by_term(self, values: Floats | Mask) -> dict[str, Any]:
        known = (None if math.isnan(value) else value for value in values.tolist())
        return dict(zip(self.start.named(self.varies), known, strict=True))
