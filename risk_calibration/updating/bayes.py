"""Bayesian updating: normal priors centred on the published coefficients."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from risk_calibration.solver import Fit, Floats, Prior, log_likelihood
from risk_calibration.updating.patients import Patients
from risk_scores.errors import InputError

_WIDEST = 100
_PAIRS, _DEGREES = 1000, 30
_CELLS_AT_ONCE = 200_000


class Posterior(StrEnum):
    MODE = "mode"
    MEAN = "mean"


@dataclass(frozen=True)
class Bayes:
    """The defaults are the paper's prior, and the posterior's mode."""

    width: float = 4
    """With 95% certainty, each odds ratio lies within this factor of the published one."""

    posterior: Posterior = Posterior.MODE
    free_intercept: bool = False
    """No prior on the intercept. The paper does not say which it used."""

    def __post_init__(self) -> None:
        # A far wider prior would be a revision that escapes the refusals of one.
        if not 1 < self.width <= _WIDEST:
            raise InputError(f"The prior's width is a factor above 1 and at most {_WIDEST}, not {self.width:g}.")
        object.__setattr__(self, "posterior", Posterior(self.posterior))

    @property
    def sd(self) -> float:
        return math.log(self.width) / 1.96

    def prior(self, centre: Floats) -> Prior:
        sd = np.full(len(centre), self.sd)
        if self.free_intercept:
            sd[0] = np.inf
        return Prior(centre, sd)


def posterior_moments(patients: Patients, offset: Floats, prior: Prior, mode: Fit) -> tuple[Floats, Floats]:
    """Means and standard deviations, by importance sampling from a t distribution about the mode.

    The draws are seeded, and come in mirrored pairs, which cancels most of the mean's sampling error.
    """
    size = len(mode.coefficients)
    random = np.random.default_rng(0)
    spread = random.standard_normal((_PAIRS, size)) / np.sqrt(random.chisquare(_DEGREES, (_PAIRS, 1)) / _DEGREES)
    spread = np.concatenate([spread, -spread])
    draws = mode.coefficients + spread @ np.linalg.cholesky(mode.covariance).T

    batches = np.array_split(draws, min(len(draws), 1 + len(draws) * len(offset) // _CELLS_AT_ONCE))
    heights = np.concatenate(
        [log_likelihood(offset + batch @ patients.columns, patients.deaths, patients.counts) for batch in batches]
    )
    heights -= np.square((draws - prior.mean) / prior.sd).sum(axis=1) / 2
    heights += (_DEGREES + size) / 2 * np.log1p(np.square(spread).sum(axis=1) / _DEGREES)
    weights = np.exp(heights - heights.max())
    mean = np.average(draws, axis=0, weights=weights)
    return mean, np.sqrt(np.average(np.square(draws - mean), axis=0, weights=weights))
