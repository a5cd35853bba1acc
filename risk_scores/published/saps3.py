"""SAPS 3, the Simplified Acute Physiology Score (Moreno 2005).

Physiology is the worst value from one hour before reaching the ICU to one hour after. "Worst" has a fixed
direction: the highest temperature is taken, although it is cold that scores. Every patient starts at 16.
"""

from risk_scores import units
from risk_scores.declaration import Score
from risk_scores.equations import LogScore
from risk_scores.inputs import Choice, Flag
from risk_scores.numbers import Derived, Number, OxygenShare
from risk_scores.published.common import AGE, CREATININE, FROM_SIXTEEN, PLATELETS
from risk_scores.span import Span
from risk_scores.terms import bands, case, constant, levels, present, table

# Box I: the patient before admission
CANCER_THERAPY = Flag(
    "cancer_therapy",
    "cancer therapy",
    "Chemotherapy, radiotherapy, steroids or other immunosuppression within six months. No cancer is needed.",
)
HEART_FAILURE_NYHA_IV = Flag("heart_failure_nyha_iv", "NYHA IV heart failure", "A lesser class does not count.")
HAEMATOLOGICAL_CANCER = Flag("haematological_cancer", "haematological cancer", "Leukaemia, lymphoma or myeloma.")
CIRRHOSIS = Flag("cirrhosis", "cirrhosis", "Of the liver, from any cause.")
AIDS = Flag("aids", "AIDS", "HIV infection alone does not count.")
METASTATIC_CANCER = Flag("metastatic_cancer", "metastatic cancer", "A primary tumour alone does not count.")
DAYS_BEFORE_ICU = Number(
    "days_before_icu",
    "days in hospital before the ICU",
    "Completed days of this stay.",
    units.DAYS,
    Span(0, 3650),
    whole=True,
)
CAME_FROM = Choice(
    "came_from",
    "where the patient came from",
    "The last place before this unit. The recovery room counts as the operating room.",
    ("operating_room", "emergency_room", "other_icu", "ward_or_other"),
)
VASOACTIVE_DRUGS = Flag(
    "vasoactive_drugs",
    "vasoactive drugs",
    "At least an hour of adrenaline, noradrenaline, dobutamine, or dopamine at 5 ug/kg/min or more, in the 24 hours "
    "before admission.",
)

# Box II: the circumstances of admission
UNPLANNED = Flag(
    "unplanned", "unplanned admission", "Not decided at least 12 hours ahead.", absent_unless_charted=False
)
SURGICAL_STATUS = Choice(
    "surgical_status",
    "surgical status",
    "Surgery before this admission. Scheduled: planned at least 24 hours ahead.",
    ("scheduled", "no_surgery", "emergency"),
)
SURGERY_SITE = Choice(
    "surgery_site",
    "site of surgery",
    "Transplant: liver, kidney, pancreas or other. Trauma: thorax, abdomen, limb or multiple. CABG: without a valve.",
    ("transplant", "trauma", "cabg", "other", "stroke_neurosurgery"),
)
NOSOCOMIAL_INFECTION = Flag(
    "nosocomial_infection", "nosocomial infection", "Acute, and arising 48 hours or more after admission to hospital."
)
RESPIRATORY_INFECTION = Flag("respiratory_infection", "respiratory infection", "Acute, and of the lower tract.")


def _reason(name: str, label: str, detail: str = "") -> Flag:
    return Flag(name, label, f"As a reason for this admission. {detail}".strip())


RHYTHM_DISTURBANCE = _reason("rhythm_disturbance", "rhythm disturbance")
SEIZURES = _reason("seizures", "seizures", "With a rhythm disturbance, only the seizures' points count.")
HYPOVOLAEMIC_SHOCK = _reason("hypovolaemic_shock", "hypovolaemic shock", "Haemorrhagic or not.")
SEPTIC_SHOCK = _reason("septic_shock", "septic shock", "Sepsis without shock does not count.")
OTHER_SHOCK = _reason("other_shock", "anaphylactic, mixed or undefined shock", "Cardiogenic shock does not count.")
DISTURBED_CONSCIOUSNESS = _reason(
    "disturbed_consciousness", "disturbed consciousness", "Coma, stupor, obtundation, confusion, agitation or delirium."
)
FOCAL_DEFICIT = _reason("focal_deficit", "focal neurological deficit")
INTRACRANIAL_MASS_EFFECT = _reason("intracranial_mass_effect", "intracranial mass effect")
ACUTE_ABDOMEN = _reason("acute_abdomen", "acute abdomen")
SEVERE_PANCREATITIS = _reason("severe_pancreatitis", "severe pancreatitis")
LIVER_FAILURE = _reason("liver_failure", "liver failure")

