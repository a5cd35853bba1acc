"""Read a column as the derived score's file will read it: as one of our inputs, an answer, a number or levels."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from risk_calibration.deriving.columns import FEW_VALUES, NO_AND_YES, Column
from risk_calibration.solver import Floats, Indices, Mask
from risk_calibration.tables import labels, numbers, read_input, yes_no
from risk_calibration.tables.columns import plain_numbers
from risk_calibration.tables.distinct import Distinct
from risk_calibration.tables.header import name_and_unit, place_of, printable
from risk_scores.errors import InputError
from risk_scores.inputs import Choice, Input, snake_case
from risk_scores.local import Feature
from risk_scores.numbers import Number
from risk_scores.published import INPUTS

TIME_OF_DAY = r"[ T]\d\d?:.*"
_DATE_ORDERS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%B-%Y", "%B-%d-%Y")
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi")
(_ANY_NUMBER,) = Feature("number", points=(0, 1), edges=(0,)).table().inputs


def read_column(frame: pl.DataFrame, name: str, *, as_codes: bool = False) -> Column:
    """`as_codes` makes levels with no order of whatever it holds."""
    input_name, unit = name_and_unit(name)
    remark = None
    if (of := INPUTS.get(input_name)) and (isinstance(of, Choice) or not as_codes):
        try:
            column = _as_input(frame, name, of, unit)
        except InputError as error:
            cause = str(error).partition(". If ")[0].removesuffix(".")
            remark = f"{name} is not taken for our input {of.name}, so no chart can supply it. {cause}."
        else:
            return replace(column, is_ordered=False) if as_codes else column
    column = replace(_as_levels(frame, name), is_ordered=False) if as_codes else _as_it_comes(frame, name)
    return replace(column, remark=remark)


def _as_input(frame: pl.DataFrame, name: str, of: Input, unit: str | None) -> Column:
    if sum(name_and_unit(other)[0] == of.name for other in frame.columns) > 1 or (unit and not isinstance(of, Number)):
        raise InputError("Its heading does not say that it is that input alone")
    low, high = read_input(frame, name, of, unit)
    if isinstance(of, Number):
        return Column(name, _one_value(low, high, of), holds=of)
    values = np.where(low == high, low, np.nan)
    if not isinstance(of, Choice):
        return Column(name, values, NO_AND_YES, holds=of)
    seen = np.unique(values[low == high])
    places = np.where(low == high, np.searchsorted(seen, values), np.nan)
    levels = tuple(of.levels[int(each) - 1] for each in seen)
    return Column(name, places, levels, is_ordered=of.graded, holds=of)


def _one_value(low: Floats, high: Floats, of: Input) -> Floats:
    """For fitting, "<20" stands at its bound and "30 to 35" at its middle. Neither is an empty cell."""
    return np.select([low <= of.limits.low, high >= of.limits.high], [high, low], (low + high) / 2)


def _as_it_comes(frame: pl.DataFrame, name: str) -> Column:
    with suppress(InputError):
        return Column(name, yes_no(frame, name), NO_AND_YES)
    cells = Distinct.of(frame, name).as_numbers()
    filled = cells.texts.is_not_null().to_numpy()[cells.codes].sum()
    if np.isfinite(plain_numbers(cells))[cells.codes].sum() > filled / 2:
        try:
            return Column(name, _one_value(*read_input(frame, name, _ANY_NUMBER), _ANY_NUMBER))
        except InputError as error:
            if len(cells.texts) > FEW_VALUES:
                raise InputError(
                    f"{error} Most of the column is numbers. Mend the cell, or give the column to --exclude or "
                    "--categories."
                ) from None
    return _as_levels(frame, name)


def _as_levels(frame: pl.DataFrame, name: str) -> Column:
    texts = labels(frame, name)
    spellings = texts.drop_nulls().unique().sort().to_list()
    levels = {snake_case(each): printable(each) for each in spellings}
    for each in spellings:  # a score's levels lose their hyphens
        if _signs(each) != _signs(other := levels[snake_case(each)]):
            raise InputError(
                f"{printable(name)} holds {printable(each)!r} and {other!r}, which a score cannot tell apart. "
                "Spell out the minus, or give the column to --exclude."
            )
    is_graded = levels.keys() <= set(_NUMERALS)
    places = {key: place for place, key in enumerate(sorted(levels, key=_NUMERALS.index if is_graded else str))}
    values = texts.replace_strict({each: places[snake_case(each)] for each in spellings}, default=None)
    return Column(
        name,
        values.cast(pl.Float64).to_numpy(),
        tuple(levels[key] for key in places),
        is_ordered=is_graded or len(levels) == 2,
    )


def _signs(text: str) -> tuple[bool, bool]:
    return text.startswith("-"), text.endswith("-")


def read_groups(frame: pl.DataFrame, name: str) -> tuple[Indices, pl.Series]:
    """A number for each row's label, and the labels. A row with none is a group by itself."""
    texts = labels(frame, name)
    groups = texts.rank("dense").cast(pl.Int64).fill_null(len(texts) + pl.int_range(len(texts), eager=True) + 1)
    return groups.to_numpy(), texts


def read_times(frame: pl.DataFrame, name: str) -> Floats:
    """Numbers that rise with time. All dates are in one order, which the column as a whole must leave in no doubt."""
    with suppress(InputError):
        return numbers(frame, name)
    cells = Distinct.of(frame, name)
    dates = cells.texts.str.replace(TIME_OF_DAY, "").str.replace_all(r"[-/., ]+", "-")
    dates = dates.set(~dates.str.contains(r"\b\d{4}\b").fill_null(False), None)  # 01-02-03 is no year 3
    readings = [dates.str.to_date(order, strict=False).cast(pl.Float64) for order in _DATE_ORDERS]
    days, runner_up, *_ = sorted(readings, key=pl.Series.null_count)
    if (rows := np.flatnonzero((days.is_null() & cells.texts.is_not_null()).to_numpy()[cells.codes])).size:
        raise cells.refusal(int(rows[0]), "is neither a number, such as a year, nor a date like 2024-01-31")
    if runner_up.null_count() == days.null_count() and not runner_up.equals(days):
        raise InputError(f"{printable(name)} could be day first or month first. Write each date like 2024-01-31.")
    times: Floats = days.to_numpy()[cells.codes]
    return times


def refuse_empty(frame: pl.DataFrame, name: str, is_empty: Mask) -> None:
    if (rows := np.flatnonzero(is_empty)).size:
        raise InputError(f"{place_of(frame, int(rows[0]))}: {printable(name)} is empty, and the split goes by it.")
