"""Scored rows with their outcomes: what validating, updating and comparing work on."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from risk_calibration.solver import Floats, Indices, Mask
from risk_calibration.tables import Layout, Scored, Source, as_frame, labels, outcomes, score_rows, years
from risk_calibration.tables.arrays import log_odds
from risk_calibration.tables.header import column_named, place_of, printable
from risk_scores.assessment import Status
from risk_scores.declaration import Score
from risk_scores.design import INTERCEPT, LOG_SCORE, Design, design_of
from risk_scores.equations import LogScore
from risk_scores.errors import InputError
from risk_scores.published import score_named
from risk_scores.terms import Table

__all__ = [
    "MOST_EMPTY_OUTCOMES",
    "Counts",
    "End",
    "Incomplete",
    "Layout",
    "Sample",
    "read_sample",
    "sample_from_design",
]

MOST_EMPTY_OUTCOMES = 0.05
NO_LABEL = "(empty)"

type End = Literal["low", "high"]
"""Of a row's range of risk."""

type _Ends = tuple[NDArray[Any], NDArray[Any]]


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

    columns: Mapping[str, _Ends]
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

    def design(self, end: End = "low") -> Floats:
        matrix = np.ones((len(self), len(self.terms)), order="F")
        for place, ends in enumerate(self.columns.values(), 1):
            matrix[:, place] = ends[end == "high"]
        return matrix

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
            found = ", and ".join(f"{_have(count)} {kind}" for count, kind in kinds if count)
            raise InputError(
                f"{found}. Name a rule: --incomplete complete leaves them out; --incomplete low or high takes each "
                "range at that end. `periop validate` shows what each rule does to the measures."
            )
        notes = [f"{_have(empty)} an empty outcome: left out."] if empty else []
        if ranges:
            fate = "left out" if rule == Incomplete.COMPLETE else f"taken at the {rule} end"
            notes.append(f"{_have(ranges)} a range: {fate}.")
        keep = ~np.isnan(self.outcome) & (self.is_complete | (rule != Incomplete.COMPLETE))
        if not keep.any():
            raise InputError(f"No row is left to fit. {' '.join(notes)}".strip())
        settled = self.at("high" if rule == Incomplete.HIGH else "low")
        return replace(settled if keep.all() else settled.where(keep), notes=(*self.notes, *notes))


def _have(rows: int) -> str:
    return "1 row has" if rows == 1 else f"{rows:,} rows have"


def read_sample(
    table: Source,
    score: Score | str,
    outcome: str,
    *,
    layout: Layout | None = None,
    death: str | None = None,
    year: str | None = None,
    centre: str | None = None,
    subgroup: str | None = None,
    by: Iterable[str] = (),
) -> Sample:
    """Score a file or a frame, and read its outcome and groups. `death` is the value that means death, where that
    is not plain. `year` may be a column of dates."""
    score = score_named(score) if isinstance(score, str) else score
    layout = layout or Layout()
    grouping = {name: name for name in by}
    grouping |= {role: name for role, name in (("year", year), ("centre", centre), ("subgroup", subgroup)) if name}
    frame = as_frame(table, *layout.wanted(score), outcome, *grouping.values(), sheet=layout.sheet)
    died = outcomes(frame, outcome, death)
    scored = score_rows(score, frame, layout)
    rows = np.flatnonzero(~np.isnan(scored.low))
    notes = tuple(_notes(scored))
    if not rows.size:
        raise InputError(f"No row of the table has a figure for {score.id}. {' '.join(notes)}".strip())

    design = design_of(score)
    low, high = (scored.study_high, scored.study_low) if score.low_is_bad else (scored.study_low, scored.study_high)
    columns, coefficients = _columns(design, scored, low, high)
    is_excluded, ranges = int(scored.is_excluded.sum()), int((scored.study_low < scored.study_high).sum())
    sample = Sample(
        score=score,
        outcome_name=printable(column_named(frame, outcome)),
        outcome=died,
        low=low,
        high=high,
        groups={
            role: _years(frame, name, rows) if role == "year" else _labels(frame, name)
            for role, name in grouping.items()
        },
        rows=np.arange(len(frame)),
        counts=Counts(
            rows=len(frame),
            complete=len(rows) - ranges,
            range=ranges,
            insufficient_data=len(frame) - len(rows) - is_excluded,
            not_applicable=is_excluded,
            empty_outcome=int(np.isnan(died[rows]).sum()),
            taken_as_normal=int((scored.study_high < scored.high).sum()),
        ),
        notes=notes,
        columns=columns,
        coefficients=np.array(coefficients) if design.is_published else None,
    )
    return sample if len(rows) == len(frame) else sample.where(rows)


