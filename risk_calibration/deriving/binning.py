"""Cut a column into bins of like risk, with OptBinning."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from optbinning import OptimalBinning

from risk_calibration.deriving.columns import FEW_VALUES, Column, Rows
from risk_calibration.solver import Floats, Indices

MOST_BINS = 6
_LEAST_SHARE, _LEAST_DEATHS = 0.02, 5
_ALIKE = 0.05
"""Neighbouring bins are merged unless their mortality differs at this p-value."""


@dataclass(frozen=True, eq=False)
class Bins:
    """A number has `edges`, and each bin takes in its lower one. A column with levels has a bin for each level."""

    column: Column
    edges: tuple[float, ...] = ()
    of_level: tuple[int, ...] = ()

    @classmethod
    def of_ranks(cls, column: Column, ranks: Floats | Indices, edges: Floats) -> Self:
        return cls(column, of_level=tuple(np.searchsorted(edges, ranks, side="right").tolist()))

    @classmethod
    def at(cls, column: Column, edges: Floats) -> Self:
        if column.levels:
            return cls.of_ranks(column, np.arange(len(column.levels)), edges)
        return cls(column, tuple(edges.tolist()))

    def __len__(self) -> int:
        return max(self.of_level, default=len(self.edges)) + 1

    @cached_property
    def places(self) -> Indices:
        """The bin of each row. It means nothing where the value is not known."""
        values = np.nan_to_num(self.column.values)
        return np.take(self.of_level, values.astype(np.intp)) if self.of_level else np.digitize(values, self.edges)

    def rows_of(self, by_bin: Floats | Indices) -> Floats:
        """What `by_bin` holds for each row's bin, or NaN."""
        rows = by_bin.astype(np.float64)[self.places]
        rows[~self.column.is_known] = np.nan
        return rows


def optimal(column: Column, rows: Rows, most: int = MOST_BINS) -> Bins:
    """From the training rows in which the value is known. A column that does not bear on the outcome gets one bin."""
    used = rows.training & column.is_known
    values, died = column.values[used], rows.died[used]
    if not column.levels:
        return Bins.at(column, _edges(_rounded_down(values), died, most))
    ranks = np.arange(len(column.levels)) if column.is_ordered else column.ranks_by_risk(rows)
    return Bins.of_ranks(column, ranks, _edges(ranks[values.astype(np.intp)].astype(float), died, most))


def as_given(column: Column, rows: Rows, least_share: float = 0) -> Bins:
    """A bin for each level, or for each of a few values. Only a measurement is left to OptBinning.

    A value that is rarer than `least_share` joins its neighbour. Such levels that have no order share one bin.
    """
    seen, counts = np.unique(column.values[rows.training & column.is_known], return_counts=True)
    common = seen[counts >= least_share * counts.sum()]
    if not column.is_ordered:
        places = {int(level): place for place, level in enumerate(common)}
        return Bins(column, of_level=tuple(places.get(level, len(common)) for level in range(len(column.levels))))
    return Bins.at(column, common[1:]) if column.levels or len(seen) <= FEW_VALUES else optimal(column, rows)


def _edges(values: Floats, died: Floats, most: int) -> Floats:
    """Each edge is a value that occurs, so that it reads as the column does."""
    distinct, ranks = np.unique(values, return_inverse=True)
    if len(distinct) < 2 or min(died.sum(), (1 - died).sum()) < 2 * _LEAST_DEATHS:
        return distinct[:0]
    binning = OptimalBinning(
        max_n_bins=most,
        # A rare class or diagnosis may carry much of the risk, so with few values only the deaths set a limit.
        min_prebin_size=_LEAST_SHARE if len(distinct) > FEW_VALUES else 1 / len(values),
        min_bin_n_event=_LEAST_DEATHS,
        max_pvalue=_ALIKE,
        random_state=0,
    ).fit(ranks, died.astype(int))
    edges: Floats = distinct[np.ceil(binning.splits).astype(np.intp)]
    return edges


def _rounded_down(values: Floats) -> Floats:
    """To steps that people would choose: whole years of age, tenths of albumin, tens of platelets."""
    if not len(values) or len(np.unique(values)) <= FEW_VALUES:
        return values
    spread = np.ptp(np.quantile(values, [0.05, 0.95])) or np.ptp(values)
    decimals = 1 - int(np.floor(np.log10(spread)))
    rounded: Floats = np.round(np.floor(values * 10.0**decimals + 1e-9) / 10.0**decimals, decimals)
    return rounded
