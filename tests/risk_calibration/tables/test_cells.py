"""From cells to values, and from the options to columns."""

import doctest
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

from risk_calibration.sample import read_sample
from risk_calibration.tables import Layout, labels, numbers, outcomes, read_input, score_table, years
from risk_scores import SCORES, InputError
from risk_scores.published import INPUTS
from tests.support.local_files import derived, saved, update
from tests.support.paths import REPO

LOGISTIC = "euroscore-logistic"
MAN_OF_70 = -4.789594 + 12 * 0.0666354
HIGH_CREATININE, MODERATE_LVEF, POOR_LVEF = 0.6521653, 0.4191643, 1.094443
FLAGS = [each.name for each in SCORES[LOGISTIC].factors if each.accepts == "yes or no"]
OTHERWISE_WELL = [f"--assume={pair}" for pair in ("age=70", "pulmonary_pressure=25", *(f"{name}=no" for name in FLAGS))]


def expit(logit):
    return 1 / (1 + math.exp(-logit))


def column(*cells, **others):
    return pl.DataFrame({"x": cells, **others})


def logits(table):
    return [[math.log(end / (1 - end)) - MAN_OF_70 for end in row] for row in table["risk_low", "risk_high"].rows()]


def near(*pairs):
    return [pytest.approx(pair, abs=1e-6) for pair in pairs]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("1,5", "2", "1.250"), [1.5, 2, 1250]),
        (("1.5", "1,250", "1,250.75"), [1.5, 1250, 1250.75]),
        (("1 250", "1\N{NARROW NO-BREAK SPACE}250,5"), [1250, 1250.5]),
        (("0,125", "1,250"), [0.125, 1.25]),
        (("1.250", "\N{MINUS SIGN}2", "1e3", " 4 "), [1.25, -2, 1000, 4]),
        (("", None, "NA", "#N/A", "?", "1"), [math.nan] * 5 + [1]),
    ],
)
def test_numbers_are_read_by_the_mark_that_their_column_uses(cells, values):
    assert numbers(column(*cells), "x") == pytest.approx(values, nan_ok=True)


def test_a_comma_that_could_be_either_is_settled_by_the_table_or_refused():
    assert numbers(column("1,250", y=["0,5"]), "x") == [1.25]
    assert numbers(column("1,250", y=["0.5"]), "x") == [1250]
    with pytest.raises(InputError, match=r"Row 1, column x: '1,250' could have a decimal comma"):
        numbers(column("1,250"), "x")


@pytest.mark.parametrize("kind", [pl.Float64, pl.String])
def test_a_long_column_in_which_nothing_repeats_is_read_alike(kind):
    values = np.random.default_rng(0).uniform(20, 70, 6000)
    values[17] = math.nan
    cells = pl.Series("x", values, nan_to_null=True).cast(kind)
    np.testing.assert_array_equal(read_input(cells.to_frame(), "x", INPUTS["lvef"])[0], values)
    with pytest.raises(InputError, match=r"Row 5901, column x: '700"):
        read_input(cells.scatter(5900, pl.Series([700]).cast(kind)).to_frame(), "x", INPUTS["lvef"])


def test_an_age_with_a_fraction_is_cut_down_to_completed_years():
    assert read_input(column("59.9", "60.0", "60.5 years"), "x", INPUTS["age"])[0].tolist() == [59, 60, 60]


def test_a_bound_or_a_range_stays_one():
    low, high = read_input(column("<20", "30-35%", "55 %", None), "x", INPUTS["lvef"])
    assert low == pytest.approx([INPUTS["lvef"].limits.low, 30, 55, math.nan], nan_ok=True)
    assert (19.99 < high[0] < 20, *high[1:3]) == (True, 35, 55)


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_a_grouped_number_is_read_alike_for_every_output(scoring, out):
    text = "blood_loss;lowest_mean_pressure;lowest_heart_rate;bradyarrhythmia\n1.234;70,5;50;no\n"
    _, path = scoring(text, score="surgical-apgar", out=out)
    table = pl.read_csv(path, infer_schema=False) if out == "out.csv" else pl.read_parquet(path)
    assert (table["blood_loss"][0], float(table["points_low"][0])) == ("1.234", 0 + 3 + 4)


@pytest.mark.parametrize(
    ("header", "cells", "options"),
    [
        ("creatinine", ("2,3", "2,2"), []),
        ("Creatinine (µmol/L)", ("201", "200"), []),
        ("creatinine", ("201 umol/L", "2.2 mg/dL"), []),
        ("Krea", ("201", "200"), ["--column", "creatinine=krea", "--unit", "creatinine=umol/L"]),
        ("creatinine_over_200", ("Yes", "No"), []),
    ],
)
def test_a_measurement_comes_in_any_unit_or_ready_made(scored, header, cells, options):
    text = f"{header};lvef\n" + "".join(f"{each};60\n" for each in cells)
    assert logits(scored(text, *OTHERWISE_WELL, *options, score=LOGISTIC)) == near([HIGH_CREATININE] * 2, [0, 0])


