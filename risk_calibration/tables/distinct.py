"""A column as its distinct cells, so that each is understood once."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from risk_calibration.solver import Mask
from risk_calibration.tables.coding import SAMPLED, TEXT, kinds_of
from risk_calibration.tables.header import column_named, place_of, printable
from risk_scores.errors import InputError
from risk_scores.typed import NOT_KNOWN

type Codes = NDArray[np.unsignedinteger]

_EMPTY = sorted(NOT_KNOWN | {"na", "n/a", "#n/a", "nan", "null", "\\n", ".", "-"})
_LONGEST_SHOWN = 40

_GROUPED = r"[1-9]\d{{0,2}}(?:{0}\d{{3}})+"
_DECIMAL = r"^\W*(?:\d+{0}(?:\d{{1,2}}|\d{{4,}})|(?:0|\d{{4,}}){0}\d+|[\d{1} ]+[{1} ]\d{{3}}{0}\d+)$"
_SURE_DECIMAL_COMMA = _DECIMAL.format(",", r"\.")
_SURE_DECIMAL_POINT = _DECIMAL.format(r"\.", ",")


class Distinct(NamedTuple):
    frame: pl.DataFrame
    column: str
    texts: pl.Series
    """Each distinct cell, or every cell where few repeat, tidied. Null for one that is empty, or says so."""

    codes: Codes
    """For each row, its place in `texts`."""

    @classmethod
    def of(cls, frame: pl.DataFrame, name: str) -> Self:
        column = column_named(frame, name)
        cells = frame[column].alias("")
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
            raise InputError(f"The column {column!r} holds lists or bytes, not values.")
        kinds, codes = _kinds_and_codes(cells)
        texts = kinds.cast(pl.String)
        if texts.str.len_bytes().sum() != texts.str.len_chars().sum():
            texts = texts.str.normalize("NFKC")
        texts = texts.str.replace(r"^'([=+@-])", "$1").str.strip_chars()
        return cls(frame, column, texts.set(texts.str.to_lowercase().is_in(_EMPTY), None), codes)

    def as_numbers(self) -> Self:
        """Write each number with a decimal point and without grouping.

        "1,250" and "1.250" are read by the mark that the column's other cells use, or else the table's. With
        nothing to go by a point is a decimal point, and a comma is left, to be refused.
        """
        texts = self.texts.str.replace("\N{MINUS SIGN}", "-")
        texts = _ungrouped(texts, " ", r"[.,]")
        if self.frame[self.column].dtype.is_numeric():
            return self._replace(texts=texts)
        mark = decimal_mark(texts, self.frame)
        if mark == ",":
            texts = _ungrouped(texts, r"\.", ",").str.replace_all(r"(\d),(\d)", "$1.$2")
        elif mark == ".":
            texts = _ungrouped(texts, ",", r"\.")
        return self._replace(texts=texts)

    def read[T](self, understand: Callable[[str], T], among: Mask | None = None) -> dict[int, T]:
        """What each cell that is not empty means, by its place. The fault that is named is the first in the table."""
        wanted = self.texts.is_not_null().to_numpy() & (True if among is None else among)
        places = np.flatnonzero(wanted)
        try:
            return dict(zip(places.tolist(), map(understand, self.texts.gather(places)), strict=True))
        except InputError:
            rows = np.flatnonzero(wanted[self.codes])
            for row in np.sort(rows[np.unique(self.codes[rows], return_index=True)[1]]).tolist():
                try:
                    understand(self.texts[int(self.codes[row])])
                except InputError as error:
                    raise self.refusal(row, str(error)) from None
            raise

    def refusal(self, row: int, cause: str) -> InputError:
        shown = str(self.frame[self.column][row])[:_LONGEST_SHOWN]
        return InputError(f"{place_of(self.frame, row)}, column {printable(self.column)}: {shown!r} {cause}.")


def _kinds_and_codes(cells: pl.Series) -> tuple[pl.Series, Codes]:
    if not isinstance(cells.dtype, pl.Enum):
        cells = cells if cells.dtype.is_numeric() else cells.cast(pl.String)
        kinds = cells.unique()
        if len(kinds) > max(SAMPLED, len(cells) / 2):  # merging would cost more than it saves
            return cells, np.arange(len(cells), dtype=np.uint32)
        if cells.dtype.is_numeric():
            kinds = kinds.sort()
            return kinds, kinds.search_sorted(cells).to_numpy()
        cells = cells.cast(pl.Enum(kinds.drop_nulls()))
    kinds, codes = kinds_of(cells), cells.to_physical()
    if codes.has_nulls():
        kinds, codes = kinds.extend_constant("", 1), codes.fill_null(len(kinds))
    # A text that no row holds any more, as after a filter, must not be read. Mostly the first rows show them all.
    if codes.head(SAMPLED).n_unique() == len(kinds) or len(used := codes.unique().sort()) == len(kinds):
        return kinds, codes.to_numpy()
    return kinds.gather(used), used.search_sorted(codes).to_numpy()


def decimal_mark(texts: pl.Series, frame: pl.DataFrame) -> str | None:
    """The one that these cells use for sure. If they leave it open and it matters, that of their table."""
    mark = _sure_mark([texts])
    if mark is None and texts.str.contains(rf"^\W*{_GROUPED.format('[.,]')}$").any():
        return _sure_mark([kinds_of(column) for column in frame.select(TEXT)])
    return mark


def _sure_mark(columns: list[pl.Series]) -> str | None:
    # A mark that is used at all mostly shows in the first cells.
    pieces = [*(column.head(SAMPLED) for column in columns), *(column.slice(SAMPLED) for column in columns)]
    marks = [
        mark
        for mark, sure in ((",", _SURE_DECIMAL_COMMA), (".", _SURE_DECIMAL_POINT))
        if any(piece.filter(piece.str.contains(mark, literal=True)).str.contains(sure).any() for piece in pieces)
    ]
    return marks[0] if len(marks) == 1 else None


def _ungrouped(texts: pl.Series, group: str, decimal: str) -> pl.Series:
    is_grouped = texts.str.contains(rf"^\W*{_GROUPED.format(group)}(?:{decimal}\d+)?$").fill_null(False)
    return texts.str.replace_all(group, "").zip_with(is_grouped, texts) if is_grouped.any() else texts
