"""The papers' cases, and those of other calculators. An adapter turns a case's inputs into typed values."""

import csv
import gzip
import json

import pytest

from risk_scores import SCORES, score
from tests.support.paths import REFERENCE

CASES = json.loads((REFERENCE / "worked_cases.json").read_text("utf-8"))

_OUR_NAMES = {
    "ent": "ear_nose_throat",
    "gynecologic": "gynaecologic",
    "major-gi": "major_gastrointestinal",
    "minor-gi": "minor_gastrointestinal",
    "neuro": "neurosurgery",
    "orthopedic-trauma": "orthopaedic_trauma",
    "other-orthopedic": "other_orthopaedic",
    "others-surgery": "other_surgery",
    "postinfarct_septal_rupture": "septal_rupture",
    "ccs4_angina": "angina_at_rest",
    "chronic_pulmonary_dysfunction": "chronic_pulmonary_disease",
    "insulin_dependent_diabetes": "diabetes_on_insulin",
    "thoracic_aorta_surgery": "thoracic_aorta",
    "two_procedures": "two",
    "rbc_units": "red_cell_units",
    "platelets_10e9_l": "platelets",
    "albumin_g_dl": "albumin",
    "preop_albumin_g_dl": "albumin",
    "pod5_albumin_g_dl": "albumin_day5",
    "nmlpr_table_units": "nmlpr",
    "blood_loss_ml": "blood_loss",
    "lowest_map": "lowest_mean_pressure",
    "aki": "acute_kidney_injury",
    "location": "came_from",
    "bilirubin_mg_dl": "bilirubin",
    "temperature_c": "temperature",
    "creatinine_mg_dl": "creatinine",
    "leukocytes_10e9_l": "leukocytes",
    "systolic_bp": "systolic_pressure",
    "pao2_mmhg": "pao2",
    "none": "no_surgery",
    "cabg_without_valve": "cabg",
    "neurosurgery_cva": "stroke_neurosurgery",
    "heart_failure_nyha4": "heart_failure_nyha_iv",
    "acute_abdomen_or_other_digestive": "acute_abdomen",
    "anaphylactic_mixed_undefined_shock": "other_shock",
    "coma_stupor_delirium": "disturbed_consciousness",
    "focal_neurological_deficit": "focal_deficit",
    "nosocomial": "nosocomial_infection",
    "respiratory": "respiratory_infection",
    "cerebrovascular_disease": "stroke_or_tia",
    "congestive_heart_failure": "heart_failure",
    "ischemic_heart_disease": "myocardial_ischaemia",
    "preoperative_insulin_treatment": "diabetes_on_insulin",
}
_POSPOM_COMORBIDITIES = {
    "alcohol": "alcohol_abuse",
    "cerebrovascular": "cerebrovascular_disease",
    "chf": "heart_failure",
    "dialysis": "chronic_haemodialysis",
    "ischemic-heart": "ischaemic_heart_disease",
    "pvd": "peripheral_vascular_disease",
    "renal-failure": "chronic_renal_failure",
    "resp-failure": "chronic_respiratory_failure",
    "transplant": "transplanted_organ",
}


def _ours(name):
    return _OUR_NAMES.get(name, name)


def _pospom(given):
    present = {_POSPOM_COMORBIDITIES.get(name, name): True for name in given["comorbidities"]}
    return {"age": given["age"], "surgery_group": _ours(given["surgery"])} | present


def _euroscore(given):
    return {
        "age": given["age"],
        "creatinine": f"{given['creatinine_umol_l']} umol/L",
        "lvef": given["lvef_pct"],
        "pulmonary_pressure": given["pa_systolic_mmhg"],
        "female": False,
        "emergency": False,
        "other_than_isolated_cabg": False,
    } | {_ours(name): True for name in given["factors"]}


def _euroscore_ii(given):
    return {
        "age": given["age"],
        "female": False,
        "nyha": given["nyha"],
        "lvef": {"good": ">50", "moderate": "31-50", "poor": "21-30", "very_poor": "<=20"}[given["lv_function"]],
        "pulmonary_pressure": {"none": "<31", "moderate": "31-55", "severe": ">55"}[given["pulmonary_hypertension"]],
        "urgency": given["urgency"],
        "procedure_weight": _ours(given["weight_of_intervention"]),
        "dialysis": given["renal_function"] == "on_dialysis",
        "creatinine_clearance": {"normal": ">85", "moderate": "51-85", "severe": "<=50"}.get(given["renal_function"]),
    } | {_ours(name): True for name in given["factors"]}


def _renamed(given):
    """A list names what is present, and a name that ends in `_umol_l` carries its unit."""
    typed = {}
    for name, value in given.items():
        if isinstance(value, list):
            typed |= {_ours(one): True for one in value}
        elif name.endswith("_umol_l"):
            typed[name.removesuffix("_umol_l")] = f"{value} umol/L"
        else:
            typed[_ours(name)] = _ours(value)
    return typed


def _sort(given):
    return {
        "age": given["age"],
        "asa": given["asa"],
        "ncepod_urgency": given["urgency"],
        "high_risk_specialty": given["high_risk_specialty"],
        "complex_surgery": given["severity"] in {"xmajor", "complex"},
        "recent_cancer": given["cancer"],
    }


