"""A derivation's tables, for the terminal and the report alike."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from risk_calibration.deriving.choosing import NEAR_ENOUGH, Days
from risk_calibration.deriving.derivation import Derivation
from risk_calibration.deriving.points import CLASSES
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.measure_tables import FURTHER, HELD_OUT, listing
from risk_calibration.reports.numbers import count, fixed, listed, percent, signed
from risk_scores.inputs import Input
from risk_scores.local import Feature
from risk_scores.numbers import Number


def points_table(derivation: Derivation) -> Table:
    rows = []
    for feature, factor in zip(derivation.file.features, derivation.points.factors, strict=True):
        heading = factor.name, f"{derivation.shares[factor.name]:.0%}"
        for text, points in _bins(feature, factor.bins.column.holds, factor.bins.column.is_ordered):
            rows.append((heading[0], text, str(points), heading[1]))
            heading = "", ""
    note = (
        f"{derivation.file.equation.formula}. A factor's share is its part in how far patients' points lie from the "
        "average."
    )
    return Table("Points", ("Factor", "Value", "Points", "Share"), rows, note, text_columns=2)


def _bins(feature: Feature, holds: Input | None, is_ordered: bool) -> Iterator[tuple[str, int]]:
    if feature.edges:
        unit = f" {holds.units.declared}".rstrip() if isinstance(holds, Number) else ""
        edges = [f"{edge:.12g}" for edge in feature.edges]
        texts = f"under {edges[0]}", *(f"{low} to under {high}" for low, high in pairwise(edges)), f"from {edges[-1]}"
        yield from zip((text + unit for text in texts), feature.points, strict=True)
        return
    by_points = defaultdict(list)
    for level, points in zip(feature.levels, feature.points, strict=True):
        by_points[points].append(level)
    for points in by_points if is_ordered else sorted(by_points):
        yield listed(by_points[points]), points


def held_out_table(derivation: Derivation) -> Table:
    held_out, model = derivation.held_out, derivation.best_model
    tested = {"Points score": held_out.points, model: held_out.model}
    note = "Calibration-in-the-large should be near 0, and the slope near 1."
    if held_out.ranges:
        tested |= {
            "Points, all rows, low end": held_out.lowest,
            "Points, all rows, high end": held_out.highest,
            f"{model}, all rows": held_out.model_on_all,
        }
        note += (
            f" An empty feature leaves a range of points in {count(held_out.ranges)} of "
            f"{count(held_out.lowest.measures.n)} rows. The first two lines leave those rows out. The others take them "
            "at each end, and the model imputes them."
        )
    columns = {**HELD_OUT, "AUPR": FURTHER["AUPR"], "Brier": FURTHER["Brier"]}
    return listing(
        "On the held-out rows", "Model", [(name, each.measures) for name, each in tested.items()], columns, note
    )


def sets_table(derivation: Derivation, days: Days) -> Table:
    first = days.first.trial.log_loss
    names = days.first.name, *(f"with {day.name}" for day in days.later), days.together.name
    rows = [
        (
            name,
            count(len(each.columns)),
            fixed(each.trial.log_loss, 4),
            "" if each is days.first else f"{each.trial.log_loss / first - 1:+z.1%}",
            fixed(derivation.cross_validated_auc(each.trial), 3),
        )
        for name, each in zip(names, (days.first, *days.later, days.together), strict=True)
    ]
    is_single = days.chosen is days.best_day
    note = (
        f"The best single set to add is {days.best_day.name}. Its log loss is {'' if is_single else 'not '}within "
        f"{NEAR_ENOUGH - 1:.0%} of all together, so the features are chosen from "
        f"{f'{days.first.name} and {days.best_day.name}' if is_single else 'all the sets'}."
    )
    return Table("What later columns add", ("Columns", "Number", "Log loss", "Change", "AUC"), rows, note)


def procedures_table(derivation: Derivation) -> Table:
    rows = [
        (
            each.name,
            each.risk_class,
            count(each.rows),
            percent(each.deaths / each.rows if each.rows else None),
            signed(each.coefficient),
        )
        for each in sorted(
            derivation.points.procedures, key=lambda each: (CLASSES.index(each.risk_class), each.coefficient)
        )
    ]
    note = (
        "A coefficient is the procedure's log odds beside the average, adjusted for the other factors. One with "
        "too few rows to show that it is safe is not classed as low."
    )
    return Table("Procedures", ("Procedure", "Class", "Rows", "Mortality", "Coefficient"), rows, note, text_columns=2)


def left_out_table(derivation: Derivation) -> Table:
    by_reason = defaultdict(list)
    for name, reason in derivation.left_out.items():
        by_reason[reason].append(name)
    rows = [(", ".join(names), reason) for reason, names in by_reason.items()]
    return Table("Columns that were left out", ("Column", "Why"), rows, text_columns=2)


def totals_table(derivation: Derivation) -> Table:
    rows = []
    for totals, own in derivation.held_out.by_steps_of_points():
        patients, deaths = own.counts.sum(), own.deaths.sum()
        span = " to ".join(dict.fromkeys(map(count, totals[[0, -1]])))
        observed, predicted = deaths / patients, own.risk @ own.counts / patients
        rows.append((span, count(patients), count(deaths), percent(observed), percent(predicted)))
    return Table("Held-out rows by points", ("Points", "Patients", "Deaths", "Observed", "Predicted"), rows)
