"""The chi-square and Poisson tails, which are finite sums at whole degrees of freedom.

SciPy has them too, but takes longer to load than a whole validation takes to run.
"""

import math
from statistics import NormalDist

import numpy as np

Z = NormalDist().inv_cdf(0.975)
"""Half the width of a 95% interval, in standard errors."""


def chi_square_tail(statistic: float, degrees: int) -> float:
    """The chance of a statistic at least this large. With no degrees of freedom it is 1."""
    if degrees == 0 or statistic <= 0:
        return 1.0
    if math.isinf(statistic):
        return 0.0
    half = statistic / 2
    powers = np.arange(degrees % 2 / 2, degrees / 2)
    log_factorials = math.lgamma(degrees % 2 / 2 + 1) + np.log(np.maximum(powers, 1)).cumsum()
    total = float(np.exp(powers * math.log(half) - half - log_factorials).sum())
    return min(1.0, total + (math.erfc(math.sqrt(half)) if degrees % 2 else 0))


def poisson_limits(count: int) -> tuple[float, float]:
    """Garwood's exact 95% limits for the mean behind a count."""
    return _mean_with(count - 1, 0.975) if count else 0.0, _mean_with(count, 0.025)


def poisson_quantile(mean: float, share: float) -> float:
    """The count below which this share falls, interpolated so that a funnel's edge is smooth (Spiegelhalter 2005)."""
    counts = np.arange(int(mean + 8 * math.sqrt(mean)) + 10)
    below = np.exp(counts * math.log(mean) - mean - np.log(np.maximum(counts, 1)).cumsum()).cumsum()
    return float(np.interp(share, below, counts))


def _mean_with(count: int, chance: float) -> float:
    """The mean at which no more than `count` events have this chance: Newton, from Wilson and Hilferty's cube."""
    shape = count + 1
    mean = shape * (1 - 1 / (9 * shape) - NormalDist().inv_cdf(chance) / (3 * math.sqrt(shape))) ** 3
    for _ in range(4):
        density = math.exp(count * math.log(mean) - mean - math.lgamma(shape))
        mean += (chi_square_tail(2 * mean, 2 * shape) - chance) / density
    return mean


def wilson_interval(deaths: float, patients: float) -> tuple[float, float]:
    """The 95% interval of a share, which stays honest when nobody died."""
    middle, half = deaths + Z**2 / 2, Z * math.sqrt(deaths * (1 - deaths / patients) + Z**2 / 4)
    return (middle - half) / (patients + Z**2) if deaths else 0.0, min(1.0, (middle + half) / (patients + Z**2))
