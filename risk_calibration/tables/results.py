"""A table with a score's results beside the columns that it came with."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from risk_calibration.cells import RESULT_COLUMNS
from risk_calibration.solver import Floats, expit
from risk_calibration.tables.arrays import log_odds
from risk_calibration.tables.columns import labels
from risk_calibration.tables.header import LINE, column_named, free_name, plain_name
from risk_calibration.tables.inputs import Layout
from risk_calibration.tables.reading import Source, as_frame, is_pandas
from risk_calibration.tables.scored import Scored, is_recorded, score_rows
from risk_scores.declaration import Score
from risk_scores.errors import InputError
from risk_scores.local import Update
from risk_scores.published import score_named

RESULT_SCHEMA = pl.Schema(zip(RESULT_COLUMNS, (pl.String, *4 * [pl.Float64], pl.String), strict=True))

_FURTHER = tuple(
    f"{kind}_{end}"
    for kind in ("study_points", "study_risk", "local_risk", "local_study_risk")
    for end in ("low", "high")
)


def score_table(
    score: Score | str,
    table: Source,
    layout: Layout | None = None,
    *,
    update: Update | None = None,
    subgroup: str = "subgroup",
) -> Any:
    """Score each row of a file, or of a Polars or pandas frame. A pandas frame gives a pandas frame, with its index.

    An empty cell is unknown, and may make the result a range. `update` adds the local risk; if it holds for some
    subgroups only, the column `subgroup` tells them apart. Raises `InputError` for a cell that cannot be read,
    or a column that is absent.
    """
    score = score_named(score) if isinstance(score, str) else score
    layout = layout or Layout()
    frame = as_frame(table, *layout.wanted(score), sheet=layout.sheet)
    scored = score_rows(score, frame, layout)
    local = update and local_risks(scored, update, frame, layout, subgroup)
    result = with_results(frame, scored, local or ())
    if not is_pandas(table):
        return result
    kept, added = _making_room(frame, scored, [each.name for each in local or ()]), {}
    original = table.loc[:, [str(name) in kept for name in table.columns]]
    original = original.rename(columns={old: new for old, new in kept.items() if old != new})
    for column in result:
        if column.name not in kept.values() or (is_recorded(frame) and column.name in ("score", "reason")):
            added[column.name] = column.to_numpy()
    return original.assign(**added)


def with_results(frame: pl.DataFrame, scored: Scored, further: tuple[pl.Series, ...] = ()) -> pl.DataFrame:
    kept = _making_room(frame, scored, [each.name for each in further])
    if is_recorded(frame):
        frame = frame.with_columns(
            pl.lit(scored.score.id).alias(column_named(frame, "score")),
            scored.reason.alias(column_named(frame, "reason")),
        )
    return frame.select(pl.Series(new, frame[old]) for old, new in kept.items()).hstack([*_results(scored), *further])


def _making_room(frame: pl.DataFrame, scored: Scored, further: list[str]) -> dict[str, str]:
    """The columns that stay, and their names. Earlier results give way; a user's own `status` is renamed."""
    names = [name for name in frame.columns if name != LINE]
    ours = {*RESULT_COLUMNS, *_FURTHER}
    if set(RESULT_COLUMNS) <= set(map(plain_name, names)):
        return {name: name for name in names if plain_name(name) not in ours}
    return {name: free_name(f"{name}_original", names) if plain_name(name) in ours else name for name in names}


def _results(scored: Scored) -> Iterator[pl.Series]:
    score, nothing = scored.score, np.full(len(scored.low), np.nan)
    yield scored.status
    yield from _pair("points", *((scored.low, scored.high) if score.has_points else (nothing, nothing)))
    yield from _pair("risk", *risks(score, scored.low, scored.high))
    yield scored.missing
    if score.normal_if_unmeasured and scored.patients:
        yield from _pair("study_points", scored.study_low, scored.study_high)
        yield from _pair("study_risk", *risks(score, scored.study_low, scored.study_high))


def risks(score: Score, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest. NaN where there is no equation."""
    if score.equation is None:
        return np.full(len(low), np.nan), np.full(len(low), np.nan)
    with np.errstate(invalid="ignore"):
        one, other = (expit(log_odds(score.equation, total)) for total in (low, high))
    return np.minimum(one, other), np.maximum(one, other)


def local_risks(
    scored: Scored, update: Update, frame: pl.DataFrame, layout: Layout, subgroup: str
) -> tuple[pl.Series, ...]:
    """Empty in a row for whose subgroup the update does not hold."""
    ends = np.full((4, len(frame)), np.nan)
    kinds = labels(frame, subgroup).fill_null("") if update.subgroups else pl.repeat("", len(frame), eager=True)
    for name in update.subgroups or (None,):
        model = update.model(scored.score, name)
        if layout.points and not model.has_points:
            raise InputError("An update weighs each factor anew, so it needs the factors' columns and not --points.")
        rows = kinds.is_in([kind for kind in kinds.unique() if plain_name(kind) == plain_name(name or "")]).to_numpy()
        local = score_rows(model, frame.filter(rows), layout)
        ends[:, rows] = *risks(model, local.low, local.high), *risks(model, local.study_low, local.study_high)
    ends[:, np.isnan(scored.low)] = np.nan
    as_studied = _pair("local_study_risk", *ends[2:]) if scored.score.normal_if_unmeasured and scored.patients else ()
    return *_pair("local_risk", *ends[:2]), *as_studied


def _pair(name: str, low: Floats, high: Floats) -> tuple[pl.Series, pl.Series]:
    return pl.Series(f"{name}_low", low, nan_to_null=True), pl.Series(f"{name}_high", high, nan_to_null=True)
