"""POSPOM, the Preoperative Score to Predict Postoperative Mortality (Le Manach 2016).

It covers any operation, cardiac ones too, and has no input for urgency. The paper's prose gives 30 points as
both 7.40% and 5.65%; only the first fits its table.
"""

import math

from risk_scores.declaration import Band, Quote, Score
from risk_scores.equations import Logistic
from risk_scores.inputs import Choice, Flag
from risk_scores.published.common import ADULTS_ONLY, AGE, HEART_FAILURE
from risk_scores.terms import bands, levels, present

ISCHAEMIC_HEART_DISEASE = Flag(
    "ischaemic_heart_disease", "ischaemic heart disease", "Angina, coronary disease or any past infarction."
)
ARRHYTHMIA = Flag("arrhythmia", "arrhythmia or heart block", "Any arrhythmia or heart block, or a pacemaker.")
PERIPHERAL_VASCULAR_DISEASE = Flag(
    "peripheral_vascular_disease",
    "peripheral vascular disease",
    "Disease of the aorta or the peripheral arteries. Venous thrombosis does not count.",
)
DEMENTIA = Flag("dementia", "dementia", "Of any cause. Delirium and mild cognitive impairment do not count.")
CEREBROVASCULAR_DISEASE = Flag(
    "cerebrovascular_disease", "cerebrovascular disease", "Including any past stroke or transient attack."
)
HEMIPLEGIA = Flag("hemiplegia", "hemiplegia", "Hemiplegia or paraplegia.")
COPD = Flag("copd", "COPD", "Chronic obstructive pulmonary disease or emphysema. Asthma does not count.")
CHRONIC_RESPIRATORY_FAILURE = Flag(
    "chronic_respiratory_failure", "chronic respiratory failure", "Acute failure alone does not count."
)
ALCOHOL_ABUSE = Flag("alcohol_abuse", "chronic alcohol abuse", "Abuse, dependence, or organ damage from it.")
CANCER = Flag(
    "cancer",
    "cancer",
    "Active malignancy. A history of cancer, disease in situ and non-melanoma skin cancer do not count.",
)
DIABETES = Flag(
    "diabetes", "diabetes", "Diabetes mellitus. Gestational diabetes, prediabetes and insipidus do not count."
)
TRANSPLANTED_ORGAN = Flag(
    "transplanted_organ", "transplanted organ", "Transplanted before this operation. Tissue does not count."
)
CHRONIC_HAEMODIALYSIS = Flag(
    "chronic_haemodialysis", "chronic haemodialysis", "Acute filtration and peritoneal dialysis do not count."
)
CHRONIC_RENAL_FAILURE = Flag(
    "chronic_renal_failure", "chronic renal failure", "Chronic kidney disease. Acute injury does not count."
)

_COMORBIDITY_POINTS = {
    ISCHAEMIC_HEART_DISEASE: 1,
    ARRHYTHMIA: 1,
    HEART_FAILURE: 4,
    PERIPHERAL_VASCULAR_DISEASE: 1,
    DEMENTIA: 2,
    CEREBROVASCULAR_DISEASE: 1,
    HEMIPLEGIA: 4,
    COPD: 1,
    CHRONIC_RESPIRATORY_FAILURE: 3,
    ALCOHOL_ABUSE: 4,
    CANCER: 4,
    DIABETES: 1,
    TRANSPLANTED_ORGAN: 2,
    CHRONIC_HAEMODIALYSIS: 1,
    CHRONIC_RENAL_FAILURE: 2,
}

_SURGERY_POINTS = {
    "endoscopic_digestive": 0,
    "ophthalmologic": 0,
    "gynaecologic": 6,
    "other_orthopaedic": 6,
    "interventional_cardiorhythmology": 8,
    "ear_nose_throat": 9,
    "arthroplasty_spine": 9,
    "minor_urologic": 9,
    "plastic": 9,
    "minor_hepatic": 12,
    "major_urologic": 12,
    "other_surgery": 12,
    "minor_gastrointestinal": 13,
    "renal_transplant": 13,
    "minor_vascular": 13,
    "orthopaedic_trauma": 14,
    "major_hepatic": 15,
    "neurosurgery": 15,
    "thoracic": 15,
    "major_gastrointestinal": 16,
    "major_vascular": 16,
    "cardiac": 17,
    "interventional_neuroradiology": 17,
    "multiple_trauma": 22,
    "transplant": 22,
}

SURGERY_GROUP = Choice(
    "surgery_group",
    "POSPOM group",
    "The group of the stay's first operation. Endovascular procedures are minor vascular.",
    tuple(_SURGERY_POINTS),
)

POSPOM = Score(
    id="pospom",
    title="POSPOM",
    version=1,
    citation="Le Manach et al., Anesthesiology 2016;124:570",
    outcome="death",
    horizon="in hospital",
    outcome_column="died_in_hospital",
    population="Any procedure with an anaesthetist: 5,507,834 adults, all of France, 2010. 0.47% died in the "
    "derivation half and 0.54% in the validation half.",
    performance="C statistic 0.944 and 0.929 in the two halves; slightly low between 1 and 10%.",
    terms=(
        # One point for each five years: 21-25 is 1, 26-30 is 2, and so on to 16 from 96.
        bands(AGE, below=0, starting={16 + 5 * points: points for points in range(1, 17)}),
        *(present(comorbidity, points) for comorbidity, points in _COMORBIDITY_POINTS.items()),
        levels(SURGERY_GROUP, _SURGERY_POINTS),
    ),
    has_points=True,
    equation=Logistic(intercept=-11.599988, slope=0.3024558),
    bands=(Band(31, math.inf, quote=Quote(0.07, "more than")),),
    exclusions=(ADULTS_ONLY,),
    substitutes=(
        "The paper's ICD-10 lists were not available. Ours start from Quan's 2005 lists and are model-labelled.",
        "What each surgery group holds was not available. Our table of operations is model-labelled.",
        "The equation is fitted to a third party's copy of the paper's table of 50 totals, and gives each to "
        "three decimals. The paper's text confirms 25 and 30 points.",
        "The points of twelve groups rest on that same copy alone: other orthopaedic, arthroplasty and spine, "
        "minor and major urologic, plastic, other surgery, renal transplant, minor and major vascular, "
        "orthopaedic trauma, thoracic, and transplant.",
    ),
    judgements=(
        'High totals probably overstate the risk, so above 30 points people are told "more than 7%". '
        "`risk` stays the equation's.",
        "No source has one comorbidity exclude another, so dialysis adds to renal failure, and hemiplegia to stroke.",
    ),
)
