"""Measures in a table: the sets of columns that the analyses choose from."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from risk_calibration.measures import HosmerLemeshow, Measures
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.numbers import NONE, count, fixed, p_value, signed, with_interval

type Columns = Mapping[str, Callable[[Measures], str]]
type Labelled = Sequence[tuple[str, Measures]]

_three, _four = partial(fixed, decimals=3), partial(fixed, decimals=4)


def auc_text(found: Measures) -> str:
    return with_interval(found.auc, found.auc_ci, _three)


def _test(test: HosmerLemeshow | None) -> str:
    if test is None:
        return NONE
    chi2 = fixed(test.chi2, 1) if test.chi2 < 1e7 else f"{test.chi2:.1e}"
    return f"{chi2} ({test.groups} df, p {p_value(test.p_value)})"


_EVERY: Columns = {
    "Patients": lambda found: count(found.n),
    "Deaths": lambda found: count(found.deaths),
    "Expected deaths": lambda found: fixed(found.expected, 1),
    "Observed / expected (O/E)": lambda found: with_interval(found.oe, found.oe_ci),
    "AUC": auc_text,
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
BRIEF: Columns = {
    "Patients": _EVERY["Patients"],
    "Deaths": _EVERY["Deaths"],
    "O/E": _EVERY["Observed / expected (O/E)"],
    "AUC": lambda found: _three(found.auc),
    "In the large": lambda found: signed(found.citl),
    "Slope": lambda found: fixed(found.slope),
}
MAIN: Columns = {**BRIEF, "AUC": _EVERY["AUC"], "Slope": _EVERY["Calibration slope"]}
FURTHER: Columns = {
    "AUPR": _EVERY["Area under precision-recall"],
    "Brier": _EVERY["Brier score"],
    "Scaled Brier": _EVERY["Scaled Brier score"],
    "Log loss": _EVERY["Log loss"],
    "Yates slope": _EVERY["Yates slope"],
    "H-L C, p": lambda found: p_value(found.hl_c.p_value if found.hl_c else None),
    "H-L H, p": lambda found: p_value(found.hl_h.p_value if found.hl_h else None),
}
HELD_OUT: Columns = {
    **{heading: BRIEF[heading] for heading in ("Patients", "Deaths")},
    "Expected": lambda found: count(found.expected),
    **{heading: BRIEF[heading] for heading in ("AUC", "In the large", "Slope")},
    "Log loss": lambda found: fixed(found.log_loss, 5),  # rival fits of one score differ in the last place
}


def _lines(columns: Columns, named: Labelled) -> list[list[str]]:
    """A line for each measure, less those that none of them has."""
    lines = ([heading, *(show(found) for _, found in named)] for heading, show in columns.items())
    return [line for line in lines if set(line[1:]) != {NONE}]


def listing(caption: str, heading: str, named: Labelled, columns: Columns, note: str = "") -> Table:
    """A row for each set of measures."""
    header, *rows = zip([heading, *(name for name, _ in named)], *_lines(columns, named), strict=True)
    return Table(f"{caption}: further measures" if columns is FURTHER else caption, header, rows, note)


def in_full(caption: str, named: Labelled) -> Table:
    """A column for each set of measures."""
    return Table(caption, ("Measure", *(name for name, _ in named)), _lines(_EVERY, named))