# Box III: physiology
GCS = Number(
    "gcs",
    "Glasgow coma scale",
    "The lowest, as it was before sedation. A score under sedation or with a tube in place does not count.",
    units.PURE_NUMBER,
    Span(3, 15),
    whole=True,
)
BILIRUBIN = Number(
    "bilirubin", "bilirubin", "The highest total. Direct does not count.", units.BILIRUBIN_CONCENTRATION, Span(0, 90)
)
TEMPERATURE = Number(
    "temperature",
    "temperature",
    "The highest, central. Add 0.5 °C to a peripheral one.",
    units.TEMPERATURE,
    Span(20, 45),
)
HEART_RATE = Number("heart_rate", "heart rate", "The highest.", units.BEATS_A_MINUTE, Span(10, 350))
LEUKOCYTES = Number("leukocytes", "leukocytes", "The highest count in blood.", units.CELL_COUNT, Span(0, 900))
PH = Number("ph", "pH", "The lowest, in arterial or venous blood.", units.PURE_NUMBER, Span(6.3, 8))
SYSTOLIC_PRESSURE = Number("systolic_pressure", "systolic pressure", "The lowest.", units.PRESSURE, Span(20, 350))
VENTILATED = Flag("ventilated", "mechanical ventilation", "At the time of the blood gas.")
PAO2 = Number("pao2", "PaO2", "Arterial only. A saturation does not count.", units.PRESSURE, Span(10, 800))
FIO2 = OxygenShare(
    "fio2",
    "FiO2",
    "At the time of the blood gas, as 40 or 0.4. A flow does not count.",
    units.OXYGEN_SHARE,
    Span(20, 100),
)


def _pf_ratio(*, pao2: float, fio2: float) -> float:
    return 100 * pao2 / fio2


PF_RATIO = Derived(
    "pf_ratio",
    "PaO2/FiO2",
    "From one blood gas and its own FiO2, unless it is given.",
    units.PRESSURE,
    Span(10, 4000),
    formula=_pf_ratio,
    rises_with=(PAO2,),
    falls_with=(FIO2,),
)

OXYGENATION = table(
    "oxygenation",
    case(11, VENTILATED.yes, PF_RATIO < 100),
    case(7, VENTILATED.yes, PF_RATIO >= 100),
    case(5, VENTILATED.no, PAO2 < 60),
    case(0, VENTILATED.no, PAO2 >= 60),
)

_PHYSIOLOGY = (
    bands(GCS, below=15, starting={5: 10, 6: 7, 7: 2, 13: 0}),
    bands(BILIRUBIN, below=0, starting={2: 4, 6: 5}),
    bands(TEMPERATURE, below=7, starting={35: 0}),
    bands(CREATININE, below=0, starting={1.2: 2, 2: 7, 3.5: 8}),
    bands(HEART_RATE, below=0, starting={120: 5, 160: 7}),
    bands(LEUKOCYTES, below=0, starting={15: 2}),
    table(PH.label, case(3, PH <= 7.25), case(0, PH > 7.25)),
    bands(PLATELETS, below=13, starting={20: 8, 50: 5, 100: 0}),
    bands(SYSTOLIC_PRESSURE, below=11, starting={40: 8, 70: 3, 120: 0}),
    OXYGENATION,
)

