"""Before surgery. The table says where each input comes from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from fhir_mapping.operation import Operation
from fhir_mapping.past_operations import stay_of
from fhir_mapping.rules import demographics, operation_classes
from fhir_mapping.rules.classes import AsaClass, NyhaClass
from fhir_mapping.rules.diagnoses import ActiveWithin, AcuteDiagnosis, Diagnosis, RecentEvent
from fhir_mapping.rules.drugs import Infusion, StandingDrug
from fhir_mapping.rules.measurements import Latest
from fhir_mapping.rules.operation_view import OperationView
from fhir_mapping.rules.presence import AnyOf, Hint, InDoubt, Provided
from fhir_mapping.rules.procedures import EarlierOperation, ThisOperation, Treatment
from fhir_mapping.rules.subgroups import subgroup_of
from fhir_mapping.rules.urgency import EMERGENCY, charted_urgency, emergency_from, ncepod_urgency_from
from fhir_mapping.rules.view import Computed, Objection, Rule, Scene
from fhir_mapping.sources import Source
from fhir_mapping.stages.plan import Plan, some
from risk_scores.appraisal import Appraisal, Stage
from risk_scores.findings import Finding, State
from risk_scores.inputs import Input
from risk_scores.published import cardiac, common, euroscore, euroscore_ii, pospom, rcri, s_mpm, sort

_ASA = AsaClass("asa", days=90)
_URGENCY_SOURCES = (Source.ENCOUNTERS, Source.OBSERVATIONS)


def _urgency(view: OperationView) -> Finding:
    if marked := _ASA.marked_emergency(view):
        return Finding(State.FOUND, EMERGENCY, tuple(marked), note="the ASA class is marked E")
    return charted_urgency(view)


def _emergency(view: OperationView) -> Finding:
    return emergency_from(view.finding(common.URGENCY))


def _ncepod_urgency(view: OperationView) -> Finding:
    return ncepod_urgency_from(view.finding(common.URGENCY))


_KIDNEYS_HAVE_FAILED = Diagnosis("end_stage_renal_disease", long_standing=True)
_INSULIN = StandingDrug("insulin")
_HAEMODIALYSIS = Treatment("haemodialysis_session", days=14)
_VENTILATED = AnyOf(Treatment("invasive_ventilation", days=1, ongoing=True), Diagnosis("ventilator_dependence"))

RULES: Mapping[Input, Rule[OperationView]] = {
    # The patient and the operation
    common.AGE: Computed(demographics.age),
    common.FEMALE: Computed(demographics.female),
    common.URGENCY: Computed(_urgency, _URGENCY_SOURCES, _ASA.value_sets),
    common.EMERGENCY: Computed(_emergency, _URGENCY_SOURCES, _ASA.value_sets),
    s_mpm.PROCEDURE_RISK: Computed(operation_classes.procedure_risk),
    common.CARDIAC_PROCEDURE: Computed(operation_classes.cardiac_procedure),
    s_mpm.LOCAL_ANAESTHESIA: AnyOf(operation_classes.OrderedUnderLocal()),
    pospom.SURGERY_GROUP: Computed(operation_classes.surgery_group),
    cardiac.NOT_HEART_SURGERY: Computed(operation_classes.not_heart_surgery),
    cardiac.THORACIC_AORTA: operation_classes.tagged("thoracic_aorta"),
    rcri.HIGH_RISK_SURGERY: operation_classes.tagged("rcri_high_risk"),
    sort.HIGH_RISK_SPECIALTY: operation_classes.tagged("sort_specialty"),
    sort.COMPLEX_SURGERY: operation_classes.tagged("sort_complex"),
    sort.NEUROSURGERY: Computed(operation_classes.neurosurgery),
    sort.NCEPOD_URGENCY: Computed(_ncepod_urgency, _URGENCY_SOURCES, _ASA.value_sets),
    euroscore.OTHER_THAN_ISOLATED_CABG: Computed(operation_classes.other_than_isolated_cabg),
    euroscore_ii.PROCEDURE_WEIGHT: Computed(operation_classes.procedure_weight),
    # Measurements and judgements
    common.ASA: _ASA,
    common.CREATININE: Latest("creatinine", days=90),
    cardiac.LVEF: Latest("lvef", days=365),
    cardiac.PULMONARY_PRESSURE: Latest("pulmonary_pressure", days=365),
    euroscore_ii.WEIGHT: Latest("weight", days=365),
    euroscore_ii.NYHA: NyhaClass("nyha", days=180),
    # S-MPM's exclusions
    s_mpm.COMA: AnyOf(AcuteDiagnosis("coma", days=7, may_persist=True)),
    s_mpm.VENTILATED_BEFORE_SURGERY: _VENTILATED,
    # POSPOM's comorbidities
    pospom.ISCHAEMIC_HEART_DISEASE: AnyOf(Diagnosis("ischaemic_heart_disease", ever=True)),
    pospom.ARRHYTHMIA: AnyOf(Diagnosis("arrhythmia")),
    common.HEART_FAILURE: AnyOf(Diagnosis("heart_failure", ever=True)),
    pospom.PERIPHERAL_VASCULAR_DISEASE: AnyOf(Diagnosis("peripheral_vascular_disease", ever=True)),
    pospom.DEMENTIA: AnyOf(Diagnosis("dementia", ever=True, long_standing=True)),
    pospom.CEREBROVASCULAR_DISEASE: AnyOf(Diagnosis("cerebrovascular_disease", ever=True)),
    pospom.HEMIPLEGIA: AnyOf(Diagnosis("hemiplegia")),
    pospom.COPD: AnyOf(Diagnosis("copd", ever=True, long_standing=True)),
    pospom.CHRONIC_RESPIRATORY_FAILURE: AnyOf(Diagnosis("chronic_respiratory_failure", long_standing=True)),
    pospom.ALCOHOL_ABUSE: AnyOf(Diagnosis("alcohol_abuse", long_standing=True)),
    pospom.CANCER: AnyOf(Diagnosis("cancer", long_standing=True)),
    pospom.DIABETES: AnyOf(Diagnosis("diabetes", long_standing=True), Hint(_INSULIN)),
    pospom.TRANSPLANTED_ORGAN: AnyOf(
        Diagnosis("transplanted_organ", ever=True, left_by_surgery=True), EarlierOperation("organ_transplant")
    ),
    pospom.CHRONIC_HAEMODIALYSIS: AnyOf(
        Diagnosis("chronic_haemodialysis", long_standing=True),
        Provided(_HAEMODIALYSIS, beside=_KIDNEYS_HAVE_FAILED, otherwise=Objection("is not shown to be chronic")),
    ),
    pospom.CHRONIC_RENAL_FAILURE: AnyOf(Diagnosis("chronic_renal_failure", long_standing=True)),
    # RCRI's and SORT's
    rcri.MYOCARDIAL_ISCHAEMIA: AnyOf(Diagnosis("myocardial_ischaemia", ever=True)),
    rcri.STROKE_OR_TIA: AnyOf(Diagnosis("stroke_or_tia", ever=True)),
    sort.RECENT_CANCER: AnyOf(
        ActiveWithin("cancer", days=1826, long_standing=True),
        InDoubt(Diagnosis("past_cancer", ever=True, long_standing=True), "does not say when it was last active"),
    ),
    # The EuroSCOREs' factors
    cardiac.CHRONIC_PULMONARY_DISEASE: AnyOf(Diagnosis("chronic_pulmonary_disease", long_standing=True)),
    cardiac.EXTRACARDIAC_ARTERIOPATHY: AnyOf(
        Diagnosis("extracardiac_arteriopathy", ever=True), EarlierOperation("arterial"), ThisOperation("arterial")
    ),
    cardiac.PREVIOUS_CARDIAC_SURGERY: AnyOf(
        Diagnosis("previous_cardiac_surgery", ever=True, left_by_surgery=True), EarlierOperation("pericardium_opened")
    ),
    cardiac.ACTIVE_ENDOCARDITIS: AnyOf(AcuteDiagnosis("active_endocarditis", days=90, may_persist=True)),
    cardiac.CRITICAL_PREOPERATIVE_STATE: AnyOf(
        AcuteDiagnosis("critical_state", days=7, ever=True),
        _VENTILATED,
        Treatment("cardiac_massage", days=3, or_this_stay=True),
        Treatment("balloon_pump", days=3, or_this_stay=True),
        Treatment("ecmo", days=3, or_this_stay=True),
        Infusion("inotrope", days=1),
    ),
    cardiac.RECENT_MI: AnyOf(RecentEvent("myocardial_infarction", days=90)),
    euroscore.NEUROLOGICAL_DYSFUNCTION: AnyOf(Diagnosis("neurological_dysfunction")),
    euroscore.UNSTABLE_ANGINA: AnyOf(AcuteDiagnosis("unstable_angina", days=30)),
    euroscore.SEPTAL_RUPTURE: AnyOf(AcuteDiagnosis("septal_rupture", days=90), ThisOperation("septal_rupture")),
    euroscore_ii.ANGINA_AT_REST: AnyOf(AcuteDiagnosis("angina_at_rest", days=90, may_persist=True)),
    euroscore_ii.POOR_MOBILITY: AnyOf(Diagnosis("poor_mobility")),
    euroscore_ii.ASSIST_DEVICE: AnyOf(Diagnosis("assist_device_in_place", left_by_surgery=True)),
    euroscore_ii.ARTERIAL_AMPUTATION: AnyOf(
        Provided(
            AnyOf(Diagnosis("limb_amputation", ever=True, left_by_surgery=True), EarlierOperation("amputation")),
            beside=Diagnosis("peripheral_vascular_disease", ever=True),
            otherwise=Objection("has no recorded cause", in_doubt=True),
        )
    ),
    common.DIABETES_ON_INSULIN: AnyOf(Diagnosis("insulin_treated_diabetes", long_standing=True), _INSULIN),
    euroscore_ii.DIALYSIS: AnyOf(
        Diagnosis("chronic_dialysis", long_standing=True),
        Provided(
            AnyOf(
                _HAEMODIALYSIS, Treatment("peritoneal_dialysis_session", days=14), Treatment("acute_filtration", days=3)
            ),
            beside=_KIDNEYS_HAVE_FAILED,
            otherwise=Objection("is not shown to be established", in_doubt=True),
        ),
    ),
}

PLAN = Plan(Stage.BEFORE_SURGERY, RULES, always=(common.URGENCY, common.ASA))


def view_of(scene: Scene, operation: Operation, past: Sequence[Operation]) -> OperationView:
    return OperationView(scene, RULES, operation, past)


def appraise(view: OperationView, also_read: Iterable[Source] = (), others: Sequence[Operation] = ()) -> Appraisal:
    """`also_read` are the sources that told of the operation, and `others` are planned beside it."""
    return PLAN.appraise(view, subgroup=subgroup_of(view.operation), also_read=also_read, notes=_notes(view, others))


def _notes(view: OperationView, others: Sequence[Operation]) -> Iterator[str]:
    if others:
        named = some(f"{one.label} on {one.when.text[:10]}" if one.when else one.label for one in others)
        yield f"Also planned, and not scored here: {named}. Check which operation is meant."
    stays = (stay_of(one, view.stays) for one in view.earlier_operations[-3:] if not one.gives_way)
    if view.stay and any(stay and stay.encounter is view.stay.encounter for stay in stays):
        yield "This is not the first operation of the stay, and the scores were fitted on first operations."
