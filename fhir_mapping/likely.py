"""Guesses from a code's name, for a person to confirm. Names mislead: "pH" and "WBC" also name urine tests."""

import re
from collections.abc import Sequence

from fhir_mapping.stages.measured import MEASURED

_NOT_OF_BLOOD = r"urin|fluid|csf|pleural|ascit|periton|joint|stool|direct|prealb|micro|ratio|clearance|alarm|goal|24"
_OBSERVATIONS = {
    "asa": r"\basa\b",
    "nyha": r"\bnyha\b",
    "gcs_eye": r"(?:gcs|glasgow).*eye",
    "gcs_verbal": r"(?:gcs|glasgow).*verbal",
    "gcs_motor": r"(?:gcs|glasgow).*motor",
    "gcs": r"\bgcs\b|glasgow",
    "pulmonary_pressure": r"pulmonary.*systol|\bpasp\b|\brvsp\b",
    "systolic_pressure": r"(?:pressure|\bbp\b).*systol|systol.*(?:pressure|\bbp\b)|\bsbp\b",
    "heart_rate": r"heart rate$|^pulse$|pulse rate|^hr$",
    "temperature": r"\btemp",
    "weight": r"\bweight\b",
    "lvef": r"ejection fraction|\blvef\b",
    "creatinine": r"\bcreat(?:inine)?\b",
    "bilirubin": r"\bbili",
    "albumin": r"\balbumin\b",
    "mpv": r"\bmpv\b|platelet.*volume",
    "platelets": r"platelets?\b|\bplt\b",
    "leukocytes": r"\bwbc\b|white (?:blood )?cell|leu[ck]ocytes",
    "neutrophils": r"\bneut",
    "lymphocytes": r"^(?!.*atypical).*\blymph",
    "ph": r"\bph\b",
    "pao2": r"\bpao2\b|arterial.*\b(?:po2|o2 pressure)\b",
    "po2": r"\bpo2\b",
    "fio2": r"\bfio2\b|inspired o",
}
_PROCEDURES = {
    "non_invasive_ventilation": r"non.?invasive vent|\bniv\b|bipap",
    "invasive_ventilation": r"(?:invasive|mechanical) vent",
    "acute_filtration": r"\bcrrt\b|\bcvvh",
    "haemodialysis_session": r"ha?emodialysis$",
    "red_cell_transfusion": r"transfus.*(?:red|rbc)|\bp?rbc\b",
}
_PLACES = {
    "icu": r"intensive care|\b[a-z]{0,3}icu\b|\bitu\b",
    "emergency_room": r"emergency|\b(?:ed|er|a&e)\b",
    "operating_room": r"operating|theatre|\bpacu\b|recovery",
    "ward": r"\bward\b|medicine|med/surg",
}
_ADMISSIONS = {"elective_admission": r"(?<!non-)(?<!non )\belective", "emergency_admission": r"\bemer"}
_GUESSES = {
    "Observation": _OBSERVATIONS,
    "Procedure": _PROCEDURES,
    "Location": _PLACES,
    "Encounter.class": {"icu": _PLACES["icu"], **_ADMISSIONS},
    "Encounter.type": {"icu": _PLACES["icu"]},
    "Encounter.priority": _ADMISSIONS,
    "Encounter.admitSource": {"other_hospital": r"(?:from|other) hospital", **_PLACES},
    "Encounter.dischargeDisposition": {"died_in_hospital": r"\b(?:died|dead|death|deceased|expired)\b"},
}
_SHAPES = {
    "Condition": {
        "icd9cm": r"(?:\d{3}|V\d\d|E\d{3})\.?\d{0,2}",
        "icd10cm": r"[A-Z]\d\w\.?\w{0,4}",
        "snomed": r"\d{6,18}",
    },
    "Procedure": {"icd9proc": r"\d\d\.?\d{1,2}", "icd10pcs": r"(?=.*[A-Z])[0-9A-Z]{7}"},
}


def likely_meaning(resource: str, display: str, units: Sequence[str]) -> str:
    name = display.casefold()
    guess = next((what for what, pattern in _GUESSES.get(resource, {}).items() if re.search(pattern, name)), "")
    if resource != "Observation" or not guess:
        return guess
    if re.search(_NOT_OF_BLOOD, name):
        return ""
    if guess in {"neutrophils", "lymphocytes"} and "%" in units:
        return f"{guess}_percent"
    of = MEASURED.get(guess)
    return "" if of and units and not any(map(of.units.conversion, units)) else guess


def likely_system(resource: str, codes: Sequence[str]) -> str:
    fits = (name for name, shape in _SHAPES[resource].items() if all(re.fullmatch(shape, code) for code in codes))
    return next(fits, "")
