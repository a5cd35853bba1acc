"""From a table's columns to the values of a score's inputs."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from risk_calibration.solver import Floats, Indices, Mask
from risk_calibration.tables import columns
from risk_calibration.tables.distinct import Codes, Distinct
from risk_calibration.tables.header import column_named, find_column, name_and_unit, place_of, plain_name
from risk_calibration.tables.threads import in_threads
from risk_scores.declaration import Score
from risk_scores.errors import InputError, unknown_name
from risk_scores.grades import read_grade
from risk_scores.inputs import Choice, Flag, Input, snake_case
from risk_scores.numbers import Derived, Number, Reading
from risk_scores.published.common import ASA, EMERGENCY, FEMALE
from risk_scores.span import NO, YES, Span
from risk_scores.terms import Case, Table
from risk_scores.typed import E_BUT_NOT_EMERGENCY, read_value

_SEXES = dict.fromkeys(("f", "female", "woman"), YES) | dict.fromkeys(("m", "male", "man"), NO)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a table departs from one with a column for each input, by its name and in its declared unit."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The column of each input that goes by another name."""

    units: Mapping[str, str] = field(default_factory=dict)
    """The unit of an input's bare numbers."""

    assumed: Mapping[str, str] = field(default_factory=dict)
    """The value, for every row, of an input that has no column. It may be "unknown"."""

    points: str | None = None
    """A column of ready totals, to be read in place of the inputs."""

    sheet: str | None = None

    def wanted(self, score: Score) -> list[str]:
        """The columns by which the header is known."""
        if self.points:
            return [self.points]
        mapped = {plain_name(name): column for name, column in self.columns.items()}
        return [mapped.get(plain_name(name), name) for name in _readable(score)]


class Values(NamedTuple):
    """An input's distinct spans, NaN where it is unknown, and the place of each row's among them."""

    low: Floats
    high: Floats
    codes: Codes | slice = slice(None)

    @classmethod
    def unknown(cls, rows: int) -> Self:
        return cls(np.full(1, np.nan), np.full(1, np.nan), np.zeros(rows, np.uint8))

    def of_rows[T: np.generic](self, of_spans: NDArray[T]) -> NDArray[T]:
        """From a figure for each distinct span to one for each row."""
        return of_spans if isinstance(self.codes, slice) else of_spans.take(self.codes)

    @property
    def by_row(self) -> tuple[Floats, Floats]:
        return self.of_rows(self.low), self.of_rows(self.high)

    def at(self, rows: Indices) -> Self:
        if isinstance(self.codes, slice):
            return self._replace(low=self.low[rows], high=self.high[rows])
        return self._replace(codes=self.codes[rows])

    @property
    def is_given(self) -> Mask:
        return self.of_rows(~np.isnan(self.low))


def read_input(frame: pl.DataFrame, column: str, of: Input, unit: str | None = None) -> tuple[Floats, Floats]:
    """The low and the high end of each row's value. NaN where the cell is empty."""
    return read_values(Distinct.of(frame, column), of, unit).by_row


def read_values(cells: Distinct, of: Input, unit: str | None = None) -> Values:
    low = np.full(len(cells.texts), np.nan)
    if isinstance(of, Number):
        cells = cells.as_numbers()
        plain: Any = columns.plain_numbers(cells)
        value = of.in_declared_unit(Reading(plain, plain, unit=unit)).low
        low = np.where(of.is_plausible(value, value), np.floor(value) if of.whole else value, np.nan)
    high = low.copy()
    for place, span in cells.read(lambda text: _span(of, text, unit), among=np.isnan(low)).items():
        low[place], high[place] = span
    return Values(low, high, cells.codes)


