"""One score's measures on a set of rows, under each way of taking what is not known."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from risk_calibration.curves import calibration_curve, decision_curve
from risk_calibration.distributions import wilson_interval
from risk_calibration.documents import as_json
from risk_calibration.measures import Interval, Measures, Tally, measure, tally
from risk_calibration.predictions import Predictions, in_natural_order
from risk_calibration.sample import MOST_EMPTY_OUTCOMES, End
from risk_calibration.solver import Mask, expit, merge_equal
from risk_scores.assessment import Json
from risk_scores.errors import InputError

type Ranges = Literal["left out", "low", "high"]
type EmptyOutcomes = Literal["left out", "survived", "died"]

_MOST_GROUPS = 300


class Scenario(NamedTuple):
    """The measures, with ranges and with empty outcomes taken one way."""

    ranges: Ranges
    empty_outcomes: EmptyOutcomes
    rows: Tally
    measures: Measures

    def as_json(self) -> Json:
        return {"ranges": self.ranges, "empty_outcomes": self.empty_outcomes, **self.measures.as_json()}


class PointTotal(NamedTuple):
    points: float
    n: int
    deaths: int
    observed: float
    observed_ci: Interval
    predicted: float | None


@dataclass(frozen=True)
class Result:
    has_risk: bool
    scenarios: tuple[Scenario, ...]
    """Complete rows with a known outcome come first, even if there are none. The rest are bounds."""

    point_totals: tuple[PointTotal, ...]
    rows: int
    ranges: int
    empty_outcomes: int

    @property
    def measures(self) -> Measures:
        return self.scenarios[0].measures

    @property
    def filled(self) -> list[Scenario]:
        """The scenarios that have any rows."""
        return [each for each in self.scenarios if each.measures.n]

    @property
    def has_outcome_bounds(self) -> bool:
        return any(each.empty_outcomes != "left out" for each in self.extremes)

    @property
    def extremes(self) -> list[Scenario]:
        """Those that leave out least. The number of deaths, and the number expected, lie between theirs."""
        ends = [each for each in self.scenarios if each.ranges != "left out"] or self.scenarios
        return [each for each in ends if each.empty_outcomes != "left out"] or list(ends)

    @property
    def ratio_bounds(self) -> Interval | None:
        """The least and the greatest O/E that the missing data allow, if any are missing."""
        ratios = [each.measures.oe for each in self.extremes if each.measures.oe is not None]
        return (min(ratios), max(ratios)) if len(ratios) > 1 else None

    def as_json(self) -> Json:
        first, *bounds = self.scenarios
        has_curves = self.has_risk and first.measures.n > 0
        return {
            **first.measures.as_json(),
            "rows_with_a_range": self.ranges,
            "rows_with_no_outcome": self.empty_outcomes,
            "oe_bounds": as_json(self.ratio_bounds),
            "bounds": [each.as_json() for each in bounds],
            "point_totals": as_json(self.point_totals),
            "calibration_curve": as_json(calibration_curve(first.rows)) if has_curves else None,
            "decision_curve": as_json(decision_curve(first.rows)) if has_curves else None,
        }


class Validated(NamedTuple):
    predictions: Predictions
    overall: Result
    by: Mapping[str, Mapping[str, Result]]
    """For each grouping, each group's result."""

    @classmethod
    def of(cls, predictions: Predictions) -> Self:
        by = {grouping: results_by(predictions, grouping) for grouping in predictions.sample.groups}
        return cls(predictions, result_of(predictions), by)

    @property
    def name(self) -> str:
        return self.predictions.name

    @property
    def groupings(self) -> list[str]:
        """Those that part the rows, and so are worth showing."""
        return [grouping for grouping, results in self.by.items() if len(results) > 1]

    def as_json(self) -> Json:
        by = {
            grouping: [{"group": group, **result.as_json()} for group, result in results.items()]
            for grouping, results in self.by.items()
        }
        return {**self.predictions.as_json(), **self.overall.as_json(), "by": by}


def result_of(predictions: Predictions) -> Result:
    sample = predictions.sample
    is_complete, is_empty = sample.is_complete, np.isnan(sample.outcome)
    scenarios = list(_scenarios(predictions, "left out", "low", is_complete))
    if not is_complete.all():
        everyone = np.ones(len(sample), bool)
        scenarios += (
            *_scenarios(predictions, "low", "low", everyone),
            *_scenarios(predictions, "high", "high", everyone),
        )
    totals = tuple(_point_totals(predictions, is_complete & ~is_empty))
    ranges, empty = int((~is_complete).sum()), int(is_empty.sum())
    return Result(predictions.has_risk, tuple(scenarios), totals, len(sample), ranges, empty)


def results_by(predictions: Predictions, grouping: str) -> dict[str, Result]:
    labels, places, sizes = np.unique(predictions.sample.groups[grouping], return_inverse=True, return_counts=True)
    if len(labels) > _MOST_GROUPS:
        raise InputError(f"Grouping by {grouping} gives {len(labels):,} groups, and the limit is {_MOST_GROUPS}.")
    members = np.split(np.argsort(places, kind="stable"), sizes.cumsum()[:-1])
    rows = dict(zip(map(str, labels.tolist()), members, strict=True))
    return {name: result_of(predictions.where(rows[name])) for name in sorted(rows, key=in_natural_order)}


def _scenarios(predictions: Predictions, ranges: Ranges, end: End, rows: Mask) -> Iterator[Scenario]:
    log_odds, died = predictions.log_odds(end)[rows], predictions.sample.outcome[rows]
    known = ~np.isnan(died)
    tallies: dict[EmptyOutcomes, Tally] = {"left out": tally(log_odds[known], died[known])}
    if not known.all() and (predictions.sample.has_many_empty_outcomes or (~known).mean() > MOST_EMPTY_OUTCOMES):
        tallies["survived"] = tally(log_odds, np.where(known, died, 0))
        tallies["died"] = tally(log_odds, np.where(known, died, 1))
    for empty, each in tallies.items():
        yield Scenario(ranges, empty, each, measure(each) if predictions.has_risk else Measures.of_ranking(each))


def _point_totals(predictions: Predictions, rows: Mask) -> Iterator[PointTotal]:
    sample = predictions.sample
    if not (sample.score and sample.score.has_points):
        return
    points = sample.low[rows]
    merged = merge_equal([points])
    risks = merged.total(expit(predictions.log_odds()[rows]))
    columns = points[merged.rows], merged.total(), merged.total(sample.outcome[rows]), risks
    for total, n, deaths, risk in zip(*(each.tolist() for each in columns), strict=True):
        predicted = risk / n if predictions.has_risk else None
        yield PointTotal(total, int(n), int(deaths), deaths / n, wilson_interval(deaths, n), predicted)
