"""Made-up patients whose outcomes follow a model that the test knows."""

from functools import cache

import numpy as np
import polars as pl

from risk_calibration.sample import read_sample, sample_from_design
from risk_calibration.simulation import simulate_registry

EUROSCORE = "euroscore-logistic"
PUBLISHED = {"intercept": -2.0, "a": 0.5, "b": 1.0, "c": 0.8}


def made_up(rows, *, seed=0, years=1, groups=None, **truth):
    """Three yes/no factors. Deaths follow `PUBLISHED`, but for the coefficients given in `truth`."""
    random, true = np.random.default_rng(seed), PUBLISHED | truth
    factors = {name: random.random(rows) < 0.4 for name in "abc"}
    log_odds = true["intercept"] + sum(true[name] * factors[name] for name in factors)
    died = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    return sample_from_design(factors, died, PUBLISHED, {"year": 2020 + np.arange(rows) % years, **(groups or {})})


def counted_out(*cells):
    """Each cell is the values of a, b and c, then its patients and its deaths."""
    *factors, died = np.transpose([(*values, row < deaths) for *values, rows, deaths in cells for row in range(rows)])
    return sample_from_design(dict(zip("abc", factors, strict=True)), died, PUBLISHED)


@cache
def registry():
    return simulate_registry(24_000, seed=1).drop("patient")


def of_registry(table=None, **columns):
    table = registry() if table is None else table
    return read_sample(table, EUROSCORE, "died", **{"year": "year", "subgroup": "subgroup"} | columns)


def relabelled(**labels):
    return registry().with_columns(pl.col("subgroup").replace(labels))
