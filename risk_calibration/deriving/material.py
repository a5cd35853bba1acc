"""From a table and a plan to what a derivation works on: outcomes, a split, and the columns that may be features."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
import polars as pl

from risk_calibration.deriving import screening, splitting
from risk_calibration.deriving.columns import Column, Rows
from risk_calibration.deriving.plan import LeftOut, Plan
from risk_calibration.deriving.reading import TIME_OF_DAY, read_column, read_groups, read_times, refuse_empty
from risk_calibration.reports.numbers import counted, listed
from risk_calibration.sample import MOST_EMPTY_OUTCOMES
from risk_calibration.solver import Floats, Indices, Mask
from risk_calibration.tables import LINE, column_named, labels, outcomes
from risk_calibration.tables.header import find_column, plain_name, printable
from risk_calibration.tables.scored import is_recorded
from risk_scores.assessment import Status
from risk_scores.errors import InputError

FEWEST_TO_TRAIN, FEWEST_HELD_OUT = 40, 10
MOST_COLUMNS, MOST_PROCEDURES = 500, 2000
"""A column with levels counts once for each."""


class Material(NamedTuple):
    frame: pl.DataFrame
    """The rows that have an outcome."""

    outcome: str
    empty_outcomes: int
    rows: Rows
    held_out: str
    """Which rows, in words."""

    columns: Mapping[str, Column]
    sets: Mapping[str, Sequence[str]]
    left_out: LeftOut
    cautions: Sequence[str]


def gather(frame: pl.DataFrame, outcome: str, death: str | None, plan: Plan) -> Material:
    outcome = column_named(frame, outcome)
    frame, not_applying = _where_the_score_applies(frame)
    died = outcomes(frame, outcome, death)
    if (empty := int(np.isnan(died).sum())) > MOST_EMPTY_OUTCOMES * len(died):
        raise InputError(
            f"{printable(outcome)} is empty in {empty:,} of {len(died):,} rows. An empty outcome is not survival, and "
            "leaving out so many would inflate mortality. Complete the follow-up, or keep only the period in which "
            "it is complete."
        )
    frame, died = frame.filter(~np.isnan(died)), died[~np.isnan(died)]
    holder = "the rows to which the cohort's score applies hold" if not_applying else "the table holds"
    _refuse_few(holder, died, FEWEST_TO_TRAIN + FEWEST_HELD_OUT)

    patient = column_named(frame, plan.patient) if plan.patient else find_column(frame, "patient")
    patients = read_groups(frame, patient)[0] if patient else np.arange(len(died))
    is_held_out, held_out = _split(frame, patients, died, plan)
    _refuse_few("the training rows hold", died[~is_held_out], FEWEST_TO_TRAIN)
    _refuse_few(f"the held-out rows ({held_out}) hold", died[is_held_out], FEWEST_HELD_OUT)
    rows = Rows(died, ~is_held_out, patients)

    taken = {outcome: "it is the outcome"}
    taken |= {patient: "it is an identifier"} if patient else {}
    taken |= {
        column_named(frame, by): "the split goes by it" for by in (plan.split_by_centre, plan.split_by_time) if by
    }
    columns, left_out, cautions = _screened(frame, rows, plan, taken)
    sets = {name: [each for each in _matching(frame, own) if each in columns] for name, own in plan.sets.items()}
    if bare := next((name for name, own in sets.items() if not own), None):
        why = _reasons({each: left_out[each] for each in _matching(frame, plan.sets[bare])})
        raise InputError(f"No column of the set {bare!r} can be a feature. {why}")
    left_out.pop(outcome, None)
    if not_applying:
        cautions.append(f"Left out, as the cohort's score does not apply to them: {counted(not_applying, 'row')}.")
    if empty:
        cautions.append(f"Left out for an empty outcome, which is not survival: {counted(empty, 'row')}.")
    return Material(frame, outcome, empty, rows, held_out, columns, sets, left_out, cautions)


def _where_the_score_applies(frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """A cohort's score says whom it is for. A score for day 7 must not learn from those who had died by then."""
    if not is_recorded(frame):
        return frame, 0
    kept = frame.filter(labels(frame, "status").ne_missing(Status.NOT_APPLICABLE.value))
    return kept, len(frame) - len(kept)


def _refuse_few(holder: str, died: Floats, fewest: int) -> None:
    for what, count in (("deaths", int(died.sum())), ("survivors", int(len(died) - died.sum()))):
        if count < fewest:
            raise InputError(
                f"Too few {what} to derive a score: {holder} {count:,}, and {fewest} is the least. Add years or "
                "centres, or fit a published score to these patients with periop update, which needs fewer."
            )


