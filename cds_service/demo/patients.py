"""The demo's patients. All are made up."""

from datetime import datetime

from cds_service.demo.charting import SamplePatient


def sample_patients(now: datetime) -> list[SamplePatient]:
    return [make(now) for make in (_elective, _emergency, _cardiac, _intensive_care, _day_five, _unreadable)]


def _elective(now: datetime) -> SamplePatient:
    story = "Gallstones, heart failure and diabetes. Nobody has given her an ASA class yet."
    hint = "Open the app from the card, enter ASA class III, and the ranges of S-MPM and SORT become figures."
    her = SamplePatient("elective", "Ada Example", "female", 74, "Elective surgery", story, hint, now)
    her.diagnosis("235919008", "Gallstones", her.ago(21))
    her.diagnosis("88805009", "Chronic congestive heart failure", her.ago(800))
    her.diagnosis("44054006", "Type 2 diabetes mellitus", her.ago(3300))
    her.diagnosis("38341003", "Hypertension", her.ago(4100))
    her.takes("Bisoprolol 5 mg daily", "Ramipril 5 mg daily", "Metformin 500 mg twice daily")
    her.results(her.on(-12, 9), {"Creatinine": 1.1, "Haemoglobin": 12.4, "Weight": 78})
    her.order("45595009", "Laparoscopic cholecystectomy", her.on(14, 8))
    return her


def _emergency(now: datetime) -> SamplePatient:
    story = "Came in three hours ago with perforated diverticulitis. He has COPD and atrial fibrillation."
    hint = "The card warns, and suggests a referral. Accept the suggestion, or dismiss the card with a reason."
    him = SamplePatient("emergency", "Ben Sample", "male", 81, "Emergency surgery", story, hint, now)
    him.diagnosis("13645005", "Chronic obstructive lung disease", him.ago(2900))
    him.diagnosis("49436004", "Atrial fibrillation", him.ago(1300))
    him.diagnosis("433144002", "Chronic kidney disease stage 3", him.ago(950))
    him.takes("Apixaban 2.5 mg twice daily", "Tiotropium inhaler daily")
    him.admitted(him.ago(hours=3), as_emergency=True)
    him.diagnosis("430347001", "Diverticulitis of sigmoid colon, perforated", him.ago(hours=2))
    him.results(him.ago(hours=2.5), {"Creatinine": 1.9, "White cells": 18.2, "Heart rate": 112})
    him.results(him.ago(hours=0.5), {"ASA class": "IV E"})
    him.order("16564004", "Hartmann's procedure", him.ago(hours=-1), "stat")
    return him


def _cardiac(now: datetime) -> SamplePatient:
    story = "Severe aortic stenosis, with a full work-up. She takes insulin, and her ventricle is moderately impaired."
    hint = "EuroSCORE II is read from the chart. Open the app to see where each input came from, and try a what-if."
    her = SamplePatient("cardiac", "Cleo Specimen", "female", 77, "Cardiac surgery", story, hint, now)
    her.diagnosis("60573004", "Aortic valve stenosis", her.ago(700))
    her.diagnosis("44054006", "Type 2 diabetes mellitus", her.ago(5200))
    her.diagnosis("400047006", "Peripheral vascular disease", her.ago(1500))
    her.takes("Insulin glargine 24 units at night", "Atorvastatin 40 mg daily", "Aspirin 75 mg daily")
    her.results(her.on(-30, 11), {"Ejection fraction": 45, "Pulmonary systolic pressure": 42})
    her.results(her.on(-6, 10), {"Creatinine": 1.2, "Weight": 68, "NYHA class": "III", "ASA class": "IV"})
    her.order("26212005", "Aortic valve replacement", her.on(21, 8))
    return her


def _intensive_care(now: datetime) -> SamplePatient:
    story = "In the ICU for five hours with septic shock, after an emergency colectomy. He is sedated and ventilated."
    hint = "SAPS 3 is frozen at admission. His coma score of 3 was taken under sedation, so it is set aside."
    him = SamplePatient("icu", "Dev Testcase", "male", 68, "Intensive care", story, hint, now)
    him.diagnosis("38341003", "Hypertension", him.ago(3600))
    him.admitted(him.ago(hours=14), as_emergency=True)
    him.results(him.ago(hours=13), {"Glasgow Coma Scale": 15})
    him.diagnosis("76571007", "Septic shock", him.ago(hours=10))
    him.infusion("Norepinephrine", him.ago(hours=9))
    him.operation("84604002", "Sigmoid colectomy", him.ago(hours=8), 2.75, "stat")
    him.ventilated(him.ago(hours=8))
    him.infusion("Propofol", him.ago(hours=5.5))
    him.moved_to_icu(him.ago(hours=5))
    signs = {"Heart rate": 124, "Systolic pressure": 86, "Temperature": 38.6, "Glasgow Coma Scale": 3}
    blood = {"Creatinine": 2.1, "Bilirubin": 1.4, "White cells": 19.5, "Platelets": 132}
    him.results(him.ago(hours=4.75), {**signs, **blood, "Arterial pH": 7.28, "PaO2": 92, "FiO2": 50})
    return him


def _day_five(now: datetime) -> SamplePatient:
    story = "Five days after a gastrectomy for cancer, in which she had three units of red cells."
    hint = "Today's blood count is back, but her albumin was not measured, so the card offers to order it."
    her = SamplePatient("day-5", "Edith Placeholder", "female", 71, "Day 5 after surgery", story, hint, now)
    her.diagnosis("363349007", "Malignant tumour of stomach", her.ago(70))
    her.results(her.on(-12, 9), {"Creatinine": 0.8, "Albumin": 3.4, "Platelets": 240, "Haemoglobin": 10.1})
    her.admitted(her.on(-6, 15), as_emergency=False)
    her.results(her.on(-6, 17), {"ASA class": "III"})
    her.operation("26452005", "Total gastrectomy", her.on(-5, 8), 5, "routine")
    for hour in (10, 11, 12):
        her.transfusion(her.on(-5, hour))
    her.results(her.on(-4, 6), {"Creatinine": 1.0})
    her.results(her.on(-3, 6), {"Creatinine": 1.5})
    this_morning = min(her.on(0, 6), her.ago())
    count = {"Neutrophils": 9.8, "Lymphocytes": 0.7, "Platelets": 165, "Mean platelet volume": 10.9}
    her.results(this_morning, {"Creatinine": 1.2, **count})
    return her


def _unreadable(now: datetime) -> SamplePatient:
    story = "Listed for a hip replacement. The EHR fails whenever it is asked for his diagnoses."
    hint = "A failed query is not read as good health: the card says what was not read, and gives no figure from it."
    failing = frozenset({"Condition"})
    him = SamplePatient("unreadable", "Frank Mockup", "male", 79, "A chart that fails", story, hint, now, failing)
    him.takes("Furosemide 40 mg daily", "Bisoprolol 2.5 mg daily")
    him.results(him.on(-9, 10), {"Creatinine": 1.4, "Haemoglobin": 12.9})
    him.order("52734007", "Total hip replacement", him.on(28, 8))
    return him
