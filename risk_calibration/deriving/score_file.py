"""Points as the file that the other commands and the card read."""

import re
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np

from risk_calibration.deriving.columns import Rows
from risk_calibration.deriving.material import FEWEST_TO_TRAIN, Material
from risk_calibration.deriving.plan import Plan
from risk_calibration.deriving.points import Factor
from risk_calibration.measures import line_fit, tally
from risk_calibration.tables.header import plain_name, printable
from risk_scores.equations import Logistic
from risk_scores.errors import InputError
from risk_scores.local import DerivedScore, Feature
from risk_scores.published import INPUTS

HORIZONS = {"died_in_hospital": "in hospital", "died_7d": "within 7 days", "died_30d": "within 30 days"}


def feature(factor: Factor) -> Feature:
    bins, column, points = factor.bins, factor.bins.column, factor.points
    name = column.holds.name if column.holds else printable(column.name)
    own = not column.holds and plain_name(name) in INPUTS
    if column.levels:
        return Feature(name, tuple(points[list(bins.of_level)].tolist()), levels=column.levels, own=own)
    steps = np.flatnonzero(np.diff(points))  # bins that round to the same points are one
    return Feature(name, tuple(points[[0, *steps + 1]].tolist()), tuple(bins.edges[step] for step in steps), own=own)


def equation(factors: Sequence[Factor], rows: Rows) -> Logistic:
    """Fitted to the rows that have every feature, as only those get one figure.

    Where they hold too few deaths, all rows are used, and an empty feature counts as its average points.
    """
    points = np.column_stack([factor.bins.rows_of(factor.points)[rows.training] for factor in factors])
    died, is_complete = rows.died[rows.training], ~np.isnan(points).any(axis=1)
    if min(died[is_complete].sum(), (1 - died[is_complete]).sum()) >= FEWEST_TO_TRAIN:
        points, died = points[is_complete], died[is_complete]
    line = line_fit(tally(np.where(np.isnan(points), np.nanmean(points, axis=0), points).sum(axis=1), died))
    if line is None or line.coefficients[1] <= 0:
        raise InputError(
            "No equation from points to risk fits. If the points part deaths from survivors without fail, one of "
            f"these gives the outcome away: {', '.join(printable(factor.name) for factor in factors)}."
        )
    return Logistic(*(round(float(each), 6) for each in line.coefficients))


def score_file(features: Sequence[Feature], line: Logistic, material: Material, plan: Plan) -> DerivedScore:
    outcome, died = printable(material.outcome), material.rows.died[material.rows.training]
    default_id = "-".join(["local", *re.findall(r"[a-z0-9]+", outcome.casefold())])[:40]
    made = DerivedScore(
        id=plan.id or default_id,
        title=plan.title or plan.id or "Derived score",
        outcome="death",
        horizon=plan.horizon or HORIZONS.get(plain_name(outcome), f"as recorded in {outcome}"),
        outcome_column=plain_name(outcome) if plain_name(outcome) in HORIZONS else outcome,
        population=plan.population or f"{len(died):,} rows of a local table, with a mortality of {died.mean():.1%}.",
        method=plan.method,
        rows=len(died),
        deaths=int(died.sum()),
        features=tuple(features),
        equation=line,
        details={
            "seed": plan.seed,
            "held_out": material.held_out,
            "libraries": {name: version(name) for name in ("scikit-learn", "lightgbm", "optbinning")},
        },
    )
    return DerivedScore.from_json(made.to_json())  # so that what is measured is what will be read


def check_names(material: Material, plan: Plan) -> None:
    """Refuse an id or a title that the file cannot hold, before the work is done."""
    score_file([Feature("any", points=(0, 1), edges=(0,))], Logistic(0), material, plan)
