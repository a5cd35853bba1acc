"""Made-up tables whose truth is known, for deriving scores. The weights are typed from the papers, not imported."""

import numpy as np
import polars as pl

PLANTED = {"age", "albumin", "asa", "emergency", "marker"}

S_MPM_ASA = {"I": 0, "II": 2.009, "III": 3.828, "IV": 5.063, "V": 6.367}
S_MPM_CLASSES = {"low": 0, "intermediate": 1.251, "high": 2.066}
S_MPM_EMERGENCY, S_MPM_INTERCEPT = 0.934, -9.2

POSPOM_POINT, POSPOM_INTERCEPT = 0.3024558, -11.6
POSPOM_DISEASES = {
    "ischaemic_heart_disease": 1, "arrhythmia": 1, "heart_failure": 4, "peripheral_vascular_disease": 1, "dementia": 2,
    "cerebrovascular_disease": 1, "hemiplegia": 4, "copd": 1, "chronic_respiratory_failure": 3, "alcohol_abuse": 4,
    "cancer": 4, "diabetes": 1, "transplanted_organ": 2, "chronic_haemodialysis": 1, "chronic_renal_failure": 2,
}  # fmt: skip
POSPOM_GROUPS = {
    "endoscopic_digestive": 0, "ophthalmologic": 0, "gynaecologic": 6, "other_orthopaedic": 6,
    "interventional_cardiorhythmology": 8, "ear_nose_throat": 9, "arthroplasty_spine": 9, "minor_urologic": 9,
    "plastic": 9, "minor_hepatic": 12, "major_urologic": 12, "other_surgery": 12, "minor_gastrointestinal": 13,
    "renal_transplant": 13, "minor_vascular": 13, "orthopaedic_trauma": 14, "major_hepatic": 15, "neurosurgery": 15,
    "thoracic": 15, "major_gastrointestinal": 16, "major_vascular": 16, "cardiac": 17,
    "interventional_neuroradiology": 17, "multiple_trauma": 22, "transplant": 22,
}  # fmt: skip


def deaths(random, log_odds):
    return (random.logistic(size=len(log_odds)) < log_odds).astype(np.int8)


def with_gaps(table, share, seed, columns):
    random = np.random.default_rng(seed)
    return table.with_columns(pl.when(pl.Series(random.random(len(table)) >= share)).then(name) for name in columns)


def planted(rows, noise, seed):
    """Five factors, each with over a tenth of the signal. `marker` is bad at both ends, so no straight line finds it.

    The noise is of every kind, and one column of it goes with age without adding anything.
    """
    random = np.random.default_rng(seed)
    age, albumin = random.normal(62, 14, rows).clip(18, 99).round(), random.normal(3.8, 0.55, rows).clip(1.5, 5.5)
    asa, emergency = random.choice(4, rows, p=[0.15, 0.4, 0.33, 0.12]), random.random(rows) < 0.2
    marker = random.normal(size=rows)
    log_odds = -5.2 + 0.055 * (age - 62) - 1.3 * (albumin - 3.8) + 0.8 * asa + 1.6 * emergency
    log_odds += 1.7 * (np.abs(marker) > 1.3)
    kinds = (
        lambda: random.normal(size=rows).round(3),
        lambda: (random.random(rows) < 0.3).astype(np.int8),
        lambda: random.choice(["north", "south", "east", "west"], rows),
        lambda: random.lognormal(3, 1, rows).round(1),
    )
    others = {f"noise_{number}": kinds[number % len(kinds)]() for number in range(1, noise)}
    return pl.DataFrame(
        {
            "noise_0": (age + random.normal(0, 14, rows)).round(),
            **others,
            "age": age,
            "albumin": albumin.round(1),
            "asa": asa + 1,
            "emergency": emergency.astype(np.int8),
            "marker": marker.round(2),
            "died": deaths(random, log_odds),
        }
    )


def from_s_mpm(rows, seed, intercept=S_MPM_INTERCEPT):
    """Twelve procedures, each named after its class. The sick get the lesser ones, so crude mortality misleads."""
    random = np.random.default_rng(seed)
    asa = random.choice(5, rows, p=[0.25, 0.3, 0.25, 0.13, 0.07])
    grade, emergency = random.binomial(2, 0.75 - 0.14 * asa), random.random(rows) < 0.1 + 0.05 * asa
    log_odds = np.take([*S_MPM_ASA.values()], asa) + np.take([*S_MPM_CLASSES.values()], grade)
    names = [f"{name} {number}" for name in S_MPM_CLASSES for number in range(4)]
    return pl.select(
        asa=pl.Series(list(S_MPM_ASA)).gather(asa),
        emergency=pl.Series(emergency),
        operation=pl.Series(names).gather(4 * grade + random.integers(4, size=rows)),
        died=pl.Series(deaths(random, intercept + log_odds + S_MPM_EMERGENCY * emergency)),
    )


def from_pospom(rows, seed, intercept=POSPOM_INTERCEPT):
    """Beside POSPOM's own factors, `rare_disease` is grave but found in only 1 of 2,500."""
    random = np.random.default_rng(seed)
    age, group = random.integers(18, 101, rows), random.integers(len(POSPOM_GROUPS), size=rows)
    diseases = {name: random.random(rows) < 0.1 for name in POSPOM_DISEASES}
    rare = random.random(rows) < 0.0004
    points = np.ceil((age - 20) / 5).clip(0, 16) + np.take([*POSPOM_GROUPS.values()], group) + 6 * rare
    points += sum(POSPOM_DISEASES[name] * has for name, has in diseases.items())
    return pl.DataFrame(
        {
            "age": age,
            "surgery_group": pl.Series(list(POSPOM_GROUPS)).gather(group),
            **diseases,
            "rare_disease": rare,
            "died": deaths(random, intercept + POSPOM_POINT * points),
        }
    )
