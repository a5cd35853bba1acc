"""Patients with equal factors, merged. Every fit and every measure then costs what the distinct rows cost."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from risk_calibration.measures import Tally, tally
from risk_calibration.solver import Floats, Indices, Mask, log_likelihood, merge_equal

type Factors = Sequence[NDArray[Any]]
"""A column of the table for each term but the intercept, in its own narrow type."""


class Patients(NamedTuple):
    columns: Floats
    """A row for each term, the intercept's ones first, and a column for each kind of patient."""

    deaths: Floats
    counts: Floats

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def dead(self) -> int:
        return int(self.deaths.sum())

    @property
    def events(self) -> int:
        """The rarer outcome is what limits a fit."""
        return min(self.dead, self.size - self.dead)

    def log_odds(self, coefficients: Floats) -> Floats:
        """Rounded, so that patients with the same total tie whichever factors made it."""
        summed: Floats = coefficients @ self.columns
        return summed.round(11)

    def deviance(self, coefficients: Floats) -> float:
        return -2 * float(log_likelihood(coefficients @ self.columns, self.deaths, self.counts))

    def recounted(self, deaths: Floats, counts: Floats) -> Patients:
        present = counts > 0
        return Patients(self.columns.compress(present, axis=1), deaths[present], counts[present])


def tally_under(models: Iterable[tuple[Patients, Floats]]) -> Tally:
    """Sets of patients together, each under its own coefficients."""
    parts = ((each.log_odds(coefficients), each.deaths, each.counts) for each, coefficients in models)
    return tally(*map(np.concatenate, zip(*parts, strict=True)))


class Pool(NamedTuple):
    """A table's rows, merged once, from which any choice of rows is then counted."""

    everyone: Patients
    kind: Indices
    """Of each row."""

    died: Floats

    @classmethod
    def of(cls, factors: Factors, died: Floats) -> Self:
        merged = merge_equal(factors)
        columns = np.array([np.ones(len(merged.rows)), *(factor[merged.rows] for factor in factors)])
        return cls(Patients(columns, merged.total(died), merged.total()), merged.group, died)

    def where(self, rows: Mask | Indices) -> Patients:
        kind, kinds = self.kind[rows], len(self.everyone.counts)
        deaths, counts = (np.bincount(kind, each, kinds).astype(np.float64) for each in (self.died[rows], None))
        return self.everyone.recounted(deaths, counts)
