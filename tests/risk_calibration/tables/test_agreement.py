"""A table's row gets what the same patient gets alone."""

import math
import random

import polars as pl
import pytest

from risk_calibration.cells import cell, record_cells, result_cells
from risk_calibration.tables import score_table
from risk_scores import SCORES, Span
from risk_scores.design import design_of
from risk_scores.findings import UNKNOWN, Evidence, Finding, Rejection, State
from risk_scores.inputs import Flag
from risk_scores.numbers import Derived, Number
from risk_scores.scoring import assess
from risk_scores.terms import Table
from tests.support.local_files import derived, update

EVERY = {**SCORES, "derived": derived().score, "regional": SCORES["saps3"].using("north_america")}
every_score = pytest.mark.parametrize("score", EVERY.values(), ids=EVERY)

UNREAD = Finding(State.UNREAD)
IN_DOUBT = Finding(State.UNKNOWN, rejected=(Rejection(Evidence("Observation/1"), "has no unit", in_doubt=True),))


def telling_values(score, of, rng):
    """Every level; or the limits, each edge with its neighbours, and as many others."""
    low, high = of.limits
    if not isinstance(of, Number) or of.whole:
        return list(range(int(low), int(high) + 1))
    cases = [case for term in score.terms if isinstance(term, Table) for case in term.cases]
    ends = {end for case in cases for one in case.criteria if one.input is of for end in (one.start, one.stop)}
    near = [round(end, 8) + step for end in sorted(ends) if math.isfinite(end) for step in (0, -1e-6, 1e-6)]
    return [value for value in (low, high, *near) if low <= value <= high] + [rng.uniform(low, high) for _ in range(9)]


def patients(score, count, gaps=(UNKNOWN,)):
    """Some are complete, some lack a little and some a lot. The score applies to most."""
    rng = random.Random(score.id)
    values = {of: telling_values(score, of, rng) for of in score.inputs}

    def finding(of, lacking):
        if isinstance(of, Derived) and rng.random() < 0.7:
            return UNKNOWN
        if rng.random() < lacking:
            return rng.choice(gaps)
        ends = rng.choices(values[of], k=2 if not isinstance(of, Flag) and rng.random() < lacking else 1)
        span = Span(min(ends), max(ends))
        excludes = any(
            one.criterion.input is of and one.criterion.is_certain({of.name: span}) for one in score.exclusions
        )
        return finding(of, lacking) if excludes and rng.random() < 0.9 else Finding(State.ENTERED, span)

    shares = rng.choices((0, 0.05, 0.4), k=count)
    return [{of.name: finding(of, lacking) for of in score.inputs} for lacking in shares]


def cells_of(score, findings):
    return {of.name: cell(of, findings[of.name].span) for of in score.inputs}


def as_table(rows):
    return pl.DataFrame(rows, dict.fromkeys(rows[0], pl.String))


def assert_agree(row, alone):
    expected = result_cells(alone)
    assert (row["points_low"], row["points_high"]) == (alone.points or (None, None))
    if alone.study_total:
        expected |= {"study_points_high": alone.study_total.high, "study_risk_high": alone.study_risk.high}
    assert {name: row[name] for name in expected} == pytest.approx(expected)


@every_score
@pytest.mark.parametrize("count", [3, 250])
def test_a_table_and_one_patient_agree(score, count):
    every = patients(score, count)
    table = score_table(score, as_table([cells_of(score, each) for each in every]))
    for row, findings in zip(table.iter_rows(named=True), every, strict=True):
        assert_agree(row, assess(score, findings))
    assert count < 10 or {"complete", "range"} <= set(table["status"])


@every_score
def test_they_agree_on_what_a_chart_left_unread_or_in_doubt(score):
    every = patients(score, 150, gaps=(UNKNOWN, UNKNOWN, IN_DOUBT, IN_DOUBT, UNREAD))
    alone = [assess(score, each) for each in every]
    rows = [cells_of(score, each) | record_cells(one, each) for each, one in zip(every, alone, strict=True)]
    for row, one in zip(score_table(score, as_table(rows)).iter_rows(named=True), alone, strict=True):
        assert_agree(row, one)


@pytest.mark.parametrize("score", SCORES.values(), ids=SCORES)
def test_they_agree_on_the_local_risk(score):
    rng = random.Random(0)
    changed = {name: value * rng.uniform(-0.5, 1.5) for name, value in list(design_of(score).coefficients.items())[2:]}
    own, every = update(score, changed=changed), patients(score, 40)
    table, riding = (
        score_table(score, as_table([cells_of(score, each) for each in every]), update=own),
        own.riding_on(score),
    )
    for risk, findings in zip(table["local_risk_low", "local_risk_high"].rows(), every, strict=True):
        local = assess(riding, findings).local
        assert risk == (pytest.approx(local.risk) if local else (None, None))


def test_a_rare_value_in_a_long_table_is_read_as_itself():
    """Long tables are sampled to find each column's usual values."""
    risks = ["low"] * 20_001
    risks[10_001], risks[10_003] = "high", None
    table = score_table("s-mpm", pl.DataFrame({"procedure_risk": risks}).with_columns(asa=pl.lit("I"), emergency=0))
    assert table["points_low", "points_high"][10_000:10_004].rows() == [(0, 0), (2, 2), (0, 0), (0, 2)]
