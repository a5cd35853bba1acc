"""Which diagnoses, past events and drugs count."""

import pytest

from tests.support.hooks import call
from tests.support.resources import (
    AORTIC_VALVE,
    CABG,
    CANCER,
    HEART_FAILURE,
    ICD9,
    ICD10,
    INFARCTION,
    LOCAL,
    RXNORM,
    SNOMED,
    administration,
    ago,
    ahead,
    concept,
    condition,
    lvef,
    named,
    order,
    patient,
    prescription,
    procedure,
    reference,
)


def _value(name, *resources, operation=CABG):
    return call(order(operation), *resources).value(name)


@pytest.mark.parametrize(
    ("system", "code"),
    [
        (ICD10, "I50.9"),
        (ICD10, "I5022"),
        ("urn:oid:2.16.840.1.113883.6.90", "I50.9"),
        ("http://hl7.org/fhir/sid/icd-10", "I50.0"),
        ("http://fhir.de/CodeSystem/bfarm/icd-10-gm", "I50.13"),
        ("urn:oid:1.2.276.0.76.5.477", "I50.13"),
        (ICD9, "428.0"),
        (ICD9, "4280"),
        (SNOMED, "84114007"),
        (SNOMED, "88805009"),
        ("urn:oid:2.16.840.1.113883.6.96", "42343007"),
    ],
)
def test_a_diagnosis_is_read_in_each_system_by_url_or_oid_with_or_without_the_dot(system, code):
    assert call(order(), condition(code, system)).of("pospom")["points"] == [26, 26]  # age 10, operation 12, and 4


@pytest.mark.parametrize(
    ("clinical", "verification", "points"),
    [(None, "entered-in-error", 22), ("active", "refuted", 22), (None, None, 26)],
)
def test_report_16_a_voided_or_refuted_diagnosis_never_counts(clinical, verification, points):
    card = call(order(), condition(HEART_FAILURE, clinical=clinical, verification=verification))
    assert card.of("pospom")["points"] == [points, points]


@pytest.mark.parametrize("verification", ["provisional", "differential", "unconfirmed"])
def test_a_provisional_diagnosis_is_a_question(verification):
    pospom = call(order(), condition(CANCER, verification=verification)).of("pospom")
    assert (pospom["points"], pospom["missing"]) == ([22, 26], ["cancer"])


@pytest.mark.parametrize("text", ["Rule out colon cancer", "Family history of colon cancer", "Screening for cancer"])
def test_a_diagnosis_that_its_own_text_disowns_does_not_count(text):
    assert _value("cancer", condition(concept(CANCER, ICD10, text), verification=None)) == "no"


@pytest.mark.parametrize(
    ("name", "code", "text"),
    [
        ("cancer", CANCER, "Colon cancer, family history of Lynch syndrome"),
        ("cancer", CANCER, "Adenocarcinoma of colon, r/o liver metastases"),
        ("heart_failure", HEART_FAILURE, "Heart failure, no history of infarction"),
    ],
)
def test_a_confirmed_diagnosis_is_not_dropped_for_a_remark_about_something_else(name, code, text):
    assert _value(name, condition(concept(code, ICD10, text))) != "no"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *(("cancer", code) for code in ("Z80.0", "Z12.11", "Z85.038", "D01.0", "D12.6", "C44.91")),
        ("ischaemic_heart_disease", "Z82.49"),
        *(("diabetes", code) for code in ("Z83.3", "O24.410", "R73.03", "E23.2")),
        ("chronic_renal_failure", "N17.9"),
        ("extracardiac_arteriopathy", "I82.409"),
        ("peripheral_vascular_disease", "I82.409"),
        ("copd", "J45.909"),
        ("chronic_respiratory_failure", "J96.00"),
        ("diabetes_on_insulin", "E11.9"),
        ("recent_mi", "I25.2"),
        ("previous_cardiac_surgery", "Z95.5"),
        ("previous_cardiac_surgery", "Z95.0"),
    ],
)
def test_a_look_alike_does_not_count(name, code):
    assert _value(name, condition(code, onsetDateTime=ago(10))) == "no"


