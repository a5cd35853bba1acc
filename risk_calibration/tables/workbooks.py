"""Read and write Excel workbooks."""

import io
import zipfile
from collections.abc import Collection
from pathlib import Path

import fastexcel
import polars as pl

from risk_calibration.files import check_size
from risk_calibration.tables.header import (
    HEADER_WITHIN,
    LINE,
    best_header,
    check_title,
    under_header,
    without_blank_rows,
)
from risk_scores.errors import InputError, unknown_name

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767


def read_workbook(content: bytes, wanted: Collection[str], sheet: str | None) -> pl.DataFrame:
    """The sheet that holds the wanted columns, every cell as text."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(part.file_size for part in archive.infolist()))
        book = fastexcel.read_excel(content)
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown_name("sheet", sheet, book.sheet_names)
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in ([sheet] if sheet else book.sheet_names)
        }
    except fastexcel.FastExcelError, zipfile.BadZipFile:
        raise InputError("it is not an Excel workbook, or is damaged, or has a password") from None
    fits = {
        name: fit for name, cells in sheets.items() if (fit := best_header(cells.head(HEADER_WITHIN).rows(), wanted))
    }
    if not fits:
        raise InputError("it is empty")
    best = max(fit[:2] for fit in fits.values())
    name, *others = (name for name, fit in fits.items() if fit[:2] == best)
    if others and (fits[name].wanted_names or not wanted):
        raise InputError(f"the sheets {name!r} and {others[0]!r} both hold the columns. Name one with --sheet")
    cells, row = sheets[name], fits[name].row
    check_title(enumerate(cells.head(row).rows(), 1), cells.row(row))
    body = cells.with_columns(pl.int_range(1, pl.len() + 1, dtype=pl.UInt32).alias(LINE)).slice(row + 1)
    return under_header(without_blank_rows(body), cells.row(row), wanted)


def write_workbook(frame: pl.DataFrame, path: Path) -> None:
    """Text is written as text, whatever it starts with."""
    import xlsxwriter

    longest = max((column.str.len_chars().max() or 0 for column in frame.select(pl.col(pl.String))), default=0)
    if frame.height > _MOST_ROWS or frame.width > _MOST_COLUMNS or longest > _LONGEST_TEXT:  # type: ignore[operator]
        raise InputError(
            f"A workbook holds at most {_MOST_ROWS:,} rows, {_MOST_COLUMNS:,} columns and {_LONGEST_TEXT:,} "
            "characters in a cell. Write .csv or .parquet."
        )
    cells = frame.with_columns(pl.selectors.temporal().cast(pl.String), pl.selectors.float().fill_nan(None))
    with xlsxwriter.Workbook(path, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(cells.columns):
            sheet.set_column(place, place, max(len(name) + 2, 11))
        sheet.write_row(0, 0, cells.columns, book.add_format({"bold": True}))
        for place, row in enumerate(cells.iter_rows(), 1):
            sheet.write_row(place, 0, row)
