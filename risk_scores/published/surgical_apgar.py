"""The Surgical Apgar score (Gawande 2007), from three measures of the operation itself.

Low is bad. A slow pulse earns points, unless it is a pathological rhythm, which earns none.
"""

from risk_scores import units
from risk_scores.declaration import Offer, Score
from risk_scores.inputs import Flag
from risk_scores.numbers import Number
from risk_scores.published.common import ADULTS_ONLY, NON_CARDIAC_ONLY
from risk_scores.span import Span
from risk_scores.terms import bands, case, table

BLOOD_LOSS = Number(
    "blood_loss",
    "blood loss",
    "Estimated, for the whole operation. What drains afterwards does not count.",
    units.Units("mL", {"L": 1000, "cc": 1}),
    Span(0, 50_000),
)
LOWEST_MEAN_PRESSURE = Number(
    "lowest_mean_pressure",
    "lowest mean pressure",
    "Arterial, during the operation. The systolic pressure does not count.",
    units.PRESSURE,
    Span(10, 200),
)
LOWEST_HEART_RATE = Number(
    "lowest_heart_rate", "lowest heart rate", "During the operation.", units.BEATS_A_MINUTE, Span(10, 250)
)
BRADYARRHYTHMIA = Flag(
    "bradyarrhythmia",
    "pathological bradyarrhythmia",
    "During the operation, asystole included. Sinus bradycardia does not count.",
)

SURGICAL_APGAR = Score(
    id="surgical-apgar",
    title="Surgical Apgar score",
    version=1,
    citation="Gawande et al., J Am Coll Surg 2007;204:201",
    outcome="major complication or death",
    horizon="within 30 days",
    outcome_column=None,
    population="Adults after non-cardiac surgery, with or without transfusion.",
    terms=(
        table(
            BLOOD_LOSS.label,
            case(3, BLOOD_LOSS <= 100),
            case(2, BLOOD_LOSS > 100, BLOOD_LOSS <= 600),
            case(1, BLOOD_LOSS > 600, BLOOD_LOSS <= 1000),
            case(0, BLOOD_LOSS > 1000),
        ),
        bands(LOWEST_MEAN_PRESSURE, below=0, starting={40: 1, 55: 2, 70: 3}),
        table(
            LOWEST_HEART_RATE.label,
            case(4, BRADYARRHYTHMIA.no, LOWEST_HEART_RATE <= 55),
            case(3, BRADYARRHYTHMIA.no, LOWEST_HEART_RATE > 55, LOWEST_HEART_RATE <= 65),
            case(2, BRADYARRHYTHMIA.no, LOWEST_HEART_RATE > 65, LOWEST_HEART_RATE <= 75),
            case(1, BRADYARRHYTHMIA.no, LOWEST_HEART_RATE > 75, LOWEST_HEART_RATE <= 85),
            case(0, BRADYARRHYTHMIA.no, LOWEST_HEART_RATE > 85),
            case(0, BRADYARRHYTHMIA.yes),
        ),
    ),
    has_points=True,
    low_is_bad=True,
    equation=None,
    remark="In the study, 58.6% of those with 4 points or fewer had the outcome, and 3.6% of those with 9 or 10.",
    offer=Offer(Span(0, 30), "The operation"),
    optional=True,
    exclusions=(ADULTS_ONLY, NON_CARDIAC_ONLY),
    substitutes=(
        "The paper was not seen. The points and the two rates are those on which secondary sources agree; one other "
        "gives 75% at 4 points or fewer. The rule for bradyarrhythmia rests on one source.",
    ),
    judgements=(
        "The bands are printed as whole numbers. A fraction of blood loss or heart rate above an edge, such as 55.5, "
        "is in the band above; a pressure of 69.5 is in the band below.",
        "Cardiac surgery is left out, since pressure and pulse mean something else on bypass.",
    ),
)
