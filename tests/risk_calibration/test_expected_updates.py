"""Every update, and the whole study, against R on a simulated registry and two real cohorts."""

import json
from functools import cache

import numpy as np
import polars as pl
import pytest

from risk_calibration.sample import Layout, read_sample, sample_from_design
from risk_calibration.solver import one_thread
from risk_calibration.updating import Bayes, update
from risk_calibration.updating.methods import Refit
from risk_calibration.updating.patients import Pool
from risk_calibration.updating.starts import factors_of, start_of
from risk_scores import InputError
from tests.support.cohorts import cohort
from tests.support.commands import periop
from tests.support.paths import REFERENCE

OURS = {"closed_test": "closed-test", "bayes_mode": "bayes"}
CLOSED_TESTS = [
    case for case in json.loads((REFERENCE / "worked_cases.json").read_text("utf-8")) if case["score"] == "closed_test"
]


def close(expected):
    return pytest.approx(expected, abs=1e-6, rel=0)


def has_no_finite_answer(case, method):
    """Where R's figure is merely where it stopped."""
    revised = {
        "revision": True,
        "shrinkage": case["shrinkage"]["factor"] > 0,
        "closed_test": case["closed_test"]["chosen"] == "revision",
    }
    return not case["mle_exists"] and revised.get(method, False)


@cache
def registry(data):
    path = data / "cohorts" / "registry.csv.gz"
    return read_sample(path, "euroscore-logistic", "died", year="year", subgroup="subgroup")


def fitted_on(data, name, key, case):
    answers, table = cohort(data, name)
    if name == "registry":
        rows = table["year"].is_between(*case["train_years"])
        return registry(data).where(
            (rows & ((table["subgroup"] == case["subgroup"]) | key.startswith("all"))).to_numpy()
        )
    if name == "gusto":
        rows = table.filter(regl=case["train_region"])
        start = dict(zip(answers["terms"], case["start"], strict=True))
        return sample_from_design({term: rows[term] for term in answers["terms"][1:]}, rows["died"], start)
    rows = table.filter(pl.col("UnitAdmissionDateTime") < "2013-07-01")
    rows = rows if key == "all" else rows.filter(pl.col("AdmissionTypeName_pri") > 1)
    return read_sample(rows.select("Saps3Points", "died"), "saps3", "died", layout=Layout(points="Saps3Points"))


def refits(data, name, *priors):
    answers, _ = cohort(data, name)
    for key, case in answers["cases"].items():
        sample = fitted_on(data, name, key, case)
        assert list(sample.terms) == answers["terms"]
        patients = Pool.of(factors_of(sample), sample.outcome).everyone
        yield case, *(Refit(start_of(sample), patients, prior) for prior in priors)


def of_free_terms(values):
    return close([value for value in values if value is not None])


every_cohort = pytest.mark.parametrize("name", ["registry", "gusto", "ems_icu"])


@every_cohort
@one_thread()
def test_all_six_methods_agree_with_r_in_every_case(data, name):
    for case, refit in refits(data, name, Bayes()):
        assert (refit.patients.size, refit.patients.dead) == (case["n_train"], case["deaths_train"])
        assert refit.start.named(~refit.varies) == case["fixed_terms"]
        assert refit.separated_terms == case["separated_terms"]
        finite = ~np.isin(refit.start.terms, case["separated_terms"])
        for method, expected in case["coefficients"].items():
            found = refit.by(OURS.get(method, method)).coefficients
            if not has_no_finite_answer(case, method):
                assert found.tolist() == close(expected), method
            elif method == "revision":
                assert found[finite] == close(np.array(expected)[finite])
        for method, deviance in case["deviance"].items():
            assert refit.patients.deviance(refit.by(method).coefficients) == close(deviance)

        line, closed = refit.recalibration.details, refit.closed_test.details
        assert refit.intercept.details == close(case["intercept"])
        assert [line["alpha"], line["slope"]] == close([case["recalibration"][each] for each in ("alpha", "slope")])
        assert [line["alpha_se"], line["slope_se"]] == close(case["recalibration"]["se"])
        assert refit.shrinkage.details == close(case["shrinkage"])
        assert closed["chosen"] == case["closed_test"]["chosen"]
        for part in ("chi2", "df", "p_value"):
            assert {step: test[part] for step, test in closed["tests"].items()} == close(case["closed_test"][part])
        if case["mle_exists"]:
            assert list(refit.revision.details["standard_errors"].values()) == of_free_terms(case["revision"]["se"])
        assert list(refit.bayes.details["posterior_sd"].values()) == of_free_terms(case["bayes"]["laplace_sd"])


@every_cohort
@one_thread()
def test_the_posterior_mean_and_the_mode_with_a_free_intercept_agree_with_r(data, name):
    for case, mean, free in refits(data, name, Bayes(posterior="mean"), Bayes(free_intercept=True)):
        expected, varies = case["bayes"], mean.varies
        assert free.bayes.coefficients.tolist() == close(expected["mode_flat_intercept"])
        spread = np.array(expected["is_sd"], float)[varies]
        assert np.abs((mean.bayes.coefficients - expected["is_mean"])[varies] / spread).max() < 0.1
        assert list(mean.bayes.details["posterior_sd"].values()) == pytest.approx(spread, rel=0.15)


