"""Write a table, whole or not at all, in the format that its name says."""

import io
import os
import re
from functools import partial
from pathlib import Path

import polars as pl

from risk_calibration.files import STARTS_A_FORMULA, written_whole
from risk_calibration.tables.coding import as_text, by_cell, kinds_of
from risk_calibration.tables.distinct import decimal_mark
from risk_calibration.tables.header import LINE, is_blank
from risk_calibration.tables.threads import in_threads
from risk_scores.errors import InputError

_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx", ".parquet")
_FORMULA = f"^[{re.escape(''.join(STARTS_A_FORMULA))}]"
_NEGATIVE_NUMBER = r"^-\d+([.,]\d+)?([eE][+-]?\d+)?$"
_SAMPLED = 200
_EXACT_DIGITS = 15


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
            _sink_parquet(frame, scratch)
        elif ending == ".xlsx":
            from risk_calibration.tables.workbooks import write_workbook

            write_workbook(frame.collect(), scratch)
        else:
            _without_formulas(frame).sink_csv(
                scratch,
                separator="\t" if ending.startswith(".tsv") else ",",
                compression="gzip" if ending.endswith(".gz") else "uncompressed",
            )


def _sink_parquet(frame: pl.LazyFrame, path: Path) -> None:
    """Coded text is written from its codes, which is three times as fast, and declared as the plain text that it is."""
    empty = io.BytesIO()
    as_text(frame.clear().collect()).write_parquet(empty)
    frame.sink_parquet(path, compression_level=1, statistics=False, metadata=pl.read_parquet_metadata(empty.getvalue()))


def with_number_types(frame: pl.DataFrame) -> pl.DataFrame:
    """Turn a column of text into numbers where no digit is lost, so that "007" and "250.10" stay as they are."""
    return pl.DataFrame(list(in_threads(partial(_typed, frame), frame)))


def _typed(frame: pl.DataFrame, column: pl.Series) -> pl.Series:
    if column.dtype == pl.Enum and is_blank(kinds_of(column)).any():  # perhaps only in rows that were left out
        column = column.cast(pl.String)
    if (texts := kinds_of(column)).dtype != pl.String or _as_numbers(texts.head(_SAMPLED)) is None:
        return column
    if (numbers := _as_numbers(texts)) is None or not numbers.count():
        return column
    if not numbers.dtype.is_integer() and decimal_mark(texts, frame) == ",":  # where "1.234" is over a thousand
        return column
    return by_cell(column, numbers).alias(column.name)


def _as_numbers(texts: pl.Series) -> pl.Series | None:
    for kind, are_the_same in ((pl.Int64, _are_same_integers), (pl.Float64, _are_same_decimals)):
        if are_the_same(texts, numbers := texts.cast(kind, strict=False)):
            return numbers
    return None


def _are_same_integers(texts: pl.Series, numbers: pl.Series) -> bool:
    """A leading zero or a plus sign makes the text longer than its number needs."""
    longest = texts.str.len_bytes().max()
    if numbers.null_count() > texts.null_count() or not isinstance(longest, int):
        return longest is None
    return longest == 1 or (longest <= _EXACT_DIGITS and not texts.str.contains(r"^(?:\+|-0|0.)").any())


def _are_same_decimals(texts: pl.Series, numbers: pl.Series) -> bool:
    written = numbers.cast(pl.String).str.strip_suffix(".0")
    is_exact = bool(numbers.abs().lt(10**_EXACT_DIGITS).all())
    return is_exact and written.equals(texts.str.strip_suffix(".0"))


def _without_formulas(frame: pl.LazyFrame) -> pl.LazyFrame:
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NEGATIVE_NUMBER)
    guarded = frame.with_columns(
        pl.when(is_formula).then("'" + text).otherwise(text).name.keep(),
        pl.selectors.duration().dt.to_string(),
    )
    return guarded.rename(lambda name: f"'{name}" if name.startswith(STARTS_A_FORMULA) else name)
