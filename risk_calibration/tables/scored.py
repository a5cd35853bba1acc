"""Score each row of a frame."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from risk_calibration.cells import RECORD_COLUMNS
from risk_calibration.solver import Floats, Indices, Mask
from risk_calibration.tables.arrays import Patients
from risk_calibration.tables.distinct import Distinct
from risk_calibration.tables.header import find_column, printable
from risk_calibration.tables.inputs import Layout, read_inputs, read_values
from risk_calibration.tables.stakes import Stakes
from risk_calibration.tables.threads import in_threads
from risk_scores import units
from risk_scores.assessment import Status
from risk_scores.declaration import Score
from risk_scores.errors import InputError
from risk_scores.inputs import Input, is_absent_unless_charted
from risk_scores.numbers import Number
from risk_scores.scoring import relied_on
from risk_scores.terms import Term

type _Reason = tuple[str, Mask]

_UNREAD = "a source was not read"


@dataclass(frozen=True, kw_only=True)
class Scored:
    """A score's result for each row. Where there is no figure, the totals are NaN."""

    score: Score
    low: Floats
    high: Floats
    study_high: Floats
    """With unmeasured values as normal, for a score whose study took them so. For any other, `high`."""

    is_excluded: Mask
    reasons: list[_Reason]
    """Why rows have no figure. The first that holds for a row is its reason."""

    stakes: Stakes
    patients: Patients | None = None
    """None where the totals came ready."""

    @property
    def takes_unmeasured_as_normal(self) -> bool:
        return bool(self.score.normal_if_unmeasured and self.patients)

    @property
    def is_range(self) -> Mask:
        return self.low < self.high

    @cached_property
    def status(self) -> pl.Series:
        # In the order of `Status`. NaN differs from itself, and an excluded row is NaN.
        places = (self.low != self.high).astype(np.uint8) + np.isnan(self.low) + self.is_excluded
        return pl.Series("status", [each.value for each in Status], pl.Enum(Status)).gather(places)

    def statuses(self) -> dict[str, int]:
        rows = dict(self.status.value_counts().rows())
        return {each.value: rows[each] for each in Status if each in rows}

    def notes(self) -> Iterator[str]:
        """What was left without a figure or assumed, as sentences."""
        if self.reasons:
            left_out = pl.DataFrame([self.status, self.reason]).filter(np.isnan(self.low)).group_by(pl.all()).len()
            for status, reason, rows in left_out.sort("len", "reason", descending=True).rows():
                lack = "no figure, as the score does not apply" if status == Status.NOT_APPLICABLE else "no figure"
                yield f"{rows_have(rows)} {lack} ({printable(reason)})."
        if self.takes_unmeasured_as_normal:
            rows = rows_have(int((self.study_high < self.high).sum()))
            yield f"{self.score.title} follows its own study, in which unmeasured is normal. {rows} such a value."

    @cached_property
    def reason(self) -> pl.Series:
        places = np.select([np.isfinite(self.low), *(rows for _, rows in self.reasons)], range(len(self.reasons) + 1))
        return pl.Series("reason", [None, *(text for text, _ in self.reasons)], pl.String).gather(places)

    @cached_property
    def missing(self) -> pl.Series:
        """The unknown inputs that could change each result, the one that matters most first."""
        return self.stakes.listed(self.is_range).alias("missing")

    def withholding(self, excluded: Sequence[_Reason], unread: Sequence[_Reason] = ()) -> Self:
        """With no figure for these rows: the score does not apply to them, or their data could not be read."""
        added = [(text, rows) for text, rows in (*excluded, *unread) if rows.any()]
        if not added:
            return self
        is_withheld = np.any([rows for _, rows in added], axis=0)
        totals: dict[str, Any] = {
            name: np.where(is_withheld, np.nan, getattr(self, name)) for name in ("low", "high", "study_high")
        }
        is_excluded = np.any([self.is_excluded, *(rows for _, rows in excluded)], axis=0)
        return replace(self, **totals, is_excluded=is_excluded, reasons=[*added, *self.reasons])


def rows_have(rows: int) -> str:
    return "1 row has" if rows == 1 else f"{rows:,} rows have"


def score_rows(score: Score, frame: pl.DataFrame, layout: Layout | None = None) -> Scored:
    layout = layout or Layout()
    scored = _from_totals(score, frame, layout) if layout.points else _from_inputs(score, frame, layout)
    return scored.withholding(
        *(_recorded(score, frame, status) for status in (Status.NOT_APPLICABLE, Status.INSUFFICIENT_DATA))
    )


