"""Write a table, whole or not at all, in the format that its name says."""

import os
import re
from pathlib import Path

import polars as pl

from risk_calibration.files import STARTS_A_FORMULA, written_whole
from risk_calibration.tables.header import LINE
from risk_scores.errors import InputError

_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx", ".parquet")
_FORMULA = f"^[{re.escape(''.join(STARTS_A_FORMULA))}]"
_NEGATIVE_NUMBER = r"^-\d+([.,]\d+)?([eE][+-]?\d+)?$"


def check_table_name(path: Path) -> str:
    """The ending that picks the format."""
    if ending := next((each for each in _ENDINGS if path.name.lower().endswith(each)), None):
        return ending
    raise InputError(f"{path}: the name of a table must end in one of {', '.join(_ENDINGS)}.")


def write_table(table: pl.DataFrame | pl.LazyFrame, path: str | os.PathLike[str]) -> None:
    """A lazy frame is streamed, except to a workbook. Text never becomes a formula."""
    ending = check_table_name(path := Path(path))
    frame = table.lazy().drop(LINE, strict=False)
    if ending != ".parquet":
        if nested := next(
            (name for name, kind in frame.collect_schema().items() if kind.is_nested() or kind == pl.Binary), None
        ):
            raise InputError(f"The column {nested!r} holds lists or bytes, which only a .parquet file can.")
        frame = frame.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))
    with written_whole(path) as scratch:
        if ending == ".parquet":
            frame.sink_parquet(scratch)
        elif ending == ".xlsx":
            from risk_calibration.tables.workbooks import write_workbook

            write_workbook(frame.collect(), scratch)
        else:
            _without_formulas(frame).sink_csv(
                scratch,
                separator="\t" if ending.startswith(".tsv") else ",",
                compression="gzip" if ending.endswith(".gz") else "uncompressed",
            )


def _without_formulas(frame: pl.LazyFrame) -> pl.LazyFrame:
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    guarded = frame.with_columns(
        pl.when(is_formula).then("'" + text).otherwise(text).name.keep(),
        pl.selectors.duration().dt.to_string(),
    )
    return guarded.rename(lambda name: f"'{name}" if name.startswith(STARTS_A_FORMULA) else name)
