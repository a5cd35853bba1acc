"""From a sample to the model that is updated, and from fitted coefficients back to the score's own terms."""

import numpy as np

from risk_calibration.sample import Sample
from risk_calibration.solver import Floats
from risk_calibration.updating.methods import Start
from risk_calibration.updating.patients import Factors
from risk_scores.design import INTERCEPT, design_of


def start_of(sample: Sample) -> Start:
    if sample.coefficients is not None:
        return Start(sample.terms, sample.coefficients)
    assert sample.score
    design = design_of(sample.score)
    points = design.coefficients if has_factors(sample) else {INTERCEPT: 0, "points": design.equation.slope}
    return Start(sample.terms, np.array(list(points.values()), float), is_published=False)


def factors_of(sample: Sample) -> Factors:
    """Of a sample that is ready for fitting, whose two ends are the same."""
    return [low for low, _ in sample.columns.values()]


def has_factors(sample: Sample) -> bool:
    """Not so with ready totals."""
    return sample.score is None or sample.terms == tuple(design_of(sample.score).coefficients)


def by_name(sample: Sample, coefficients: Floats) -> dict[str, float]:
    """A line through ready totals is spread over the score's factors, since the card works from those."""
    if sample.score is None or has_factors(sample):
        return dict(zip(sample.terms, coefficients.tolist(), strict=False))
    design = design_of(sample.score)
    intercept, slope = coefficients[:2].tolist()
    spread = {name: value * (slope / design.equation.slope) for name, value in design.coefficients.items()}
    spread[INTERCEPT] += intercept - design.equation.intercept * (slope / design.equation.slope)
    return spread