def _from_totals(score: Score, frame: pl.DataFrame, layout: Layout) -> Scored:
    if not score.has_points:
        raise InputError(f"{score.id} has no points, so it cannot take a ready total.")
    if layout.columns or layout.units or layout.assumed:
        raise InputError("With --points no input is read, so --column, --unit and --assume have no use.")
    cells = Distinct.of(frame, str(layout.points))
    low, high = read_values(cells, Number("points", "points", "", units.PURE_NUMBER, score.scale)).by_row
    low, high = np.ceil(low), np.floor(high)
    if (rows := np.flatnonzero(low > high)).size:
        raise cells.refusal(int(rows[0]), "is not a whole number of points")
    return Scored(
        score=score,
        low=low,
        high=high,
        study_high=high,
        is_excluded=np.zeros(len(frame), bool),
        reasons=[("the total is empty", np.isnan(low))],
        stakes=Stakes(len(frame)),
    )


class _Weighed(NamedTuple):
    """One term's part in the totals. The last three are for the rows where it is open."""

    least: Floats
    open_rows: Indices
    width: Floats
    study_width: Floats
    stakes: list[tuple[Input, Floats]]


def _weighed(score: Score, patients: Patients, in_doubt: Mapping[str, Mask], term: Term) -> _Weighed:
    weight = patients.weight(term)
    rows = np.flatnonzero(weight.of_rows(weight.low != weight.high))
    least, most = weight.at(rows).by_row
    undecided = patients.where(rows, term)
    width = study_width = most - least
    if rows.size and term in score.normal_if_unmeasured:
        study_width = width * ~undecided.is_unmeasured(term, {name: own[rows] for name, own in in_doubt.items()})
    stakes = list(undecided.stakes(term, width)) if rows.size else []
    return _Weighed(weight.of_rows(weight.low), rows, width, study_width, stakes)


def _from_inputs(score: Score, frame: pl.DataFrame, layout: Layout) -> Scored:
    patients = Patients(score, read_inputs(score, frame, layout), len(frame))
    unread, in_doubt = _listed_in(frame, "unread"), _listed_in(frame, "in_doubt")
    low, width, study_width = np.zeros((3, len(frame)))
    stakes = Stakes(len(frame))
    for part in in_threads(partial(_weighed, score, patients, in_doubt), score.terms):
        low += part.least
        width[part.open_rows] += part.width
        study_width[part.open_rows] += part.study_width
        for each, stake in part.stakes:
            stakes.add(each, part.open_rows, stake)

    unread_inputs = [each for each in score.inputs if each.name in unread]
    assumed = [each for each in unread_inputs if is_absent_unless_charted(each)]
    scored = Scored(
        score=score,
        low=low,
        high=low + width,
        study_high=low + study_width,
        is_excluded=np.zeros(len(frame), bool),
        reasons=[],
        stakes=stakes,
        patients=patients,
    )
    return scored.withholding(
        [(each.text, patients.is_certain(each.criterion)) for each in score.exclusions],
        [
            *((_UNREAD, unread[each.name] & stakes.rows_hanging_on(each)) for each in assumed),
            *((_UNREAD, unread[each.name]) for each in relied_on(score) if each in unread_inputs),
        ],
    )


def is_recorded(frame: pl.DataFrame) -> bool:
    """Whether the table is a cohort, which also says what a chart showed beyond the inputs' values."""
    return all(find_column(frame, name) for name in (*RECORD_COLUMNS, "status"))


def _listed_in(frame: pl.DataFrame, column: str) -> dict[str, Mask]:
    if not find_column(frame, column):
        return {}
    cells = Distinct.of(frame, column)
    lists = cells.read(lambda text: text.replace(",", " ").split())
    names = {name for each in lists.values() for name in each}
    return {name: np.isin(cells.codes, [place for place, each in lists.items() if name in each]) for name in names}


def _recorded(score: Score, frame: pl.DataFrame, status: Status) -> list[_Reason]:
    """A cohort's row that had no figure under this score gets none, whatever its inputs: its patient may have died."""
    if not (find_column(frame, "score") and find_column(frame, "status")):
        return []
    rows = _listed_in(frame, "score").get(score.id, False) & _listed_in(frame, "status").get(status.value, False)
    if not np.any(rows):
        return []
    if not find_column(frame, "reason"):
        return [("the table says so", np.asarray(rows))]
    cells = Distinct.of(frame, "reason")
    places = np.unique(cells.codes[rows]).tolist()
    return [(cells.texts[place] or "the table says so", rows & (cells.codes == place)) for place in places]
