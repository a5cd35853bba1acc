"""The value set files, read directly so that a fault in the loader cannot hide a fault in the data."""

import csv
import gzip
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

REPO = Path(__file__).resolve().parents[2]
FOLDER = REPO / "fhir_mapping" / "value_sets"
TABLES = REPO.parent / "shared" / "data" / "codes"
NAMES = sorted(path.stem for path in FOLDER.glob("*.csv"))

ICD10 = r"[A-Z]\d[0-9A-Z]{1,5}"
CODE_SHAPES = {
    "icd10": ICD10,
    "icd10cm": ICD10,
    "icd10who": ICD10,
    "icd9cm": r"[\dEV]\d{2,4}",
    "icd9proc": r"\d{3,4}",
    "icd10pcs": r"[0-9A-HJ-NP-Z]{3,7}",
    "ops": r"\d{4}[0-9A-Z]{0,2}",
    "atc": r"[A-Z]\d\d[A-Z]{1,2}(\d\d)?",
    "snomed": r"[1-9]\d{2,14}[01]0\d",  # the partition, 00 or 10, marks a concept
    "loinc": r"(LA)?\d{1,6}-\d",
    "rxnorm": r"[1-9]\d*",
    "word": r"[a-z]+",
    "rolecode": r"[A-Z]+",
    "admitsource": r"[a-z-]+",
    "disposition": r"[a-z-]+",
}
EXACT_SYSTEMS = {"snomed", "loinc", "rxnorm", "word", "rolecode", "admitsource", "disposition"}
DRUG_SETS = {"insulin", "inotrope", "vasoactive", "dopamine", "sedative", "immunosuppressant"}
MEASUREMENT_SETS = [
    "creatinine",
    "weight",
    "lvef",
    "pulmonary_pressure",
    "nyha",
    "asa",
    "heart_rate",
    "systolic_pressure",
    "mean_pressure",
    "blood_loss",
    "blood_pressure_panel",
    "temperature",
    "core_temperature",
    "bilirubin",
    "albumin",
    "leukocytes",
    "platelets",
    "neutrophils",
    "lymphocytes",
    "neutrophils_percent",
    "lymphocytes_percent",
    "mpv",
    "ph",
    "pao2",
    "po2",
    "fio2",
    "gcs",
    "gcs_eye",
    "gcs_verbal",
    "gcs_motor",
]

SOURCE_TABLES = {
    "Quan 2005": ["icd-diagnoses.tsv.gz"],
    "ICD-10-CM": ["icd-diagnoses.tsv.gz"],
    "ICD-9-CM": ["icd-diagnoses.tsv.gz"],
    "ICD-10-PCS": ["icd-procedures.tsv.gz"],
    "SNOMED GPS": ["snomed-gps.tsv"],
    "Synthea": ["synthea-modules.tsv"],
    "MIMIC": ["mimic-item-map.tsv"],
    "LOINC": ["loinc-names.tsv", "loinc-units.tsv.gz"],
}
OTHER_SOURCES = {"ICD-10 WHO", "SNOMED CT", "LOINC list", "sample charts", "drug name", "recalled"}
URL_PARTS = {
    "icd10": "icd-10",
    "icd10cm": "icd-10",
    "icd10pcs": "icd10",
    "icd9cm": "icd-9",
    "icd9proc": "icd-9",
    "snomed": "snomed",
    "loinc": "loinc",
    "rxnorm": "rxnorm",
}

every_set = pytest.mark.parametrize("name", NAMES)
needs_tables = pytest.mark.skipif(not TABLES.is_dir(), reason="the third-party code tables are absent")


class Row(NamedTuple):
    system: str
    code: str
    role: str
    display: str
    source: str


