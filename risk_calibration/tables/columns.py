"""Read any column as numbers, answers, outcomes, labels or years. An empty cell is NaN, or null."""

import math
import re
import unicodedata
from collections.abc import Callable
from datetime import date, timedelta

import numpy as np
import polars as pl

from risk_calibration.solver import Floats
from risk_calibration.tables.distinct import Distinct
from risk_calibration.tables.header import plain_name, printable
from risk_scores.errors import InputError
from risk_scores.inputs import ANSWERS
from risk_scores.numbers import Reading

AMBIGUOUS_COMMA = "could have a decimal comma or a thousands comma. Write it with a decimal point, or with no mark"

_YES_NO = {word: span.low for word, span in ANSWERS.items()}
_FATES = dict.fromkeys(("died", "dead", "death", "deceased", "expired"), 1.0) | dict.fromkeys(
    ("survived", "alive", "survivor", "living", "lived"), 0.0
)
_NOT_SURVIVAL = re.compile(
    r"#|(?:died|dead|death|deceased|expired|lost|ltfu|pending|missing|unknown|not (?:known|recorded|available))\b"
)
_SURVIVAL = re.compile(r"(?<![a-z])(?:surviv|alive|living|lived)")
# The last form is for de-identified data, such as MIMIC's, whose dates are shifted into later centuries.
_YEAR = re.compile(r"(?<![\d:+])(?:19|20)\d\d(?!\d)|^(?:19|20)\d\d(?=[01]\d[0-3]\d$)|^2[12]\d\d(?=$|-\d\d-)")
_SERIAL_DAYS = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")
_SERIAL_ZERO = date(1899, 12, 30)


def numbers(frame: pl.DataFrame, column: str) -> Floats:
    cells = Distinct.of(frame, column).as_numbers()
    values = plain_numbers(cells)
    for place, value in cells.read(_number, among=np.isnan(values)).items():
        values[place] = value
    return values[cells.codes]


def plain_numbers(cells: Distinct) -> Floats:
    """The distinct cells that are numbers and nothing more, read all at once. NaN for the others."""
    values = cells.texts.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)


def yes_no(frame: pl.DataFrame, column: str) -> Floats:
    return _each(Distinct.of(frame, column), lambda text: _answer(text, _YES_NO, "is neither yes nor no"))


def outcomes(frame: pl.DataFrame, column: str, death: str | None = None) -> Floats:
    """1 for a death. With `death`, that value is a death and every other that is not empty is survival."""
    cells = Distinct.of(frame, column)
    if death is None and _SURVIVAL.search(plain_name(cells.column)):
        cause = "could mean survival, to judge by the column's name. Name the value that means death with --death"
        return _each(cells, lambda text: _answer(text, _FATES, cause))
    if death is None:
        cause = "is not yes or no, 1 or 0, died or survived. Name the value that means death with --death"
        return _each(cells, lambda text: _answer(text, _YES_NO | _FATES, cause))
    meant = plain_word(death)
    if meant not in cells.read(plain_word).values():
        held = ", ".join(map(printable, cells.texts.drop_nulls().sort().head(10)))
        raise InputError(f"No row has {death!r} in the column {printable(cells.column)}, which holds: {held}.")
    return _each(cells, lambda text: _is_death(plain_word(text), meant))


def _is_death(word: str, meant: str) -> bool:
    if word != meant and _NOT_SURVIVAL.match(word):
        raise InputError("is not the value named with --death, yet is no survival. Write each death alike, or empty it")
    return word == meant


def labels(frame: pl.DataFrame, column: str) -> pl.Series:
    """Spellings that differ only in case, spaces or a last full stop are one label, written as most rows write it."""
    cells = distinct_labels(frame, column)
    return cells.texts.gather(cells.codes).alias(cells.column)


def distinct_labels(frame: pl.DataFrame, column: str) -> Distinct:
    cells = Distinct.of(frame, column)
    words = cells.read(plain_word)
    texts, rows = cells.texts.to_list(), np.bincount(cells.codes)
    usual: dict[str, str] = {}
    for place in sorted(words, key=lambda place: (-rows[place], texts[place])):
        usual.setdefault(words[place], without_zero_fraction(texts[place]))
    merged = [usual[words[place]] if place in words else None for place in range(len(texts))]
    return cells._replace(texts=pl.Series(merged, dtype=pl.String))


def years(frame: pl.DataFrame, column: str) -> Floats:
    """From years, or from dates in any order that write the year in full, or from a spreadsheet's count of days."""
    cells = Distinct.of(frame, column)
    # Times make nearly every cell distinct, so those in ISO form are read all at once.
    values: Floats = cells.texts.str.extract(r"^((?:19|20)\d\d)-\d\d-\d\d").cast(pl.Float64).to_numpy(writable=True)
    for place, year in cells.read(_year, among=np.isnan(values)).items():
        values[place] = year
    return values[cells.codes]


def plain_word(text: str) -> str:
    return without_zero_fraction(" ".join(unicodedata.normalize("NFKC", text).casefold().split())).removesuffix(".")


def without_zero_fraction(text: str) -> str:
    """3.0 is class 3, 1,0 is yes and 0E+00 is no. 1.000 stays, since it may be a thousand."""
    return re.sub(r"^(-?\d+)(?:[.,](?:0{1,2}|0{4,})|(?:[.,]0+)?[eE][+-]0+)$", r"\1", text)


def _each(cells: Distinct, understand: Callable[[str], float]) -> Floats:
    values: Floats = np.full(len(cells.texts), np.nan)
    for place, value in cells.read(understand).items():
        values[place] = value
    return values[cells.codes]


def has_ambiguous_comma(text: str) -> bool:
    return re.search(r"\d,\d{3}(?!\d)", text) is not None


def _number(text: str) -> float:
    match Reading.parse(text):
        case Reading(low, high, None, None) if low == high and math.isfinite(low):
            return low
    raise InputError(AMBIGUOUS_COMMA if has_ambiguous_comma(text) else "is not a number")


def _answer(text: str, answers: dict[str, float], cause: str) -> float:
    if (answer := answers.get(plain_word(text))) is None:
        raise InputError(cause)
    return answer


def _year(text: str) -> float:
    if _SERIAL_DAYS.fullmatch(text):
        return (_SERIAL_ZERO + timedelta(days=int(text[:5]))).year
    if len(found := set(_YEAR.findall(text))) != 1:
        raise InputError("is neither a year nor a date with a year of four digits")
    return int(found.pop())
