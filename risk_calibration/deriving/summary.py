"""A derivation in sentences and tables, for the terminal and the report alike."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from risk_calibration.deriving.choosing import NEAR_ENOUGH, Days
from risk_calibration.deriving.derivation import Derivation, Tested
from risk_calibration.deriving.plan import METHODS
from risk_calibration.deriving.points import CLASSES
from risk_calibration.reports.blocks import Table
from risk_calibration.reports.numbers import count, counted, fixed, percent, signed, with_interval
from risk_scores.inputs import Input
from risk_scores.local import Feature
from risk_scores.numbers import Number

_MOST_LISTED = 8


def conclusion(derivation: Derivation) -> list[str]:
    points, model = derivation.held_out.points.measures, derivation.held_out.model.measures
    (lowest, highest), ranges = derivation.score.scale, derivation.held_out.ranges
    made = (
        f"{METHODS[derivation.plan.method]} gives a score of {counted(len(derivation.features), 'factor')}, "
        f"from {lowest:.0f} to {highest:.0f} points."
    )
    if points.auc is None:
        return [f"{made} It could not be tested."]
    return [
        f"{made} On rows that it had not seen, its AUROC is {_auc(derivation.held_out.points)}.",
        f"The model that it simplifies ({derivation.best_model}) reaches {fixed(model.auc, 3)} on the same rows. "
        f"Of those {count(points.n)}, {count(points.deaths)} died, and the score predicted {count(points.expected)}."
        + (
            f" Not among them: {counted(ranges, 'row')} with a range of points, for an empty feature." if ranges else ""
        ),
        f"Held out: {derivation.material.held_out}. "
        + (
            "That is a harder test than a random split, but the rows still come from the same table."
            if derivation.plan.split_by_centre or derivation.plan.split_by_time
            else "That is the easiest test. Try the score on later years or other centres before it is used."
        ),
    ]


def _auc(tested: Tested) -> str:
    return with_interval(tested.measures.auc, tested.measures.auc_ci, lambda value: fixed(value, 3))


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
        more = len(by_points[points]) - _MOST_LISTED
        yield ", ".join(by_points[points][:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else ""), points


def held_out_table(derivation: Derivation) -> Table:
    held_out, model = derivation.held_out, derivation.best_model
    tested = {"Points score": held_out.points, model: held_out.model}
    note = "Calibration-in-the-large (CITL) should be near 0, and the slope near 1."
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
    rows = []
    for name, each in tested.items():
        of = each.measures
        figures = fixed(of.aupr, 3), fixed(of.brier, 4), fixed(of.log_loss, 4), signed(of.citl), fixed(of.slope)
        rows.append((name, count(of.n), count(of.deaths), _auc(each), *figures))
    header = "", "Rows", "Deaths", "AUROC", "AUPR", "Brier", "Log loss", "CITL", "Slope"
    return Table("On the held-out rows", header, rows, note)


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
    return Table("What later columns add", ("Columns", "Number", "Log loss", "Change", "AUROC"), rows, note)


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


def on_the_card(derivation: Derivation) -> str:
    if own := [factor.name for factor in derivation.points.factors if not factor.bins.column.holds]:
        return (
            f"It scores tables and typed values. It cannot be on the card, as no chart is mapped to {', '.join(own)}."
        )
    return (
        "Every factor is taken for our input of that name, by our definition and in our unit, so the settings can put "
        "the score on a card that reads them all."
    )
