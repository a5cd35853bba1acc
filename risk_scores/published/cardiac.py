"""Inputs that both generations of EuroSCORE define alike."""

from risk_scores import units
from risk_scores.declaration import Provision
from risk_scores.inputs import Flag
from risk_scores.numbers import Number
from risk_scores.span import Span

CHRONIC_PULMONARY_DISEASE = Flag(
    "chronic_pulmonary_disease", "chronic lung disease", "On long-term bronchodilators or steroids for it."
)
EXTRACARDIAC_ARTERIOPATHY = Flag(
    "extracardiac_arteriopathy",
    "extracardiac arteriopathy",
    "Claudication; carotid occlusion or stenosis over 50%; or a past or planned procedure on the abdominal "
    "aorta, limb arteries or carotids. Venous disease does not count.",
)
PREVIOUS_CARDIAC_SURGERY = Flag(
    "previous_cardiac_surgery",
    "previous cardiac surgery",
    "An earlier operation that opened the pericardium. Stents, catheter valves and pacemakers do not count.",
)
ACTIVE_ENDOCARDITIS = Flag(
    "active_endocarditis", "active endocarditis", "Still on antibiotics for it at the time of surgery."
)
CRITICAL_PREOPERATIVE_STATE = Flag(
    "critical_preoperative_state",
    "critical preoperative state",
    "In this admission: ventricular tachycardia or fibrillation, aborted sudden death, cardiac massage, "
    "ventilation before the anaesthetic room, inotropes, a balloon pump, or urine under 10 mL/h. "
    "We also count ECMO, which the papers do not name.",
)
RECENT_MI = Flag("recent_mi", "recent infarction", "Myocardial infarction within 90 days of the operation.")
THORACIC_AORTA = Flag(
    "thoracic_aorta",
    "surgery on the thoracic aorta",
    "On the ascending aorta, the arch or the descending aorta.",
)
LVEF = Number("lvef", "LVEF", "Left ventricular ejection fraction.", units.PERCENT, Span(3, 95))
PULMONARY_PRESSURE = Number(
    "pulmonary_pressure",
    "pulmonary artery pressure",
    "Systolic, by catheter or echocardiography. The mean pressure does not count.",
    units.PRESSURE,
    Span(5, 200),
)
NOT_HEART_SURGERY = Flag(
    "not_heart_surgery",
    "not heart surgery",
    "The operation is not known to be surgery on the heart or the thoracic aorta. A catheter procedure is not.",
)

HEART_SURGERY_ONLY = Provision(NOT_HEART_SURGERY.yes, "the operation is not known to be heart surgery")

CHART_SUBSTITUTE = (
    "Charts seldom hold the definitions' details, so diagnoses stand in for them: COPD for treated lung "
    "disease, and unstable angina for angina at rest. The lists are model-labelled."
)
