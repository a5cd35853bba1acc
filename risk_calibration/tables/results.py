"""A table with a score's results beside the columns that it came with."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from risk_calibration.cells import RESULT_COLUMNS
from risk_calibration.files import check_output
from risk_calibration.solver import Floats, expit
from risk_calibration.tables.arrays import log_odds
from risk_calibration.tables.coding import as_text, with_repeats_coded
from risk_calibration.tables.columns import labels
from risk_calibration.tables.header import LINE, column_named, free_name, plain_name
from risk_calibration.tables.inputs import Layout
from risk_calibration.tables.reading import Source, as_frame, is_pandas
from risk_calibration.tables.scored import Scored, is_recorded, rows_have, score_rows
from risk_calibration.tables.writing import check_table_name, with_number_types, write_table
from risk_scores.declaration import Score
from risk_scores.errors import InputError
from risk_scores.published import score_named

if TYPE_CHECKING:
    from risk_scores.local import Update

RESULT_SCHEMA = pl.Schema(
    zip(RESULT_COLUMNS, (pl.String, pl.Int64, pl.Int64, pl.Float64, pl.Float64, pl.String), strict=True)
)

_FURTHER = tuple(
    f"{kind}_{end}"
    for kind in ("study_points", "study_risk", "local_risk", "local_study_risk")
    for end in ("low", "high")
)


class Summary(NamedTuple):
    score: str
    rows: int
    statuses: dict[str, int]
    missing: dict[str, int]
    """The rows whose range hangs on each input, the commonest first."""

    notes: list[str]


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
    coded = with_repeats_coded(frame)
    results = _results(score_rows(score, coded, layout), coded, layout, update, subgroup)
    results = as_text(pl.DataFrame(results)).get_columns()
    if not is_pandas(table):
        return _beside(as_text(frame) if LINE in frame.columns else frame, results)
    kept = _making_room(frame)
    original = table.loc[:, [str(name) in kept for name in table.columns]]
    renamed = original.rename(columns={old: new for old, new in kept.items() if old != new})
    return renamed.assign(**{column.name: column.to_numpy() for column in results})


def score_file(score: Score, path: Path, out: Path, layout: Layout, *, update: Update | None, subgroup: str) -> Summary:
    check_output(out, path)
    has_types = check_table_name(out) in (".parquet", ".xlsx")
    frame = as_frame(path, *layout.wanted(score), sheet=layout.sheet)
    if frame.is_empty():
        raise InputError(f"{path} has no rows under its header.")
    coded = with_repeats_coded(frame)
    scored = score_rows(score, coded, layout)
    kept = with_number_types(coded) if has_types and LINE in frame.columns else frame
    table = _beside(kept, _results(scored, coded, layout, update, subgroup))
    write_table(table, out)
    notes = list(scored.notes())
    if update and (without := table["local_risk_low"].null_count() - int(np.isnan(scored.low).sum())):
        notes.append(f"{rows_have(without)} no local risk: the update holds only for {', '.join(update.subgroups)}.")
    return Summary(score.id, len(table), scored.statuses(), scored.stakes.rows_by_input(scored.is_range), notes)


def _beside(frame: pl.DataFrame, results: list[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame([frame[old].alias(new) for old, new in _making_room(frame).items()]).with_columns(results)


def _making_room(frame: pl.DataFrame) -> dict[str, str]:
    """The columns that stay, and their names. Earlier results give way; a user's own `status` is renamed."""
    names = [name for name in frame.columns if name != LINE]
    ours = {*RESULT_COLUMNS, *_FURTHER}
    if set(RESULT_COLUMNS) <= set(map(plain_name, names)):
        return {name: name for name in names if plain_name(name) not in ours}
    return {name: free_name(f"{name}_original", names) if plain_name(name) in ours else name for name in names}


def _results(
    scored: Scored, frame: pl.DataFrame, layout: Layout, update: Update | None, subgroup: str
) -> list[pl.Series]:
    score, nothing = scored.score, np.full(len(frame), np.nan)
    results = [
        scored.status,
        *_points("points", *((scored.low, scored.high) if score.has_points else (nothing, nothing))),
        *_pair("risk", *_risks(score, scored.low, scored.high)),
        scored.missing,
    ]
    if scored.takes_unmeasured_as_normal:
        results += _points("study_points", scored.low, scored.study_high)
        results += _pair("study_risk", *_risks(score, scored.low, scored.study_high))
    if update:
        results += _local_risks(scored, update, frame, layout, subgroup)
    if is_recorded(frame):
        results.append(pl.repeat(score.id, len(frame), eager=True).alias(column_named(frame, "score")))
        results.append(scored.reason.alias(column_named(frame, "reason")))
    return results


def _risks(score: Score, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest. NaN where there is no equation."""
    if score.equation is None:
        return np.full(len(low), np.nan), np.full(len(low), np.nan)
    with np.errstate(invalid="ignore"):
        one, other = (expit(log_odds(score.equation, total)) for total in (low, high))
    return np.minimum(one, other), np.maximum(one, other)


def _local_risks(
    scored: Scored, update: Update, frame: pl.DataFrame, layout: Layout, subgroup: str
) -> tuple[pl.Series, ...]:
    """Empty in a row for whose subgroup the update does not hold."""
    ends = np.full((4, len(frame)), np.nan)
    kinds = labels(frame, subgroup).fill_null("") if update.subgroups else pl.repeat("", len(frame), eager=True)
    for name in update.subgroups or (None,):
        model = update.model(scored.score, name)
        if layout.points and not model.has_points:
            raise InputError("An update weighs each factor anew, so it needs the factors' columns and not --points.")
        rows = kinds.is_in([kind for kind in kinds.unique() if not name or update.subgroup_of(kind) == name]).to_numpy()
        local = score_rows(model, frame.filter(rows), layout)
        ends[:, rows] = *_risks(model, local.low, local.high), *_risks(model, local.low, local.study_high)
    ends[:, np.isnan(scored.low)] = np.nan
    as_studied = _pair("local_study_risk", *ends[2:]) if scored.takes_unmeasured_as_normal else ()
    return *_pair("local_risk", *ends[:2]), *as_studied


def _points(name: str, low: Floats, high: Floats) -> list[pl.Series]:
    return [each.cast(pl.Int64) for each in _pair(name, low, high)]


def _pair(name: str, low: Floats, high: Floats) -> tuple[pl.Series, pl.Series]:
    return pl.Series(f"{name}_low", low, nan_to_null=True), pl.Series(f"{name}_high", high, nan_to_null=True)