def test_an_empty_ready_made_factor_leaves_its_bands_open(scored):
    text = "creatinine,lvef_30_50,lvef_under_30\n1,0,0\n1,1,\n1,,0\n1,0,\n1,,\n"
    assert logits(scored(text, *OTHERWISE_WELL, score=LOGISTIC)) == near(
        [0, 0], [MODERATE_LVEF] * 2, [0, MODERATE_LVEF], [0, POOR_LVEF], [0, POOR_LVEF]
    )


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("creatinine,lvef\n1,60\n1,good\n1,bad\n", [], "Line 3, column lvef: 'good' is not a number"),
        ("creatinine,lvef\n1,60\n130,60\n", [], "Line 3, column creatinine: '130' is implausible"),
        ("creatinine,lvef\n130,60\n", [], "name it with --unit creatinine=UNIT"),
        ("creatinine,lvef\n1,0.6\n", [], "Line 2, column lvef: '0.6' is implausible"),
        ("creatinine,lvef\n1,inf\n", [], "'inf' is not a number"),
        ("creatinine (stone),lvef\n1,60\n", [], "'stone' is not a unit of creatinine"),
        ("creatinine,ef\n1,60\n", [], "no column for lvef, which euroscore-logistic needs"),
        ("creatinine,lvef_30_50\n1,0\n", [], "no column for lvef"),
        ("creatinine,lvef_30_50,lvef_under_30\n1,1,1\n", [], "Line 2: lvef_"),
        ("creatinine,lvef,creatinine_over_200\n1,60,1\n", [], "Line 2: creatinine contradicts"),
        ("creatinine,lvef,age\n1,60,50\n", [], "age has a column"),
        ("creatinine,ef\n1,60\n", ["--column", "lvef=eff"], "Did you mean 'ef'"),
        ("creatinine,ef\n1,60\n", ["--column", "lvf=ef"], "Did you mean 'lvef'"),
        ("creatinine,ef\n1,60\n", ["--assume", "lvef=good"], "The assumed lvef: 'good'"),
        ("creatinine,lvef\n1,60\n", ["--unit", "female=kg"], "female is not a measurement"),
    ],
)
def test_a_bad_cell_or_an_absent_column_is_named(refusal, text, options, cause):
    assert cause in refusal(text, *OTHERWISE_WELL, *options, score=LOGISTIC)


def test_an_empty_diagnosis_is_unknown_and_never_no(scoring, tmp_path):
    run, out = scoring("age,asa,copd\n50,1,\n50,1,no\n50,5,no\n", score=saved(tmp_path, derived()))
    assert pl.read_csv(out)["status", "points_low", "points_high", "missing"].rows() == [
        ("range", 0, 3, "copd"),
        ("complete", 0, 0, None),
        ("not_applicable", None, None, None),
    ]
    assert "1 row has no figure, as the score does not apply" in run.out
    assert "Most often missing: copd (1)." in run.out


def test_an_emergency_class_in_a_row_that_says_no_emergency_is_refused(refusal):
    assert "Line 2: The ASA class is marked E" in refusal("asa,procedure_risk,emergency\n3E,low,no\n")


def test_a_ready_total_gives_its_risk_and_an_empty_one_gives_none(scored, refusal):
    table = scored("id,total\na,60\nb,\n", "--points", "total", score="saps3")
    assert table["risk_low"].to_list() == [pytest.approx(expit(-32.6659 + 7.3068 * math.log(80.5958))), None]
    assert table["status"].to_list() == ["complete", "insufficient_data"]
    assert "'60.5' is not a whole number" in refusal("id,total\na,60.5\n", "--points", "total", score="saps3")
    assert "'600' is implausible" in refusal("id,total\na,600\n", "--points", "total", score="saps3")


def test_an_update_by_subgroup_reaches_only_the_rows_that_it_holds_for(scored, tmp_path):
    own = saved(tmp_path, update(shift=0, subgroup_effects={"cabg": 0, "avr_cabg": -1}))
    text = "creatinine,lvef,kind\n1,60,Isolated CABG\n1,60,AVR + CABG\n1,60,mitral\n1,60,\n"
    table = scored(text, *OTHERWISE_WELL, "--update", own, "--subgroup", "kind", score=LOGISTIC)
    assert table["local_risk_low"].to_list() == pytest.approx([expit(MAN_OF_70), expit(MAN_OF_70 - 1), None, None])


