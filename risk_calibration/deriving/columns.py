"""A table as numbers: its outcome, and the columns that may become features."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from risk_calibration.solver import Floats, Indices, Mask
from risk_scores.inputs import Input

NO_AND_YES = ("no", "yes")
FEW_VALUES = 10
"""A number with no more values than this is a class or a count, not a measurement."""

_PRIOR_DEATHS = 2


class Rows(NamedTuple):
    died: Floats
    training: Mask
    patients: Indices
    """Equal for the rows of one patient."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: Floats
    """The number, or the level's place from 0. NaN where the cell is empty or spans several levels."""

    levels: tuple[str, ...] = ()
    is_ordered: bool = True
    holds: Input | None = None
    """The input of a published score that it is, in that input's unit. Only such a feature can come from a chart."""

    remark: str | None = None
    """What to say of how it was read, should it be chosen."""

    @cached_property
    def is_known(self) -> Mask:
        return ~np.isnan(self.values)

    def where(self, rows: Mask) -> Self:
        return replace(self, values=self.values[rows])

    def encoded(self) -> Floats:
        """As a model takes it: levels that have no order get a column each."""
        if self.is_ordered:
            return self.values[:, None]
        return np.where(self.is_known[:, None], self.values[:, None] == np.arange(len(self.levels)), np.nan)

    def ranks_by_risk(self, rows: Rows) -> Indices:
        """Of the levels. Mortality is drawn toward the average, so a rare level with no death is not taken as safe."""
        used = rows.training & self.is_known
        places, died = self.values[used].astype(np.intp), rows.died[used]
        deaths, counts = (np.bincount(places, weights, len(self.levels)) for weights in (died, None))
        average = (died.sum() + 1) / (len(died) + 2)
        return np.argsort(np.argsort((deaths + _PRIOR_DEATHS) / (counts + _PRIOR_DEATHS / average), kind="stable"))