def _span(of: Input, text: str, unit: str | None) -> Span:
    if not isinstance(of, Number):
        word = columns.plain_word(text)
        if isinstance(of, Choice) and (level := f"{snake_case(word)}.") in of.levels:
            return of.span(level)
        return _SEXES[word] if of is FEMALE and word in _SEXES else read_value(of, word)
    if (reading := Reading.parse(text)) is None:
        is_ambiguous = columns.has_ambiguous_comma(text)
        raise InputError(columns.AMBIGUOUS_COMMA if is_ambiguous else "is not a number, a bound or a range")
    try:
        return of.convert(reading._replace(unit=reading.unit or unit))
    except InputError as error:
        if reading.unit or unit or not of.units.other_spellings:
            raise
        raise InputError(f"{error}. If the column is in another unit, name it with --unit {of.name}=UNIT") from None


def read_inputs(score: Score, frame: pl.DataFrame, layout: Layout) -> dict[str, Values]:
    """Every input of the score. A factor must have a column; one that only decides whether it applies need not."""
    readable = _readable(score)
    mapped, units, assumed = (_by_input(score, option) for option in (layout.columns, layout.units, layout.assumed))

    def read(each: Input) -> tuple[Distinct, Values] | None:
        column, unit = _column_and_unit(frame, each, mapped.get(each.name), units.get(each.name))
        if each.name in assumed:
            if column:
                raise InputError(f"{each.name} has a column, so no value can be assumed for it.")
            cells = _same_in_each_row(frame, each, assumed[each.name], unit)
        elif column:
            cells = Distinct.of(frame, column)
        else:
            return None
        return cells, read_values(cells, each, unit)

    given = {name: own for name, own in zip(readable, in_threads(read, readable.values()), strict=True) if own}
    found = {name: values for name, (_, values) in given.items()}
    for table, cases in _ready_made(score):
        if all(case.name in found for case in cases):
            name = table.inputs[0].name
            ready = _from_ready_made(frame, table, {case: found[str(case.name)] for case in cases})
            found[name] = _both(frame, name, found[name], ready) if name in found else ready
    _check_factors(score, found)
    if readable.get(ASA.name) is ASA and ASA.name in given and EMERGENCY.name in found:
        found[EMERGENCY.name] = _with_marked_emergencies(found[EMERGENCY.name], given[ASA.name][0])
    return {each.name: found.get(each.name) or Values.unknown(len(frame)) for each in score.inputs}


def _readable(score: Score) -> dict[str, Input]:
    ready = (Flag(str(case.name), case.text, "") for _, cases in _ready_made(score) for case in cases)
    return {each.name: each for each in (*score.inputs, *ready)}


def _by_input(score: Score, option: Mapping[str, str]) -> dict[str, str]:
    names = {plain_name(name): name for name in _readable(score)}
    if stray := next((name for name in option if plain_name(name) not in names), None):
        raise unknown_name(f"{score.id} input", stray, names.values())
    return {names[plain_name(name)]: value for name, value in option.items()}


def _column_and_unit(
    frame: pl.DataFrame, of: Input, mapped: str | None, unit: str | None
) -> tuple[str | None, str | None]:
    column = column_named(frame, mapped) if mapped else find_column(frame, of.name)
    if not isinstance(of, Number):
        if unit:
            raise InputError(f"{of.name} is not a measurement, so it has no unit.")
        return column, None
    if column is None:
        with_unit = [each for each in frame.columns if name_and_unit(each)[0] == of.name]
        if len(with_unit) > 1:
            raise InputError(f"More than one column could be {of.name}. Name one with --column {of.name}=COLUMN.")
        column = with_unit[0] if with_unit else None
    if column and of.units.declared and not unit:
        unit = name_and_unit(column)[1]
    if unit and of.units.conversion(unit) is None:
        choices = ", ".join((of.units.declared or "none", *of.units.other_spellings))
        raise InputError(f"{unit!r} is not a unit of {of.name}. With --unit {of.name}=UNIT, choose from: {choices}.")
    return column, unit