@cache
def rows(name: str) -> list[Row]:
    with (FOLDER / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        header, *body = csv.reader(file, strict=True)
    assert tuple(header) == Row._fields
    return [Row(*fields) for fields in body]


@cache
def table(filename: str, system: str) -> frozenset[str]:
    """The codes of one system in a table, with all their prefixes where the system matches by prefix."""
    opener = gzip.open if filename.endswith(".gz") else open
    with opener(TABLES / filename, "rt", encoding="utf-8") as file:
        lines = [line.rstrip("\n").split("\t") for line in file]
    codes = {fields[1] for fields in lines if URL_PARTS[system] in fields[0].lower()}
    if system in EXACT_SYSTEMS:
        return frozenset(codes)
    return frozenset(code[:end] for code in codes for end in range(3, len(code) + 1))


def role_of(name: str, system: str, code: str) -> str | None:
    if system in EXACT_SYSTEMS:
        return next((row.role for row in rows(name) if (row.system, row.code) == (system, code)), None)
    systems = {system, "icd10"} if system in {"icd10cm", "icd10who"} else {system}
    hits = [row for row in rows(name) if row.system in systems and code.startswith(row.code)]
    return max(hits, key=lambda row: (len(row.code), row.system == system)).role if hits else None


def passes_verhoeff(code: str) -> bool:
    check = 0
    for position, character in enumerate(reversed(code)):
        digit = int(character)
        for _ in range(position % 8):
            digit = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)[digit]
        # Multiplication in the dihedral group D5: 0-4 are rotations and 5-9 reflections.
        turn = (check + digit if check < 5 else check - digit) % 5
        check = turn + 5 * ((check < 5) != (digit < 5))
    return check == 0


