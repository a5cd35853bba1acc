"""A score as a regression, and the ordinary score that other coefficients make of it."""

import math
import random

import pytest

from risk_scores import SCORES, Span
from risk_scores.design import design_of
from risk_scores.findings import Finding, State
from risk_scores.numbers import Derived, Number
from risk_scores.scoring import assess
from risk_scores.terms import Slope

every_score = pytest.mark.parametrize("declared", SCORES.values(), ids=SCORES)


def patients(declared, seed, count=25):
    """Values of every factor, for patients to whom the score applies."""
    rng = random.Random(seed)
    while count:
        values = {
            one.name: rng.uniform(*one.limits)
            if isinstance(one, Number) and not one.whole
            else rng.randint(*map(int, one.limits))
            for one in declared.factors
        }
        if assessed(declared, values).total:
            count -= 1
            yield values


def assessed(declared, values):
    spans = {name: value if isinstance(value, Span) else Span.point(value) for name, value in values.items()}
    return assess(declared, {name: Finding(State.ENTERED, span) for name, span in spans.items()})


def logit_by_hand(design, coefficients, values):
    spans = {name: Span.point(value) for name, value in values.items()}

    def cell(column):
        if column.term is None:
            return math.log(assessed(design.score, values).total.low + design.equation.shift)
        if isinstance(column.term, Slope):
            return max(1, values[column.term.input.name] - column.term.origin)
        return any(case.is_possible(spans) for case in column.cases)

    return coefficients["intercept"] + sum(coefficients[column.name] * cell(column) for column in design.columns)


def test_the_logistic_euroscore_has_the_eighteen_terms_of_a_registry():
    coefficients = design_of(SCORES["euroscore-logistic"]).coefficients
    assert len(coefficients) == 19
    assert list(coefficients)[:3] == ["intercept", "age", "female"]
    named = ("intercept", "creatinine_over_200", "lvef_30_50", "lvef_under_30", "pulmonary_hypertension")
    assert [coefficients[name] for name in named] == [-4.789594, 0.6521653, 0.4191643, 1.094443, 0.7676924]


def test_saps3_has_one_term_from_the_equation_in_use():
    assert design_of(SCORES["saps3"]).coefficients == {"intercept": -32.6659, "log_score": 7.3068}
    assert design_of(SCORES["saps3"].using("north_america")).coefficients["log_score"] == 4.3979


def test_cases_that_are_one_factor_share_a_column():
    columns = {column.name: column for column in design_of(SCORES["euroscore-ii"]).columns}
    assert len(columns["extracardiac_arteriopathy"].cases) == len(columns["critical_preoperative_state"].cases) == 2
    assert len(columns) == 29  # as in the paper's table


@every_score
def test_the_columns_give_the_published_logit_or_else_the_points(declared):
    design = design_of(declared)
    assert len(design.coefficients) == len(design.columns) + 1
    for values in patients(declared, seed=1):
        logit, result = logit_by_hand(design, design.coefficients, values), assessed(declared, values)
        if design.is_published:
            assert 1 / (1 + math.exp(-logit)) == pytest.approx(result.risk.low)
        else:
            assert logit == pytest.approx(-result.total.low if declared.low_is_bad else result.total.low)


@every_score
@pytest.mark.parametrize("sign", [1, -1])
def test_a_model_gives_its_coefficients_risk_and_a_range_that_holds_it(declared, sign):
    rng, design = random.Random(2), design_of(declared)
    coefficients = {name: sign * rng.uniform(-0.05, 0.2) for name in design.coefficients}
    coefficients |= {name: sign * 0.03 for name in ("age", "log_score") if name in coefficients}
    model = design.model(coefficients)
    hideable = [one for one in declared.factors if not isinstance(one, Derived)]
    for values in patients(declared, seed=3):
        risk = 1 / (1 + math.exp(-logit_by_hand(design, coefficients, values)))
        assert assessed(model, values).risk == pytest.approx((risk, risk))
        hidden = {one.name: one.limits for one in (*rng.sample(hideable, 2), hideable[0])}
        low, high = assessed(model, values | hidden).risk
        assert low - 1e-12 <= risk <= high + 1e-12