@pytest.mark.parametrize("name", ["gusto", "ems_icu"])
def test_update_gives_rs_coefficients_on_real_patients_or_refuses_a_revision_that_is_unsafe(data, name):
    answers, _ = cohort(data, name)
    for key, case in answers["cases"].items():
        sample = fitted_on(data, name, key, case)
        is_safe = case["mle_exists"] and case["deaths_train"] >= 10 * (case["p"] + 1)
        for method, expected in case["coefficients"].items():
            chosen = case["closed_test"]["chosen"] if method == "closed_test" else method
            if is_safe or chosen not in ("revision", "shrinkage"):
                assert list(update(sample, OURS.get(method, method)).coefficients.values()) == close(expected)
            else:
                with pytest.raises(InputError, match=f"{case['deaths_train']} deaths"):
                    update(sample, OURS.get(method, method))


def test_subgroup_as_a_variable_takes_the_place_of_other_than_isolated_cabg_as_in_r(data):
    expected = cohort(data, "registry")[0]["subgroup_as_variable"]
    found = update(registry(data), "revision", years=(2011, 2011), subgroup_as_variable=True)
    by_term = dict(zip(expected["terms"], expected["coefficients"], strict=True))
    assert {**found.coefficients, **found.subgroup_effects} == close(
        by_term | {"other_than_isolated_cabg": 0, "cabg": 0}
    )


def assert_measures(found, expected):
    for name in ("auc", "auc_ci", "citl", "slope", "oe", "brier", "log_loss"):
        assert found[name] == close(expected[name]), name


def test_the_study_of_the_registry_agrees_with_r_and_finds_centre_a(data):
    answers, _ = cohort(data, "registry")
    columns = "--outcome", "died", "--year", "year", "--subgroup", "subgroup", "--centre", "centre"
    found = periop("study", data / "cohorts/registry.csv.gz", "--score", "euroscore-logistic", *columns, "--json").json

    cases = {"{}/{}-{}".format(case["subgroup"], *case["train_years"]): case for case in found["cases"]}
    assert cases.keys() == answers["cases"].keys()
    for key, expected in answers["cases"].items():
        for part in ("test_year", "n_train", "deaths_train", "n_test", "deaths_test", "fixed_terms", "separated_terms"):
            assert cases[key][part] == expected[part]
        assert ("separation" in cases[key]["methods"]["revision"]["flaws"]) == (not expected["mle_exists"])
        for method, measures in expected["validation"].items():
            if not has_no_finite_answer(expected, method):
                assert_measures(cases[key]["methods"][OURS.get(method, method)], measures)

    variable = next(each for each in found["subgroup_as_variable"] if each["train_years"] == [2011, 2011])
    for subgroup, measures in answers["subgroup_as_variable"]["validation"].items():
        assert_measures(variable["validation"][subgroup], measures)

    compared = {(each["model"], *each["years"], *each.get("train_years", ())): each for each in found["centres"]}
    for expected in (each for each in answers["benchmarks"] if (each["form"], each["nAGQ"]) == ("slope", 1)):
        trained = answers["cases"][expected["case"]]["train_years"] if expected["case"] else ()
        centres = compared[OURS.get(expected["model"], expected["model"]), *expected["years"], *trained]["centres"]
        assert [each["effect"] for each in centres] == pytest.approx(expected["effect"], abs=1e-3)
        for side in ("high", "low"):
            assert [each["centre"] for each in centres if each.get("outlier") == side] == expected[f"outliers_{side}"]
    whole_period = compared["original", 2007, 2012]["centres"]
    assert [each["centre"] for each in whole_period if each.get("outlier") == "high"] == ["A"]


@pytest.mark.parametrize("case", CLOSED_TESTS)
def test_the_closed_test_agrees_with_its_authors_own_function(case):
    given, expected = case["inputs"], case["expected"]
    rows = [(*group["x"], row < group["deaths"]) for group in given["groups"] for row in range(group["n"])]
    *factors, died = np.transpose(rows)
    start = dict(zip(("intercept", *"abc"), given["original_coefficients"], strict=True))
    sample = sample_from_design(dict(zip("abc", factors, strict=True)), died, start)
    models = {
        "original": given["original_coefficients"],
        "intercept": expected["intercept_update"],
        "recalibration": expected["recalibration"],
        "revision": expected["revision"],
    }
    found = update(sample, "closed-test")
    assert found.details["chosen"] == expected["selected"]
    assert list(found.coefficients.values()) == pytest.approx(models[expected["selected"]], abs=case["tolerance"])
    gains = [test["chi2"] for test in found.details["tests"].values()]
    assert gains == pytest.approx(expected["lr_vs_revision"], abs=case["tolerance"])
    for method in ("intercept", "recalibration", "revision"):
        assert list(update(sample, method).coefficients.values()) == pytest.approx(
            models[method], abs=case["tolerance"]
        )
