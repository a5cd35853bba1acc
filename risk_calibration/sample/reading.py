"""Make a sample from a table, or from a bare design matrix."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from risk_calibration.sample.rows import Counts, Ends, Sample
from risk_calibration.solver import Floats, Indices
from risk_calibration.tables import Layout, Scored, Source, as_frame, find_column, labels, outcomes, score_rows, years
from risk_calibration.tables.columns import distinct_labels
from risk_calibration.tables.header import column_named, place_of, printable
from risk_scores.declaration import Score
from risk_scores.design import INTERCEPT, LOG_SCORE, Design, design_of
from risk_scores.equations import LogScore
from risk_scores.errors import InputError
from risk_scores.published import score_named
from risk_scores.terms import Table

NO_LABEL = "(empty)"
_FIRST_WEEK = "died_7d"
_MOST_SHOWN = 10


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
    scored, doubts = _of_its_population(score_rows(score, frame, layout), frame)
    rows = np.flatnonzero(~np.isnan(scored.low))
    notes = (*scored.notes(), *doubts, *(_taken_as_survival(frame, outcome, died) if death else ()))
    if not rows.size:
        raise InputError(f"No row of the table has a figure for {score.id}. {' '.join(notes)}".strip())

    design = design_of(score)
    low, high = (scored.study_high, scored.low) if score.low_is_bad else (scored.low, scored.study_high)
    columns, coefficients = _columns(design, scored, low, high)
    is_excluded, ranges = int(scored.is_excluded.sum()), int((scored.low < scored.study_high).sum())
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


def _columns(design: Design, scored: Scored, low: Floats, high: Floats) -> tuple[dict[str, Ends], list[float]]:
    equation = design.equation
    if isinstance(equation, LogScore):
        return {LOG_SCORE: (np.log(low + equation.shift), np.log(high + equation.shift))}, [
            equation.intercept,
            equation.slope,
        ]
    if scored.patients is None:
        return {"points": (low, high)}, [equation.intercept, equation.slope]
    columns: dict[str, Ends] = {}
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


def _taken_as_survival(frame: pl.DataFrame, outcome: str, died: Floats) -> list[str]:
    """Where several values do, one may be a code for "not known", such as 9."""
    values = labels(frame, outcome).alias("").filter(died == 0).unique().sort()
    shown = ", ".join(map(printable, values.head(_MOST_SHOWN))) + " and others" * (len(values) > _MOST_SHOWN)
    return [f"These outcomes all count as survival: {shown}. Empty any that means unknown."] if len(values) > 1 else []


def _years(frame: pl.DataFrame, column: str, needed: Indices) -> NDArray[np.int64]:
    values = years(frame, column)
    if (empty := needed[np.isnan(values[needed])]).size:
        raise InputError(f"{place_of(frame, int(empty[0]))}, column {printable(column)}: the year is empty.")
    return np.nan_to_num(values).astype(np.int64)


def _labels(frame: pl.DataFrame, column: str) -> NDArray[np.str_]:
    cells = distinct_labels(frame, column)
    return np.array(cells.texts.fill_null(NO_LABEL).to_list(), np.str_).take(cells.codes)


def _of_its_population(scored: Scored, frame: pl.DataFrame) -> tuple[Scored, list[str]]:
    if not scored.score.if_alive_at_one_week:
        return scored, []
    if find_column(frame, _FIRST_WEEK):
        return scored.withholding([("the patient died in the first week", outcomes(frame, _FIRST_WEEK) == 1)]), []
    return scored, [
        f"{scored.score.title} is for those alive at one week. The table has no column {_FIRST_WEEK}, so it is taken "
        "to hold no others."
    ]
