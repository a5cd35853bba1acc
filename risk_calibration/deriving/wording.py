"""A derivation in plain words, with what a reader must know before trusting its score."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from risk_calibration.deriving.choosing import GAIN_TO_KEEP
from risk_calibration.deriving.columns import Rows
from risk_calibration.deriving.plan import METHODS
from risk_calibration.deriving.points import Factor
from risk_calibration.measures import DEATHS_PER_COEFFICIENT, ENOUGH_TO_BE_PRECISE, Measures
from risk_calibration.reports.measure_tables import auc_text
from risk_calibration.reports.numbers import count, counted, fixed, percent

if TYPE_CHECKING:
    from risk_calibration.deriving.derivation import Derivation

_DEATHS_IN_A_BIN = 5
_WIDEST_GAP = 0.03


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
        f"{made} On rows that it had not seen, its AUC is {auc_text(points)}.",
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


def on_the_card(derivation: Derivation) -> str:
    if own := [factor.name for factor in derivation.points.factors if not factor.bins.column.holds]:
        return (
            f"It scores tables and typed values. It cannot be on the card, as no chart is mapped to {', '.join(own)}."
        )
    return (
        "Every factor is taken for our input of that name, by our definition and in our unit, so the settings can put "
        "the score on a card that reads them all."
    )


def cautions(derivation: Derivation) -> Iterator[str]:
    material, points, selection = derivation.material, derivation.points, derivation.selection
    yield from material.cautions
    yield from _of_the_test(derivation.held_out.points.measures, derivation.held_out.model.measures)
    if derivation.file.deaths < DEATHS_PER_COEFFICIENT * points.coefficients:
        yield (
            f"{points.coefficients} coefficients rest on {derivation.file.deaths:,} deaths. With fewer than "
            f"{DEATHS_PER_COEFFICIENT} deaths for each, the points are likely to be too extreme."
        )
    if selection and max(selection.gains) < GAIN_TO_KEEP:
        yield (
            f"The {len(selection.gains)} features that there is room for hold {selection.gains[-1]:.0%} of the best "
            f"model's gain, not {GAIN_TO_KEEP:.0%}."
        )
    for factor in points.factors:
        yield from _of_a_factor(factor, material.rows)


def _of_the_test(points: Measures, model: Measures) -> Iterator[str]:
    if points.auc is None or model.auc is None:
        yield (
            "The score is untested: the held-out rows that have every feature do not hold both deaths and survivors. "
            "Exclude the features that are most often empty."
        )
        return
    if points.deaths < ENOUGH_TO_BE_PRECISE:
        yield f"The test rests on {counted(points.deaths, 'death')}. With under {ENOUGH_TO_BE_PRECISE} it is rough."
    if not points.beats_chance:
        yield "On the held-out rows the score is not clearly better than chance."
    if model.auc - points.auc > _WIDEST_GAP:
        yield f"The points lose {model.auc - points.auc:.3f} of the best model's AUC."
    if points.oe_ci and not points.oe_ci[0] <= 1 <= points.oe_ci[1]:
        yield f"The held-out rows hold {points.deaths:,} deaths where the score predicts {points.expected:,.0f}."


def _of_a_factor(factor: Factor, rows: Rows) -> Iterator[str]:
    column = factor.bins.column
    if column.remark:
        yield column.remark
    known, empty = rows.training & column.is_known, rows.training & ~column.is_known
    deaths = np.bincount(factor.bins.places[known], rows.died[known], len(factor.bins))
    if not factor.is_linear and (thin := int((deaths < _DEATHS_IN_A_BIN).sum())):
        yield f"{column.name} has {counted(thin, 'bin')} whose points rest on fewer than {_DEATHS_IN_A_BIN} deaths."
    if empty.any():
        with_it, without = rows.died[known].mean(), rows.died[empty].mean()
        error = np.sqrt(rows.died[rows.training].var() * (1 / known.sum() + 1 / empty.sum()))
        if abs(with_it - without) > max(4 * error, min(with_it, without) / 2):
            yield (
                f"Mortality is {percent(without)} where {column.name} is empty and {percent(with_it)} where it is not. "
                "If it is empty because the patient had died, keep only those who were alive when it is measured."
            )
