"""Which rows are held out, which columns may be features, and how they are read."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("optbinning", reason="derive needs Python 3.14, for OptBinning")

from risk_calibration.deriving import Plan, splitting
from risk_calibration.deriving.material import gather
from risk_calibration.deriving.reading import read_column
from risk_scores import InputError
from tests.support.planted import PLANTED, planted

TABLE = planted(1500, 1, seed=8).drop("noise_0")
ROW, DIED = pl.int_range(pl.len()), pl.col("died") == 1


def gathered(columns=None, table=TABLE, **plan):
    return gather(table.with_columns(**columns or {}), "died", None, Plan(**plan))


@pytest.mark.parametrize(
    "name",
    [
        *("patient", "anchor", "time", "year", "centre", "PatientID", "MRN", "hospital no", "case_id", "Unnamed: 0"),
        *("status", "points_low", "points_high", "risk_low", "risk_high", "missing", "score", "unread"),
        *("died_in_hospital", "died_7d", "Died 30d", "mort30", "death_1y", "SurvivalDays"),
    ],
)
def test_identifiers_results_and_other_outcomes_are_never_features(name):
    assert set(gathered({name: ROW % 700}).columns) == PLANTED
    with pytest.raises(InputError, match="cannot be a feature"):
        gathered({name: ROW % 700}, features=["age", name])


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("x", ROW * 7, "as in an identifier"),
        ("x", DIED & (ROW % 4 == 0), "gives the outcome away"),
        ("x", DIED | (ROW % 25 == 0), "gives the outcome away"),
        ("x", pl.when(DIED & (ROW % 3 == 0)).then(pl.lit("mortuary")).otherwise(pl.lit("ward")), "outcome away"),
        ("x", pl.when(~DIED).then(ROW % 90), "whether it is empty gives the outcome away"),
        ("x", pl.when(ROW % 3 == 0).then(ROW % 90), "it is empty in"),
        ("length_of_stay", ROW % 30, "known only afterwards"),
    ],
)
def test_a_column_that_looks_like_a_leak_is_used_only_if_named_and_then_with_a_caution(name, values, why):
    assert why in gathered({name: values}).left_out[name]
    named = gathered({name: values}, features=["age", name])
    assert list(named.columns) == ["age", name]
    assert why in named.cautions[0]


@pytest.mark.parametrize("name", ["lipid", "acid_base", "mortise", "prior_length_of_stay", "operation", "blood_loss"])
def test_a_name_that_only_resembles_a_barred_one_is_kept(name):
    assert name in gathered({name: ROW % 7}).columns


def test_columns_are_named_in_any_case_and_by_pattern():
    assert list(gathered(features=["A*", "Marker"], exclude=["ASA"]).columns) == ["age", "albumin", "marker"]


def test_an_empty_outcome_is_left_out_and_counted_not_taken_as_survival():
    material = gathered({"died": pl.when(ROW >= 15).then("died")})
    assert len(material.rows.died) == 1485
    assert "15 rows" in material.cautions[0]
    with pytest.raises(InputError, match="An empty outcome is not survival"):
        gathered({"died": pl.when(DIED | (ROW % 2 == 0)).then("died")})


def test_too_few_deaths_is_a_refusal_that_counts_them():
    with pytest.raises(InputError, match=r"Too few deaths.*the table holds 49, and 50 is the least"):
        gathered({"died": ROW < 49})
    with pytest.raises(InputError, match=r"Too few deaths.*held-out rows \(year from 4 on\) hold 0"):
        gathered({"year": ROW // 300, "died": ROW < 100}, split_by_time="year")


@given(st.lists(st.tuples(st.integers(0, 40), st.booleans()), min_size=1, max_size=120), st.integers(0, 99))
def test_each_hand_has_whole_patients_and_its_share_of_those_who_died(rows, seed):
    patients, died = np.array(rows).T
    hands = splitting.dealt(patients, died, 4, seed)
    assert len(set(zip(patients, hands, strict=True))) == len(set(patients))
    assert np.ptp([len(set(patients[(hands == hand) & (died == 1)])) for hand in range(4)]) <= 1


def test_a_patient_is_never_both_trained_and_tested_on():
    training = gathered({"Patient": ROW // 3}).rows.training
    assert training.mean() == 0.8
    assert np.ptp(training.reshape(-1, 3).astype(int), axis=1).max() == 0


def test_a_split_by_centre_holds_out_whole_centres():
    material = gathered({"site": pl.format("H{}", ROW % 10)}, split_by_centre="site")
    assert material.frame.filter(~material.rows.training)["site"].value_counts()["count"].to_list() == [150, 150]
    assert "site" not in material.columns


def test_a_split_by_time_holds_out_the_latest_rows_in_whatever_order_they_come():
    material = gathered({"day": pl.format("2024-{}-01T08:00", ROW % 10 + 1)}, split_by_time="day")
    assert set(material.frame.filter(~material.rows.training)["day"]) == {"2024-9-01T08:00", "2024-10-01T08:00"}


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y %H:%M", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"])
def test_dates_in_another_order_hold_out_the_same_rows(spelling):
    days = pl.datetime(2024, ROW % 10 + 1, 20 - ROW % 10)
    material = gathered({"day": days.dt.strftime(spelling)}, split_by_time="day")
    assert (material.rows.training == (np.arange(len(material.frame)) % 10 < 8)).all()


@pytest.mark.parametrize(("day", "cause"), [("01/0{}/2024", "day first or month first"), ("13/0{}/24", "date like")])
def test_dates_that_could_be_read_two_ways_are_refused(day, cause):
    with pytest.raises(InputError, match=cause):
        gathered({"day": pl.format(day, ROW % 5 + 1)}, split_by_time="day")


def read(name, *cells):
    return read_column(pl.DataFrame({name: cells}), name)


def test_our_input_is_read_in_its_declared_unit():
    column = read("Creatinine (umol/L)", "88.4", "176.8")
    assert column.holds.name == "creatinine"
    assert column.values == pytest.approx([1, 2], rel=1e-3)


def test_a_column_that_is_only_named_like_our_input_is_the_tables_own():
    column = read("albumin", "35", "41")
    assert (column.holds, column.values.tolist()) == (None, [35, 41])
    assert "no chart can supply it" in column.remark


@pytest.mark.parametrize("name", ["lvef", "troponin"])
def test_a_bound_or_a_range_is_a_value_and_an_empty_cell_is_none(name):
    values = read(name, "55", "60", "45", "50", "<20", "30 to 35", ">70", None).values
    assert values[4:] == pytest.approx([20, 32.5, 70, np.nan], abs=1e-4, nan_ok=True)


def test_spellings_of_one_level_are_one_and_numerals_keep_their_order():
    column = read("Killip", "II", "iv", " ii", "I", "III")
    assert (column.values.tolist(), column.is_ordered) == ([1, 3, 1, 0, 2], True)


def test_levels_or_columns_that_a_score_could_not_tell_apart_are_refused():
    with pytest.raises(InputError, match="'-1' and '1'"):
        gathered({"code": ROW % 3 - 1}, categories=["code"])
    with pytest.raises(InputError, match="more than one column named 'marker'"):
        gathered({"Marker": ROW % 9})


def test_a_word_among_numbers_is_refused_with_its_row():
    with pytest.raises(InputError, match=r"Row 13.*haemolysed"):
        read("lactate", *map(str, range(12)), "haemolysed")


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"method": "pospom"}, "Name them with --features"),
        ({"method": "s-mpm", "features": ["asa"]}, "--procedure"),
        ({"method": "lasso"}, "lasso"),
        ({"features": "age"}, "a list of names"),
        ({"features": ["agee"]}, "agee"),
        ({"features": ["day*"]}, "No column's name fits"),
        ({"sets": {"before": ["age"]}}, "at least two sets"),
        ({"split_by_time": "age", "split_by_centre": "asa"}, "not by both"),
    ],
)
def test_a_plan_that_cannot_work_says_why(plan, message):
    with pytest.raises(InputError, match=message):
        gathered(**plan)