ADAPTERS = {  # the file's name for a score: our id, and the adapter
    "s_mpm": ("s-mpm", dict),
    "pospom": ("pospom", _pospom),
    "euroscore_logistic": ("euroscore-logistic", _euroscore),
    "euroscore_additive": ("euroscore-additive", _euroscore),
    "euroscore_ii": ("euroscore-ii", _euroscore_ii),
    "rcri": ("rcri", lambda given: {"high_risk_surgery": False} | _renamed(given)),
    "sort": ("sort", _sort),
    "saps3": ("saps3", _renamed),
    "chae_1week": ("chae-1week", _renamed),
    "chae_1month": ("chae-1month", _renamed),
    "surgical_apgar": ("surgical-apgar", _renamed),
}
RESULTS = {  # how each expected value is read from an assessment
    "points": lambda result: result.points.low,
    "mortality_pct": lambda result: 100 * result.risk.low,
    "risk_class": lambda result: result.score.band(result.points.low).name.removeprefix("class "),
    "mortality_pct_global": lambda result: 100 * result.risk.low,
    "mortality_pct_north_america": lambda result: _saps3_percent("north_america", result.points.low),
    "lee_1999_pct": lambda result: 100 * result.score.quote(result.points.low).probability,
}
NOT_GIVEN = {"duceppe_2017_pct"}


def _saps3_percent(equation, points):
    return 100 * SCORES["saps3"].using(equation).equation.probability(points)


def _cases(*names):
    return [pytest.param(case, id=f"{case['score']}-{n}") for n, case in enumerate(CASES) if case["score"] in names]


def test_every_score_has_worked_cases():
    with_cases = {ADAPTERS[case["score"]][0] for case in CASES if case["score"] in ADAPTERS}
    assert with_cases == set(SCORES)


@pytest.mark.parametrize("case", _cases(*ADAPTERS))
def test_a_worked_case_gives_its_answer(case):
    score_id, adapt = ADAPTERS[case["score"]]
    result = score(score_id, **adapt(case["inputs"]))
    assert result.status == "complete"
    expected = {name: value for name, value in case["expected"].items() if name not in NOT_GIVEN}
    found = {name: RESULTS[name](result) for name in expected}
    assert found == pytest.approx(expected, abs=case.get("tolerance", 0.05))


@pytest.mark.parametrize("case", _cases("pospom_points_to_risk"))
def test_pospom_gives_the_papers_percentages_and_not_the_slip_in_its_prose(case):
    age = {25: 65, 30: 90}[case["inputs"]["points"]]
    result = score("pospom", age=age, surgery_group="major_gastrointestinal")
    assert result.points.low == case["inputs"]["points"]
    assert 100 * result.risk.low == pytest.approx(case["expected"]["mortality_pct"], abs=case["tolerance"])


@pytest.mark.parametrize("case", _cases("cockcroft_gault"))
def test_clearance_is_cockcroft_gault(case):
    given = case["inputs"]
    [clearance] = [one for one in SCORES["euroscore-ii"].inputs if one.name == "creatinine_clearance"]
    found = clearance.formula(
        age=given["age"],
        weight=given["weight_kg"],
        female=given["sex"] == "female",
        creatinine=given["creatinine_umol_l"] / 88.4,
    )
    assert found == pytest.approx(case["expected"]["ml_min"], abs=case["tolerance"])


@pytest.mark.parametrize("case", _cases("saps3_points_to_risk"))
def test_each_saps3_equation_gives_its_published_percentages(case):
    assert _saps3_percent(**case["inputs"]) == pytest.approx(case["expected"]["mortality_pct"], abs=case["tolerance"])


def test_the_global_equation_gives_all_13709_probabilities_of_the_ems_cohort(data):
    with gzip.open(data / "cohorts" / "ems_icu.csv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    equation = SCORES["saps3"].equation
    errors = [
        abs(100 * equation.probability(int(row["Saps3Points"])) - float(row["Saps3DeathProbabilityStandardEquation"]))
        for row in rows
    ]
    assert len(errors) == 13_709
    assert max(errors) <= 0.005


@pytest.mark.parametrize("case", _cases("chae_nmlpr"))
def test_nmlpr_as_printed_is_a_hundred_times_the_raw_ratio(case):
    [nmlpr] = [one for one in SCORES["chae-1month"].inputs if one.name == "nmlpr"]
    counts = {f"{name.partition('_')[0]}_day5": value for name, value in case["inputs"].items()}
    expected = case["expected"]["table_units_as_printed"]
    assert nmlpr.formula(nmlpr_scale=100, **counts) == pytest.approx(expected, abs=case["tolerance"])


def test_saps3_keeps_its_offset_and_takes_only_the_seizures_off_beside_a_rhythm_disturbance():
    well = _renamed(next(case["inputs"] for case in CASES if case["score"] == "saps3"))
    reasons = [{}, {"rhythm_disturbance": True}, {"rhythm_disturbance": True, "seizures": True}]
    assert [score("saps3", **well | one).points.low for one in reasons] == [16, 11, 12]


def test_chaes_best_case_takes_the_platelets_from_the_middle_of_their_range():
    others = -4 - 1 - 4 - 5
    result = score("chae-1week", brain_surgery=False, red_cell_units=2, albumin=4.0, asa=2)
    assert result.points == (others - 16, others + 13)
