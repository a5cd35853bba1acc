"""Logistic regression with a random intercept for each centre, by Laplace's approximation, as `lme4::glmer` fits it.

The likelihood is maximised over everything else at each variance between centres, which leaves a search in one
dimension. Each Newton step takes time in proportion to the rows, however many centres there are.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from risk_calibration.solver import Floats, Indices, expit, log_likelihood
from risk_scores.errors import InputError

_SPREADS = (0.1, 0.25, 0.6, 1.5, 4, 10)
"""Where to look for peaks, as standard deviations. There can be two, one of them at no spread at all."""

_MOST_STEPS = 200
_NO_FIT = "The centres cannot be compared: centre and score between them part the deaths from the survivors."


class Solution(NamedTuple):
    variance: float
    fixed: Floats
    effects: Floats
    """The conditional modes."""

    effect_sd: Floats
    log_likelihood: float
    rise: float
    """The likelihood's derivative in the variance."""


@dataclass(frozen=True)
class MixedModel:
    """Rows are sorted by centre, and `sizes` holds how many each centre has."""

    columns: Floats
    offset: Floats | float
    deaths: Floats
    counts: Floats
    sizes: Indices

    def fit(self, start: Floats) -> Solution:
        """`start` is the fit with no centres in it."""
        path = [self._at(0, start, np.zeros(len(self.sizes)))]
        for spread in _SPREADS:
            last = path[-1]
            if last.rise < 0 and last.log_likelihood < max(each.log_likelihood for each in path) - 3:
                break
            path.append(self._at(spread**2, last.fixed, last.effects, within=1e-3))
        if path[-1].rise > 0:
            raise InputError(_NO_FIT)
        peaks = [self._peak(left, right) for left, right in pairwise(path) if left.rise > 0 >= right.rise]
        return max(path[0], *peaks, key=lambda each: each.log_likelihood) if peaks else path[0]

    def _peak(self, left: Solution, right: Solution) -> Solution:
        """Where the rise is zero, by secants kept inside the bracket."""
        before, last = left, right
        for _ in range(_MOST_STEPS):
            # Over a variance's square the rise is nearly straight.
            (x0, y0), (x1, y1) = (
                (one.variance, one.rise * (one.variance + right.variance / 4) ** 2) for one in (before, last)
            )
            variance = x1 - y1 * (x1 - x0) / (y1 - y0) if y1 != y0 else x1
            if not left.variance < variance < right.variance:
                variance = (left.variance + right.variance) / 2
            before, last = last, self._at(variance, last.fixed, last.effects)
            if abs(last.variance - before.variance) < 1e-5 * variance + 1e-12:
                break
            left, right = (last, right) if last.rise > 0 else (left, last)
        return last

    def _at(self, variance: float, fixed: Floats, effects: Floats, within: float = 1e-7) -> Solution:
        starts, x = self.sizes.cumsum() - self.sizes, self.columns
        damping, last_move = 1.0, np.zeros(len(fixed) + len(effects))
        for _ in range(_MOST_STEPS):
            log_odds = self.offset + fixed @ x + effects.repeat(self.sizes)
            risk = expit(log_odds)
            expected = self.counts * risk
            residual, weight = self.deaths - expected, expected * (1 - risk)
            weighted = x * weight
            # The first column is the intercept's, so the first row of each of these is a plain sum.
            excess = np.add.reduceat(residual, starts)
            information = np.add.reduceat(weighted, starts, axis=1)
            skew = np.add.reduceat(weighted * (1 - 2 * risk), starts, axis=1)
            shrink = 1 / (1 + variance * information[0])
            spread = variance * shrink

            # Laplace's determinant moves with the fixed effects, directly and through the modes.
            gradient = x @ residual - (skew - information * (skew[0] * spread)) @ spread / 2
            own_step = (variance * excess - effects) * shrink
            curvature = weighted @ x.T - (information * spread) @ information.T
            step = np.linalg.lstsq(curvature, gradient - information @ own_step)[0]
            effects_step = own_step - (step @ information) * spread
            reach = np.abs(step @ x).max() + np.abs(effects_step).max()
            if reach < within:
                settled = excess - information[0] * effects_step - step @ information
                rise = (settled @ settled - shrink @ (information[0] + skew[0] * spread * settled)) / 2
                penalty = effects @ effects / variance if variance else 0
                height = log_likelihood(log_odds, self.deaths, self.counts) + (np.log(shrink).sum() - penalty) / 2
                return Solution(
                    variance, fixed + step, effects + effects_step, np.sqrt(spread), float(height), float(rise)
                )
            # The curvature leaves the determinant out, so between small and very unlike centres the steps can swing.
            move = np.append(step, effects_step)
            swings = move @ last_move < -(last_move @ last_move) / 2
            damping, last_move = damping / 2 if swings else min(1, damping * 1.2), move
            share = damping * min(1, 1 / reach)
            fixed, effects = fixed + share * step, effects + share * effects_step
        raise InputError(_NO_FIT)