def _same_in_each_row(frame: pl.DataFrame, of: Input, value: object, unit: str | None) -> Distinct:
    cells = Distinct.of(pl.DataFrame({of.name: [str(value)]}), of.name)
    try:
        for text in cells.texts.drop_nulls():
            _span(of, text, unit)
    except InputError as error:
        raise InputError(f"The assumed {of.name}: {value!r} {error}.") from None
    return cells._replace(
        frame=frame.with_columns(pl.lit(str(value)).alias(of.name)), codes=np.zeros(len(frame), np.uint8)
    )


def _ready_made(score: Score) -> Iterator[tuple[Table, list[Case]]]:
    """The bands of one measurement that a registry may hold as yes or no, such as `lvef_30_50`."""
    for term in score.terms:
        if isinstance(term, Table) and len(term.inputs) == 1 and isinstance(term.inputs[0], Number):
            named = [case for case in term.cases if case.name]
            if len(named) == len(term.cases) - 1:
                yield term, named


def _from_ready_made(frame: pl.DataFrame, table: Table, flags: Mapping[Case, Values]) -> Values:
    """The span of the measurement that covers each band that a row's answers leave possible."""
    codes = np.zeros(len(frame), np.uint16)
    for flag in flags.values():
        codes = 3 * codes + np.nan_to_num(flag.low, nan=2).astype(np.uint16)[flag.codes]
    spans: list[tuple[float, float]] = []
    for answers in product((False, True, None), repeat=len(flags)):
        said = dict(zip(flags, answers, strict=True))
        possible = [case for case in flags if said[case]] or [case for case in table.cases if said.get(case) is None]
        if answers.count(True) > 1 and (rows := np.flatnonzero(codes == len(spans))).size:
            names = " and ".join(str(case.name) for case in possible)
            raise InputError(f"{place_of(frame, int(rows[0]))}: {names} exclude each other, and both are yes.")
        lows, highs = zip(*(_band(case, table.inputs[0].limits) for case in possible), strict=True)
        spans.append((min(lows), max(highs)) if len(possible) < len(table.cases) else (math.nan, math.nan))
    low, high = np.array(spans).T
    return Values(low, high, codes)


def _band(case: Case, limits: Span) -> Span:
    stop = min(each.stop for each in case.criteria)
    return Span(
        max(limits.low, *(each.start for each in case.criteria)), min(limits.high, math.nextafter(stop, -math.inf))
    )


def _both(frame: pl.DataFrame, name: str, measured: Values, ready: Values) -> Values:
    (low, high), (ready_low, ready_high) = measured.by_row, ready.by_row
    both = Values(np.fmax(low, ready_low), np.fmin(high, ready_high))
    if (rows := np.flatnonzero(both.low > both.high)).size:
        raise InputError(
            f"{place_of(frame, int(rows[0]))}: {name} contradicts the yes or no that is given for its band."
        )
    return both


def _check_factors(score: Score, found: Mapping[str, Values]) -> None:
    needed = (
        source.name
        for term in score.terms
        for each in term.inputs
        for source in (each.sources if isinstance(each, Derived) and each.name not in found else (each,))
    )
    if absent := [name for name in dict.fromkeys(needed) if name not in found]:
        raise InputError(
            f"The table has no column for {', '.join(absent)}, which {score.id} needs. Name one with "
            f"--column {absent[0]}=COLUMN, or give every row one value with --assume {absent[0]}=VALUE, which may be "
            "unknown. --points takes a ready total."
        )


def _with_marked_emergencies(emergency: Values, asa: Distinct) -> Values:
    grades = asa.read(lambda text: read_grade(ASA, columns.plain_word(text)))
    if not (places := [place for place, grade in grades.items() if grade and grade.emergency]):
        return emergency
    is_marked = np.isin(asa.codes, places)
    low, _ = emergency.by_row
    if (rows := np.flatnonzero(is_marked & (low == 0))).size:
        raise InputError(f"{place_of(asa.frame, int(rows[0]))}: {E_BUT_NOT_EMERGENCY}")
    low = np.where(is_marked, 1.0, low)
    return Values(low, low)