def test_a_history_of_cancer_is_shown_though_not_counted():
    card = call(order(), condition(concept("Z85.038", ICD10, "History of colon cancer")))
    assert card.of("pospom")["points"] == [22, 22]
    assert "History of colon cancer" in card["detail"]


@pytest.mark.parametrize(
    ("name", "code", "value"),
    [
        ("cerebrovascular_disease", "I63.9", "yes"),
        ("ischaemic_heart_disease", INFARCTION, "yes"),
        ("transplanted_organ", "Z94.0", "yes"),
        ("active_endocarditis", "I33.0", "no"),
        ("cancer", CANCER, "no"),
    ],
)
def test_whether_a_resolved_diagnosis_counts_is_decided_for_each_input(name, code, value):
    assert _value(name, condition(code, clinical="resolved", onsetDateTime=ago(60), abatementDateTime=ago(9))) == value


@pytest.mark.parametrize("clinical", ["recurrence", "relapse"])
def test_a_cancer_that_has_come_back_is_not_read_as_resolved(clinical):
    assert _value("cancer", condition(CANCER, clinical=clinical, abatementDateTime=ago(200))) != "no"


def test_heart_failure_says_nothing_of_the_nyha_class():
    assert _value("nyha", condition(HEART_FAILURE)) == "unknown"


def test_one_label_keeps_each_scores_own_meaning():
    card = call(order(CABG), condition("I63.9"), lvef(30))
    assert (card.value("cerebrovascular_disease"), card.value("neurological_dysfunction")) != ("yes", "yes")
    assert card.of("euroscore-logistic")["components"]["LVEF"] == [0.4191643] * 2
    assert card.of("euroscore-ii")["components"]["LVEF"] == [0.8084096] * 2


@pytest.mark.parametrize(
    "code",
    [{"text": "Heart failure"}, {"coding": [{"code": "I50.9"}], "text": "Heart failure"}, named("Heart failure")],
)
def test_a_diagnosis_with_no_readable_code_is_reported_and_not_matched_by_text(code):
    card = call(order(), condition(code), condition("I10"))
    assert card.value("heart_failure") != "yes"
    assert "Heart failure" in card["detail"]


def test_a_code_is_read_in_its_own_system():
    assert _value("diabetes", condition("E119", ICD9)) == "no"


def test_a_problem_list_that_is_all_in_local_codes_is_not_good_health():
    card = call(order(), *(condition(concept(f"L{n}", LOCAL)) for n in range(3)))
    assert (card.of("pospom")["status"], card["indicator"]) == ("insufficient_data", "warning")


def test_another_patients_diagnosis_does_not_count():
    card = call(order(), condition(CANCER, subject={"reference": "Patient/p2"}), condition("I10"))
    assert card.value("cancer") == "no"
    assert "another patient" in card["detail"]


@pytest.mark.parametrize(
    ("link", "chart", "status"),
    [
        ("replaces", [condition(CANCER, subject={"reference": "Patient/p2"})], "insufficient_data"),
        ("replaces", [condition(CANCER)], "complete"),
        ("replaced-by", [], "insufficient_data"),
    ],
)
def test_diagnoses_under_a_merged_patients_other_id_are_not_absent(link, chart, status):
    merged = patient(link=[{"type": link, "other": {"reference": "Patient/p2"}}])
    assert call(merged, order(), *chart).of("pospom")["status"] == status


@pytest.mark.parametrize("subject", ["https://ehr.example/fhir/Patient/p1", "Patient/p1/", "Patient/p1/_history/2"])
def test_an_absolute_or_versioned_subject_is_this_patient(subject):
    assert _value("cancer", condition(CANCER, subject={"reference": subject})) == "yes"


def test_report_27_a_disease_counts_once_however_often_it_is_coded(server):
    server.page_size = 1
    twice = condition(HEART_FAILURE)
    codes = ("I21.1", "I21.2", "E11.9", "E11.40")
    assert call(order(), twice, *map(condition, codes), twice, server=server).of("pospom")["points"] == [28, 28]


@pytest.mark.parametrize(("days_ago", "days_ahead", "value"), [(80, 9, "yes"), (80, 20, "no"), (400, 1, "no")])
def test_a_recent_infarction_is_reckoned_from_the_operation(days_ago, days_ahead, value):
    card = call(order(CABG, occurrenceDateTime=ahead(days_ahead)), condition(INFARCTION, onsetDateTime=ago(days_ago)))
    assert card.value("recent_mi") == value