def test_a_pandas_frame_keeps_its_index_and_its_types():
    frame = pd.DataFrame(
        {"asa": [3, "II", None], "procedure_risk": pd.Categorical(["low"] * 3), "emergency": [1, np.nan, 0]},
        index=[7, 7, 2],
    )
    table = score_table("s-mpm", frame)
    pd.testing.assert_frame_equal(table[frame.columns], frame)
    assert table[["points_low", "points_high"]].to_numpy().tolist() == [[5, 5], [2, 3], [0, 6]]


def test_a_polars_frame_may_be_lazy_or_empty_and_hold_any_type():
    risks = pl.Series(["high", "low"], dtype=pl.Enum(["low", "not in any row", "high"]))
    frame = pl.DataFrame({"class": [3.0, math.nan], "procedure_risk": risks, "emergency": [True, None], "x": [[1], []]})
    layout = Layout(columns={"asa": "class"})
    table = score_table("s-mpm", frame.lazy(), layout)
    assert table[frame.columns].equals(frame)
    assert table["points_low", "points_high"].rows() == [(7, 7), (0, 7)]
    assert score_table("s-mpm", frame.clear(), layout).schema == table.schema


def test_the_manuals_example_gives_what_it_shows():
    results = doctest.testfile(str(REPO / "docs" / "tables.md"), module_relative=False, encoding="utf-8", verbose=False)
    assert (results.failed, results.attempted) == (0, 5)


def test_outcomes_are_answers_fates_or_a_named_value():
    assert outcomes(column("Died", "alive", "1.0", "No", ""), "x") == pytest.approx([1, 0, 1, 0, math.nan], nan_ok=True)
    assert outcomes(column(2, 1, None), "x", death="2") == pytest.approx([1, 0, math.nan], nan_ok=True)
    with pytest.raises(InputError, match=r"Row 1.*--death"):
        outcomes(column(2, 1), "x")
    with pytest.raises(InputError, match=r"No row has 'dead'.*holds: died, home"):
        outcomes(column("home", "died"), "x", death="dead")


def test_an_outcome_may_be_written_as_a_statistics_program_writes_numbers():
    assert outcomes(column("0E+00", "1E+00", "1.000000e+00", "0,00E+00", "1.000000"), "x").tolist() == [0, 1, 1, 0, 1]
    for other in ("1E+01", "1E-01", "1.000"):
        with pytest.raises(InputError, match="is not yes or no"):
            outcomes(column(other), "x")


@pytest.mark.parametrize("other", ["Deceased", "died in ICU", "Lost to follow-up", "not known", "#REF!"])
def test_naming_the_value_for_death_does_not_make_survivors_of_other_deaths_or_of_the_lost(other):
    with pytest.raises(InputError, match=r"Row 3.*is no survival"):
        outcomes(column("home", "died", other), "x", death="died")


def test_several_values_that_count_as_survival_are_named():
    table = pl.DataFrame({"fate": [1, 2, 9]}).with_columns(asa=1, procedure_risk=pl.lit("low"), emergency=0)
    assert "count as survival: 1, 9." in read_sample(table, "s-mpm", "fate", death="2").notes[0]
    assert not read_sample(table.head(2), "s-mpm", "fate", death="2").notes


@pytest.mark.parametrize("name", ["survived", "Alive at 30 days", "hospital_survival"])
def test_a_column_named_for_survival_is_never_read_as_one_for_death(name):
    with pytest.raises(InputError, match="could mean survival"):
        outcomes(pl.DataFrame({name: [1, 0]}), name)
    assert outcomes(pl.DataFrame({name: [1, 0]}), name, death="0").tolist() == [0, 1]
    assert outcomes(pl.DataFrame({name: ["alive", "dead"]}), name).tolist() == [0, 1]


def test_labels_that_differ_only_in_spelling_are_one():
    assert labels(column("St Mary", "st  mary.", "St Mary", "1.0", "1", ""), "x").to_list() == [
        *["St Mary"] * 3,
        *["1"] * 2,
        None,
    ]


def test_a_year_is_read_from_any_date_that_writes_it_in_full():
    cells = ("2019", "2019.0", "2019-12-31T20:19:00+01:00", "31/12/2019", "Dec 31, 2019", "20191231", "43830")
    assert set(years(column(*cells), "x")) == {2019}
    assert set(years(column("2180", "2180-07-23T12:35:00"), "x")) == {2180}
    with pytest.raises(InputError, match="'31/12/19' is neither a year"):
        years(column("31/12/19"), "x")
