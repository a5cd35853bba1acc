"""The first EuroSCORE: additive (Nashef 1999) and logistic (Roques 2003).

The two forms share their factors, so each is written once, with its coefficient and its points. Risk first
rises at age 60, an LVEF of exactly 30% is in the middle band, and a creatinine of exactly 200 umol/L scores
nothing.
"""

from collections.abc import Callable
from dataclasses import replace

from risk_scores.declaration import Band, Score
from risk_scores.equations import Logistic
from risk_scores.inputs import Flag
from risk_scores.published import cardiac
from risk_scores.published.cardiac import LVEF, PULMONARY_PRESSURE
from risk_scores.published.common import ADULTS_ONLY, AGE, CREATININE, EMERGENCY, FEMALE
from risk_scores.terms import Term, bands, case, present, slope, table
from risk_scores.units import CREATININE_UMOL_PER_MG_DL

NEUROLOGICAL_DYSFUNCTION = Flag(
    "neurological_dysfunction",
    "neurological dysfunction",
    "Severely limits walking or daily life. A stroke without such a deficit does not count.",
)
UNSTABLE_ANGINA = Flag(
    "unstable_angina", "unstable angina", "At rest, on intravenous nitrates up to the anaesthetic room."
)
OTHER_THAN_ISOLATED_CABG = Flag(
    "other_than_isolated_cabg",
    "other than isolated CABG",
    "A major cardiac procedure in place of coronary bypass, or with it.",
    absent_unless_charted=False,
)
SEPTAL_RUPTURE = Flag("septal_rupture", "post-infarct septal rupture", "A congenital septal defect does not count.")

_200_UMOL = 200 / CREATININE_UMOL_PER_MG_DL


def _factors(weight: Callable[[float, int], float]) -> tuple[Term, ...]:
    """Every factor but age. `weight` picks the coefficient or the points."""
    return (
        present(FEMALE, weight(0.3304052, 1)),
        present(cardiac.CHRONIC_PULMONARY_DISEASE, weight(0.4931341, 1)),
        present(cardiac.EXTRACARDIAC_ARTERIOPATHY, weight(0.6558917, 2)),
        present(NEUROLOGICAL_DYSFUNCTION, weight(0.841626, 2)),
        present(cardiac.PREVIOUS_CARDIAC_SURGERY, weight(1.002625, 3)),
        table(
            CREATININE.label,
            case(0, CREATININE <= _200_UMOL),
            case(weight(0.6521653, 2), CREATININE > _200_UMOL, name="creatinine_over_200"),
        ),
        present(cardiac.ACTIVE_ENDOCARDITIS, weight(1.101265, 3)),
        present(cardiac.CRITICAL_PREOPERATIVE_STATE, weight(0.9058132, 3)),
        present(UNSTABLE_ANGINA, weight(0.5677075, 2)),
        table(
            LVEF.label,
            case(0, LVEF > 50),
            case(weight(0.4191643, 1), LVEF >= 30, LVEF <= 50, name="lvef_30_50"),
            case(weight(1.094443, 3), LVEF < 30, name="lvef_under_30"),
        ),
        present(cardiac.RECENT_MI, weight(0.5460218, 2)),
        table(
            PULMONARY_PRESSURE.label,
            case(0, PULMONARY_PRESSURE <= 60),
            case(weight(0.7676924, 2), PULMONARY_PRESSURE > 60, name="pulmonary_hypertension"),
        ),
        present(EMERGENCY, weight(0.7127953, 2)),
        present(OTHER_THAN_ISOLATED_CABG, weight(0.5420364, 2)),
        present(cardiac.THORACIC_AORTA, weight(1.159787, 3)),
        present(SEPTAL_RUPTURE, weight(1.462009, 4)),
    )


EUROSCORE_LOGISTIC = Score(
    id="euroscore-logistic",
    title="Logistic EuroSCORE",
    version=1,
    citation="Roques et al., Eur Heart J 2003;24:881",
    outcome="death",
    horizon="early after surgery",
    outcome_column="died_in_hospital",
    population="Adults having cardiac surgery.",
    performance="For hospital death in 95,240 Dutch operations, 2007-12 (Siregar 2016): AUC 0.83 to 0.87, and "
    "calibration-in-the-large about -1, which is more than twice the deaths seen.",
    terms=(slope(AGE, 0.0666354, origin=58), *_factors(lambda coefficient, _: coefficient)),
    has_points=False,
    equation=Logistic(intercept=-4.789594),
    decimals=2,
    exclusions=(ADULTS_ONLY, cardiac.HEART_SURGERY_ONLY),
    overestimates=True,
    remark="This older model overestimates today's risk.",
    substitutes=(cardiac.CHART_SUBSTITUTE,),
)

EUROSCORE_ADDITIVE = replace(
    EUROSCORE_LOGISTIC,
    id="euroscore-additive",
    title="Additive EuroSCORE",
    citation="Nashef et al., Eur J Cardiothorac Surg 1999;16:9",
    performance=None,
    terms=(
        bands(AGE, below=0, starting={55 + 5 * points: points for points in range(1, 14)}),
        *_factors(lambda _, points: points),
    ),
    has_points=True,
    equation=None,
    bands=(Band(0, 2, "low risk"), Band(3, 5, "medium risk"), Band(6, float("inf"), "high risk")),
    judgements=(
        'The paper gives one point "for each five years or part over 60". We score 60-64 as 1 and 65-69 as 2, '
        "which fits the logistic form.",
        "Points are not shown as a percentage: the score has no equation.",
    ),
)