def test_an_undated_diagnosis_counts_in_a_live_call_but_is_not_known_to_be_recent():
    card = call(order(CABG), condition(INFARCTION, onsetDateTime=None))
    assert (card.value("ischaemic_heart_disease"), card.value("recent_mi")) == ("yes", "unknown")


@pytest.mark.parametrize(
    "long_ago",
    [
        {"onsetString": "about 2009"},
        {"onsetAge": {"value": 50, "code": "a"}},
        {"clinical": "resolved", "abatementDateTime": ago(3000)},
    ],
    ids=["onset as text", "onset as an age", "resolved years ago"],
)
def test_an_old_infarction_is_not_recent_for_having_been_written_down_last_week(long_ago):
    old = condition("22298006", SNOMED, onsetDateTime=None, recordedDate=ago(5), **long_ago)
    assert _value("recent_mi", old) != "yes"


@pytest.mark.parametrize(
    ("earlier", "value"),
    [
        (procedure(CABG, ago(900)), "yes"),
        (procedure(AORTIC_VALVE, "2009"), "yes"),
        (condition("Z95.1"), "yes"),
        (procedure(CABG, ago(900), status="not-done"), "no"),
        (procedure(named("Percutaneous coronary intervention"), ago(900)), "no"),
        (procedure(named("TAVI"), ago(900)), "no"),
        (procedure(named("Pacemaker insertion"), ago(900)), "no"),
    ],
)
def test_previous_cardiac_surgery_must_have_opened_the_pericardium(earlier, value):
    assert _value("previous_cardiac_surgery", earlier) == value


def test_acute_filtration_is_not_chronic_dialysis():
    filtration = procedure(concept("5A1D90Z", "http://www.cms.gov/Medicare/Coding/ICD10"), ago(1))
    card = call(order(CABG), condition("N17.9", onsetDateTime=ago(2)), filtration)
    assert card.value("chronic_haemodialysis") == "no"
    assert card.value("dialysis") != "yes"


@pytest.mark.parametrize(
    ("drug", "value"),
    [
        (prescription("insulin glargine"), "yes"),
        (prescription(None, medicationCodeableConcept=concept("5856", RXNORM)), "yes"),
        (prescription("insulin lispro", dosageInstruction=[{"text": "Sliding scale"}]), "no"),
        (prescription("insulin lispro", category=[concept("inpatient", LOCAL)]), "no"),
        (prescription("insulin glargine", status="stopped"), "no"),
        (prescription("metformin"), "no"),
        (prescription(None, medicationReference={"reference": "Medication/absent"}), "unknown"),
    ],
)
def test_diabetes_on_insulin_needs_standing_treatment(drug, value):
    assert _value("diabetes_on_insulin", condition("E11.9"), drug) == value


def test_a_card_never_counts_diabetes_on_insulin_and_assumes_diabetes_absent():
    card = call(order(CABG), prescription("insulin glargine"))
    assert (card.value("diabetes_on_insulin"), card.value("diabetes")) != ("yes", "no")


def test_a_drug_that_is_named_by_reference_is_fetched(server):
    insulin = {"resourceType": "Medication", "id": "m1", "code": concept("5856", RXNORM)}
    drug = prescription(None, medicationReference=reference(insulin))
    assert call(order(CABG), condition("E11.9"), drug, insulin, server=server).value("diabetes_on_insulin") == "yes"


@pytest.mark.parametrize(
    ("drug", "value"),
    [
        (administration("dobutamine", ago(hours=2)), "yes"),
        (administration("dobutamine", ago(300)), "no"),
        (administration("dobutamine", ago(hours=2), status="not-done"), "no"),
        (prescription("epinephrine auto-injector", authoredOn=ago(hours=2)), "no"),
        (administration("phenylephrine eye drops", ago(hours=2)), "no"),
    ],
)
def test_only_an_inotrope_given_now_makes_a_critical_state(drug, value):
    assert _value("critical_preoperative_state", drug) == value
