"""`validate` on small tables whose answers are plain arithmetic."""

import math

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from risk_calibration.sample import Layout
from risk_calibration.validation import validate
from risk_calibration.validation.pairs import auc_difference
from risk_scores import InputError, score_named
from risk_scores.inputs import Flag
from tests.support import local_files
from tests.support.analysis import icu, saps3_risk, surgery

TOTALS = Layout(points="total")
CLASSES = (2, 300, 10, 0), (3, 200, 20, 0), (4, 70, 30, 0)


def risk_at(points):
    return score_named("s-mpm").equation.probability(points)


def expected_deaths(*groups):
    """An elective operation of intermediate risk is 1 point, and ASA I to V add 0, 2, 4, 5 and 6."""
    return sum(patients * risk_at(1 + (0, 2, 4, 5, 6)[asa - 1]) for asa, patients in groups)


KNOWN = expected_deaths((2, 310), (3, 220), (4, 100))


def test_each_point_total_has_its_observed_and_predicted_mortality():
    found = validate(surgery(*CLASSES), "s-mpm").as_json()
    totals = [(each["points"], each["n"], each["observed"], each["predicted"]) for each in found["point_totals"]]
    assert np.array(totals) == pytest.approx(
        np.array([(3, 310, 10 / 310, risk_at(3)), (5, 220, 20 / 220, risk_at(5)), (6, 100, 0.3, risk_at(6))])
    )
    assert (found["oe"], found["bounds"], found["oe_bounds"]) == (pytest.approx(60 / KNOWN), [], None)


def test_ranges_are_counted_and_measured_left_out_and_at_both_ends():
    found = validate(surgery(*CLASSES, (None, 45, 5, 0)), "s-mpm").as_json()
    low, high = found["bounds"]
    assert (found["n"], found["rows_with_a_range"], found["oe"]) == (630, 50, pytest.approx(60 / KNOWN))
    assert (low["ranges"], low["n"], low["oe"]) == ("low", 680, pytest.approx(65 / (KNOWN + 50 * risk_at(1))))
    assert (high["ranges"], high["oe"]) == ("high", pytest.approx(65 / (KNOWN + 50 * risk_at(7))))
    assert "a range in 50 of 680 rows" in found["cautions"][0]


def test_a_table_with_no_complete_row_has_only_bounds():
    found = validate(surgery((None, 80, 20, 0)), "s-mpm").as_json()
    assert (found["n"], found["oe"], found["auc"]) == (0, None, None)
    assert found["oe_bounds"] == pytest.approx([0.2 / risk_at(7), 0.2 / risk_at(1)])


def test_a_few_complete_rows_do_not_unsettle_what_both_ends_agree_on():
    (verdict,) = validate(surgery((2, 3, 0, 0), (None, 100, 100, 0)), "s-mpm").conclusion
    assert verdict.startswith("S-MPM predicts too few deaths here, at either bound")


@pytest.mark.parametrize(("empty", "deaths_at_bounds"), [(33, []), (34, [60, 94])])
def test_above_a_twentieth_of_empty_outcomes_both_bounds_are_given(empty, deaths_at_bounds):
    found = validate(surgery(*CLASSES, (2, 0, 0, empty)), "s-mpm").as_json()  # 33 of 663 is 4.98%
    assert (found["n"], found["deaths"], found["rows_with_no_outcome"]) == (630, 60, empty)
    assert [each["deaths"] for each in found["bounds"]] == deaths_at_bounds
    assert f"The outcome is empty in {empty} rows" in found["cautions"][0]


def test_no_verdict_is_given_that_the_empty_outcomes_could_reverse():
    table = icu(odds=[0.4]).with_columns(died=pl.when(pl.int_range(pl.len()) % 3 > 0).then("died"))
    assert validate(table, "saps3", "died", layout=TOTALS).conclusion[0].startswith("Missing data leave open")


@pytest.mark.parametrize(("odds", "verdict"), [(0.5, "too many"), (1, "no clear error"), (2, "too few")])
def test_the_verdict_follows_the_truth(odds, verdict):
    assert verdict in validate(icu(odds=[odds]), "saps3", "died", layout=TOTALS).conclusion[0]


def test_too_few_deaths_get_no_verdict():
    (verdict,) = validate(surgery((2, 500, 4, 0), (4, 50, 5, 0)), "s-mpm").conclusion
    assert verdict.startswith("S-MPM cannot be judged on 9 deaths in 559 patients")


def test_an_outcome_coded_backwards_gets_a_warning_in_place_of_a_verdict():
    table = icu().with_columns(status=1 - pl.col("died"))
    (verdict,) = validate(table, "saps3", "status", layout=TOTALS).conclusion
    assert "backwards" in verdict
    assert "--death" in verdict
    assert validate(table, "saps3", "status", layout=TOTALS, death="0").as_json()["deaths"] == table["died"].sum()


def test_each_group_is_measured_on_its_own_rows_in_natural_order():
    table = icu(odds=[1] * 11)
    groups = validate(table, "saps3", "died", layout=TOTALS, centre="unit").as_json()["by"]["centre"]
    assert [each["group"] for each in groups] == [f"Unit {number}" for number in range(1, 12)]
    for each in groups:
        own = table.filter(unit=each["group"])
        assert each["oe"] == pytest.approx(own["died"].sum() / saps3_risk(own["total"]).sum())
        assert each["auc"] == pytest.approx(roc_auc_score(own["died"], own["total"]))
        assert sum(total["n"] for total in each["point_totals"]) == len(own)


