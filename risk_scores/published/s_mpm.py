"""S-MPM, the Surgical Mortality Probability Model (Glance 2012).

The paper gives mortality for three classes of totals, and that is what people are told. Its table of
mortality for each total was not available, so the equation is a line through two of its figures.
"""

from risk_scores.declaration import Band, Provision, Quote, Score
from risk_scores.equations import Logistic
from risk_scores.inputs import Choice, Flag
from risk_scores.published.common import ADULTS_ONLY, ASA, EMERGENCY, NO_ORGAN_DONORS, NON_CARDIAC_ONLY
from risk_scores.terms import levels, present

PROCEDURE_RISK = Choice(
    "procedure_risk",
    "S-MPM procedure risk",
    "S-MPM's own classes, which came from regression and depart from custom: cholecystectomy is "
    "intermediate; exploratory laparotomy and pulmonary resection are high.",
    ("low", "intermediate", "high"),
)
LOCAL_ANAESTHESIA = Flag(
    "local_anaesthesia",
    "local or monitored anaesthesia",
    "Local, monitored or no anaesthesia. Spinal, epidural and regional blocks do not count.",
)
COMA = Flag("coma", "coma", "In coma before the operation. Sedation does not count.")
VENTILATED_BEFORE_SURGERY = Flag(
    "ventilated_before_surgery",
    "ventilation before surgery",
    "Already on a ventilator. A mask, or intubation for this anaesthetic, does not count.",
)

S_MPM = Score(
    id="s-mpm",
    title="S-MPM",
    version=1,
    citation="Glance et al., Ann Surg 2012;255:696",
    outcome="death",
    horizon="within 30 days",
    outcome_column="died_30d",
    population="Non-cardiac surgery: 298,772 patients in ACS NSQIP, United States, 2005-07, of whom 1.34% died.",
    performance="C statistic 0.897 in the validation half.",
    terms=(
        levels(ASA, {"I": 0, "II": 2, "III": 4, "IV": 5, "V": 6}),
        levels(PROCEDURE_RISK, {"low": 0, "intermediate": 1, "high": 2}),
        present(EMERGENCY, 1),
    ),
    has_points=True,
    equation=Logistic(intercept=-9.217, slope=1.0065),
    bands=(
        Band(0, 4, "class I", Quote(0.005, "under")),
        Band(5, 5, "class II", Quote(0.015, "about")),
        Band(6, 6, "class II", Quote(0.04, "about")),
        Band(7, 9, "class III", Quote(0.10, "more than")),
    ),
    exclusions=(
        ADULTS_ONLY,
        NON_CARDIAC_ONLY,
        NO_ORGAN_DONORS,
        Provision(LOCAL_ANAESTHESIA.yes, "the anaesthesia is local or monitored"),
        Provision(COMA.yes, "the patient is in coma"),
        Provision(VENTILATED_BEFORE_SURGERY.yes, "the patient is already ventilated"),
    ),
    substitutes=(
        "The paper's lists of procedures were not available. The three that its text names keep their class. "
        "The rest are model-labelled, from the ESC table of surgical risk where it has them.",
        "The paper's mortality for each total was not available. `risk` is derived: the line on the logit "
        "scale through 1.5% at 5 points and 4.0% at 6. It puts 4 points at 0.55%, just above the published "
        "band.",
    ),
    judgements=(
        "People are told the published class and its band (class II is 1.5 to 4.0%), never the derived line.",
        "An operation that is not in our table has an unknown class, never a low one.",
        "Emergency shares its definition with the first EuroSCORE.",
    ),
)
