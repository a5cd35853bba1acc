"""Bins, and the points of S-MPM's and POSPOM's methods."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("optbinning", reason="derive needs Python 3.14, for OptBinning")

import statsmodels.api as sm

from risk_calibration.deriving import Plan, derive
from risk_calibration.deriving.binning import optimal
from risk_calibration.deriving.columns import Column, Rows
from risk_calibration.deriving.points import _three_classes
from risk_scores import InputError
from tests.support.planted import POSPOM_DISEASES, POSPOM_GROUPS, deaths, from_pospom, from_s_mpm, planted

S_MPM = Plan(method="s-mpm", features=["asa", "emergency"], procedure="operation")


def points_of(derivation):
    return {
        each.name: dict(zip(each.levels or (0, *each.edges), each.points, strict=True))
        for each in derivation.file.features
    }


def test_s_mpms_method_gives_back_its_points_and_classes():
    """Mortality is raised, as even the paper's 298,772 patients left ASA I's coefficient open by a point."""
    table = from_s_mpm(100_000, seed=21, intercept=-6.5)
    crude = dict(table.group_by(pl.col("operation").str.head(3)).agg(pl.mean("died")).rows())
    points = points_of(derive(table, "died", S_MPM))
    assert crude["hig"] < crude["low"]
    assert points["asa"] == {"I": 0, "II": 2, "III": 4, "IV": 5, "V": 6}
    assert points["emergency"] == {"no": 0, "yes": 1}
    assert {(name[:-2], own) for name, own in points["operation"].items()} == {
        ("low", 0),
        ("intermediate", 1),
        ("high", 2),
    }


def test_pospoms_method_gives_back_its_points_and_drops_a_rare_factor():
    plan = Plan(method="pospom", features=["*"], procedure="surgery_group")
    derived = derive(from_pospom(300_000, seed=21, intercept=-7.5), "died", plan)
    points = points_of(derived)
    assert points.pop("age") == {0: 0} | {16 + 5 * step: step for step in range(1, 17)}
    assert points.pop("surgery_group") == POSPOM_GROUPS
    assert points == {name: {"no": 0, "yes": own} for name, own in POSPOM_DISEASES.items()}
    assert derived.left_out == {"rare_disease": "it is rarer than 0.1%"}
    assert derived.file.equation == pytest.approx((-7.5, 0.3025), rel=0.02)


def test_the_equation_is_statsmodels_fit_to_the_training_rows_points():
    table = from_s_mpm(8000, seed=1, intercept=-6)
    derived = derive(table, "died", S_MPM)
    training = table.filter(derived.material.rows.training).with_columns(
        emergency=pl.when("emergency").then(pl.lit("yes")).otherwise(pl.lit("no"))
    )
    parts = np.array([training[name].replace_strict(own) for name, own in points_of(derived).items()])
    fit = sm.Logit(training["died"].to_numpy(), sm.add_constant(parts.sum(axis=0))).fit(disp=False)
    spreads = np.abs(parts.T - parts.mean(axis=1)).mean(axis=0)
    assert derived.file.equation == pytest.approx(fit.params, abs=1e-5)
    assert list(derived.shares.values()) == pytest.approx(spreads / spreads.sum())


def test_a_procedure_done_a_few_times_without_a_death_is_not_called_low_risk():
    few = pl.DataFrame({"asa": ["II"] * 12, "emergency": False, "operation": "seldom done", "died": 0})
    table = pl.concat([from_s_mpm(8000, seed=1, intercept=-6), few], how="vertical_relaxed")
    classes = {each.name: each.risk_class for each in derive(table, "died", S_MPM).points.procedures}
    assert (classes["low 0"], classes["seldom done"]) == ("low", "intermediate")


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(0.1, 100)), min_size=3, max_size=8))
def test_no_other_three_classes_leave_less_spread(procedures):
    coefficients, precisions = np.array(procedures).T

    def spread(classes):
        means = np.bincount(classes, precisions * coefficients) / np.bincount(classes, precisions)
        return precisions @ (coefficients - means[classes]) ** 2

    ranks = coefficients.argsort().argsort()
    least = min(spread(np.digitize(ranks, cuts)) for cuts in combinations(range(1, len(ranks)), 2))
    assert spread(_three_classes(coefficients, precisions)) == pytest.approx(least, abs=1e-6)


def test_a_cut_falls_on_the_round_value_at_which_risk_steps_up():
    random = np.random.default_rng(2)
    values = random.uniform(1, 4, 4000)
    rows = Rows(deaths(random, np.where(values >= 2.5, 0, -4)).astype(float), np.ones(4000, bool), np.arange(4000))
    assert 2.5 in optimal(Column("lactate", values), rows).edges


def test_pospoms_method_refuses_where_risk_does_not_rise_with_age():
    table = planted(3000, 1, seed=1).with_columns(pl.col("age").shuffle(seed=1))
    with pytest.raises(InputError, match="does not clearly rise with age"):
        derive(table, "died", Plan(method="pospom", features=["emergency"]))


def test_more_coefficients_than_the_deaths_can_bear_are_refused():
    table = planted(1000, 1, seed=1).with_columns(ward=pl.format("ward {}", pl.int_range(pl.len()) % 30))
    with pytest.raises(InputError, match=r"Too few deaths.* 30 coefficients, which need 150"):
        derive(table, "died", Plan(method="pospom", features=["ward"]))
