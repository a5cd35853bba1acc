"""A validation's tables, for the terminal and the report."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

from risk_calibration.measures import HosmerLemeshow
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.measure_tables import BRIEF, Columns, Labelled, in_full, listing
from risk_calibration.reports.numbers import NONE, count, fixed, percent, with_interval
from risk_calibration.validation.pairs import Paired
from risk_calibration.validation.results import Result, Scenario, Validated

_RANGES = {"left out": "complete rows", "low": "low ends", "high": "high ends"}
_EMPTY = {"left out": "known outcomes", "survived": "if empty survived", "died": "if empty died"}


def scenario_name(scenario: Scenario, result: Result) -> str:
    has_bounds = any(each.empty_outcomes != "left out" for each in result.scenarios)
    parts = _RANGES[scenario.ranges] * bool(result.ranges), _EMPTY[scenario.empty_outcomes] * has_bounds
    return ", ".join(filter(None, parts))


def scenarios_of(results: Iterable[tuple[str, Result]]) -> Labelled:
    return [
        (": ".join(filter(None, (name, scenario_name(each, result)))), each.measures)
        for name, result in results
        for each in result.filled or result.scenarios[:1]
    ]


def every_measure(scores: Sequence[Validated]) -> Iterator[Table]:
    """Three scores to a table, so that it fits a page."""
    named = [(each.name, each.overall.measures) for each in scores if each.overall.measures.n]
    is_whole = all(len(each.overall.scenarios) == 1 for each in scores)
    for some in batched(named, 3, strict=False):
        caption = "Measures" if is_whole else "Measures on complete rows with a known outcome"
        yield in_full(caption, some)


def bounds(score: Validated, columns: Columns) -> Iterator[Table]:
    if len(score.overall.scenarios) > 1:
        yield listing(
            f"{score.name}, under each way of taking the missing data",
            "Rows",
            scenarios_of([("", score.overall)]),
            columns,
        )


def by_group(score: Validated, grouping: str, columns: Columns) -> Table:
    return listing(
        f"{score.name}, by {grouping}", grouping.capitalize(), scenarios_of(score.by[grouping].items()), columns
    )


def _groups_in_brief(score: Validated, grouping: str) -> Table:
    """One line for each group, however much is missing."""
    results = score.by[grouping]
    named = [(group, each.measures) for group, each in results.items()]
    table = listing(f"{score.name}, by {grouping}", grouping.capitalize(), named, BRIEF)
    if all(len(each.scenarios) == 1 for each in results.values()):
        return table
    table = table._replace(note="These are the complete rows with a known outcome. --report and --json give the rest.")
    ratios = [each.ratio_bounds for each in results.values()]
    cells = [" to ".join(map(fixed, each)) if each else NONE for each in ratios]
    return _with_column(table, "O/E bounds", cells) if any(ratios) else table


def _with_column(table: Table, heading: str, cells: Iterable[str]) -> Table:
    rows = [(*row, cell) for row, cell in zip(table.rows, cells, strict=True)]
    return table._replace(header=(*table.header, heading), rows=rows)


def side_by_side(shared: Sequence[Paired]) -> Table:
    table = listing("On the same patients", "Score", [(each.name, each.result.measures) for each in shared], BRIEF)
    gaps = (each.against_first.in_words if each.against_first else NONE for each in shared)
    return _with_column(table, "AUC less the first's", gaps)


def point_totals(score: Validated) -> Table:
    width = 5 if score.overall.has_risk else 4
    rows = [
        (
            f"{each.points:g}",
            count(each.n),
            count(each.deaths),
            with_interval(each.observed, each.observed_ci, percent),
            percent(each.predicted),
        )[:width]
        for each in score.overall.point_totals
    ]
    header = ("Points", "Patients", "Deaths", "Observed", "Predicted")[:width]
    return Table(f"{score.name}, for each point total", header, rows)


def risk_groups(name: str, test: HosmerLemeshow) -> Table:
    rows = [
        (percent(expected / n), count(n), count(observed), fixed(expected, 1), percent(observed / n))
        for n, observed, expected in zip(test.n, test.observed, test.expected, strict=True)
    ]
    return Table(
        f"{name}, in groups from low to high risk",
        ("Mean predicted", "Patients", "Deaths", "Expected", "Observed"),
        rows,
    )


def short(scores: Sequence[Validated], shared: Sequence[Paired]) -> Iterator[Table]:
    """What a terminal shows."""
    yield from every_measure(scores)
    if shared and any(each.overall.measures.n != shared[0].result.measures.n for each in scores):
        yield side_by_side(shared)
    for score in scores:
        yield from bounds(score, BRIEF)
        yield from (_groups_in_brief(score, grouping) for grouping in score.groupings)