def _split(frame: pl.DataFrame, patients: Indices, died: Floats, plan: Plan) -> tuple[Mask, str]:
    if name := plan.split_by_centre:
        centres, texts = read_groups(frame, name)
        refuse_empty(frame, name, texts.is_null().to_numpy())
        _refuse_one_value(name, centres)
        is_held_out = splitting.by_centre(centres, plan.seed)
        names = texts.filter(is_held_out).unique().sort().to_list()
        return is_held_out, printable(f"{name} {listed(names)}")
    if name := plan.split_by_time:
        times = read_times(frame, name)
        refuse_empty(frame, name, np.isnan(times))
        _refuse_one_value(name, times)
        is_held_out = splitting.by_time(times)
        first = frame[column_named(frame, name)][int(np.where(is_held_out, times, np.inf).argmin())]
        return is_held_out, printable(f"{name} from {re.sub(TIME_OF_DAY, '', str(first))} on")
    return splitting.at_random(patients, died, plan.seed), "a random fifth of the patients"


def _refuse_one_value(name: str, values: Floats | Indices) -> None:
    if values.min() == values.max():
        raise InputError(f"{printable(name)} holds one value only, so the rows cannot be split by it.")


def _matching(frame: pl.DataFrame, patterns: Iterable[str]) -> list[str]:
    found = []
    for pattern in patterns:
        if "*" not in pattern:
            found.append(column_named(frame, pattern))
            continue
        glob = plain_name(pattern).replace("[", "[[]").replace("?", "[?]")
        if not (own := [name for name in frame.columns if name != LINE and fnmatchcase(plain_name(name), glob)]):
            raise InputError(f"No column's name fits {pattern!r}.")
        found += own
    return list(dict.fromkeys(found))


def _screened(
    frame: pl.DataFrame, rows: Rows, plan: Plan, taken: LeftOut
) -> tuple[dict[str, Column], LeftOut, list[str]]:
    """To name a column in full overrules a doubt about it, and never a bar."""
    procedure = plan.procedure and column_named(frame, plan.procedure)
    asked = [*plan.features, *(name for own in plan.sets.values() for name in own)] or ["*"]
    asked += filter(None, (plan.age if plan.method == "pospom" else None, procedure))
    insisted = _matching(frame, (name for name in asked if "*" not in name))
    codes = {procedure, *_matching(frame, plan.categories)}
    taken = dict.fromkeys(_matching(frame, plan.exclude), "it is excluded") | taken

    columns, left_out, cautions, is_cohort = {}, {}, [], is_recorded(frame)
    for name in _matching(frame, asked):
        is_procedure = name == procedure
        bar = taken.get(name) or (None if is_procedure else screening.barred_by_name(name))
        doubt = None if is_procedure else screening.doubted_by_name(name, in_a_cohort=is_cohort)
        if not bar and (not doubt or name in insisted):
            column = read_column(frame, name, as_codes=name in codes)
            most_levels = MOST_PROCEDURES if is_procedure and plan.method == "s-mpm" else screening.MOST_LEVELS
            bar = screening.barred_by_values(column, rows, most_levels)
            doubt = bar or screening.doubted_by_values(column, rows) or doubt
        if bar and name in insisted:
            advice = " If its name misleads, rename it." if bar == screening.barred_by_name(name) else ""
            raise InputError(f"{printable(name)} cannot be a feature: {bar}.{advice}")
        if bar or (doubt and name not in insisted):
            left_out[name] = str(bar or doubt)
        else:
            columns[name] = column
            cautions += [f"{name} is used because it was named, although {doubt}."] if doubt else []

    if not columns:
        raise InputError(f"No column can be a feature. {_reasons(left_out)}")
    for name, count in Counter(map(plain_name, columns)).items():
        if count > 1:
            raise InputError(f"The table has more than one column named {printable(name)!r}. Rename or exclude one.")
    width = sum(1 if each.is_ordered else len(each.levels) for name, each in columns.items() if name != procedure)
    if width > MOST_COLUMNS:
        raise InputError(
            f"{width:,} columns and levels are more than the {MOST_COLUMNS} that can be compared. Name --features."
        )
    return columns, left_out, cautions


def _reasons(left_out: LeftOut) -> str:
    return printable(" ".join(f"{name}: {reason}." for name, reason in list(left_out.items())[:12]))
