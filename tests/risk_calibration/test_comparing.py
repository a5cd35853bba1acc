"""`compare` on tables: what it finds, what it will not claim, and what it refuses."""

import numpy as np
import polars as pl
import pytest

from risk_calibration.centres import compare
from risk_calibration.sample import Layout
from risk_scores import InputError
from tests.support import local_files
from tests.support.analysis import icu, saps3_risk, surgery

ONE_WORSE = (1,) * 19 + (4,)


def compared(table, score="saps3", **options):
    return compare(table, score, "died", "unit", layout=Layout(points="total"), **options)


def without(table, unit, died, share):
    """The outcome is emptied in this share of a unit's rows that have it."""
    is_lost = pl.Series(np.random.default_rng(1).random(len(table)) < share)
    is_lost &= (table["unit"] == unit) & (table["died"] == died)
    return table.with_columns(died=pl.when(~is_lost).then("died"))


def test_the_planted_outlier_is_found_and_named_first():
    found = compared(icu(6000, odds=ONE_WORSE))
    assert found.comparison.outliers("high") == ["Unit 20"]
    assert found.conclusion[0].startswith("At equal risk, mortality is higher than average at Unit 20")
    assert found.table.rows[0][0] == "Unit 20"


def test_a_centre_that_takes_sicker_patients_is_not_blamed():
    table = icu(6000).filter((pl.col("unit") != "Unit 1") | (pl.col("total") > 65))
    assert table.filter(unit="Unit 1")["died"].mean() > 1.5 * table["died"].mean()
    assert compared(table).conclusion[0].startswith("None of the 5 centres")


def test_an_update_of_the_intercept_cannot_change_the_comparison():
    table = icu(4000, odds=ONE_WORSE)
    published, updated = (compared(table, score).comparison for score in ("saps3", local_files.update("saps3", -1)))
    assert [each.effect for each in updated.centres] == pytest.approx(
        [each.effect for each in published.centres], abs=1e-5
    )
    assert updated.centres[0].expected < 0.7 * published.centres[0].expected


def test_a_centre_that_does_not_record_its_survivors_is_not_called_an_outlier():
    found = compared(without(icu(8000, odds=[1] * 20), "Unit 3", died=0, share=0.8))
    third = found.comparison.centres[2]
    assert third.effect_ci[0] > 0
    assert third.outlier is None
    assert "Not called an outlier, as the empty outcomes could explain it: Unit 3." in found.cautions


def test_an_outlier_that_its_empty_outcomes_cannot_explain_stays_one():
    found = compared(without(icu(8000, odds=ONE_WORSE), "Unit 20", died=0, share=0.2))
    assert found.comparison.outliers("high") == ["Unit 20"]
    assert found.cautions[1].startswith("The outcome is often empty at Unit 20")


def test_a_centre_that_loses_its_deaths_is_not_praised():
    found = compared(without(icu(8000, odds=[1] * 20), "Unit 3", died=1, share=0.8))
    assert found.comparison.centres[2].effect_ci[1] < 0
    assert found.comparison.outliers("low") == []


def test_ranges_need_a_rule_and_the_centres_that_have_many_are_named():
    table = surgery((2, 300, 10, 0), (4, 70, 30, 0), (None, 45, 5, 0))
    table = table.with_columns(unit=pl.when(pl.col("asa").is_null()).then(1).otherwise(pl.int_range(pl.len()) % 2))
    with pytest.raises(InputError, match="--incomplete complete"):
        compare(table, "s-mpm", "died_30d", "unit")
    found = {
        rule: compare(table, "s-mpm", "died_30d", "unit", incomplete=rule).as_json() for rule in ("complete", "high")
    }
    assert (found["complete"]["n"], found["high"]["n"]) == (410, 460)
    assert any("often a range at 1 (19.6%)" in each for each in found["high"]["cautions"])


def test_rows_of_no_centre_are_left_out_and_counted():
    found = compared(icu().with_columns(unit=pl.when(pl.col("unit") != "Unit 1").then("unit")))
    assert len(found.comparison.centres) == 4
    assert "Left out, as of no named centre: 400 rows." in found.cautions


def test_a_score_with_no_equation_adjusts_by_its_points():
    table = icu(4000, odds=ONE_WORSE).with_columns(total=pl.col("total") // 5)
    found = compared(table, "euroscore-additive").as_json()
    assert found["centres"][-1]["outlier"] == "high"
    assert "expected" not in found["centres"][-1]
    with pytest.raises(InputError, match="gives no probability"):
        compared(table, "euroscore-additive", form="offset")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"died": 1 - pl.col("died")}, "backwards"),
        ({"died": pl.when(pl.int_range(pl.len()) % 10 > 0).then("died")}, "above 5%"),
        ({"died": pl.int_range(pl.len()) < 9}, "at least 10 deaths"),
        ({"unit": pl.lit("only")}, "at least two centres"),
        ({"unit": pl.int_range(pl.len())}, "the right column"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        compared(icu().with_columns(**change))


def test_chance_puts_one_centre_in_twenty_outside_the_funnel_even_where_mortality_is_high():
    table = icu(4000)
    risk = saps3_risk(table["total"][:500])
    ratios = (np.random.default_rng(2).random((4000, 500)) < risk).sum(axis=1) / risk.sum()
    low, high = (compared(table).comparison.funnel_limit(risk.sum(), share) for share in (0.025, 0.975))
    assert ((ratios < low) | (ratios > high)).mean() == pytest.approx(0.05, abs=0.015)