def test_a_column_of_identifiers_is_refused_as_a_group():
    with pytest.raises(InputError, match="2,000 groups"):
        validate(icu().with_row_index("id"), "saps3", "died", layout=TOTALS, by=["id"])


def test_saps3_takes_what_was_not_measured_as_normal_and_says_so():
    inputs = {each.name: "0" if isinstance(each, Flag) else None for each in score_named("saps3").inputs}
    table = pl.DataFrame([inputs | {"age": "70", "died_in_hospital": died} for died in "01"])
    found = validate(table, "saps3").as_json()
    assert found["counts"]["taken_as_normal"] == 2
    assert any("unmeasured is normal" in each for each in found["cautions"])


@pytest.mark.parametrize(
    ("column", "is_other"),
    [("died_in_hospital", True), ("Died 7d", True), ("mortality_90_days", True), ("day30", False), ("died", False)],
)
def test_it_says_when_a_score_is_given_another_outcome(column, is_other):
    cautions = validate(surgery(*CLASSES).rename({"died_30d": column}), "s-mpm", column).cautions
    assert any("S-MPM predicts death within 30 days" in each for each in cautions) == is_other


def test_a_score_of_complications_is_not_said_to_predict_deaths():
    table = pl.DataFrame({"total": [0] * 200 + [3] * 200, "mace": [1] * 4 + [0] * 196 + [1] * 30 + [0] * 170})
    found = validate(table, "rcri", "mace", layout=TOTALS)
    assert not any(word in " ".join(found.conclusion) for word in ("death", "died"))
    on_deaths = validate(table.rename({"mace": "died"}), "rcri", "died", layout=TOTALS)
    assert "another outcome" in on_deaths.cautions[0]
    with pytest.raises(InputError, match="major cardiac events"):
        validate(table, "rcri", layout=TOTALS)


def test_chae_s_second_score_is_judged_on_those_alive_at_one_week():
    table = pl.DataFrame({"total": [0, 1, 2, 3], "died_7d": [0, 0, 0, 1], "died_30d": [0, 0, 1, 1]})
    found = validate(table, "chae-1month", layout=TOTALS).as_json()
    assert (found["n"], found["deaths"], found["oe"]) == (3, 1, None)
    assert "died in the first week" in found["cautions"][0]
    assert "alive at one week" in validate(table.drop("died_7d"), "chae-1month", layout=TOTALS).cautions[0]


def test_an_update_stands_before_its_score_and_keeps_its_points():
    table = icu()
    found = validate(table, local_files.update("saps3", math.log(2)), layout=TOTALS).as_json()
    updated, published = found["scores"]
    risk = saps3_risk(table["total"])
    assert (updated["name"], published["name"]) == ("Updated SAPS 3", "SAPS 3")
    assert (updated["expected"], published["expected"]) == pytest.approx([(2 * risk / (1 + risk)).sum(), risk.sum()])
    assert len(updated["point_totals"]) == table["total"].n_unique()
    assert "is lowest for SAPS 3" in found["conclusion"][-1]


@pytest.mark.parametrize(("period", "is_flattered"), [((2020, 2023), False), ((2020, 2024), True), (None, True)])
def test_an_update_judged_on_its_own_years_is_said_to_be_flattered(period, is_flattered):
    update = local_files.update("saps3", 0.1, period=period)
    cautions = validate(icu().with_columns(year=2024), update, layout=TOTALS, years=(2024, 2024)).cautions
    assert any("looks its best" in each for each in cautions) == is_flattered


def test_an_update_for_a_subgroup_and_its_score_are_judged_on_that_subgroup_alone():
    table = icu(odds=[1, 1]).with_columns(subgroup=pl.col("unit"))
    found = validate(table, local_files.update("saps3", 0.1, subgroup="Unit 2"), layout=TOTALS).as_json()
    assert [each["deaths"] for each in found["scores"]] == [table.filter(unit="Unit 2")["died"].sum()] * 2


def test_each_subgroup_of_an_update_gets_its_own_effect():
    table = icu(odds=[1, 1]).with_columns(subgroup=pl.col("unit"))
    update = local_files.update("saps3", 0, subgroup_effects={"Unit 1": 0, "Unit 2": 0.5})
    updated, published = validate(table, update, layout=TOTALS).as_json()["scores"]
    shifts = [
        b["citl"] - a["citl"] for a, b in zip(updated["by"]["subgroup"], published["by"]["subgroup"], strict=True)
    ]
    assert shifts == pytest.approx([0, 0.5], abs=1e-7)


def test_two_updates_by_one_method_are_told_apart():
    updates = [local_files.update("saps3", 0.1), local_files.update("saps3", 0.2)]
    names = [each.name for each in validate(icu(), updates, layout=TOTALS).scores]
    assert names == [*(f"Updated SAPS 3 ({each.version})" for each in updates), "SAPS 3"]


def test_delong_s_paired_test_agrees_with_its_definition_over_all_pairs():
    random = np.random.default_rng(3)
    died = random.random(150) < 0.3
    one, other = (np.round(died + random.normal(0, spread, 150), 1) for spread in (1, 2))
    gaps = np.subtract(*(np.sign(each[died, None] - each[~died]) / 2 for each in (one, other)))
    error = math.sqrt(gaps.mean(1).var(ddof=1) / died.sum() + gaps.mean(0).var(ddof=1) / (~died).sum())
    found = auc_difference(one, other, died)
    assert found.auc_difference == pytest.approx(roc_auc_score(died, one) - roc_auc_score(died, other))
    assert found.auc_difference_ci == pytest.approx(gaps.mean() + np.array([-1, 1]) * 1.959964 * error)
