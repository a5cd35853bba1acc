"""Read and write Excel workbooks."""

import io
import zipfile
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl

from risk_calibration.files import check_size
from risk_calibration.tables.coding import TEXT, kinds_of
from risk_calibration.tables.header import (
    HEADER_WITHIN,
    LINE,
    best_header,
    check_title,
    under_header,
    without_blank_rows,
)
from risk_calibration.tables.sheets import check_area, sheet_parts, with_faults_as_text
from risk_scores.errors import InputError, unknown_name

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767


def read_workbook(content: bytes, wanted: Collection[str], sheet: str | None) -> pl.DataFrame:
    """The sheet that holds the wanted columns, every cell as text."""
    try:
        sheets = _sheets(content, sheet)
    except fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, KeyError, ParseError:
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


def _sheets(content: bytes, only: str | None) -> dict[str, pl.DataFrame]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(sum(part.file_size for part in archive.infolist()))
        parts = sheet_parts(archive)
        if only is not None and only not in parts:
            raise unknown_name("sheet", only, parts)
        names = list(parts) if only is None else [only]
        mended = {parts[name]: xml for name in names if (xml := _mended(name, archive.read(parts[name])))}
        book = fastexcel.read_excel(_repacked(archive, mended) if mended else content)
    return {name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars() for name in names}


def _mended(name: str, xml: bytes) -> bytes | None:
    """None for a sheet that can be read as it is."""
    check_area(name, xml)
    return None if (mended := with_faults_as_text(xml)) == xml else mended


def _repacked(archive: zipfile.ZipFile, replaced: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for part in archive.namelist():
            copy.writestr(part, replaced.get(part) or archive.read(part))
    return content.getvalue()


def write_workbook(frame: pl.DataFrame, path: Path) -> None:
    """Text is written as text, whatever it starts with."""
    import xlsxwriter

    longest = max((kinds_of(column).str.len_chars().max() or 0 for column in frame.select(TEXT)), default=0)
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
