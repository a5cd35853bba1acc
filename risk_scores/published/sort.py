"""SORT, the Surgical Outcome Risk Tool, version 1 (Protopapa 2014).

The tool's own site now runs version 2, which adds a clinician's estimate and so gives other figures.
"""

from risk_scores.declaration import Provision, Score
from risk_scores.equations import Logistic
from risk_scores.inputs import Choice, Flag
from risk_scores.published.common import AGE, ASA, FROM_SIXTEEN, NO_ORGAN_DONORS, NON_CARDIAC_ONLY
from risk_scores.terms import bands, levels, present

NCEPOD_URGENCY = Choice(
    "ncepod_urgency",
    "NCEPOD urgency",
    "How soon the operation is needed. Expedited: days. Urgent: hours. Immediate: minutes.",
    ("elective", "expedited", "urgent", "immediate"),
)
HIGH_RISK_SPECIALTY = Flag(
    "high_risk_specialty",
    "high-risk specialty for SORT",
    "Gastrointestinal, thoracic or vascular.",
    absent_unless_charted=False,
)
COMPLEX_SURGERY = Flag(
    "complex_surgery",
    "complex surgery",
    "Graded Xmajor or complex. Plain major does not count.",
    absent_unless_charted=False,
)
RECENT_CANCER = Flag("recent_cancer", "cancer within five years", "Active at any time in the last five years.")
NEUROSURGERY = Flag("neurosurgery", "neurosurgery", "The operation is neurosurgical.")

SORT = Score(
    id="sort",
    title="SORT",
    version=1,
    citation="Protopapa et al., Br J Surg 2014;101:1774",
    outcome="death",
    horizon="within 30 days",
    outcome_column="died_30d",
    population="Inpatients of 16 or over, having surgery that is neither cardiac nor neurosurgical.",
    terms=(
        levels(ASA, {"I": 0, "II": 0, "III": 1.411, "IV": 2.388, "V": 4.081}),
        levels(NCEPOD_URGENCY, {"elective": 0, "expedited": 1.236, "urgent": 1.657, "immediate": 2.452}),
        present(HIGH_RISK_SPECIALTY, 0.712),
        present(COMPLEX_SURGERY, 0.381),
        present(RECENT_CANCER, 0.667),
        bands(AGE, below=0, starting={65: 0.777, 80: 1.591}),
    ),
    has_points=False,
    equation=Logistic(intercept=-7.366),
    exclusions=(
        FROM_SIXTEEN,
        NON_CARDIAC_ONLY,
        Provision(NEUROSURGERY.yes, "the operation is neurosurgical"),
        NO_ORGAN_DONORS,
    ),
    substitutes=("The tool's own grading of procedures was not used. Our table of operations is model-labelled.",),
    judgements=("An order seldom says whether the patient will stay overnight, so day cases are scored too.",),
)
