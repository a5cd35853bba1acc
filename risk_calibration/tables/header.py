"""Find a table's header, and its columns by name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import polars as pl

from risk_calibration.tables.coding import by_cell, kinds_of
from risk_scores.errors import InputError, unknown_name
from risk_scores.inputs import snake_case

LINE = "__line__"
"""The column that holds each row's line in its file."""

HEADER_WITHIN = 100
"""The rows at the top of a file in which the header is looked for."""

_FEWEST_CELLS = 3
_NUMBER = re.compile(r"\s*-?\d+(?:[.,]\d+)?\s*")
_WITH_UNIT = re.compile(r"(?P<name>[^(\[]+)[(\[](?P<unit>.+)[)\]]\s*")


class Fit(NamedTuple):
    """How well a row would do as the header. The greater is the better."""

    wanted_names: int
    has_several_cells: bool
    earliness: int

    @property
    def row(self) -> int:
        return -self.earliness


def plain_name(name: str) -> str:
    return snake_case(unicodedata.normalize("NFKC", name))


def name_and_unit(column: str) -> tuple[str, str | None]:
    """A header such as "Creatinine (umol/L)", taken apart."""
    written = _WITH_UNIT.fullmatch(column)
    return (plain_name(written["name"]), written["unit"]) if written else (plain_name(column), None)


def best_header(rows: Iterable[Sequence[str | None]], wanted: Collection[str]) -> Fit | None:
    """The first of the rows that hold the most of the wanted names. None if all are empty."""
    names = {plain_name(name) for name in wanted}
    fits = (
        Fit(
            len(names & {name for cell in cells for name in (plain_name(cell), name_and_unit(cell)[0])}),
            len(cells) > 1,
            -place,
        )
        for place, row in enumerate(rows)
        if (cells := _filled(row))
    )
    return max(fits, default=None)


def check_title(rows: Iterable[tuple[int, Sequence[str | None]]], header: Sequence[str | None]) -> None:
    """Refuse a patient above the header, as after sorting a sheet with its header. Each row comes with its line."""
    least = max(_FEWEST_CELLS, len(_filled(header)) * 2 / 3)
    for line, row in rows:
        if len(cells := _filled(row)) >= least and any(map(_NUMBER.fullmatch, cells)):
            raise InputError(f"line {line} holds values, and stands above the header. Move it below, or take it out")


def _filled(row: Sequence[str | None]) -> list[str]:
    return [cell for cell in row if cell and cell.strip()]


def under_header(body: pl.DataFrame, header: Sequence[str | None], wanted: Collection[str]) -> pl.DataFrame:
    """Name the columns of `body`, whose last is `LINE`. One with neither a name nor a value is left out."""
    names = [(cell or "").strip() for cell in header]
    seen = Counter(map(plain_name, names))
    if twice := next((name for name in wanted if seen[plain_name(name)] > 1), None):
        raise InputError(f"The table has more than one column named {twice!r}.")
    columns = {LINE: body[LINE]}
    for place, (name, column) in enumerate(zip(names, body.iter_columns(), strict=False), 1):
        if name or (column.null_count() < len(column) and not is_blank(column).all()):
            columns[free_name(name or f"column_{place}", columns)] = column
    columns[LINE] = columns.pop(LINE)
    return pl.DataFrame(columns)


def free_name(name: str, taken: Collection[str]) -> str:
    return next(
        each
        for number in range(1, len(taken) + 2)
        if (each := name if number == 1 else f"{name}_{number}") not in taken
    )


def is_blank(cells: pl.Series) -> pl.Series:
    return ~by_cell(cells, kinds_of(cells).str.contains(r"\S")).fill_null(False)


def without_blank_rows(body: pl.DataFrame) -> pl.DataFrame:
    """Each column is looked at only in the rows that are blank so far, which are soon none."""
    first, *others = sorted(body.drop(LINE), key=lambda column: column.dtype != pl.Enum)  # the quickest first
    blank = is_blank(first).arg_true()
    for column in others:
        if column.null_count() < len(column) and (blank := blank.filter(is_blank(column.gather(blank)))).is_empty():
            return body
    return body.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(blank.implode()))


def find_column(frame: pl.DataFrame, name: str) -> str | None:
    """The column of that name, in any letter case and with spaces for underscores."""
    if name in frame.columns:
        return name
    found = [column for column in frame.columns if plain_name(column) == plain_name(name)]
    if len(found) > 1:
        raise InputError(f"The table has more than one column named {name!r}.")
    return found[0] if found else None


def column_named(frame: pl.DataFrame, name: str) -> str:
    if (column := find_column(frame, name)) is None:
        raise unknown_name("column", name, (printable(column) for column in frame.columns if column != LINE))
    return column


def place_of(frame: pl.DataFrame, row: int) -> str:
    return f"Line {frame[LINE][row]}" if LINE in frame.columns else f"Row {row + 1}"


def printable(text: str) -> str:
    """A table's text, made fit for a terminal."""
    return "".join(filter(str.isprintable, " ".join(text.split())))
