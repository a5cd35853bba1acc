"""What a reader must know before trusting a derived score."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from risk_calibration.deriving.choosing import GAIN_TO_KEEP
from risk_calibration.deriving.columns import Rows
from risk_calibration.deriving.points import Factor
from risk_calibration.measures import Measures
from risk_calibration.reports.numbers import counted, percent

if TYPE_CHECKING:
    from risk_calibration.deriving.derivation import Derivation

_DEATHS_TO_TEST, _DEATHS_TO_FIT, _DEATHS_IN_A_BIN = 100, 10, 5
_WIDEST_GAP = 0.03


def cautions(derivation: Derivation) -> Iterator[str]:
    material, points, choice = derivation.material, derivation.points, derivation.choice
    yield from material.cautions
    yield from _of_the_test(derivation.held_out.points.measures, derivation.held_out.model.measures)
    if derivation.file.deaths < _DEATHS_TO_FIT * points.coefficients:
        yield (
            f"{points.coefficients} coefficients rest on {derivation.file.deaths:,} deaths. With fewer than "
            f"{_DEATHS_TO_FIT} deaths for each, the points are likely to be too extreme."
        )
    if choice and max(choice.gains) < GAIN_TO_KEEP:
        yield (
            f"The {len(choice.gains)} features that there is room for hold {choice.gains[-1]:.0%} of the best "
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
    if points.deaths < _DEATHS_TO_TEST:
        yield f"The test rests on {counted(points.deaths, 'death')}. With fewer than {_DEATHS_TO_TEST} it is rough."
    if points.auc_ci and points.auc_ci[0] <= 0.5:
        yield "On the held-out rows the score is not clearly better than chance."
    if model.auc - points.auc > _WIDEST_GAP:
        yield f"The points lose {model.auc - points.auc:.3f} of the best model's AUROC."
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
