"""Scored rows with their outcomes, and the rules on those that are incomplete."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from risk_calibration.solver import Floats, Indices, Mask
from risk_calibration.tables.arrays import log_odds
from risk_calibration.tables.scored import rows_have
from risk_scores.declaration import Score
from risk_scores.design import INTERCEPT
from risk_scores.errors import InputError

MOST_EMPTY_OUTCOMES = 0.05

type End = Literal["low", "high"]
"""Of a row's range of risk."""

type Ends = tuple[NDArray[Any], NDArray[Any]]


class Incomplete(StrEnum):
    """What a fit does with a row whose result is a range."""

    COMPLETE = "complete"
    LOW = "low"
    HIGH = "high"


class Counts(NamedTuple):
    """Of the whole table. The last two are among the rows that have a figure."""

    rows: int
    complete: int
    range: int
    insufficient_data: int
    not_applicable: int
    empty_outcome: int
    taken_as_normal: int


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The rows of a table that have a figure."""

    score: Score | None
    """None for a bare design matrix."""

    outcome_name: str
    outcome: Floats
    """1 for a death, and NaN where the cell is empty."""

    low: Floats
    high: Floats
    """The total at the low and at the high end of the risk. For SAPS 3, with unmeasured values as normal."""

    groups: Mapping[str, NDArray[Any]]
    rows: Indices
    """The place of each in the table."""

    counts: Counts
    notes: tuple[str, ...] = ()
    """What was left out or assumed, as sentences."""

    columns: Mapping[str, Ends]
    """The design, less its intercept, at either end. With ready totals it is `points` or `log_score` alone."""

    coefficients: Floats | None
    """In the order of `terms`. None where the score has no equation."""

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def terms(self) -> tuple[str, ...]:
        return (INTERCEPT, *self.columns)

    @property
    def is_complete(self) -> Mask:
        return np.equal(self.low, self.high)

    @property
    def has_many_empty_outcomes(self) -> bool:
        return bool(np.isnan(self.outcome).sum() > MOST_EMPTY_OUTCOMES * len(self))

    def logit(self, end: End = "low") -> Floats | None:
        totals = self.high if end == "high" else self.low
        if self.score is None:
            return totals
        return log_odds(self.score.equation, totals) if self.score.equation else None

    def where(self, rows: Mask | Indices) -> Self:
        return replace(
            self,
            outcome=self.outcome[rows],
            low=self.low[rows],
            high=self.high[rows],
            groups={name: values[rows] for name, values in self.groups.items()},
            rows=self.rows[rows],
            columns={
                name: (low[rows],) * 2 if low is high else (low[rows], high[rows])
                for name, (low, high) in self.columns.items()
            },
        )

    def at(self, end: End) -> Self:
        """With every range taken at one end."""
        totals = self.high if end == "high" else self.low
        columns = {name: (ends[end == "high"],) * 2 for name, ends in self.columns.items()}
        return replace(self, low=totals, high=totals, columns=columns)

    def for_fitting(self, rule: Incomplete | str | None = None) -> Self:
        """One figure and one outcome for each row, or a refusal that says what to do."""
        ranges, empty = int((~self.is_complete).sum()), int(np.isnan(self.outcome).sum())
        if rule is not None and rule not in Incomplete:
            raise InputError(f"The rule for incomplete rows is one of: {', '.join(Incomplete)}.")
        if self.has_many_empty_outcomes:
            raise InputError(
                f"{self.outcome_name} is empty in {empty:,} of {len(self):,} rows, which is above "
                f"{MOST_EMPTY_OUTCOMES:.0%}. An empty outcome is not survival, and leaving those rows out inflates "
                "mortality. Fill them in from the death records, or use an outcome or years with full follow-up. For a "
                "cohort whose death records are complete, make it again with --deaths-known-until. `periop validate` "
                "gives the bounds."
            )
        if rule is None and (ranges or self.counts.insufficient_data):
            kinds = (
                (ranges, "a range, as an input is unknown"),
                (self.counts.insufficient_data, "no figure, for lack of data"),
            )
            found = ", and ".join(f"{rows_have(count)} {kind}" for count, kind in kinds if count)
            raise InputError(
                f"{found}. Name a rule: --incomplete complete leaves them out; --incomplete low or high takes each "
                "range at that end. `periop validate` shows what each rule does to the measures."
            )
        notes = [f"{rows_have(empty)} an empty outcome: left out."] if empty else []
        if ranges:
            fate = "left out" if rule == Incomplete.COMPLETE else f"taken at the {rule} end"
            notes.append(f"{rows_have(ranges)} a range: {fate}.")
        keep = ~np.isnan(self.outcome) & (self.is_complete | (rule != Incomplete.COMPLETE))
        if not keep.any():
            raise InputError(f"No row is left to fit. {' '.join(notes)}".strip())
        settled = self.at("high" if rule == Incomplete.HIGH else "low")
        return replace(settled if keep.all() else settled.where(keep), notes=(*self.notes, *notes))