def passes_loinc_check(code: str) -> bool:
    """Luhn's mod 10, in which the letters of an answer code count as their distance from "0" in ASCII."""
    body, check = code.split("-")
    total = 0
    for position, character in enumerate(reversed(body)):
        value = ord(character) - ord("0")
        total += value if position % 2 else 2 * value - 9 * (value // 5)
    return -total % 10 == int(check)


def test_the_check_digits_catch_a_slip():
    assert passes_verhoeff("22298006")
    assert not passes_verhoeff("22289006")
    assert passes_loinc_check("2160-0")
    assert not passes_loinc_check("2610-0")


@every_set
def test_format(name):
    assert any(row.role == "include" for row in rows(name))
    for row in rows(name):
        assert re.fullmatch(CODE_SHAPES[row.system], row.code), row
        assert row.role in {"include", "question", "exclude"}, row
        assert row.display, row
        assert row.display == row.display.strip(), row
        assert row.source in SOURCE_TABLES.keys() | OTHER_SOURCES, row
        assert row.system != "word" or name in DRUG_SETS, row


@every_set
def test_no_code_is_listed_twice(name):
    counts = Counter((row.system, row.code) for row in rows(name))
    assert [key for key, count in counts.items() if count > 1] == []


@every_set
def test_check_digits(name):
    checks = {"snomed": passes_verhoeff, "loinc": passes_loinc_check}
    assert [row for row in rows(name) if row.system in checks and not checks[row.system](row.code)] == []


@every_set
def test_family_history_suspicion_and_screening_never_count(name):
    not_the_disease = re.compile(r"(?i)family history|suspected|screening|no history|fear of|awaiting")
    assert [row for row in rows(name) if row.role == "include" and not_the_disease.search(row.display)] == []


@pytest.mark.parametrize("name", MEASUREMENT_SETS)
def test_a_measurement_set_fits_in_a_search_url(name):
    assert {row.role for row in rows(name)} == {"include"}
    assert any(row.system == "loinc" for row in rows(name))
    assert len(rows(name)) <= (13 if name == "lvef" else 8)


def test_no_code_belongs_to_two_measurements():
    counts = Counter(row.code for name in MEASUREMENT_SETS for row in rows(name))
    assert [code for code, count in counts.items() if count > 1] == []


@pytest.mark.parametrize(("part", "first", "answers"), [("eye", 6553, 4), ("verbal", 6557, 5), ("motor", 6562, 6)])
def test_coma_scale_answers_rise_with_their_codes(part, first, answers):
    codes = [row.code for score in range(1, answers + 1) for row in rows(f"gcs_{part}_{score}")]
    assert [code.split("-")[0] for code in codes] == [f"LA{first + step}" for step in range(answers)]


@pytest.mark.parametrize("name", ["respiratory_infection", "nosocomial_infection", "septic_shock"])
def test_each_kind_of_infection_is_an_acute_infection(name):
    counted = [row for row in rows(name) if row.role == "include" and row.code != "Y95"]
    assert [row for row in counted if role_of("acute_infection", row.system, row.code) != "include"] == []


def test_the_first_blood_count_code_is_the_panel_to_order():
    assert rows("blood_count")[0].code == "57021-8"


@pytest.mark.parametrize("scale", ["asa_", "nyha_"])
def test_no_answer_belongs_to_two_classes(scale):
    codes = [row.code for name in NAMES if name.startswith(scale) for row in rows(name)]
    assert codes
    assert len(codes) == len(set(codes))


def test_the_first_anaesthetic_review_code_is_the_referral_to_order():
    assert rows("anaesthetic_review")[0].code == "306255001"


@every_set
def test_the_manual_names_the_set(name):
    assert f"`{name}`" in (REPO / "docs" / "value-sets.md").read_text(encoding="utf-8")


@needs_tables
@every_set
def test_each_code_is_in_the_table_that_its_source_names(name):
    missing = []
    for row in rows(name):
        if row.source in OTHER_SOURCES or row.system == "icd10who":  # no table holds WHO's own codes
            continue
        filenames = ["icd-procedures.tsv.gz"] if row.system == "icd9proc" else SOURCE_TABLES[row.source]
        if not any(row.code in table(filename, row.system) for filename in filenames):
            missing.append(row)
    assert missing == []


@needs_tables
@pytest.mark.parametrize("grade", range(1, 7))
def test_asa_answers_are_in_the_right_class(grade):
    lines = (TABLES / "asa.tsv").read_text(encoding="utf-8").splitlines()
    expected = [line.split("\t")[1] for line in lines if f"class {grade} " in line]
    assert [row.code for row in rows(f"asa_{grade}")] == expected


@pytest.mark.parametrize(
    ("name", "system", "code", "role"),
    [
        pytest.param("cancer", "icd10cm", "C4A9", "include", id="Merkel cell carcinoma"),
        pytest.param("cancer", "icd10cm", "C44311", "exclude", id="basal cell carcinoma"),
        pytest.param("cancer", "icd10cm", "Z853", "exclude", id="history of cancer"),
        pytest.param("cancer", "snomed", "92691004", "exclude", id="carcinoma in situ"),
        pytest.param("cancer", "snomed", "162573006", "question", id="suspected cancer"),
        pytest.param("diabetes", "snomed", "368581000119106", "include", id="diabetic neuropathy"),
        pytest.param("diabetes", "icd10cm", "O24410", "exclude", id="gestational diabetes"),
        pytest.param("diabetes", "snomed", "15777000", "exclude", id="prediabetes"),
        pytest.param("alcohol_abuse", "icd10who", "F100", "exclude", id="intoxication alone"),
        pytest.param("alcohol_abuse", "icd10cm", "F10229", "include", id="intoxication in dependence"),
        pytest.param("alcohol_abuse", "icd10cm", "T511X1A", "exclude", id="methanol poisoning"),
        pytest.param("hemiplegia", "icd10cm", "I69351", "include", id="hemiplegia after stroke"),
        pytest.param("peripheral_vascular_disease", "icd10cm", "Z95810", "exclude", id="defibrillator"),
        pytest.param("extracardiac_arteriopathy", "icd10cm", "I82401", "exclude", id="DVT"),
        pytest.param("chronic_renal_failure", "icd10cm", "N179", "exclude", id="AKI is not chronic"),
        pytest.param("critical_state", "icd9cm", "5849", "exclude", id="AKI is not anuria"),
        pytest.param("chronic_dialysis", "snomed", "129721000119106", "exclude", id="acute dialysis"),
        pytest.param("chronic_haemodialysis", "icd10who", "Z492", "exclude", id="peritoneal dialysis"),
        pytest.param("chronic_haemodialysis", "icd10cm", "N186", None, id="ESRD alone"),
        pytest.param("end_stage_renal_disease", "icd10cm", "I120", "include", id="I12.0 in CM"),
        pytest.param("end_stage_renal_disease", "icd10who", "I120", None, id="I12.0 in WHO"),
        pytest.param("myocardial_infarction", "icd10cm", "I252", "exclude", id="old MI is not recent"),
        pytest.param("ischaemic_heart_disease", "icd10cm", "I252", "include", id="old MI is IHD"),
        pytest.param("previous_cardiac_surgery", "icd10cm", "Z955", "exclude", id="stent"),
        pytest.param("previous_cardiac_surgery", "icd10cm", "Z952", "question", id="valve prosthesis"),
        pytest.param("coma", "icd10cm", "R402412", "exclude", id="GCS 13-15"),
        pytest.param("nyha_4", "icd10cm", "I509", None, id="heart failure is not NYHA IV"),
        pytest.param("invasive_ventilation", "icd10pcs", "5A09357", "exclude", id="CPAP"),
        pytest.param("haemodialysis_session", "ops", "885461", "exclude", id="continuous dialysis"),
        pytest.param("inotrope", "rxnorm", "1870230", "exclude", id="auto-injector"),
        pytest.param("creatinine", "loinc", "2161-8", None, id="urine creatinine"),
        pytest.param("cancer_therapy", "icd10cm", "Z7952", "include", id="systemic steroids"),
        pytest.param("cancer_therapy", "icd10cm", "Z7951", "exclude", id="inhaled steroids"),
        pytest.param("cancer_therapy", "icd10cm", "Z9221", "question", id="past chemotherapy"),
        pytest.param("haematological_cancer", "icd10cm", "C9200", "include", id="leukaemia not in remission"),
        pytest.param("haematological_cancer", "icd10cm", "C9201", "question", id="leukaemia in remission"),
        pytest.param("cirrhosis", "icd10cm", "K740", "exclude", id="liver fibrosis"),
        pytest.param("aids", "icd10cm", "B20", "include", id="HIV disease"),
        pytest.param("aids", "snomed", "86406008", "exclude", id="HIV infection alone"),
        pytest.param("metastatic_cancer", "icd10cm", "C773", "question", id="lymph nodes"),
        pytest.param("metastatic_cancer", "icd10cm", "C800", "include", id="C80.0 in CM"),
        pytest.param("metastatic_cancer", "icd10who", "C800", "question", id="C80.0 in WHO"),
        pytest.param("metastatic_cancer", "icd10cm", "C3490", None, id="primary cancer"),
        pytest.param("rhythm_disturbance", "icd10cm", "I4820", "exclude", id="chronic AF"),
        pytest.param("other_shock", "icd10cm", "R570", "exclude", id="cardiogenic shock"),
        pytest.param("other_shock", "icd10cm", "T782XXS", "exclude", id="sequela of anaphylaxis"),
        pytest.param("septic_shock", "icd10cm", "R6520", "exclude", id="sepsis without shock"),
        pytest.param("seizures", "icd10cm", "G40909", "question", id="epilepsy alone"),
        pytest.param("seizures", "icd10cm", "G40901", "include", id="status epilepticus"),
        pytest.param("focal_deficit", "icd10cm", "I69351", "exclude", id="old deficit"),
        pytest.param("acute_abdomen", "icd10cm", "K254", None, id="bleeding ulcer"),
        pytest.param("severe_pancreatitis", "icd10cm", "K8590", "question", id="pancreatitis without necrosis"),
        pytest.param("severe_pancreatitis", "icd10cm", "K8591", "include", id="pancreatitis with necrosis"),
        pytest.param("acute_infection", "icd10cm", "R6520", "include", id="R65.2 in CM"),
        pytest.param("acute_infection", "icd10who", "R652", "exclude", id="R65.2 in WHO"),
        pytest.param("acute_infection", "icd10cm", "Z22322", "exclude", id="MRSA carrier"),
        pytest.param("respiratory_infection", "icd10cm", "J069", "exclude", id="upper tract"),
        pytest.param("myocardial_ischaemia", "icd10cm", "Z951", "exclude", id="bypass graft alone"),
        pytest.param("stroke_or_tia", "icd9cm", "43310", "exclude", id="carotid stenosis alone"),
        pytest.param("stroke_or_tia", "icd9cm", "43311", "include", id="carotid stroke"),
        pytest.param("past_cancer", "icd10cm", "Z85828", "exclude", id="past skin cancer"),
        pytest.param("red_cell_transfusion", "icd10pcs", "30233N1", "include", id="red cells"),
        pytest.param("red_cell_transfusion", "icd10pcs", "30233R1", None, id="platelets"),
        pytest.param("non_invasive_ventilation", "icd10pcs", "5A0935A", "exclude", id="high-flow oxygen"),
        pytest.param("vasoactive", "word", "dopamine", None, id="dopamine depends on dose"),
        pytest.param("sedative", "rxnorm", "245134", "exclude", id="fentanyl patch"),
        pytest.param("immunosuppressant", "word", "prednisone", "question", id="steroid"),
        pytest.param("pao2", "loinc", "11556-8", None, id="gas of unstated site"),
        pytest.param("bilirubin", "loinc", "1968-7", None, id="direct bilirubin"),
        pytest.param("long_standing", "icd10cm", "I5022", "include", id="chronic heart failure"),
        pytest.param("long_standing", "icd10cm", "I5021", None, id="acute heart failure"),
        pytest.param("long_standing", "icd10cm", "I214", None, id="acute infarction"),
    ],
)
def test_look_alikes(name, system, code, role):
    assert role_of(name, system, code) == role
