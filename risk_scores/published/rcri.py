"""RCRI, the Revised Cardiac Risk Index (Lee 1999).

It predicts cardiac events, not death. Calculators quote either Lee's percentages or Duceppe's, which are up to
tenfold apart, so the row that is used is always named.
"""

from risk_scores.declaration import Band, Quote, Score
from risk_scores.inputs import Flag
from risk_scores.published.common import ADULTS_ONLY, CREATININE, DIABETES_ON_INSULIN, HEART_FAILURE, NON_CARDIAC_ONLY
from risk_scores.terms import case, present, table

HIGH_RISK_SURGERY = Flag(
    "high_risk_surgery",
    "high-risk surgery for RCRI",
    "Intraperitoneal, intrathoracic or suprainguinal vascular.",
    absent_unless_charted=False,
)
MYOCARDIAL_ISCHAEMIA = Flag(
    "myocardial_ischaemia",
    "myocardial ischaemia",
    "Past infarction, a positive stress test, current angina, nitrates or Q waves. A past bypass or stent alone does "
    "not count.",
)
STROKE_OR_TIA = Flag("stroke_or_tia", "stroke or TIA", "At any time. Carotid stenosis alone does not count.")

RCRI = Score(
    id="rcri",
    title="RCRI",
    version=1,
    citation="Lee et al., Circulation 1999;100:1043",
    outcome="major cardiac events",
    horizon="in hospital",
    outcome_column=None,
    population="Non-cardiac surgery. The events are infarction, pulmonary oedema, ventricular fibrillation or "
    "arrest, and complete heart block.",
    terms=(
        present(HIGH_RISK_SURGERY, 1),
        present(MYOCARDIAL_ISCHAEMIA, 1),
        present(HEART_FAILURE, 1),
        present(STROKE_OR_TIA, 1),
        present(DIABETES_ON_INSULIN, 1),
        table(CREATININE.label, case(0, CREATININE <= 2.0), case(1, CREATININE > 2.0, name="creatinine_over_2")),
    ),
    has_points=True,
    equation=None,
    bands=(
        Band(0, 0, quote=Quote(0.004, "about")),
        Band(1, 1, quote=Quote(0.009, "about")),
        Band(2, 2, quote=Quote(0.066, "about")),
        Band(3, 6, quote=Quote(0.11, "about")),
    ),
    remark="Cardiac events, not death; the percentages are those of Lee's 1999 validation cohort.",
    exclusions=(ADULTS_ONLY, NON_CARDIAC_ONLY),
    substitutes=(
        "A diagnosis of coronary disease stands in for the paper's signs of ischaemia. The lists are model-labelled.",
    ),
    judgements=(
        "People are told Lee's percentages. Duceppe's (Can J Cardiol 2017;33:17) are 3.9, 6.0, 10.1 and 15.0%, for "
        "another outcome.",
        "The assessment has no `risk`, so that nothing can take it for a risk of death.",
    ),
)