_EQUATIONS = {
    "global": LogScore("global", -32.6659, 20.5958, 7.3068),
    "australasia": LogScore("Australasia", -22.5717, 1, 5.3163),
    "central_south_america": LogScore("Central and South America", -64.5990, 71.0599, 13.2322),
    "central_western_europe": LogScore("Central and Western Europe", -36.0877, 22.2655, 7.9867),
    "eastern_europe": LogScore("Eastern Europe", -60.1771, 51.4043, 12.6847),
    "north_europe": LogScore("North Europe", -26.9065, 5.5077, 6.2746),
    "southern_europe_mediterranean": LogScore("Southern Europe, Mediterranean", -23.8501, 5.5708, 5.5709),
    "north_america": LogScore("North America", -18.8839, 1, 4.3979),
}

SAPS3 = Score(
    id="saps3",
    title="SAPS 3",
    version=1,
    citation="Moreno et al., Intensive Care Med 2005;31:1345",
    outcome="death",
    horizon="in hospital",
    outcome_column="died_in_hospital",
    population="Patients admitted to ICUs in seven world regions.",
    performance="aROC 0.848. Observed over expected deaths under the global equation ran from 0.84 in Central and "
    "Western Europe to 1.30 in Central and South America.",
    terms=(
        constant("every patient", 16),
        bands(AGE, below=0, starting={40: 5, 60: 9, 70: 13, 75: 15, 80: 18}),
        present(CANCER_THERAPY, 3),
        present(HEART_FAILURE_NYHA_IV, 6),
        present(HAEMATOLOGICAL_CANCER, 6),
        present(CIRRHOSIS, 8),
        present(AIDS, 8),
        present(METASTATIC_CANCER, 11),
        bands(DAYS_BEFORE_ICU, below=0, starting={14: 6, 28: 7}),
        levels(CAME_FROM, {"operating_room": 0, "emergency_room": 5, "other_icu": 7, "ward_or_other": 8}),
        present(VASOACTIVE_DRUGS, 3),
        present(UNPLANNED, 3),
        levels(SURGICAL_STATUS, {"scheduled": 0, "no_surgery": 5, "emergency": 6}),
        levels(SURGERY_SITE, {"transplant": -11, "trauma": -8, "cabg": -6, "other": 0, "stroke_neurosurgery": 5}),
        present(NOSOCOMIAL_INFECTION, 4),
        present(RESPIRATORY_INFECTION, 5),
        table(
            "rhythm disturbance or seizures",
            case(-5, RHYTHM_DISTURBANCE.yes, SEIZURES.no, name=RHYTHM_DISTURBANCE.name),
            case(-4, SEIZURES.yes, name=SEIZURES.name),
            case(0, RHYTHM_DISTURBANCE.no, SEIZURES.no),
        ),
        present(HYPOVOLAEMIC_SHOCK, 3),
        present(SEPTIC_SHOCK, 5),
        present(OTHER_SHOCK, 5),
        present(DISTURBED_CONSCIOUSNESS, 4),
        present(FOCAL_DEFICIT, 7),
        present(INTRACRANIAL_MASS_EFFECT, 10),
        present(ACUTE_ABDOMEN, 3),
        present(SEVERE_PANCREATITIS, 9),
        present(LIVER_FAILURE, 6),
        *_PHYSIOLOGY,
    ),
    has_points=True,
    equation=_EQUATIONS["global"],
    equations=_EQUATIONS,
    normal_if_unmeasured=_PHYSIOLOGY,
    exclusions=(FROM_SIXTEEN,),
    substitutes=(
        "The paper's appendix of definitions was not available. Those of a planned admission, vasoactive drugs, the "
        "coma scale, temperature and pH rest on one secondary source. The youngest age and those of scheduled "
        "surgery, infection and cancer therapy are recalled, and were not checked.",
        "A diagnosis that began within a day of admission stands in for a reason for it. The lists are model-labelled.",
    ),
    judgements=(
        "The equations were fitted with unmeasured values scored as normal. `study_points` and `study_risk` follow "
        "the study in that, and `points` and `risk` stay the range.",
        "Age 60, which the printed bands leave out, scores 9. The total is not capped.",
        "Sources do not settle whether a mask counts as ventilation, so it leaves that input unknown.",
        "Without surgery, the site of surgery is `other`.",
    ),
)
