"""A validation's tables, for the terminal and the report."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import batched

from risk_calibration.measures import HosmerLemeshow, Measures
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.numbers import NONE, count, fixed, p_value, percent, with_interval
from risk_calibration.validation.pairs import Paired
from risk_calibration.validation.results import Result, Scenario, Validated

type Cells = Mapping[str, Callable[[Measures], str]]
type Labelled = Sequence[tuple[str, Measures]]

_three, _four = partial(fixed, decimals=3), partial(fixed, decimals=4)
_RANGES = {"left out": "complete rows", "low": "low ends", "high": "high ends"}
_EMPTY = {"left out": "known outcomes", "survived": "if empty survived", "died": "if empty died"}


def _test(test: HosmerLemeshow | None) -> str:
    if test is None:
        return NONE
    chi2 = fixed(test.chi2, 1) if test.chi2 < 1e7 else f"{test.chi2:.1e}"
    return f"{chi2} ({test.groups} df, p {p_value(test.p_value)})"


_EVERY: Cells = {
    "Patients": lambda found: count(found.n),
    "Deaths": lambda found: count(found.deaths),
    "Expected deaths": lambda found: fixed(found.expected, 1),
    "Observed / expected (O/E)": lambda found: with_interval(found.oe, found.oe_ci),
    "AUC": lambda found: with_interval(found.auc, found.auc_ci, _three),
    "Area under precision-recall": lambda found: _three(found.aupr),
    "Calibration-in-the-large": lambda found: with_interval(found.citl, found.citl_ci),
    "Calibration slope": lambda found: with_interval(found.slope, found.slope_ci),
    "Brier score": lambda found: _four(found.brier),
    "Scaled Brier score": lambda found: _three(found.scaled_brier),
    "Log loss": lambda found: _four(found.log_loss),
    "Yates slope": lambda found: _three(found.yates_slope),
    "Hosmer-Lemeshow C": lambda found: _test(found.hl_c),
    "Hosmer-Lemeshow H": lambda found: _test(found.hl_h),
}
BRIEF: Cells = {
    "Patients": _EVERY["Patients"],
    "Deaths": _EVERY["Deaths"],
    "O/E": _EVERY["Observed / expected (O/E)"],
    "AUC": lambda found: _three(found.auc),
    "In the large": lambda found: fixed(found.citl),
    "Slope": lambda found: fixed(found.slope),
}
MAIN: Cells = {**BRIEF, "AUC": _EVERY["AUC"], "Slope": _EVERY["Calibration slope"]}
FURTHER: Cells = {
    "AUPR": _EVERY["Area under precision-recall"],
    "Brier": _EVERY["Brier score"],
    "Scaled Brier": _EVERY["Scaled Brier score"],
    "Log loss": _EVERY["Log loss"],
    "Yates slope": _EVERY["Yates slope"],
    "H-L C, p": lambda found: p_value(found.hl_c.p_value if found.hl_c else None),
    "H-L H, p": lambda found: p_value(found.hl_h.p_value if found.hl_h else None),
}


def _lines(cells: Cells, named: Labelled) -> list[list[str]]:
    """A line for each measure, less those that none of them has."""
    lines = ([heading, *(show(found) for _, found in named)] for heading, show in cells.items())
    return [line for line in lines if set(line[1:]) != {NONE}]


def listing(caption: str, heading: str, named: Labelled, cells: Cells) -> Table:
    """A row for each set of measures."""
    header, *rows = zip([heading, *(name for name, _ in named)], *_lines(cells, named), strict=True)
    return Table(f"{caption}: further measures" if cells is FURTHER else caption, header, rows)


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
        yield Table(caption, ("Measure", *(name for name, _ in some)), _lines(_EVERY, some))


def bounds(score: Validated, cells: Cells) -> Iterator[Table]:
    if len(score.overall.scenarios) > 1:
        yield listing(
            f"{score.name}, under each way of taking the missing data",
            "Rows",
            scenarios_of([("", score.overall)]),
            cells,
        )


def by_group(score: Validated, grouping: str, cells: Cells) -> Table:
    return listing(
        f"{score.name}, by {grouping}", grouping.capitalize(), scenarios_of(score.by[grouping].items()), cells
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
