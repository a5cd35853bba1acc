"""From a file or a frame to a Polars frame."""

import gzip
import os
import re
import zlib
from pathlib import Path
from typing import Any

import polars as pl

from risk_calibration.files import MOST_TABLE_BYTES, check_size, decoded
from risk_calibration.tables.coding import TEXT, as_text
from risk_calibration.tables.delimited import read_delimited
from risk_calibration.tables.header import LINE, name_and_unit, place_of, plain_name
from risk_scores.errors import InputError

type Source = Any
"""A table's file, or a Polars or pandas frame."""

_TEXT = (".csv", ".tsv", ".txt", ".tab")
_TOTAL = re.compile(r"(?i)\s*(?:(?:grand )?totals?|sum)\s*:?\s*")


def read_table(path: str | os.PathLike[str], *wanted: str, sheet: str | None = None) -> pl.DataFrame:
    """Read a table, whose header is the row that holds the most of the wanted columns.

    The cells of a CSV file or a workbook come as text, beside their line in the column `LINE`. Only empty rows
    are left out.
    """
    frame = _from_file(path, wanted, sheet)
    return as_text(frame) if LINE in frame.columns else frame


def _from_file(path: str | os.PathLike[str], wanted: tuple[str, ...], sheet: str | None) -> pl.DataFrame:
    try:
        frame = _read(Path(path), wanted, sheet)
    except InputError as error:
        raise InputError(f"{path} cannot be read: {str(error).removesuffix('.')}.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    first_cell = next((cell for row in frame.tail(1).rows() for cell in row if cell), None)
    if isinstance(first_cell, str) and _TOTAL.fullmatch(first_cell):
        raise InputError(f"{place_of(frame, len(frame) - 1)} is a row of totals, not a patient. Take it out.")
    _check_units_row(frame, wanted)
    return frame


def _check_units_row(frame: pl.DataFrame, wanted: tuple[str, ...]) -> None:
    """Units are refused as values. Where no input has one, the row has dashes, as if for an unknown patient."""
    names = set(map(plain_name, wanted))
    columns = [column.alias("") for column in frame.select(TEXT) if name_and_unit(column.name)[0] in names]
    if len(frame) < 2 or {each[0] for each in columns} - {None, ""} != {"-"}:
        return
    if not any((each.slice(1) == "-").any() for each in columns):
        raise InputError(
            f"{place_of(frame, 0)} looks like a row of units, not a patient: it alone has dashes. Take it out, or "
            "leave its unknown cells empty."
        )


def as_frame(table: Source, *wanted: str, sheet: str | None = None) -> pl.DataFrame:
    """As `read_table`, and also from a frame. A CSV file's text stays coded where it repeats, which is faster."""
    if isinstance(table, str | os.PathLike):
        return _from_file(table, wanted, sheet)
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    if not is_pandas(table):
        raise InputError(f"A table is a file, or a pandas or Polars frame, not a {type(table).__name__}.")
    if not table.columns.is_unique:
        raise InputError("The frame has two columns of one name.")
    return pl.DataFrame([_from_pandas(str(name), column) for name, column in table.items()])


def is_pandas(table: Source) -> bool:
    return type(table).__module__.partition(".")[0] == "pandas" and hasattr(table, "columns")


def _from_pandas(name: str, column: Any) -> pl.Series:
    """Without Arrow, which pandas does not bring, and which refuses a column that mixes 3 with "III"."""
    if column.dtype != "str" and (values := column.to_numpy()).dtype.kind in "biuf":
        return pl.Series(name, values, nan_to_null=True)
    places, texts = column.astype("string").factorize()
    return pl.Series([*texts.to_numpy(object), None], dtype=pl.String).gather(places).alias(name)  # -1 is empty


def _read(path: Path, wanted: tuple[str, ...], sheet: str | None) -> pl.DataFrame:
    name = path.name.lower()
    if name.endswith(".parquet"):
        with path.open("rb") as file:
            try:
                return pl.read_parquet(file).drop(LINE, strict=False)
            except pl.exceptions.PolarsError:
                raise InputError("it is not a Parquet file, or is damaged") from None
    if name.endswith(".xlsx"):
        from risk_calibration.tables.workbooks import read_workbook

        return read_workbook(_content(path), wanted, sheet)
    if name.removesuffix(".gz").endswith(_TEXT):
        return read_delimited(decoded(_content(path)).encode(), wanted)
    raise InputError("a table's name ends in .csv, .tsv, either with .gz, .xlsx or .parquet")


def _content(path: Path) -> bytes:
    check_size(path.stat().st_size)
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        content = file.read(MOST_TABLE_BYTES + 1)
    check_size(len(content))
    return content
