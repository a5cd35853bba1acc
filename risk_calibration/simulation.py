"""A made-up registry of heart surgery, whose truth is known. No figure in it is any hospital's."""

import numpy as np
import polars as pl

from risk_calibration.solver import Floats, expit
from risk_calibration.tables import score_rows
from risk_scores.design import design_of
from risk_scores.local import Subgroup
from risk_scores.published.euroscore import EUROSCORE_LOGISTIC

YEARS = range(2019, 2025)
CENTRES = tuple("ABCDEFGHIJKLMNOP")
OUTLIER = "A"
OUTLIER_EFFECT = 0.6
FIRST_SHIFT = -0.9
YEARLY_DRIFT = -0.06
CHANGED_FACTORS = {"emergency": 0.35, "critical_preoperative_state": 0.25, "recent_mi": -0.3, "thoracic_aorta": -0.4}
"""Each is added to the published coefficient."""

TRUTH = (
    f"Deaths follow the logistic EuroSCORE with {len(CHANGED_FACTORS)} factors reweighted and the log-odds lowered by "
    f"{-FIRST_SHIFT} in {YEARS[0]}, and by {-YEARLY_DRIFT} more each year to {YEARS[-1]}. Centre {OUTLIER} is the one "
    f"true outlier of {len(CENTRES)}, at +{OUTLIER_EFFECT}."
)

_SHARES = {Subgroup.CABG: 0.54, Subgroup.AVR: 0.10, Subgroup.AVR_CABG: 0.08, Subgroup.OTHER: 0.28}
_MEAN_AGES = (66, 70, 74, 63)
_PREVALENCES = {  # in the order of the subgroups
    "female": (0.21, 0.46, 0.33, 0.38),
    "chronic_pulmonary_disease": (0.10, 0.13, 0.15, 0.11),
    "extracardiac_arteriopathy": (0.13, 0.07, 0.16, 0.09),
    "neurological_dysfunction": (0.03, 0.03, 0.04, 0.04),
    "previous_cardiac_surgery": (0.03, 0.07, 0.04, 0.15),
    "creatinine_over_200": (0.015, 0.015, 0.025, 0.03),
    "active_endocarditis": (0, 0.03, 0.005, 0.04),
    "critical_preoperative_state": (0.04, 0.015, 0.02, 0.08),
    "unstable_angina": (0.09, 0.003, 0.03, 0.02),
    "lvef_30_50": (0.19, 0.13, 0.20, 0.20),
    "lvef_under_30": (0.035, 0.03, 0.05, 0.07),
    "recent_mi": (0.20, 0.005, 0.06, 0.06),
    "pulmonary_hypertension": (0.005, 0.025, 0.025, 0.07),
    "emergency": (0.05, 0.01, 0.015, 0.11),
    "other_than_isolated_cabg": (0, 1, 1, 1),
    "thoracic_aorta": (0, 0, 0, 0.19),
    "septal_rupture": (0, 0, 0, 0.007),
}


def simulate_registry(rows: int = 96_000, *, seed: int = 0) -> pl.DataFrame:
    """The logistic EuroSCORE's factors, ready-made, beside `year`, `centre`, `subgroup` and `died`. See `TRUTH`."""
    random = np.random.default_rng(seed)
    year = np.sort(random.integers(len(YEARS), size=rows))
    sizes = np.linspace(1.5, 0.5, len(CENTRES))
    centre = random.choice(len(CENTRES), rows, p=sizes / sizes.sum())
    subgroup = random.choice(len(_SHARES), rows, p=list(_SHARES.values()))
    # Some centres take sicker patients, which a fair comparison must not hold against them.
    sickness = random.normal(0, 0.5, rows) + random.normal(0, 0.15, len(CENTRES))[centre]
    age = np.take(_MEAN_AGES, subgroup) + 3 * sickness + random.normal(0, 9.5, rows)
    factors = {
        name: random.random(rows) < _raised(np.take(own, subgroup), sickness) for name, own in _PREVALENCES.items()
    }
    factors["lvef_30_50"] &= ~factors["lvef_under_30"]
    patients = pl.DataFrame({"age": age.clip(18, 95), **factors}).cast(pl.Int8)

    log_odds = design_of(EUROSCORE_LOGISTIC).intercept + score_rows(EUROSCORE_LOGISTIC, patients).low
    log_odds += sum(change * factors[name] for name, change in CHANGED_FACTORS.items())
    log_odds += FIRST_SHIFT + YEARLY_DRIFT * year + OUTLIER_EFFECT * (centre == CENTRES.index(OUTLIER))
    return pl.select(
        patient=pl.format("simulated-{}", pl.int_range(1, rows + 1)),
        year=pl.Series(YEARS).gather(year),
        centre=pl.Series(CENTRES).gather(centre),
        subgroup=pl.Series([each.value for each in _SHARES]).gather(subgroup),
        died=pl.Series(random.random(rows) < expit(log_odds)).cast(pl.Int8),
    ).hstack(patients)


def _raised(share: Floats, log_odds: Floats) -> Floats:
    """A share of 0 or 1 stays so."""
    weight = share * np.exp(log_odds)
    raised: Floats = weight / (weight + (1 - share))
    return raised
