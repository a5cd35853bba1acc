"""EuroSCORE II (Nashef 2012).

Risk first rises at age 61, a year later than in the first EuroSCORE. Dialysis replaces the creatinine
clearance, and weighs less than a clearance of 50 or under, as published.
"""

from risk_scores import units
from risk_scores.declaration import Provision, Score
from risk_scores.equations import Logistic
from risk_scores.inputs import Choice, Flag
from risk_scores.numbers import Derived, Number
from risk_scores.published import cardiac
from risk_scores.published.cardiac import LVEF, PULMONARY_PRESSURE
from risk_scores.published.common import ADULTS_ONLY, AGE, CREATININE, DIABETES_ON_INSULIN, FEMALE, URGENCY
from risk_scores.span import Span
from risk_scores.terms import case, levels, present, slope, table


def cockcroft_gault(*, age: float, weight: float, female: float, creatinine: float) -> float:
    return (140 - age) * weight * (1 - 0.15 * female) / (72 * creatinine)


WEIGHT = Number("weight", "weight", "Actual body weight.", units.BODY_WEIGHT, Span(20, 400))
CLEARANCE = Derived(
    "creatinine_clearance",
    "creatinine clearance",
    "By Cockcroft-Gault, from age, sex, weight and creatinine, unless it is given. An eGFR does not count.",
    units.MILLILITRES_A_MINUTE,
    Span(0, 500),
    formula=cockcroft_gault,
    rises_with=(WEIGHT,),
    falls_with=(AGE, FEMALE, CREATININE),
)
DIALYSIS = Flag("dialysis", "dialysis", "Established on dialysis of any kind, whatever the creatinine.")
ARTERIAL_AMPUTATION = Flag(
    "arterial_amputation", "amputation for arterial disease", "Counts as extracardiac arteriopathy."
)
POOR_MOBILITY = Flag("poor_mobility", "poor mobility", "Severe, from musculoskeletal or neurological disease.")
ASSIST_DEVICE = Flag("assist_device", "ventricular assist device", "Counts as a critical preoperative state.")
NYHA = Choice(
    "nyha",
    "NYHA class",
    "Symptoms: I none on ordinary activity; II on ordinary activity; III on less than that; IV at rest.",
    ("I", "II", "III", "IV"),
    graded=True,
)
ANGINA_AT_REST = Flag("angina_at_rest", "angina at rest", "CCS class 4: at rest, or on any activity.")
PROCEDURE_WEIGHT = Choice(
    "procedure_weight",
    "number of major procedures",
    "Distinct major procedures in one sitting. Bypass with a valve or a maze is two; replacing the root, with "
    "its valve and the coronaries reimplanted, is three. Several grafts are one.",
    ("isolated_cabg", "single_non_cabg", "two", "three_or_more"),
)

EUROSCORE_II = Score(
    id="euroscore-ii",
    title="EuroSCORE II",
    version=1,
    citation="Nashef et al., Eur J Cardiothorac Surg 2012;41:734",
    outcome="death",
    horizon="in hospital",
    outcome_column="died_in_hospital",
    population="Adults having cardiac surgery.",
    terms=(
        slope(AGE, 0.0285181, origin=59),
        present(FEMALE, 0.2196434),
        table(
            "renal function",
            case(0, DIALYSIS.no, CLEARANCE > 85),
            case(0.303553, DIALYSIS.no, CLEARANCE > 50, CLEARANCE <= 85),
            case(0.8592256, DIALYSIS.no, CLEARANCE <= 50),
            case(0.6421508, DIALYSIS.yes),
        ),
        present(cardiac.EXTRACARDIAC_ARTERIOPATHY, 0.5360268, or_else=ARTERIAL_AMPUTATION),
        present(POOR_MOBILITY, 0.2407181),
        present(cardiac.PREVIOUS_CARDIAC_SURGERY, 1.118599),
        present(cardiac.CHRONIC_PULMONARY_DISEASE, 0.1886564),
        present(cardiac.ACTIVE_ENDOCARDITIS, 0.6194522),
        present(cardiac.CRITICAL_PREOPERATIVE_STATE, 1.086517, or_else=ASSIST_DEVICE),
        present(DIABETES_ON_INSULIN, 0.3542749),
        levels(NYHA, {"I": 0, "II": 0.1070545, "III": 0.2958358, "IV": 0.5597929}),
        present(ANGINA_AT_REST, 0.2226147),
        table(
            LVEF.label,
            case(0, LVEF > 50),
            case(0.3150652, LVEF > 30, LVEF <= 50),
            case(0.8084096, LVEF > 20, LVEF <= 30),
            case(0.9346919, LVEF <= 20),
        ),
        present(cardiac.RECENT_MI, 0.1528943),
        table(
            PULMONARY_PRESSURE.label,
            case(0, PULMONARY_PRESSURE < 31),
            case(0.1788899, PULMONARY_PRESSURE >= 31, PULMONARY_PRESSURE <= 55),
            case(0.3491475, PULMONARY_PRESSURE > 55),
        ),
        levels(URGENCY, {"elective": 0, "urgent": 0.3174673, "emergency": 0.7039121, "salvage": 1.362947}),
        levels(
            PROCEDURE_WEIGHT,
            {"isolated_cabg": 0, "single_non_cabg": 0.0062118, "two": 0.5521478, "three_or_more": 0.9724533},
        ),
        present(cardiac.THORACIC_AORTA, 0.6527205),
    ),
    has_points=False,
    equation=Logistic(intercept=-5.324537),
    decimals=2,
    exclusions=(ADULTS_ONLY, cardiac.HEART_SURGERY_ONLY),
    caveats=(Provision(AGE > 95, "It is not validated over the age of 95."),),
    substitutes=(cardiac.CHART_SUBSTITUTE,),
    judgements=(
        "Sources differ on a clearance of exactly 50 mL/min. We score it as severe.",
        "Sources differ on a pulmonary pressure of exactly 55 mmHg. We score it as moderate.",
        "The paper's LVEF bands are whole numbers. A fraction above an edge, such as 30.5%, is in the band above.",
    ),
)
