"""Columns that must not become features, and those that look as if they should not.

A column that gives the outcome away makes a score that is perfect on paper and useless at the bedside.
"""

import re

import numpy as np

from risk_calibration.cells import RECORD_COLUMNS, RESULT_COLUMNS
from risk_calibration.deriving.columns import FEW_VALUES, Column, Rows
from risk_calibration.measures import auc, tally
from risk_calibration.solver import Floats
from risk_calibration.tables.header import name_and_unit
from risk_scores.published import INPUTS

MOST_LEVELS = 50
MOST_EMPTY = 0.5
TOO_GOOD = 0.95
"""An AUC that no single honest predictor of death reaches."""

_NEARLY_ALL, _ENOUGH_TO_TELL = 0.98, 10

_RECORD = "patient|pat|pt|person|subject|case|record|hospital|study|encounter|episode|visit|admission|stay|row|nhs"
_BARRED = {
    "it is one of our own result columns": "^(?:{})$".format(
        "|".join(name.replace("_", " ") for name in (*RESULT_COLUMNS, *RECORD_COLUMNS))
    ),
    "it says which row this is, or where and when": r"^(?:anchor|time|year|centre|center)$",
    "it is an identifier": (
        rf"\b(?:id|mrn|uuid|guid|identifier|ssn|surname)\b|^(?:patient|subject|encounter|index|row|name|unnamed 0)$"
        rf"|\b(?:{_RECORD}) ?(?:id|no|nr|num|number|key|name)$"
    ),
    "it is another outcome": r"\b(?:deaths?|died|dead|deceased|expired?|mort|mortality|surviv\w*|alive|outcome)\b",
}
_DOUBTED = {
    "its name says that it is a date": r"\b(?:date|datetime|timestamp|dob)\b",
    "its name says that it is known only afterwards": (
        r"^(?!.*\b(?:prior|before|pre\w*|past)\b).*"
        r"\b(?:los|length\b.*\bstay|discharged?|disposition|readmi\w+|follow ?up|complications?)\b"
    ),
}


def barred_by_name(name: str) -> str | None:
    return _first_match(_BARRED, name)


def doubted_by_name(name: str, *, in_a_cohort: bool) -> str | None:
    if in_a_cohort and name in ("operation", "subgroup"):
        return "it is the cohort's label for the operation, and the card cannot supply it"
    return _first_match(_DOUBTED, name)


def _first_match(patterns: dict[str, str], name: str) -> str | None:
    if name_and_unit(name)[0] in INPUTS:
        return None
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+", name)).casefold()
    return next((reason for reason, pattern in patterns.items() if re.search(pattern, words)), None)


def barred_by_values(column: Column, rows: Rows, most_levels: int = MOST_LEVELS) -> str | None:
    values = column.values[rows.training & column.is_known]
    if not len(values):
        return "it holds no value"
    if values.min() == values.max():
        return "it holds one value only"
    if len(column.levels) > most_levels:
        return f"it holds more than {most_levels:,} different texts, as an identifier, a date or free text does"
    return None


def doubted_by_values(column: Column, rows: Rows) -> str | None:
    """Held-out outcomes are not looked at."""
    is_known, died = column.is_known[rows.training], rows.died[rows.training]
    values = column.values[rows.training][is_known]
    distinct = len(np.unique(values))
    if distinct == len(died) and (values == values.round()).all():
        return "each row has a whole number of its own, as in an identifier"
    if _gives_away(is_known.astype(np.float64), died, has_few_values=True):
        return "whether it is empty gives the outcome away"
    if not column.is_ordered:
        values = column.ranks_by_risk(rows)[values.astype(np.intp)].astype(np.float64)
    if _gives_away(values, died[is_known], has_few_values=bool(column.levels) or distinct <= FEW_VALUES):
        return "it gives the outcome away"
    if 1 - is_known.mean() > MOST_EMPTY:
        return f"it is empty in {1 - is_known.mean():.0%} of the rows"
    return None


def _gives_away(values: Floats, died: Floats, *, has_few_values: bool) -> bool:
    """It parts deaths from survivors almost fully, or one value of it means death, as an earlier death does."""
    each = tally(values, died)
    is_death = (each.deaths >= _ENOUGH_TO_TELL) & (each.deaths >= _NEARLY_ALL * each.counts)
    area = auc(each)
    return bool(has_few_values and is_death.any()) or (area is not None and max(area, 1 - area) >= TOO_GOOD)
