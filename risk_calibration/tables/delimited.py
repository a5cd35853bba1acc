"""Read CSV and its kin, every cell as text.

Polars parses the rows. It reports no line numbers, so `csv` finds the line of the header, and that of a fault.
"""

import csv
import io
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from risk_calibration.tables.coding import TEXT, by_cell, kinds_of, with_repeats_coded
from risk_calibration.tables.header import (
    HEADER_WITHIN,
    LINE,
    Fit,
    best_header,
    check_title,
    under_header,
    without_blank_rows,
)
from risk_scores.errors import InputError

_SEPARATORS = ",;\t|"
_TOP = 1 << 20


class _Header(NamedTuple):
    fit: Fit
    separator: str
    cells: list[str]
    last_line: int
    first_row: list[str]
    title: list[tuple[int, list[str]]]

    @property
    def named(self) -> int:
        """The columns up to the last that has a name."""
        return max(place for place, cell in enumerate(self.cells, 1) if cell.strip())

    @property
    def width(self) -> int:
        """Some programs end each row with a separator, but not the header."""
        return max(len(self.cells), min(len(self.first_row), len(self.cells) + 1))


def read_delimited(content: bytes, wanted: Collection[str]) -> pl.DataFrame:
    """`content` is in UTF-8."""
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    top = content[:_TOP].decode(errors="ignore")  # the cut may fall within a character
    headers = (header for separator in _SEPARATORS if (header := _header(top, separator, wanted)))
    if (header := max(headers, key=lambda each: each.fit, default=None)) is None:
        raise InputError("it is empty, or is not text")
    check_title(header.title, header.cells)
    above = "\n".join(top.split("\n", header.last_line)[: header.last_line])
    content = content[len(above.encode()) + 1 :]
    if f"{header.separator} " in above:
        content = content.replace(f'{header.separator} "'.encode(), f'{header.separator}"'.encode())
    rows = pl.scan_csv(
        content,
        has_header=False,
        separator=header.separator,
        schema={f"cell_{place}": pl.String for place in range(header.width)},
        missing_columns="insert",
    )
    try:
        cells = with_repeats_coded(rows)
    except pl.exceptions.PolarsError:
        _check_rows(content, header)
        raise InputError("a cell holds a quotation mark, and is not itself in quotation marks") from None
    body = without_blank_rows(cells.with_columns(_lines(cells, content, header.last_line + 1)))
    if _may_be_ragged(body, len(cells), content, header):
        _check_rows(content, header)
    return under_header(body, header.cells, wanted)


def _header(top: str, separator: str, wanted: Collection[str]) -> _Header | None:
    reader = csv.reader(io.StringIO(top, newline="\n"), delimiter=separator, skipinitialspace=True)
    rows: list[tuple[list[str], int]] = []
    with suppress(csv.Error):  # the separator may be the wrong one; a real fault is found with the rows
        rows.extend((cells, reader.line_num) for cells in islice(reader, HEADER_WITHIN))
    if (fit := best_header((cells for cells, _ in rows), wanted)) is None:
        return None
    first_row = next((cells for cells, _ in rows[fit.row + 1 :] if any(map(str.strip, cells))), [])
    return _Header(fit, separator, *rows[fit.row], first_row, [(line, cells) for cells, line in rows[: fit.row]])


def _within_cells(cells: pl.DataFrame, content: bytes, character: str) -> pl.Series:
    """How often each row's cells hold a character that only quotation marks let them hold."""
    counts = pl.zeros(len(cells), pl.UInt32, eager=True)
    for column in cells.select(TEXT) if b'"' in content else ():
        if (kinds := kinds_of(column)).str.contains(character, literal=True).any():
            counts += by_cell(column, kinds.str.count_matches(character, literal=True)).fill_null(0)
    return counts


def _lines(cells: pl.DataFrame, content: bytes, first: int) -> pl.Expr:
    lines = pl.int_range(first, first + pl.len(), dtype=pl.UInt32)
    if b'"' in content and _count(content, "\n") - content.endswith(b"\n") >= len(cells):
        lines += _within_cells(cells, content, "\n").cum_sum().shift(fill_value=0)
    return lines.alias(LINE)


def _may_be_ragged(body: pl.DataFrame, with_blank_rows: int, content: bytes, header: _Header) -> bool:
    """Polars fills a short row with nulls. One cell too few shifts the rest, so that must not pass."""
    if header.width > len(header.cells) and body.to_series(header.width - 1).count():
        return True
    if not body.to_series(header.named - 1).null_count():
        return False
    separators = _count(content, header.separator) - _within_cells(body, content, header.separator).sum()
    return with_blank_rows > len(body) or separators != len(body) * (header.width - 1)


def _count(content: bytes, character: str) -> int:
    """Many times as fast as `bytes.count`. In pieces that stay in the processor's cache."""
    pieces = np.array_split(np.frombuffer(content, np.uint8), len(content) // _TOP + 1)
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)


def _check_rows(content: bytes, header: _Header) -> None:
    reader = csv.reader(map(bytes.decode, io.BytesIO(content)), delimiter=header.separator, strict=True)
    line = header.last_line + 1
    try:
        for cells in reader:
            is_too_long = len(cells) > header.width or any(map(str.strip, cells[len(header.cells) :]))
            if is_too_long or (len(cells) < header.named and any(map(str.strip, cells))):
                raise InputError(
                    f"line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, and the header has {len(header.cells)}"
                )
            line = header.last_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has a quotation mark or a line end out of place ({error})") from None
