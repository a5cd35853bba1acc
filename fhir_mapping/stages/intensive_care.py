"""At ICU admission. The table says where each input of SAPS 3 comes from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from fhir_mapping.icu_stays import Spell
from fhir_mapping.operation import Operation
from fhir_mapping.rules import admission, coma_scale, demographics
from fhir_mapping.rules.diagnoses import AcuteDiagnosis, Diagnosis, RecentEvent
from fhir_mapping.rules.drugs import StandingDrug
from fhir_mapping.rules.icu_signs import CaughtInHospital, ObservedNyhaIV, VasoactiveDrugs
from fhir_mapping.rules.icu_view import NEARBY, IcuView
from fhir_mapping.rules.oxygenation import Oxygenation
from fhir_mapping.rules.physiology import HighestTemperature, Worst
from fhir_mapping.rules.presence import AnyOf, Provided
from fhir_mapping.rules.procedures import Treatment
from fhir_mapping.rules.view import Computed, Objection, Rule, Scene
from fhir_mapping.sources import Source
from fhir_mapping.stages.plan import Plan
from fhir_mapping.times import DAY, AsOf, Between
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.inputs import Input
from risk_scores.published import common, saps3

_CIRCUMSTANCES = (Source.ENCOUNTERS, Source.PROCEDURES, Source.ORDERS)
_SIX_MONTHS = 183
_OXYGENATION = Oxygenation()


def _reason(value_set: str) -> AnyOf[IcuView]:
    """Named by the ICU's Encounter, or new in the day before it."""
    return AnyOf(AcuteDiagnosis(value_set, days=1 + 1 / 24, or_this_stay=False))


def _infection(value_set: str) -> AcuteDiagnosis:
    return AcuteDiagnosis(value_set, days=14, or_this_stay=False)


RULES: Mapping[Input, Rule[IcuView]] = {
    common.FEMALE: Computed(demographics.female),  # for a derived score
    # Box I
    common.AGE: Computed(demographics.age),
    saps3.CANCER_THERAPY: AnyOf[IcuView](
        RecentEvent("cancer_therapy", days=_SIX_MONTHS, long_standing=True),
        Treatment("cancer_therapy", days=_SIX_MONTHS),
        StandingDrug("immunosuppressant"),
    ),
    saps3.HEART_FAILURE_NYHA_IV: AnyOf[IcuView](Diagnosis("nyha_4"), ObservedNyhaIV()),
    saps3.HAEMATOLOGICAL_CANCER: AnyOf(Diagnosis("haematological_cancer", long_standing=True)),
    saps3.CIRRHOSIS: AnyOf(Diagnosis("cirrhosis", long_standing=True)),
    saps3.AIDS: AnyOf(Diagnosis("aids", ever=True, long_standing=True)),
    saps3.METASTATIC_CANCER: AnyOf(Diagnosis("metastatic_cancer", long_standing=True)),
    saps3.DAYS_BEFORE_ICU: Computed(admission.days_before_icu, (Source.ENCOUNTERS,)),
    saps3.CAME_FROM: Computed(admission.came_from, _CIRCUMSTANCES),
    saps3.VASOACTIVE_DRUGS: AnyOf(VasoactiveDrugs()),
    # Box II
    saps3.UNPLANNED: Computed(admission.unplanned, _CIRCUMSTANCES),
    saps3.SURGICAL_STATUS: Computed(admission.surgical_status, _CIRCUMSTANCES),
    saps3.SURGERY_SITE: Computed(admission.surgery_site, _CIRCUMSTANCES),
    saps3.NOSOCOMIAL_INFECTION: AnyOf[IcuView](
        CaughtInHospital(_infection("acute_infection")),
        Provided(
            _infection("nosocomial_infection"),
            beside=_infection("acute_infection"),
            otherwise=Objection("is not shown to be an infection"),
        ),
    ),
    saps3.RESPIRATORY_INFECTION: AnyOf(_infection("respiratory_infection")),
    **{
        reason: _reason(reason.name)
        for reason in (
            saps3.RHYTHM_DISTURBANCE,
            saps3.SEIZURES,
            saps3.HYPOVOLAEMIC_SHOCK,
            saps3.SEPTIC_SHOCK,
            saps3.OTHER_SHOCK,
            saps3.DISTURBED_CONSCIOUSNESS,
            saps3.FOCAL_DEFICIT,
            saps3.INTRACRANIAL_MASS_EFFECT,
            saps3.ACUTE_ABDOMEN,
            saps3.SEVERE_PANCREATITIS,
            saps3.LIVER_FAILURE,
        )
    },
    # Box III
    saps3.GCS: Computed(coma_scale.coma_scale, coma_scale.SOURCES, coma_scale.VALUE_SETS),
    saps3.BILIRUBIN: Worst("highest", "bilirubin"),
    saps3.TEMPERATURE: HighestTemperature(),
    common.CREATININE: Worst("highest", "creatinine"),
    saps3.HEART_RATE: Worst("highest", "heart_rate"),
    saps3.LEUKOCYTES: Worst("highest", "leukocytes"),
    saps3.PH: Worst("lowest", "ph"),
    common.PLATELETS: Worst("lowest", "platelets"),
    saps3.SYSTOLIC_PRESSURE: Worst("lowest", "systolic_pressure", panel="blood_pressure_panel"),
    saps3.VENTILATED: _OXYGENATION,
    saps3.PAO2: _OXYGENATION,
    saps3.FIO2: _OXYGENATION,
}

PLAN = Plan(Stage.INTENSIVE_CARE, RULES)


def view_of(scene: Scene, icu: Spell, stays: Sequence[Spell], past: Sequence[Operation]) -> IcuView:
    return IcuView(scene, RULES, icu, stays, past)


def observed_between(icu: Spell) -> Between:
    return Between(icu.began.start - NEARBY, icu.began.start + NEARBY / 4)


def a_day_later(scene: Scene, icu: Spell) -> Scene:
    """For a look back on a whole chart. Results are issued late, so the first hour is seen from a day on."""
    return scene._replace(now=AsOf.replaying(icu.began.start + DAY))


def appraise(view: IcuView, also_read: Iterable[Source] = ()) -> Appraisal:
    appraisal = PLAN.appraise(view, also_read=also_read)
    return replace(appraisal, provisional=view.is_open)
