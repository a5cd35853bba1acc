"""Every measure and centre effect against R (glm, pROC, lme4), on a simulated registry and two real cohorts."""

import polars as pl
import pytest

from risk_calibration.centres import compare_predictions, fit_centres
from risk_calibration.measures import measure, tally
from risk_calibration.predictions import Predictions
from risk_calibration.sample import Layout, sample_from_design
from risk_calibration.validation import validate, validate_predictions
from tests.support.cohorts import cohort, held_out
from tests.support.commands import periop

METHODS_THAT_NEED_A_FINITE_FIT = {"revision", "shrinkage", "closed_test"}


def log_odds(answers, rows, coefficients):
    return sum(rows[term].to_numpy() * value for term, value in zip(answers["terms"], coefficients, strict=True))


def assert_measures(answers, rows, coefficients, expected):
    assert_agrees(measure(tally(log_odds(answers, rows, coefficients), rows["died"])).as_json(), expected)


def assert_agrees(found, expected):
    for name, value in expected.items():
        if name in ("hl_c", "hl_h"):
            for part in value:
                assert found[name][part] == pytest.approx(value[part], rel=1e-6, abs=1e-6), (name, part)
        elif name != "rms_val_prob":
            assert found[name] == pytest.approx(value, rel=1e-8, abs=1e-6), name


@pytest.mark.parametrize("name", ["registry", "gusto", "ems_icu"])
def test_every_measure_of_every_method_agrees_with_r(data, name):
    answers, table = cohort(data, name)
    for key, case in answers["cases"].items():
        rows = held_out(name, table, key, case)
        assert len(rows) == case["n_test"]
        coefficients = {"original": case.get("start", answers["original"]), **case["coefficients"]}
        for method, expected in case["validation"].items():
            if case["mle_exists"] or method not in METHODS_THAT_NEED_A_FINITE_FIT:
                assert_measures(answers, rows, coefficients[method], expected)


def assert_centres(answers, rows, coefficients, expected):
    found = fit_centres(log_odds(answers, rows, coefficients), rows["died"], rows["centre"], form=expected["form"])
    assert [each.centre for each in found.centres] == expected["centres"]
    for name in ("n", "observed", "expected", "effect", "cond_sd"):
        assert [getattr(each, name) for each in found.centres] == pytest.approx(expected[name], abs=1e-3), name
    assert found.tau == pytest.approx(expected["tau"], abs=1e-3)
    assert found.fixed == pytest.approx(expected["fixed"], abs=1e-3)
    assert found.loglik == pytest.approx(expected["loglik"], abs=1e-3)
    assert (found.tau == 0) == expected["singular"]
    assert (found.outliers("high"), found.outliers("low")) == (expected["outliers_high"], expected["outliers_low"])


@pytest.mark.parametrize("name", ["registry", "gusto", "ems_icu"])
def test_every_comparison_of_centres_agrees_with_lme4(data, name):
    answers, table = cohort(data, name)
    for expected in (each for each in answers["benchmarks"] if each["nAGQ"] == 1):
        rows = table.filter(pl.col("regl") != 1) if name == "gusto" else table
        if "years" in expected:
            rows = rows.filter(pl.col("year").is_between(*expected["years"]))
        case = answers["cases"].get(expected.get("case"))
        assert_centres(
            answers, rows, case["coefficients"][expected["model"]] if case else answers["original"], expected
        )


def test_without_the_true_outlier_no_centre_is_blamed(data):
    answers, table = cohort(data, "registry")
    for expected in answers["benchmarks_without_centre_A"]:
        rows = table.filter(pl.col("centre") != "A", year=expected["year"])
        assert_centres(answers, rows, answers["original"], expected)


def test_the_original_models_agree_with_r_on_whole_cohorts(data):
    answers, table = cohort(data, "registry")
    assert_measures(answers, table, answers["original"], answers["original_on_all_rows"])
    variable = answers["subgroup_as_variable"]
    later = table.filter(year=2012).with_columns(
        **{each: pl.col("subgroup") == each for each in ("avr", "avr_cabg", "other")}
    )
    for subgroup, expected in variable["validation"].items():
        rows = later if subgroup == "all" else later.filter(subgroup=subgroup)
        assert_measures(variable, rows, variable["coefficients"], expected)


def assert_same_centres(found, expected):
    assert [each["centre"] for each in found["centres"]] == expected["centres"]
    assert [each["effect"] for each in found["centres"]] == pytest.approx(expected["effect"], abs=1e-3)
    for side in ("high", "low"):
        assert [each["centre"] for each in found["centres"] if each.get("outlier") == side] == expected[
            f"outliers_{side}"
        ]


def test_the_commands_agree_with_r_on_the_registry_and_find_centre_a(data):
    answers, _ = cohort(data, "registry")
    given = data / "cohorts" / "registry.csv.gz", "--score", "euroscore-logistic", "--outcome", "died", "--json"
    assert_agrees(periop("validate", *given).json, answers["original_on_all_rows"])
    assert_same_centres(periop("compare", *given, "--centre", "centre").json, answers["benchmarks"][0])
    assert answers["benchmarks"][0]["outliers_high"] == ["A"]


def test_the_commands_agree_with_r_on_real_icu_admissions(data):
    answers, _ = cohort(data, "ems_icu")
    given = data / "cohorts" / "ems_icu.csv.gz", "--score", "saps3", "--points", "Saps3Points"
    given += "--outcome", "HospitalDischargeName", "--json"
    equations = "--equation", "global", "--equation", "central_south_america"
    for found in periop("validate", *given, *equations).json["scores"]:
        assert_agrees(found, answers["published_equations"][found["equation"]])
    for expected in answers["benchmarks"][:2]:
        assert_same_centres(periop("compare", *given, "--centre", "Unit", "--form", expected["form"]).json, expected)


def test_a_frame_of_the_surgical_admissions_agrees_with_r(data):
    answers, table = cohort(data, "ems_icu")
    surgical = table.filter(pl.col("AdmissionTypeName_pri") > 1)
    found = validate(surgical, "saps3", "died", layout=Layout(points="Saps3Points"))
    assert_agrees(found.as_json(), answers["published_equations"]["global_surgical"])


def test_a_model_that_is_not_ours_agrees_with_r_on_gusto(data):
    answers, table = cohort(data, "gusto")
    rows, coefficients = (
        table.filter(pl.col("regl") != 1),
        dict(zip(answers["terms"], answers["original"], strict=True)),
    )
    columns = {term: rows[term] for term in answers["terms"][1:]}
    predictions = Predictions(sample_from_design(columns, rows["died"], coefficients, {"centre": rows["regl"]}))
    assert_agrees(validate_predictions(predictions).as_json(), answers["original_on_other_regions"])
    for expected in answers["benchmarks"]:
        assert_same_centres(compare_predictions(predictions, form=expected["form"]).as_json(), expected)
