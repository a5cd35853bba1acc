"""Chae's two scores for death after surgery with transfusion (Chae 2022).

The paper's equation from points to probability was not available, so they give points alone. The points for
platelets do not fall steadily, as printed: the least lie in the middle. The unit of NMLPR may be misprinted.
"""

from dataclasses import replace

from risk_scores import units
from risk_scores.declaration import Offer, Provision, Score
from risk_scores.inputs import Flag
from risk_scores.numbers import Derived, Number
from risk_scores.published.common import ADULTS_ONLY, ASA, NON_CARDIAC_ONLY, PLATELETS
from risk_scores.span import Span
from risk_scores.terms import Table, bands, case, table

BRAIN_SURGERY = Flag("brain_surgery", "brain surgery", "The operation was on the brain.", absent_unless_charted=False)
RED_CELL_UNITS = Number(
    "red_cell_units",
    "red cells given",
    "Packs given during the operation. Those only ordered, or given before or after it, do not count.",
    units.PACKS,
    Span(0, 200),
    whole=True,
)
ALBUMIN = Number(
    "albumin",
    "albumin",
    "In serum: the latest in the two months before surgery.",
    units.ALBUMIN_CONCENTRATION,
    Span(0.5, 7),
)
ALBUMIN_DAY5 = replace(ALBUMIN, name="albumin_day5", label="day-5 albumin", definition="In serum, on day 5.")
ACUTE_KIDNEY_INJURY = Flag(
    "acute_kidney_injury",
    "acute kidney injury",
    "Creatinine up by 50% within 7 days, or by 0.3 mg/dL within 2 days. Its absence is not known before day 7 ends.",
    absent_unless_charted=False,
)

_IN_THE_SAMPLE = "In the one blood count of day 5 from which NMLPR is worked out."
NEUTROPHILS_DAY5 = Number("neutrophils_day5", "day-5 neutrophils", _IN_THE_SAMPLE, units.CELL_COUNT, Span(0, 200))
LYMPHOCYTES_DAY5 = Number("lymphocytes_day5", "day-5 lymphocytes", _IN_THE_SAMPLE, units.CELL_COUNT, Span(0.01, 500))
PLATELETS_DAY5 = replace(PLATELETS, name="platelets_day5", label="day-5 platelets", definition=_IN_THE_SAMPLE)
MPV_DAY5 = Number("mpv_day5", "day-5 mean platelet volume", _IN_THE_SAMPLE, units.FEMTOLITRES, Span(4, 20))
NMLPR_SCALE = Number(
    "nmlpr_scale",
    "the scale of NMLPR",
    "100 as the paper prints it, or 1000 if that is a misprint. A site sets it.",
    units.PURE_NUMBER,
    Span(100, 1000),
)


def _nmlpr(
    *, neutrophils_day5: float, mpv_day5: float, lymphocytes_day5: float, platelets_day5: float, nmlpr_scale: float
) -> float:
    return nmlpr_scale * neutrophils_day5 * mpv_day5 / (lymphocytes_day5 * platelets_day5)


NMLPR = Derived(
    "nmlpr",
    "day-5 NMLPR",
    "Neutrophils times mean platelet volume, over lymphocytes times platelets, times the scale. One that is given "
    "directly is in the paper's own unit.",
    units.PURE_NUMBER,
    Span(0, 1_000_000),
    formula=_nmlpr,
    rises_with=(NEUTROPHILS_DAY5, MPV_DAY5, NMLPR_SCALE),
    falls_with=(LYMPHOCYTES_DAY5, PLATELETS_DAY5),
)


def _either_way(flag: Flag, *, no: int, yes: int) -> Table:
    return table(flag.label, case(no, flag.no), case(yes, flag.yes, name=flag.name))


CHAE_1WEEK = Score(
    id="chae-1week",
    title="Chae 1-week score",
    version=1,
    citation="Chae et al., Clin Transl Sci 2022;15:2230",
    outcome="death",
    horizon="within 7 days of surgery",
    outcome_column="died_7d",
    population="21,510 patients given red cells during non-cardiac surgery at one Korean hospital, 2005-20.",
    performance="AUROC 84.58% and AUPR 9.31%.",
    terms=(
        _either_way(BRAIN_SURGERY, no=-4, yes=13),
        bands(RED_CELL_UNITS, below=-9, starting={2: -1, 4: 1, 10: 14}),
        bands(PLATELETS, below=13, starting={120: 0, 200: -16, 220: -3}),
        bands(ALBUMIN, below=11, starting={3.1: 0, 3.7: -4, 4.6: -11}),
        table(ASA.label, case(-5, ASA <= 2), case(5, ASA >= 3)),
    ),
    has_points=True,
    equation=None,
    offer=Offer(Span(0, 7), "First week", "Chae score for death within 7 days"),
    exclusions=(
        ADULTS_ONLY,
        NON_CARDIAC_ONLY,
        Provision(RED_CELL_UNITS < 1, "no red cells were given during the operation", essential=True),
        Provision(ASA >= 5, "the patient is ASA V or VI"),
    ),
    substitutes=("The paper's equation was not available, so there is no probability.",),
    judgements=(
        "Each band takes in its lower edge and leaves out its upper one.",
        "Platelets and albumin are the latest in the two months before surgery.",
    ),
)

CHAE_1MONTH = replace(
    CHAE_1WEEK,
    id="chae-1month",
    title="Chae 1-month score",
    horizon="between 1 week and 1 month, if alive at 1 week",
    outcome_column="died_30d",
    if_alive_at_one_week=True,
    population="The 21,374 patients of the 1-week score's cohort who were alive at one week.",
    performance="AUROC 90.66% and AUPR 25.91%.",
    terms=(
        bands(NMLPR, below=-22, starting={100: -8, 300: 4, 1000: 19}),
        bands(ALBUMIN, below=8, starting={3.1: 2, 3.8: 0, 4.1: -7}),
        bands(ALBUMIN_DAY5, below=6, starting={2.7: 1, 3.0: -2, 3.3: -5}),
        _either_way(ACUTE_KIDNEY_INJURY, no=-2, yes=8),
    ),
    offer=Offer(Span(5, 30), "Day 5", "Chae score for death between 1 week and 1 month", provisional_through_day=7),
    judgements=(
        "Each band takes in its lower edge and leaves out its upper one. The albumin cuts are those of the paper's "
        "table, where its discussion differs.",
        "In the printed unit, NMLPR's top bands would hold almost nobody; with a factor of 1000 in place of 100 they "
        "fill evenly. Nothing published settles it, and the readings differ by up to 27 points. So the scale is "
        "unknown until a site sets it, and the low end of the range is the paper as printed.",
    ),
)