def sample_from_design(
    columns: Mapping[str, ArrayLike],
    outcome: ArrayLike,
    coefficients: Mapping[str, float],
    groups: Mapping[str, ArrayLike] | None = None,
) -> Sample:
    """For any logistic model: its predictors by name, and a coefficient for each and for `intercept`."""
    if set(coefficients) != {INTERCEPT, *columns}:
        raise InputError(f"Give a coefficient for each of: {', '.join((INTERCEPT, *columns))}.")
    arrays = {name: np.asarray(values, float) for name, values in columns.items()}
    grouped = {name: np.asarray(values, int if name == "year" else str) for name, values in (groups or {}).items()}
    died = outcomes(pl.DataFrame({"outcome": np.asarray(outcome)}), "outcome")
    if odd := next((name for name, values in (arrays | grouped).items() if values.shape != died.shape), None):
        raise InputError(f"{odd} must have one value for each outcome.")
    if odd := next((name for name, values in arrays.items() if not np.isfinite(values).all()), None):
        raise InputError(f"{odd} has a value that is not a number.")
    logit = sum(
        (coefficients[name] * values for name, values in arrays.items()),
        np.full(len(died), float(coefficients[INTERCEPT])),
    )
    return Sample(
        score=None,
        outcome_name="the outcome",
        outcome=died,
        low=logit,
        high=logit,
        groups=grouped,
        rows=np.arange(len(died)),
        counts=Counts(len(died), len(died), 0, 0, 0, int(np.isnan(died).sum()), 0),
        columns={name: (values, values) for name, values in arrays.items()},
        coefficients=np.array([coefficients[name] for name in (INTERCEPT, *columns)], float),
    )


def _columns(design: Design, scored: Scored, low: Floats, high: Floats) -> tuple[dict[str, _Ends], list[float]]:
    equation = design.equation
    if isinstance(equation, LogScore):
        return {LOG_SCORE: (np.log(low + equation.shift), np.log(high + equation.shift))}, [
            equation.intercept,
            equation.slope,
        ]
    if scored.patients is None:
        return {"points": (low, high)}, [equation.intercept, equation.slope]
    columns: dict[str, _Ends] = {}
    for column in design.columns:
        assert column.term
        ends = scored.patients.ends(column.term)
        one: NDArray[Any] = ends.low
        other: NDArray[Any] = ends.high
        if isinstance(column.term, Table):
            is_own = np.array([any(case is own for own in column.cases) for case in column.term.cases])
            one, other = is_own[one.astype(np.intp)], is_own[other.astype(np.intp)]
        pair = (one[ends.codes],) * 2 if (one == other).all() else (one[ends.codes], other[ends.codes])
        columns[column.name] = pair[::-1] if design.score.low_is_bad else pair
    return columns, list(design.coefficients.values())


def _years(frame: pl.DataFrame, column: str, needed: Indices) -> NDArray[np.int64]:
    values = years(frame, column)
    if (empty := needed[np.isnan(values[needed])]).size:
        raise InputError(f"{place_of(frame, int(empty[0]))}, column {printable(column)}: the year is empty.")
    return np.nan_to_num(values).astype(np.int64)


def _labels(frame: pl.DataFrame, column: str) -> NDArray[np.str_]:
    cells = labels(frame, column).fill_null(NO_LABEL)
    kinds = cells.unique()
    places: Indices = cells.cast(pl.Enum(kinds)).to_physical().to_numpy()
    return np.array(kinds.to_list(), np.str_)[places]


def _notes(scored: Scored) -> Iterator[str]:
    if scored.reasons:
        left_out = pl.DataFrame([scored.status, scored.reason]).drop_nulls().group_by(pl.all()).len()
        for status, reason, rows in left_out.sort("len", "reason", descending=True).rows():
            lack = "no figure, as the score does not apply" if status == Status.NOT_APPLICABLE else "no figure"
            yield f"{_have(rows)} {lack} ({printable(reason)})."
    if scored.score.normal_if_unmeasured and scored.patients:
        normal = int((scored.study_high < scored.high).sum())
        yield f"{scored.score.title} follows its own study: an unmeasured value is normal. {_have(normal)} such values."
